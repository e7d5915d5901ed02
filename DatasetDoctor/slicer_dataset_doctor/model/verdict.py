"""What a result comes to, and what to do next. The text, the page and the panel all show this."""

from collections.abc import Iterator
from dataclasses import dataclass

from .finding import Severity
from .wording import listed


@dataclass(frozen=True)
class UsersWord:
    """A path, or other text of the user's in a command. Where it may not be shown, a placeholder stands for it."""

    text: str | None  # None if it is shown nowhere
    placeholder: str
    meaning: str
    shareable: bool  # it does not tell where the data lies

    def shown(self, *, shared: bool) -> str | None:
        return self.text if self.shareable or not shared else None


Command = tuple[str | UsersWord, ...]


@dataclass(frozen=True)
class NextStep:
    text: str
    job: str = ""  # the subcommand that does it, for which the panel names its own control
    command: Command = ()

    def words(self, *, shared: bool) -> list[str]:
        """Of the command, unquoted. What is `shared` is read by other people."""
        return [own if isinstance(own, str) else own.shown(shared=shared) or own.placeholder for own in self.command]


@dataclass(frozen=True)
class Verdict:
    worst: Severity | None  # INFO if it is only incomplete, and None if all is well
    headline: str
    summary: str
    steps: tuple[NextStep, ...] = ()

    def legend(self, *, shared: bool) -> str:
        """What the placeholders in its commands stand for."""
        meanings = dict.fromkeys(f"{own.placeholder} with {own.meaning}" for own in self._withheld(shared))
        return f"Replace {listed(meanings, most=len(meanings))}, in quotes if there are spaces." if meanings else ""

    def _withheld(self, shared: bool) -> Iterator[UsersWord]:
        words = (word for step in self.steps for word in step.command)
        return (word for word in words if isinstance(word, UsersWord) and not word.shown(shared=shared))

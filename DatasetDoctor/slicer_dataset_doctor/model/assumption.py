"""What the data does not state, and was taken to be so."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Assumption:
    """Names go in `cases` and `file` and never in a sentence, so that --hide-names can replace them."""

    about: str  # its kind, such as "encoding"
    message: str
    cases: tuple[str, ...] = ()
    override: str | None = None  # what to do where it is wrong
    file: str | None = None

    @property
    def statement(self) -> str:
        return f"{self.file}: {self.message}" if self.file else self.message

    def to_dict(self) -> dict[str, object]:
        override = self.override and str(self.override)
        return {"about": self.about, "message": str(self.statement), "cases": list(self.cases), "override": override}

    def __str__(self) -> str:
        return f"{self.statement} {self.override or ''}".strip()

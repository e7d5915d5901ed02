"""A training job's answer: a sentence, what follows from it, and the full text folded away."""

from collections.abc import Iterator, Sequence

import qt
from slicer.i18n import tr as _

from slicer_dataset_doctor.model.finding import Finding

from . import widgets, wording
from .controls import plain
from .folded import folded
from .training_jobs import Answer

_TERMINAL_WIDTH = 100
_FINDINGS_SHOWN = 5


class AnswerBox:
    def __init__(self, name: str) -> None:
        self._headline, self._advice = widgets.label(f"{name}Headline", bold=True), widgets.label(f"{name}Advice")
        self._text = widgets.named(qt.QPlainTextEdit(), f"{name}Answer")
        self._text.readOnly = True
        self._text.setMinimumHeight(160)
        self._details = folded(f"{name}Details", _("Details"), self._text)
        self.widget = widgets.column(self._headline, self._advice, self._details)
        self.clear()

    def clear(self) -> None:
        self.show(Answer(""))

    def show(self, answer: Answer) -> None:
        widgets.say(self._headline, plain(answer.headline))
        widgets.say(self._advice, "\n".join([*map(plain, answer.advice), *_in_words(answer.findings)]))
        self._text.plainText = _unwrapped(answer.details)
        self._details.visible = bool(answer.details)
        self.widget.visible = bool(answer.headline)


def _in_words(findings: Sequence[Finding]) -> Iterator[str]:
    for finding in findings[:_FINDINGS_SHOWN]:
        # A trainer's own words are for "Details".
        what = wording.title(finding.rule) if finding.observed else plain(finding.message)
        cured_here = finding.of_setting or finding.rule == "upload-conflict"
        cure = plain(finding.fix.summary) if finding.fix and cured_here else ""
        yield f"{wording.cases(finding)}: {what} {cure}".strip()
    if len(findings) > _FINDINGS_SHOWN:
        yield _('"Details" has {count} more.').format(count=len(findings) - _FINDINGS_SHOWN)


def _unwrapped(text: str) -> str:
    """Undoes the terminal's line breaks, since the box makes its own."""
    lines, last = [""], ""
    for line in text.splitlines():
        word = line.strip().partition(" ")[0]
        if word and len(last) + len(word) >= _TERMINAL_WIDTH and not last.endswith("."):
            lines[-1] += f" {line.strip()}"
        else:
            lines.append(line)
        last = line
    return "\n".join(lines[1:])

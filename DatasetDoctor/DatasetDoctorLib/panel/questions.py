"""A finding that only a person can settle, put as a question with a button for each answer."""

from collections.abc import Callable
from functools import partial
from operator import methodcaller
from typing import NamedTuple

from slicer.i18n import tr as _

from slicer_dataset_doctor.model.file_patterns import pattern_for
from slicer_dataset_doctor.model.finding import Finding
from slicer_dataset_doctor.model.wording import listed

from ..reviewing import keep_setting
from ..work import PanelWork

MOST_ANSWERS = 4


class Answer(NamedTuple):
    text: str
    give: Callable[[], None]
    finds_other_cases: bool = False


class Question(NamedTuple):
    text: str
    answers: list[Answer]


def question_of(finding: Finding, work: PanelWork) -> Question | None:
    return _same_names(finding, work) or _conflict(finding, work) or _rival_files(finding, work)


def _same_names(finding: Finding, work: PanelWork) -> Question | None:
    if not finding.same:
        return None
    pairs = listed(
        (_('"{other}" the same as "{name}"').format(name=name, other=other) for name, other in finding.same), 4
    )
    yes = Answer(_("Yes, the same"), partial(_join, work, finding.same))
    no = Answer(_("No, different"), partial(_keep_apart, work, finding.same))
    return Question(_("Is {pairs}?").format(pairs=pairs), [yes, no])


def _join(work: PanelWork, same: tuple[tuple[str, str], ...]) -> None:
    pairs = list(map(list, same))
    if work.checked.session.review:
        work.checked.change_review(methodcaller("add_to_setting", "same", pairs))
    else:
        work.settings.same_names = [*work.settings.same_names, *pairs]


def _keep_apart(work: PanelWork, same: tuple[tuple[str, str], ...]) -> None:
    """Classes that are declared are beyond doubt."""
    session = work.checked.session
    values = {own.name: own.stored for own in session.diagnosis.expected.classes.classes}
    for name in (name for pair in same for name in pair):
        values.setdefault(name, max(values.values(), default=0) + 1)
    work.settings.show_option("labels", values)
    if session.path:
        keep_setting(work.settings, session.path, "labels")


def _conflict(finding: Finding, work: PanelWork) -> Question | None:
    conflict = finding.conflict
    if conflict is None:
        return None
    keep, drop = (
        partial(work.checked.change_review, methodcaller("settle", conflict.case, keep=own, only_conflicts=True))
        for own in (True, False)
    )
    if conflict.file is None:
        return Question(_("Go on without the correction?"), [Answer(_("Yes"), drop)])
    texts = (
        (_("The later correction"), _("The earlier one"))
        if conflict.rival
        else (_("The correction"), _("The dataset's file"))
    )
    return Question(
        _("Which version is right? The list below shows each."), [Answer(texts[0], keep), Answer(texts[1], drop)]
    )


def _rival_files(finding: Finding, work: PanelWork) -> Question | None:
    session = work.checked.session
    case = session.cases.get(work.viewer.case_id or "")
    if not (finding.asks_for_a_file and case):
        return None
    if session.review is None:
        return Question(_('Which one is meant? Leave out the others with "Use as" in step 1.'), [])
    labels = case.has_rival_labels
    patterns = {path: pattern_for(case.entry, path) for path in (case.label_paths if labels else case.image_paths)}
    answers = [
        Answer(path, partial(work.checked.change_review, methodcaller("add_to_setting", "prefer", [pattern])), True)
        for path, pattern in list(patterns.items())[:MOST_ANSWERS]
    ]
    text = _("Which is the label?") if labels else _("Which is the scan?")
    return Question(text + " " + _("Other cases then take the file that is named alike."), answers)

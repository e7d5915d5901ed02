"""Says what the cleaning did that cannot be undone, and where else the result is unlike the source."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ...model.finding import Grade
from ...model.loaded import BY_HAND
from ...model.mapped import Remark
from ...model.message import setting
from ...model.wording import listed
from .case_mapper import Event, MapJob
from .forms import Forms
from .geometry import GEOMETRY_RULES
from .history import History

_OF_RULES = {
    "segments-overlap": "Overlaps were flattened, so a voxel that two structures shared comes back in only one.",
    "label-islands": "Stray islands were erased, and do not come back.",
    BY_HAND: "The label was corrected by hand, so the source's label is not the one that a model has seen.",
}
_MESSAGES = {
    "resampled": "The copy was resampled. The way back goes by the nearest voxel, so borders can move by one.",
    "joined": "Several structures became one class, and come back as one.",
    "erased": "A value or a structure was made background, and does not come back.",
    "reassigned": "A structure was moved to another class. It stays there, with the dataset's name and value.",
    "grown": "The prediction reaches beyond the source's cropped label, so the grid was extended to hold the scan.",
    "header": "The label's header did not fit its scan. The voxels are in the label's order, under a header that fits.",
    "own-values": "The values are those of the case's own label, which differ from the dataset's.",
    "grid-unknown": "The copy's grid was kept, and the source's differs. This change log does not record it, and "
    "the source's files were not found unchanged. Say where they are with " + setting("source") + ".",
}
_ONLY_IGNORE = ("class-undrawn", "slices-skipped")  # their fix changes no drawn voxel
_LOST = ("resampled", "joined", "erased", "reassigned")


def remarks_on(history: History, forms: Forms, done: Sequence[tuple[MapJob, set[Event]]]) -> list[Remark]:
    cases: dict[str, list[str]] = defaultdict(list)
    for job, events in done:
        for about in dict.fromkeys(_subjects(job, events, forms, history)):
            cases[about].append(job.case.id)
    remarks = list(_on_dataset(history, forms))
    if done and (added := [f'"{name}" is {value}' for name, value in forms.added.items()]):
        message = f"A class that the source lacks gets a free value: {listed(added, most=len(added))}."
        remarks.append(Remark("added", message, tuple(job.case.id for job, _ in done)))
    for about, ids in cases.items():
        message = _MESSAGES.get(about) or _OF_RULES.get(about) or f"The fix for {about} changed voxels for good."
        remarks.append(Remark(about, message, tuple(ids), about in _LOST or about not in _MESSAGES))
    return sorted(remarks, key=lambda own: not own.lost)


def _on_dataset(history: History, forms: Forms) -> Iterator[Remark]:
    for first, *others in forms.members.values():
        if others:
            names = listed(f'"{own.name}"' for own in (first, *others))
            yield Remark("merged", f'The classes {names} were merged. All come back as "{first.name}".', lost=True)
    if dropped := [f'"{own.name}"' for own in history.classes if not own.new]:
        yield Remark("dropped", f"The copy leaves out {listed(dropped)}, which no prediction can hold.", lost=True)
    if history.missing_key:
        message = f"The copy hides its names, and its key {history.missing_key.name} is not beside it. "
        yield Remark("hidden-names", message + "Cases and classes keep their stand-ins.")


def _subjects(job: MapJob, events: set[Event], forms: Forms, history: History) -> Iterator[str]:
    case, reassigned = job.case, forms.was_reassigned(job.case)
    parts = Counter(own.new for own in case.values)
    applies = {
        "resampled": Event.RESAMPLED in events
        or (Event.GRID_UNKNOWN in events and case.had("grid-mismatch", Grade.LOSSY)),
        "joined": any(new and number > len(forms.members.get(new, ())) for new, number in parts.items()),
        "erased": parts[0] > 0 and all(own.new for own in history.classes),
        "reassigned": reassigned,
        "grown": Event.GROWN in events,
        "header": Event.HEADER_REPAIRED in events,
        "own-values": any(map(forms.has_other_values, job.files)),
        "grid-unknown": Event.GRID_UNKNOWN in events and any(map(case.had, GEOMETRY_RULES)),
    }
    yield from (about for about, holds in applies.items() if holds)
    told = {
        *GEOMETRY_RULES,
        *["label-out-of-range"] * applies["erased"],
        *["left-right-swapped"] * reassigned,
        *_ONLY_IGNORE,
    }
    for fix in case.fixes:
        if fix.grade is not Grade.SAFE and fix.rule not in told and fix.file in (None, *case.labels):
            yield fix.rule

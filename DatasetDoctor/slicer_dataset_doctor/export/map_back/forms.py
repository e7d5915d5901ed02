"""Which files a case's prediction becomes, and which name and value each class has in them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from ...formats.reading import ending_of
from ...layouts.pairing.case_ids import unique_ids
from ...model.finding import Grade
from ...model.grouping import group_by
from ...model.header import DeclaredSegment
from ...model.labels import default_color, folded_name
from ...model.options import LabelFormat
from ..targets import file_stem
from .history import History, LoggedCase, LoggedClass, LoggedSegment

_FORMATS = {
    **dict.fromkeys((".nii.gz", ".nii", ".hdr"), LabelFormat.NIFTI),
    **dict.fromkeys((".nrrd", ".nhdr"), LabelFormat.NRRD),
}


class Form(NamedTuple):
    file_format: LabelFormat
    masks: bool = False  # one file for each structure


@dataclass(frozen=True)
class LabelFile:
    path: str  # in OUT
    file_format: LabelFormat
    like: str | None  # the source's label whose grid it takes; None for the scan's
    segments: dict[int, DeclaredSegment]  # by the value in the copy


class Forms:
    def __init__(self, history: History, wanted: LabelFormat | None) -> None:
        self._history, self._wanted = history, wanted
        cases = history.cases.values()
        self._some_have_masks = any(len(case.labels) > 1 for case in cases)
        self.members = group_by(
            (own for own in history.classes if own.new and (own.old or not own.ignore)), lambda own: own.new
        )
        self.classes = {new: members[0] for new, members in sorted(self.members.items())}
        self._values = _distinct({new: entry.old for new, entry in self.classes.items()})
        self._by_name = {folded_name(own.name): own.new for own in reversed(history.classes)}
        self._by_value = {own.old: own.new for own in reversed(history.classes)}
        self._depths = Counter(new for outer, values in history.nested.items() for new in values if new != outer)
        forms = Counter(self._form_of(case) for case in cases if case.labels)
        self._usual = max(forms, key=forms.__getitem__, default=Form(LabelFormat.NIFTI))
        in_masks = Counter(own.old for case in cases if self._has_masks(case) for own in case.values)
        self._mask_value = max(in_masks, key=in_masks.__getitem__, default=1)

    def files_for(self, case: LoggedCase, name: str) -> list[LabelFile]:
        """`name` is the case's, as far as it can be a file's."""
        source = self._form_of(case) if case.labels else self._usual
        form = Form(self._wanted) if self._wanted else source
        own = self._own_segments(case)
        names = {new: (own[new].name if new in own else None) or entry.name for new, entry in self.classes.items()}
        if form.masks:
            return [
                LabelFile(
                    f"{name}/{file_stem(stem)}.{form.file_format}",
                    form.file_format,
                    own[new].file if new in own else None,
                    {new: DeclaredSegment(0, own[new].old if new in own else self._mask_value, names[new])},
                )
                for new, stem in zip(names, unique_ids([[each] for each in names.values()]))
            ]
        places = self._places({} if source.masks else own, named=form.file_format is LabelFormat.SEGMENTATION)
        if self._depths and form.file_format is LabelFormat.SEGMENTATION:  # a layer for each depth of nesting
            values = _distinct({new: value for new, (_, value) in places.items()})
            places = {new: (self._depths[new], values[new]) for new in places}
        segments = {new: self._segment(self.classes[new], *place, names[new]) for new, place in places.items()}
        like = case.labels[0] if len(case.labels) == 1 and ending_of(case.labels[0]) else None
        return [LabelFile(f"{file_stem(name)}.{form.file_format}", form.file_format, like, segments)]

    @property
    def added(self) -> dict[str, int]:
        """The classes that the source does not have, and the values that they get."""
        return {entry.name: self._values[new] for new, entry in self.classes.items() if not entry.old}

    def has_other_values(self, file: LabelFile) -> bool:
        """Whether a file without names is numbered otherwise than the dataset."""
        values = {new: own.value for new, own in file.segments.items()}
        return file.file_format is not LabelFormat.SEGMENTATION and "/" not in file.path and values != self._values

    def was_reassigned(self, case: LoggedCase) -> bool:
        """Whether a person moved a structure to another class, as for exchanged sides. That is not taken back."""
        if all(fix.grade is Grade.SAFE for fix in case.fixes):
            return False
        meant = (
            (own, self._by_name.get(folded_name(own.name)) if own.name else self._by_value.get(own.old))
            for own in case.values
        )
        return any(own.new and new not in (None, own.new) for own, new in meant)

    def _own_segments(self, case: LoggedCase) -> dict[int, LoggedSegment]:
        """For each class, the structure of the source that stands for it."""
        if self.was_reassigned(case):
            return {}

        def standing(own: LoggedSegment) -> tuple[bool, int]:
            entry = self.classes[own.new]
            return own.name == entry.name if own.name else own.old == entry.old, own.voxels

        unmerged = (own for own in case.values if len(self.members.get(own.new, ())) == 1)
        return {own.new: own for own in sorted(unmerged, key=standing)}

    def _places(self, own: dict[int, LoggedSegment], *, named: bool) -> dict[int, tuple[int, int]]:
        """Each class's layer and value."""
        if named:
            first_layer = {new: each.old for new, each in own.items() if not each.layer}
            others = {new: value for new, value in self._values.items() if new not in own}
            values = _distinct(first_layer | others)
            places = {
                new: (0, values[new]) if new in values else (own[new].layer, own[new].old) for new in self.classes
            }
        else:  # a value that only a name explained would mean nothing here
            places = {
                new: (0, own[new].old if new in own and not own[new].name else value)
                for new, value in self._values.items()
            }
        distinct = len(set(places.values())) == len(places)
        return {new: places[new] if distinct else (0, self._values[new]) for new in self.classes}

    def _segment(self, entry: LoggedClass, layer: int, value: int, name: str) -> DeclaredSegment:
        note = self._history.notes.get(entry.new)
        color = (note and note.color) or default_color(entry.new)
        return DeclaredSegment(layer, value, name, color, note.terminology if note else None)

    def _has_masks(self, case: LoggedCase) -> bool:
        if case.masks is not None:
            return case.masks
        return len(case.labels) > 1 or (self._some_have_masks and _named(case.values) and len(case.values) == 1)

    def _form_of(self, case: LoggedCase) -> Form:
        """What cannot be written in its own format becomes a Slicer segmentation."""
        file_format, masks = _FORMATS.get((ending_of(case.labels[0]) or "").lower()), self._has_masks(case)
        if file_format is None or (file_format is LabelFormat.NRRD and not masks and _named(case.values)):
            return Form(LabelFormat.SEGMENTATION)
        return Form(file_format, masks)


def _named(segments: Iterable[LoggedSegment]) -> bool:
    return any(own.name for own in segments)


def _distinct(wanted: dict[int, int | None] | dict[int, int]) -> dict[int, int]:
    """The first to ask for a value gets it. The others get values that nobody asked for."""
    holders = {value: key for key, value in reversed(wanted.items()) if value}
    free = (value for value in count(1) if value not in holders)
    return {key: value if value and holders[value] == key else next(free) for key, value in wanted.items()}

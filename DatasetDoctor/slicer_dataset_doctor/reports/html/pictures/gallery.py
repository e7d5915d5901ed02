"""Chooses the pictures of a report, and has each case drawn."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from ....model.diagnosis import Diagnosis
from ....model.facts import CaseFacts
from ....model.finding import Finding
from ....model.progress import Progress
from ....model.volume import Source
from ....processes.workers import Workers
from ...structures import classed_segments
from ..colors import Color
from .requests import SLICE_PIXELS, CasePictures, Key, PictureRequest, Strip, Subject
from .windows import in_hounsfield_units

MOST_STRIPS = 120
MOST_VIEWS = 500  # cases with three views
MOST_STRUCTURES = 600  # slices for the structures that those views miss
_CASES_PER_FINDING = 3
_FEW_CASES = 100  # up to here the three views are as large as a finding's
_MANY_CASES = 500  # from here on their pictures are smaller, so that the page can still be mailed


@dataclass(frozen=True)
class Gallery:
    cases: dict[str, CasePictures] = field(default_factory=dict)
    strips: dict[int, list[Strip]] = field(default_factory=dict)  # by the finding's place in the report
    left_out: frozenset[int] = frozenset()  # the findings beyond the limit

    @property
    def with_views(self) -> int:
        return sum(own.views is not None for own in self.cases.values())

    def key_of_thumbnails(self, classes: Iterable[str]) -> Key:
        keys = [own.thumbnail.key for own in self.cases.values() if own.thumbnail]
        seen = {name for key in keys for name in key.classes}
        return Key(tuple(name for name in classes if name in seen), any(key.no_class for key in keys))


def draw_gallery(
    diagnosis: Diagnosis,
    order: Sequence[str],
    colors: Mapping[str, Color],
    source: Source,
    workers: Workers,
    progress: Progress,
) -> Gallery:
    """Where there is no room for all, the cases that come first in `order` get the pictures."""
    from .case_pictures import draw_case

    cases = {id: case for id in order if (case := diagnosis.facts.by_id[id]).files}
    chosen, left_out = _choose(diagnosis.findings, cases)
    subjects: dict[str, list[Subject]] = defaultdict(list)
    for id, subject in dict.fromkeys(wish for wishes in chosen.values() for wish in wishes):
        subjects[id].append(subject)
    requests, room = [], MOST_STRUCTURES
    thumbnail_pixels = 192 if len(cases) < _MANY_CASES else 128
    view_pixels = SLICE_PIXELS if len(cases) <= _FEW_CASES else 256 if len(cases) < _MANY_CASES else 192
    for place, (id, case) in enumerate(cases.items()):
        classes = {segment.key: name for _, segment, name in classed_segments(case, diagnosis.expected.classes)}
        held = set(classes.values())
        room -= max(0, len(held) - 1)  # the most that its views can miss
        requests.append(
            PictureRequest(
                case,
                tuple(subjects[id]),
                classes,
                {name: color for name, color in colors.items() if name in held},
                in_hounsfield_units(case, diagnosis.expected.modality),
                thumbnail_pixels,
                view_pixels if place < MOST_VIEWS else 0,
                each_structure=room >= 0,
            )
        )
    pictures = workers.each(partial(draw_case, source), requests, lambda own: own.case.id, "Drawing", progress)
    drawn = dict(zip(cases, pictures))
    strips = {}
    for number, wishes in chosen.items():
        wanted = (drawn[id].strips[subjects[id].index(subject)] for id, subject in wishes)
        strips[number] = [strip for strip in wanted if strip.slices or strip.notes]
    return Gallery(drawn, strips, left_out)


def _choose(
    findings: Sequence[Finding], cases: Mapping[str, CaseFacts]
) -> tuple[dict[int, list[tuple[str, Subject]]], frozenset[int]]:
    """The rules take turns, so that a thousand findings of one do not crowd out another's only one."""
    seen: Counter[str] = Counter()
    turns = []
    for number, finding in enumerate(findings):
        seen[finding.rule] += 1
        turns.append((seen[finding.rule], number))
    chosen, left_out, room = {}, set(), MOST_STRIPS
    for _, number in sorted(turns):
        finding = findings[number]
        shown = [cases[id] for id in finding.cases if id in cases][:_CASES_PER_FINDING]
        if len(shown) > room:
            left_out.add(number)
        else:
            chosen[number] = [(case.id, _subject(finding, case)) for case in shown]
            room -= len(shown)
    return chosen, frozenset(left_out)


def _subject(finding: Finding, case: CaseFacts) -> Subject:
    if finding.file and case.file(finding.file):
        return Subject(finding.file, finding.voxel, finding.mark)
    own = [path for path, _, _ in finding.mark.segments if case.file(path)] if finding.mark else []
    return Subject(own[0], None, finding.mark) if own else Subject()

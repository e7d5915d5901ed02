"""Chooses the pictures of a report, and has each case drawn."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from ....model.diagnosis import Diagnosis
from ....model.facts import CaseFacts
from ....model.finding import Finding
from ....model.labels import ClassMap, SegmentKey
from ....model.options import Modality
from ....model.progress import Progress
from ....model.volume import Source
from ....processes.workers import Workers
from ...structures import classed_segments
from ..colors import Color, class_colors
from .requests import CasePictures, PictureRequest, Strip, Subject

MOST_STRIPS = 120
_CASES_PER_FINDING = 3
_MANY_CASES = 500  # from here on the thumbnails are smaller, so that the page can still be mailed


@dataclass(frozen=True)
class Gallery:
    cases: dict[str, CasePictures] = field(default_factory=dict)
    strips: dict[int, list[Strip]] = field(default_factory=dict)  # by the finding's place in the report
    left_out: frozenset[int] = frozenset()  # the findings beyond the limit


def draw_gallery(diagnosis: Diagnosis, source: Source, workers: Workers, progress: Progress) -> Gallery:
    from .case_pictures import draw_case

    cases = {case.id: case for case in diagnosis.facts.cases if case.files}
    chosen, left_out = _choose(diagnosis.findings, cases)
    subjects: dict[str, list[Subject]] = defaultdict(list)
    for id, subject in dict.fromkeys(wish for wishes in chosen.values() for wish in wishes):
        subjects[id].append(subject)
    classes, ct = diagnosis.expected.classes, diagnosis.expected.modality is Modality.CT
    colors, pixels = class_colors(classes), 192 if len(cases) < _MANY_CASES else 128
    requests = [
        PictureRequest(case, tuple(subjects[id]), _segment_colors(case, classes, colors), ct, pixels)
        for id, case in cases.items()
    ]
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


def _segment_colors(case: CaseFacts, classes: ClassMap, colors: Mapping[str, Color]) -> dict[SegmentKey, Color]:
    return {segment.key: colors[name] for label, segment, name in classed_segments(case, classes)}

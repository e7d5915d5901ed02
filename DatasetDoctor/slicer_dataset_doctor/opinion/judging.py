"""From the comparisons of all cases to the ranking, with what is doubted in each and what could not be judged."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from statistics import median

from ..analysis.robust import FEWEST_CASES
from ..model.assumption import Assumption
from ..model.grouping import group_by
from ..model.message import setting
from ..model.opinion import Agreement, CaseOpinion, Difference, Dispute, Fault, Judgement
from ..model.wording import counted, listed
from .comparing import Comparison, Measures
from .pairing import Pairer
from .ranking import HINT, Score, Sign, Standing, scores, standings
from .subjects import Subject, Subjects

_FEWEST_TO_LEARN_FROM = 8
_ONE_LUMP = 0.4  # of a difference; with less in its worst region, it lies all round
_MISSING, _EXTRA, _LOST, _TAKEN = Difference


@dataclass(frozen=True)
class Docket:
    """What one source of opinions can say of the subjects."""

    origin: str
    subjects: Subjects
    pairers: dict[str, Pairer]  # by case
    unjudged: dict[str, str]  # the other cases, each with the reason
    folds: dict[str, int] | None = None  # with networks: which one judges each case
    not_checked: tuple[str, ...] = ()
    assumptions: tuple[Assumption, ...] = ()


def judge(docket: Docket, compared: Mapping[str, Comparison | str]) -> Judgement:
    """`compared` is by the key of each pairer."""
    results = {id: compared[pairer.key] for id, pairer in docket.pairers.items()}
    found = {id: own for id, own in results.items() if isinstance(own, Comparison)}
    unjudged = (
        docket.subjects.unfit | docket.unjudged | {id: own for id, own in results.items() if isinstance(own, str)}
    )
    names = {number: own.name for number, own in enumerate(docket.subjects.structures, start=1)}
    by_class = {n: {id: own.structures[n] for id, own in found.items() if n in own.structures} for n in names}
    measured, scored = _scored({number: own for number, own in by_class.items() if own}, docket.folds)
    too_small = docket.folds is not None and 0 < len(found) < _FEWEST_TO_LEARN_FROM
    rows = []
    for subject in (own for own in docket.subjects.cases if own.id in found):
        comparison = found[subject.id]
        own = {number: scored[number][subject.id] for number in comparison.structures}
        if too_small:
            own = {n: replace(score, suspicion=HINT * score.suspicion, clear=False) for n, score in own.items()}
        weighed = Comparison(comparison.voxel_millilitres, {number: measured[number][subject.id] for number in own})
        disputes = _disputes(subject, weighed, own, names, of_networks=docket.folds is not None)
        classes = {names[n]: Agreement(each.dice, each.surface_mm) for n, each in comparison.structures.items()}
        rows.append(CaseOpinion(subject.id, disputes[0].suspicion if disputes else 0.0, classes, disputes))
    rows.sort(key=lambda row: -(row.suspicion or 0))
    rows += [CaseOpinion(id, not_checked=reason) for id, reason in unjudged.items()]
    remarks = [*docket.not_checked]
    for reason, ids in group_by(unjudged, unjudged.__getitem__).items():
        remarks.append(f"{counted(len(ids), 'case')} ({listed(ids, most=4)}) could not be judged. " + reason)
    if too_small:
        remarks.append(f"With fewer than {_FEWEST_TO_LEARN_FROM} cases to learn from, the ranking is only a hint.")
    remarks += _unjudged_classes({names[n]: own for n, own in scored.items()}, of_networks=docket.folds is not None)
    usual = {names[number]: _usual(measures) for number, measures in by_class.items() if measures}
    return Judgement(docket.origin, tuple(rows), usual, tuple(remarks), docket.assumptions)


def _scored(
    by_class: dict[int, dict[str, Measures]], folds: Mapping[str, int] | None
) -> tuple[dict[int, dict[str, Measures]], dict[int, dict[str, Score]]]:
    """A tumour that the networks did not learn must not count against the liver around it."""
    standing = {number: standings(measures, folds) for number, measures in by_class.items()}

    def weighed(number: int, id: str, own: Measures) -> Measures:
        if folds is None or standing[number][id] is not Standing.JUDGED:
            return own
        return own.apart_from({n for n in (*own.lost, *own.taken) if standing[n][id] is not Standing.JUDGED})

    measured = {n: {id: weighed(n, id, own) for id, own in measures.items()} for n, measures in by_class.items()}
    return measured, {number: scores(measures, folds, standing[number]) for number, measures in measured.items()}


def _usual(measures: Mapping[str, Measures]) -> Agreement:
    drawn = [own for own in measures.values() if own.drawn] or list(measures.values())
    distances = [own.surface_mm for own in drawn if own.surface_mm is not None]
    return Agreement(median(own.dice for own in drawn), median(distances) if distances else None)


def _unjudged_classes(scored: Mapping[str, Mapping[str, Score]], *, of_networks: bool) -> Iterator[str]:
    def having(standing: Standing) -> str:
        counts = {name: sum(own.standing is standing for own in cases.values()) for name, cases in scored.items()}
        parts = {
            name: "" if n == len(scored[name]) else f" (in {counted(n, 'case')})" for name, n in counts.items() if n
        }
        return listed((f'"{name}"{part}' for name, part in parts.items()), most=200)

    if names := having(Standing.NOT_KNOWN):
        if of_networks:
            yield f"The networks did not learn {names}. More " + setting("minutes") + " or more cases may help."
        else:
            yield f"The opinions differ in most cases of {names}. Do they mean the same, on the same scans?"
    if names := having(Standing.TOO_FEW):
        but = "" if of_networks else ", so only a Dice under 0.5 counts as a finding"
        yield f"Fewer than {FEWEST_CASES} cases have {names}{but}."


def _disputes(
    subject: Subject,
    comparison: Comparison,
    scored: Mapping[int, Score],
    names: Mapping[int, str],
    *,
    of_networks: bool,
) -> tuple[Dispute, ...]:
    if of_networks and any(own.standing is Standing.JUDGED for own in scored.values()):
        # Of a class that they do not know, only a glaring difference is worth a look.
        scored = {n: own for n, own in scored.items() if own.standing is Standing.JUDGED or own.suspicion >= HINT / 2}
    disputes: dict[frozenset[str], Dispute] = {}
    for number in sorted(scored, key=lambda number: -scored[number].suspicion):
        if comparison.structures[number].lumps and (scored[number].clear or not disputes):
            dispute = _dispute(subject, comparison, number, scored[number], names)
            disputes.setdefault(frozenset(dispute.structures), dispute)  # both classes tell of one wrong border
    return tuple(disputes.values())


def _dispute(subject: Subject, comparison: Comparison, number: int, score: Score, names: Mapping[int, str]) -> Dispute:
    own = comparison.structures[number]
    difference = _telling_difference(own, score.sign)
    lump = own.lumps[difference]
    fault, voxels = Fault.WRONG_CLASS, lump.voxels
    if difference is _MISSING and number not in subject.drawn:
        fault, voxels = Fault.UNDRAWN, lump.all_voxels
    elif difference is _EXTRA and not own.other:
        fault, voxels = Fault.NOT_THERE, lump.all_voxels
    elif not lump.partner:
        sides = [own.lumps[kind].all_voxels if kind in own.lumps else 0 for kind in (_MISSING, _EXTRA)]
        if score.sign in (Sign.SHIFT, Sign.MISMATCH) and 2 * min(sides) > max(sides):
            fault, voxels = Fault.SHIFTED, own.differing
        elif lump.voxels >= _ONE_LUMP * lump.all_voxels or score.sign in (Sign.LEAK, Sign.HOLE):
            fault = Fault.LEAK if difference is _EXTRA else Fault.MISSING_PIECE
        else:
            fault, voxels = Fault.TOO_GENEROUS if difference is _EXTRA else Fault.TOO_TIGHT, lump.all_voxels
    file, voxel = subject.voxel_at(lump.ras, lump.partner if difference is _LOST else number)
    volume, partner = voxels * comparison.voxel_millilitres, names.get(lump.partner)
    return Dispute(
        fault, names[number], difference, partner, volume, file, voxel, lump.ras, score.suspicion, score.clear
    )


def _telling_difference(own: Measures, sign: Sign) -> Difference:
    told = {
        Sign.SURPLUS: _EXTRA if own.surplus > 0 else _MISSING,
        Sign.GAIN: _TAKEN if own.gain > 0 else _LOST,
        Sign.LEAK: _EXTRA,
        Sign.HOLE: _MISSING,
    }.get(sign)
    if told and told in own.lumps and own.drawn:
        return told
    shifted = [kind for kind in (_MISSING, _EXTRA) if kind in own.lumps and sign is Sign.SHIFT]
    return max(shifted or own.lumps, key=lambda kind: own.lumps[kind].peak * own.lumps[kind].all_voxels)

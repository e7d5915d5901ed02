"""Garbles real anatomy as people do, cleans it, and compares each case of the copy with the truth through nibabel.

python benchmarks/garbling.py [--cases 2400] [--seed 1] [--verbose]

A case ends right, or left out for its true cause, or wrong. It exits with 1 if one is wrong. A label that is off
under a header that matches its image's is counted apart: it is copied as it is, with a warning or unnoticed.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import nibabel as nib
import numpy as np
from faults import Chance, Scan
from garbling_headers import GARBLINGS, Answer, Garbling, Saved
from garbling_layouts import LAYOUTS, Layout, Source
from garbling_scans import kinds_of_scans

from slicer_dataset_doctor import CleanResult, DatasetDoctorError, clean

CASES_IN_A_DATASET = 8
RIGHT, LEFT_OUT, WRONG, WARNED, UNNOTICED = OUTCOMES = "right", "left out", "wrong", "warned of", "unnoticed"
_CAUSES_IN_HEADERS = {"grid-mismatch"}
_TRUE_OF_THE_SCANS = {"intensity-outlier"}  # the hippocampus scans really come in three scales
_WARNINGS = {"label-displaced", "label-misfit"}


@dataclass(frozen=True)
class Trial:
    kind: str
    garbling: Garbling
    layout: Layout
    answer: Answer
    outcome: str
    alarmed: bool  # by a warning or an error that nothing here planted
    note: str


def _masks(label: np.ndarray, names: dict[int, str]) -> dict[str, np.ndarray]:
    return {names[value]: label == value for value in np.unique(label) if value}


def _is_right(truth: Scan, saved: Saved, image: nib.Nifti1Image, label: nib.Nifti1Image, names: dict[int, str]) -> bool:
    if not (np.allclose(image.affine, truth.affine, atol=1e-3) and np.array_equal(image.affine, label.affine)):
        return False
    found, wanted = _masks(np.asanyarray(label.dataobj), names), _masks(truth.label, truth.names)
    if found.keys() != wanted.keys():
        return False
    if saved.restored is None:
        return all(np.array_equal(found[name], wanted[name]) for name in wanted)
    # What was lost in resizing is gone, but no voxel may be further off than that explains.
    best = _masks(saved.restored, truth.names)
    return all(
        (_grown(mask) >= found[name]).mean() > 0.9999 and _dice(found[name], mask) > _dice(best[name], mask) - 0.03
        for name, mask in wanted.items()
    )


def _grown(mask: np.ndarray) -> np.ndarray:
    return np.any([np.roll(mask, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1)], axis=0)


def _dice(first: np.ndarray, second: np.ndarray) -> float:
    return float(2 * (first & second).sum() / (first.sum() + second.sum()))


def _true_name(name: str, scan: Scan) -> str:
    """A class without a name is called after its value, and is right if that is the truth's."""
    return scan.names.get(int(name[6:]), name) if name.startswith("label_") else name.lower().replace(" ", "_")


def _written(out: Path, source: Source) -> dict[int, bool]:
    """For each scan that the copy trains on, known by its voxels, whether it is right."""
    if not out.exists():
        return {}
    datalist = json.loads((out / "datalist.json").read_text(encoding="utf-8"))
    names = {int(value): _true_name(name, source.scans[0]) for value, name in datalist["labels"].items()}
    written = {}
    for entry in datalist["training"]:
        image, label = nib.load(out / entry["image"]), nib.load(out / entry["label"])
        [number] = [n for n, scan in enumerate(source.scans) if np.array_equal(scan.image, image.dataobj)]
        written[number] = _is_right(source.scans[number], source.saved[number], image, label, names)
    return written


def try_dataset(kind: str, scans: list[Scan], layout: Layout, chance: Chance, folder: Path) -> Iterator[Trial]:
    sound = GARBLINGS[0]
    garblings = [GARBLINGS[chance.integers(len(GARBLINGS))] if layout.garbles_headers else sound for _ in scans]
    saved = [own.apply(Saved(scan.label, scan.affine, scan.affine), chance) for own, scan in zip(garblings, scans)]
    layout.write(source := Source(folder / "source", scans, saved, chance))
    answers = [Answer.NOWHERE if n in source.questions else own.answer for n, own in enumerate(garblings)]
    path, out = source.root / source.list_name, folder / "out"
    try:
        result: CleanResult = clean(path, out, allow_lossy=["grid-mismatch"], no_cache=True, **source.options)
    except DatasetDoctorError as error:
        outcome = LEFT_OUT if source.questions else WRONG
        yield from (
            Trial(kind, own, layout, answer, outcome, False, str(error)) for own, answer in zip(garblings, answers)
        )
        return
    written = _written(out, source)
    ids = {image: case.id for case in result.source.cases for image in case.images}
    for number, (garbling, answer, image) in enumerate(zip(garblings, answers, source.images)):
        found = [own for own in result.source.findings if ids.get(image) in own.cases or not own.cases]
        rules = {own.rule for own in found if own.severity != "info"}
        causes = layout.causes | (set() if garbling is sound else _CAUSES_IN_HEADERS)
        if number not in written:
            outcome = LEFT_OUT if causes & rules else WRONG
        elif written[number]:
            outcome = RIGHT
        elif garbling is not sound and saved[number].matches(scans[number].image.shape):
            answer, outcome = Answer.CONSISTENT, WARNED if rules & _WARNINGS else UNNOTICED
        else:
            outcome = WRONG
        alarmed = garbling is sound and bool(rules - causes - _TRUE_OF_THE_SCANS)
        note = " ".join(f"[{own.rule}] {own.message}" for own in found if own.rule not in _TRUE_OF_THE_SCANS)
        yield Trial(kind, garbling, layout, answer, outcome, alarmed, f"{image}: {note}")


def _print_table(title: str, groups: dict[str, list[Trial]]) -> None:
    print(f"\n| {title} | Cases | {' | '.join(name.capitalize() for name in OUTCOMES)} |\n|---|{'--:|' * 6}")
    for name, trials in groups.items():
        counts = Counter(trial.outcome for trial in trials)
        print(f"| {name} | {len(trials):,} | {' | '.join(f'{counts[outcome]:,}' for outcome in OUTCOMES)} |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=2400)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="print each case that does not end right")
    arguments = parser.parse_args()
    chance = np.random.default_rng(arguments.seed)
    kinds = kinds_of_scans(chance, min(40, max(CASES_IN_A_DATASET, arguments.cases // 40)))
    weights = np.array([layout.weight for layout in LAYOUTS])
    trials: list[Trial] = []
    while len(trials) < arguments.cases:
        kind = "hippocampus" if chance.random() < 0.4 else str(chance.choice(list(kinds)[1:]))
        scans = [kinds[kind][n] for n in chance.choice(len(kinds[kind]), CASES_IN_A_DATASET, replace=False)]
        layout = LAYOUTS[chance.choice(len(LAYOUTS), p=weights / weights.sum())]
        with tempfile.TemporaryDirectory() as folder:
            trials += (
                try_dataset(kind, scans, layout, chance, Path(folder)) if len(scans[0].names) in layout.classes else ()
            )
    for title, key in (
        ("Header", lambda own: own.garbling.name if own.layout.garbles_headers else None),
        ("Names and lists", lambda own: None if own.layout.garbles_headers else own.layout.name),
        ("Scans", lambda own: own.kind),
        ("Answer", lambda own: own.answer.value),
    ):
        groups = defaultdict(list)
        for trial in sorted(trials, key=lambda own: GARBLINGS.index(own.garbling)):
            groups[key(trial)].append(trial)
        _print_table(title, {name: group for name, group in groups.items() if name})
    untouched = [trial for trial in trials if trial.garbling is GARBLINGS[0] and trial.answer is Answer.IN_THE_FILES]
    print(f"\nFalse alarms: {sum(own.alarmed for own in untouched)} of {len(untouched):,} cases with a sound label.")
    for own in trials:
        unlooked_for = own.outcome == WRONG or (own.outcome != RIGHT and own.answer is Answer.IN_THE_FILES)
        if unlooked_for or (arguments.verbose and (own.outcome != RIGHT or own.alarmed)):
            print(f"{own.outcome}: {own.kind}; {own.garbling.name}; {own.layout.name}; {own.note}", file=sys.stderr)
    return int(any(own.outcome == WRONG for own in trials))


if __name__ == "__main__":
    sys.exit(main())

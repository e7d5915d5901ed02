"""Plants faults in real data, and counts what `check` finds and how often it cries wolf.

python benchmarks/detection.py [--rounds 20] [--seed 1]
"""

from __future__ import annotations

import argparse
import re
import shutil
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import nibabel as nib
import numpy as np
from faults import FAULTS, Chance, Fault, Scan
from public_data import data_folder
from scipy import ndimage

from slicer_dataset_doctor import Report, check

ABDOMENS = 60
FAULTY_SHARE = 0.1


def hippocampus() -> list[Scan]:
    folder = data_folder() / "hippocampus"
    scans = []
    for path in sorted((folder / "images").glob("*.nii.gz")):
        if (folder / "labels" / path.name).exists():
            image, label = nib.load(path), nib.load(folder / "labels" / path.name)
            arrays = np.asanyarray(image.dataobj), np.asanyarray(label.dataobj).astype(np.uint8)
            scans.append(Scan(*arrays, image.affine, {1: "anterior", 2: "posterior"}))
    return scans


def abdomens(chance: Chance, count: int = ABDOMENS) -> list[Scan]:
    """There is one labelled CT, so each case is that one turned, stretched, bent, cropped and given noise."""
    folder = data_folder() / "totalsegmentator"
    return warped(folder / "example_ct_sm.nii.gz", folder / "example_seg.nii.gz", chance, count)


def warped(image_file: Path, label_file: Path, chance: Chance, count: int) -> list[Scan]:
    ct, drawn = nib.load(image_file), nib.load(label_file)
    image, label = ct.get_fdata(dtype=np.float32), np.asanyarray(drawn.dataobj)
    table = dict(re.findall(r'Key="(\d+)".*?CDATA\[(.*?)\]', drawn.header.extensions[0].get_content().decode()))
    values = np.unique(label)
    names = {new: table[str(old)] for new, old in enumerate(values) if old}
    label = np.searchsorted(values, label).astype(np.uint8)
    scans = []
    for _ in range(count):
        shape = np.array(image.shape) - chance.integers(0, (12, 10, 5))
        warp = nib.eulerangles.euler2mat(*chance.normal(0, (0.06, 0.015, 0.015))) * chance.normal(1, 0.05, 3)
        centred = np.moveaxis(np.indices(shape), 0, -1) - shape / 2
        where = np.moveaxis(centred @ warp.T + np.array(image.shape) / 2 + chance.normal(0, (3, 3, 1)), -1, 0)
        where += [ndimage.zoom(chance.normal(0, bend, (5, 5, 3)), shape / (5, 5, 3), order=1) for bend in (2, 2, 0.7)]
        voxels = ndimage.map_coordinates(image, where, order=1, mode="nearest") + chance.normal(0, 12, shape)
        scans.append(
            Scan(
                voxels.astype(np.int16),
                ndimage.map_coordinates(label, where, order=0, mode="nearest"),
                ct.affine,
                names,
            )
        )
    return scans


def paths(folder: Path, number: int) -> tuple[Path, Path]:
    return folder / "images" / f"c{number}.nii.gz", folder / "labels" / f"c{number}.nii.gz"


def named(report: Report) -> set[tuple[str, str]]:
    return {(finding.rule, id) for finding in report.findings if finding.severity != "info" for id in finding.cases}


class Tally:
    def __init__(self) -> None:
        self.planted: Counter[Fault] = Counter()
        self.found: Counter[Fault] = Counter()
        self.by_own_rule: Counter[Fault] = Counter()
        self.alarms: Counter[str] = Counter()
        self.untouched = self.warned = self.errors = 0


def run(scans: list[Scan], rounds: int, chance: Chance, folder: Path, *, verbose: bool) -> Tally:
    for role in ("images", "labels"):
        (folder / "sound" / role).mkdir(parents=True)
    for number, scan in enumerate(scans):
        scan.save(*paths(folder / "sound", number))
    data = Path(shutil.copytree(folder / "sound", folder / "data"))
    labels = {name: value for value, name in scans[0].names.items()}
    # The hippocampus scans really come in three intensity scales, which are one finding.
    scales = {id for rule, id in named(check(data, labels=labels)) if rule == "intensity-outlier"}
    usual = [number for number in range(len(scans)) if f"c{number}" not in scales]
    tally, queue = Tally(), [fault for _ in range(rounds) for fault in FAULTS]
    while queue:
        chosen = chance.permutation(usual)
        victims = {}
        for number in chosen[: int(FAULTY_SHARE * len(scans))]:
            scan = replace(scans[number], image=scans[number].image.copy(), label=scans[number].label.copy())
            scan.others = [scans[other] for other in chosen[-20:]]
            if queue and (fault := queue.pop()).plant(scan, chance) is not False:
                scan.save(*paths(data, number))
                victims[number] = fault
        _count(check(data, labels=labels), {f"c{n}": fault for n, fault in victims.items()}, scales, tally, verbose)
        for number in victims:
            for sound, path in zip(paths(folder / "sound", number), paths(data, number)):
                shutil.copy(sound, path)
    return tally


def _count(report: Report, victims: dict[str, Fault], scales: set[str], tally: Tally, verbose: bool) -> None:
    said = named(report)
    for id, fault in victims.items():
        hit = any((rule, id) in said for rule in fault.rules)
        tally.planted[fault] += 1
        tally.found[fault] += hit
        tally.by_own_rule[fault] += (fault.rules[0], id) in said
        if verbose and (fault.rules[0], id) not in said:
            print(f"  {id}: {fault.name}: {sorted(rule for rule, case in said if case == id)}")
    twins = {
        id for f in report.findings if f.rule == "duplicate-case" and victims.keys() & set(f.cases) for id in f.cases
    }
    false = {
        (rule, id)
        for rule, id in said
        if id not in victims
        and not (rule == "intensity-outlier" and id in scales)
        and not (rule == "duplicate-case" and id in twins)
    }
    tally.alarms.update(rule for rule, _ in false)
    tally.untouched += len(report.cases) - len(victims)
    tally.warned += len({id for _, id in false})
    tally.errors += len({id for finding in report.errors for id in finding.cases} - victims.keys())


def table(tallies: dict[str, Tally]) -> str:
    heads = [f"{name}: {column}" for name in tallies for column in ("found", "by this rule", "false alarms")]
    lines = [f"| Fault | Rule | {' | '.join(heads)} |", "|---" * (2 + len(heads)) + "|"]
    for fault in FAULTS:
        cells = [
            cell
            for own in tallies.values()
            for cell in (
                (f"{own.found[fault]}/{own.planted[fault]}", own.by_own_rule[fault], own.alarms[fault.rules[0]])
                if own.planted[fault]
                else ("-", "-", own.alarms[fault.rules[0]])
            )
        ]
        lines.append(f"| {fault.name} | `{fault.rules[0]}` | {' | '.join(map(str, cells))} |")
    for name, own in tallies.items():
        shares = []
        for breaks, kind in ((True, "faults that break training"), (False, "statistical faults")):
            intended, found, planted = (
                sum(n for fault, n in counts.items() if fault.breaks_training == breaks)
                for counts in (own.by_own_rule, own.found, own.planted)
            )
            shares.append(f"{intended} of {planted} {kind} by the intended rule ({found} with related rules)")
        lines.append(
            f"\n{name}: {' and '.join(shares)}. Of {own.untouched:,} checks of an untouched pair, "
            f"{own.errors} gave an error and {own.warned} a warning ({own.warned / own.untouched:.1%})."
        )
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20, help="how often each fault is planted in each dataset")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="list the faults that their own rule missed")
    arguments = parser.parse_args()
    chance = np.random.default_rng(arguments.seed)
    tallies = {}
    for name, scans in (("hippocampus", hippocampus()), ("abdomen", abdomens(chance))):
        with tempfile.TemporaryDirectory() as folder:
            tallies[name] = run(scans, arguments.rounds, chance, Path(folder), verbose=arguments.verbose)
    print(table(tallies))


if __name__ == "__main__":
    main()

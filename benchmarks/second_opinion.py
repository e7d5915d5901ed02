"""Plants slips in real labels, and measures how well `second-opinion` ranks and finds them.

    python benchmarks/second_opinion.py hippocampus [--cases 260] [--minutes 5] [--seed 1]
    python benchmarks/second_opinion.py ct [--cases 20] [--minutes 3]
    python benchmarks/second_opinion.py full-size-ct [--cases 10] [--minutes 3]

It runs the command itself. cleanlab, if it is installed, scores the same predictions.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import nibabel as nib
import numpy as np
import psutil
from detection import abdomens, hippocampus
from faults import Scan
from scipy import ndimage
from second_opinion_rivals import cleanlab_scores
from second_opinion_slips import SLIPS, Chance, dice_of

SLIPPED_SHARE = 0.135
ORGANS = ("liver", "spleen", "stomach", "kidney_left", "kidney_right", "gallbladder", "aorta", "pancreas")


@dataclass
class Planted:
    kind: str
    changed: np.ndarray
    dice: float


def with_slips(scans: list[Scan], chance: Chance) -> dict[int, Planted]:
    """Each leaves the structure that it is about a Dice of 0.80 to 0.90 with the truth."""
    planted, kinds = {}, chance.permutation(list(SLIPS))
    count = max(len(kinds), round(SLIPPED_SHARE * len(scans)))
    for turn, number in enumerate(chance.choice(len(scans), count, replace=False)):
        truth, kind, value = scans[number].label, str(kinds[turn % len(kinds)]), int(chance.integers(1, 3))
        label = SLIPS[kind](truth, value, chance.uniform(0.8, 0.9), chance).astype(np.uint8)
        scans[number] = replace(scans[number], label=label)
        planted[int(number)] = Planted(kind, label != truth, dice_of(label == value, truth == value))
    return planted


def with_undrawn_organs(scans: list[Scan], chance: Chance) -> dict[int, Planted]:
    planted = {}
    for organ, number in zip(chance.permutation(ORGANS), chance.choice(len(scans), len(scans) // 4, replace=False)):
        scan = scans[number]
        gone = scan.label == next(value for value, name in scan.names.items() if name == organ)
        scans[number], planted[int(number)] = replace(scan, label=scan.label * ~gone), Planted(str(organ), gone, 0)
    return planted


def enlarged(voxels: np.ndarray, order: int) -> np.ndarray:
    """To 512 x 512 x 300 voxels. The slab of 9 cm is mirrored and repeated, to make a trunk of 30 cm."""
    for axis in (0, 1):
        at = ((np.arange(512) + 0.5) * voxels.shape[axis] / 512 - 0.5).clip(0, voxels.shape[axis] - 1)
        low, share = np.floor(at).astype(int), (at % 1).reshape([-1 if own == axis else 1 for own in range(3)])
        linear = order and voxels.take(low, axis) * (1 - share) + voxels.take(np.ceil(at).astype(int), axis) * share
        voxels = (linear if order else voxels.take(np.round(at).astype(int), axis)).astype(voxels.dtype)
    slab = np.asfortranarray(voxels).T.repeat(3, axis=0)
    return np.pad(slab, ((0, 300 - len(slab)), (0, 0), (0, 0)), "symmetric").T


def write(folder: Path, scans: list[Scan], planted: dict[int, Planted], *, full_size: bool) -> None:
    for number, scan in enumerate(scans):
        image, label, affine = scan.image, scan.label, scan.affine
        if full_size:
            affine = affine @ np.diag([image.shape[0] / 512, image.shape[1] / 512, 1 / 3, 1])
            image, label = enlarged(image, 1), enlarged(label, 0)
            if number in planted:
                planted[number].changed = enlarged(planted[number].changed, 0)
        for kind, voxels in (("images", image), ("labels", label)):
            (folder / kind).mkdir(parents=True, exist_ok=True)
            if not (path := folder / kind / f"c{number}.nii.gz").exists():
                nib.Nifti1Image(voxels, affine, dtype=voxels.dtype).to_filename(path)


def run(folder: Path, *options: str) -> tuple[dict, float, float]:
    """The report, the seconds, and the most megabytes that all its processes held together."""
    command = [sys.executable, "-m", "slicer_dataset_doctor", "second-opinion", str(folder), "--format", "json"]
    start, peak = time.monotonic(), 0
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as log:
        process = psutil.Popen([*command, *options], stdout=output, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(own.memory_info().rss for own in (process, *process.children(recursive=True))))
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                process.wait(0.25)
        output.seek(0), log.seek(0)
        if not (text := output.read()):
            sys.exit(log.read().decode()[-2000:])
    return json.loads(text), time.monotonic() - start, peak / 2**20


def auroc(scores: dict[int, float], slipped: list[int], sound: list[int]) -> float:
    return float(np.mean([(scores[a] > scores[b]) + (scores[a] == scores[b]) / 2 for a in slipped for b in sound]))


def tell(report: dict, planted: dict[int, Planted], folder: Path, labels: str) -> None:
    rows = {int(row["case"][1:]): row for row in report["opinion"]}
    sound, slipped = [number for number in rows if number not in planted], list(planted)
    dices = {number: [own["dice"] for own in row["classes"].values()] or [1] for number, row in rows.items()}
    scores = {
        "suspicion": {number: row["suspicion"] for number, row in rows.items()},
        "mean Dice": {number: -np.mean(own) for number, own in dices.items()},
        "lowest Dice": {number: -min(own) for number, own in dices.items()},
    }
    scores |= {name: {int(id[1:]): own for id, own in found.items()} for name, found in cleanlab_scores(folder, labels)}
    findings = [own for own in report["findings"] if own["rule"] == "label-disputed"]
    flagged = {int(own["cases"][0][1:]) for own in findings}
    on = {n for n in slipped if rows[n]["voxel"] and planted[n].changed[tuple(rows[n]["voxel"])]}
    beside = {n for n in slipped if rows[n]["voxel"] and _is_beside(planted[n].changed, rows[n]["voxel"])}
    print(report["opinion_from"], f"Median Dice {np.median([dice for n in sound for dice in dices[n]]):.3f}.")
    print(f"{len(slipped)} slips in {len(rows)} cases, at Dice {np.mean([own.dice for own in planted.values()]):.2f}")
    print("AUROC:", ", ".join(f"{name} {auroc(own, slipped, sound):.3f}" for name, own in scores.items()))
    print(f"Voxel on the slip: {len(on)}; within one voxel of it: {len(beside)}")
    print(f"Findings: {len(flagged & {*slipped})} on slips, {len(flagged & {*sound})} on {len(sound)} untouched cases")
    for kind in sorted({own.kind for own in planted.values()}):
        own = [number for number in slipped if planted[number].kind == kind]
        area = auroc(scores["suspicion"], own, sound)
        print(
            f"  {kind:14} {len(own)} planted, AUROC {area:.3f}, {len(flagged & {*own})} found, {len(on & {*own})} hit"
        )
    for row in [row for number, row in rows.items() if number not in planted][:5]:
        print(f"  untouched {row['case']} {row['suspicion']:.2f} {row['message']}")
    for own in (own for own in report["not_checked"] if own["rule"] == "label-disputed"):
        print("  not checked:", own["reason"])


def _is_beside(changed: np.ndarray, voxel: list[int]) -> bool:
    return bool(changed[tuple(slice(max(0, at - 1), at + 2) for at in voxel)].any())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", choices=("hippocampus", "ct", "full-size-ct"))
    parser.add_argument("--cases", type=int)
    parser.add_argument("--minutes", default="5")
    parser.add_argument("--seed", type=int, default=1, help="For the cases, the slips and the training.")
    parser.add_argument("--keep", type=Path, help="Leave the dataset and the networks in this folder.")
    arguments = parser.parse_args()
    chance = np.random.default_rng(arguments.seed)
    if arguments.data == "hippocampus":
        scans = hippocampus()
        scans = [scans[n] for n in np.sort(chance.choice(len(scans), arguments.cases or len(scans), replace=False))]
        planted = with_slips(scans, chance)
    else:
        scans = abdomens(chance, arguments.cases or 20)
        planted = with_undrawn_organs(scans, chance)
    labels = ",".join(f"{name}={value}" for value, name in scans[0].names.items())
    with tempfile.TemporaryDirectory() as scratch:
        home = arguments.keep or Path(scratch)
        os.environ["DATASETDOCTOR_CACHE"] = str(home / "cache")
        write(home / "data", scans, planted, full_size=arguments.data == "full-size-ct")
        options = ("--labels", labels, "--minutes", arguments.minutes, "--seed", str(arguments.seed))
        report, seconds, megabytes = run(home / "data", *options)
        print(f"{seconds:.0f} s of {60 * float(arguments.minutes):.0f}, in {megabytes:,.0f} MB")
        tell(report, planted, home / "data", labels)
        print(f"After an edit: {after_an_edit(home / 'data', options):.1f} s")


def after_an_edit(folder: Path, options: tuple[str, ...]) -> float:
    path = folder / "labels" / "c0.nii.gz"
    before, label = path.read_bytes(), nib.load(path)
    voxels = np.asanyarray(label.dataobj).copy()
    voxels[tuple(np.round(ndimage.center_of_mass(voxels[..., :30] > 0)).astype(int))] ^= 1
    nib.Nifti1Image(voxels, label.affine, dtype=voxels.dtype).to_filename(path)
    try:
        return run(folder, *options)[1]
    finally:
        path.write_bytes(before)


if __name__ == "__main__":
    main()

"""Times whole processes side by side, two workers each, and prints ratios and peak memory.

python benchmarks/speed.py FOLDER [--only ct,long,many,members,names,merge,dicom,dump] [--repeats 3]

FOLDER keeps the generated data (about 4.5 GB) between runs. Use a quiet machine.
"""

from __future__ import annotations

import argparse
import compileall
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median

import psutil
import speed_data
import speed_dicom

import slicer_dataset_doctor

DOCTOR = (sys.executable, "-m", "slicer_dataset_doctor")
REFERENCE = (sys.executable, str(Path(__file__).with_name("speed_references.py")))


@dataclass
class Row:
    title: str
    command: tuple[object, ...]
    floor: Row | None = None
    before: Callable[[], object] | None = None
    keeps_cache: bool = False
    status: int = 0
    seconds: list[float] = field(default_factory=list)
    peak: int = 0


def _resident(process: psutil.Process) -> int:
    total = 0
    with suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                total += member.memory_info().rss
    return total


def _run(row: Row, work: Path, *, watch_memory: bool) -> None:
    shutil.rmtree(work / "out", ignore_errors=True)
    if not row.keeps_cache:
        shutil.rmtree(work / "cache", ignore_errors=True)
    if row.before:
        row.before()
    environment = {**os.environ, "DATASETDOCTOR_CACHE": str(work / "cache")}
    with (work / "log").open("w") as log:
        start = time.perf_counter()
        process = psutil.Popen(list(map(str, row.command)), stdout=log, stderr=subprocess.STDOUT, env=environment)
        while watch_memory and process.poll() is None:
            row.peak = max(row.peak, _resident(process))
            time.sleep(0.02)
        if process.wait() != row.status:
            sys.exit(f"{row.title} failed:\n{(work / 'log').read_text()}")
    if not watch_memory:  # watching costs time, so it has a run of its own
        row.seconds.append(time.perf_counter() - start)


def _built(folder: Path, build: Callable[[Path], None]) -> Path:
    if not folder.exists():
        print(f"Building {folder.name} ...", file=sys.stderr)
        draft = folder.with_suffix(".partial")
        build(draft)
        draft.rename(folder)
    return folder


def _rewrite(path: Path) -> None:
    """The same voxels in other bytes, as an edit leaves them."""
    data = bytearray(path.read_bytes())
    data[4] ^= 1  # gzip's time stamp
    path.write_bytes(data)


def ct_rows(work: Path) -> list[Row]:
    folder = _built(work / "ct", speed_data.build_ct)
    nifti, nrrd, out = folder / "nifti", folder / "nrrd", work / "out"
    check, clean = (*DOCTOR, "check", nifti, "--jobs", 2), (*DOCTOR, "clean", nifti, out, "--jobs", 2)
    reversed_labels = ",".join(f"organ {value}" for value in range(41, 0, -1))
    all_but_one = ",".join(f"organ {value}={value}" for value in range(2, 42))
    renumber = ("--labels", all_but_one, "--allow-lossy", "label-out-of-range")
    floor = Row("floor: isal inflates every .nii.gz", (*REFERENCE, "floor", nifti))
    nrrd_floor = Row("floor: isal inflates every NRRD", (*REFERENCE, "floor", nrrd))
    return [
        floor,
        Row("first `check`", check, floor),
        Row("second `check`", check, floor, keeps_cache=True),
        Row("`check` after one label is edited", check, floor, lambda: _rewrite(nifti / "labelsTr/ct3.nii.gz"), True),
        Row("nnU-Net `verify_dataset_integrity`", (*REFERENCE, "nnunet", nifti), floor),
        Row("`clean`, one class dropped and the rest renumbered", (*clean, *renumber), floor),
        Row("`clean`, every image rewritten", (*clean, "--file-format", "nrrd"), floor),
        Row("a nibabel script that loads and saves every file", (*REFERENCE, "nibabel", nifti, out), floor),
        nrrd_floor,
        Row("first `check`, NRRD and .seg.nrrd", (*DOCTOR, "check", nrrd, "--jobs", 2), nrrd_floor),
        Row(
            "`clean`, every label renumbered",
            (*DOCTOR, "clean", nrrd, out, "--jobs", 2, "--file-format", "nrrd", "--labels", reversed_labels),
            nrrd_floor,
        ),
    ]


def merge_rows(work: Path) -> list[Row]:
    folder, out = _built(work / "ct", speed_data.build_ct), work / "out"
    sources = (folder / "nifti", folder / "nrrd")
    rows = [Row(f"`clean`, {own.name} alone", (*DOCTOR, "clean", own, out, "--jobs", 2)) for own in sources]
    return [*rows, Row("`merge` of both", (*DOCTOR, "merge", *sources, out, "--jobs", 2))]


def long_rows(work: Path) -> list[Row]:
    folder = _built(work / "long", speed_data.build_long_scan)
    return [Row("`check`, one case of 512x512x2000", (*DOCTOR, "check", folder, "--jobs", 2))]


def many_rows(work: Path) -> list[Row]:
    rows = []
    for count in (1000, 10_000):
        folder = _built(work / f"small{count}", partial(speed_data.build_small, count=count))
        check = (*DOCTOR, "check", folder, "--jobs", 2)
        rows.append(Row(f"`check`, {count:,} small cases", check))
        rows.append(Row(f"`check --report`, {count:,} small cases", (*check, "--report", work / "out" / "report.html")))
    return rows


def member_rows(work: Path) -> list[Row]:
    rows = []
    for slices in (100, 1000):
        for size, words in ((None, "one gzip member"), (1 << 16, "gzip members of 64 kB")):
            build = partial(speed_data.build_members, slices=slices, member_bytes=size)
            folder = _built(work / f"members{slices}-{size}", build)
            rows.append(Row(f"`check`, 512x512x{slices} in {words}", (*DOCTOR, "check", folder / "scan.nii.gz")))
    return rows


def name_rows(work: Path) -> list[Row]:
    rows = []
    for count in (800, 8000):
        folder = _built(work / f"names{count}", partial(speed_data.build_names, count=count))
        check = (*DOCTOR, "check", folder, "--jobs", 2)
        rows.append(Row(f"`check`, {count:,} distinct segment names", check, status=1))  # the values clash
    return rows


def dicom_rows(work: Path) -> list[Row]:
    """Med-ImageTools needs pydicom 3, and so an environment of its own: put its `imgtools` on the PATH."""
    sets, out = _built(work / "planning-sets", speed_dicom.build_planning_sets), work / "out"
    theirs = ("--modalities", "CT,RTSTRUCT", "--jobs", 2, "--update-crawl", "--crawl-directory", out / "crawl")
    rows = [
        Row(
            "16 DICOM CT with 20 structures: clean", (*DOCTOR, "clean", sets, out, "--allow-lossy", "segments-overlap")
        ),
        Row("The same: Med-ImageTools", ("imgtools", "autopipeline", sets, out, *theirs)),
    ]
    for count in (1, 100):
        folder = _built(work / f"segments-{count}", partial(speed_dicom.build_many_segments, count=count))
        rows.append(Row(f"`clean`, a SEG whose segments number {count}", (*DOCTOR, "clean", folder, out)))
    return rows


def dump_rows(work: Path) -> list[Row]:
    rows = []
    for count in (10_000, 100_000):
        folder = _built(work / f"dump-{count}", partial(speed_dicom.build_flat_dump, count=count))
        rows.append(Row(f"{count:,} DICOM files: check", (*DOCTOR, "check", folder)))
        rows.append(Row(f"{count:,} DICOM files: second check", (*DOCTOR, "check", folder), keeps_cache=True))
    return rows


def main() -> None:
    parts = {"ct": ct_rows, "long": long_rows, "many": many_rows, "members": member_rows, "names": name_rows}
    parts |= {"merge": merge_rows, "dicom": dicom_rows, "dump": dump_rows}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default=",".join(parts))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    work = arguments.folder.resolve()
    compileall.compile_dir(Path(slicer_dataset_doctor.__file__).parent, quiet=1)  # as pip does when it installs
    rows = [row for name in arguments.only.split(",") for row in parts[name](work)]
    # Round by round, so that a slow spell of the machine falls on every row alike. The first warms the disk cache.
    for repeat in range(arguments.repeats + 1):
        for row in rows:
            _run(row, work, watch_memory=repeat == 0)
    print("| Run | Seconds | Floors | Peak memory, all processes |\n|---|---|---|---|")
    for row in rows:
        seconds = median(row.seconds)
        floors = f"{seconds / median(row.floor.seconds):.2f}" if row.floor else ""
        print(f"| {row.title} | {seconds:.2f} | {floors} | {row.peak / 1e6:.0f} MB |")


if __name__ == "__main__":
    main()

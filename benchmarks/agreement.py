"""Sets `check` against real MONAI on seeded random datasets: python benchmarks/agreement.py [COUNT] [FIRST_SEED]

It prints the figures behind docs/measurements.md, and exits with 1 if a dataset that passes fails in MONAI, or if a
predicted shape is wrong.
"""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
sys.path[:0] = [str(HERE), str(HERE.parent / "Testing"), str(HERE.parent / "DatasetDoctor")]

from agreement_datasets import write_dataset  # noqa: E402

from slicer_dataset_doctor import check  # noqa: E402


@dataclass
class Comparison:
    seed: int
    fault: str
    passed: bool  # check found no error
    stops: str | None  # MONAI's error
    damage: str | None  # what MONAI trained on without a word
    shapes: int
    wrong_shapes: list

    @property
    def missed(self):
        return self.passed and bool(self.stops or self.damage)


def compare(seeds, folder):
    datasets = [write_dataset(seed, folder / str(seed)) for seed in seeds]
    (folder / "datasets.json").write_text(json.dumps(datasets))
    oracle = [sys.executable, HERE / "agreement_monai.py", folder / "datasets.json", folder / "monai.json"]
    subprocess.run(oracle, check=True)
    answers = json.loads((folder / "monai.json").read_text())
    return [_compared(*triple) for triple in zip(seeds, datasets, answers, strict=True)]


def _compared(seed, dataset, monai):
    report = check(dataset["datalist"], **dataset["settings"], jobs=1, no_cache=True)
    grids = {case.id: case.grid for case in report._diagnosis.facts.cases if case.images and case.grid}
    predicted = {id: list(grid.training_shape(dataset["settings"]["spacing"])) for id, grid in grids.items()}
    both = predicted.keys() & monai["shapes"].keys()
    wrong = [(id, predicted[id], monai["shapes"][id]) for id in both if predicted[id] != monai["shapes"][id]]
    return Comparison(seed, dataset["fault"], report.ok, monai["stops"], monai["damage"], len(both), wrong)


def table(comparisons):
    groups = defaultdict(list)
    for comparison in comparisons:
        groups[comparison.fault].append(comparison)
    yield "| Planted | Datasets | MONAI stops | MONAI learns from damage | `check` errs | Missed | Only `check` errs |"
    yield "|---|--:|--:|--:|--:|--:|--:|"
    for fault, group in [*sorted(groups.items(), key=lambda item: -len(item[1])), ("**all**", comparisons)]:
        columns = (
            len(group),
            sum(bool(c.stops) for c in group),
            sum(bool(c.damage and not c.stops) for c in group),
            sum(not c.passed for c in group),
            sum(c.missed for c in group),
            sum(not (c.passed or c.stops or c.damage) for c in group),
        )
        yield f"| {fault} | {' | '.join(map(str, columns))} |"


def main(count=400, first=0):
    with tempfile.TemporaryDirectory() as folder:
        comparisons = compare(range(first, first + count), Path(folder))
    print(*table(comparisons), sep="\n")
    shapes, wrong = sum(c.shapes for c in comparisons), sum(len(c.wrong_shapes) for c in comparisons)
    print(f"\nOnly a dataset that passes can be missed, and {sum(c.passed for c in comparisons)} of {count} passed.")
    print(f"Shapes after resampling: {shapes - wrong} of {shapes} exact.")
    disagreements = [c for c in comparisons if c.missed or c.wrong_shapes]
    print(*disagreements, sep="\n")
    return bool(disagreements)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

"""Names, values and tables in many forms: each case ends right or refused, and never wrong."""

import json
import tempfile
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from builders import cleaned_label, save, save_json, scan
from meanings import PLACES, drawn, names, painted
from slicer_dataset_doctor import clean

ORGANS = ["liver", "spleen", "kidney left", "kidney right"]
VOCABULARIES = [
    ORGANS,
    ["Liver", "SPLEEN", "kidney_left", "Kidney-Right"],
    ["liv", "spl", "kidney L", "R kidney"],
    ["Leber", "Milz", "Niere links", "Niere rechts"],
    ["foie", "rate", "rein gauche", "rein droit"],
    ["肝", "脾", "左腎", "右腎"],
]
ORGAN_OF = {name: ORGANS.index(organ) for words in VOCABULARIES for name, organ in zip(words, ORGANS)}
LOSSY = st.sampled_from([(), ("label-out-of-range", "label-name-conflict", "label-not-integer")])
counts = st.integers(2, 4)
fewer = settings(max_examples=settings().max_examples // 2)  # these clean twice


def cleaned(write, truths, **options):
    """Asserts that no case is wrong, and returns the result. `truths` are the organs of each case, by number."""
    with tempfile.TemporaryDirectory() as folder:
        src, out = Path(folder, "src"), Path(folder, "out")
        result = clean(src, out, no_cache=True, jobs=1, **(write(src) or {}), **options)
        classes = [ORGAN_OF[name] for name in names(out)] if result.written else []
        assert len(set(classes)) == len(classes), str(result)
        for case, truth in zip(result.source.cases, truths, strict=True):
            if result.written and case.id not in result.left_out:
                right = sum(PLACES[organ] * (classes.index(organ) + 1) for organ in truth)
                assert (cleaned_label(out, case.id) == right).all(), str(result)
        return result


@fewer
@given(st.data(), counts, LOSSY, st.booleans())
def test_names(data, count, lossy, declared):
    usual = [(name, organ + 1, PLACES[organ]) for organ, name in enumerate(ORGANS[:count])]
    others = []
    for words in data.draw(st.lists(st.sampled_from(VOCABULARIES), min_size=1, max_size=2)):
        values, kept = data.draw(st.permutations(range(1, count + 1))), data.draw(st.sets(st.integers(0, 3)))
        others.append([((ORGANS if n in kept else words)[n], values[n], PLACES[n]) for n in range(count)])
    cases = data.draw(st.permutations([usual] * 3 + others))

    def write(src):
        drawn(src, *cases)
        return {"labels": ORGANS[:count] if declared else None}

    truths = [range(count)] * len(cases)
    findings = cleaned(write, truths, allow_lossy=lossy).source.findings
    assert cleaned(write, truths, same=[pair for finding in findings for pair in finding.same]).ok


@given(st.data(), counts, LOSSY)
def test_shifts(data, count, lossy):
    factor, step = data.draw(st.sampled_from([1, 1, 2, 10, 60])), data.draw(st.sampled_from([0, 1, 2, 10]))
    truths = [range(count)] * 2 + [data.draw(st.sets(st.integers(0, count - 1), min_size=1))]

    def write(src):
        drawn(src, *(painted(*[((n + 1) * factor + step) * (n in own) for n in range(count)]) for own in truths))

    result = cleaned(write, truths, labels=ORGANS[:count], allow_lossy=lossy)
    assert result.ok == ((factor, step) == (1, 0))


@given(st.lists(st.sampled_from([1, 255, 0.004, 0.5, 7, 10.92, 14.25, 100, 1000.5]), min_size=2, max_size=4), st.data())
def test_scales_and_marks(scales, data):
    marked = data.draw(st.booleans())
    labels = [painted(1, 255), painted(0, 255)] if marked else [painted(own, dtype=np.float32) for own in scales]
    truths, lossy = ([[0], []], data.draw(LOSSY)) if marked else ([[0]] * len(scales), ())
    cleaned(lambda src: drawn(src, *labels) and None, truths, labels="liver=1", allow_lossy=lossy)


@given(st.data(), counts, LOSSY)
def test_columns(data, count, lossy):
    values = data.draw(st.permutations(data.draw(st.sampled_from([range(1, count + 1), range(5, 5 * count + 1, 5)]))))
    head = data.draw(st.sampled_from(["value", "Pixel Value", "Wert", "label", "label_id", "code", "intensity", "値"]))
    first = data.draw(st.integers(0, 1))
    columns = [
        [head, *values],
        [data.draw(st.sampled_from(["name", "Structure", "Bezeichnung"])), *ORGANS[:count]],
        [data.draw(st.sampled_from(["id", "index", "Nr.", "row"])), *range(first, first + count)],
    ]
    heads, *rows = zip(*data.draw(st.permutations(columns)))
    form = data.draw(st.sampled_from([",", ";", "\t", "bare", "json"]))
    if form == "json":
        text = json.dumps([dict(zip(heads, row)) for row in rows])
    else:
        text = "\n".join(form.replace("bare", ",").join(map(str, row)) for row in [heads] * (form != "bare") + rows)

    def write(src):
        (drawn(src, painted(*values), painted(*values)).parent / "table.txt").write_text(text, encoding="utf-8")
        return {"labels": src.parent / "table.txt"}

    result = cleaned(write, [range(count)] * 2, allow_lossy=lossy)
    assert result.ok or (max(values) == count and (form == "bare" or head not in ("value", "Pixel Value", "Wert")))


@fewer
@given(st.lists(st.lists(st.integers(0, 3), min_size=1, unique=True), min_size=2, max_size=3), LOSSY)
def test_datasets_taken_as_one(parts, lossy):
    def write(src):
        for n, organs in enumerate(parts):
            save(src / f"d{n}/images/c{n}.nii.gz", scan(n))
            label = sum(PLACES[organ] * value for value, organ in enumerate(organs, 1))
            save(src / f"d{n}/labels/c{n}.nii.gz", label.astype(np.uint8))
            save_json(src / f"d{n}/dataset.json", {"labels": {ORGANS[own]: v for v, own in enumerate(organs, 1)}})
        return {"images": "*/images/*", "masks": "*/labels/*"}

    cleaned(write, parts, allow_lossy=lossy)
    if len({own[0] for own in parts}) > 1:  # one table for all would be overruled
        assert cleaned(write, parts, labels=ORGANS).left_out == ()

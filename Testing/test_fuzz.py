"""Whatever a file holds, the answer is a finding or one clear error, never a traceback.

Refusing everything would satisfy that too, so each test says what must still be read.

These run in this process, which is quicker. HYPOTHESIS_PROFILE=thorough makes them run for minutes.
"""

import gzip
import json
import re
import tempfile
import unicodedata
from functools import cache, reduce
from itertools import product
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from builders import AFFINE, entries, found, organs, pairs, save, save_segmentation
from dicom_builders import Scan, circle
from slicer_dataset_doctor import DatasetDoctorError, check, clean
from slicer_dataset_doctor.tables.label_tables import read_label_table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

WORDS = [
    *"0 -1 1 2 3 4 1.5 1e400 1e30 1e-40 nan inf none 99999999999999999999 ² ( ) (1,2) (0,0,0)".split(),
    *", ; : := = \\ \" ' [ ] { } ..".split(),
    *("", " ", "\n", "\n\n", "\0", "ü", "true", "null", "raw", "ascii", "list", "LOCAL", "background", "ignore", "/"),
]
edits = st.lists(
    st.tuples(st.integers(0, 10_000), st.sampled_from(WORDS) | st.text(max_size=4)), min_size=1, max_size=4
)
KEYS = (
    "image label fold training testing validation labels modality numTraining channel_names file_ending 0 1 name index"
)
json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from([*WORDS, "\ud800", "images/case_0.nii.gz"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3),
    max_leaves=5,
)


@pytest.fixture(autouse=True, scope="module")
def _in_this_process():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("slicer_dataset_doctor.processes.workers.interpreter", lambda: None)
        yield


def edited(text, changes):
    pieces = re.findall(r"[\w.+-]+|\W", text)
    for at, word in changes:
        pieces[at % len(pieces)] = word
    return "".join(pieces).encode()


@cache
def sample(name):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        if ".seg." in name:
            save_segmentation(path, [("liver", 1, organs(1, 0)), ("tumor", 1, organs(1, 1), 1)])
        elif name.endswith(".mgz"):
            nib.MGHImage(organs(), AFFINE).to_filename(path)
        else:
            save(path, organs())
        return path.read_bytes()


def survives(files, path=""):
    """The report, or None if the run was refused, which must name a file or a flag."""
    with tempfile.TemporaryDirectory() as folder:
        src = pairs(Path(folder, "source"), 2)
        for name, data in files.items():
            (src / name).parent.mkdir(exist_ok=True)
            (src / name).unlink() if data is None else (src / name).write_bytes(data)
        try:
            report = check(src / path, no_cache=True, spacing=1.5, patch=8)
            assert json.loads(report.to_json().encode())["schema"] == 1
            result = clean(src / path, Path(folder, "out"), no_cache=True, to="nnunet", allow_lossy="segments-overlap")
        except DatasetDoctorError as error:
            assert re.search(r"^/|--\w|\w\.json", str(error)), error
            return None
        assert not result.written or check(result.out, no_cache=True).cases
        assert str(result).encode()
        return report


def is_read(report):
    unread = ("unreadable-file", "too-large", "datalist-missing-file")
    return bool(report and report.cases) and not any(finding.rule in unread for finding in report.findings)


def as_file(role, ending, data, *, sound):
    """One bad volume is a finding: it never stops the run, nor makes another file unreadable."""
    report = survives({f"{role}/case_0.nii.gz": None, f"{role}/case_0{ending}": data})
    assert report and "case_1" in [case.id for case in report.cases]
    assert {finding.file for finding in found(report, "unreadable-file")} <= {f"{role}/case_0{ending}"}
    assert is_read(report) or not sound


def also_unchanged(*samples):
    """Runs a test on each sample as it is, too."""
    return lambda test: reduce(lambda test, arguments: example(*arguments)(test), samples, test)


ROLES, ENDINGS = ("images", "labels"), (".nrrd", ".seg.nrrd", ".mha")
roles = st.sampled_from(ROLES)


@example("images", ".nrrd", [(2156, "1e400")])
@example("images", ".nrrd", [(493, "")])
@also_unchanged(*product(ROLES, ENDINGS, [[]]))
@given(roles, st.sampled_from(ENDINGS), edits)
def test_text_headers(role, ending, changes):
    header, mark, voxels = sample(f"a{ending}").partition(b"LOCAL\n" if ending == ".mha" else b"\n\n")
    text = re.sub(r"#.*\n", "", header.decode())
    as_file(role, ending, edited(text, changes) + mark + voxels, sound=not changes)


numbers = st.sampled_from([0, -1, 1, 1e-40, 1e30, np.nan, np.inf]).map(lambda x: np.float32(x).tobytes())


@also_unchanged(*product(ROLES, (False, True), [[]]))
@given(
    roles,
    st.booleans(),
    st.lists(st.tuples(st.integers(0, 175), numbers | st.binary(min_size=1, max_size=2)), min_size=1, max_size=4),
)
def test_binary_headers(role, is_mgh, changes):
    sound = gzip.decompress(sample("a.mgz")) if is_mgh else sample("a.nii")
    data = bytearray(sound)
    for at, new in changes:
        at = at * 2 % (90 if is_mgh else 352)
        at -= at % len(new)
        data[at : at + len(new)] = new
    remarks = slice(148, 252)  # NIfTI's descrip and aux_file may hold anything
    harmless = sound if is_mgh else sound[: remarks.start] + data[remarks] + sound[remarks.stop :]
    as_file(role, ".mgh" if is_mgh else ".nii", bytes(data), sound=data == harmless)


@cache
def dicom_samples():
    with tempfile.TemporaryDirectory() as folder:
        own, folder = Scan(), Path(folder)
        files = (
            own.save_multi_frame(folder / "frames"),
            own.save_contours(folder / "contours", {"liver": [circle((12, 14, k), 4.2, 6) for k in (6, 7, 8)]}),
            own.save_segments(folder / "segments", {"liver": organs(1, 0)}),
        )
        return {file.name: file.read_bytes() for file in files}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@also_unchanged(*product(("frames", "contours", "segments"), [[]]))
@given(
    st.sampled_from(["frames", "contours", "segments"]),
    st.lists(
        st.tuples(
            st.integers(0, 3000), st.sampled_from([b"9e9", b"nan", b"0", b"\\", b"\xff" * 4]) | st.binary(max_size=2)
        ),
        max_size=3,
    ),
)
def test_dicom_headers(name, changes):
    files = {
        own: data
        for own, data in dicom_samples().items()
        if own in ("frames", "contours" if name == "frames" else name)
    }
    data = bytearray(files[name])
    for at, new in changes:
        at = 132 + at % (len(data) - 136)
        data[at : at + len(new)] = new
    report = survives({f"dicom/{own}": data for own, data in (files | {name: bytes(data)}).items()})
    assert report and any("labels/case_1.nii.gz" in case.labels for case in report.cases)
    assert changes or (
        is_read(report) and any(case.images == ("dicom/frames",) and case.labels for case in report.cases)
    )


DOCUMENTS = {
    "datalist.json": {
        "labels": {"0": "background", "1": "a", "2": "b"},
        "numTraining": 2,
        "modality": {"0": "CT"},
        "training": entries(2, [0, 1]),
        "testing": [],
    },
    "dataset.json": {
        "channel_names": {"0": "CT"},
        "labels": {"background": 0, "whole": [1, 2], "core": 2},
        "regions_class_order": [1, 2],
        "file_ending": ".nii.gz",
        "dataset": {"a": {"images": ["images/case_0.nii.gz"], "label": "labels/case_0.nii.gz"}},
    },
    "splits_final.json": [{"train": ["a"], "val": ["b"]}],
}


@also_unchanged(*((name, [], document) for name, document in DOCUMENTS.items()))
@given(st.sampled_from(list(DOCUMENTS)), st.lists(st.integers(0, 20), max_size=4), json_values)
def test_datalists(name, route, value):
    def replaced(node, steps):
        if not (steps and node and isinstance(node, dict | list)):
            return value
        key = (list(node) if isinstance(node, dict) else range(len(node)))[steps[0] % len(node)]
        node = node.copy()
        node[key] = replaced(node[key], steps[1:])
        return node

    files = {"dataset.json": DOCUMENTS["dataset.json"]} if name == "splits_final.json" else {}
    files[name] = replaced(DOCUMENTS[name], route)
    report = survives({own: json.dumps(document).encode() for own, document in files.items()})
    assert is_read(report) or json.dumps(files[name]) != json.dumps(DOCUMENTS[name])


TEXTS = {
    "cases.csv": "id,image,label,split,fold\n0,images/case_0.nii.gz,labels/case_0.nii.gz,train,0\n"
    "1,images/case_1.nii.gz,,test,\n",
    "task.yaml": "modality: CT\ndatalist: list.json\ndataroot: .\nclass_names:\n"
    "  - {name: a, index: [1, 2]}\n  - {name: b, index: [2]}\n",
    "datasetdoctor.toml": 'labels = "a=1,b=2"\npatch = [8, 8, 8]\nwindow = "0,1"\ngroup-by = "case"\n'
    'images = "images/*"\nmasks = "labels/*"\nfolds = 2\n',
    "Scene.mrml": '<MRML><S id="s" fileName="images/case_0.nii.gz"/><S id="t" fileName="labels/case_0.nii.gz"/>'
    '<Volume id="v" references="storage:s;transform:v;"/><Segmentation id="g" references="storage:t;"/></MRML>',
}


@also_unchanged(*product(TEXTS, [[]]))
@given(st.sampled_from(list(TEXTS)), edits)
def test_manifests_tasks_settings_and_scenes(name, changes):
    datalist = {"list.json": json.dumps({"training": entries(2)}).encode()} if name == "task.yaml" else {}
    report = survives({name: edited(TEXTS[name], changes), **datalist}, "" if name.endswith(".toml") else name)
    assert is_read(report) or changes


TABLES = [
    '{"background": 0, "liver": 1, "whole": [1, 2]}',
    '[{"name": "liver", "id": 1}]',
    "Title\nLabelValue;Name;Color_R;Color_G;Color_B\n1;liver;1;2;3\n2;spleen;4;5;6\n",
    "0 background 0 0 0 0\n1 liver 1 2 3 255\n",
    '1 255 0 0 1 1 1 "liver"\n',
]


@also_unchanged(*([table.encode()] for table in TABLES))
@example(rb'["\ud800"]')
@given(
    st.builds(edited, st.sampled_from(TABLES), edits)
    | st.binary(max_size=30)
    | json_values.map(json.dumps).map(str.encode)
)
def test_label_tables(data):
    classes = classes_in(data)
    assert len({entry.name for entry in classes}) == len({entry.stored for entry in classes}) == len(classes)
    assert all(entry.stored > 0 and entry.name.encode() for entry in classes)
    assert classes or data not in map(str.encode, TABLES)


@given(st.sampled_from(TABLES), st.text(st.characters(categories=["Lo"]), min_size=1, max_size=8), st.booleans())
def test_a_class_may_have_any_word_for_its_name(table, name, wide):
    classes = classes_in(table.replace("liver", name).encode("utf-16" if wide else "utf-8"))
    assert [entry.name for entry in classes if entry.stored == 1] == [unicodedata.normalize("NFC", name)]


def classes_in(data):
    """None at all if the table is refused."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "table").write_bytes(data)
        try:
            return read_label_table(Path(folder, "table")).classes
        except DatasetDoctorError as error:
            assert str(error).startswith(folder)
            return ()

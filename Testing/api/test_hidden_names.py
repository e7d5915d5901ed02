"""A name is planted wherever one can stand, and every byte of output is searched for it."""

import gzip
import json

import nibabel as nib
import numpy as np
import pytest

from builders import (
    AFFINE,
    ball,
    cleaned_label,
    load_json,
    organs,
    run,
    save,
    save_json,
    save_nifti,
    save_segmentation,
    scan,
    snapshot,
)
from slicer_dataset_doctor import DatasetDoctorError, check, clean

NAME = "Zwetschge"
DOT = ball((4, 27, 3), 1)


@pytest.fixture
def src(tmp_path):
    src = tmp_path / f"{NAME} study"
    training = []
    for n in range(6):
        image = scan(n, dtype=np.float32)
        image[1, 1, 1] = np.nan if n == 0 else 0
        save_nifti(src / f"{NAME}_{n}/{NAME}.nii.gz", image, descrip=NAME.encode(), aux_file=NAME.encode())
        segments = [(f"{NAME} left", 1, organs(0, 1)), (f"{NAME} right", 2, organs(1, 0), int(n == 1))]
        label = save_segmentation(src / f"{NAME}_{n}/{NAME}.seg.nrrd", segments)
        tags = f"\nSegment0_Tags:=TerminologyEntry:{NAME}|\npatient:={NAME}\n\n".encode()
        label.write_bytes(label.read_bytes().replace(b"\n\n", tags, 1))
        training.append({"image": f"{NAME}_{n}/{NAME}.nii.gz", "label": f"{NAME}_{n}/{NAME}.seg.nrrd", "fold": NAME})
    training[2][NAME] = training[2].pop("image")
    (src / f"{NAME}_3/{NAME}.seg.nrrd").write_text(f"NRRD0004\ntype: {NAME}\ndimension: 1\nsizes: 1\nencoding: raw\n\n")
    (src / f"{NAME}.nhdr").write_text(f"NRRD0004\n{NAME}\n")
    (src / f"{NAME}.png").touch()
    labelled = nib.Nifti1Image(organs(), AFFINE)
    labelled.header.extensions.append(nib.nifti1.Nifti1Extension(0, f'<Label Key="1">{NAME}s</Label>'.encode()))
    labelled.to_filename(src / f"{NAME}_9_seg.nii.gz")
    save(src / f"{NAME}_9.nii.gz", scan(1))
    testing = [training[4], {"image": f"gone/{NAME}.{NAME}"}]
    save_json(src / f"{NAME}.json", {"training": training, "testing": testing, "numTraining": NAME, "modality": NAME})
    return src


def assert_hidden(*outputs):
    for output in outputs:
        data = output if isinstance(output, bytes) else output.encode()
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        assert NAME.lower().encode() not in data.lower()


@pytest.mark.parametrize("format", ["text", "json", "csv"])
def test_check(src, tmp_path, format):
    assert NAME in run("check", src, "--format", format).stdout
    result = run("check", src, "--hide-names", "--all", "--format", format, "--report", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert_hidden(result.stdout, result.stderr, page)
    assert "data:image/" not in page


def test_the_findings_are_the_same_and_the_key_maps_them_back(src):
    plain, hidden = check(src), check(src, hide_names=True)
    key = load_json(hidden.key_file)
    assert len({finding.rule for finding in plain.findings}) >= 10
    assert [(f.rule, f.count, [key["cases"][id] for id in f.cases]) for f in plain.findings] == [
        (f.rule, f.count, list(f.cases)) for f in hidden.findings
    ]
    assert not hidden.key_file.is_relative_to(src)


@pytest.mark.parametrize("to", ["monailabel", "nnunet"])
def test_clean(src, out, to):
    result = run("clean", src, out, "--hide-names", "--all", "--to", to)
    files = snapshot(out)
    assert len(load_json(out / "datalist.json")["training"]) >= 3
    assert_hidden(result.stdout, result.stderr, json.dumps(list(files)), *files.values())
    assert NAME in out.with_name("out.key.json").read_text()


def test_like_keeps_the_stand_ins(tmp_path, out):
    def add(name, seed):
        save(tmp_path / f"in/{name}.nii.gz", scan(seed))
        save(tmp_path / f"in/{name}_seg.nii.gz", organs())

    add("m", 1), add("z", 2)
    clean(tmp_path / "in", out, hide_names=True)
    add("a", 3)
    later = clean(tmp_path / "in", tmp_path / "later", hide_names=True, like=out)
    assert load_json(later.source.key_file)["cases"] == {"m": "case_001", "z": "case_002", "a": "case_003"}


@pytest.fixture
def overlapping(tmp_path):
    for n in range(2):
        save(tmp_path / f"in/p{n}.nrrd", scan(n))
        segments = [("Organ", 1, organs(1, 1)), (NAME, 1, organs(0, 1) + DOT, 1)]
        save_segmentation(tmp_path / f"in/p{n}.seg.nrrd", segments)
    return tmp_path / "in"


def test_priority_takes_real_names_and_a_plan_keeps_hiding(overlapping, out, tmp_path):
    options = {"hide_names": True, "allow_lossy": "segments-overlap", "priority": "organ"}
    clean(overlapping, out, dry_run=True, save_plan=tmp_path / "plan.json", **options)
    result = clean(overlapping, out, plan=tmp_path / "plan.json")
    assert (cleaned_label(out, "case_001") == organs(1, 1) + 2 * DOT).all()
    assert_hidden(str(result), (tmp_path / "plan.json").read_text(), *snapshot(out).values())


@pytest.mark.parametrize("first", [True, False])
def test_like_does_not_mix_real_names_and_stand_ins(overlapping, out, tmp_path, first):
    clean(overlapping, out, hide_names=first, allow_lossy="segments-overlap")
    with pytest.raises(DatasetDoctorError, match="--like.*--hide-names"):
        clean(overlapping, tmp_path / "later", hide_names=not first, like=out)


def test_the_auto3dseg_task_holds_no_path_of_the_machine(overlapping, tmp_path):
    out = tmp_path / NAME / "out"
    clean(overlapping, out, hide_names=True, allow_lossy="segments-overlap", to="decathlon")
    assert_hidden(*snapshot(out).values())
    assert check(out / "task.yaml").ok


def test_files_bear_the_number_of_their_case_and_classes_that_of_their_value(tmp_path):
    src = tmp_path / "in"
    save(src / "a.nrrd", scan(9))
    for n, name in enumerate("bcd"):
        save(src / f"{name}.nrrd", scan(n))
        segments = [("left lung", 1, ball()), ("right lung", 2, ball((23, 20, 8), 3)), (NAME, 5, ball((5, 5, 5), 2))]
        save_segmentation(src / f"{name}.seg.nrrd", segments)
    save(src / "c_mask.nii.gz", organs())
    report = check(src, hide_names=True)
    assert {case.id: [path.partition(".")[0] for path in case.files] for case in report.cases} == {
        "case_001": ["image_001"],
        "case_002": ["image_002", "label_002"],
        "case_003": ["image_003", "label_003", "label_003_2"],
        "case_004": ["image_004", "label_004"],
    }
    classes = {entry["name"]: entry["value"] for entry in report.to_dict()["classes"]}
    assert classes == {"class_1_left": 1, "class_1_right": 2, "class_5": 5}


def test_a_new_file_or_class_never_takes_the_stand_in_of_an_earlier_one(tmp_path, out):
    src = tmp_path / "in"
    save(src / "p.nrrd", scan())
    save_segmentation(src / "p.seg.nrrd", [("liver", 1, ball())])
    clean(src, out, hide_names=True)
    (src / "p.nrrd").rename(src / "p.old")
    save(src / "p_img.nrrd", scan())
    save_segmentation(src / "p.seg.nrrd", [("spleen", 1, organs(0, 1)), ("liver", 2, ball())])
    key = load_json(clean(src, tmp_path / "later", hide_names=True, like=out).key_file)
    assert [len(set(key[kind].values())) for kind in ("files", "classes")] == [3, 2]

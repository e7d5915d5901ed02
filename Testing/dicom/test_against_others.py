"""Beside plastimatch, dcmqi and highdicom, and on public files with known answers."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pydicom
import pytest
from scipy.spatial.transform import Rotation

from builders import AFFINE, assert_same_place, ball, load, load_json, only, organs, save, save_json, scan
from dicom_builders import Scan, circle
from slicer_dataset_doctor import check, clean
from slicer_dataset_doctor.formats.reading import open_volume

ORACLES = Path(sys.prefix) / "oracles/bin"
pytestmark = [pytest.mark.posix, pytest.mark.filterwarnings("ignore::DeprecationWarning")]


def tilted(degrees):
    affine = AFFINE.copy()
    affine[:3, :3] = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix() @ AFFINE[:3, :3]
    return affine


def the_label(out):
    [file] = out.glob("labels/final/*")
    return load(file)


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("degrees", [(0, 0, 180), (0, 0, 200), (0, 180, 180), (12, -7, 180)])
def test_plastimatch_fills_the_same_voxels(src, out, tmp_path, degrees):
    own = Scan(affine=tilted(degrees), voxels=scan(shape=(64, 64, 12)))
    own.save(src / "ct", ".dcm")
    rings = [circle((30.2 + k / 3, 31.4, k), radius + k / 2) for k in range(2, 10) for radius in (20.1, 7.3)]
    file = own.save_contours(src / "RS.dcm", {"wall": [*rings, circle((6.2, 6.3, 4), 3.3)]})
    assert clean(src, out).ok
    fixed = next(out.glob("*.nii.gz"))
    run(
        "plastimatch",
        "convert",
        "--input",
        file,
        "--fixed",
        fixed,
        "--xor-contours",
        "--output-prefix",
        tmp_path / "theirs",
    )
    ours, theirs = the_label(out)[0] > 0, load(tmp_path / "theirs/wall.mha")[0] > 0
    assert 2 * (ours & theirs).sum() / (ours.sum() + theirs.sum()) > 0.995


def test_what_dcmqi_writes(src, out, tmp_path):
    own = Scan(affine=tilted((12, -7, 200)))
    own.save(src, ".dcm")
    label = organs() * ~ball(radius=2)
    save(tmp_path / "label.nrrd", label.astype(np.int16), own.affine)
    code = {"CodeValue": "10200004", "CodingSchemeDesignator": "SCT", "CodeMeaning": "Liver"}
    segments = [
        {
            "labelID": value,
            "SegmentLabel": name,
            "SegmentAlgorithmType": "MANUAL",
            "SegmentedPropertyCategoryCodeSequence": code,
            "SegmentedPropertyTypeCodeSequence": code,
            "recommendedDisplayRGBValue": [221, 130, 101],
        }
        for value, name in ((1, "spleen"), (2, "liver"))
    ]
    save_json(tmp_path / "about.json", {"SeriesNumber": "9", "InstanceNumber": "1", "segmentAttributes": [segments]})
    inputs = "--inputImageList", tmp_path / "label.nrrd", "--inputMetadata", tmp_path / "about.json"
    run(ORACLES / "itkimage2segimage", *inputs, "--inputDICOMDirectory", src, "--outputDICOM", src / "seg.dcm")
    assert clean(src, out).ok
    assert np.array_equal(the_label(out)[0], label)
    first = load_json(out / "datalist.json")["datasetdoctor"]["classes"][0]
    assert (first["name"], "~SCT^10200004^Liver~" in first["terminology"]) == ("spleen", True)
    assert np.allclose(np.multiply(first["color"], 255), (221, 130, 101), atol=1.01)


HIGHDICOM = """
import sys, numpy as np, pydicom, highdicom as hd
from pydicom.sr.codedict import codes
label, folder, *slices = sys.argv[1:]
kind = codes.SCT.Liver
segments = [hd.seg.SegmentDescription(n, f"organ {n}", kind, kind, "MANUAL") for n in (1, 2)]
for name, form, syntax in (
    ("binary", "BINARY", pydicom.uid.ExplicitVRLittleEndian),
    ("fractional", "FRACTIONAL", pydicom.uid.RLELossless),
    ("map", "LABELMAP", pydicom.uid.JPEGLSLossless),
):
    images = [pydicom.dcmread(own) for own in slices]
    made = hd.seg.Segmentation(
        images, np.load(label).T, form, segments, hd.UID(), 9, hd.UID(), 1, *"mmvs", transfer_syntax_uid=syntax
    )
    made.save_as(f"{folder}/{name}.dcm")
"""


def test_what_highdicom_writes(src, tmp_path):
    slices = Scan(affine=tilted((20, 5, 30))).save(src)
    np.save(tmp_path / "label.npy", label := organs() * ~ball(radius=2))
    run(ORACLES / "python", "-I", "-c", HIGHDICOM, tmp_path / "label.npy", src, *slices)
    for name in ("binary", "fractional", "map"):
        assert clean(src, tmp_path / name, prefer=f"{name}.dcm").ok
        assert np.array_equal(the_label(tmp_path / name)[0], label)


def test_ibsi_equals_the_publishers_masks(real_data, out):
    assert clean(real_data / "ibsi/dicom", out, same="GTV=GTV_Mass_CT,GTV=GTV_Mass_MR_T1,GTV=GTV_Mass_PET").ok
    for start, name in (("ct", "CT"), ("mr", "MR_T1"), ("pt", "PET")):
        ours, theirs = (
            load(next(out.glob(f"labels/final/{start}_*"))),
            load(real_data / f"ibsi/nifti/STS_002/{name}_mask.nii.gz"),
        )
        assert_same_place(ours[0] > 0, ours[1], theirs[0] > 0, theirs[1])


@pytest.mark.parametrize(
    ("series", "seg", "reference"),
    [
        ("ct-3slice", "liver.dcm", "liver_seg.nrrd"),
        ("23x38x3/image", "23x38x3/seg/label.seg", "23x38x3/nrrd/label.nrrd"),
        ("23x38x3/multiframe", "23x38x3/seg/label.seg", "23x38x3/nrrd/label.nrrd"),
        ("24x38x3/image", "sparse-labelmap-noppv.dcm", "sparse_labelmap_noppv_seg.nrrd"),
    ],
)
def test_dcmqis_files_equal_their_references(real_data, src, out, series, seg, reference):
    src.mkdir()
    for file in (*(real_data / "dcmqi" / series).iterdir(), real_data / "dcmqi" / seg):
        shutil.copyfile(file, src / file.name)
    assert clean(src, out).ok
    ours, theirs = the_label(out), load(real_data / "dcmqi" / reference, "itk")
    assert_same_place(ours[0] > 0, ours[1], theirs[0] > 0, theirs[1])


@pytest.mark.parametrize(("name", "voxels"), [("binary", 638), ("binary_overlap", 80), ("true_fractional", 638)])
def test_highdicoms_files(real_data, name, voxels):
    with open_volume(real_data / f"highdicom/seg_image_ct_{name}.dcm") as volume:
        assert sum(map(np.count_nonzero, volume.load())) == voxels


def test_an_enhanced_ct_and_faulty_references(real_data):
    tags = pydicom.dcmread(file := real_data / "pydicom-data/eCT_Supplemental.dcm")
    with open_volume(file) as volume:
        assert sorted(volume.load()[0].sum(axis=(1, 2), dtype=float)) == sorted(
            (tags.pixel_array - 1024.0).sum(axis=(1, 2))
        )
    assert only(check(real_data / "rt-utils", select="ambiguous-pairing"), "ambiguous-pairing")
    assert check(real_data / "rt-utils", prefer="rt.dcm").ok

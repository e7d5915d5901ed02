import nibabel as nib
import numpy as np
import pydicom
import pytest

from builders import AFFINE, found, load, load_json, only, organs, pairs, save, save_series, scan, snapshot
from slicer_dataset_doctor import check, clean
from slicer_dataset_doctor.formats.reading import open_volume
from slicer_dataset_doctor.tables.cache_file import cache_folder

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # pydicom 2 and 3 spell saving differently


def test_a_series_is_one_image_and_no_tag_leaves_it(src, out):
    for n in range(2):
        save_series(src / f"p{n}/DICOM", scan(n))
        save(src / f"p{n}/mask.nii.gz", organs())
    report = check(src)
    assert ([(case.id, *case.images) for case in report.cases], report.findings) == (
        [("p0", "p0/DICOM"), ("p1", "p1/DICOM")],
        (),
    )
    assert report.to_dict()["modality"] == "ct"
    assert clean(src, out, file_format="nrrd").ok
    image, affine = load(out / "p1.nrrd")
    assert ((image == scan(1)).all(), image.dtype, np.allclose(affine, AFFINE)) == (True, np.int16, True)
    written = b"".join(
        [*snapshot(out).values(), *snapshot(cache_folder() / "facts").values(), report.to_json().encode()]
    )
    assert b"Planted^" not in written
    assert b"19991231" not in written


def test_compressed_slices(src):
    for file in save_series(src, scan()).iterdir():
        tags = pydicom.dcmread(file)
        tags.compress(pydicom.uid.RLELossless)
        tags.save_as(file)
    assert pydicom.dcmread(file).file_meta.TransferSyntaxUID.is_compressed
    with open_volume(src) as volume:
        assert (scan() == volume.load()[0].T).all()
    file.write_bytes(file.read_bytes()[:-100])
    assert "truncated" in only(check(src), "unreadable-file").message


@pytest.mark.parametrize(
    ("keep", "words"), [(None, "missing or doubled"), (-100, "truncated"), (300, "damaged"), (0, "empty")]
)
def test_a_damaged_series(src, keep, words):
    file = save_series(src / "scan", scan()) / "1.2.3-3.dcm"
    file.unlink() if keep is None else file.write_bytes(file.read_bytes()[:keep])
    [finding] = found(check(src), "unreadable-file")
    assert words in finding.message


def test_two_series_in_one_folder_are_two_images(src):
    save_series(src, scan(1), "1.2.3")
    save_series(src, scan(2), "1.2.4")
    report = check(src)
    assert (len(report.cases), report.ok) == (2, True)


def test_pictures_are_never_skipped_in_silence(src):
    (src / "slices").mkdir(parents=True)
    (src / "slices/a.png").touch()
    assert only(check(src), "unsupported-file").severity == "error"
    assert only(check(pairs(src)), "unsupported-file").severity == "warning"


@pytest.mark.parametrize(
    ("kind", "name"), [(nib.MGHImage, "a.mgz"), (nib.MGHImage, "a.mgh"), (nib.Nifti1Pair, "a.hdr")]
)
def test_mgz_and_nifti_pairs(src, out, kind, name):
    save(src / "a_seg.nii.gz", organs())
    kind(scan(), AFFINE).to_filename(src / name)
    assert check(src).findings == ()
    clean(src, out)
    image, affine = load(out / "a.nii.gz")
    assert ((image == scan()).all(), np.allclose(affine, AFFINE, atol=1e-4)) == (True, True)


def test_analyze_is_read_and_said_to_have_no_orientation(tmp_path):
    nib.AnalyzeImage(scan(), AFFINE).to_filename(tmp_path / "a.hdr")
    assert only(check(tmp_path), "bad-affine").kind == "no-position"


@pytest.mark.parametrize(
    "content",
    [
        '<Label Key="2" Red="1" Green="0" Blue="0"><![CDATA[Läsion]]></Label><Label Key="1">a &amp; b</Label>',
        '{"labels": {"a & b": 1, "Läsion": 2}}',
    ],
)
def test_names_in_a_nifti_extension(src, out, content):
    save(src / "a.nii.gz", scan())
    label = nib.Nifti1Image(organs(), AFFINE)
    label.header.extensions.append(nib.nifti1.Nifti1Extension(0, content.encode()))
    label.to_filename(src / "a_seg.nii.gz")
    clean(src, out, labels="Läsion,a & b")
    assert load_json(out / "datalist.json")["labels"]["1"] == "Läsion"
    assert (load(out / "labels/final/a.nii.gz")[0] == organs(2, 1)).all()
    assert not nib.load(out / "labels/final/a.nii.gz").header.extensions

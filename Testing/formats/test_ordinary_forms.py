"""Files that are ordinary for ITK, and so for Slicer, are read as it reads them."""

import bz2
import gzip
import io

import nrrd
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st

from builders import AFFINE, found, load, only, organs, save, save_series, scan
from slicer_dataset_doctor import check, clean
from slicer_dataset_doctor.formats import dicom
from slicer_dataset_doctor.formats.reading import open_volume
from slicer_dataset_doctor.formats.streams import Tail, read_up_to

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # pydicom 2 and 3 spell saving differently

SMALL = scan(shape=(8, 6, 4))


def ours(path):
    with open_volume(path) as volume:
        return volume.load()[0].T, volume.header.grid.affine


def by_itk(folder):
    return sitk.GetArrayFromImage(sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))).T


@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize("signed", [0, 1])
@pytest.mark.parametrize(("bits", "high"), [(16, 15), (12, 11), (12, 15), (10, 9)])
def test_unused_bits_and_inverted_grey(src, photometric, signed, bits, high):
    if (photometric, signed, bits) == ("MONOCHROME1", 1, 12):
        bits, high = 14, high + 2 * (high < 15)  # ITK refuses 12
    pixels = np.random.default_rng(0).integers(0, 1 << 16, (6, 8)).astype("<u2")
    tags = {"BitsStored": bits, "HighBit": high, "PixelRepresentation": signed, "PixelData": pixels.tobytes()}
    save_series(src, SMALL, PhotometricInterpretation=photometric, **tags)
    assert np.array_equal(ours(src)[0], by_itk(src))


def test_twelve_bits_without_their_sign(src):
    pixels = np.full((6, 8), -60 & 0xFFF, "<u2")
    save_series(src, SMALL, BitsStored=12, HighBit=11, PixelRepresentation=1, PixelData=pixels.tobytes())
    assert (ours(src)[0] == -1084).all()


CORONAL = {"ImageOrientationPatient": [1, 0, 0, 0, 0, -1]}
TAGGED = {"ImageType": ["ORIGINAL", "PRIMARY", "LOCALIZER"]}


def add_picture(folder, series="1.2.3", without=(), **tags):
    [file] = save_series(folder.with_name("aside"), SMALL[..., :1], series, SOPInstanceUID="1.9.9", **tags).iterdir()
    picture = pydicom.dcmread(file)
    for name in without:
        delattr(picture, name)
    picture.save_as(folder / "0.dcm")
    file.unlink()
    file.parent.rmdir()


@pytest.mark.parametrize(
    "picture",
    [
        CORONAL,
        TAGGED,
        CORONAL | TAGGED,
        {"series": "1.2.4", **CORONAL, **TAGGED},
        {"without": ("ImagePositionPatient", "ImageOrientationPatient")},
    ],
)
def test_a_localizer_is_set_aside_and_named(src, out, picture):
    add_picture(save_series(src / "p/DICOM", scan()), **picture)
    save(src / "p/mask.nii.gz", organs())
    finding = only(check(src), "unused-file")
    assert (finding.file, finding.severity, "localizer" in finding.message) == ("p/DICOM/0.dcm", "info", True)
    assert clean(src, out).ok
    image, affine = load(out / "p.nii.gz")
    assert np.array_equal(image, scan()) and np.allclose(affine, AFFINE, atol=1e-4)


def test_a_slice_of_another_size_is_no_localizer(src):
    add_picture(save_series(src, scan()))
    assert "differs in size" in only(check(src), "unreadable-file").message


def test_a_last_slice_that_is_cut_off_in_its_header_is_no_localizer(src):
    file = save_series(src, scan()) / "1.2.3-9.dcm"
    data = file.read_bytes()
    file.write_bytes(data[: data.index(b"\x20\x00\x32\x00")])
    assert file.name in found(check(src), "unreadable-file")[0].message


@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize("ending", [".dcm", ""])
@pytest.mark.parametrize("form", ["implicit", "explicit", "meta", "prefix"])
def test_files_without_the_preamble(src, form, ending, photometric):
    truth = by_itk(save_series(src, SMALL, PhotometricInterpretation=photometric))
    for number, file in enumerate(sorted(src.iterdir())):
        data = file.read_bytes()[128 if form == "prefix" else 132 :]
        if form in ("implicit", "explicit"):
            bare, written = pydicom.Dataset(pydicom.dcmread(file)), io.BytesIO()
            bare.is_little_endian, bare.is_implicit_VR = True, form == "implicit"
            bare.save_as(written)
            data = written.getvalue()
        file.unlink()
        assert data[128:132] != b"DICM"
        (src / f"IM{number}{ending}").write_bytes(data)
    assert check(src).findings == ()
    assert np.array_equal(ours(src)[0], truth)


@given(st.lists(st.sampled_from([0, 2, 8]), min_size=1, max_size=2))
def test_raw_voxels_are_not_taken_for_dicom(values):
    assert not dicom.recognises(np.resize(values, 256).astype("<u2").tobytes())


def save_nrrd(path, lead=b"", **changes):
    fields = {
        "type": "short",
        "dimension": 3,
        "space": "left-posterior-superior",
        "sizes": "8 6 4",
        "space directions": "(0,0.9,0) (1.1,0,0) (0,0,2.5)",
        "kinds": "domain domain domain",
        "endian": "little",
        "encoding": "gzip",
        "space origin": "(1,-2,3)",
    } | {name.replace("_", " "): value for name, value in changes.items()}
    pack = {"gzip": gzip.compress, "bzip2": bz2.compress, "raw": bytes}[fields["encoding"].lower()]
    voxels = SMALL.astype(">i2" if fields["endian"].lower() == "big" else "<i2").tobytes("F")
    path.parent.mkdir(exist_ok=True)
    lines = "".join(f"{name}: {value}\n" for name, value in fields.items())
    path.write_bytes(f"NRRD0004\n{lines}\n".encode() + pack(lead + voxels))
    return path


@pytest.mark.parametrize(
    "changes",
    [
        {"space_directions": "(0, 0.9, 0) (1.1, 0, 0) (0, 0, 2.5)", "space_origin": "( 1, -2, 3 )"},
        {"space_directions": "(0,9E-1,0)\t(1.1,0,0)  (0,0,+2.5)"},
        {"measurement_frame": "(1, 0, 0) (0, 1, 0) (0, 0, 1)"},
        {"type": "SHORT"},
        {"type": "Signed Short Int", "encoding": "GZIP", "endian": "BIG", "kinds": "Domain Domain Domain"},
        {"space": "right anterior superior"},
        {"space": "RightAnteriorSuperior"},
        {"space": "LAS"},
        {"byte_skip": -1},
        {"byte_skip": -1, "lead": b"another header"},
        {"byte_skip": 5, "lead": b"12345"},
    ],
)
def test_nrrd_spellings_are_read_and_copied_so_that_pynrrd_reads_them(src, out, changes):
    path = save_nrrd(src / "a.nrrd", **changes)
    theirs, affine = load(path, "itk")
    assert np.array_equal(theirs, SMALL) and np.array_equal(ours(path)[0], SMALL)
    assert np.allclose(ours(path)[1], affine)
    save(src / "a_seg.nrrd", (SMALL > 100).astype(np.uint8), affine)
    assert clean(src, out, file_format="nrrd").ok
    assert np.array_equal(nrrd.read(str(out / "a.nrrd"))[0], SMALL)
    assert np.allclose(load(out / "a.nrrd")[1], affine)


@pytest.mark.parametrize(
    ("changes", "words"),
    [({"byte_skip": -1, "sizes": "8 6 5"}, "truncated"), ({"space_origin": "(1, -2, 3"}, "damaged")],
)
def test_such_a_nrrd_can_still_be_damaged(src, changes, words):
    assert words in only(check(save_nrrd(src / "a.nrrd", **changes)), "unreadable-file").message


@given(st.binary(max_size=60), st.integers(1, 70), st.integers(1, 9))
def test_the_tail_of_a_stream(data, size, step):
    class Trickle(io.BytesIO):
        def read(self, size=-1):
            return super().read(min(size, step))

    tail = Tail(Trickle(data), size)
    assert read_up_to(tail, 3) + read_up_to(tail, 100) == data[-size:]

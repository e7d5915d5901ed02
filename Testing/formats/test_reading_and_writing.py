import nibabel as nib
import nrrd
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import AFFINE, LPS, load, nrrd_header, save, save_nifti, scan
from slicer_dataset_doctor.formats.reading import open_volume
from slicer_dataset_doctor.formats.writing import geometry_for, write_volume
from slicer_dataset_doctor.model.grid import Grid
from slicer_dataset_doctor.model.options import FileFormat

OBLIQUE = nib.affines.from_matvec(nib.eulerangles.euler2mat(0.3, -0.2, 2.0) @ np.diag([0.7, -0.9, 3]), [5, -80, 200])


def read(path):
    with open_volume(path) as volume:
        return [channel.T for channel in volume.load()], volume.header


@pytest.mark.parametrize("ending", [".nii", ".nii.gz", ".nrrd", ".nhdr", ".mha", ".mhd"])
@pytest.mark.parametrize("dtype", ["u1", "i2", "u2", "i4", "i8", "f4", "f8"])
def test_voxels_and_geometry_are_those_that_were_saved(tmp_path, ending, dtype):
    [voxels], header = read(save(tmp_path / f"a{ending}", scan(dtype=dtype), OBLIQUE))
    assert voxels.dtype == dtype
    assert (voxels == scan(dtype=dtype)).all()
    assert header.grid.affine == pytest.approx(OBLIQUE, abs=1e-4)
    assert (header.faults, header.qform) == ((), None)


@pytest.mark.parametrize("encoding", ["raw", "ascii", "gzip", "bzip2"])
@pytest.mark.parametrize("dtype", ["<i2", ">f4"])
def test_nrrd_encodings(tmp_path, encoding, dtype):
    array = scan(shape=(64, 64, 20)).astype(dtype)
    nrrd.write(str(tmp_path / "a.nrrd"), array, {**nrrd_header(), "encoding": encoding})
    assert (read(tmp_path / "a.nrrd")[0][0] == array).all()


@pytest.mark.parametrize("axis", [0, 3])
def test_channels_first_or_last(tmp_path, axis):
    header = nrrd_header()
    header["space directions"] = np.insert(header["space directions"], axis, np.nan, axis=0)
    nrrd.write(str(tmp_path / "a.nrrd"), np.stack([scan(0), scan(1)], axis), header)
    channels, header = read(tmp_path / "a.nrrd")
    assert [(channel == scan(n)).all() for n, channel in enumerate(channels)] == [True, True]
    assert header.grid.affine == pytest.approx(AFFINE)


@given(st.tuples(*[st.sampled_from([0, np.pi, np.pi / 2]) | st.floats(-3.2, 3.2)] * 3), st.sampled_from([1, -1]))
def test_a_qform_is_read_as_nibabel_reads_it(tmp_path_factory, angles, handedness):
    affine = nib.affines.from_matvec(nib.eulerangles.euler2mat(*angles) * [0.5, 2, 3 * handedness], [1, 2, 3])
    path = save_nifti(tmp_path_factory.mktemp("qform") / "a.nii", scan(shape=(2, 2, 2)), affine, sform_code=0)
    assert read(path)[1].grid.affine == pytest.approx(nib.load(path).get_qform(), abs=1e-6)


def test_nifti_2_and_scaling(tmp_path):
    nib.Nifti2Image(scan(), AFFINE).to_filename(tmp_path / "two.nii.gz")
    assert (read(tmp_path / "two.nii.gz")[0][0] == scan()).all()
    scaled = save_nifti(tmp_path / "scaled.nii", scan(), scl_slope=0.5, scl_inter=-1024)
    assert (read(scaled)[0][0] == scan() * 0.5 - 1024).all()


@pytest.mark.parametrize(
    ("space", "signs"), [("LPS", (-1, -1, 1)), ("left-anterior-superior", (-1, 1, 1)), ("RAS", (1, 1, 1))]
)
def test_nrrd_spaces(tmp_path, space, signs):
    stored = LPS @ np.diag([*signs, 1]) @ AFFINE
    nrrd.write(str(tmp_path / "a.nrrd"), scan(), {**nrrd_header(stored), "space": space})
    assert read(tmp_path / "a.nrrd")[1].grid.affine == pytest.approx(AFFINE)


@pytest.mark.parametrize("file_format", FileFormat)
@pytest.mark.parametrize("reader", ["nibabel", "itk"])
def test_every_reader_agrees_on_what_is_written(tmp_path, file_format, reader):
    path = tmp_path / f"a.{file_format}"
    write_volume(path, scan().T, geometry_for(Grid.of(scan().shape, OBLIQUE), file_format), file_format)
    voxels, affine = load(path, reader)
    assert (voxels == scan()).all()
    assert affine == pytest.approx(OBLIQUE, abs=1e-4)
    assert read(path)[1].standard_format == file_format


@pytest.mark.parametrize("spelling", [b"space", b"Space ", b"space  "])
def test_nrrd_fields_are_read_however_they_are_spaced(tmp_path, spelling):
    save(tmp_path / "a.nrrd", scan(0))
    (tmp_path / "b.nrrd").write_bytes((tmp_path / "a.nrrd").read_bytes().replace(b"\nspace ", b"\n" + spelling))
    with open_volume(tmp_path / "a.nrrd") as usual, open_volume(tmp_path / "b.nrrd") as other:
        assert other.header.grid == usual.header.grid
        assert any(other.header.grid.origin)

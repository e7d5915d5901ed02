"""Writes test datasets, and reads results back, with the usual libraries and none of the product's code.

Arrays here are indexed [i, j, k], as nibabel's and pynrrd's are.
"""

import json
import time
from pathlib import Path

import nibabel as nib
import nrrd
import numpy as np
import psutil
import pydicom
import SimpleITK as sitk
from click.testing import CliRunner

from slicer_dataset_doctor.cli import main

SHAPE = (32, 32, 16)
AFFINE = np.array([[0.9, 0, 0, -14.3], [0, 1.1, 0, 20.6], [0, 0, 2.5, 7.2], [0, 0, 0, 1]])
LPS = np.diag([-1.0, -1, 1, 1])


def ball(centre=(12, 14, 7), radius=4, shape=SHAPE):
    return ((np.indices(shape).T - centre).T ** 2).sum(axis=0) <= radius**2


def organs(first=1, second=2, shape=SHAPE, dtype=np.uint8):
    """A large and a small structure that do not touch."""
    return (ball(shape=shape) * first + ball((23, 20, 8), 3, shape) * second).astype(dtype)


def scan(seed=0, shape=SHAPE, dtype=np.int16):
    """Noise, brighter where `organs` lie."""
    grain = np.random.default_rng(seed).normal(100, 15, shape)
    return (grain + organs(200, 100, shape, int)).astype(dtype)


def noise(seed=0, shape=SHAPE):
    """A scan that does not show where a label lies."""
    return np.random.default_rng(seed).normal(100, 15, shape).astype(np.int16)


def shifted(affine, voxels):
    moved = np.array(affine, float)
    moved[:3, 3] += moved[:3, :3] @ voxels
    return moved


def save(path, array, affine=AFFINE):
    """In the format that the name says."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if ".nii" in path.name.lower():
        image = nib.Nifti1Image(array, affine, dtype=array.dtype)
        image.set_qform(affine, 1)
        image.set_sform(affine, 1)
        image.to_filename(path)
    elif path.suffix in (".nrrd", ".nhdr"):
        nrrd.write(str(path), array, nrrd_header(affine))
    else:
        image, lps = sitk.GetImageFromArray(array.T), LPS @ affine
        spacing = np.linalg.norm(lps[:3, :3], axis=0)
        image.SetSpacing(spacing.tolist())
        image.SetOrigin(lps[:3, 3].tolist())
        image.SetDirection((lps[:3, :3] / spacing).ravel().tolist())
        sitk.WriteImage(image, str(path), useCompression=True)
    return path


def save_nifti(path, array, affine=AFFINE, **fields):
    """With header fields set behind nibabel's back."""
    header = nib.Nifti1Image(array, affine, dtype=array.dtype).header
    header.set_qform(affine, 1)
    header.set_sform(affine, 1)
    header["vox_offset"], header["scl_slope"], header["scl_inter"] = 352, 1, 0
    for name, value in fields.items():
        header[name] = value
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with nib.openers.Opener(str(path), "wb") as file:
        file.write(header.binaryblock + bytes(4) + array.tobytes("F"))
    return Path(path)


def nrrd_header(affine=AFFINE):
    lps = LPS @ affine
    return {"space": "left-posterior-superior", "space directions": lps[:3, :3].T, "space origin": lps[:3, 3]}


def save_segmentation(path, segments, affine=AFFINE):
    """A .seg.nrrd from (name, value, mask) or (name, value, mask, layer)."""
    segments = [(*segment, 0)[:4] for segment in segments]
    layers = np.zeros((max(segment[3] for segment in segments) + 1, *segments[0][2].shape), np.uint8)
    header = {**nrrd_header(affine), "Segmentation_MasterRepresentation": "Binary labelmap"}
    extent = " ".join(f"0 {size - 1}" for size in layers.shape[1:])
    for n, (_, value, mask, layer) in enumerate(segments):
        layers[layer][mask.astype(bool)] = value
        fields = {"ID": f"id{n}", "Name": f"@name{n}@", "LabelValue": value, "Layer": layer, "Extent": extent}
        header.update({f"Segment{n}_{key}": str(text) for key, text in {**fields, "Color": f"0.2 0.4 0.{n}"}.items()})
    header["kinds"] = ["domain"] * 3
    if len(layers) > 1:
        header["kinds"].insert(0, "list")
        header["space directions"] = np.vstack([np.full(3, np.nan), header["space directions"]])
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    nrrd.write(str(path), layers if len(layers) > 1 else layers[0], header)
    text, _, voxels = path.read_bytes().partition(b"\n\n")
    for n, segment in enumerate(segments):  # pynrrd writes only ASCII
        text = text.replace(f"@name{n}@".encode(), segment[0].encode())
    path.write_bytes(text + b"\n\n" + voxels)
    return path


def save_series(folder, array, series="1.2.3", **tags):
    """One file for each slice, under names that are not in slice order."""
    folder.mkdir(parents=True, exist_ok=True)
    for k in range(array.shape[2]):
        file = pydicom.Dataset()
        file.file_meta = pydicom.dataset.FileMetaDataset()
        file.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
        file.is_little_endian, file.is_implicit_VR = True, False
        file.SOPClassUID, file.SOPInstanceUID, file.SeriesInstanceUID = (
            pydicom.uid.CTImageStorage,
            f"{series}.{k + 1}",
            series,
        )
        file.Modality, file.PatientName, file.StudyDate, file.InstitutionName = (
            "CT",
            "Planted^Name",
            "19991231",
            "Planted",
        )
        file.ImagePositionPatient = [round(x, 4) for x in (LPS @ AFFINE @ (0, 0, k, 1))[:3]]
        file.ImageOrientationPatient, file.PixelSpacing = [-1, 0, 0, 0, -1, 0], [1.1, 0.9]
        file.Columns, file.Rows, file.SamplesPerPixel, file.PhotometricInterpretation = (
            *array.shape[:2],
            1,
            "MONOCHROME2",
        )
        file.BitsAllocated, file.BitsStored, file.HighBit, file.PixelRepresentation = 16, 16, 15, 0
        file.RescaleSlope, file.RescaleIntercept = 1, -1024
        file.PixelData = (array[..., k].T + 1024).astype("<u2").tobytes()
        file.update(tags)
        file.save_as(folder / f"{series}-{k * 7 % array.shape[2]}.dcm", write_like_original=False)
    return folder


def pairs(root, count=3, label=None, ending=".nii.gz", image="images/case_{}", mask="labels/case_{}"):
    """A sound dataset with the cases case_0, case_1 and so on."""
    for n in range(count):
        save(Path(root) / (image.format(n) + ending), scan(n))
        if mask:
            save(Path(root) / (mask.format(n) + ending), organs() if label is None else label)
    return Path(root)


def entries(count=3, folds=None):
    """The datalist entries of `pairs`."""
    listed = [{"image": f"images/case_{n}.nii.gz", "label": f"labels/case_{n}.nii.gz"} for n in range(count)]
    return listed if folds is None else [{**entry, "fold": fold} for entry, fold in zip(listed, folds)]


def save_json(path, document):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(document, indent=1), encoding="utf-8")
    return Path(path)


def load_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def load(path, reader="nibabel"):
    """The array and its RAS affine. nibabel's place is taken by pynrrd for NRRD."""
    if reader == "itk" or Path(path).suffix in (".mha", ".mhd"):
        image = sitk.ReadImage(str(path))
        affine = np.eye(4)
        affine[:3, :3] = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
        affine[:3, 3] = image.GetOrigin()
        return sitk.GetArrayFromImage(image).T, LPS @ affine
    if ".nii" in Path(path).name:
        image = nib.load(path)
        return np.asanyarray(image.dataobj), image.affine
    array, header = nrrd.read(str(path))
    affine = np.eye(4)
    affine[:3, :3], affine[:3, 3] = header["space directions"][-3:].T, header["space origin"]
    return array, affine if header["space"].startswith("right") else LPS @ affine


def assert_same_place(mask, affine, other_mask, other_affine):
    """The two masks hold the same voxels of the patient."""
    indices = nib.affines.apply_affine(np.linalg.solve(other_affine, affine), np.argwhere(mask))
    assert np.abs(indices - np.round(indices)).max(initial=0) < 0.02
    assert sorted(map(tuple, np.round(indices).astype(int))) == sorted(map(tuple, np.argwhere(other_mask)))


def cleaned_label(out, id, file_format="nii.gz"):
    return load(Path(out) / f"labels/final/{id}.{file_format}")[0]


def found(report, rule):
    return [finding for finding in report.findings if finding.rule == rule]


def only(report, rule):
    """The report's one finding, which must be of this rule."""
    assert [finding.rule for finding in report.findings] == [rule], str(report)
    return report.findings[0]


def run(*arguments):
    """The command, in this process. A bug fails the test, though its status is that of any refusal."""
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert "A bug in DatasetDoctor" not in result.stderr
    return result


def snapshot(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def running(processes):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(alive, processes))

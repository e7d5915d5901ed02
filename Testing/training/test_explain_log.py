"""`explain --log`: from a trainer's words to the cause and the cases."""

import pytest
from click.testing import CliRunner

from builders import organs, pairs, run, save, scan
from slicer_dataset_doctor import check, explain_log
from slicer_dataset_doctor.cli import main
from slicer_dataset_doctor.rules.registry import all_rules
from slicer_dataset_doctor.training.logs.signatures import SIGNATURES
from training.support import as_json, refusal

GPU_LOG = """\
UserWarning: Num foregrounds 0, Num backgrounds 900, unable to generate class balanced samples
\x1b[31mScatterGatherKernel.cu:312: operator(): Assertion `idx_dim < index_size && "index out of bounds"` failed.
Traceback (most recent call last):
  File "train.py", line 80, in <module>
RuntimeError: cuDNN error: CUDNN_STATUS_NOT_INITIALIZED
"""
# Each message, and a rule or words of its likeliest cause.
KNOWN = {
    "RuntimeError: index 3 is out of bounds for dimension 1 with size 3": "label-out-of-range",
    "RuntimeError: CUDA error: device-side assert triggered": "label-out-of-range",
    "RuntimeError: Trying to resize storage that is not resizable": "shapes-differ",
    "RuntimeError: stack expects each tensor to be equal size, but got [1, 4] at entry 0": "shapes-differ",
    "RuntimeError: Sizes of tensors must match except in dimension 1. Expected size 15": "stride",
    "RuntimeError: The size of tensor a (32) must match the size of tensor b (12)": "grid-mismatch",
    "RuntimeError: expected input[1, 2, 32, 32, 16] to have 1 channels, but got 2 channels": "channels-differ",
    "ValueError: num_samples should be a positive integer value, but got num_samples=0": "datalist-bad-folds",
    "ValueError: The size of the proposed random crop ROI is larger than the image size": "smaller-than-patch",
    "UserWarning: unable to generate class balanced samples, setting `pos_ratio` to 0.": "label-empty",
    "ValueError: No sampling location available.": "label-empty",
    "AssertionError: ground truth has different shape (torch.Size([1, 2])) from input": "grid-mismatch",
    "AssertionError: labels should have a channel with length equal to one.": "segmentation-layered",
    "RuntimeError: LoadImage cannot find a suitable reader for file: a.nii.gz.": "datalist-missing-file",
    "KeyError: 'space directions'": "bad-affine",
    "ValueError: Fold numbers are not continuous from 0 to 4": "datalist-bad-folds",
    "IGNORE:: No matching image exists for 'a.seg' to add [a.seg.nrrd]": "missing-label",
    "Unlabeled samples or images not found at server.": "no fault",
    "Error: Unexpected labels found in file a.nii.gz.": "label-out-of-range",
    "AssertionError: Labels must be in consecutive order (0, 1, 2, ...)": "label-gaps",
    "RuntimeError: Background label not declared (remember that this should be label 0!)": "datalist-malformed",
    "AssertionError: not all required keys are present in dataset.json.": "datalist-missing-key",
    "AssertionError: Did not find the expected number of training cases (3). Found 0": "missing-label",
    "AssertionError: not all training cases have a label file in labelsTr.": "missing-label",
    "Error: Spacing mismatch between segmentation and corresponding images.": "grid-mismatch",
    "The geometry of the image does not match the geometry of the label file": "grid-mismatch",
    "2026-01-01 10:00:00: train_loss nan": "image-not-finite",
    "Pseudo dice [np.float32(0.81), np.float32(nan)]": "class-absent",
    "ITK ERROR: ITK only supports orthonormal direction cosines.": "bad-affine",
    'sitk::ERROR: Unable to determine ImageIO reader for "._a.nii.gz"': "macOS",
    "nibabel.filebasedimages.ImageFileError: File a.nii.gz is not a gzip file": "unreadable-file",
    'ImageFileError: Cannot work out file type of "a.nii.gz"': "unreadable-file",
    "EOFError: Compressed file ended before the end-of-stream marker was reached": "unreadable-file",
    "OSError: Expected 32768 bytes, got 900 bytes from a.nii\n - could the file be damaged?": "unreadable-file",
    "NRRDError: Size of the data does not equal the product of all the dimensions": "unreadable-file",
    "[nrrd] _nrrdEncodingGzip_read: expected 32768 bytes but received 900": "unreadable-file",
    "ValueError: could not broadcast input array from shape (3,4) into shape (4,3)": "segmentation-layered",
    "numpy.linalg.LinAlgError: SVD did not converge": "segmentation-layered",
    "RuntimeError: Kernel size: (5 x 1 x 1). Kernel size can't be greater than actual input size": "image-not-finite",
    "KeyError: 'Key `image` of transform `LoadImaged` was missing in the data'": "datalist-missing-key",
    "KeyError: 0": "bare list",
    "ValueError: dictionary update sequence element #0 has length 1; 2 is required": "bare list",
    "main.py: error: unrecognized arguments: kidney": "splits a label name",
    "ModuleNotFoundError: No module named 'pydicom._storage_sopclass_uids'": "pydicom==2.4.4",
    "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB": "no fault in the data",
}


@pytest.mark.parametrize("message", KNOWN)
def test_each_known_error_has_its_likeliest_cause_first(message):
    for log in (f"Epoch 1\n{message}\nDone\n", message.upper()):
        first = explain_log(log).causes[0]
        assert KNOWN[message] in first.rules or KNOWN[message] in first.text


def test_the_causes_name_rules_that_exist():
    assert {rule for known in SIGNATURES for cause in known.causes for rule in cause.rules} <= all_rules().keys()


def test_the_first_real_error_is_found_between_a_warning_and_its_sequel():
    explanation = explain_log(GPU_LOG)
    assert explanation.line == 2
    assert explanation.error.startswith("ScatterGatherKernel")


def test_a_message_that_a_terminal_broke_is_known():
    assert explain_log("RuntimeError: Trying to resize storage that is\r\n  not resizable").meaning


@pytest.mark.parametrize(
    "log",
    [
        "ZeroDivisionError: division by zero\nRuntimeError: applying transform <Mine>",
        "unable to generate class balanced samples\nZeroDivisionError: division by zero",
        "ZeroDivisionError: division by zero\nRuntimeError: CUDNN_STATUS_NOT_INITIALIZED",
        "ZeroDivisionError: division by zero\nTraceback (most recent call last):\nKeyError: 0",
    ],
)
def test_it_says_so_when_it_does_not_know(log):
    explanation = explain_log(log)
    assert (explanation.error, explanation.causes) == ("ZeroDivisionError: division by zero", ())
    assert "does not know this error" in str(explanation)


def test_a_log_without_an_error_is_not_explained():
    assert "does not know of any error" in str(explain_log("Epoch 1: train_loss: 0.52\n"))


def test_the_command_names_the_case_at_fault(src, tmp_path):
    save(pairs(src, 4) / "labels/case_2.nii.gz", organs(1, 255))
    (tmp_path / "log.txt").write_text(GPU_LOG, encoding="utf-16")  # as PowerShell saves it
    status, document = as_json("explain", "--log", tmp_path / "log.txt", src, "--num-classes", 3)
    assert (status, document["log"]["cases_at_fault"]) == (1, ["case_2"])
    piped = CliRunner().invoke(main, ["explain", "--log", "-"], input=GPU_LOG)
    assert (piped.exit_code, "label-out-of-range" in piped.stdout) == (0, True)


def test_a_sound_dataset_is_not_blamed(src):
    explanation = explain_log(GPU_LOG, pairs(src))
    assert (explanation.ok, explanation.cases) == (True, ())
    assert "None of these causes was found" in str(explanation)


def test_two_whole_volumes_are_not_taken_for_a_patch(src):
    save(pairs(src, 4) / "images/case_2.nii.gz", scan(2, (32, 32, 20)))
    save(src / "labels/case_2.nii.gz", organs(shape=(32, 32, 20)))
    log = (
        "stack expects each tensor to be equal size, but got [1, 32, 32, 16] at entry 0 and [1, 32, 32, 20] at entry 1"
    )
    assert [(f.rule, f.cases) for f in explain_log(log, src).findings] == [("shapes-differ", ("case_2",))]


def test_a_case_that_the_log_names_is_named_unless_names_are_hidden(src):
    log = "nibabel.ImageFileError: File D:\\data\\images\\case_1.nii.gz is not a gzip file"
    assert explain_log(log, pairs(src, 12)).named_cases == ("case_1",)
    assert "case_1.nii" not in str(explain_log(log, src, hide_names=True))


def test_a_log_that_cannot_be_read_gets_one_line(src):
    assert "No such file" in refusal("explain", "--log", src / "log.txt")
    assert "not a text file" in refusal("explain", "--log", pairs(src) / "images/case_0.nii.gz")
    assert "--patch needs --log" in refusal("explain", "label-gaps", "--patch", 8)


def test_training_rules_have_pages_but_check_does_not_report_them(src):
    report = check(pairs(src), select="label-gaps")
    for rule in (rule.id for rule in all_rules().values() if rule.group == "train_check"):
        assert "Fix:" in run("explain", rule).stdout
        assert rule not in str(report)

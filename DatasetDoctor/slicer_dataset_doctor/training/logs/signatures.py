"""The errors that trainers print, what each means, and the rules that find its causes, likeliest first."""

import re
from dataclasses import dataclass
from enum import IntEnum

from ...reports.log_explanation import Cause


class Rank(IntEnum):
    """Of several in one log, the earliest of the lowest rank is explained."""

    ERROR = 0
    SEQUEL = 1  # mostly follows from another error
    SYMPTOM = 2  # training goes on


@dataclass(frozen=True)
class Signature:
    pattern: re.Pattern[str]
    origin: str
    meaning: str
    causes: tuple[Cause, ...]
    rank: Rank


def _known(fragments: str, origin: str, meaning: str, *causes: Cause, rank: Rank = Rank.ERROR) -> Signature:
    # A space stands for any white space, since terminals and mail programs break lines.
    return Signature(re.compile(fragments.replace(" ", r"\s+"), re.IGNORECASE), origin, meaning, causes, rank)


def _cause(text: str, *rules: str) -> Cause:
    return Cause(text, rules)


_STRAY = _cause("A label value is not among the classes: undeclared, or 255 for 1.", "label-out-of-range")
_GAPS = _cause("The label values have gaps, such as 0, 1, 5.", "label-gaps")
_NO_BACKGROUND = _cause("The network has too few outputs: it needs one for each class, and one for the background.")
_LABEL_NAN = _cause("A label holds NaN.", "label-not-finite")
_FRACTIONS = _cause("A label holds fractions, as after interpolation.", "label-not-integer")
_SWAPPED = _cause("A scan stands in the place of a label.", "image-label-swapped")
_LAYERS = _cause("A Slicer segmentation has layers, or a label is one-hot.", "segmentation-layered", "extra-dimension")
_GRIDS = _cause("Image and label are on different grids, such as a cropped label.", "grid-mismatch")
_PAIRS = _cause("Images and labels are paired wrongly.", "ambiguous-pairing", "missing-label", "missing-image")
_SMALL = Cause("A case is smaller than the patch once it is resampled.", ("smaller-than-patch",), ("patch", "spacing"))
_UNEQUAL = Cause(
    "Cases, or CAPS region boxes, of unequal shape share a batch.", ("shapes-differ",), ("batch_size", "spacing")
)
_CHANNELS = _cause("A 4-D image among 3-D ones, or a missing modality.", "channels-differ", "extra-dimension")
_GEOMETRY = _cause("A header's geometry is missing, NaN or sheared.", "bad-affine")
_TWO_FORMS = _cause("A NIfTI header's qform and sform disagree.", "qform-sform-conflict")
_SPACING = _cause("A header states a false spacing.", "spacing-outlier")
_IMAGE_NAN = _cause("An image holds NaN or infinite voxels.", "image-not-finite")
_BLANK = _cause("An image is constant, or the window leaves it blank.", "image-constant", "intensity-window")
_EMPTY = _cause("A label is empty, which may be intended.", "label-empty")
_FOLDS = _cause("All cases are in the held-out fold, or the folds are not 0 to K-1.", "datalist-bad-folds")
_KEYS = _cause("The datalist lacks a key, or spells it otherwise.", "datalist-missing-key")
_FORM = _cause("The label table, or the file, is in another trainer's form.", "datalist-malformed")
_COUNT = _cause("numTraining or file_ending does not match the files.", "datalist-wrong-count")
_PATH = _cause("A path in the datalist is wrong.", "datalist-missing-file")
_DAMAGED = _cause("A file is cut short, damaged, or not what its name says.", "unreadable-file")
_LITTER = _cause('A "._" file from macOS is taken for a volume; clean leaves these out.')
_NAMES = _cause("Files are not named as the trainer expects; clean renames them.", "missing-label", "missing-image")
_VALUE_CAUSES = (_STRAY, _GAPS, _NO_BACKGROUND, _LABEL_NAN, _SWAPPED)

SIGNATURES = (
    _known(
        r"index out of bounds|is out of bounds for dimension|Class values must be|Target -?\d+ is out of bounds"
        r"|t < n_classes",
        "PyTorch",
        "A label value has no channel in the network's output.",
        *_VALUE_CAUSES,
    ),
    _known(
        r"storage that is not resizable|stack expects each tensor to be equal size",
        "PyTorch",
        "Samples of unequal shape met in one batch.",
        *(_UNEQUAL, _SMALL, _CHANNELS, _LAYERS, _GRIDS),
    ),
    _known(
        r"Sizes of tensors must match except in dimension",
        "PyTorch",
        "The network's skip connections do not line up.",
        _cause(
            "A size is not a multiple of the network's stride. Pad with DivisiblePadd, or change the patch.",
            "size-not-divisible",
        ),
        _SMALL,
    ),
    _known(r"must match the size of tensor", "PyTorch", "Two arrays differ in shape.", _GRIDS, _PAIRS, _SMALL),
    _known(r"channels, but got", "PyTorch", "An image has other channels than the network takes.", _CHANNELS),
    _known(r"num_samples should be a positive integer", "PyTorch", "No case is left to train on.", _FOLDS, _PAIRS),
    _known(
        r"Kernel size can't be greater than actual input size",
        "MONAI Label",
        "The foreground crop came out empty.",
        *(_IMAGE_NAN, _BLANK),
        _cause("An empty label is in the validation set; handoff keeps these out.", "label-empty"),
    ),
    _known(r"crop ROI is larger than the image size", "MONAI", "The patch does not fit.", _SMALL, _GRIDS, _SPACING),
    _known(r"No sampling location available", "MONAI", "There is nowhere to crop.", _EMPTY, _FRACTIONS, _GRIDS),
    _known(
        r"ground truth has differ(?:ent|ing) shape",
        "MONAI",
        "The label's shape is not the prediction's.",
        *(_GRIDS, _LAYERS),
        _cause("The class count differs from the network's.", "label-out-of-range", "label-gaps"),
    ),
    _known(r"labels should have a channel with length equal to one", "MONAI", "A label has several channels.", _LAYERS),
    _known(
        r"could not broadcast input array from shape \(\d,\s*\d\) into shape \(\d,\s*\d\)",
        "MONAI",
        "A NRRD file has a fourth axis, which MONAI's reader takes for a direction in space.",
        _LAYERS,
    ),
    _known(
        r"SVD did not converge",
        "MONAI",
        "An affine holds NaN, as the layer axis of a Slicer segmentation gives it. NaN voxels do not cause this.",
        *(_LAYERS, _GEOMETRY),
    ),
    _known(
        r"cannot find a suitable reader",
        "MONAI",
        "No reader could open a file.",
        *(_PATH, _LITTER, _DAMAGED),
        _cause("The reader's package (nibabel, pynrrd or itk) is not installed."),
    ),
    _known(r"KeyError: 'space (?:directions|origin)'", "MONAI", "A NRRD file has no geometry.", _GEOMETRY),
    _known(
        r"of transform \S+ was missing in the data|KeyError: '(?:image|label|training)'",
        "MONAI",
        "A datalist entry lacks a key that training needs.",
        *(_KEYS, _FOLDS),
    ),
    _known(r"Fold numbers are not continuous", "Auto3DSeg", "The folds start at 1 or skip a number.", _FOLDS),
    _known(
        r"Cannot have number of splits n_splits=\d+ greater than",
        "Auto3DSeg or nnU-Net",
        "There are fewer cases than folds.",
        _cause("No folds are given, so five are drawn; clean writes fewer.", "datalist-bad-folds"),
    ),
    _known(
        r"file_path must be a string|join\(\) argument must be str|data item must be dict",
        "Auto3DSeg",
        "A datalist entry is not an object of paths.",
        _cause("An entry is a bare string, or holds a list of numbers.", "datalist-malformed"),
    ),
    _known(
        r"KeyError: 0\b|dictionary update sequence element #\d+ has length",
        "MONAI Label",
        "train_ds or val_ds is not a list of cases.",
        _cause('The file holds {"training": [...]} and not a bare list; handoff writes the right form.'),
        _cause("The path does not exist on the server."),
    ),
    _known(
        r"unrecognized arguments:",
        "MONAI Label",
        "The command line was not understood.",
        _cause("The monailabel wrapper splits a label name at its space. Use handoff, or python -m monailabel.main."),
    ),
    _known(
        r"Unlabell?ed samples or images not found",
        "MONAI Label",
        "There is no next case to annotate.",
        _cause("Every image already has a final label, which is no fault."),
        _cause("The studies folder is the wrong one; images must be at its top level.", "missing-image"),
    ),
    _known(
        r"Unexpected labels found",
        "nnU-Net",
        "A label holds a value that dataset.json does not declare.",
        *(_STRAY, _FRACTIONS),
        _cause("The values differ from case to case.", "label-name-conflict"),
    ),
    _known(r"Labels must be in consecutive order", "nnU-Net", "The declared values have a gap.", _GAPS),
    _known(
        r"Background label not declared",
        "nnU-Net",
        'No label is named exactly "background", or the table runs from value to name.',
        *(_FORM, _KEYS),
    ),
    _known(r"not all required keys are present", "nnU-Net", "dataset.json is not in the form of v2.", _KEYS, _FORM),
    _known(
        r"expected number of training cases|have a label file in labelsTr",
        "nnU-Net",
        "It does not find the cases. Images need _0000 before the ending, and labels must not have it.",
        *(_NAMES, _COUNT, _LITTER),
    ),
    _known(
        r"mismatch between segmentation and corresponding images|does not match the geometry",
        "nnU-Net",
        "A label's shape, spacing or position is not its image's.",
        *(_GRIDS, _TWO_FORMS),
    ),
    _known(r"only supports orthonormal direction cosines", "ITK", "A header's axes are not square.", _GEOMETRY),
    _known(r"Unable to determine ImageIO reader", "SimpleITK", "A file is not recognised.", _LITTER, _DAMAGED),
    _known(r"not a gzip(?:ped)? file|Cannot work out file type", "nibabel", "A file is misnamed.", _DAMAGED, _LITTER),
    _known(
        r"Compressed file ended before|could the file be damaged|CRC check failed|while decompressing data",
        "nibabel",
        "A copy, download or save was cut off.",
        _DAMAGED,
    ),
    _known(
        r"Size of the data does not equal the product|bytes but received",
        "pynrrd or ITK",
        "A NRRD file is cut short.",
        _DAMAGED,
    ),
    _known(
        r"No such file or no access|FileNotFoundError(?=: .*\.(?:nii|nrrd|mha))", "Python", "A file is gone.", _PATH
    ),
    _known(
        r"out of memory|can't allocate memory|Unable to allocate|\bMemoryError",
        "PyTorch",
        "Memory ran out.",
        _cause("The batch or the patch is too large, which is no fault in the data. Try train-check."),
        _SPACING,
    ),
    _known(
        r"No module named 'pydicom\._storage_sopclass_uids'",
        "MONAI Label",
        "Its app cannot be imported.",
        _cause("pydicom 3 is installed. Install pydicom==2.4.4; the data is not at fault."),
    ),
    _known(
        r"NVIDIA driver on your system is too old|Found no NVIDIA driver|Torch not compiled with CUDA"
        r"|no kernel image is available",
        "PyTorch",
        "The GPU cannot be used.",
        _cause("The driver or the build of torch does not suit the card. The data is not at fault."),
    ),
    _known(
        r"device-side assert triggered|CUDNN_STATUS_\w+|Unable to find a valid cuDNN algorithm",
        "PyTorch",
        'The GPU stopped. This mostly follows an "index out of bounds" assertion further up.',
        *_VALUE_CAUSES,
        _cause("With no such assertion: too little GPU memory, or a broken driver."),
        rank=Rank.SEQUEL,
    ),
    _known(
        r"DataLoader worker \(pid.*(?:is killed by signal|exited unexpectedly)",
        "PyTorch",
        "A loading process died.",
        _cause("Memory, or shared memory, ran out. Use fewer workers; train-check names the case."),
        _SPACING,
        rank=Rank.SEQUEL,
    ),
    _known(
        r"train_loss:? (?:nan|inf)\b|\bloss[:=]\s*nan\b|weights are not finite",
        "the trainer",
        "The loss is not a number, so nothing is learnt.",
        *(_IMAGE_NAN, _BLANK),
        _cause("The learning rate is too high, or half precision overflows; often it is not the data."),
        rank=Rank.SYMPTOM,
    ),
    _known(
        r"Pseudo dice.*\bnan\b",
        "nnU-Net",
        "A class never occurs in the validation patches.",
        _cause("The class is absent or rare.", "class-absent"),
        rank=Rank.SYMPTOM,
    ),
    _known(
        r"unable to generate class balanced samples",
        "MONAI",
        "A label has no foreground, or no background. This is a warning.",
        *(_EMPTY, _FRACTIONS, _GRIDS),
        rank=Rank.SYMPTOM,
    ),
    _known(
        r"No matching image exists for",
        "MONAI Label",
        "A label is passed over, as its name is not its image's, such as with _seg or .seg added.",
        _NAMES,
        rank=Rank.SYMPTOM,
    ),
)

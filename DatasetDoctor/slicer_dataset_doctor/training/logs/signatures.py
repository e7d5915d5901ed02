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
    raised_in: re.Pattern[str] | None  # what the traceback must show, for an error that any program could print


def _known(
    fragments: str, origin: str, meaning: str, *causes: Cause, rank: Rank = Rank.ERROR, raised_in: str = ""
) -> Signature:
    # A space stands for any white space, since terminals and mail programs break lines.
    pattern = re.compile(fragments.replace(" ", r"\s+"), re.IGNORECASE)
    return Signature(pattern, origin, meaning, causes, rank, re.compile(raised_in) if raised_in else None)


def _cause(text: str, *rules: str) -> Cause:
    return Cause(text, rules)


def _for_trainer(text: str, *rules: str) -> Cause:
    return Cause(text, rules, ("trainer",))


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
_LITTER = _for_trainer('A "._" file from macOS is taken for a volume; clean leaves these out.', "trainer-stray-file")
_NAMES = _cause("Files are not named as the trainer expects; clean renames them.", "missing-label", "missing-image")
_LAYOUT = _for_trainer("The cases are not where this trainer looks for them.", "trainer-layout")
_READER = _for_trainer("The trainer's reader does not suit the files.", "trainer-reader")
_SETTINGS = _for_trainer("A list or settings file is not written as this trainer needs it.", "trainer-settings")
_TABLE = _for_trainer('"labels" is not written as nnU-Net needs it.', "trainer-labels")
_OWN_FOLDS = _for_trainer(
    "The folds do not fit the cases, or are not written as this trainer needs them.", "trainer-folds"
)
_INEXACT = Cause(
    "The files of a case are on different grids, if only by rounding.", ("grid-mismatch",), ("exact_grids",)
)
_IN_NNUNET, _IN_AUTO3DSEG = r"nnunetv2[/\\]", r"auto3dseg[/\\]"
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
    _known(
        r"num_samples should be a positive integer", "PyTorch", "No case is left to train on.", _FOLDS, _PAIRS, _LAYOUT
    ),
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
        *(_PATH, _LITTER, _DAMAGED, _READER),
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
        _for_trainer(
            "No folds are given, so five are drawn; clean writes fewer.", "datalist-bad-folds", "trainer-folds"
        ),
    ),
    _known(
        r"file_path must be a string|join\(\) argument must be str|data item must be dict",
        "Auto3DSeg",
        "A datalist entry is not an object of paths.",
        _cause("An entry is a bare string, or holds a list of numbers.", "datalist-malformed"),
        _SETTINGS,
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
        _LAYOUT,
    ),
    _known(
        r"Unexpected labels found|segmentation images contained unexpected labels",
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
    _known(
        r"not all required keys are present", "nnU-Net", "dataset.json is not in the form of v2.", _KEYS, _FORM, _LAYOUT
    ),
    _known(
        r"expected number of training cases|have a label file in labelsTr",
        "nnU-Net",
        "It does not find the cases. Images need _0000 before the ending, and labels must not have it.",
        *(_NAMES, _COUNT, _LITTER, _LAYOUT),
        _cause("The channel suffixes, or the endings, are not as dataset.json says.", "datalist-malformed"),
    ),
    _known(
        r"(?:Shape|Spacing) mismatch between (?:segmentation and corresponding images|image and segmentation)"
        r"|does not match the geometry",
        "nnU-Net",
        "A label's shape, spacing or position is not its image's.",
        *(_GRIDS, _TWO_FORMS),
    ),
    _known(r"only supports orthonormal direction cosines", "ITK", "A header's axes are not square.", _GEOMETRY),
    _known(r"Unable to determine ImageIO reader", "SimpleITK", "A file is not recognised.", _LITTER, _DAMAGED),
    _known(
        r"not a gzip(?:ped)? file|Cannot work out file type",
        "nibabel",
        "A file is misnamed.",
        *(_DAMAGED, _LITTER, _READER),
    ),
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
        r"No such file or no access|FileNotFoundError(?=: .*\.(?:nii|nrrd|mha))",
        "Python",
        "A file is gone.",
        _PATH,
        _SETTINGS,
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
        *(_NAMES, _LAYOUT),
        rank=Rank.SYMPTOM,
    ),
    _known(
        r"There needs to be a (?:dataset\.json file|\w+ subfolder)",
        "nnU-Net",
        "The folder lacks a part of its layout.",
        _LAYOUT,
        _NAMES,
    ),
    _known(
        r"Could not find a dataset with the ID|More than one dataset name found|did not start with 'Dataset'"
        r"|requested dataset could not be found",
        "nnU-Net",
        "The dataset's number leads to no folder, or to several.",
        _cause("The folder is not called like Dataset001_Name, or shares its number.", "trainer-dataset-name"),
        _cause("$nnUNet_raw is not the folder above the dataset."),
    ),
    _known(
        r"nnUNet_(?:raw|preprocessed|results) is not defined",
        "nnU-Net",
        "It does not know its folders.",
        _cause("Set nnUNet_raw, nnUNet_preprocessed and nnUNet_results in this shell. The data is not at fault."),
        rank=Rank.SEQUEL,  # older versions merely print it
    ),
    _known(r"Some expected files were missing", "nnU-Net", 'A file that "dataset" names is not there.', _PATH),
    _known(
        r"ignore label it must have the highest",
        "nnU-Net",
        '"ignore" must be exactly one above the highest class.',
        _for_trainer('"ignore" is 0, or lies among the classes.', "trainer-labels"),
        _cause('"ignore" lies far above them, such as at 255.', "label-gaps"),
    ),
    _known(
        r"Background label must be 0|Ignore label has to be an integer",
        "nnU-Net",
        "It refuses a label's value.",
        _TABLE,
    ),
    _known(
        r"need to define regions_class_order|regions_class_order must have as",
        "nnU-Net",
        "Regions need the order in which they are painted.",
        _cause('"regions_class_order" does not have one entry for each region.', "datalist-malformed"),
    ),
    _known(
        r"object has no attribute '(?:keys|casefold)'|%d format: a (?:real )?number is required"
        r"|multiply sequence by non-int|KeyError: 'images'",
        "nnU-Net",
        "A value in dataset.json is of another type than it expects.",
        *(_SETTINGS, _TABLE),
        raised_in=_IN_NNUNET,
    ),
    _known(r"Unexpected number of modalities", "nnU-Net", 'A case has other channels than "channel_names".', _CHANNELS),
    _known(r"ERROR! Not all input images have the same", "nnU-Net", "The channels of a case do not line up.", _GRIDS),
    _known(
        r"(?:Origin|Direction|Affine) mismatch between segmentation|WARNING! Not all input images have the same",
        "nnU-Net",
        "The files of a case are placed differently. It goes on, and pairs their voxels by index.",
        *(_INEXACT, _TWO_FORMS),
        rank=Rank.SYMPTOM,
    ),
    _known(r"(?:Images|Segmentation) contains? NaN", "nnU-Net", "A file holds NaN.", _IMAGE_NAN, _LABEL_NAN),
    _known(
        r"index -1 is out of bounds for axis 0 with size 0",
        "nnU-Net",
        "There is no voxel under any label to take intensities from.",
        _for_trainer("Every label is empty.", "trainer-labels"),
        raised_in=r"fingerprint_extractor",
    ),
    _known(
        r"Unable to determine a reader for file ending|only 3d images are supported by|not supported by Tiff3DIO"
        r"|Unexpected number of dimensions",
        "nnU-Net",
        "Its reader cannot open a file.",
        *(_READER, _DAMAGED),
        _cause("A file does not have three axes.", "extra-dimension"),
    ),
    _known(
        r"Unable to find ioclass specified",
        "nnU-Net",
        "It does not know the reader that dataset.json names, and takes its usual one.",
        _READER,
        rank=Rank.SYMPTOM,
    ),
    _known(
        r"KeyError: '(?:train|val)'|cannot be empty unless no samples are taken"
        r"|FileNotFoundError(?=: .*\.(?:b2nd|npz))",
        "nnU-Net",
        "A fold cannot be filled.",
        _OWN_FOLDS,
        _cause("splits_final.json names a case that is not there.", "datalist-malformed"),
        _cause("Cases were added after preprocessing, or it did not finish. Run it again."),
        raised_in=_IN_NNUNET,
    ),
    _known(
        r"in _maybe_copy_splits_file",
        "nnU-Net",
        "splits_final.json differs from its copy in the preprocessed folder.",
        _for_trainer("The copy is from an earlier run.", "trainer-folds"),
    ),
    _known(
        r"validation cases are also in the training set",
        "nnU-Net",
        "A case is on both sides of a fold. It goes on.",
        _cause("splits_final.json names it twice.", "split-leak"),
        rank=Rank.SYMPTOM,
    ),
    _known(
        r"You requested fold \d+ for training but splits",
        "nnU-Net",
        "There is no such fold, so it draws a split at random, which may part a patient's scans.",
        _cause("Train only the folds that splits_final.json has, or clean the dataset again with more folds."),
        rank=Rank.SYMPTOM,
    ),
    _known(
        r"background worker is 6 feet under",
        "nnU-Net",
        "A preprocessing worker died.",
        _cause("Memory ran out. Use fewer processes (-np)."),
        _SPACING,
        rank=Rank.SEQUEL,
    ),
    _known(
        r"JSONDecodeError:|UnicodeDecodeError:",
        "the trainer",
        "A JSON file cannot be parsed.",
        _for_trainer("It has a byte order mark, or is not UTF-8.", "trainer-settings"),
        _for_trainer("It has a comma too many.", "datalist-malformed", "trainer-folds"),
        raised_in=rf"{_IN_NNUNET}|{_IN_AUTO3DSEG}",
    ),
    _known(
        r"Config keys are missing|Datalist file is not found|Datalist files has no training key"
        r"|Modality must be either CT or MRI",
        "Auto3DSeg",
        "It refuses the task or its datalist.",
        *(_SETTINGS, _LAYOUT, _KEYS),
        _cause("A relative path in the task does not start at the working directory."),
    ),
    _known(
        r"num_fold (?:must be at least|is greater than the maximum|is expected to be an integer)",
        "Auto3DSeg",
        "The number of folds does not fit the datalist. Without num_fold it is 5.",
        _OWN_FOLDS,
    ),
    _known(
        r"int\(\) argument must be a string|invalid literal for int\(\)",
        "Auto3DSeg",
        "A fold, or num_fold, is not an integer.",
        *(_OWN_FOLDS, _FOLDS),
        raised_in=r"auto_runner\.py",
    ),
    _known(
        r"'str' object has no attribute 'items'",
        "Auto3DSeg",
        "A datalist entry is a bare path.",
        *(_SETTINGS, _KEYS),
        raised_in=r"datafold_read",
    ),
    _known(r"is different from the source shape", "Auto3DSeg", "A label is not of its image's size.", _GRIDS, _PAIRS),
    _known(
        r"was resized to match the source shape",
        "Auto3DSeg",
        "A label is a few voxels off its image's size, and is stretched to fit. It goes on.",
        _GRIDS,
        rank=Rank.SYMPTOM,
    ),
    _known(
        r"not all arguments converted during string formatting",
        "Auto3DSeg",
        "Its own log message about the validation list is faulty. It goes on.",
        _cause("The data is not at fault."),
        rank=Rank.SYMPTOM,
        raised_in=r"items in the validation key",
    ),
    _known(r"Could not create IO object for reading", "ITK", "A file is not recognised.", _READER, _PATH, _DAMAGED),
    _known(
        r"validation errors? for LocalDatastoreModel", "MONAI Label", "It cannot read datastore_v2.json.", _SETTINGS
    ),
    _known(
        r'More than one value for "?\w+"? found in subject|images in the subject are not in the same space'
        r"|Files shape do not match|images in the subject must have the same spatial shape",
        "TorchIO",
        "The files of a case are not on one grid, to within a millionth.",
        *(_INEXACT, _TWO_FORMS),
    ),
    _known(
        r"Files have different affine matrices",
        "TorchIO",
        "The channels of a case are placed differently. It goes on with the first one's place.",
        _INEXACT,
        rank=Rank.SYMPTOM,
    ),
    _known(r"cannot be larger than image size|larger than label map", "TorchIO", "The patch does not fit.", _SMALL),
    _known(
        r"Empty probability map found",
        "TorchIO",
        "There is nowhere to draw a patch.",
        _EMPTY,
        _cause("The label lies within half a patch of the border. Pad the subject."),
    ),
    _known(r"Negative values found in probability map", "TorchIO", "A label holds a negative value.", _STRAY, _SWAPPED),
    _known(r"Standard deviation is 0 for masked values", "TorchIO", "A scan cannot be normalised.", _BLANK, _EMPTY),
    _known(r"number of input channels must be 1", "TorchIO", "A label has several channels.", _LAYERS),
    _known(r"not understood\. Check supported formats", "TorchIO", "No reader could open a file.", _DAMAGED, _LITTER),
    _known(
        r"NaNs found in (?:file|tensor)",
        "TorchIO",
        "A file holds NaN. It goes on.",
        _IMAGE_NAN,
        _LABEL_NAN,
        rank=Rank.SYMPTOM,
    ),
    _known(
        r"Rescaling image \S+ not possible",
        "TorchIO",
        "A scan is left as it is. It goes on.",
        *(_BLANK, _EMPTY),
        rank=Rank.SYMPTOM,
    ),
)

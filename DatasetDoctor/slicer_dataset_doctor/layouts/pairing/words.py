"""What the words in a file's path say about it."""

import re
import unicodedata
from functools import lru_cache

from ...model.dataset import Split

LABEL_WORDS = frozenset(
    "label labels labelmap labelmaps lbl lbls mask masks msk seg segs segm segmentation segmentations "
    "dseg gt groundtruth truth annotation annotations".split()
)
IMAGE_WORDS = frozenset("image images img imgs im imaging volume volumes vol scan scans dicom dcm".split())
MODALITY_WORDS = frozenset(
    "ct cta ctres mr mri pt pet suv t1 t1w t1n t1c t1ce t1gd cet1 t2 t2w t2f hrt2 t2star flair pd pdw adc dwi hbv "
    "swi".split()
)
# Other spellings of one contrast, as between the releases of BraTS.
SAME_CONTRAST = {
    **dict.fromkeys(("t1w", "t1n"), "t1"),
    **dict.fromkeys(("t1c", "t1gd", "cet1"), "t1ce"),
    **dict.fromkeys(("t2w", "hrt2"), "t2"),
    "t2f": "flair",
    "pdw": "pd",
    "mri": "mr",
    "ctres": "ct",
    **dict.fromkeys(("pt", "suv"), "pet"),
}
SPLIT_WORDS = {
    **dict.fromkeys(("tr", "train", "training"), Split.TRAINING),
    **dict.fromkeys(("va", "val", "valid", "validation"), Split.VALIDATION),
    **dict.fromkeys(("ts", "test", "testing"), Split.TEST),
}
# Words that tell one drawing of a case from another, rather than one structure from another.
VERSION_WORDS = frozenset(
    "v old new final copy edit edited corrected backup rater reader observer annotator expert manual auto "
    "pred prediction output".split()
)
ANATOMY_WORDS = frozenset(
    "left right liver spleen kidney lung heart aorta pancreas stomach bladder gallbladder prostate rectum colon "
    "bowel duodenum esophagus oesophagus trachea brain brainstem skull vertebrae vertebra rib femur hip sacrum "
    "sternum vein artery gland cord bone muscle tumor tumour lesion nodule ventricle parotid mandible body gtv "
    "ctv ptv".split()
)
FILLER_WORDS = frozenset(("final", "ground", "set", "data", "all"))

_WORD = re.compile(r"[0-9]+|[A-Z]+(?![^\W\dA-Z_])|[^\W\d_][^\W\dA-Z_]*")


@lru_cache(maxsize=4096)
def words_of(text: str) -> tuple[str, ...]:
    """Lower-case words and numbers: "imagesTr" has two, "p10_seg" three, and "T1ce" stays whole."""
    words: list[str] = []
    for piece in re.split(r"[\W_]+", unicodedata.normalize("NFC", text)):
        known = piece.casefold() in MODALITY_WORDS or piece.casefold() in LABEL_WORDS
        words += [piece] if known else _WORD.findall(piece)
    return tuple(word.casefold() for word in words)

"""What the words in a file's path say about it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from .dataset import Split

LABEL_WORDS = frozenset(
    "label labels labelmap labelmaps lbl lbls mask masks msk seg segs segm segmentation segmentations "
    "dseg gt groundtruth truth annotation annotations".split()
)
IMAGE_WORDS = frozenset("image images img imgs im imaging volume volumes vol scan scans dicom dcm".split())
ROLE_WORDS = LABEL_WORDS | IMAGE_WORDS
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
_NOT_MR = frozenset(("ct", "cta", "pet"))
_WITH_CONTRAST = frozenset(("ce", "gd", "gado", "gad", "post", "contrast"))
# With the modalities, words that tell one scan of a patient from another.
TIME_WORDS = frozenset(
    "pre post preop postop baseline followup follow fu visit ses session frame tp timepoint time day week month year "
    "run study exam series phase repeat rescan retest ed es arterial venous delayed".split()
)
SCAN_WORDS = MODALITY_WORDS | TIME_WORDS
PATIENT_WORDS = frozenset("p pt pat patient sub subj subject participant case".split())
SPLIT_WORDS = {
    **dict.fromkeys(("tr", "train", "training"), Split.TRAINING),
    **dict.fromkeys(("va", "val", "valid", "validation"), Split.VALIDATION),
    **dict.fromkeys(("ts", "test", "testing"), Split.TEST),
}
# Words that tell one drawing of a case from another, rather than one structure from another.
AUTHOR_WORDS = frozenset(
    "edit edited corrected revised reviewed rater reader observer annotator expert manual auto automatic pred preds "
    "predicted prediction predictions output reference gold consensus".split()
)
VERSION_WORDS = AUTHOR_WORDS | frozenset("v old new final copy backup draft fixed".split())
ANATOMY_WORDS = frozenset(
    "left right liver spleen kidney lung heart aorta pancreas stomach bladder gallbladder prostate rectum colon "
    "bowel duodenum esophagus oesophagus trachea brain brainstem skull vertebrae vertebra rib femur hip sacrum "
    "sternum vein artery gland cord bone muscle tumor tumour lesion nodule ventricle parotid mandible body gtv "
    "ctv ptv".split()
)
_SAME_STRUCTURE = {
    **dict.fromkeys(("tumour", "lesion", "lesions", "nodule", "cancer", "mass"), "tumor"),
    "oesophagus": "esophagus",
    "vertebrae": "vertebra",
    "oedema": "edema",
    "lungs": "lung",
    "kidneys": "kidney",
}
_STRUCTURE_WORDS = ANATOMY_WORDS.union(
    _SAME_STRUCTURE,
    "cyst edema necrosis core whole enhancing infection effusion vessel vessels airway node nodes disc discs canal "
    "hippocampus myocardium atrium thyroid adrenal breast uterus fat skin cartilage".split(),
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


def unpadded(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(word.lstrip("0") or "0" if word.isdigit() else word for word in words)


def contrast_in(words: Collection[str]) -> str | None:
    """The one modality or sequence that the words name, in its usual spelling: "flair" for MR_T2_FLAIR."""
    found = {SAME_CONTRAST.get(word, word) for word in words if word in MODALITY_WORDS}
    for vague, exact in (("mr", found - _NOT_MR - {"mr"}), ("t2", {"flair"}), ("dwi", {"adc"})):
        found -= {vague} if found & exact else set()
    if found == {"t1"} and not _WITH_CONTRAST.isdisjoint(words):
        return "t1ce"
    return found.pop() if len(found) == 1 else None


def modality_of(contrast: str) -> str:
    """ "ct", "mr" or "pet"."""
    return {"cta": "ct"}.get(contrast, contrast) if contrast in _NOT_MR else "mr"


def other_modality(words: Collection[str], others: Collection[str]) -> bool:
    """Whether both name a modality or sequence, and not the same."""
    first, second = (
        {SAME_CONTRAST.get(word, word) for word in own if word in MODALITY_WORDS} for own in (words, others)
    )
    both_mr = "mr" in first | second and bool(first - _NOT_MR and second - _NOT_MR)
    return bool(first and second) and first.isdisjoint(second) and not both_mr


def structure_in(words: Iterable[str]) -> frozenset[str]:
    return frozenset(_SAME_STRUCTURE.get(word, word) for word in words if word in _STRUCTURE_WORDS)


def are_structures(names: Sequence[str]) -> bool:
    """Whether masks of these names can be one structure each. "auto" and "reference" only say who drew them."""
    words = [set(words_of(name)) - ROLE_WORDS for name in names]
    anatomy = set(map(structure_in, words))
    if len(anatomy) == len(words) and all(anatomy):
        return True
    return all(words) and all(AUTHOR_WORDS.isdisjoint(own - set.intersection(*words)) for own in words)

"""The one vocabulary of splits: for cells, keys, the names of lists, folders and files."""

import re

from ...model.dataset import Split
from ...model.words import FILLER_WORDS, ROLE_WORDS, SPLIT_WORDS, words_of
from ...tables.text import folded_key

SPLIT_NAMES = {
    **SPLIT_WORDS,
    **dict.fromkeys(("trainval", "trn"), Split.TRAINING),
    **dict.fromkeys(("dev", "tune", "tuning"), Split.VALIDATION),
    **dict.fromkeys(("holdout", "heldout", "tst"), Split.TEST),
}
# In a longer name, these may as well be someone's initials or a hospital.
_VAGUE = frozenset("tr ts va trn tst dev tune tuning valid".split())
_COLLECTIONS = FILLER_WORDS | ROLE_WORDS | frozenset("id ids list cases split splits files subjects patients".split())
_ABOUT_SPLITS = _COLLECTIONS | frozenset("names dataset batch cohort external internal hidden public private".split())


def split_words(text: str) -> list[str]:
    """Its words, with "testset" as two and "hold-out" as one. "testis" and "latest" stay whole."""
    joined = re.sub(r"\b(hold|held) out\b", r"\1out", " ".join(words_of(text)))
    return [own for word in joined.split() for own in _parted(word)]


def _parted(word: str) -> tuple[str, ...]:
    starts = (name for name in SPLIT_NAMES if word.startswith(name) and name not in _VAGUE)
    return next(((name, word[len(name) :]) for name in starts if word[len(name) :] in _ABOUT_SPLITS), (word,))


def split_named(text: str) -> Split | None:
    """Of a cell or key: "Test set", "hold-out" and "imagesTs" all name the test split."""
    words = split_words(text)
    return SPLIT_NAMES.get(folded_key(text)) or (_only_split(words) if len(words) < 4 else None)


def split_within(name: str) -> Split | None:
    """Of a file or folder, whose name may say much else: MICCAI_TestData."""
    return _only_split([word for word in split_words(name) if word not in _VAGUE])


def split_alone(name: str) -> Split | None:
    """Of a name that says nothing else: test_ids, testA or "Test Batch 2", but not test_results."""
    words = [word for word in split_words(name) if word not in _ABOUT_SPLITS and len(word) > 1 and not word.isdigit()]
    return _only_split(words) if all(word in SPLIT_NAMES for word in words) else None


def _only_split(words: list[str]) -> Split | None:
    found = {SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES}
    return found.pop() if len(found) == 1 else None

"""The files of one case, while they are being matched."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ...model.words import MODALITY_WORDS
from .roles import Candidate

CHANNEL_SUFFIX = re.compile(r"_0[0-9]{3}$")


@dataclass
class CaseFiles:
    images: list[Candidate] = field(default_factory=list)
    labels: list[Candidate] = field(default_factory=list)
    channels: bool = False  # several images are channels, not rivals
    masks: bool = False  # each label is one structure, named after its file
    names: tuple[str, ...] = ()  # of those structures, where their folders give them instead
    stated: bool = False  # the user's patterns make the pair
    guessed: bool = False  # neither a name nor a folder does

    @property
    def ambiguous(self) -> bool:
        return (len(self.images) > 1 and not self.channels) or (len(self.labels) > 1 and not self.masks)


def own_words(file: Candidate) -> tuple[str, ...]:
    """Those of its name that tell its case, and not its channel."""
    words = file.words[:-1] if not file.is_label and CHANNEL_SUFFIX.search(file.stem) else file.words
    return tuple(word for word in words if word not in MODALITY_WORDS)

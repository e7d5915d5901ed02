"""The files that belong to no case, and so are missing from a copy."""

from __future__ import annotations

from collections.abc import Iterator

from ..model.dataset import Dataset
from ..model.wording import listed
from .as_text import wrapped


def passed_over_lines(dataset: Dataset, *, everything: bool) -> Iterator[str]:
    """Without those that the layout or an option sets aside, which are among the assumptions."""
    kinds = [files for files in dataset.passed_over if not files.by_design]
    if kinds:
        yield "Passed over:"
    for files in kinds:
        paths = listed(files.paths, len(files.paths) if everything else 4)
        yield wrapped(f"{paths}  ({files.kind}) {files.cure or ''}", "  ", "    ")

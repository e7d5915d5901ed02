"""The sources of a merge, side by side."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..analysis.sources import SourceSummary
from ..model.wording import printable

_MOST_CLASSES = 12


def source_objects(sources: Sequence[SourceSummary]) -> list[dict[str, Any]]:
    return [
        {
            "name": own.name,
            "cases": list(own.cases),
            "spacing": own.spacing and list(own.spacing),
            "intensity": own.intensity and dict(zip(("low", "median", "high"), own.intensity)),
            "volume_ml": own.usual_volumes,
        }
        for own in sources
    ]


def source_lines(sources: Sequence[SourceSummary], *, everything: bool) -> Iterator[str]:
    if not sources:
        return
    volumes = [own.usual_volumes for own in sources]
    names = list(dict.fromkeys(name for own in volumes for name in own))
    shown = names[: None if everything else _MOST_CLASSES]
    rows = [
        ["Sources, by their medians:", *(own.name for own in sources)],
        ["  Cases", *(f"{len(own.cases):,}" for own in sources)],
        ["  Spacing in mm", *("x".join(f"{size:.3g}" for size in own.spacing or ()) for own in sources)],
        ["  Intensities", *("..".join(f"{level:.4g}" for level in (own.intensity or ())[::2]) for own in sources)],
        *([f"  {name} in mL", *(f"{own[name]:.4g}" if name in own else "none" for own in volumes)] for name in shown),
    ]
    widths = [max(map(len, column)) for column in zip(*rows)]
    yield from (printable("   ".join(map(str.ljust, row, widths)).rstrip()) for row in rows)
    if len(shown) < len(names):
        yield f"  --all shows {len(names) - len(shown):,} more."

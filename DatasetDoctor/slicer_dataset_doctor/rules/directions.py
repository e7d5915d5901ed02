"""The way that a volume's voxels run through the patient, in words."""

from ..model.grid import Grid

_TOWARDS = {
    "R": "left to right",
    "L": "right to left",
    "A": "back to front",
    "P": "front to back",
    "S": "foot to head",
    "I": "head to foot",
}
PATIENT_AXES = ("from side to side", "from front to back", "from head to foot")  # along R, A and S


def directions(grid: Grid, unlike: Grid | None = None) -> str:
    """Of its three axes, or only of those that run otherwise in `unlike`."""
    others = unlike.axis_codes if unlike else "   "
    return ", then ".join(_TOWARDS[own] for own, other in zip(grid.axis_codes, others) if own != other)

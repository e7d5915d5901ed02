"""Which build of torch suits a computer.

uv matches the build to the driver. It does not look at the card, so the limits here come from torch's own table,
PYTORCH_RELEASES_CODE_CC in torch/cuda/__init__.py.
"""

from dataclasses import dataclass

from ..model.errors import DatasetDoctorError
from ..model.message import setting
from .computer import Card, Computer

PYPI = "pypi"  # any other source is a value of uv's --torch-backend
_OLDEST_CARD, _OLDEST_FOR_CUDA_13, _NEWEST_FOR_CUDA_12 = 5.0, 7.5, 9.9
_CUDA_12_DRIVER, _CUDA_13_DRIVER = {"Linux": 525.6, "Windows": 528.33}, 580
_SLOW = "Training on a CPU takes hours or days."


@dataclass(frozen=True)
class TorchBuild:
    source: str
    description: str  # ends a sentence about torch
    gigabytes: int  # of the whole environment
    or_pypi: bool = False  # PyPI's build does as well, if the source cannot be reached
    native_python: bool = False  # this Python cannot run it, so another is fetched


def choose_build(computer: Computer, source: str | None = None) -> TorchBuild:
    """Raises DatasetDoctorError where no build can work."""
    linux, card = computer.system == "Linux", computer.card
    if computer.system == "Darwin":
        return _for_a_mac(computer)
    if computer.system == "Windows" and computer.python_machine == "arm64":
        raise _cannot("PyPI has no torch for Windows on Arm")
    if source:
        on_cpu = source == "cpu" or (source == PYPI and not linux)
        return TorchBuild(source, f'in the build "{source}", as you asked.', 4 if on_cpu else 9)
    if card and not (obstacle := _obstacle(card, computer.system)):
        description = f"with CUDA, for your {card.name} and its driver {card.driver:g}."
        if card.capability and card.capability < _OLDEST_FOR_CUDA_13:
            return TorchBuild("cu126", description, 9)
        # On Linux that is PyPI's own build, which a hospital's mirror is likelier to have.
        return TorchBuild(PYPI if linux and card.driver >= _CUDA_13_DRIVER else "auto", description, 9)
    if computer.has_rocm and linux:
        return TorchBuild("auto", "with ROCm, if it has a build for your AMD graphics card.", 20)
    description = f"for the CPU. {obstacle if card else 'No NVIDIA graphics card with a driver was found.'} {_SLOW}"
    return TorchBuild("cpu", description, 9, or_pypi=True) if linux else TorchBuild(PYPI, description, 4)


def _obstacle(card: Card, system: str) -> str | None:
    capability = card.capability or _OLDEST_CARD
    if capability < _OLDEST_CARD:
        return f"Your {card.name} is too old for torch."
    if card.driver < (_CUDA_12_DRIVER[system] if capability <= _NEWEST_FOR_CUDA_12 else _CUDA_13_DRIVER):
        return (
            f"The driver of your {card.name}, {card.driver:g}, is too old. To train on that card, stop here, "
            f"and first update the driver to {_CUDA_13_DRIVER} or newer."
        )
    return None


def _for_a_mac(computer: Computer) -> TorchBuild:
    if not computer.apple_silicon:
        raise _cannot("MONAI needs torch 2.8, and torch for Intel Macs ends at 2.2")
    description = "for Apple silicon. The training check uses Apple's GPU, but MONAI Label trains on the CPU."
    return TorchBuild(PYPI, description, 4, native_python=computer.python_machine != "arm64")


def _cannot(cause: str) -> DatasetDoctorError:
    return DatasetDoctorError(
        f"This computer cannot train: {cause}. Nothing was downloaded. Checking and cleaning work as before. "
        "Train on another computer, or name a MONAI Label server there with " + setting("server") + "."
    )

"""The Python packages that the core needs and Slicer does not ship."""

from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

REQUIREMENTS = Path(__file__).parents[1] / "Resources" / "requirements.txt"
SHIPPED_WITH_SLICER = ("charset-normalizer", "numpy", "Pillow", "pydicom", "requests", "scipy", "SimpleITK")


def missing_packages() -> list[str]:
    lines = REQUIREMENTS.read_text(encoding="utf-8").splitlines()
    wanted = [Requirement(line) for line in lines if line and not line.startswith("#")]
    return [str(requirement) for requirement in wanted if not _is_met(requirement)]


def pinned_packages() -> list[str]:
    """Given to pip with the others, these keep it from replacing what Slicer was built with."""
    return [f"{name}=={version}" for name in SHIPPED_WITH_SLICER if (version := _version(name))]


def _is_met(requirement: Requirement) -> bool:
    version = _version(requirement.name)
    return version is not None and requirement.specifier.contains(version, prereleases=True)


def _version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None

"""Find and repair the faults in a segmentation dataset before they stop training.

The names in `__all__` are the public interface. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .model.errors import DatasetDoctorError
from .model.version import VERSION as __version__

if TYPE_CHECKING:
    from .api.explaining import explain_log
    from .api.handing_off import handoff
    from .api.jobs import check, clean, demo, merge
    from .api.mapping_back import map_back
    from .api.reviewing import review
    from .api.second_opinion import second_opinion
    from .api.train_checking import train_check
    from .model.finding import Finding
    from .reports.clean_result import CleanResult
    from .reports.report import Report

__all__ = [
    "CleanResult",
    "DatasetDoctorError",
    "Finding",
    "Report",
    "__version__",
    "check",
    "clean",
    "demo",
    "explain_log",
    "handoff",
    "map_back",
    "merge",
    "review",
    "second_opinion",
    "train_check",
]

# Loaded on first use, so that Slicer can import the package before its dependencies are installed.
_HOMES = {
    "CleanResult": "reports.clean_result",
    "Finding": "model.finding",
    "Report": "reports.report",
    "check": "api.jobs",
    "clean": "api.jobs",
    "demo": "api.jobs",
    "explain_log": "api.explaining",
    "handoff": "api.handing_off",
    "map_back": "api.mapping_back",
    "merge": "api.jobs",
    "review": "api.reviewing",
    "second_opinion": "api.second_opinion",
    "train_check": "api.train_checking",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__

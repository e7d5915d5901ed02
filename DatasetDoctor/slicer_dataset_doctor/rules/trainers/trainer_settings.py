from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity
from ...model.trainer_view import Concern
from ..registry import rule
from .objections import folder_is_judged, objections


@rule("trainer-settings", Severity.ERROR, folder_is_judged)
def trainer_settings(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A list or settings file is understood here, but not by the trainer.

    This covers nnU-Net's `dataset.json`, Auto3DSeg's datalist and task file, and MONAI Label's
    `datastore_v2.json`. A task's relative paths may start at its folder, the one above, or the working
    directory. Only with `--trainer`.

    Examples: a byte order mark; `"numTraining": "40"`; `"train"` for `"training"`; a `dataroot` that moved.

    Fix: `clean` writes these files afresh (safe).
    """
    yield from objections(Concern.SETTINGS, expected)

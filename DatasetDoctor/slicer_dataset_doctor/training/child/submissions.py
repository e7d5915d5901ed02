"""A datastore that has DatasetDoctor check each label before it counts as the truth."""

from __future__ import annotations

import json
import logging
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from fastapi import HTTPException
from monailabel.config import settings
from monailabel.datastore.local import LocalDatastore

from .app_files import SUBMITTED, unused
from .submission import CHECKED, CHECKER, EMPTY, REMARKS, Judgement, Submission

_PATIENCE_SECONDS = 600
_UNCHECKED = Judgement(remarks=["The label could not be checked now. The next hand-off checks it."])


class CheckedDatastore(LocalDatastore):
    def __init__(self, studies: str, app: Path, fitted: dict[str, Any]) -> None:
        self._app, self._fitted = app, fitted
        super().__init__(
            studies,
            extensions=settings.MONAI_LABEL_DATASTORE_FILE_EXT,
            auto_reload=settings.MONAI_LABEL_DATASTORE_AUTO_RELOAD,
        )

    def save_label(self, image_id: str, label_filename: str, label_tag: str, label_info: dict[str, Any]) -> str:
        image = self.get_image_uri(image_id)
        if label_tag != "final" or not image:
            return super().save_label(image_id, label_filename, label_tag, label_info)
        kept = self._keep(image_id, label_filename)
        if label_info.get(CHECKED):
            return super().save_label(image_id, label_filename, label_tag, label_info)
        with tempfile.TemporaryDirectory() as folder:
            names = [(own["name"], own["idx"]) for own in label_info.get("label_info", ()) if _is_segment(own)]
            from_slicer = "model" in label_info  # only its plug-in says which one was chosen
            classes, spacing = self._fitted["labels"], self._fitted["spacing"]
            judgement = _judged(Submission(image, str(kept), names, from_slicer, classes, spacing, folder))
            if judgement.faults:
                raise HTTPException(
                    422,  # the plug-in shows the text of an error at once, and hides any other behind "Details"
                    f"This label would break training. {' '.join(judgement.faults)} Correct it, and submit it again. "
                    f"Your drawing is kept as {kept.as_posix()}".replace('"', "'"),
                )
            info = {**label_info, REMARKS: judgement.remarks, EMPTY: judgement.empty}
            if judgement.repaired:
                info["label_info"] = [{"name": name, "idx": value} for name, value in classes.items()]
            return super().save_label(image_id, judgement.repaired or label_filename, label_tag, info)

    def id_of(self, path: str) -> str:
        return str(self._to_id(Path(path).name)[0])

    def _keep(self, image_id: str, label: str) -> Path:
        """The datastore overwrites, so each submission is kept as it came."""
        (self._app / SUBMITTED).mkdir(exist_ok=True)
        kept = unused(self._app / SUBMITTED, f"{Path(image_id).name}-", self._to_id(Path(label).name)[1])
        shutil.copyfile(label, kept)
        return kept


def _is_segment(stated: Any) -> bool:
    return isinstance(stated, dict) and isinstance(stated.get("name"), str) and isinstance(stated.get("idx"), int)


def _judged(submission: Submission) -> Judgement:
    """By DatasetDoctor's own Python, since this one need not have it."""
    if CHECKER not in os.environ:  # the app was started by hand
        return _UNCHECKED
    command, changes = json.loads(os.environ[CHECKER])
    try:
        answer = subprocess.run(
            command,
            input=json.dumps(vars(submission)).encode(),
            env={name: value for name, value in {**os.environ, **changes}.items() if value is not None},
            stdout=subprocess.PIPE,
            check=True,
            timeout=_PATIENCE_SECONDS,
        )
        return Judgement(**json.loads(answer.stdout))
    except (OSError, ValueError, subprocess.SubprocessError):
        logging.exception("The label could not be checked")
        return _UNCHECKED

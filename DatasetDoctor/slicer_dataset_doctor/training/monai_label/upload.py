"""Copies cases to a server that someone else may be using too."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...formats.reading import stem_of
from ...model.dataset import Case
from ...model.errors import DatasetDoctorError
from ...model.labels import BACKGROUND
from ...model.progress import Progress
from ...model.volume import Source
from ...model.wording import listed
from ...rules.train_check.observed import Observation
from ..child.app_files import keep_weights
from ..child.submission import CHECKED
from .client import Client


@dataclass
class Upload:
    sent: int = 0
    unchanged: int = 0
    conflicts: list[Observation] = field(default_factory=list)


def id_on_server(case: Case) -> str:
    return stem_of((case.labels or case.images)[0])


def agreeing_model(client: Client, wanted: str | None, labels: dict[str, int]) -> str:
    """The server's model that takes these labels. With other names or values, it would learn the wrong ones."""
    trainers = client.get("/info/").get("trainers")
    if not isinstance(trainers, dict) or not trainers:
        raise DatasetDoctorError(f"{client.url}: it has no model to train, so its labels cannot be compared.")
    model = wanted or ("segmentation" if "segmentation" in trainers else next(iter(trainers)))
    if model not in trainers:
        raise DatasetDoctorError(f'{client.url}: it has no model "{model}", only {listed(trainers)}.')
    theirs = _labels(trainers[model].get("labels"))
    if theirs != labels:
        raise DatasetDoctorError(
            f"{client.url}: its {model} model has the labels {_table(theirs)}, but the dataset has {_table(labels)}. "
            "Nothing was sent. Start the server with the dataset's labels, or clean again with the server's."
        )
    return str(model)


def upload(client: Client, cases: list[Case], source: Source, progress: Progress, *, overwrite: bool) -> Upload:
    there = client.get("/datastore/", output="all").get("objects") or {}
    result = Upload()
    for done, case in enumerate(cases):
        progress("Uploading", done, len(cases))
        id = id_on_server(case)
        image, label = (source.file(paths[0]) if paths else None for paths in (case.images, case.labels))
        assert image is not None
        # Sending an image again would make the server forget its labels.
        if id not in there:
            client.put_file("/datastore/image", "file", image, image=id)
        # Its own checksum test fails for every file, so the image is fetched.
        elif client.send("GET", "/datastore/image", {"image": id}) != image.read_bytes():
            result.conflicts.append(Observation("upload-conflict", "", (case.id,), case.images[0], "image"))
            continue
        theirs = client.send("GET", "/datastore/label", {"label": id, "tag": "final"}) if id in there else None
        if label is None or theirs == label.read_bytes():
            result.sent += id not in there
            result.unchanged += id in there
        elif theirs is None or overwrite:
            client.put_file("/datastore/label", "label", label, {CHECKED: True}, image=id, tag="final")
            result.sent += 1
        else:
            result.conflicts.append(Observation("upload-conflict", "", (case.id,), case.labels[0], "label"))
    return result


def labelled_on(client: Client) -> dict[str, dict[str, str]]:
    """By each labelled case's id, its entry with the server's own paths."""
    entries = client.get("/datastore/", list, output="train")
    return {stem_of(own["image"].replace("\\", "/")): {"image": own["image"], "label": own["label"]} for own in entries}


def keep_weights_of(client: Client, model: str, folder: Path) -> Path | None:
    """Training replaces the server's weights. Returns where in `folder` a copy is, if it has any."""
    weights = client.send("GET", f"/model/{model}", {})
    if weights is None:
        return None
    with tempfile.TemporaryDirectory() as fetched:
        (file := Path(fetched, "model.pt")).write_bytes(weights)
        return keep_weights(file, folder)


def _labels(stated: Any) -> dict[str, int]:
    if isinstance(stated, dict):
        return {name: value for name, value in stated.items() if name != BACKGROUND}
    return {name: value for value, name in enumerate((name for name in stated or () if name != BACKGROUND), start=1)}


def _table(labels: dict[str, int]) -> str:
    return listed((f"{name}={value}" for name, value in labels.items()), most=12) or "none"

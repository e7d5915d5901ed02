"""The `handoff` job: check a cleaned folder, give it to MONAI Label, and train on request."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..layouts.inventory.source_places import SourcePlaces
from ..layouts.lists.cleaned import notes_of
from ..model.dataset import Split
from ..model.diagnosis import Diagnosis
from ..model.errors import DatasetDoctorError
from ..model.export_notes import DATALIST
from ..model.message import Message, Setting, setting
from ..model.options import Model, OutputLayout, Trainer
from ..model.progress import silent
from ..model.volume import Source
from ..model.wording import command_line
from ..processes.child import Child
from ..reports.handoff_report import Delivery, HandoffReport, Training
from ..rules.train_check.observed import Observation
from ..training import fitting
from ..training.causes import with_observations
from ..training.interpreter import choose_interpreter
from ..training.monai_label import app_folder, following, upload
from ..training.monai_label.client import Client
from ..training.monai_label.server import free_port, start_server
from ..training.monai_label.split import Lists, split_cases
from .option import takes
from .option_values import as_path
from .options import HandoffOptions, PathArgument
from .session import Session
from .training_names import with_stand_ins

_EPOCHS = 50  # MONAI Label's own default


@dataclass
class HandoffArguments(HandoffOptions):
    path: PathArgument
    on_ready: Callable[[str], object] | None = field(default=None, kw_only=True)


@takes(HandoffArguments)
def handoff(given: HandoffArguments) -> HandoffReport:
    """Give a cleaned folder to MONAI Label: start a server on 127.0.0.1, or upload to `server`.

    The options are the command's flags, as in `handoff("out", model="deepedit", train=True, epochs=5)`.
    A dataset with errors is not handed off. Use the result in a `with`, or call its `stop`, to end the server.
    `on_ready` gets the server's address once the cases are there, before any training.
    An exception from `progress` cancels the job. Raises DatasetDoctorError if it cannot run.
    """
    path, given.trainer = as_path(given.path), Trainer.MONAI_LABEL
    _refuse_contradictions(given)
    shown = Session.open(path, given)
    _refuse_unfit_folder(path, shown.dataset.root, given)
    # MONAI Label gets the real names, whatever the report shows.
    real = Session.open(path, replace(given, hide_names=False)) if shown.key else shown
    for session in {real, shown}:
        session.trainer_reads_folder = not given.server
        session.check(given.progress)
    if real.reviewed_away:
        raise DatasetDoctorError(
            f"{path}: its review corrects or excludes cases, and MONAI Label would not know. Hand off a cleaned copy."
        )
    if not real.report.ok:
        return HandoffReport(**vars(shown.with_key_saved(shown.report)), delivery=None)
    given.batch_size = real.options.batch_size
    fitting.refuse_unfit_for_monai_label(real.diagnosis)
    lists, server = split_cases(fitting.trained_cases(real.diagnosis)), None
    with ExitStack() as on_failure:
        if given.server:
            delivery, seen = _upload(given, real.diagnosis, real.source, lists)
        else:
            server, delivery, seen = _serve(given, real.diagnosis, real.source, lists, on_failure)
        if shown.key:
            delivery, seen = with_stand_ins(delivery, seen, shown.key)
        report = shown.with_key_saved(shown.report_on(with_observations(shown.diagnosis, seen)))
        on_failure.pop_all()
    return HandoffReport(**vars(report), delivery=delivery, _server=server)


def _serve(
    given: HandoffArguments, diagnosis: Diagnosis, source: Source, lists: Lists, on_failure: ExitStack
) -> tuple[Child, Delivery, list[Observation]]:
    model, studies = given.model or Model.SEGMENTATION, diagnosis.facts.dataset.root.absolute()
    # MONAI Label pastes this path into its log settings, where a double quote breaks the JSON.
    app = (given.app or studies.with_name(studies.name.replace('"', "_") + "-monailabel") / model).absolute()
    if '"' in str(app):
        raise DatasetDoctorError(
            f"{app}: MONAI Label cannot start in a path with a double quote. Name another with " + setting("app") + "."
        )
    if SourcePlaces(studies, (), whole=True).hold(app):
        raise DatasetDoctorError(setting("app") + f": {app} lies inside the dataset. Choose a folder outside it.")
    python = choose_interpreter(given.python, "monailabel")
    port = free_port(given.port)
    fit = fitting.fit_for_handoff(diagnosis, source, model)
    app_folder.write_app(app, model, _labels(diagnosis), fit, lists, source)
    server, client = start_server(python, app, studies, port, given.progress or silent)
    on_failure.callback(server.stop)
    there = upload.labelled_on(client)
    if unseen := [c.id for c in lists.all if upload.id_on_server(c.entry) not in there]:
        raise DatasetDoctorError(f"{studies}: MONAI Label does not see the label of {unseen[0]}.")
    files = {"train_ds": str(app / app_folder.TRAIN_LIST), "val_ds": str(app / app_folder.VALIDATION_LIST)}
    training, seen = _trained(given, client, model, files)
    weights = str(app_folder.published_weights(app, model)) if training and training.finished else None
    return server, _delivery(client, model, lists, app=str(app), training=training, weights=weights, **vars(fit)), seen


def _upload(
    given: HandoffArguments, diagnosis: Diagnosis, source: Source, lists: Lists
) -> tuple[Delivery, list[Observation]]:
    client = Client(given.server or "")
    model = upload.agreeing_model(client, given.model, _labels(diagnosis))
    cases = [case for case in diagnosis.facts.dataset.cases if case.images and case.split is not Split.TEST]
    sent = upload.upload(client, cases, source, given.progress or silent, overwrite=bool(given.overwrite))
    delivery = _delivery(client, model, lists, uploaded=sent.sent, unchanged=sent.unchanged)
    if any(conflict.kind == "image" for conflict in sent.conflicts):
        return delivery, sent.conflicts
    there = upload.labelled_on(client)
    # The server's other cases train too, as they would from Slicer; this dataset's test cases never do.
    validation = {upload.id_on_server(case.entry) for case in lists.validation}
    ours = {upload.id_on_server(case) for case in diagnosis.facts.dataset.cases if case.labels}
    held_out = ours - {upload.id_on_server(case.entry) for case in lists.train}
    entries = {
        "train_ds": [entry for id, entry in there.items() if id not in held_out],
        "val_ds": [entry for id, entry in there.items() if id in validation],
    }
    training, seen = _trained(given, client, model, entries)
    return replace(delivery, training=training), sent.conflicts + seen


def _trained(
    given: HandoffArguments, client: Client, model: str, lists: dict[str, Any]
) -> tuple[Training | None, list[Observation]]:
    if given.on_ready:
        given.on_ready(client.url)
    if not given.train:
        return None, []
    request = {**lists, "train_batch_size": given.batch_size or 1}
    return following.train(client, model, request, given.epochs or _EPOCHS, given.progress or silent)


def _delivery(client: Client, model: str, lists: Lists, **more: Any) -> Delivery:
    return Delivery(client.url, model, tuple(c.id for c in lists.train), tuple(c.id for c in lists.validation), **more)


def _labels(diagnosis: Diagnosis) -> dict[str, int]:
    return {entry.name: entry.stored for entry in diagnosis.expected.classes.classes}


def _refuse_contradictions(given: HandoffOptions) -> None:
    if given.server and (given.port or given.app):
        raise DatasetDoctorError(f"Give --server or --{'port' if given.port else 'app'}, not both.")
    for name, needed in (("overwrite", "server"), ("epochs", "train")):
        if getattr(given, name) and not getattr(given, needed):
            raise DatasetDoctorError(setting(name) + " needs " + setting(needed) + ".")


def _refuse_unfit_folder(path: Path, root: Path, given: HandoffOptions) -> None:
    notes = notes_of(root / DATALIST)
    cure = Message(Setting("clean", "", f"First run: {command_line('datasetdoctor', 'clean', path, 'OUT')}"))
    if notes is None:
        raise DatasetDoctorError(f"{path}: it is not a folder that clean wrote. " + cure)
    if notes.layout != OutputLayout.MONAI_LABEL and not given.server:
        raise DatasetDoctorError(f"{path}: it is laid out for {notes.layout}, not MONAI Label. " + cure)

"""The `handoff` job: check a cleaned folder, give it to MONAI Label, and train on request."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..export.side_files import DATALIST
from ..layouts.lists.cleaned import notes_in
from ..model.dataset import Split
from ..model.diagnosis import Diagnosis
from ..model.errors import DatasetDoctorError
from ..model.progress import Progress
from ..model.volume import Source
from ..reports.commands import command_line
from ..reports.handoff_report import Delivery, HandoffReport
from ..rules.train_check.observed import Observation
from ..tables.text import read_json
from ..training import fitting
from ..training.causes import with_observations
from ..training.interpreter import choose_interpreter
from ..training.monai_label import app_folder, following, upload
from ..training.monai_label.client import Client
from ..training.monai_label.server import free_port, start_server
from ..training.monai_label.split import Lists, split_cases
from ..training.process import Background
from .examining import PathArgument, Run, as_path, explained_system_errors
from .options import READING, Values
from .training_names import Names, with_key_saved
from .training_options import HANDOFF

_EPOCHS = 50  # MONAI Label's own default


@dataclass
class _Outcome:
    delivery: Delivery
    observations: list[Observation]
    server: Background | None = None


def handoff(path: PathArgument, *, progress: Progress | None = None, **options: Any) -> HandoffReport:
    """Give a cleaned folder to MONAI Label: start a server on 127.0.0.1, or upload to `server`.

    The options are the command's flags, as in `handoff("out", model="deepedit", train=True, epochs=5)`.
    A dataset with errors is not handed off. Use the result in a `with`, or call its `stop`, to end the server.
    An exception from `progress` cancels the job. Raises DatasetDoctorError if it cannot run.
    """
    path = as_path(path)
    with explained_system_errors():
        run = Run.of(path, options, READING + HANDOFF, progress)
        _refuse_contradictions(run.values)
        run = replace(run, values={**run.values, "trainer": "monailabel"})
        # MONAI Label gets the real names, whatever the report shows.
        real = replace(run, key=None)
        dataset, source = real.find(path)
        _refuse_unfit_folder(path, dataset.root, run.values)
        checked = real.examine(dataset, source)
        shown = run.examine(*run.find(path)) if run.key else checked
        if not checked.ok:
            return HandoffReport(**vars(with_key_saved(shown, run)), delivery=None)
        lists = _lists(checked._diagnosis)
        outcome = (_upload if "server" in run.values else _serve)(real, checked._diagnosis, source, lists)
        try:
            names = Names(run.key)
            report = run.report(with_observations(shown._diagnosis, map(names.observation, outcome.observations)))
            delivery = names.delivery(outcome.delivery)
            return HandoffReport(**vars(with_key_saved(report, run)), delivery=delivery, _server=outcome.server)
        except BaseException:
            if outcome.server:
                outcome.server.stop()
            raise


def _serve(run: Run, diagnosis: Diagnosis, source: Source, lists: Lists) -> _Outcome:
    model, studies = run.values.get("model", "segmentation"), diagnosis.facts.dataset.root.absolute()
    app = run.values.get("app", studies.with_name(f"{studies.name}-monailabel") / model).absolute()
    if app.resolve().is_relative_to(studies.resolve()):
        raise DatasetDoctorError(f"--app: {app} lies inside the dataset. Choose a folder outside it.")
    python = choose_interpreter(run.values.get("python"), "monailabel")
    port = free_port(run.values.get("port"))
    fit = fitting.fit(diagnosis, source, model)
    fitting.refuse_unfit_patch(fit.patch, model)
    app_folder.write_app(app, model, _labels(diagnosis), fit, lists, source)
    server, client = start_server(python, app, studies, port, run.progress)
    try:
        listed = {id for id, _ in upload.labelled_on(client)}
        if unseen := [c.id for c in lists.all if upload.id_on_server(c.entry) not in listed]:
            raise DatasetDoctorError(f"{studies}: MONAI Label does not see the label of {unseen[0]}.")
        delivery = _delivery(client, model, lists, app=str(app), **vars(fit))
        files = {"train_ds": str(app / app_folder.TRAIN_LIST), "val_ds": str(app / app_folder.VALIDATION_LIST)}
        outcome = _trained(run, client, _Outcome(delivery, [], server), files)
    except BaseException:
        server.stop()
        raise
    if (training := outcome.delivery.training) and training.finished:
        outcome.delivery = replace(outcome.delivery, weights=str(app_folder.published_weights(app, model)))
    return outcome


def _upload(run: Run, diagnosis: Diagnosis, source: Source, lists: Lists) -> _Outcome:
    client = Client(run.values["server"])
    model = upload.agreeing_model(client, run.values.get("model"), _labels(diagnosis))
    cases = [case for case in diagnosis.facts.dataset.cases if case.images and case.split is not Split.TEST]
    sent = upload.upload(client, cases, source, run.progress, overwrite=run.values.get("overwrite", False))
    outcome = _Outcome(_delivery(client, model, lists, uploaded=sent.sent, unchanged=sent.unchanged), sent.conflicts)
    if any(conflict.kind == "image" for conflict in sent.conflicts):
        return outcome
    there = dict(upload.labelled_on(client))
    # The server's other cases train too, as they would from Slicer; this dataset's test cases never do.
    validation = {upload.id_on_server(case.entry) for case in lists.validation}
    ours = {upload.id_on_server(case) for case in diagnosis.facts.dataset.cases if case.labels}
    held_out = ours - {upload.id_on_server(case.entry) for case in lists.train}
    entries = {
        "train_ds": [entry for id, entry in there.items() if id not in held_out],
        "val_ds": [entry for id, entry in there.items() if id in validation],
    }
    return _trained(run, client, outcome, entries)


def _trained(run: Run, client: Client, outcome: _Outcome, lists: dict[str, Any]) -> _Outcome:
    if not run.values.get("train"):
        return outcome
    request = {**lists, "train_batch_size": run.values.get("batch_size", 1)}
    epochs = run.values.get("epochs", _EPOCHS)
    training, seen = following.train(client, outcome.delivery.model, request, epochs, run.progress)
    return _Outcome(replace(outcome.delivery, training=training), outcome.observations + seen, outcome.server)


def _delivery(client: Client, model: str, lists: Lists, **more: Any) -> Delivery:
    return Delivery(client.url, model, tuple(c.id for c in lists.train), tuple(c.id for c in lists.validation), **more)


def _labels(diagnosis: Diagnosis) -> dict[str, int]:
    return {entry.name: entry.stored for entry in diagnosis.expected.classes.classes}


def _lists(diagnosis: Diagnosis) -> Lists:
    root, classes = diagnosis.facts.dataset.root, diagnosis.expected.classes
    cases = fitting.trained_cases(diagnosis)
    if not cases or not classes.classes:
        raise DatasetDoctorError(f"{root}: no case has a structure to train on.")
    if any(case.channels > 1 for case in cases):
        raise DatasetDoctorError(f"{root}: its cases have several channels, and MONAI Label takes one.")
    if classes.regions or any(entry.ignore for entry in classes.classes):
        raise DatasetDoctorError(f"{root}: it has regions or an ignore label, which only nnU-Net understands.")
    return split_cases(cases)


def _refuse_contradictions(values: Values) -> None:
    if "server" in values and (local := [name for name in ("port", "app") if name in values]):
        raise DatasetDoctorError(f"Give --server or --{local[0]}, not both.")
    for name, needed in (("overwrite", "server"), ("epochs", "train")):
        if values.get(name) and not values.get(needed):
            raise DatasetDoctorError(f"--{name} needs --{needed}.")


def _refuse_unfit_folder(path: Path, root: Path, values: Values) -> None:
    datalist = root / DATALIST
    notes = notes_in(read_json(datalist).value, datalist) if datalist.is_file() else None
    cure = command_line("datasetdoctor", "clean", path, "OUT")
    if notes is None:
        raise DatasetDoctorError(f"{path}: it is not a folder that clean wrote. First run: {cure}")
    if notes.layout != "monailabel" and "server" not in values:
        raise DatasetDoctorError(f"{path}: it is laid out for {notes.layout}, not MONAI Label. First run: {cure}")

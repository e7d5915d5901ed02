"""The `handoff` job: check a cleaned folder, give it to MONAI Label, and train on request."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from math import prod
from pathlib import Path
from typing import Any

from ..layouts.inventory.source_places import SourcePlaces
from ..layouts.lists.cleaned import notes_of
from ..model.dataset import Split
from ..model.errors import DatasetDoctorError, NothingToResumeError
from ..model.export_notes import DATALIST
from ..model.grid import Index
from ..model.message import Message, Setting, setting
from ..model.options import Model, OutputLayout, Trainer
from ..model.progress import silent
from ..model.shell import command_line
from ..model.volume import Source
from ..model.wording import counted, listed
from ..processes.child import Child
from ..processes.worker import command_to_call
from ..reports.handoff_report import Delivery, HandoffReport, Training
from ..rules.train_check.observed import Observation
from ..tables.stored import write_json
from ..training import fitting
from ..training.causes import with_observations
from ..training.child.app_files import TRAIN_LIST, UNDRAWN, VALIDATION_LIST, keep_weights
from ..training.interpreter import choose_interpreter, own_python
from ..training.monai_label import following, upload
from ..training.monai_label.app_folder import AppFolder, AppSettings, apps_beside, refuse_reserved_names
from ..training.monai_label.client import Client
from ..training.monai_label.server import free_port, start_server
from ..training.monai_label.split import Lists, split_cases
from ..training.monai_label.undrawn import undrawn_by_id
from . import submitting
from .option import takes
from .option_values import as_path
from .options import HandoffOptions, PathArgument
from .session import Session
from .training_names import with_stand_ins

_EPOCHS = 50  # MONAI Label's own default
_LONG_ON_A_CPU = 5e7  # steps times the patch's voxels: some 45 minutes of one core
_USUAL_PATCH = (96, 96, 96)


@dataclass
class HandoffArguments(HandoffOptions):
    path: PathArgument
    on_ready: Callable[[str], object] | None = field(default=None, kw_only=True)
    on_notice: Callable[[str], object] | None = field(default=None, kw_only=True)


@takes(HandoffArguments)
def handoff(given: HandoffArguments) -> HandoffReport:
    """Give a cleaned folder to MONAI Label: start a server on 127.0.0.1, or upload to `server`.

    The options are the command's flags, as in `handoff("out", model="deepedit", train=True, epochs=5)`.
    A dataset with errors is not handed off. Use the result in a `with`, or call its `stop`, to end the server.
    `on_ready` gets the server's address once the cases are there, before any training. `on_notice` gets each
    sentence that should not wait for the report, such as where earlier weights are kept.
    An exception from `progress` cancels the job. Raises DatasetDoctorError if it cannot run.
    """
    path, given.trainer = as_path(given.path), Trainer.MONAI_LABEL
    given.train = given.train or given.resume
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
    if real.leaves_out_structures:
        raise DatasetDoctorError(
            f"{path}: MONAI Label would not follow " + setting("keep") + ". Hand off a cleaned copy."
        )
    if not real.report.ok:
        return HandoffReport(**vars(shown.with_key_saved(shown.report)), delivery=None)
    given.batch_size, given.hide_names = real.options.batch_size, bool(shown.key)
    fitting.refuse_unfit_for_monai_label(real.diagnosis)
    lists, server = split_cases(fitting.trained_cases(real.diagnosis), real.diagnosis.facts.dataset), None
    with ExitStack() as on_failure:
        if given.server:
            delivery, seen = _upload(given, real, lists)
        else:
            server, delivery, seen = _serve(given, real, lists, on_failure)
        if shown.key:
            delivery, seen = with_stand_ins(delivery, seen, shown.key)
        report = shown.with_key_saved(shown.report_on(with_observations(shown.diagnosis, seen)))
        on_failure.pop_all()
    return HandoffReport(**vars(report), delivery=delivery, _server=server)


def _serve(
    given: HandoffArguments, session: Session, lists: Lists, on_failure: ExitStack
) -> tuple[Child, Delivery, list[Observation]]:
    model, studies = given.model or Model.SEGMENTATION, session.dataset.root.absolute()
    app = AppFolder(given.app.absolute()) if given.app else AppFolder.beside(studies, model)
    if SourcePlaces(studies, (), whole=True).hold(app.path):
        raise DatasetDoctorError(setting("app") + f": {app.path} lies inside the dataset. Choose a folder outside it.")
    python, port = choose_interpreter(given.python, "monailabel"), free_port(given.port)
    app.refuse_unfit()
    labels = fitting.labels_of(session.diagnosis)
    refuse_reserved_names(model, labels)
    kept_fit = None if given.refit else app.kept_fit(model, labels)
    fit = fitting.fit_for_handoff(session.diagnosis, session.source, model, kept_fit)
    kept = _make_way(given, app, AppSettings(model, labels, **vars(fit)), lists, session.source)
    write_json(app.path / UNDRAWN, undrawn := _undrawn(session), ascii_only=True)
    if undrawn:
        _tell(given, f"The loss leaves out what nobody drew, in {counted(len(undrawn), 'case')}.")
    if not (given.model or given.app or given.train or app.weights(model)):
        for other in (own for own in Model if AppFolder.beside(studies, own).weights(own)):
            _tell(given, f"This model is not trained, but {other} is. Serve that with " + setting("model", other) + ".")
    checker = command_to_call(own_python(), submitting.answer, list(session.options.ignore or ()))
    server, client = start_server(
        python, app.path, studies, port, given.progress or silent, origins=given.allow_origin or (), checker=checker
    )
    on_failure.callback(server.stop)
    there = upload.labelled_on(client)
    if unseen := [c.id for c in lists.all if upload.id_on_server(c.entry) not in there]:
        raise DatasetDoctorError(f"{studies}: MONAI Label does not see the label of {unseen[0]}.")
    files = {"train_ds": str(app.path / TRAIN_LIST), "val_ds": str(app.path / VALIDATION_LIST)}
    training, seen = _trained(given, client, model, files, len(lists.train), fit.patch)
    paths = {"app": app.path, "weights": app.weights(model), "kept_weights": kept}
    more: dict[str, Any] = {name: path and str(path) for name, path in paths.items()} | vars(fit)
    return server, _delivery(client, model, lists, training=training, settings_kept=fit == kept_fit, **more), seen


def _undrawn(session: Session) -> dict[str, dict[str, Any]]:
    accepted = session.acceptances()
    return undrawn_by_id((own for own in session.diagnosis.findings if own.id not in accepted), session.diagnosis)


def _make_way(
    given: HandoffArguments, app: AppFolder, settings: AppSettings, lists: Lists, source: Source
) -> Path | None:
    """Write the app. Returns the folder that keeps the weights which it, or the training, is to replace."""
    trained, weights, kept = app.trained_with(), app.weights(settings.model), None
    changed = listed(settings.differences(trained)) if trained else ""
    if given.resume and (changed or not weights):
        cause = f"its weights were trained with other settings ({changed})" if changed else "it has no weights yet"
        raise _nothing_to_resume(app.path, cause)
    if changed:
        kept = app.set_weights_aside()
        _tell_of(given, kept, f"The earlier weights were trained with other settings ({changed}). They are")
    app.write(settings, lists, source)
    if given.train and weights and not changed:
        kept = keep_weights(weights, app.path)
        _tell_of(given, kept)
    return kept


def _upload(given: HandoffArguments, session: Session, lists: Lists) -> tuple[Delivery, list[Observation]]:
    client, dataset, kept = Client(given.server or ""), session.diagnosis.facts.dataset, None
    model = upload.agreeing_model(client, given.model, fitting.labels_of(session.diagnosis))
    if given.train:
        if kept := upload.keep_weights_of(client, model, apps_beside(dataset.root) / "from-server"):
            _tell_of(given, kept, "The server's earlier weights are")
        elif given.resume:
            raise _nothing_to_resume(client.url, "it has no weights yet")
    if undrawn := _undrawn(session):
        _tell(
            given, f"That server's loss may take what nobody drew for background, in {counted(len(undrawn), 'case')}."
        )
    cases = [case for case in dataset.cases if case.images and case.split is not Split.TEST]
    sent = upload.upload(client, cases, session.source, given.progress or silent, overwrite=bool(given.overwrite))
    delivery = _delivery(
        client, model, lists, uploaded=sent.sent, unchanged=sent.unchanged, kept_weights=kept and str(kept)
    )
    if any(conflict.kind == "image" for conflict in sent.conflicts):
        return delivery, sent.conflicts
    there = upload.labelled_on(client)
    # The server's other cases train too, as they would from Slicer; this dataset's test cases never do.
    validation = {upload.id_on_server(case.entry) for case in lists.validation}
    ours = {upload.id_on_server(case) for case in (*lists.held_out, *(case for case in dataset.cases if case.labels))}
    held_out = ours - {upload.id_on_server(case.entry) for case in lists.train}
    entries = {
        "train_ds": [entry for id, entry in there.items() if id not in held_out],
        "val_ds": [entry for id, entry in there.items() if id in validation],
    }
    training, seen = _trained(given, client, model, entries, len(entries["train_ds"]), _USUAL_PATCH)
    return replace(delivery, training=training), sent.conflicts + seen


def _trained(
    given: HandoffArguments, client: Client, model: str, lists: dict[str, Any], cases: int, patch: Index
) -> tuple[Training | None, list[Observation]]:
    run = None
    if given.train:
        run = Training(given.epochs or _EPOCHS, device=following.device_of(client, model), resumed=bool(given.resume))
        _tell(given, f"Training {'goes on' if run.resumed else 'starts from nothing,'} on the {run.device}.")
        if run.device == "CPU" and run.epochs * cases * prod(patch) >= _LONG_ON_A_CPU:
            steps = f"{counted(run.epochs, 'epoch')} of {counted(cases, 'case')}"
            _tell(given, f"Without an NVIDIA graphics card, {steps} can take hours or days.")
    if given.on_ready:
        given.on_ready(client.url)
    if run is None:
        return None, []
    request = {**lists, "train_batch_size": given.batch_size or 1}
    return following.train(client, model, request, run, given.progress or silent)


def _tell(given: HandoffArguments, notice: str) -> None:
    if given.on_notice:
        given.on_notice(notice)


def _tell_of(given: HandoffArguments, kept: Path, lead: str = "The earlier weights are") -> None:
    _tell(given, f"{lead} kept in {kept.name if given.hide_names else kept}.")


def _nothing_to_resume(where: object, cause: str) -> NothingToResumeError:
    return NothingToResumeError(
        f"{where}: {cause}, so there is nothing to resume. Start from nothing with " + setting("train") + "."
    )


def _delivery(client: Client, model: str, lists: Lists, **more: Any) -> Delivery:
    return Delivery(client.url, model, tuple(c.id for c in lists.train), tuple(c.id for c in lists.validation), **more)


def _refuse_contradictions(given: HandoffOptions) -> None:
    local = (("server", name) for name in ("port", "app", "refit", "allow_origin"))
    for one, other in (*local, ("resume", "refit")):
        if getattr(given, one) and getattr(given, other):
            raise DatasetDoctorError("Give " + setting(one) + " or " + setting(other) + ", not both.")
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

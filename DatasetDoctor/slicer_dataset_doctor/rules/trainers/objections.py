"""From what a trainer objects to, to findings."""

from collections.abc import Iterator

from ...model.edits import Relist
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Fix, manual, safe
from ...model.message import Message, setting
from ...model.options import Trainer
from ...model.trainer_view import Concern
from ...model.wording import listed


def folder_is_judged(dataset: DatasetFacts, expected: Expectations) -> str | None:
    unseen = expected.trainer and expected.trainer_view is None
    return "The trainer does not read these cases from their folder here." if unseen else None


def cases_with_channel_files(dataset: DatasetFacts) -> tuple[str, ...]:
    return tuple(case.id for case in dataset.cases if len(case.image_paths) > 1 and not case.ambiguous)


def clean_for(trainer: Trainer) -> Message:
    return setting("to", trainer.layout, of="clean")


def copy_for(trainer: Trainer) -> Fix:
    return safe(Relist("Folders and lists written afresh."), "Write a copy for it with " + clean_for(trainer) + ".")


def objections(concern: Concern, expected: Expectations) -> Iterator[Finding]:
    if not (expected.trainer and expected.trainer_view):
        return
    for own in expected.trainer_view.objections:
        if own.concern is concern:
            yield Finding(
                own.message.replace("{}", listed(own.names, most=4)),
                manual(own.cure) if own.cure else copy_for(expected.trainer),
                own.consequence,
                file=own.file,
                cases=own.cases,
                severity=own.severity,
                kind=own.kind,
                of_setting=True,
            )

"""--hide-names for what a trainer objects to."""

from dataclasses import replace

from ..model.trainer_view import TrainerView
from .stand_ins import NameKey


def hide_view(view: TrainerView, key: NameKey) -> TrainerView:
    objections = tuple(
        replace(
            own,
            file=own.file and key.files.get(own.file),
            cases=tuple(key.cases[id] for id in own.cases),
            names=("(hidden)",) if own.names else (),
        )
        for own in view.objections
    )
    return replace(view, objections=objections, not_ct_in=view.not_ct_in and key.files.get(view.not_ct_in, "the task"))

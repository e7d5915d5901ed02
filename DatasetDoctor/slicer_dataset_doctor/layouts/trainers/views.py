"""The view of each trainer."""

from collections.abc import Callable

from ...model.dataset import Dataset
from ...model.errors import explained_system_errors
from ...model.options import Trainer
from ...model.trainer_view import TrainerView
from . import auto3dseg, monai_label, nnunet

_VIEWS: dict[Trainer, Callable[[Dataset], TrainerView]] = {
    Trainer.MONAI_LABEL: monai_label.view,
    Trainer.AUTO3DSEG: auto3dseg.view,
    Trainer.NNUNET: nnunet.view,
}


def view_of(trainer: Trainer, dataset: Dataset) -> TrainerView:
    with explained_system_errors():
        return _VIEWS[trainer](dataset)

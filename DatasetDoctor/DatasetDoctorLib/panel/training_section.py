"""The training check, followed by the hand-off and the box for a trainer's error."""

from slicer.i18n import tr as _

from . import widgets
from .panel import Panel
from .training_handoff import HandoffSection
from .training_jobs import check_training
from .training_log import LogSection
from .training_parts import AnswerBox, DatasetChoice, PythonChoice, check_box, form, spin_box, training_work


class TrainingSection:
    def __init__(self, panel: Panel) -> None:
        section = panel.add_section("training", _("5. Prove that it trains"), independent=True)
        self._dataset = DatasetChoice(panel, "trainingDataset")
        self._python = PythonChoice(section)
        devices = [(_("GPU if there is one"), "auto"), (_("CPU"), "cpu"), ("CUDA", "cuda"), (_("Apple GPU"), "mps")]
        self._device = widgets.combo_box("trainingDevice", _("Where the training steps run."), devices)
        self._search = check_box("findBatchSize", _("Find the largest batch"), _("That fits the GPU's memory."))
        self._cases = spin_box("trainingCases", _("The riskiest cases are tried first."), 0, 1_000_000, 0)
        self._cases.specialValueText = _("All")
        self._workers = spin_box("trainingWorkers", _("The data loader's processes."), 0, 256, 0)
        fields = form(
            (_("Dataset"), self._dataset.widget),
            (_("Python"), self._python.widget),
            (_("Device"), widgets.row(self._device, self._search)),
            (_("Cases"), self._cases),
            (_("Workers"), self._workers),
        )
        tooltip = _("Loads, batches and trains a few steps with real MONAI, in the background.")
        self._button = widgets.button("trainCheck", _("Check training"), tooltip, self._check)
        widgets.add(section.layout, fields, self._button)
        self._answer = AnswerBox(panel, section, "training")
        self._others = HandoffSection(panel, self._python), LogSection(panel)
        panel.on_change(self._update)

    def _update(self) -> None:
        self._button.enabled = self._dataset.path is not None

    def _check(self) -> None:
        options = {
            **self._dataset.options(),
            **self._python.options(),
            "device": self._device.itemData(self._device.currentIndex),
            "find_batch_size": self._search.checked,
            "max_cases": self._cases.value or None,
            "workers": self._workers.value,
        }
        self._answer.start(_("Starting"), training_work(check_training, self._dataset.path, options))

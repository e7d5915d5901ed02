"""Slicer's entry point. It runs when Slicer starts, so everything else is imported on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleLogic,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

if TYPE_CHECKING:
    from DatasetDoctorLib.panel.panel import Panel


class DatasetDoctor(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        parent.title = _("Dataset Doctor")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Segmentation")]
        parent.dependencies = ["Segmentations", "SegmentEditor"]
        parent.contributors = ["The DatasetDoctor contributors"]
        parent.helpText = _(
            "Finds the faults in CT and MR segmentations that stop or spoil the training of a model, shows them "
            "in the views, and exports a repaired copy. Choose the loaded cases or a folder, press <b>Check</b>, "
            "and select a finding. Your files are never changed, and the copy is not de-identified."
        )
        parent.acknowledgementText = _("Built on 3D Slicer, NumPy, NiBabel and pynrrd. It is not a medical device.")


class DatasetDoctorWidget(ScriptedLoadableModuleWidget):
    panel: Panel | None = None  # until the Python packages are installed

    def setup(self) -> None:
        from DatasetDoctorLib.panel.installer import when_installed

        ScriptedLoadableModuleWidget.setup(self)
        self.logic = DatasetDoctorLogic()
        when_installed(self.layout, self._add_panel)

    def _add_panel(self) -> None:
        from DatasetDoctorLib.panel.assembly import build_panel

        self.panel = build_panel(self.layout, self.logic.getParameterNode)
        self.panel.entered = True  # Slicer builds a module when it is first opened

    def enter(self) -> None:
        if self.panel:
            self.panel.enter()

    def exit(self) -> None:
        if self.panel:
            self.panel.exit()

    def cleanup(self) -> None:
        if self.panel:
            self.panel.close()


class DatasetDoctorLogic(ScriptedLoadableModuleLogic):
    """Owns the parameter node. For scripts there is `DatasetDoctorLib.console`."""


class DatasetDoctorTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        from DatasetDoctorLib.self_test import click_through

        click_through(print)
        self.delayDisplay("Passed")

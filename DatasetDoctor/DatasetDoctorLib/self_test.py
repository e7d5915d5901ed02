"""What "Reload and Test" runs. Like every self-test in Slicer, it clears the scene."""

import tempfile
from pathlib import Path
from typing import Any

import slicer

from slicer_dataset_doctor.api.jobs import demo

from .console import finish
from .scene.fixing import safe_fixes
from .settings import Settings
from .work import PanelWork


def check_fix_and_export_the_demo(test: Any) -> None:
    slicer.mrmlScene.Clear(0)
    parameters = slicer.vtkMRMLScriptedModuleNode()
    work = PanelWork(Settings(lambda: parameters))
    with tempfile.TemporaryDirectory() as folder:
        test.delayDisplay("Checking the demo")
        finish(work.check(demo(Path(folder) / "demo")))
        workspace = work.checked
        finding = next(own for own in workspace.report.findings if own.rule == "image-not-finite")

        work.viewer.show(workspace, finding)
        test.delayDisplay("The NaN voxels are painted")
        assert work.viewer.spots
        test.assertEqual(work.viewer.spots.counts.sum(), finding.count)

        work.viewer.clear()
        finish(work.fixer.fix_all_safe(workspace, work.plan, {}))
        test.assertNotIn(finding.id, [own.id for own in safe_fixes(workspace)])

        test.delayDisplay("Exporting")
        work.plan(["segments-overlap", "label-out-of-range"])
        result = finish(work.export(Path(folder) / "copy"))
        test.assertTrue(result.ok, str(result))
    slicer.mrmlScene.Clear(0)
    test.delayDisplay("Passed")

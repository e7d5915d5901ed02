"""What "Reload and Test" runs. Like every self-test in Slicer, it clears the scene."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import slicer

from slicer_dataset_doctor.api.demo import demo

from .console import finish
from .scene.fixing import safe_fixes
from .session import Session
from .settings import Settings


def check_fix_and_export_the_demo(test: Any) -> None:
    slicer.mrmlScene.Clear(0)
    parameters = slicer.vtkMRMLScriptedModuleNode()
    session = Session(Settings(lambda: parameters))
    with tempfile.TemporaryDirectory() as folder:
        test.delayDisplay("Checking the demo")
        finish(session.check(demo(Path(folder) / "demo")))
        workspace = session.checked
        finding = next(own for own in workspace.report.findings if own.rule == "image-not-finite")

        session.viewer.show(workspace, finding)
        test.delayDisplay("The NaN voxels are painted")
        assert session.viewer.spots
        test.assertEqual(session.viewer.spots.counts.sum(), finding.count)

        session.viewer.clear()
        finish(session.fixer.fix_all_safe(workspace, set(), {}))
        test.assertNotIn(finding.id, [own.id for own in safe_fixes(workspace)])

        test.delayDisplay("Exporting")
        plan = session.plan("monailabel", "nii.gz", ["segments-overlap", "label-out-of-range"])
        result = finish(session.export(plan, Path(folder) / "copy"))
        test.assertTrue(result.ok, str(result))
    slicer.mrmlScene.Clear(0)
    test.delayDisplay("Passed")

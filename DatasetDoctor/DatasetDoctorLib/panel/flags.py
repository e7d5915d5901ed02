"""The core's messages name command-line flags. In the panel they name what the user can click."""

import re

from slicer.i18n import tr as _


def without_flags(text: str) -> str:
    in_file = _('"{name}" in the folder\'s datasetdoctor.toml')
    controls = {
        "the one named first in --priority": _('the one with the better "Overlap rank" in the class table'),
        "--labels": _('"Classes" in step 1'),
        "--patch": _('"Patch" in step 1'),
        "--spacing": _('"Spacing" in step 1'),
        "--batch-size": _('"Batch size" in step 1'),
        "--window": _('"Intensity window" in step 1'),
        "--images and --masks": _('"Use as" in step 1 (for a folder, "images" and "masks" in its datasetdoctor.toml)'),
        "--data-root": in_file.format(name="data-root"),
        "--group-by": in_file.format(name="group-by"),
        "clean --folds N": in_file.format(name="folds"),
        "--to ": _("the layout "),
        "--python": _('"Python" in step 5'),
        "--device": _("Device"),
        "--workers": _('"Workers" in step 5'),
        '"datasetdoctor set-up-training" (in Slicer: "Set up training")': _('"Set up training"'),
        "--server": _('"Server" in step 6'),
        "--overwrite": _('"Replace its labels"'),
    }
    for flag, control in controls.items():
        text = text.replace(flag, control)
    text = re.sub(r"give --ignore [\w-]+", lambda _found: _('press "Accept"'), text)
    return re.sub(r"First run: datasetdoctor clean .*", lambda _found: _("First export it for MONAI Label."), text)

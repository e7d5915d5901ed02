"""The core's messages name command-line flags. In the panel they name what the user can click."""

from slicer.i18n import tr as _


def without_flags(text: str) -> str:
    controls = {
        "the one named first in --priority": _('the one with the better "Overlap rank" in the class table'),
        "--labels": _('"Classes" in step 1'),
        "--patch": _('"Patch" in step 1'),
        "--spacing": _('"Spacing" in step 1'),
        "--batch-size": _('"Batch size" in step 1'),
        "--window": _('"Intensity window" in step 1'),
        "--to ": _("the layout "),
    }
    for flag, control in controls.items():
        text = text.replace(flag, control)
    return text

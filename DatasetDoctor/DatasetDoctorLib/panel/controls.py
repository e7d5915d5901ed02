"""A message says which setting it means. In the panel, that is something that the user can click."""

from slicer.i18n import tr as _

from slicer_dataset_doctor.model.message import Setting, worded
from slicer_dataset_doctor.model.wording import printable


def plain(text: str) -> str:
    return printable(with_controls(text))


def with_controls(text: str) -> str:
    return worded(text, _control)


def _control(setting: Setting) -> str:
    controls = {
        "labels": _('"Classes" in step 1'),
        "keep": _('"Keep only" in step 1'),
        "undrawn": _('"Not drawn" in step 4:'),
        "regions": _('"Nested structures" in step 4'),
        "modality": _('"Modality" in step 1'),
        "num_classes": _('"Outputs" in step 1'),
        "stride": _('"Stride" in step 1'),
        "masks": _('"Labels" in step 1'),
        "channel": _('"Channels" in step 1'),
        "structure": _('"Structures" in step 1'),
        "split_column": _('"Split column" in step 1'),
        "group_by": _('"Patient" in step 1'),
        "out_labels": _('"New value" in the class table'),
        "patch": _('"Patch" in step 1'),
        "spacing": _('"Spacing" in step 1'),
        "batch_size": _('"Batch size" in step 1'),
        "window": _('"Intensity window" in step 1'),
        "images": _('"Scans" and "Labels" in step 1 (for the scene, "Use as")'),
        "priority": _('"Overlap rank" in the class table'),
        "to": _('"Layout" in step 4'),
        "allow_lossy": _('"Also fix"'),
        "file_format": _('"Format" in step 4'),
        "python": _('"Python" in step 5'),
        "device": _('"Device" in step 5'),
        "model": _('"Model" in step 5'),
        "workers": _('"Workers" in step 5'),
        "max_cases": _('"Cases" in step 5'),
        "server": _('"Server" in step 5'),
        "minutes": _("minutes"),
        "against": _('"Other labels..."'),
        "overwrite": _('"Replace its labels"'),
    }
    buttons = {
        "same": _('"Merge" in the class table'),
        "prefer": _('"Labels" in step 1'),
        "keep_edit": _('"The correction"'),
        "drop_edit": _("the other button"),
        "review": _("another place"),
        "ignore": _('"Accept"'),
        "set-up-training": _('"Set up training"'),
        "update": _('"Update the copy"'),
        "take_source": _('"Use this dataset\'s label"'),
        "take_copy": _('"Keep the copy\'s label"'),
        "train-check": _('"Check training"'),
        "app": _("the copy's folder in step 4, beside which it lies"),
        "explain": _('"Explain a training error"'),
        "clean": _("First export it for MONAI Label, in step 4."),
    }
    if setting.name in controls:
        return f"{controls[setting.name]} {setting.value}".strip()
    if setting.name in buttons:
        return buttons[setting.name]
    where = _('"{name}" in the folder\'s datasetdoctor.toml').format(name=setting.name)
    return f"{where} ({setting.value})" if setting.value else where

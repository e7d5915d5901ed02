"""Stands in for the panel until the Python packages are there. It imports none of them."""

import importlib
from collections.abc import Callable
from contextlib import suppress
from subprocess import CalledProcessError
from typing import Any

from slicer.i18n import tr as _

from slicer_dataset_doctor.model.errors import DatasetDoctorError

from .. import desktop, packages
from . import widgets


def when_installed(layout: Any, add_panel: Callable[[], None]) -> None:
    missing = packages.missing_packages()
    if not missing:
        add_panel()
        return

    def install() -> None:
        if not desktop.confirm(_("Download and install into Slicer's Python?") + "\n\n" + "\n".join(missing)):
            return
        offer.enabled = False  # Slicer goes on handling clicks while pip runs
        try:
            with widgets.wait_cursor(), suppress(CalledProcessError):
                desktop.install_packages(missing + packages.pinned_packages())
        finally:
            offer.enabled = True
        importlib.invalidate_caches()
        if left := packages.missing_packages():
            message = _(
                "{packages} could not be installed. Check the internet connection, and that you may write to "
                "Slicer's folder. The Python console has the details."
            )
            raise DatasetDoctorError(message.format(packages=", ".join(left)))
        offer.visible = False
        add_panel()

    text = _("Dataset Doctor needs a few small Python packages, once: {packages}.")
    notice = widgets.label("missingPackages", text.format(packages=", ".join(missing)))
    tooltip = _("Asks first. Nothing that came with Slicer is replaced.")
    offer = widgets.column(notice, widgets.button("install", _("Install..."), tooltip, install))
    offer.layout().addStretch(1)
    layout.addWidget(offer)

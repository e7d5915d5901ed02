"""The loaded nodes and what each is used as, for the user to correct."""

from collections.abc import Callable
from typing import Any

import qt
from slicer.i18n import tr as _

from ..scene import pairing
from ..scene.pairing import Use
from . import widgets


class PairingTable:
    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._shown: object = None
        tooltip = _("A label goes with its reference volume, or else with the scan whose grid it fits.")
        self._table = widgets.table("pairs", tooltip, [_("Loaded"), _("Use as")])
        self._table.horizontalHeader().setSectionResizeMode(qt.QHeaderView.Stretch)
        self._empty = widgets.label("nothingLoaded", _("Nothing is loaded yet. Drop scans and their labels on Slicer."))
        self.widget = widgets.column(self._empty, self._table)

    def update(self) -> None:
        uses = pairing.uses()
        shown = [(use.node.GetID(), use.node.GetName(), use.role, use.image and use.image.GetID()) for use in uses]
        if shown == self._shown:
            return
        self._shown = shown
        self._empty.visible, self._table.visible = not uses, bool(uses)
        self._table.setRowCount(0)
        self._table.setRowCount(len(uses))
        images = [use.node for use in uses if use.role == pairing.IMAGE]
        for row, use in enumerate(uses):
            self._table.setItem(row, 0, widgets.cell(use.node.GetName() or ""))
            self._table.setCellWidget(row, 1, self._chooser(use, images))
        widgets.fit_rows(self._table, 5)

    def _chooser(self, use: Use, images: list[Any]) -> Any:
        node = use.node
        choices = [(_("Scan"), Use(node, pairing.IMAGE))] if pairing.can_be_image(node) else []
        choices += [
            (_("Label of {scan}").format(scan=image.GetName()), Use(node, pairing.LABEL, image))
            for image in images
            if image is not node
        ]
        choices += [
            (_("Label without a scan"), Use(node, pairing.LABEL)),
            (_("Leave out"), Use(node, pairing.LEFT_OUT)),
        ]
        box = widgets.combo_box("", _("Correct it if it is wrong."), [(text, "") for text, _use in choices])
        box.currentIndex = [choice for _text, choice in choices].index(use)
        widgets.connect(box, "activated(int)", lambda: self._choose(choices[box.currentIndex][1]))
        return box

    def _choose(self, use: Use) -> None:
        pairing.set_use(use)
        self._changed()

"""The findings, grouped by severity and sorted by case, with a filter."""

from collections.abc import Callable, Sequence
from typing import Any

import qt
from slicer.i18n import tr as _

from slicer_dataset_doctor.model.finding import Finding, Severity

from . import widgets, wording
from .controls import plain


class FindingsList:
    def __init__(self, selected: Callable[[], None]) -> None:
        self._rows: list[tuple[Finding, Any]] = []
        self._groups: list[Any] = []
        self._shown: object = None
        self._filter = widgets.line_edit("filter", _("Filter by case or words"), _("Show only what holds these words."))
        self._filter.clearButtonEnabled = True
        widgets.connect(self._filter, "textChanged(QString)", self._apply_filter)
        self._tree = widgets.named(qt.QTreeWidget(), "findings", _("Select a finding to see it in the views."))
        self._tree.setColumnCount(2)
        self._tree.headerHidden, self._tree.uniformRowHeights, self._tree.indentation = True, True, 12
        self._tree.setSizePolicy(qt.QSizePolicy.Expanding, qt.QSizePolicy.Ignored)  # as high as the table of cases
        self._tree.minimumHeight = 9 * widgets.line_height(self._tree)
        widgets.connect(self._tree, "itemSelectionChanged()", selected)
        self.widget = widgets.column(self._filter, self._tree)

    @property
    def selected(self) -> Finding | None:
        items = self._tree.selectedItems()
        number = items[0].data(0, qt.Qt.UserRole) if items else None
        return None if number is None else self._rows[int(number)][0]

    @property
    def visible(self) -> list[Finding]:
        return [finding for finding, item in self._rows if not item.isHidden()]

    def select(self, finding: Finding | None) -> None:
        """Without calling back."""
        item = next((item for own, item in self._rows if own == finding), None)
        with widgets.silenced(self._tree):
            self._tree.clearSelection()
            if item is not None:
                self._tree.setCurrentItem(item)
                item.setSelected(True)
                self._tree.scrollToItem(item)

    def show(self, findings: Sequence[Finding], others: Sequence[Finding], accepted: dict[str, str]) -> None:
        shown = findings, others, accepted.keys() & {finding.id for finding in findings}
        if shown == self._shown:
            return
        self._shown, before = shown, self.selected
        titles = {Severity.ERROR: _("Errors"), Severity.WARNING: _("Warnings"), Severity.INFO: _("Notes")}
        with widgets.silenced(self._tree):
            self._tree.clear()
            self._rows, self._groups = [], []
            self._add_group(_("From training"), others, None)
            for severity, title in titles.items():
                own = [finding for finding in findings if finding.severity is severity and finding.id not in accepted]
                self._add_group(title, own, None)
            self._add_group(_("Accepted"), [own for own in findings if own.id in accepted], wording.ACCEPTED_COLOR)
        self._tree.resizeColumnToContents(0)
        self._tree.setColumnWidth(0, min(self._tree.columnWidth(0) + 8, 190))
        self._apply_filter()
        self.select(next((own for own, _item in self._rows if before and _same(own, before)), None))

    def _add_group(self, title: str, findings: Sequence[Finding], color: tuple[float, ...] | None) -> None:
        if not findings:
            return
        group = qt.QTreeWidgetItem(self._tree)
        group.setText(0, f"{title} ({len(findings):,})")
        group.setFont(0, widgets.bold_font())
        group.setFlags(qt.Qt.ItemIsEnabled)
        group.setFirstColumnSpanned(True)
        icons = {severity: widgets.swatch(color or own) for severity, own in wording.COLORS.items()}
        for finding in sorted(findings, key=lambda finding: finding.cases):
            item = qt.QTreeWidgetItem(group)
            item.setIcon(0, icons[finding.severity or Severity.ERROR])
            item.setText(0, wording.cases(finding))
            item.setText(1, plain(finding.message))
            item.setToolTip(1, widgets.as_tooltip(wording.title(finding.rule) + "\n" + plain(finding.message)))
            item.setData(0, qt.Qt.UserRole, len(self._rows))
            self._rows.append((finding, item))
        group.setExpanded(True)
        self._groups.append(group)

    def _apply_filter(self) -> None:
        words = self._filter.text.casefold().split()
        for finding, item in self._rows:
            parts = (*finding.cases, finding.rule, str(finding.severity), item.text(1), wording.title(finding.rule))
            text = " ".join(parts).casefold()
            item.setHidden(not all(word in text for word in words))
        for group in self._groups:
            group.setHidden(all(group.child(number).isHidden() for number in range(group.childCount())))


def _same(first: Finding, second: Finding) -> bool:
    return first.id == second.id if first.id else first == second

"""All cases, with their status and findings. Only the rows in view are filled, so that its size costs nothing."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import qt
from slicer.i18n import tr as _

from slicer_dataset_doctor.model.finding import Severity
from slicer_dataset_doctor.model.review import CaseDecision, Status
from slicer_dataset_doctor.model.wording import printable

from ..scene.workspace import Workspace
from . import widgets, wording

_ROWS_IN_VIEW = 8
_CASE, _SUSPICION, _STATUS, _ERRORS, _WARNINGS, _NOTES = range(6)
_WIDTHS = (10, 5, 6, 4, 5, 4)  # in lines


class _Row(NamedTuple):
    id: str
    place: int
    status: Status
    errors: int
    warnings: int
    remarks: str
    suspicion: float | None

    @property
    def texts(self) -> tuple[str, ...]:
        counts = (str(self.errors or ""), str(self.warnings or ""))
        suspicion = "" if self.suspicion is None else f"{self.suspicion:.2f}"
        return printable(self.id), suspicion, wording.status(self.status), *counts, printable(self.remarks)

    def key(self, column: int, rank: float) -> tuple[object, ...]:
        """Sorted by findings or notes, those that have any come first."""
        order = list(Status).index(self.status)
        counts = ((-self.errors,), (-self.warnings,))
        return ((self.place,), (-rank,), (order,), *counts, (not self.remarks, self.remarks))[column]


class CaseTable:
    def __init__(self, selected: Callable[[str], None], in_view: Callable[[], str | None]) -> None:
        self._selected, self._in_view = selected, in_view
        self._all: list[_Row] = []
        self._rows: list[_Row] = []
        self._order, self._reversed = _CASE, False
        self._ranks: dict[str, float] = {}  # as at the last sorting: a corrected case keeps its place in the queue
        self._columns: list[int] = []
        self._shown: tuple[object, ...] = (None, None, None)
        self._current: str | None = None
        self._filter = widgets.line_edit(
            "caseFilter", _("Filter by case or note"), _("Show only what holds these words.")
        )
        self._filter.clearButtonEnabled = True
        kinds = [
            (_("All cases"), ""),
            (_("With findings"), "findings"),
            *((wording.status(own), own.value) for own in Status),
        ]
        self._kind = widgets.combo_box("caseKind", _("Which cases to show, and to step through."), kinds)
        self._table = widgets.table("cases", _("Select a case to see it. Click a heading to sort."), [])
        self._table.setSelectionMode(qt.QAbstractItemView.SingleSelection)
        self._table.horizontalHeader().stretchLastSection = True
        self._lay_out(ranked=False)
        self._progress = widgets.named(qt.QProgressBar(), "caseProgress")
        widgets.connect(self._filter, "textChanged(QString)", self._arrange)
        widgets.connect(self._kind, "activated(int)", self._arrange)
        widgets.connect(self._table, "itemSelectionChanged()", self._row_selected)
        widgets.connect(self._table, "cellClicked(int,int)", self._row_clicked)
        widgets.connect(self._table.verticalScrollBar(), "valueChanged(int)", self._fill)
        self._table.horizontalHeader().connect("sectionClicked(int)", self._sort)
        self.widget = widgets.column(widgets.row(self._filter, self._kind), self._table, self._progress)

    def __len__(self) -> int:
        return len(self._all)

    def neighbour(self, id: str | None, direction: int) -> str | None:
        """Among the rows that are shown. `id` itself may have just been filtered out."""
        if not self._rows or id not in (ids := [row.id for row in self._all]):
            return self._rows[0].id if self._rows else None
        shown, place = {row.id for row in self._rows}, ids.index(id)
        onwards = ids[place + 1 :] if direction > 0 else ids[:place][::-1]
        return next((own for own in onwards if own in shown), None)

    def show(self, workspace: Workspace | None, accepted: dict[str, str]) -> None:
        review = workspace.session.review if workspace else None
        shown = workspace and workspace.report, review and review.stored, accepted
        if shown[0] is self._shown[0] and shown[1] is self._shown[1] and accepted == self._shown[2]:
            return
        self._shown, self._all = shown, _rows(workspace, accepted) if workspace else []
        if workspace:
            self._lay_out(ranked=workspace.opinion is not None)
        seen = sum(row.status is not Status.NOT_SEEN for row in self._all)
        self._progress.visible = review is not None
        self._progress.setRange(0, max(len(self._all), 1))
        self._progress.value, self._progress.format = seen, _("%v of %m cases seen")
        self._arrange()

    def select(self, id: str | None) -> None:
        """Without calling back."""
        self._current = id
        number = next((number for number, row in enumerate(self._rows) if row.id == id), None)
        with widgets.silenced(self._table):
            self._table.clearSelection()
            if number is not None:
                self._table.setCurrentCell(number, _CASE)
                self._table.selectRow(number)
        self._fill()

    def sort_by_suspicion(self) -> None:
        self._sort_by(_SUSPICION, backwards=False)

    def _lay_out(self, *, ranked: bool) -> None:
        columns = [column for column in range(len(_WIDTHS)) if ranked or column != _SUSPICION]
        if columns != self._columns:
            self._columns, self._order = columns, self._order if self._order in columns else _CASE
            headings = [_("Case"), _("Suspicion"), _("Status"), _("Errors"), _("Warnings"), _("Notes")]
            with widgets.silenced(self._table):
                self._table.setColumnCount(len(columns))
            self._table.setHorizontalHeaderLabels([headings[column] for column in columns])
            for place, column in enumerate(columns):
                self._table.setColumnWidth(place, _WIDTHS[column] * widgets.line_height(self._table))

    def _sort(self, place: int) -> None:
        self._sort_by(self._columns[place], backwards=self._columns[place] == self._order and not self._reversed)

    def _sort_by(self, column: int, *, backwards: bool) -> None:
        self._order, self._reversed = column, backwards
        self._ranks = {row.id: row.suspicion for row in self._all if row.suspicion is not None}
        self._arrange()

    def _arrange(self) -> None:
        words, kind = self._filter.text.casefold().split(), self._kind.itemData(self._kind.currentIndex)
        self._all.sort(
            key=lambda row: (*row.key(self._order, self._ranks.get(row.id, -1)), row.place), reverse=self._reversed
        )
        rows = (
            row for row in self._all if kind in ("", row.status) or (kind == "findings" and row.errors + row.warnings)
        )
        self._rows = [row for row in rows if all(word in f"{row.id} {row.remarks}".casefold() for word in words)]
        with widgets.silenced(self._table):
            self._table.setRowCount(len(self._rows))
        widgets.fit_rows(self._table, _ROWS_IN_VIEW)
        self.select(self._current)

    def _fill(self) -> None:
        first = max(self._table.rowAt(0) - _ROWS_IN_VIEW, 0)
        with widgets.silenced(self._table):
            for number, row in enumerate(self._rows[first : first + 3 * _ROWS_IN_VIEW], start=first):
                for place, column in enumerate(self._columns):
                    self._table.setItem(number, place, cell := widgets.cell(text := row.texts[column]))
                    if column == _STATUS and row.status in wording.STATUS_COLORS:
                        cell.setIcon(widgets.swatch(wording.STATUS_COLORS[row.status]))
                    elif column in (_CASE, _NOTES):
                        cell.setToolTip(widgets.as_tooltip(text))

    def _row_clicked(self) -> None:
        """The selected case may have left the views, as it does before an export."""
        number = self._table.currentRow()
        if 0 <= number < len(self._rows) and self._rows[number].id == self._current and not self._in_view():
            widgets.soon(partial(self._selected, self._rows[number].id))

    def _row_selected(self) -> None:
        if 0 <= (number := self._table.currentRow()) < len(self._rows) and self._rows[number].id != self._current:
            id = self._rows[number].id
            widgets.soon(lambda: self._selected(id))  # Qt is still working on the rows


def _rows(workspace: Workspace, accepted: dict[str, str]) -> list[_Row]:
    standing = (own for own in workspace.report.findings if own.id not in accepted)
    counts = Counter((id, own.severity) for own in standing for id in own.cases)
    reviewed = workspace.session.review.cases if workspace.session.review else {}
    rows, suspicions = [], workspace.opinion.judgement.suspicions if workspace.opinion else {}
    for place, id in enumerate(workspace.session.cases):
        decision = reviewed[id].decision if id in reviewed else CaseDecision()
        remarks = "; ".join([*[_("Corrected")] * bool(decision.corrected), *(note.text for note in decision.notes)])
        errors, warnings = counts[id, Severity.ERROR], counts[id, Severity.WARNING]
        rows.append(_Row(id, place, decision.status, errors, warnings, remarks, suspicions.get(id)))
    return rows

"""Step 3: one table of classes for all cases."""

from collections.abc import Callable, Mapping
from functools import partial

import qt
from slicer.i18n import tr as _

from slicer_dataset_doctor import Report
from slicer_dataset_doctor.api.session import ClassTable
from slicer_dataset_doctor.model.errors import DatasetDoctorError
from slicer_dataset_doctor.model.plan import Plan

from .. import desktop
from . import widgets
from .controls import plain
from .panel import Panel

_COLOR, _NAME, _NOW, _CASES, _VOXELS, _VALUE, _RANK = range(7)


class ClassesSection:
    _plan: Plan
    _table: ClassTable
    _voxels: Mapping[str, int]

    def __init__(self, panel: Panel) -> None:
        self._panel, self._work = panel, panel.work
        section = panel.add_section("classes", _("3. Classes"))
        self._report: Report | None = None
        headings = ["", _("Name"), _("Values\nnow"), _("Cases"), _("Voxels"), _("New\nvalue"), _("Overlap\nrank")]
        tooltip = _("Double-click a colour, name, new value or rank to change it. Rank 1 wins where classes overlap.")
        self._grid = widgets.table("classes", tooltip, headings)
        header = self._grid.horizontalHeader()
        header.minimumSectionSize = 22
        header.stretchLastSection = True  # not the names: in a narrow panel, they would be the first to vanish
        widgets.connect(self._grid, "cellChanged(int,int)", self._cell_edited)
        widgets.connect(self._grid, "cellDoubleClicked(int,int)", self._choose_color)
        self._contiguous = widgets.button(
            "contiguous",
            _("Make contiguous"),
            _("Number the classes 1, 2, 3 and so on, as trainers need."),
            partial(self._edit, lambda: self._table.make_contiguous()),
        )
        self._hint = widgets.label("classesHint")
        changes = widgets.row(
            widgets.button("up", _("Up"), _("Give the class the value before."), partial(self._move, -1)),
            widgets.button("down", _("Down"), _("Give the class the value after."), partial(self._move, 1)),
            widgets.button("merge", _("Merge"), _("Make the selected classes one."), self._merge),
            widgets.button("drop", _("Drop"), _("Make the selected classes background in the copy."), self._drop),
        )
        whole = widgets.row(
            self._contiguous,
            widgets.button("resetClasses", _("Reset"), _("Undo all changes to the table."), self._reset),
            widgets.button("loadClasses", _("Load..."), _("A saved table, or a colour table."), self._load),
            widgets.button("saveClasses", _("Save..."), _("To use it again for more cases."), self._save),
        )
        self._content = widgets.column(self._grid, changes, whole)
        widgets.add(section.layout, self._hint, self._content)
        panel.on_change(self._update)

    def _update(self) -> None:
        workspace = self._work.workspace
        if workspace is None:
            self._report, self._content.visible = None, False
            widgets.say(self._hint, _("The classes appear here after the check."))
        elif workspace.report is not self._report and not self._panel.scene_busy:
            self._report = workspace.report
            self._draft()

    def _draft(self) -> None:
        try:
            self._plan = self._work.plan()
        except DatasetDoctorError as error:  # the dataset's own settings name a class or a folder that is not there
            self._content.visible = False
            widgets.say(self._hint, plain(error.message))
        else:
            self._table = ClassTable.of(self._plan)
            self._voxels = self._work.checked.session.class_voxels(case.id for case in self._plan.cases)
            self._fill([])

    def _fill(self, selected: list[str]) -> None:
        rows, usage = self._table.rows, self._plan.segments_by_class()
        with widgets.silenced(self._grid):
            self._grid.clearSelection()
            self._grid.setRowCount(len(rows))
            for number, row in enumerate(rows):
                values = sorted({own.value for _id, own in usage[row.key]})
                cases, voxels = len(dict(usage[row.key])), self._voxels.get(row.key, 0)
                now = ", ".join(map(str, values[:4])) + ", ..." * (len(values) > 4)
                rank = self._table.priority.index(row.key) + 1
                texts = ("", row.name, now, f"{cases:,}", f"{voxels:,}", str(row.value), str(rank))
                for column, text in enumerate(texts):
                    cell = widgets.cell(text, editable=column in (_NAME, _VALUE, _RANK))
                    if column > _NAME:
                        cell.setTextAlignment(qt.Qt.AlignCenter)
                    self._grid.setItem(number, column, cell)
                self._grid.item(number, _COLOR).setIcon(widgets.swatch(row.color or ()))
                self._grid.item(number, _NAME).setToolTip(widgets.as_tooltip(_("Now: {name}").format(name=row.key)))
                if row.key in selected:
                    self._grid.selectRow(number)
        self._grid.resizeColumnsToContents()
        em = widgets.line_height(self._grid)
        self._grid.setColumnWidth(_NAME, min(max(self._grid.columnWidth(_NAME), 11 * em), 15 * em))
        widgets.fit_rows(self._grid, 8)
        self._content.visible = bool(rows)
        self._contiguous.enabled = not self._table.contiguous
        gaps = "" if self._table.contiguous else _('The new values have gaps. Press "Make contiguous".')
        widgets.say(self._hint, gaps if rows else _("No class was found."))

    def _selected(self, least: int = 1) -> list[str]:
        keys = [row.key for number, row in enumerate(self._table.rows) if self._grid.item(number, _NAME).isSelected()]
        if len(keys) < least:
            raise DatasetDoctorError(_("Select a class first.") if least == 1 else _("Select two classes or more."))
        return keys

    def _edit(self, change: Callable[[], object]) -> None:
        selected = self._selected(0)[:1]
        try:
            change()
            self._work.keep_class_table(self._table)
        finally:
            self._fill(selected)

    def _cell_edited(self) -> None:
        # Qt is still working on the cell, which must not be replaced under its hands.
        row, column = self._grid.currentRow(), self._grid.currentColumn()
        table, key, text = self._table, self._table.rows[row].key, self._grid.item(row, column).text()
        change = {_NAME: table.rename, _VALUE: table.set_value, _RANK: table.set_rank}[column]
        widgets.soon(partial(self._edit, lambda: change(key, text)))

    def _choose_color(self) -> None:
        row = self._table.rows[self._grid.currentRow()]
        if self._grid.currentColumn() == _COLOR and row.color and (color := desktop.ask_color(row.color)):
            self._edit(partial(self._table.recolor, row.key, color))

    def _move(self, step: int) -> None:
        self._edit(partial(self._table.move, self._selected()[0], step))

    def _merge(self) -> None:
        self._edit(partial(self._table.merge, self._selected(2)))

    def _drop(self) -> None:
        self._edit(partial(self._table.drop, self._selected()))

    def _reset(self) -> None:
        self._work.keep_class_table(None)
        self._draft()

    def _load(self) -> None:
        if path := desktop.ask_file(_("Load a class table"), _("Tables (*.json *.csv *.ctbl *.txt *.label)")):
            self._table, assumed = self._table.loaded_from(path, self._plan)
            self._work.keep_class_table(self._table)
            self._fill([])
            if assumed:
                widgets.say(self._hint, " ".join([*map(str, assumed), self._hint.text]))

    def _save(self) -> None:
        if path := desktop.ask_new_file(_("Save the class table"), _("Class tables (*.json)"), "classes.json"):
            self._table.save(path if path.suffix.lower() == ".json" else path.with_name(f"{path.name}.json"))

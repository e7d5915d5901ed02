"""Step 3: one table of classes for all cases."""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from functools import partial

import qt
from slicer.i18n import tr as _

from slicer_dataset_doctor import Report
from slicer_dataset_doctor.api.reclassing import Reclassing, left_behind
from slicer_dataset_doctor.api.session import ClassTable
from slicer_dataset_doctor.model.errors import DatasetDoctorError
from slicer_dataset_doctor.model.plan import Plan
from slicer_dataset_doctor.model.wording import printable

from .. import desktop
from . import widgets, wording
from .controls import plain
from .panel import Panel

_COLOR, _NAME, _NOW, _CASES, _VOXELS, _VALUE, _RANK = range(7)


def _values(table: ClassTable) -> dict[str, int]:
    return {row.key: row.value for row in table.mapping}


class ClassesSection:
    _plan: Plan
    _table: ClassTable
    _voxels: Mapping[str, int]

    def __init__(self, panel: Panel) -> None:
        self._panel, self._work = panel, panel.work
        section = panel.add_section("classes", _("3. Classes"))
        self._runner, self._changes = section.runner, panel.work.classes
        self._chosen: list[str] = []  # the names to select once the table is drafted again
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
            self._make_contiguous,
        )
        self._hint = widgets.label("classesHint")
        changes = widgets.row(
            widgets.button("up", _("Up"), _("Give the class the value before."), partial(self._move, -1)),
            widgets.button("down", _("Down"), _("Give the class the value after."), partial(self._move, 1)),
            widgets.button("merge", _("Merge"), _("Make the selected classes one."), self._merge),
            widgets.button("drop", _("Drop"), _("Make the selected classes background."), self._drop),
        )
        self._undo = widgets.button("undoClasses", _("Undo"), _("Take back the last change or fix."), panel.undo)
        changes.layout().addWidget(self._undo)
        whole = widgets.row(
            self._contiguous,
            widgets.button("resetClasses", _("Reset"), _("Back to the first names, values and colours."), self._reset),
            widgets.button("loadClasses", _("Load..."), _("A saved table, or a colour table."), self._load),
            widgets.button("saveClasses", _("Save..."), _("To use it again for more cases."), self._save),
        )
        self._content = widgets.column(self._grid, changes, whole)
        widgets.add(section.layout, self._hint, self._content)
        panel.make_contiguous = self._make_contiguous
        panel.on_change(self._update)

    def _update(self) -> None:
        workspace = self._work.workspace
        self._undo.visible, self._undo.enabled = self._changes.in_scene, self._work.fixer.can_undo
        if workspace is None:
            self._work.links.class_table = None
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
            self._table = self._changes.table_of(self._plan)
            self._voxels = self._work.checked.session.class_voxels(case.id for case in self._plan.cases)
            if self._work.checked.session.path:
                self._changes.show(self._table)
            chosen, self._chosen = self._chosen, []
            self._fill([row.key for row in self._table.rows if row.name in chosen][:1])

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
        self._contiguous.enabled = not self._table.contiguous or self._loaded_have_gaps
        widgets.say(self._hint, " ".join(self._hints()) if rows else _("No class was found."))

    @property
    def _loaded_have_gaps(self) -> bool:
        classes = self._work.checked.session.diagnosis.expected.classes
        return self._changes.in_scene and classes.stored_values != list(range(len(classes.classes) + 1))

    def _hints(self) -> Iterator[str]:
        if not self._table.contiguous:
            yield _('The new values have gaps. Press "Make contiguous".')
        elif self._loaded_have_gaps:
            yield _('The loaded values have gaps. "Make contiguous" closes them in all cases.')
        if late := left_behind(self._work.checked.session):
            text = _("{cases} came after the classes were renumbered. Make sure that the values mean the same there.")
            yield text.format(cases=wording.some(late))

    def _selected(self, least: int = 1) -> list[str]:
        keys = [row.key for number, row in enumerate(self._table.rows) if self._grid.item(number, _NAME).isSelected()]
        if len(keys) < least:
            raise DatasetDoctorError(_("Select a class first.") if least == 1 else _("Select two classes or more."))
        return keys

    def _edit(self, change: Callable[[], object], *, renumber: bool = False, said: str = "") -> None:
        selected, before = self._selected(0)[:1], deepcopy(self._table)
        try:
            change()
            if self._changes.in_scene:
                table, self._table = self._table, before  # it shows the change once the labels have it
                self._chosen = [table.row(key).name for key in selected]
                self._apply(table, renumber=renumber or _values(table) != _values(before), said=said)
            else:
                self._work.keep_class_table(self._table)
                self._changes.show(self._table)
                self._panel.changed()  # a copy that is being served is now out of date
        finally:
            self._fill(selected)
        self._add_hint(said)

    def _apply(self, table: ClassTable, *, renumber: bool, keep: bool = True, said: str = "") -> None:
        if table == self._table and keep and not renumber:
            return
        reclassing = Reclassing(self._work.checked.session, table, renumber=renumber)
        closing = _("This changes all loaded cases. No file is changed, and Undo takes it back.")
        if (lines := reclassing.questions) and not desktop.confirm("\n\n".join([*map(printable, lines), closing])):
            return
        self._work.viewer.clear_highlight()
        steps = self._changes.apply(self._table, table, reclassing, keep=keep)
        self._runner.start(_("Changing the classes"), steps, lambda _result: self._add_hint(said))

    def _add_hint(self, text: str) -> None:
        if text:
            widgets.say(self._hint, f"{text} {self._hint.text}".strip())

    def _make_contiguous(self) -> None:
        self._edit(self._table.make_contiguous, renumber=True)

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
        if self._changes.in_scene and (first := self._changes.first_table):
            self._apply(ClassTable.of(self._plan, first), renumber=True, keep=False)
        else:
            self._work.keep_class_table(None)
            self._draft()

    def _load(self) -> None:
        if path := desktop.ask_file(_("Load a class table"), _("Tables (*.json *.csv *.ctbl *.txt *.label)")):
            loaded, assumed = self._table.loaded_from(path, self._plan)
            self._edit(partial(setattr, self, "_table", loaded), renumber=True, said=" ".join(map(str, assumed)))

    def _save(self) -> None:
        if path := desktop.ask_new_file(_("Save the class table"), _("Class tables (*.json)"), "classes.json"):
            self._table.save(path if path.suffix.lower() == ".json" else path.with_name(f"{path.name}.json"))

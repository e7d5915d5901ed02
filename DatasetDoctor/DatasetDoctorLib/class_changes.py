"""Makes the loaded labels follow the class table.

The scene's own labels take its names and values, all at once. A folder's only show them, and its export applies them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import TYPE_CHECKING

from slicer.i18n import tr as _

from slicer_dataset_doctor.api.reclassing import Reclassing, can_reclass, closes_gaps
from slicer_dataset_doctor.api.session import ClassTable
from slicer_dataset_doctor.model.errors import DatasetDoctorError
from slicer_dataset_doctor.model.facts import LabelFacts
from slicer_dataset_doctor.model.finding import Finding
from slicer_dataset_doctor.model.labels import default_name
from slicer_dataset_doctor.model.loaded import VolumeData
from slicer_dataset_doctor.model.plan import Plan
from slicer_dataset_doctor.model.progress import Step, Work

from .scene import class_looks, shown_names
from .scene.link import Link
from .scene.segmentation_nodes import is_segmentation, name_of, segments_of

if TYPE_CHECKING:
    from .work import PanelWork


class ClassChanges:
    def __init__(self, work: PanelWork) -> None:
        self._work = work
        self._first: tuple[set[Link], ClassTable] | None = None  # some labels, and their classes before any change

    @property
    def in_scene(self) -> bool:
        return self._work.workspace is not None and can_reclass(self._work.workspace.session)

    def fixes(self, finding: Finding) -> bool:
        """Whether "Make contiguous" is its fix."""
        return self.in_scene and closes_gaps(finding)

    def _labels(self) -> Iterator[tuple[Link, LabelFacts]]:
        workspace = self._work.checked
        labels = (label for case in workspace.session.cases.values() for label in case.label_maps)
        return ((link, label) for label in labels if (link := workspace.loaded(label.path)))

    def table_of(self, plan: Plan) -> ClassTable:
        """Until it is changed, the scene's table has the scene's colours."""
        table, session = ClassTable.of(plan), self._work.checked.session
        if self.in_scene and session.class_table is None:
            for link, label in reversed(list(self._labels())):
                for key, color in class_looks.shown_colors(
                    link.node, label, session.diagnosis.expected.classes
                ).items():
                    table.recolor(key, color)
        return table

    def show(self, table: ClassTable) -> None:
        """Also in the cases of a folder that are loaded later."""
        self._work.links.class_table = table
        for link, label in self._labels():
            class_looks.show_classes(link.node, label, self._work.checked.session.diagnosis.expected.classes, table)

    @property
    def first_table(self) -> ClassTable | None:
        """The classes that are left, as they were before the first change."""
        known = self._first and not self._first[0].isdisjoint(link for link, _label in self._labels())
        return deepcopy(self._first[1]) if self._first and known else None

    def apply(self, before: ClassTable, table: ClassTable, reclassing: Reclassing, *, keep: bool) -> Work[None]:
        """All cases change or none does. Without `keep`, the table is the classes' own afterwards."""
        work, workspace = self._work, self._work.checked
        if not all(map(workspace.is_current, workspace.session.cases.values())):
            yield from work.refresh()
            raise DatasetDoctorError(_("The data has changed since the table was made. Look at it again."))
        first, restore_choices = self.first_table or self._with_stored_values(before), self._checkpoint_choices()
        restores = {link: _checkpoint(link, restore_choices) for link, _label in self._labels()}
        try:
            yield from self._write(reclassing)
            if declared := reclassing.declared:
                work.settings.set("labels", declared)
            yield from work.refresh()
            keys = reclassing.new_keys()
            table = reclassing.rekeyed(table, keys)
            work.keep_class_table(table if keep else None)
            self._first = set(restores), reclassing.rekeyed(first, keys)
            self.show(table)
        except BaseException:  # Cancel too
            for link, restore in restores.items():
                if link.node.GetScene():
                    restore()
            for _step in work.refresh() if work.workspace is workspace else ():
                pass
            raise
        work.fixer.record(restores)

    def _write(self, reclassing: Reclassing) -> Work[None]:
        cases = reclassing.cases
        for number, case in enumerate(cases):
            yield Step(_("Changing the classes"), number, len(cases))
            volumes = reclassing.volumes(case)
            for label in case.label_maps:
                link = self._work.checked.load(case, label.path)
                if is_segmentation(link.node):
                    _rename_segments(link, label, volumes[label.path], reclassing)
                link.write(volumes[label.path])

    def _with_stored_values(self, table: ClassTable) -> ClassTable:
        table = deepcopy(table)
        for entry in self._work.checked.session.diagnosis.expected.classes.classes:
            table.row(entry.name).name, table.row(entry.name).value = entry.name, entry.stored
        return table

    def _checkpoint_choices(self) -> Callable[[], None]:
        work, first, workspace = self._work, self._first, self._work.checked
        restore_table, labels = work.checkpoint_class_table(), work.settings.get("labels")
        declared = workspace.session.diagnosis.expected.classes.declared

        def restore() -> None:
            restore_table()
            self._first = first
            if declared:
                work.settings.set("labels", labels)

        return restore


def _checkpoint(link: Link, restore_choices: Callable[[], None]) -> Callable[[], None]:
    """Each label's brings the table back too, since any of them may have left the scene by then."""
    restores = (link.checkpoint(), class_looks.checkpoint(link.node), restore_choices)

    def restore() -> None:
        for own in restores:
            own()

    return restore


def _rename_segments(link: Link, label: LabelFacts, content: VolumeData, reclassing: Reclassing) -> None:
    """Writing matches segments by name, and each is to keep its id, its tags and whether it is visible."""
    new = {(label.path, own.layer, own.value): own.name for own in content.segments}
    keys = {class_looks.name_in_node(own): reclassing.successor(own.key) for own in label.segments}
    for segment in segments_of(link.node.GetSegmentation()):
        if (name := name_of(segment)) in keys:
            key = keys[name]
            shown_names.rename(segment, new.get(key, default_name(key[2])) if key else "")
    shown_names.set_meanings(link.node, {})

"""Auto3DSeg's task file, which names a datalist, its data root, the modality and the classes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..formats.stored_volume import normalised
from ..model.dataset import Dataset
from ..model.errors import DatasetDoctorError
from ..model.labels import LabelTable
from ..model.wording import did_you_mean
from ..tables.label_tables import called, table_from_json
from ..tables.text import lookup, read_json
from ..tables.yaml_text import read_yaml
from .datalist import from_datalist
from .inventory.tree import relative
from .lists.cleaned import with_notes
from .lists.entries import exists, tidy_path


def is_task(path: Path) -> bool:
    try:
        return isinstance(lookup(read_yaml(path).value, "datalist"), str)
    except DatasetDoctorError:
        return False


def from_task(path: Path, data_root: Path | None, split_column: str | None = None) -> Dataset:
    task, _, assumed = read_yaml(path)
    written, root = lookup(task, "datalist"), lookup(task, "dataroot")
    if not isinstance(written, str):
        hint = next(
            filter(None, (did_you_mean(key, ["datalist"]) for key in (task if isinstance(task, dict) else ()))), ""
        )
        raise DatasetDoctorError(f'{path}: it has no "datalist", so it is not an Auto3DSeg task.{hint}')
    # Auto3DSeg takes paths from the working directory, and a task that was moved has its list beside it.
    places = (path.parent / tidy_path(written), Path(tidy_path(written)), path.parent / Path(tidy_path(written)).name)
    datalist = normalised(next(filter(exists, places), places[0]))
    if data_root is None and isinstance(root, str) and exists(path.parent / tidy_path(root)):
        data_root = normalised(path.parent / tidy_path(root))
    parsed = read_json(datalist)
    dataset = with_notes(from_datalist(datalist, parsed, data_root, split_column), parsed.value, datalist)
    modality = lookup(task, "modality")
    further = lookup(task, "extra_modalities")
    modalities = (modality, *(further.values() if isinstance(further, dict) else ())) if modality else ()
    return replace(
        dataset.assuming(*assumed),
        layout="Auto3DSeg task",
        table=dataset.table or _classes(lookup(task, "class_names"), path),
        modalities=dataset.modalities or tuple(name for name in modalities if isinstance(name, str)),
        side_files=(*dataset.side_files, relative(path, dataset.root)),
    )


def _classes(names: Any, path: Path) -> LabelTable | None:
    if not isinstance(names, list) or not names:
        return None
    table = table_from_json(names, str(path))
    if regions := table.regions:
        # Nested regions are listed from the outside in, and each is predicted as the value that is its own.
        members = [set(values) for _, values in regions.members]
        own = [values.difference(*members[n + 1 :]) for n, values in enumerate(members)]
        order = tuple(map(min, own)) if all(own) else None
        table = replace(table, regions=replace(regions, class_order=order))
    return called(table, path.name)

"""Folders and .mrb bundles that Slicer saved. The scene says which volume each segmentation was drawn on."""

import posixpath
from collections import defaultdict
from dataclasses import replace

from ..formats import bundles
from ..formats.mrml import Node, read_scene
from ..formats.reading import Folder, stem_of
from ..model.alignment import EQUAL, EXACT
from ..model.dataset import Case, Dataset, PassedOver
from ..model.errors import UnreadableError
from .folders import cases_of, matches_in
from .inventory.tree import Tree, is_litter, relative
from .pairing.case_ids import with_unique_ids
from .pairing.peek import Grids


def recognise(tree: Tree) -> Dataset | None:
    scenes = [path for path in tree.files if path.lower().endswith((".mrml", bundles.ENDING))]
    return from_scenes(tree, scenes, tree.volumes) if scenes else None


def from_scenes(tree: Tree, scenes: list[str], volumes: tuple[str, ...] = ()) -> Dataset | None:
    cases: dict[tuple[str, ...], Case] = {}
    named: dict[str, None] = {}
    for scene in scenes:
        is_bundle = scene.lower().endswith(bundles.ENDING)
        name = posixpath.basename(scene if is_bundle else posixpath.dirname(scene) or scene).removesuffix(
            scene[scene.rfind(".") :]
        )
        try:
            nodes = _nodes(tree, scene, is_bundle=is_bundle)
        except (UnreadableError, OSError):
            cases[scene,] = Case(name, images=(scene,))  # reading it as a volume reports what is wrong
            continue
        named.update(dict.fromkeys(node.file for node in nodes))
        for case in _cases(nodes, name, Grids(Folder(tree.root))):
            cases.setdefault(case.files, case)
    if not cases:
        return None
    loose = cases_of(matches_in([path for path in volumes if path not in named], Folder(tree.root)))
    used = {path for case in cases.values() for path in case.files}
    # A file that lies beside a scene but is not in it is left over from an earlier save.
    folders = {posixpath.dirname(path) for path in used} - {""}
    stale = [
        case for case in loose if not (case.images and case.labels) and posixpath.dirname(case.files[0]) in folders
    ]
    unused = (*(path for path in named if path not in used), *(path for case in stale for path in case.files))
    reason = "neither a segmentation of the saved scene nor the volume that one was drawn on"
    return Dataset(
        tree.root,
        "Slicer scenes",
        with_unique_ids([*cases.values(), *(case for case in loose if case not in stale)]),
        side_files=tuple(scenes),
        passed_over=(PassedOver(reason, unused),) if unused else (),
    )


def _nodes(tree: Tree, scene: str, *, is_bundle: bool) -> list[Node]:
    if is_bundle:
        inside = [name for name in bundles.members(tree.root / scene) if name.lower().endswith(".mrml")]
        inside = [name for name in inside if not is_litter(posixpath.basename(name)) and ".." not in name.split("/")]
        if not inside:
            raise UnreadableError("The bundle holds no scene.")
        path = f"{scene}/{min(inside, key=len).lstrip('/')}"
    else:
        path = scene
    folder = (tree.root / path).parent
    nodes = [replace(node, file=relative(folder / node.file, tree.root)) for node in read_scene(tree.root / path)]
    if is_bundle and not all(node.file.startswith(f"{scene}/") for node in nodes):
        raise UnreadableError("The bundle's scene names a file outside the bundle.")
    return nodes


def _cases(nodes: list[Node], name: str, grids: Grids) -> list[Case]:
    volumes = {node.file: node for node in nodes if node.kind == "Volume"}
    # A label map beside a segmentation is an export of it, and may be out of date.
    drawings = [node for node in nodes if node.kind == "Segmentation"] or [
        node for node in nodes if node.kind != "Volume"
    ]
    drawn_on: dict[tuple[str, ...], list[Node]] = defaultdict(list)
    for drawing in drawings:
        files = [file for file, volume in volumes.items() if volume.id == drawing.source_volume]
        files = files or grids.fitting(drawing.file, volumes, EQUAL) or grids.fitting(drawing.file, volumes, EXACT)
        drawn_on[tuple(files or volumes)].append(drawing)
    if not drawings:
        drawn_on = {(file,): [] for file in volumes}
    return [
        Case(
            name if len(drawn_on) == 1 else f"{name}_{stem_of((images or (labels[0].file,))[0])}",
            images,
            tuple(label.file for label in labels),
            transformed=len({node.transforms for node in (*labels, *map(volumes.__getitem__, images))}) > 1,
            ambiguous=len(images) > 1 or len(labels) > 1,
            pairing_guessed=len(volumes) > 1
            and any(label.source_volume not in {volumes[file].id for file in images} for label in labels),
        )
        for images, labels in drawn_on.items()
    ]

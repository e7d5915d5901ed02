"""What the views and the scene hold, read with Slicer's own functions and none of the product's."""

import numpy as np
import slicer

MAGENTA, YELLOW, CYAN, ORANGE = (255, 0, 255), (255, 255, 0), (0, 255, 255), (255, 128, 0)


def pixels_of(view, color):
    """Rows and columns."""
    return np.nonzero((np.abs(view.pixels() - color) < 12).all(axis=2))


def assert_painted(window, mask, affine):
    """Every slice view is centred on one of these [i, j, k] voxels, and is magenta on them and nowhere else."""
    for view in window.slices:
        picture = view.pixels()
        rows, columns = (along.ravel() for along in np.indices(picture.shape[:2]))
        places = (view.ras_of(rows, columns) - affine[:3, 3]) @ np.linalg.inv(affine[:3, :3]).T
        voxels = np.round(places).astype(int)
        inside = ((voxels >= 0) & (voxels < mask.shape)).all(axis=1)
        faulty = np.zeros(len(rows), bool)
        faulty[inside] = mask[tuple(voxels[inside].T)]
        painted = (np.abs(picture - MAGENTA) < 12).all(axis=2).ravel()
        clear_of_edges = (np.abs(places - voxels) < 0.4).all(axis=1)
        centre = picture.shape[0] // 2 * picture.shape[1] + picture.shape[1] // 2
        assert faulty[centre] and painted[centre], f"The {view.orientation} view is not centred on the fault."
        assert not (painted & ~faulty & clear_of_edges).any(), f"The {view.orientation} view paints sound voxels."
        assert painted[faulty & clear_of_edges].mean() > 0.95  # the ring may cross another spot


def load_volume(path, **properties):
    return slicer.util.loadVolume(str(path), {"show": False, "singleFile": True, **properties})


def load_segmentation(path, **properties):
    return slicer.util.loadSegmentation(str(path), properties)


def segment(node, name, volume):
    """An [i, j, k] mask on the volume's grid."""
    id = node.GetSegmentation().GetSegmentIdBySegmentName(name)
    assert id, f"There is no segment {name}."
    return slicer.util.arrayFromSegmentBinaryLabelmap(node, id, volume).T > 0


def draw(node, name, volume, mask):
    id = node.GetSegmentation().GetSegmentIdBySegmentName(name) or node.GetSegmentation().AddEmptySegment("", name)
    slicer.util.updateSegmentBinaryLabelmapFromArray(np.ascontiguousarray(mask.T, np.uint8), node, id, volume)


def node_ids():
    scene = slicer.mrmlScene
    return {scene.GetNthNode(number).GetID() for number in range(scene.GetNumberOfNodes())}

"""Slicer's own reader is the authority on where a .seg.nrrd lies, above all in the layouts before 4.11."""

import json
import subprocess
import sys

import pytest

from slicer_dataset_doctor.formats.reading import Folder
from slicer_dataset_doctor.measure.case import CaseTask, measure_case
from slicer_dataset_doctor.model.dataset import Case

# In a process of its own, since the extension's tests set up the `slicer` module in theirs.
READER = """
import json, sys
import numpy as np, slicer, vtk
from vtk.util.numpy_support import vtk_to_numpy

def segments(path):
    scene = slicer.vtkMRMLScene()
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    storage = scene.AddNewNodeByClass("vtkMRMLSegmentationStorageNode")
    storage.SetFileName(path)
    storage.ReadData(node)
    for n in range(node.GetSegmentation().GetNumberOfSegments()):
        segment = node.GetSegmentation().GetNthSegment(n)
        image, to_world = segment.GetRepresentation("Binary labelmap"), vtk.vtkMatrix4x4()
        image.GetImageToWorldMatrix(to_world)
        voxels = vtk_to_numpy(image.GetPointData().GetScalars()).reshape(image.GetDimensions()[::-1]).T
        indices = np.argwhere(voxels == segment.GetLabelValue()) + image.GetExtent()[::2]
        yield len(indices), to_world.MultiplyPoint([*indices.mean(axis=0), 1])[:3]

print(json.dumps([list(segments(path)) for path in sys.argv[1:]]))
"""


@pytest.mark.slicer
def test_every_segment_has_the_size_and_place_that_slicer_gives_it(real_data):
    paths = sorted(real_data.glob("slicer*/*.seg.nrrd"))
    answer = subprocess.run([sys.executable, "-c", READER, *paths], capture_output=True, text=True, check=True)
    assert len(paths) == 11
    for path, segments in zip(paths, json.loads(answer.stdout.splitlines()[-1]), strict=True):
        [label] = measure_case(CaseTask(Folder(path.parent), Case("", labels=(path.name,)))).labels
        for segment, (count, centre) in zip(label.segments, segments, strict=True):
            assert (segment.count, label.grid.ras(segment.centre)) == (count, pytest.approx(centre, abs=1e-3)), (
                path.name
            )

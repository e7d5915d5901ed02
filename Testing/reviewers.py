"""Corrects labels as the panel does, without Slicer."""

from dataclasses import replace

import numpy as np

from builders import organs
from slicer_dataset_doctor.api.options import ReadingOptions
from slicer_dataset_doctor.api.session import Session
from slicer_dataset_doctor.model.loaded import VolumeData
from slicer_dataset_doctor.model.review import Status

LABEL = "labels/case_1.nii.gz"


def opened(path):
    return Session.checked(path, ReadingOptions())


def content(session, path):
    with session.folder.open(path) as volume:
        return VolumeData.of(volume.header, volume.load(), volume.header.grid)


def redraw(session, voxels, id="case_1", path=LABEL):
    before = content(session, path)
    after = replace(before, channels=[np.ascontiguousarray(voxels.T)])
    session.review.keep_hand_edit(id, path, before, after, session.version_of(path))
    session.check()


def smaller(depth=6):
    voxels = organs()
    voxels[:, :, :depth] = 0
    return voxels


def keep_working(src, id, rounds):
    session = opened(src)
    for number in range(rounds):
        session.review.decide({id: Status.NEEDS_WORK}, f"round {number}")
        redraw(session, smaller(5 + number % 3), id, f"labels/{id}.nii.gz")

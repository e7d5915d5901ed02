"""Limits that keep a damaged or hostile file from exhausting the machine. Real data is far below them."""

VOXELS = 2**32
SLICE_BYTES = 2**27
CHANNELS = 10_000
HEADER_BYTES = 2**24
SEGMENTS = 5_000
TEXT_FILE_BYTES = 2**27
NESTING = 64
BUNDLE_BYTES = 2**35
BUNDLE_MEMBERS = 20_000
DICOM_FRAMES = 1_000_000
INFLATED_DICOM_BYTES = 2**33
STRUCTURE_SET_BYTES = 2**30
CONTOURS_IN_A_SLICE = 2_000
CONTOUR_CROSSINGS = 2**24  # of one structure's outlines with rows of voxels

"""Private. Streamed readers and writers, one file for each format.

The usual readers hide damage: ITK turns NaN into 0, and neither it nor nibabel reads a compressed
stream as far as its checksum. So the voxels are read directly here.
"""

"""The Slicer module. `panel` is Qt, `scene` is MRML, and `jobs` runs without Slicer, in a child process."""

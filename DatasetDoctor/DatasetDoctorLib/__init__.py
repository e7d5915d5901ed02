"""The Slicer module: `panel` is Qt, and `scene` is MRML. It reaches the core only through `api` and `model`."""

"""Opens the panel and the views, for whoever works on the module. With --screenshots, redraws those in Resources/."""

import argparse

from . import open_window, start

parser = argparse.ArgumentParser("slicer_host", description=__doc__)
parser.add_argument("files", nargs="*", help="volumes and .seg.nrrd files to load into the scene")
parser.add_argument("--screenshots", action="store_true")
arguments = parser.parse_args()

if arguments.screenshots:
    window = start()
    from .screenshots import take_screenshots

    take_screenshots(window)
else:
    window = open_window()
    import slicer

    window.load_module()
    for file in arguments.files:
        (slicer.util.loadSegmentation if file.endswith(".seg.nrrd") else slicer.util.loadVolume)(file, {})
    window.application.exec()
    window.unload_module()

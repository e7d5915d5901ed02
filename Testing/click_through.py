"""Runs the module's self-test in desktop Slicer, and exits with its status. docs/testing.md has the command."""

import traceback

import slicer

try:
    from DatasetDoctorLib.self_test import click_through

    click_through(print)
except Exception:
    traceback.print_exc()
    slicer.util.exit(1)
else:
    print("Passed")
    slicer.util.exit(0)

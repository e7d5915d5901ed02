"""Runs test_main_job.py, and the tests of what differs on Windows, with Python for Windows."""

import pytest

from windows.wine import ROOT, windows_python


@pytest.mark.wine
def test_the_main_job_with_python_for_windows():
    tests = ("Testing/windows/test_main_job.py", "Testing/windows/test_shell.py")
    status, printed = windows_python("-m", "pytest", "-p", "no:cacheprovider", *tests, cwd=ROOT, timeout=900)
    assert (status, "platform win32" in printed, "skipped" in printed) == (0, True, False), printed[-6000:]

"""Runs test_main_job.py, and the tests of what differs on Windows, with Python for Windows."""

import pytest

from windows.wine import windows_python


@pytest.mark.wine
def test_the_main_job_with_python_for_windows():
    tests = ("Testing/windows/test_main_job.py", "Testing/windows/test_shell.py")
    process = windows_python("-m", "pytest", "-p", "no:cacheprovider", *tests)
    try:
        printed = process.communicate(timeout=600)[0].decode(errors="replace")
    finally:
        process.kill()
    assert (process.returncode, "platform win32" in printed, "skipped" in printed) == (0, True, False), printed[-6000:]

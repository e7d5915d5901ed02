"""What is printed can be pasted into the shell, and what is pasted from it is understood."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from builders import pairs
from slicer_dataset_doctor import check
from slicer_dataset_doctor.model.shell import pasted_path, quoted_for

WORDS = ["C:\\R&D\\data(1)", "C:\\my scans\\", "a,b;c", "$x", "it's", "a^b", "50%", "", "x|y>z", 'a "b"']


def test_this_systems_shell_gives_each_word_back(tmp_path):
    (script := tmp_path / "echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    line = quoted_for("cmd" if os.name == "nt" else "posix", sys.executable, str(script), *WORDS)
    assert json.loads(subprocess.run(line, shell=True, input=b"", capture_output=True).stdout) == WORDS


@pytest.mark.parametrize(
    ("shell", "word", "quoted"),
    [
        ("powershell", "C:\\R&D\\data(1)", '"C:\\R&D\\data(1)"'),
        ("powershell", "a,b", '"a,b"'),
        ("powershell", "\\\\server\\it's$\\scans", "'\\\\server\\it''s$\\scans'"),
        ("powershell", "C:\\scans", "C:\\scans"),
        ("cmd", "a%PATH%b", '"a"^%"PATH"^%"b"'),
    ],
)
def test_what_a_windows_shell_would_take_for_its_own_is_quoted(shell, word, quoted):
    assert quoted_for(shell, word) == quoted


def test_a_path_may_come_in_quotes(src):
    (table := pairs(src) / "classes.json").write_text('{"liver": 1, "spleen": 2}')
    assert "liver=1" in str(check(f' "{src}" ', labels=f'"{table}"'))
    assert pasted_path("'a b'") == Path("a b")
    assert pasted_path("a'") == Path("a'")

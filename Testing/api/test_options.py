"""Options are typed and spelt out, and a message keeps the settings that it means."""

import inspect
import pickle
import subprocess
import sys
from pathlib import Path

import click
import pytest

import slicer_dataset_doctor as doctor
from builders import found, run
from slicer_dataset_doctor.cli import main
from slicer_dataset_doctor.model.message import worded

JOBS = {
    "check": "check",
    "clean": "clean",
    "train_check": "train-check",
    "handoff": "handoff",
    "explain_log": "explain",
}


@pytest.mark.parametrize(("function", "command"), JOBS.items())
def test_every_flag_is_a_typed_keyword(function, command):
    parameters = inspect.signature(getattr(doctor, function)).parameters.values()
    keywords = {own.name: own for own in parameters if own.kind is own.KEYWORD_ONLY}
    flags = {own.name for own in main.get_command(None, command).params if isinstance(own, click.Option)}
    assert keywords.keys() - {"progress", "on_ready", "on_notice"} == flags - {"everything", "log", "markdown"}
    assert all(own.kind is not own.VAR_KEYWORD and "Option" not in str(own.annotation) for own in parameters)
    assert str(keywords["batch_size"]) == "batch_size: int | str | None = None"


def test_a_type_checker_knows_the_options(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import slicer_dataset_doctor as doctor\n"
        "doctor.clean('a', 'b', to='nnunet', patch=(96, 96, 64), allow_lossy=['segments-overlap']).left_out\n"
        "doctor.check('a', batch_size=[2])\n"
        "doctor.check('a', to='nnunet')\n"
    )
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", script]
    errors = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2]).stdout.splitlines()
    assert [line.split(":")[1] for line in errors if ": error" in line] == ["3", "4"], errors


def test_the_released_strings_stay_strings(src):
    document = doctor.check(doctor.demo(src), trainer="nnU-Net", modality="MRI").to_dict()
    texts = [document["modality"], *(finding["fix"]["summary"] for finding in document["findings"])]
    assert texts[0] == "mr" and {type(text) for text in texts} == {str}


def test_each_front_end_words_a_setting_and_a_name_that_looks_like_one_stays(src, out):
    summary = found(doctor.check(doctor.demo(src)), "label-out-of-range")[0].fix.summary
    assert summary == "Declare it with --labels, or make it background."
    assert worded(summary, lambda setting: f"<{setting.name}>") == "Declare it with <labels>, or make it background."
    with pytest.raises(doctor.DatasetDoctorError) as raised:
        doctor.clean(src, out, priority="--labels")
    message = pickle.loads(pickle.dumps(raised.value)).message
    assert worded(message, lambda setting: f"<{setting.name}>").startswith('<priority>: there is no class "--labels"')
    assert '--priority: there is no class "x"' in run("clean", src, out, "--priority", "x").stderr

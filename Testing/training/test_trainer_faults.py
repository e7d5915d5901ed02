"""`check --trainer` predicts what the real programs refuse or misread, `explain` traces it, and `clean` cures it."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pytest

from builders import found, save_json
from slicer_dataset_doctor import check, clean, explain_log
from training.support import HERE, last_json, python
from training.trainer_faults import FAULTS, STARTS_FROM, TWINS

pytestmark = pytest.mark.trainers

LAYOUTS = {"nnunet": "nnunet", "auto3dseg": "decathlon", "monailabel": "monailabel", "torchio": "decathlon"}
PREDICTED = [name for name, fault in FAULTS.items() if fault.program != "torchio"]


class Outcome(NamedTuple):
    folder: Path
    log: str
    made: dict | None


def start(program, folder):
    name = STARTS_FROM.get(program, "")
    return str(folder / name if (folder / name).exists() else folder.parent / name)


def trainer(variant):
    return {} if variant.program == "torchio" else {"trainer": variant.program}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """Of each dataset, and of the copy wherever a copy is the cure. One process takes them all."""
    home, folders = tmp_path_factory.mktemp("trainers"), {}
    for number, (name, variant) in enumerate((FAULTS | TWINS).items()):
        folders[name] = variant.program, variant.build(home / str(number))
        if name in FAULTS and has_safe_cure(variant, folders[name][1]):
            out = home / f"{number}-copy/nnUNet_raw/Dataset001_Copy"
            out.parent.mkdir(parents=True)
            assert clean(folders[name][1], out, to=LAYOUTS[variant.program], **variant.options).ok, name
            folders[f"copy of {name}"] = variant.program, out
    jobs = save_json(home / "jobs.json", [(program, start(program, folder)) for program, folder in folders.values()])
    # MONAI Label writes an index into its folder, and nnU-Net splits beside it. The checks must not see those.
    pristine = shutil.copytree(home, home.with_name("pristine"))
    results = last_json(python(HERE / "real_trainers.py", jobs, cwd=home))
    home.rename(home.with_name("used"))
    pristine.rename(home)
    return {name: Outcome(folder, **result) for (name, (_, folder)), result in zip(folders.items(), results)}


def has_safe_cure(fault, folder):
    if fault.program == "torchio":
        return fault.rule == "grid-mismatch" and check(folder).ok  # only the log shows it
    findings = found(check(folder, **trainer(fault), **fault.options), fault.rule)
    return fault.rule.startswith("trainer-") and {finding.fix.grade for finding in findings} == {"safe"}


def cases_of(findings):
    return tuple(sorted({id for finding in findings for id in finding.cases}))


@pytest.mark.parametrize("name", FAULTS)
def test_the_real_program_refuses_or_misreads_it(outcomes, name):
    fault, (_, log, made) = FAULTS[name], outcomes[name]
    assert (made is None) if fault.misread is None else (made and fault.misread(made)), log


@pytest.mark.parametrize("name", PREDICTED)
def test_check_predicts_it(outcomes, name):
    fault, folder = FAULTS[name], outcomes[name].folder
    report = check(folder, trainer=fault.program, **fault.options)
    findings = found(report, fault.rule)
    assert findings and cases_of(findings) == fault.cases, str(report)
    lenient = fault.misread or name.endswith(("another layout", "no datalist"))
    assert {finding.severity for finding in findings} <= ({"error", "warning"} if lenient else {"error"})
    assert {finding.rule for finding in report.findings if finding.rule.startswith("trainer-")} <= {fault.rule}
    assert not any(finding.rule.startswith("trainer-") for finding in check(folder, **fault.options).findings)


@pytest.mark.parametrize("name", [name for name, fault in FAULTS.items() if fault.logged])
def test_explain_traces_the_real_message(outcomes, name):
    fault, (folder, log, _) = FAULTS[name], outcomes[name]
    explanation = explain_log(log, folder, **fault.options)
    findings = found(explanation, fault.rule)
    assert findings and cases_of(findings) == fault.cases, str(explanation)


def test_the_copy_is_the_cure(outcomes):
    copies = {name: outcomes[f"copy of {name}"] for name in FAULTS if f"copy of {name}" in outcomes}
    assert len(copies) > len(FAULTS) / 3
    for name, (folder, log, made) in copies.items():
        assert made is not None, f"{name}\n{log}"
        assert not (FAULTS[name].misread and FAULTS[name].misread(made)), name
        report = check(folder, **trainer(FAULTS[name]))
        assert not [own for own in report.findings if own.rule.startswith("trainer-")], f"{name}\n{report}"


@pytest.mark.parametrize("name", TWINS)
def test_a_sound_twin_passes_both(outcomes, name):
    folder, log, made = outcomes[name]
    assert made is not None, log
    with patch.dict(
        os.environ, nnUNet_raw=str(folder.parent), nnUNet_preprocessed=str(folder.parents[1] / "nnUNet_preprocessed")
    ):
        report = check(folder, **trainer(TWINS[name]))
        assert not report.findings, str(report)
        explanation = explain_log(log, folder)
    assert explanation.ok and (explanation.error is None or explanation.meaning), str(explanation)

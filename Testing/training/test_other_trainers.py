"""Real Auto3DSeg and nnU-Net take what `clean` writes for them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from builders import load_json, organs, pairs, run
from training.support import last_json, python

pytestmark = pytest.mark.trainers

AUTO3DSEG = """
import json, sys, yaml
from monai.apps.auto3dseg import AutoRunner
runner = AutoRunner(work_dir="work", input=sys.argv[1], algo_gen=False, train=False, ensemble=False)
runner.set_analyze_params({"device": "cpu", "worker": 0})
runner.run()
summary = yaml.safe_load(open("work/datastats.yaml"))["stats_summary"]
print("\\n" + json.dumps([runner.num_fold, summary["n_cases"], summary["label_stats"]["labels"]]))
"""


def test_auto3dseg_accepts_the_task_and_analyses_it(src, out, tmp_path):
    result = run("clean", pairs(src, 4, label=organs(1, 5)), out, "--to", "decathlon")
    assert f"AutoRunner run --input {out / 'task.yaml'}" in result.stdout
    assert last_json(python("-c", AUTO3DSEG, out / "task.yaml", cwd=tmp_path)) == [4, 4, [0, 1, 2]]


def test_nnunet_verifies_and_plans_the_export(src, tmp_path):
    out = tmp_path / "raw/Dataset007_Organs"
    out.parent.mkdir()
    result = run("clean", pairs(src, 4, label=organs(1, 5)), out, "--to", "nnunet")
    program, *flags = result.stdout.splitlines()[-1].split()
    folders = {f"nnUNet_{name}": str(tmp_path / name) for name in ("raw", "preprocessed", "results")}
    command = [Path(sys.executable).with_name(program), *flags, "--no_pp", "-npfp", "1"]
    done = subprocess.run(command, env={**os.environ, **folders}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert "verify_dataset_integrity Done" in done.stdout
    planned = tmp_path / "preprocessed" / out.name
    assert "3d_fullres" in load_json(planned / "nnUNetPlans.json")["configurations"]
    splits = load_json(planned / "splits_final.json")
    assert sorted(id for split in splits for id in split["val"]) == [f"case_{n}" for n in range(4)]

"""`in_child`, with real processes."""

import os
import subprocess
import sys

import psutil
import pytest

from background_jobs import divide, echo_slowly, start_a_sleeper
from builders import running, wait_for
from slicer_dataset_doctor.api.background import Interim, JobFailedError, in_child
from slicer_dataset_doctor.model.progress import Step


def finish(work):
    try:
        while True:
            next(work)
    except StopIteration as end:
        return end.value


def test_large_arguments_interim_results_and_results_arrive_whole():
    data, early = os.urandom(20 << 20), []
    assert finish(in_child(echo_slowly, data, early=Interim(early.append))) == data[::-1]
    assert early == [data]


def test_a_bug_comes_with_its_traceback():
    with pytest.raises(JobFailedError, match="bug in DatasetDoctor") as raised:
        finish(in_child(divide, 1, by=0))
    assert "return number / by" in raised.value.details


def test_closing_ends_every_descendant():
    started = []
    work = in_child(start_a_sleeper, started=Interim(started.append))
    wait_for(lambda: next(work) == Step("Sleeping", 1, 2))
    family = [psutil.Process(started[0]), psutil.Process(started[0]).parent()]
    assert running(family) == family
    work.close()
    wait_for(lambda: not running(family))


def test_every_descendant_ends_when_the_caller_is_killed():
    script = """
from background_jobs import start_a_sleeper
from slicer_dataset_doctor.api.background import Interim, in_child
for step in in_child(start_a_sleeper, started=Interim(lambda pid: print(pid, flush=True))):
    pass
"""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    with psutil.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, env=environment) as caller:
        sleeper = int(caller.stdout.readline())
        family = caller.children(recursive=True)
        caller.kill()
    assert sleeper in [process.pid for process in family]
    wait_for(lambda: not running(family))

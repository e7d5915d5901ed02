"""Jobs for `in_child`. Its process imports them from here."""

import subprocess
import sys
import time


def start_a_sleeper(started, progress):
    sleeper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True)
    started(sleeper.pid)
    progress("Sleeping", 1, 2)
    sleeper.wait()


def echo_slowly(data, early, progress):
    print("Chatter on standard output")
    early(data)
    time.sleep(0.1)
    return data[::-1]


def divide(number, by, progress):
    return number / by

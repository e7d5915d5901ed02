"""A private X server, so that tests neither need a screen nor disturb one."""

import atexit
import os
import shutil
import subprocess


def own_display():
    if not shutil.which("Xvfb"):
        raise RuntimeError("Xvfb is not installed; .ci/install.d/slicer.sh lists the packages.")
    read, write = os.pipe()
    # With -terminate it ends with its last client, even if this process is killed.
    command = ["Xvfb", "-displayfd", str(write), "-screen", "0", "1600x1400x24", "-nolisten", "tcp", "-terminate"]
    server = subprocess.Popen(command, pass_fds=[write], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    os.close(write)
    with os.fdopen(read) as pipe:
        number = pipe.readline().strip()
    if not number:
        raise RuntimeError(f"Xvfb ended with status {server.wait()}.")
    atexit.register(lambda: server)  # keeps the handle, so that it is not reported as leaked
    os.environ.update(DISPLAY=f":{number}", QT_QPA_PLATFORM="xcb")

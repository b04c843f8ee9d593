"""Writes suites for tests, and starts, watches and ends their processes."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from support import RUNSHAPE

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
# Makes the file STARTED, then waits for as long as HOLD exists. A child that has left the session waits too.
GATE = r"""
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
int main(void) {
    if (!access("HOLD", F_OK)) {
        if (!fork())
            setsid();
        else
            close(creat("STARTED", 0600));
        for (int turn = 0; turn < 6000 && !access("HOLD", F_OK); turn++)
            usleep(50000);
    }
}
"""


def write_suite(folder, workloads, head=""):
    """`workloads` has the settings of each, by name."""
    lines = [head, "[defaults]", 'detail = "code"', "interval = 100_000"]
    for name, settings in workloads.items():
        lines.append("[[workload]]")
        for key, value in {"name": name, **settings}.items():
            text = json.dumps(value, default=str)
            lines.append(f"{key} = {text.replace(': ', ' = ') if isinstance(value, dict) else text}")
    (folder / "suite.toml").write_text("\n".join(lines))
    return folder / "suite.toml"


def statuses(output):
    summary = json.loads((output / "summary.json").read_text())
    return {each["name"]: each["status"] for each in summary["workloads"]}


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.1)
    return found


def working_in(folder):
    """The live processes whose working folder is within `folder`."""
    found = []
    for pid in psutil.pids():
        with suppress(OSError):
            if Path(f"/proc/{pid}/cwd").readlink().is_relative_to(folder) and pid != os.getpid():
                found.append(pid)
    return found


@contextmanager
def started(*command, **settings):
    with subprocess.Popen(list(map(str, command)), text=True, **settings) as process:
        try:
            yield process
        finally:
            process.kill()


def started_suite(*arguments, **settings):
    return started(
        *RUNSHAPE, "suite", *arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **settings
    )


@contextmanager
def scheduler(folder):
    file = folder / "scheduler.json"
    command = (sys.executable, "-m", "dask", "scheduler", *LOOPBACK, "--port=0", "--scheduler-file", file)
    with started(*command, stderr=subprocess.DEVNULL) as process:
        until(lambda: file.exists() and file.read_text().strip().endswith("}"))
        yield process, json.loads(file.read_text())["address"]


def worker(address, **variables):
    command = (sys.executable, "-m", "dask", "worker", address, *LOOPBACK, "--nthreads=1", "--no-nanny")
    return started(
        *command, stderr=subprocess.DEVNULL, env={**os.environ, "ONLY_ON_THE_WORKER": "1" * 999, **variables}
    )

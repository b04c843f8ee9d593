"""Cuts checkpoints of small programs, and runs them."""

import subprocess
from pathlib import Path

import pytest
from support import IS_X86

import runshape

ON_OTHER_MACHINES = "only for x86-64"


def recorded(*command, interval=20_000, **settings):
    return runshape.record(command, "recording", interval=interval, detail="code", force=True, **settings)


def checkpoints(**settings):
    """Of the recording. On arm64 there are none, so there it checks the refusal and gives none."""
    if IS_X86:
        return runshape.cut("recording", "regions", format="elf", force=True, **settings).regions
    assert is_refused(ON_OTHER_MACHINES, start=0)
    return ()


def is_refused(cause, **settings):
    with pytest.raises(runshape.RunshapeError, match=cause if IS_X86 else ON_OTHER_MACHINES):
        runshape.cut("recording", "regions", format="elf", **settings)
    return not Path("regions").exists()


def path_of(region):
    return Path("regions", region.file).resolve()


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=120, env={"PATH": "/usr/bin:/bin"})


def assert_ends_as_recorded(region, qemu_cpu="max"):
    for runner in ([], ["qemu-x86_64", "-cpu", qemu_cpu]):
        done = run(*runner, path_of(region))
        assert (done.returncode, done.stdout, done.stderr) == (0, "", ""), (runner, region)

"""Locks, Ctrl-C and kills, here and on a real Dask cluster on loopback."""

import signal
import subprocess
from pathlib import Path

import pytest
from simulators import cycles_of, printed_by, statuses_of, true_cycles, write_champsim, write_script
from suites import scheduler, started, until, worker, working_in
from support import RUNSHAPE

import runshape
from runshape.simulation.running.saved import load_results

# Interval 3 waits for as long as HOLD exists, beside a child that has left the session.
HELD = """#!/bin/sh
if [ $1 = 3 ] && [ -e "$HERE/HOLD" ]; then
    setsid sleep 600 &
    touch "$HERE/STARTED"
    wait
fi
echo $1
"""
COMMAND = "./held {interval}"


@pytest.fixture(autouse=True)
def held(here, monkeypatch):
    write_script(here / "held", HELD)
    monkeypatch.setenv("HERE", str(here))
    Path("HOLD").touch()


def stop_midway(here, number, *more):
    """Returns what it said. The longer region, 8, starts first."""
    command = (*RUNSHAPE, "simulate", "regions", "--command", COMMAND, "-o", "base", "-j1", *more)
    # In a script's background job, Ctrl-C is ignored.
    heeding = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with started(*command, stderr=subprocess.PIPE, **heeding) as process:
        until(lambda: Path("STARTED").exists() or process.poll() is not None)
        with pytest.raises(runshape.RunshapeError, match=f"Another runshape .process {process.pid} "):
            runshape.simulate("regions", "base", command=COMMAND)
        process.send_signal(number)
        said = process.communicate(timeout=120)[1]
    assert process.returncode == (130 if number == signal.SIGINT else -number), said
    until(lambda: not working_in(here / "base"), 60)
    Path("HOLD").unlink()
    return said


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stop_ends_the_simulators_and_keeps_what_is_finished(here, number):
    said = stop_midway(here, number)
    if number == signal.SIGINT:
        assert "Finished and kept: 1 of 2 regions" in said
        assert statuses_of(load_results("base")) == ["pending", "ok"]
    result = runshape.simulate("regions", "base", command=COMMAND)
    assert (statuses_of(result), printed_by(result)) == (["ok", "cached"], ["3\n", "8\n"])
    assert not list(Path("base/.simulate").iterdir())


def test_on_a_cluster(here, tmp_path):
    write_champsim(here / "champsim")
    with scheduler(tmp_path) as (_, address):
        with pytest.raises(runshape.RunshapeError, match="no workers"):
            runshape.simulate("regions", "design", champsim="champsim", scheduler=address, wait=0)
        with worker(address, HERE="elsewhere"):
            result = runshape.simulate("regions", "design", champsim="champsim", scheduler=address)
            assert cycles_of(result) == true_cycles("regions")
            stop_midway(here, signal.SIGINT, "--scheduler", address)
    assert statuses_of(runshape.simulate("regions", "base", command=COMMAND)) == ["ok", "cached"]

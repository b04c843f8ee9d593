"""Real Dask schedulers and workers, on loopback. Only the batch systems' own commands are mocks."""

import json
import os
import socket
from contextlib import ExitStack, suppress

import psutil
import pytest
from suites import GATE, scheduler, started_suite, statuses, until, worker, working_in, write_suite
from support import build, cli, refusal

import runshape

TRUE = {"true": {"command": ["true"]}}
CLUSTER = """
[cluster]
kind = "{kind}"
jobs = 2
memory = "2GB"
nanny = false
scheduler_options = {{ host = "127.0.0.1" }}
worker_extra_args = ["--host", "127.0.0.1"]
{more}
"""
# Keeps the job script, runs it, and prints a number for the job.
SUBMIT = """#!/bin/sh
cd "$(dirname "$0")"
cp "$1" $$.job
sh $$.job >$$.log 2>&1 &
echo "Submitted batch job $$"
"""
CANCEL = """#!/bin/sh
cd "$(dirname "$0")"
touch $1.cancelled
"""


def install(folder, monkeypatch, **scripts):
    (folder / "bin").mkdir()
    for name, text in scripts.items():
        (folder / "bin" / name).write_text(text)
        (folder / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}/bin:{os.environ['PATH']}")
    return folder / "bin"


def test_two_workers_give_the_local_results_and_survive_kills(tmp_path):
    build(tmp_path, GATE)
    (tmp_path / "in").write_text("".join(f"{number * 7919 % 1000}\n" for number in range(3000)))
    workloads = {
        "gzip": {"command": ["gzip"], "stdin": "in", "detail": "memory"},
        "held": {"command": ["./program"]},
    }
    path, out, gate = write_suite(tmp_path, workloads), tmp_path / "out", tmp_path / "STARTED"
    cli("suite", path, "-o", tmp_path / "local")
    (tmp_path / "HOLD").touch()
    with scheduler(tmp_path) as (server, address), ExitStack() as stack:
        arguments = (path, "-o", out, "--scheduler", address)
        assert "has had no workers for 0 s" in cli("suite", *arguments, "--wait=0", status=1).stderr
        (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['runshape'] = None")
        with worker(address, PYTHONPATH=str(tmp_path)):
            assert "installed on every worker?" in cli("suite", *arguments, status=1).stderr
        workers = [stack.enter_context(worker(address)) for _ in range(2)]
        with started_suite(*arguments) as suite:
            until(lambda: gate.exists() and (out / "gzip").exists())
            suite.kill()
        until(lambda: not working_in(tmp_path), 60)

        gate.unlink()
        with started_suite(*arguments) as suite:
            until(gate.exists)
            gate.unlink()
            first = working_in(tmp_path)
            next(each for each in workers if psutil.Process(each.pid).children()).kill()
            until(lambda: gate.exists() and not set(first) & set(working_in(tmp_path)))
            (tmp_path / "HOLD").unlink()
            assert suite.wait(180) == 0, suite.stderr.read()
        assert statuses(out) == {"gzip": "cached", "held": "ok"}

        (tmp_path / "HOLD").touch()
        with started_suite(path, "-o", tmp_path / "lost", "--scheduler", address) as suite:
            assert suite.stderr.readline().startswith("Running")
            server.kill()
            said = suite.communicate(timeout=180)[1]
        assert (suite.returncode, "was lost" in said, "Traceback" in said) == (1, True, False), said

    for name in ("phases.json", "points.simpoints", "points.weights", "stdout.log"):
        assert (out / "gzip" / name).read_bytes() == (tmp_path / "local/gzip" / name).read_bytes()
    there, here = (json.loads((folder / "summary.json").read_text()) for folder in (out, tmp_path / "local"))
    assert there["workloads"][0]["figures"] == here["workloads"][0]["figures"]


def test_a_scheduler_that_cannot_be_reached(tmp_path, monkeypatch):
    monkeypatch.setattr("runshape.base.jobs.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (
            f"tcp://127.0.0.1:{closed.getsockname()[1]}",
            "tcp://127.0.0.1:x",
            "no://127.0.0.1:1",
        ):
            with pytest.raises(runshape.RunshapeError, match="Cannot reach a Dask scheduler"):
                runshape.run_suite(write_suite(tmp_path, TRUE), tmp_path / "out", scheduler=address)


def test_without_the_extra_it_gives_the_install_command(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules.update(dask=None, distributed=None)")
    path = write_suite(tmp_path, TRUE, CLUSTER.format(kind="slurm", more=""))
    arguments, env = ("suite", path, "-o", tmp_path / "out"), {**os.environ, "PYTHONPATH": str(tmp_path)}
    for more in ((), ("--scheduler", "tcp://127.0.0.1:1")):
        assert "pip install 'runshape[cluster]'" in refusal(*arguments, *more, env=env)
    cli(*arguments, "--local", env=env)


def test_slurm_jobs_are_submitted_replaced_and_cancelled(tmp_path, monkeypatch):
    mocks = install(tmp_path, monkeypatch, sbatch=SUBMIT, scancel=CANCEL)
    monkeypatch.setenv("DASK_DISTRIBUTED__DEPLOY__LOST_WORKER_TIMEOUT", "1s")
    (tmp_path / "work").mkdir()
    build(tmp_path / "work", GATE)
    (tmp_path / "work/HOLD").touch()
    head = CLUSTER.format(kind="slurm", more='queue = "long"\nwalltime = "12:00:00"')
    path = write_suite(tmp_path, {"held": {"command": ["./program"], "cwd": "work"}}, head)

    def workers():
        jobs = [psutil.Process(pid) for pid in working_in(mocks)]
        return [each for each in jobs if "distributed.cli.dask_worker" in each.cmdline()]

    try:
        with started_suite(path, "-o", tmp_path / "out") as suite:
            until(lambda: (tmp_path / "work/STARTED").exists() or suite.poll() is not None)
            assert suite.poll() is None, suite.stderr.read()
            (first,) = workers()
            sockets = [*psutil.Process(suite.pid).net_connections(), *first.net_connections()]
            assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
            first.kill()
            until(lambda: not working_in(tmp_path / "work"))
            (tmp_path / "work/HOLD").unlink()
            assert suite.wait(180) == 0, suite.stderr.read()
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in workers():
                each.kill()
    assert statuses(tmp_path / "out") == {"held": "ok"}
    scripts = list(mocks.glob("*.job"))
    assert [script.with_suffix(".cancelled").exists() for script in scripts] == [True, True]
    assert all(
        part in scripts[0].read_text() for part in ("#SBATCH -p long", "#SBATCH -t 12:00:00", "tls://")
    )


@pytest.mark.parametrize(
    ("kind", "more", "submit", "cancel", "reply", "directive"),
    [
        ("pbs", 'queue = "long"', "qsub", "qdel", "$$.head", "#PBS -q long"),
        (
            "htcondor",
            'disk = "1GB"',
            "condor_submit",
            "condor_rm",
            "1 job(s) submitted to cluster $$.",
            "RequestDisk",
        ),
    ],
)
def test_jobs_that_never_start_are_cancelled(
    tmp_path, monkeypatch, kind, more, submit, cancel, reply, directive
):
    queues = f'#!/bin/sh\ncp "$1" "$(dirname "$0")/$$.job"\necho "{reply}"\n'
    mocks = install(tmp_path, monkeypatch, **{submit: queues, cancel: CANCEL})
    path = write_suite(tmp_path, dict.fromkeys("abc", TRUE["true"]), CLUSTER.format(kind=kind, more=more))
    with pytest.raises(runshape.RunshapeError, match="no workers"):
        runshape.run_suite(path, tmp_path / "out", wait=0)
    assert [directive in script.read_text() for script in mocks.glob("*.job")] == [True, True]
    assert len(list(mocks.glob("*.cancelled"))) == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("jobs", "jobs", "refused a job: invalid partition"),
        ("jobs", "wall_time", "Did you mean walltime"),
        ('memory = "2GB"', "", "has no memory"),
        ('"2GB"', '"plenty"', "cannot be used"),
        ('["--host", "127.0.0.1"]', '"--host"', "must be a list"),
    ],
)
def test_bad_cluster_settings(tmp_path, monkeypatch, old, new, message):
    install(tmp_path, monkeypatch, sbatch="#!/bin/sh\necho invalid partition >&2\nexit 1\n", scancel=CANCEL)
    path = write_suite(tmp_path, TRUE, CLUSTER.format(kind="slurm", more="").replace(old, new))
    with pytest.raises(runshape.RunshapeError, match=message):
        runshape.run_suite(path, tmp_path / "out")

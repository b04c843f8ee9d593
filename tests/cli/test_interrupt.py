"""Ctrl-C. The work that is interrupted here would never end, so no test depends on speed."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from support import RUNSHAPE, TESTS, build

from runshape.io.files import write_together
from runshape.runs.recording.files import LOCK_NAME

PATIENCE_SECONDS = 60
STUCK = """#include <signal.h>
#include <stdio.h>
#include <unistd.h>
void stuck(void) { dprintf(1, "%d\\n", getpid()); for (;;) pause(); }
int main(void) { signal(SIGINT, SIG_IGN); signal(SIGTERM, SIG_IGN); stuck(); }
"""
# The real command, with one function replaced by work that leaves all kinds of things lying about.
WITH_STUCK_WORK = """
import ctypes, importlib, subprocess, sys, tempfile
from concurrent.futures import ThreadPoolExecutor
from runshape.base.isolation import run_isolated
from runshape.cli.start import start
from runshape.io.files import atomic_output

program, library, home, name, how = sys.argv[1:6]
del sys.argv[1:6]
holding_lock, without_lock = ctypes.PyDLL(library).stuck, ctypes.CDLL(library).stuck

def in_python():
    print(0, flush=True)
    while True:
        pass

def in_thread():
    with ThreadPoolExecutor() as pool:
        pool.submit(without_lock).result()

def in_worker():
    list(run_isolated(lambda _: (tempfile.mkdtemp(), holding_lock()), [0], 1))

def as_another_error():
    try:
        in_python()
    except KeyboardInterrupt as error:
        raise ImportError from error

def lost_in_a_callback():
    ctypes.CFUNCTYPE(None)(in_python)()
    ctypes.CDLL(None).pause()

def work(*_, **__):
    with atomic_output("result") as file, tempfile.TemporaryDirectory(), tempfile.NamedTemporaryFile():
        file.write(b"half")
        file.flush()
        shell = subprocess.Popen(["sh", "-c", 'setsid "$0" & wait', program], stdout=subprocess.PIPE)
        print(int(shell.stdout.readline()), flush=True)
        globals()[how]()

setattr(importlib.import_module(home), name, work)
start()
"""


@pytest.fixture(scope="module")
def stuck(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stuck")
    return build(folder, STUCK), build(folder, STUCK, "-shared", "-fPIC", name="library")


@pytest.fixture
def started(tmp_path):
    """Starts a command as a terminal's job, in `tmp_path`, which takes its temporary files too."""
    processes = []

    def start(*command, sigint=signal.SIG_DFL, **settings):
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=tmp_path,
            env={**os.environ, "TMPDIR": str(tmp_path), "TERM": "xterm"},
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, sigint),
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **settings},
        )
        processes.append(process)
        return process

    yield start
    for process in processes:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def with_stuck_work(stuck, how, *arguments, replaced=("runshape", "infer")):
    return sys.executable, "-c", WITH_STUCK_WORK, *stuck, *replaced, how, *arguments


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def check_stops(process, send, pids=()):
    send(process.pid, signal.SIGINT)
    status = process.wait(PATIENCE_SECONDS)
    left = list(filter(is_running, pids))
    for pid in left:
        os.kill(pid, signal.SIGKILL)
    assert (status, left) == (130, [])
    # Its pipes end only once nothing that it started holds them.
    assert process.communicate(timeout=PATIENCE_SECONDS)[1] == "runshape: Interrupted.\n"


@pytest.mark.parametrize(
    ("how", "send"),
    [
        ("holding_lock", os.killpg),
        ("without_lock", os.kill),
        ("in_python", os.kill),
        ("in_thread", os.killpg),
        ("in_worker", os.killpg),
        ("in_worker", os.kill),
        ("as_another_error", os.kill),
        ("lost_in_a_callback", os.kill),
    ],
)
def test_it_stops_and_leaves_nothing(stuck, started, tmp_path, how, send):
    (tmp_path / "result").write_text("old")
    process = started(*with_stuck_work(stuck, how, "infer", "in", "-o", "result"))
    pids = [int(process.stdout.readline()) for _ in range(2)]
    assert len(list(tmp_path.iterdir())) >= 4
    check_stops(process, send, pids)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("result", "old")]


def test_run_stops_in_its_analysis_and_keeps_the_recording(stuck, started, tmp_path):
    words = ("run", "-o", "out", "--detail", "code", "--", "true")
    process = started(
        *with_stuck_work(stuck, "holding_lock", *words, replaced=("runshape.run", "analyse_into"))
    )
    check_stops(process, os.killpg, [int(process.stdout.readline()) for _ in range(2)])
    assert [str(path.relative_to(tmp_path)) for path in (*tmp_path.glob("*"), *tmp_path.glob("*/*"))] == [
        "out",
        "out/recording",
    ]
    assert not (tmp_path / "out/recording" / LOCK_NAME).exists()


def test_a_recorded_program_may_take_its_time_to_stop(started):
    script = "trap 'sleep 1; exit 7' INT; echo; while :; do sleep 0.1; done"
    process = started(*RUNSHAPE, "record", "-o", "out", "--detail", "code", "--", "sh", "-c", script)
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE_SECONDS) == 7


def test_loops_stops_the_program_that_it_runs(started, tmp_path):
    (tmp_path / "a.c").write_text(STUCK.replace("stuck(); }", "if (!fork()) stuck(); for (;;) pause(); }"))
    process = started(*RUNSHAPE, "loops", "a.c", "--run", "", "-o", "loops.json")
    check_stops(process, os.kill, [int(process.stderr.readline())])
    assert [path.name for path in tmp_path.iterdir()] == ["a.c"]


def test_a_child_from_the_shell_is_spared_and_the_cursor_is_shown(stuck, started):
    ours, theirs = pty.openpty()
    command = with_stuck_work(stuck, "holding_lock", "infer", "in", "-o", "result")
    process = started("sh", "-c", 'sleep 600 & echo $!; exec "$@"', "sh", *command, stderr=theirs)
    inherited, *_ = [int(process.stdout.readline()) for _ in range(3)]
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE_SECONDS) == 130
    assert is_running(inherited)
    os.kill(inherited, signal.SIGKILL)
    assert os.read(ours, 1000).endswith(b"\x1b[?25hrunshape: Interrupted.\r\n")


@pytest.mark.parametrize(("sigint", "status"), [(signal.SIG_DFL, 130), (signal.SIG_IGN, 0)])
def test_while_it_waits_for_input_unless_the_signal_is_ignored(started, tmp_path, sigint, status):
    os.mkfifo(tmp_path / "pipe")
    process = started(*RUNSHAPE, "simpoint", "-loadFVFile", "pipe", "-k", 2, sigint=sigint)
    with (tmp_path / "pipe").open("wb", buffering=0) as pipe:
        pipe.write((TESTS / "data/bbv/clean.bb").read_bytes())
        process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE_SECONDS) == status


def test_files_that_belong_together_are_not_left_mixed(tmp_path, monkeypatch):
    replace = Path.replace

    def interrupted(partial, target):
        monkeypatch.undo()
        replace(partial, target)
        raise KeyboardInterrupt

    for name in "ab":
        (tmp_path / name).write_text("old")
    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_together([(tmp_path / name, "new") for name in "ab"])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new", "new"]

"""A recording holds every process of its run and no other, or says that it does not."""

import json
import os
import shlex
import shutil
import stat
import subprocess

import pytest
from recordings import function_instructions, record, totals
from support import RUNSHAPE, build, cli

import runshape
from runshape.engines import journal
from runshape.io.chunks import ChunkReader, encode_chunk
from runshape.runs.recording.files import RECORDING
from runshape.runs.recording.folder import Recording

pytestmark = pytest.mark.usefixtures("engine")

IS_ROOT = os.getuid() == 0
PRELUDE = r"""
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
__attribute__((noipa)) void work(long n) { for (volatile long i = 0; i < n; i++); }
static int reap(void) { int status; return wait(&status) < 0 || status; }
"""


def program(folder, body):
    return build(folder, f"{PRELUDE} int main(int argc, char **argv) {{ {body} }}", "-static")


def work_done(recording):
    return [function_instructions(totals(recording, each.index))["work"] for each in recording.info.streams]


def names_in(folder):
    return {path.name for path in folder.iterdir() if path.suffix != ".process"}


def test_a_child_that_may_not_write_to_the_folder_is_recorded(tmp_path):
    """Root gives up its rights. Any other user takes them from the folder."""
    lose_rights = "setuid(65534)" if IS_ROOT else 'chmod("recording", 0500)'
    body = f"""work(90000);
        if ({lose_rights} || creat("recording/probe", 0600) >= 0) return 9;
        if (!fork()) {{
            if (!fork()) return work(90000), 0;
            return work(90000), puts("worker done"), reap();
        }}
        int failed = reap();
        chmod("recording", 0700);
        return failed;"""
    done = cli("record", "-o", "recording", "--interval=100k", "--", program(tmp_path, body), cwd=tmp_path)
    recording = Recording(tmp_path / "recording")
    assert (done.stdout, recording.info.warnings) == ("worker done\n", ())
    first, *children = work_done(recording)
    assert children == [first, first]
    assert first > 90_000
    assert names_in(recording.folder) == {"run", "run.private"}


def test_an_exec_without_rights_runs_and_is_recorded_or_reported(tmp_path):
    """Whether another user may run the recorder depends on where it is installed."""
    lose_rights = "setuid(65534)" if IS_ROOT else 'chmod("recording", 0500)'
    body = f"""if ({lose_rights}) return 9;
        if (!fork()) return execl("/bin/echo", "echo", "worker done", NULL);
        int failed = reap();
        chmod("recording", 0700);
        return failed;"""
    done = cli("record", "-o", "recording", "--", program(tmp_path, body), cwd=tmp_path)
    info = runshape.info(tmp_path / "recording")
    assert done.stdout == "worker done\n"
    assert info.complete == (info.streams[-1].command[0] == "/bin/echo")
    assert info.complete or (IS_ROOT and "cannot follow an exec" in done.stderr)


def test_after_a_chroot(tmp_path):
    """Where the user may not chroot, the folder is hidden from the child by moving it for a while."""
    body = """if (argc > 1) return puts("ran"), 0;
        int is_jailed = !chroot(".");
        if (!is_jailed && rename("recording", "hidden")) return 9;
        if (!fork()) return work(5000), 0;
        if (reap() || (!is_jailed && rename("hidden", "recording"))) return 8;
        if (is_jailed) execl("/program", "program", "again", NULL);
        return is_jailed;"""
    done = cli("record", "-o", "recording", "--", program(tmp_path, body), cwd=tmp_path)
    recording = Recording(tmp_path / "recording")
    assert work_done(recording)[1] > 5000
    was_jailed = done.stdout == "ran\n"
    assert recording.info.complete != was_jailed
    assert ("after a chroot" in done.stderr) == was_jailed


def test_a_setuid_child_runs_unrecorded_and_sees_none_of_our_files(tmp_path):
    shutil.copy("/bin/ls", tmp_path / "ls")
    (tmp_path / "ls").chmod(0o4755)
    done = cli("record", "-o", "out", "--", "sh", "-c", "./ls -l /proc/self/fd/", cwd=tmp_path)
    assert " 1 -> " in done.stdout
    assert str(tmp_path / "out") not in done.stdout
    assert "setuid" in done.stderr
    assert not runshape.info(tmp_path / "out").complete


def test_umask_closed_descriptors_and_every_way_to_start_a_child(tmp_path):
    body = """if (argc > 1) return work(100), open("/dev/null", O_RDONLY) || dup(0) != 1 || dup(0) != 2
            || dup(0) != 3 || dup(0) != 4;
        umask(0177), chdir("/"), close_range(0, ~0u, 0);
        char *again[] = {argv[0], "again", NULL};
        pid_t pid;
        if (posix_spawn(&pid, argv[0], NULL, NULL, again, environ) || reap()) return 1;
        if (!vfork()) execv(argv[0], again);
        if (reap()) return 2;
        umask(0777);
        if (!fork()) return 0;
        return reap();"""
    recording = record(tmp_path, program(tmp_path, body))
    assert (recording.info.exit_status, recording.info.warnings, len(recording.processes)) == (0, (), 6)
    shared = [path for path in recording.folder.iterdir() if path.name != "run.private"]
    assert len({stat.S_IMODE(path.stat().st_mode) for path in shared}) == 1


@pytest.fixture(scope="module")
def twice(tmp_path_factory):
    folder = tmp_path_factory.mktemp("twice")
    command = ("sh", "-c", "seq 20000 | sort -n | wc -l")
    return [record(folder, *command, name=name, interval=100_000) for name in ("first", "second")]


@pytest.fixture
def copy(twice, tmp_path):
    return shutil.copytree(twice[0].folder, tmp_path / "copy")


def test_every_process_file_is_missed(twice, copy):
    assert runshape.info(copy).warnings == ()
    for process in twice[0].processes:
        (copy / process.path.name).unlink()
        info = runshape.info(copy)
        assert not info.complete
        assert f"process {process.pid} ({process.command[0]}) is missing" in info.warnings[0]
        shutil.copy(process.path, copy)
    for path in copy.glob(f"{twice[0].stream().info.pid}-*.process"):
        path.unlink()
    assert "incomplete" in cli("info", copy).stdout


def test_files_of_another_run_and_second_copies_are_left_out(twice, copy):
    ours, theirs = (each.stream().process.path for each in twice)
    for source, name in ((theirs, "1-0.process"), (ours, "99999999-0.process")):
        shutil.copy(source, copy / name)
        info = runshape.info(copy)
        assert (info.complete, info.instructions) == (False, twice[0].info.instructions)
        assert name in info.warnings[0]
        (copy / name).unlink()
    shutil.copy(theirs, copy / ours.name)
    assert ["mixed" in each or "missing" in each for each in runshape.info(copy).warnings] == [True, True]


def test_a_child_that_died_before_it_could_announce_itself(twice, copy):
    child = twice[0].processes[1]
    chunks = list(ChunkReader(copy / "run", RECORDING))
    born = [chunk for chunk in chunks if chunk.tag == b"BORN"]
    kept = [encode_chunk(chunk.tag, chunk.payload) for chunk in chunks if chunk is not born[1]]
    (copy / "run").write_bytes(RECORDING.header() + b"".join(kept))
    (copy / child.path.name).unlink()
    assert any("nothing of 1 child of" in each for each in runshape.info(copy).warnings)


def test_a_killed_child_and_a_file_deleted_during_the_run(tmp_path):
    body = """pid_t child = fork();
        if (!child) for (;;) pause();
        kill(child, SIGKILL), wait(0);"""
    info = record(tmp_path, program(tmp_path, body)).info
    assert (info.exit_status, info.complete) == (0, False)
    assert "killed" in info.warnings[0]
    info = record(tmp_path, "sh", "-c", "/bin/true & wait; rm out/$!-*", name="out", cwd=tmp_path).info
    assert "is missing" in info.warnings[0]


def test_a_pid_that_comes_again_does_not_stand_for_an_exec(tmp_path):
    """Each namespace has a pid 1. Where none can be made, the pids differ, and the result is the same."""
    shutil.copy("/bin/true", tmp_path / "setuid")
    (tmp_path / "setuid").chmod(0o4755)
    body = """for (int turn = 0; turn < 2; turn++) {
            if (!fork()) {
                if (unshare(CLONE_NEWPID)) unshare(CLONE_NEWUSER | CLONE_NEWPID);
                if (fork()) return reap();
                return turn ? 0 : execl("./setuid", "true", NULL);
            }
            if (reap()) return 1;
        }"""
    recording = record(tmp_path, program(tmp_path, body), cwd=tmp_path)
    assert (recording.info.exit_status, len(recording.processes)) == (0, 5)
    [warning] = recording.info.warnings
    assert "went on as a program that it does not hold" in warning


DAEMON = """if (fork()) return 0;
    setsid();
    if (fork()) _exit(0);
    close(0), close(1), close(2);
    for (int turn = 0; turn < 2400 && access("go", F_OK); turn++) usleep(50000);
    work(300000);"""


def test_run_waits_for_a_daemon(tmp_path):
    command = [*RUNSHAPE, "run", "-o", "o", "--interval=100k", "--detail=code", program(tmp_path, DAEMON)]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
        said = run.stderr.readline()
        (tmp_path / "go").touch()
        rest = run.stderr.read()
    assert "that it left running; Ctrl-C stops waiting" in said
    assert (run.returncode, "warning" in rest) == (0, False)
    phases = runshape.load_phases(tmp_path / "o/phases.json")
    assert phases.instructions > 0.95 * runshape.info(tmp_path / "o").instructions > 900_000


def test_an_idle_daemon_is_left_to_finish_the_recording(tmp_path, monkeypatch):
    from runshape.cli.main import verb_group

    monkeypatch.setattr(journal, "IDLE_SECONDS", 0.2)
    monkeypatch.chdir(tmp_path)
    arguments = ["run", "-o", "o", "--interval=100k", "--detail=code", str(program(tmp_path, DAEMON))]
    try:
        with pytest.raises(SystemExit, match="125"):
            verb_group(arguments)
        assert names_in(tmp_path / "o") == {"recording"}
        assert "still being written" in runshape.info("o").warnings[0]
    finally:
        (tmp_path / "go").touch()
    monkeypatch.setattr(journal, "IDLE_SECONDS", 120)
    assert journal.wait_for_survivors(tmp_path / "o/recording", is_interrupted=False, notify=print)
    info = runshape.info("o")
    assert (info.complete, len(info.streams)) == (True, 3)
    (tmp_path / "o/recording/run.journal").unlink()
    assert "run.journal is missing" in runshape.info("o").warnings[0]


def test_advice_on_other_streams_works_as_printed(tmp_path):
    both = program(tmp_path, "int is_child = !fork(); work(is_child ? 200000 : 300000); wait(0);")
    cli("record", "--output=-my run", "--interval=100k", "--detail=code", "--", both, cwd=tmp_path)
    command = shlex.split(cli("phases", "./-my run", cwd=tmp_path).stderr.split("`")[1])
    assert command[0] == "runshape"
    assert json.loads(cli(*command[1:], "--json", cwd=tmp_path).stdout)["coverage"] > 0.99

"""Two commands never write to one place, and --force replaces only what Runshape wrote."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest
from suites import started, until, write_suite
from support import RUNSHAPE, cli, refusal

import runshape
from runshape.run import destination_in
from runshape.runs.recording.folder import has_recorders

RESULTS = {"phases.json", "points.simpoints", "points.weights", "report.html"}


def names_in(folder):
    return {path.name for path in folder.iterdir()}


@contextmanager
def held(folder, *arguments, script="echo; read line; exit 0"):
    """A verb whose program has started, and goes on once its input is closed."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with started(*RUNSHAPE, *arguments, "--", "sh", "-c", script, cwd=folder, **pipes) as process:
        assert process.stdout.readline() == "\n"
        yield process


def test_a_second_run_is_refused_while_the_first_lives(tmp_path):
    (tmp_path / "link").symlink_to("out")
    with held(tmp_path, "run", "-o", "out", "--detail=code") as first:
        for verb, output in (("run", "out"), ("record", "link/recording")):
            message = refusal(verb, "-o", output, "--force", "--", "echo", cwd=tmp_path, status=125)
            assert f"Another runshape (process {first.pid} " in message
        info = runshape.info(tmp_path / "out")
        assert (info.complete, len(info.warnings)) == (False, 1)
        assert "still being written" in info.warnings[0]
        first.communicate()
        assert first.returncode == 0
    info = runshape.info(tmp_path / "out")
    assert (info.complete, info.command[0]) == (True, "sh")


def test_the_lock_lasts_through_the_analysis(tmp_path):
    with destination_in(tmp_path, ()) as destination:
        assert runshape.record(["true"], destination, detail="code").complete
        with pytest.raises(runshape.RunshapeError, match="Another runshape"):
            runshape.record(["true"], tmp_path / "recording", force=True)


def test_a_run_whose_folder_was_replaced_does_not_take_the_new_one_for_its_own(tmp_path):
    with held(tmp_path, "run", "-o", "out", "--detail=code", script="echo; read line; /bin/true") as first:
        shutil.rmtree(tmp_path / "out")
        second = runshape.record(["true"], tmp_path / "out/recording", detail="code")
        assert "moved or deleted" in first.communicate()[1]
    assert runshape.info(tmp_path / "out/recording") == second


def test_children_that_outlive_a_killed_runshape_keep_the_folder(tmp_path):
    with held(tmp_path, "record", "-o", "out", "--detail=code", script="(echo; read line); exit") as first:
        first.send_signal(signal.SIGKILL)
        first.wait()
        assert "still being written" in cli("info", tmp_path / "out").stderr
        with pytest.raises(runshape.RunshapeError, match="still being written"):
            runshape.record(["true"], tmp_path / "out", force=True)
    until(lambda: not has_recorders(tmp_path / "out"))
    assert "`runshape` was killed" in runshape.info(tmp_path / "out").warnings[0]
    assert runshape.record(["true"], tmp_path / "out", force=True, detail="code").complete
    assert len(names_in(tmp_path / "out")) == 3


def test_a_second_sampler_is_refused(tmp_path):
    (tmp_path / "link").symlink_to("samples")
    with held(tmp_path, "sample", "-o", "samples") as first:
        with pytest.raises(runshape.RunshapeError, match="Another runshape"):
            runshape.sample(["true"], tmp_path / "link", force=True)
        first.communicate()
    assert runshape.info(tmp_path / "samples").command[0] == "sh"
    assert sorted(names_in(tmp_path)) == ["link", "samples"]


@pytest.fixture
def out(example_run, tmp_path):
    return shutil.copytree(example_run[0], tmp_path / "out")


def test_results_go_when_their_recording_does(out):
    refusal("run", "-o", out, "--force", "--", "./missing", status=127)
    assert names_in(out) == {"recording", *RESULTS}
    failing = {**os.environ, "RUNSHAPE_VALGRIND_OPTIONS": "--no-such-option"}
    cli("run", "-o", out, "--force", "--", "true", status=126, env=failing)
    assert names_in(out) == {"recording"}


def test_force_spares_the_files_of_the_user(out):
    names = ("notes.process", "valgrind-memcheck.log", "valgrind-1.log", "test.failed", "old/1-0.process")
    (out / "recording/old").mkdir()
    for name in names:
        (out / "recording" / name).write_text("mine")
    assert runshape.record(["true"], out / "recording", force=True, detail="code").complete
    assert {(out / "recording" / name).read_text() for name in names} == {"mine"}
    for name in ("run.journal", "7-0.process"):
        (out / "recording" / name).write_text("mine")
        with pytest.raises(runshape.RunshapeError, match="Move it"):
            runshape.record(["true"], out / "recording", force=True)
        (out / "recording" / name).unlink()
    assert runshape.info(out).complete


def test_a_result_never_replaces_an_input_or_a_program(out):
    before = runshape.info(out)
    assert "is an input" in refusal("run", "-o", out, "--force", "--", "cat", out / "report.html", status=125)
    shutil.copy("/bin/true", out / "phases.json")
    assert "a program" in refusal("run", "-o", out, "--force", "--", "true", status=125)
    assert runshape.info(out) == before


def test_a_suite_spares_the_files_of_the_user(tmp_path):
    out = tmp_path / "out"
    suite = write_suite(tmp_path, {"a": {"command": ["sh", "-c", "/bin/true; /bin/true"]}})
    [advice] = [each for each in runshape.run_suite(suite, out).workloads[0].warnings if "--stream" in each]
    assert f"`runshape phases {out}/a/recording --stream" in advice
    for name in ("a/stats.txt", "a/recording/notes"):
        (out / name).write_text("mine")
        assert runshape.run_suite(suite, out).workloads[0].status == "cached"
        with pytest.raises(runshape.RunshapeError, match=f"{name} was not written by a suite"):
            runshape.run_suite(suite, out, force=True)
        (out / name).unlink()
    (out / "b").mkdir()
    (out / "b/workload.json").write_text("{}")
    with pytest.raises(runshape.RunshapeError, match="b was not written by a suite"):
        runshape.run_suite(write_suite(tmp_path, {"b": {"command": ["true"]}}), out)
    reader = write_suite(tmp_path, {"c": {"command": ["cat", "out/summary.json"]}})
    with pytest.raises(runshape.RunshapeError, match="is an input"):
        runshape.run_suite(reader, out)

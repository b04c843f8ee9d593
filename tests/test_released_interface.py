"""A program that was written against a release keeps working. Additions pass; removals and changes fail."""

import inspect
import json
import os
import shlex
import subprocess

import pytest
from interface import RELEASED, breaks, current_interface
from support import RUNSHAPE, TESTS, cli

import runshape

_RELEASED = json.loads(RELEASED.read_text())


@pytest.mark.parametrize("part", ["names", "verbs"])
def test_nothing_is_gone_or_changed(part):
    assert list(breaks(_RELEASED[part], current_interface()[part])) == []


@pytest.mark.parametrize(
    ("parameters", "is_break"),
    [
        ({"a": "keyword-only, default 1"}, False),
        ({"a": "keyword-only, default 1", "b": "keyword-only, default 2"}, False),
        ({"a": "keyword-only, default 1", "b": "keyword-only, required"}, True),
        ({"a": "keyword-only, default 2"}, True),
        ({}, True),
    ],
)
def test_only_additions_are_no_break(parameters, is_break):
    released = {"f": {"parameters": {"a": "keyword-only, default 1"}}}
    assert any(breaks(released, {"f": {"parameters": parameters}})) == is_break


@pytest.mark.parametrize(("command", "status"), _RELEASED["exit_statuses"].items())
def test_exit_status(command, status, tmp_path):
    (tmp_path / "plain").write_text("Neither a program nor a folder.\n")
    cli(*shlex.split(command), status=status, cwd=tmp_path)


def _clang_is_chosen(folder):
    settings = {**os.environ, "RUNSHAPE_CLANG": "no-such-clang"}
    return "no-such-clang" in cli("loops", TESTS / "data/tracing/tiny.c", status=1, env=settings).stderr


def _traces_are_placed(folder):
    runshape.compile_traced([str(TESTS / "data/tracing/tiny.c"), "-o", str(folder / "tiny")])
    subprocess.run([folder / "tiny"], env={"RUNSHAPE_TRACE": "chosen"}, cwd=folder, check=True)
    return any((folder / "chosen").iterdir())


def _valgrind_gets_options(folder):
    settings = {**os.environ, "RUNSHAPE_VALGRIND_OPTIONS": "--no-such-option"}
    command = [*RUNSHAPE, "record", "-o", folder / "out", "--", "true"]
    return "--no-such-option" in subprocess.run(command, env=settings, capture_output=True, text=True).stderr


def _build_reads_werror(folder):
    return 'env = "RUNSHAPE_WERROR"' in (TESTS.parent / "pyproject.toml").read_text()


_HAS_EFFECT = {
    "RUNSHAPE_CLANG": _clang_is_chosen,
    "RUNSHAPE_TRACE": _traces_are_placed,
    "RUNSHAPE_VALGRIND_OPTIONS": _valgrind_gets_options,
    "RUNSHAPE_WERROR": _build_reads_werror,
}


@pytest.mark.parametrize("name", _RELEASED["variables"])
def test_variable(name, tmp_path):
    assert _HAS_EFFECT[name](tmp_path)


def test_an_attempt_starts_by_name(tmp_path):
    """The workload prints the command line of the process that started it."""
    (tmp_path / "suite.toml").write_text(
        '[[workload]]\nname = "parent"\ndetail = "code"\ncommand = ["sh", "-c", "cat /proc/$PPID/cmdline"]\n'
    )
    assert not runshape.run_suite(tmp_path / "suite.toml", tmp_path / "out").failed
    assert "\0-m\0runshape.suite.attempt\0" in (tmp_path / "out/parent/stdout.log").read_text()


def test_a_worker_finds_its_task_by_name():
    from runshape.suite.cluster import work

    assert (work.__module__, work.__qualname__) == ("runshape.suite.cluster", "work")
    inspect.signature(work).bind(job="", version="")
    with pytest.raises(runshape.RunshapeError, match="some other version"):
        work("", "some other version")

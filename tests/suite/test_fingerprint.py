import os
import time
from dataclasses import replace

import pytest

from runshape.suite.job import Job
from runshape.suite.result import Workload


@pytest.fixture
def subject(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/loop").symlink_to(tmp_path / "data")
    for name in ("program", "data/in", "my file"):
        (tmp_path / name).write_text("one")
    (tmp_path / "program").chmod(0o755)

    def make(*arguments, environment=None, **settings):
        workload = Workload("a", ("./program", *arguments), str(tmp_path), **settings)
        # The results lie among the inputs, as with `-o .`.
        return Job(workload, environment or {}, str(tmp_path / "suite.toml"), str(tmp_path), "run").subject

    return make


def ran(subject, action=lambda: None, modules=(), started_ns=2**63):
    before = subject.before_run()
    action()
    return subject.after_run(before, modules, started_ns)


@pytest.mark.parametrize(
    ("arguments", "file"),
    [
        ((), "program"),
        (("my file",), "my file"),
        (("-c", "wc <'my file'|cat"), "my file"),
        *(((each,), "data/in") for each in ("data/in", "--in=data/in", "-idata/in", "@data/in", "data")),
        (("data",), "data/new"),
        (("-c", "cat data/*"), "data/new"),
        (("later",), "later"),
    ],
)
def test_a_file_that_the_command_names_counts_by_content(tmp_path, subject, arguments, file):
    one, path = subject(*arguments), tmp_path / file
    stored = ran(one)
    if path.exists():
        path.write_text("one")
    assert one.change_since(stored) is None
    path.write_text("two")
    assert one.change_since(stored) == str(path)


def test_an_edit_that_keeps_size_and_time_is_seen(tmp_path, subject, monkeypatch):
    monkeypatch.setattr("runshape.base.jobs.named_files._COARSEST_CLOCK_NS", 0)
    one, path = subject("data/in"), tmp_path / "data/in"
    stored, times = ran(one), path.stat()
    assert stored.before[str(path)].stamp
    time.sleep(0.02)
    path.write_text("two")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert one.change_since(stored) == str(path)


def test_an_input_that_is_edited_during_the_run_counts(tmp_path, subject):
    path = tmp_path / "data/in"
    for one in (subject(stdin=str(path)), subject("data/in", inputs=(str(tmp_path / "data"),))):
        stored = ran(one, lambda: path.write_text(path.read_text() + "more"))
        assert one.change_since(stored) == str(path)


@pytest.mark.parametrize("name", ["made", "my file"])
def test_what_the_program_writes_does_not_count(tmp_path, subject, name):
    one, path = subject("-o", name), tmp_path / name
    stored = ran(one, lambda: path.write_text("result"))
    assert one.change_since(stored) is None
    path.unlink()
    assert one.change_since(stored) is None
    path.write_text("the user's own")
    assert one.change_since(stored) == str(path)


def test_outputs_redirections_and_the_suites_folder_never_count(tmp_path, subject):
    one = subject(".", outputs=(str(tmp_path / "my file"),))
    other = subject("-c", "echo >>'my file'", "/dev/zero", "/proc/uptime", "x" * 5000)
    stored = ran(one), ran(other)
    for name in ("my file", "suite.toml", "index.html", ".suite/lock", "b/workload.json", "b/phases.json"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("two")
    assert (one.change_since(stored[0]), other.change_since(stored[1])) == (None, None)


def test_a_library_counts_and_is_not_trusted_if_rebuilt_during_the_run(tmp_path, subject):
    one, library = subject(), tmp_path / "data/in"
    stored = ran(one, modules=[str(library)])
    assert one.change_since(stored) is None
    assert one.change_since(ran(one, modules=[str(library)], started_ns=0)) == str(library)
    library.write_text("two")
    assert one.change_since(stored) == str(library)


def test_settings_count_unless_they_cannot_change_the_results(subject):
    one = subject()
    stored = ran(one)
    for name, value in {"command": ("./program", "x"), "env": {"A": "1"}, "interval": 5, "seed": 1}.items():
        assert replace(one, workload=replace(one.workload, **{name: value})).change_since(stored) == name
    assert subject(environment={"OMP_NUM_THREADS": "2"}).change_since(stored) == "$OMP_NUM_THREADS"
    assert subject(timeout=5, environment={"SSH_TTY": "3"}).change_since(stored) is None

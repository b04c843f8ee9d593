import gzip
import json
import os
import pty
import subprocess
import sys
from dataclasses import astuple

import click
import pytest
from support import RUNSHAPE, TESTS, cli, cli_json, refusal

import runshape
from runshape.cli.options import Count

STAGES = {"merge_sort", "probe_table", "multiply", "chase_pointers"}


def test_run_prints_the_phases_and_leaves_stdout_to_the_program(example_run):
    out, done = example_run
    assert done.stdout.startswith("checksum") and done.stdout.count("\n") == 1
    assert all(stage in done.stderr for stage in STAGES)
    assert all(stage in (out / "report.html").read_text() for stage in STAGES)


def test_points_weights_and_phases_agree(example_run):
    out, _ = example_run
    saved, info = json.loads((out / "phases.json").read_text()), cli_json("info", out / "recording")
    assert saved["intervals"] == info["intervals"] == len(saved["labels"])
    assert sum(saved["lengths"]) == info["instructions"]
    assert sum(point["weight"] for point in saved["points"]) == pytest.approx(1)
    lines = zip(
        *((out / f"points.{kind}").read_text().splitlines() for kind in ("simpoints", "weights")), strict=True
    )
    for point, (interval, weight) in zip(saved["points"], lines, strict=True):
        assert interval.split() == [str(point["interval"]), weight.split()[1]]
        assert float(weight.split()[0]) == pytest.approx(point["weight"])
        assert saved["labels"][point["interval"]] == point["phase"]
        assert point["start"] == sum(saved["lengths"][: point["interval"]])
    assert cli_json("phases", out / "recording") == saved


def test_an_exported_bbv_file_gives_the_recordings_phases_and_names(tmp_path):
    cli(
        "record",
        "--detail=code",
        "-o",
        tmp_path / "r",
        "--interval=20k",
        "--",
        "perl",
        "-e",
        "$a{$_}++ for 1..999",
    )
    cli("export", tmp_path / "r", "--format=bbv", "-o", tmp_path / "run.bb")
    ours, theirs = runshape.find_phases(tmp_path / "r"), runshape.find_phases(tmp_path / "run.bb")
    assert (ours.labels, ours.interval_length) == (theirs.labels, 20_000)
    assert [astuple(each)[:5] for each in ours.points] == [astuple(each)[:5] for each in theirs.points]
    assert [phase.name for phase in ours.phases] == [phase.name for phase in theirs.phases]

    cli("export", tmp_path / "r", "--format=bbv", "-o", tmp_path / "run.bb.gz")
    text = gzip.decompress((tmp_path / "run.bb.gz").read_bytes()).decode()
    assert cli_json("phases", "-", input=text)["labels"] == list(ours.labels)
    merged = [runshape.find_phases(tmp_path / name, interval=60_000).lengths for name in ("r", "run.bb")]
    assert merged[0] == merged[1]


def test_merging_intervals_equals_recording_longer_ones(tmp_path):
    for name, interval in (("a", "10k"), ("b", "30k")):
        cli("record", "-o", tmp_path / name, "--interval", interval, "--", "seq", "30000")
        cli("export", tmp_path / name, "--format=bbv", "--interval=30k", "-o", tmp_path / f"{name}.txt")
    merged, recorded = (
        [
            sorted(pair.split(":")[2] for pair in line.split())
            for line in (tmp_path / name).read_text().splitlines()
        ]
        for name in ("a.txt", "b.txt")
    )
    assert merged == recorded


def test_an_interval_that_is_no_multiple_gets_the_nearest(example_run):
    assert "4000000 or 6000000" in refusal("phases", example_run[0], "--interval=5M")
    assert "record again" in refusal("phases", example_run[0], "--interval=1M")


def test_a_short_run_says_which_interval_to_use(tmp_path):
    done = cli("run", "-o", tmp_path / "out", "--", "seq", "30000")
    advised = done.stderr.rpartition("--interval ")[2].strip(".\n")
    assert (
        100
        <= cli_json("run", "-o", tmp_path / "again", "--interval", advised, "seq", "30000")["intervals"]
        < 1100
    )


def test_the_programs_streams_and_status_are_its_own(tmp_path):
    script = ["sh", "-c", "cat; echo oops >&2; exit 7"]
    done = cli("record", "-o", tmp_path / "100% a b", "--", *script, input="in\n", status=7)
    assert (done.stdout, done.stderr.splitlines()[0]) == ("in\n", "oops")
    done = cli("run", "--json", "-o", tmp_path / "b", "--", *script, input="in\n", status=7)
    assert json.loads(done.stdout)["exit_status"] == 7
    assert done.stderr.startswith("in\noops\n")


def test_markup_and_escapes_in_a_command_stay_text(tmp_path):
    cli("record", "-o", tmp_path / "out", "--", "true", "[bold]\x1b[2J", os.fsdecode(b"\xff"))
    shown = cli("info", tmp_path / "out").stdout
    assert shown.count(r"$'[bold]\x1b[2J' $'\xff'") == 2


def test_a_report_takes_saved_phases_only_with_their_own_run(example_run, tmp_path):
    out, _ = example_run
    cli("phases", out, "--points=3", "--interval=4M", "-o", tmp_path / "three.json")
    cli("report", out, tmp_path / "three.json", "-o", tmp_path / "page.html")
    assert "3 phases" in (tmp_path / "page.html").read_text()
    cli("record", "-o", tmp_path / "other", "--interval=2M", "--", "true")
    assert "not found in" in refusal(
        "report", tmp_path / "other", out / "phases.json", "-o", tmp_path / "no.html"
    )


@pytest.mark.parametrize(
    "verb", [["info"], ["phases"], ["export", "--format=simpoint", "-o", "out"], ["report", "-o", "out"]]
)
@pytest.mark.parametrize(
    "content", [None, b"", b"\x7fELF\0\0", b'{"points": ', b'{"schema": 99}', b'{"labels": 3}']
)
def test_a_wrong_input_gets_one_error_and_no_output(tmp_path, verb, content):
    if content is not None:
        (tmp_path / "input").write_bytes(content)
    assert "input" in refusal(*verb, "input", cwd=tmp_path)
    assert not list(tmp_path.glob("out*"))


def test_an_output_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert "Cannot write" in refusal(
        "phases", TESTS / "data/bbv/clean.bb", "-o", tmp_path / "file/phases.json"
    )


@pytest.mark.parametrize(
    "text", ["10M", "10m", "1e7", "10,000,000", "10_000_000", "0.01G", "10000k", "10000000"]
)
def test_ways_to_type_a_count(text):
    assert Count().convert(text, None, None) == 10**7


@pytest.mark.parametrize("text", ["", "0", "-5", "1.5", "1,5M", "10.000", "ten", "1e99", "nan"])
def test_what_is_no_count(text):
    with pytest.raises(click.BadParameter):
        Count().convert(text, None, None)


@pytest.mark.parametrize("arguments", [["--help"], ["record", "-o", "out", "true"]], ids=["help", "record"])
def test_nothing_heavy_is_imported(tmp_path, arguments):
    command = [sys.executable, "-X", "importtime", *RUNSHAPE[1:], *arguments]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "scipy", "rich", "jinja2", "plotly", "zstandard", "pywt"}


def test_a_terminal_shows_progress(tmp_path):
    ours, theirs = pty.openpty()
    command = [*RUNSHAPE, "record", "-o", tmp_path / "out", "--", "sleep", "1.5"]
    subprocess.run(command, stderr=theirs, check=True, env={**os.environ, "TERM": "xterm"})
    assert b"Recording instructions" in os.read(ours, 65536)


def test_every_public_name_resolves():
    assert all(getattr(runshape, name).__doc__ for name in runshape.__all__)


def test_a_closed_standard_error_changes_nothing():
    recording = TESTS / "data/recording-v1"
    closed = subprocess.run(
        ["sh", "-c", '"$@" 2>&-', "sh", *RUNSHAPE, "info", recording], stdout=subprocess.PIPE, text=True
    )
    assert (closed.returncode, closed.stdout) == (0, cli("info", recording).stdout)

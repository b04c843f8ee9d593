"""Exports for simulators, read back by the rules of their consumers."""

import csv
import os
import re
import shutil
import subprocess
import sys
import types

import pytest
from support import IS_X86, TESTS, assemble, cli, cli_json, refusal, symbol_addresses

import runshape


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Three phases of 6,000 instructions. On x86-64 the first has 1,200 reps of 11 iterations."""
    folder = tmp_path_factory.mktemp("run")
    program = assemble(
        folder,
        x86_64="""mov $1200, %ebx; a: lea buffer(%rip), %rdi; mov $11, %ecx; rep stosb; dec %ebx; jnz a
        mov $3000, %ebx; b: dec %ebx; jnz b
        mov $3000, %ebx; c: dec %ebx; jnz c""",
        arm64="""mov x1, #1200; a: nop; nop; nop; subs x1, x1, #1; b.ne a
        mov x1, #3000; b: subs x1, x1, #1; b.ne b
        mov x1, #3000; c: subs x1, x1, #1; b.ne c""",
    )
    runshape.record([program], folder / "recording", interval=1000, detail="code")
    phases = runshape.find_phases(folder / "recording", points=3)
    runshape.save_phases(phases, folder / "phases.json")
    points = sorted(phases.points, key=lambda point: point.start)
    return types.SimpleNamespace(folder=folder, path=folder / "phases.json", points=points, program=program)


def shell(script, *arguments, **settings):
    return subprocess.check_output(["sh", script, *arguments], text=True, **settings)


@pytest.mark.parametrize("warmup", [0, 500, 100_000])
def test_gem5(run, tmp_path, monkeypatch, warmup):
    folder = tmp_path / "with space"
    cli("export", run.path, "--format=gem5", f"--warmup={warmup}", "-o", folder)
    indices, shares = [], []
    for option in shell(folder / "checkpoints.sh", "echo").splitlines():
        points, weights, *sizes = option.removeprefix("--take-simpoint-checkpoints=").split(",")
        assert sizes == ["1000", str(warmup)]
        with open(points) as first, open(weights) as second:  # noqa: PTH123
            indices += [int(re.fullmatch(r"(\d+) \d+\n", line)[1]) for line in first]
            shares += [float(re.fullmatch(r"([0-9.e-]+) \d+\n", line)[1]) for line in second]
    assert indices == [point.interval for point in run.points]
    assert shares == pytest.approx([point.weight for point in run.points])

    monkeypatch.setitem(sys.modules, "gem5.resources.resource", types.SimpleNamespace(SimpointResource=dict))
    module = {}
    exec((folder / "simpoints.py").read_text(), module)
    assert module["simpoint"] == {
        "simpoint_interval": 1000,
        "simpoint_list": indices,
        "weight_list": shares,
        "warmup_interval": max(warmup, 1),
    }
    assert module["warmup_starts"] == [max(point.start - warmup, 0) for point in run.points]


def test_gem5_counts_what_came_before_the_region_of_interest(run, tmp_path):
    for skip, warned in (7000, False), (7300, True):
        runshape.record([run.program], tmp_path / "r", interval=1000, skip=skip, detail="code", force=True)
        phases = runshape.find_phases(tmp_path / "r", points=1)
        exported = runshape.export(phases, tmp_path, format="gem5")
        assert (tmp_path / "points.simpoints").read_text() == f"{phases.points[0].interval + 7} 0\n"
        assert any("multiples of 1,000" in warning for warning in exported.warnings) == warned


def test_gem5_refuses_uneven_intervals(tmp_path):
    assert "one length" in refusal("export", TESTS / "data/runs/bzip2.bb.gz", "--format=gem5", "-o", tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("rep", "warmup"), [(None, 500), ("once", 500), ("once", 100_000)])
def test_champsim(run, tmp_path, rep, warmup):
    runshape.export(run.path, tmp_path, format="champsim", warmup=warmup, rep=rep)
    assert (tmp_path / "simpoints.out").read_text().split() == [str(each.interval) for each in run.points]
    assert sum(map(float, (tmp_path / "weights.out").read_text().split())) == pytest.approx(1)
    traced = shell(tmp_path / "trace.sh", "prog", env={**os.environ, "PIN": "echo", "TRACER": "t.so"})
    shell(tmp_path / "simulate.sh", "echo", cwd=tmp_path)
    skip, count = map(int, re.search(r"point2.champsimtrace -s (\d+) -t (\d+) -- prog", traced).groups())
    warm, length = map(int, re.findall(r"instructions (\d+)", (tmp_path / "point2.txt").read_text()))
    start = run.points[2].start + (12_000 if IS_X86 and not rep else 0)
    assert (skip + warm, warm, length, count) == (
        start,
        min(warmup, start),
        run.points[2].length,
        warm + length,
    )


def test_pinpoints(run, tmp_path):
    path = tmp_path / "regions.csv"
    found = cli_json("export", run.path, "--format=pinpoints", "--rep=once", "--warmup=12k", "-o", path)
    rows = [line.split(",") for line in path.read_text().splitlines() if not line.startswith("#")]
    assert [[int(cell) for cell in row[1:5]] for row in rows] == [
        [0, number, point.start + (point.start > 0), point.start + point.length]
        for number, point in enumerate(run.points, 1)
    ]
    assert sum(float(row[5]) for row in rows) == pytest.approx(1)
    assert "-regions:warmup 12000 -regions:overlap-ok" in found["command"]
    assert re.search(r"get none: (1, )?2\.", found["warnings"][0])


def test_markers_survive_a_move_of_the_folder(run, tmp_path):
    shutil.copytree(run.folder / "recording", tmp_path / "recording")
    (tmp_path / "p.json").write_text(run.path.read_text().replace(f"{run.folder}/recording", "old/recording"))
    assert not runshape.export(tmp_path / "p.json", tmp_path, format="gem5", warmup=0).warnings
    row = list(csv.DictReader((tmp_path / "markers.csv").read_text().splitlines()))[1]
    count = str((run.points[1].start - 6002) // 2 + 1)
    assert (row["start_address"], row["start_count"]) == (hex(symbol_addresses(run.program)["b"]), count)
    assert (row["warmup_module"], row["warmup_count"]) == (str(run.program), count)

    runshape.export(tmp_path / "p.json", tmp_path, format="gem5", warmup=100_000)
    row = list(csv.DictReader((tmp_path / "markers.csv").read_text().splitlines()))[1]
    assert (row["warmup_address"], row["warmup_count"]) == (hex(symbol_addresses(run.program)["_start"]), "1")

    shutil.rmtree(tmp_path / "recording")
    assert "was not found" in runshape.export(tmp_path / "p.json", tmp_path, format="gem5").warnings[0]


def test_a_simulators_total_is_compared(run, tmp_path):
    def exported(total):
        return runshape.export(run.path, tmp_path, format="gem5", simulator_instructions=total)

    assert not exported(18_050).warnings
    assert "18,050 instructions and Runshape 18,006" in exported(18_050).comparison
    assert "0.99 intervals. The points may have drifted" in exported(19_000).warnings[0]
    assert ("--rep each" if IS_X86 else "drifted") in exported(30_000).warnings[0]

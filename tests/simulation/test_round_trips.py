"""From an export, through the simulator's rules, to an estimate."""

import lzma
import os
import shlex
import subprocess
from pathlib import Path

import gem5_stand_in
import pytest
from simulator_outputs import M, champsim_text, estimated, figures, write
from support import cli, refusal

import runshape
from runshape.base.errors import RunshapeError
from runshape.phases.result import Phase, Point


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def publish(intervals):
    """SimPoint's files, last point first, with weights that differ and do not follow the starts."""
    sizes = {each: 1 + each * 7 % 11 for each in reversed(intervals)}
    weights = {each: size / sum(sizes.values()) for each, size in sizes.items()}
    write("p", "".join(f"{each} {n}\n" for n, each in enumerate(weights)))
    write("w", "".join(f"{weight} {n}\n" for n, weight in enumerate(weights.values())))
    return weights


def commands_of(script, *arguments):
    """What the script runs, given `echo` for the simulator."""
    return [
        shlex.split(line)
        for line in subprocess.check_output(["sh", script, *arguments], text=True).splitlines()
    ]


@pytest.mark.parametrize(("count", "warmup"), [(3, M), (120, 0), (40, 5 * M), (202, 30 * M), (12, 100 * M)])
def test_gem5_restores_each_point_for_any_number_and_warm_up(count, warmup):
    weights = publish([0, *range(1, 2 * count - 1, 2)])
    runshape.export("p", "out", format="gem5", weights="w", interval=M, warmup=warmup)
    for command in commands_of("out/checkpoints.sh", "echo", "-d", "taken"):
        gem5_stand_in.run(command)
    for command in commands_of("out/simulate.sh", "by_start", "echo", "--checkpoint-dir=taken"):
        gem5_stand_in.run(command)
    # A point without a warm-up is given 100 instructions of one.
    cpis = {interval: 1 + interval + (0 if interval and warmup else 100 / M) for interval in weights}
    truth = sum(weight * cpis[interval] for interval, weight in weights.items())
    found = estimated(sorted(Path("by_start").iterdir()), interval=M)
    assert (figures(found)["cpi"], found.warnings) == (pytest.approx(truth), ())

    listed = Path("out/all.simpoints" if warmup else "out/points.simpoints").read_text().splitlines()
    for number, line in enumerate(listed, 1):
        gem5_stand_in.restore(Path(f"by_number/{number}"), Path("taken"), number)
        cycles = round(cpis[int(line.split()[0])] * M)
        assert (
            f"numCycles    {cycles} " in Path(f"by_number/{number}/stats.txt").read_text().split("Begin")[2]
        )
    assert figures(estimated(sorted(Path("by_number").iterdir())))["cpi"] == pytest.approx(truth)


def test_published_points_are_exported_with_their_weights_and_interval():
    weights = publish([5, 22, 40])
    assert "add --weights FILE and --interval N" in refusal("export", "p", "--format=champsim", "-o", "out")
    cli("export", "p", "--weights=w", "--interval=1M", "--format=champsim", "-o", "out")
    assert Path("out/simpoints.out").read_text() == "5\n22\n40\n"
    assert list(map(float, Path("out/weights.out").read_text().split())) == pytest.approx(
        [weights[each] for each in (5, 22, 40)]
    )
    assert "point1.champsimtrace -s 21000000 -t 2000000" in Path("out/trace.sh").read_text()
    runshape.export("p", "regions.csv", format="pinpoints", weights="w", interval=M)
    assert ",22000001,23000000," in Path("regions.csv").read_text()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"format": "gem5"}, "Add --interval N"),
        ({"format": "csv", "interval": M}, "needs the run itself"),
        ({"format": "gem5", "interval": M, "rep": "each"}, "only for a recording"),
        ({"format": "gem5", "interval": M, "simulator_instructions": M}, "do not have the run's total"),
        ({"format": "pinpoints", "interval": M, "output": "w"}, "w is an input"),
    ],
)
def test_what_published_points_cannot_give_is_refused(settings, message):
    publish([5])
    with pytest.raises(RunshapeError, match=message):
        runshape.export("p", weights="w", **({"output": "out"} | settings))


def test_traces_are_compressed_and_a_short_one_is_named():
    publish([1, 2])
    runshape.export("p", "out", format="champsim", weights="w", interval=5000)
    # The program ends within the second point.
    write("pin", '#!/bin/sh\nhead -c $((64 * ($6 ? $8 - 1 : $8))) /dev/zero > "$4"\n')
    Path("pin").chmod(0o755)
    environment = {**os.environ, "PIN": "./pin", "TRACER": "t.so"}
    done = subprocess.run(["sh", "out/trace.sh", "program"], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr.split(" instructions")[0]) == (
        0,
        "point1.champsimtrace has fewer than 10000",
    )
    subprocess.run(["sh", "out/simulate.sh", "echo"], check=True)
    traces = [Path(Path(f"point{n}.txt").read_text().split()[-1]) for n in (0, 1)]
    assert [len(lzma.decompress(each.read_bytes())) // 64 for each in traces] == [10_000 + 4096, 9999]


def phases_with_rep(point_repeats, run_repeats, weight=1 / 40):
    """40 intervals. In the eleventh, `rep` iterates."""
    points = (
        Point(10, 1, weight, 10 * M, M, repeats=point_repeats),
        Point(30, 0, 1 - weight, 30 * M, M, repeats_before=run_repeats),
    )
    return runshape.Phases(
        source="recording",
        stream=0,
        structure="blocks",
        seed=0,
        method="",
        interval_length=M,
        labels=tuple(int(each == 10) for each in range(40)),
        lengths=(M,) * 40,
        skipped_instructions=0,
        phases=(Phase(0, "", 39 / 40, 39, ()), Phase(1, "", 1 / 40, 1, ())),
        points=points,
        warnings=(),
        repeats=run_repeats,
    )


@pytest.mark.parametrize(("weight", "tolerance"), [(1 / 40, 1e-9), (1.1 / 40, 0.005)])
def test_weights_follow_the_simulators_count_of_rep(weight, tolerance):
    """An iteration takes 2 cycles, and any other instruction half of one."""
    phases, cycles = phases_with_rep(8 * M, 8 * M, weight), 20 * M + 16 * M
    runshape.export(phases, "out", format="champsim")
    assert float(Path("out/weights.out").read_text().split()[0]) == pytest.approx(9 / 48, abs=tolerance)
    files = [
        write(f"r{n}", champsim_text([core], asked=core[0], trace=f"point{n}.champsimtrace.xz"))
        for n, core in enumerate([(9 * M, 33 * M // 2), (M, M // 2)])
    ]
    found = figures(runshape.estimate(phases, files))
    assert (found["cycles"], found["cpi"]) == pytest.approx((cycles, cycles / (48 * M)), rel=tolerance)
    from_files = runshape.estimate("out/simpoints.out", files, weights="out/weights.out")
    assert figures(from_files)["cpi"] == pytest.approx(found["cpi"])
    runshape.export(phases, "regions.csv", format="pinpoints")
    assert float(Path("regions.csv").read_text().split(",")[-1]) == pytest.approx(39 / 48, abs=tolerance)


def test_a_simulator_that_counts_rep_once_keeps_the_weights():
    phases = phases_with_rep(8 * M, 8 * M)
    runshape.export(phases, "out", format="gem5")
    assert Path("out/points.weights").read_text() == "0.025 0\n0.975 1\n"
    table = write("r.csv", "interval,instructions,cycles\n10,1000000,16500000\n30,1000000,500000\n")
    assert figures(runshape.estimate(phases, table))["cycles"] == pytest.approx(36 * M)
    unsaid = runshape.estimate(phases, write("r.csv", "interval,cpi\n10,16.5\n30,0.5\n"))
    assert "assumed to count a rep instruction once" in unsaid.warnings[0]


def test_points_that_miss_the_iterations_are_named():
    warnings = runshape.export(phases_with_rep(10, 8 * M), "out", format="champsim").warnings
    assert "stand for 10 iterations of rep instructions, and the run has 8,000,000" in warnings[0]

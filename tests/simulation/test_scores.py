"""Run time from a clock, and `runshape score`."""

import math

import numpy as np
import pytest
from simulator_outputs import champsim_text, estimated, figures, write
from support import TESTS, cli, cli_json, refusal

import runshape
from runshape.base.errors import RunshapeError
from runshape.cli.options import Clock
from runshape.simulation.scores.mean import geometric_mean, ratio_of

RUN = TESTS / "data/runs/bzip2.bb.gz"
TRUTH = np.loadtxt(TESTS / "data/runs/bzip2.truth.csv", np.int64, delimiter=",", skiprows=1)
HEADER = "workload,points,weights,instructions,results,reference\n"


@pytest.fixture(autouse=True)
def in_a_folder_with_points(tmp_path, monkeypatch):
    """SimPoint's files, and results with a CPI of 1.25."""
    monkeypatch.chdir(tmp_path)
    write("p", "3 0\n9 1\n")
    write("w", "0.25 0\n0.75 1\n")
    write("r.csv", "interval,instructions,cycles,misses\n3,1000,2000,8\n9,1000,1000,0\n")


@pytest.mark.parametrize("text", ["3.2GHz", "3.2 ghz", "3200MHz", "3.2e9", "3.200G", "3,200,000,000 Hz"])
def test_a_clock_is_typed_in_many_ways(text):
    assert Clock().convert(text, None, None) == 3.2e9


def test_simpoints_files_give_totals_with_the_runs_length():
    arguments = ["estimate", "p", "--weights=w", "r.csv"]
    found = cli_json(*arguments, "--instructions=8G", "--clock=2GHz")["metrics"]
    assert [found[name]["estimate"] for name in ("cycles", "misses", "seconds")] == pytest.approx(
        [1e10, 16e6, 5]
    )
    assert "add --instructions" in refusal(*arguments, "--clock=2GHz")
    assert "too short to have interval 9" in refusal(*arguments, "--instructions=800")
    assert "is not a clock" in cli(*arguments, "--clock=3", status=2).stderr
    with pytest.raises(RunshapeError, match="in hertz"):
        estimated("r.csv", instructions=8e9, clock=3)
    with pytest.raises(RunshapeError, match="needs cycles"):
        estimated(write("m.csv", "interval,watts\n3,1.5\n9,2.5\n"), instructions=8e9, clock=3e9)
    with pytest.raises(RunshapeError, match="Leave out --instructions"):
        runshape.estimate(TESTS / "data/phases-v1.json", "r.csv", instructions=8e9)


def test_a_tables_own_seconds_are_kept_apart_from_the_clocks():
    table = write("s.csv", "interval,instructions,cycles,seconds\n3,1000,1000,0.5\n9,1000,1000,0.5\n")
    found = figures(estimated(table, instructions=1e6, clock=1e6))
    assert (found["seconds"], found["given_seconds"]) == pytest.approx((1, 500))


def test_ratios_and_their_geometric_mean():
    for number in (2, 10):
        write(
            f"files/point{number}.txt", champsim_text([(1000, 500)], asked=1000, warmup=0, trace=f"t{number}")
        )
    write(
        "suite/spec.csv",
        "Benchmark;Points;Weights;Instructions;Results;Reference (s)\n"
        "505.mcf_r;../p;../w;8G;../r.csv;10\n557.xz_r;../p;../w;4e9;../files/point*.txt;8,0\n",
    )
    found = cli_json("score", "suite/spec.csv", "--clock=2GHz")
    rows = [
        (each["name"], each["seconds"]["estimate"], each["ratio"]["estimate"]) for each in found["workloads"]
    ]
    assert rows == [("505.mcf_r", 5, 2), ("557.xz_r", 1, 8)]
    assert (found["score"]["estimate"], found["score"]["low"]) == (pytest.approx(4), None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "a,p,w,8G,r.csv,0\n", "line 2: '0' in column reference is no time"),
        (HEADER + "a,p,w,8G,r.csv,1\na,p,w,8G,r.csv,2\n", "line 3: 'a' in column workload is a duplicate"),
        (HEADER + "a,p,w,8G,r.csv,1\nb,p,w,8G,,2\n", "line 3: the empty cell in column results"),
        (HEADER + "a,p,w,8G,r.csv,1\nb,p,w,8G,none*,2\n", r"line 3, b: .*none\*"),
        (HEADER + "a,p,w,,r.csv,1\n", "line 2, a: The run's length is not known"),
        (HEADER + "a,p,w,many,r.csv,1\n", "line 2: 'many' is not a count"),
        ("workload,points,results,reference_ms\na,p,r.csv,1\n", "has no column reference"),
    ],
)
def test_what_is_wrong_with_the_table_is_named(text, message):
    with pytest.raises(RunshapeError, match=message):
        runshape.score(write("suite.csv", text), clock=1e9)


def test_cycles_need_a_clock():
    assert "Add --clock" in refusal("score", write("suite.csv", HEADER + "a,p,w,8G,r.csv,1\n"))


@pytest.fixture(scope="module")
def samples():
    return [runshape.find_phases(RUN, error_bars=True, seed=seed) for seed in range(40)]


def design(column):
    rows = "".join(f"{row[0]},{row[1]},{row[column]}\n" for row in TRUTH)
    return write(f"{column}.csv", "interval,instructions,cycles\n" + rows)


def test_the_bounds_hold_the_true_score(samples):
    """A workload is one of two designs' results for a real run, with points from one of 40 seeds."""
    random, tables = np.random.default_rng(0), [design(2), design(3)]
    times = [
        [runshape.estimate(each, table, clock=1e9).metrics["seconds"] for table in tables] for each in samples
    ]
    draws = [{point.interval for point in each.points} for each in samples]
    true_ratios = 1e9 / TRUTH[:, 2:].sum(axis=0)

    def trial(seeds):
        designs = random.integers(2, size=len(seeds))
        ratios = [ratio_of(1, times[seed][which]) for seed, which in zip(seeds, designs, strict=True)]
        score = geometric_mean(ratios, [draws[seed] for seed in seeds])
        truth = math.exp(np.log(true_ratios[designs]).mean())
        return score.low <= truth <= score.high, math.log(score.high / score.low)

    alone, apart, together = (
        np.mean([trial(seeds()) for _ in range(400)], axis=0)
        for seeds in (
            lambda: random.choice(40, 1),
            lambda: random.choice(40, 6, replace=False),
            lambda: random.choice(40, 1).repeat(6),
        )
    )
    assert min(alone[0], apart[0], together[0]) >= 0.92
    assert apart[1] < alone[1] / 2


def test_the_score_of_one_workload_is_its_ratio(samples):
    runshape.save_phases(samples[0], "phases.json")
    table = write("suite.csv", f"name,phases,results,reference\nbzip2,phases.json,{design(2)},3\n")
    found = runshape.score(table, clock=1e9)
    time = runshape.estimate("phases.json", "2.csv", clock=1e9).metrics["seconds"]
    assert (found.score.low, found.score.high) == pytest.approx((3 / time.high, 3 / time.low))
    assert "95% from" in cli("score", table, "--clock=1GHz").stdout

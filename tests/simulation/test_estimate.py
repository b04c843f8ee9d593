"""`runshape estimate`, on tables and on files in the layouts of gem5 and ChampSim."""

import json

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from simulator_outputs import write
from support import TESTS, cli, cli_json, refusal

import runshape
from runshape.base.errors import RunshapeError

RUN, METRICS = TESTS / "data/runs/bzip2.bb.gz", TESTS / "data/runs/bzip2.metrics.csv"
TRUTH = np.loadtxt(TESTS / "data/runs/bzip2.truth.csv", np.int64, delimiter=",", skiprows=1)


@pytest.fixture(autouse=True)
def points(tmp_path, monkeypatch):
    """SimPoint's files: interval 3 has a quarter of the weight, and interval 9 the rest."""
    monkeypatch.chdir(tmp_path)
    write("p", "9 0\n3 2\n")
    write("w", "0.25 2\n0.75 0\n")


def values(results, points="p", weights="w", **settings):
    found = runshape.estimate(points, results, weights=weights, **settings)
    return {name: figure.estimate for name, figure in found.metrics.items()}


def dump(
    instructions, cycles, misses=0, core="system.cpu", committed="commitStats0.numInsts", ticks=500, before=0
):
    lines = [
        "\n---------- Begin Simulation Statistics ----------",
        f"simTicks   {cycles * ticks}   # Ticks (Tick)",
        f"simInsts   {instructions + before}   # Since the start (Count)",
        f"{core}.numCycles   {cycles}   # Cycles (Cycle)",
        f"{core}.{committed}   {instructions}   # Committed (Count)",
        f"{core}.ipc   nan   # IPC ((Count/Cycle))",
        f"{core}.stalls   {cycles // 2}   # Stalls (Cycle)",
        f"system.l2.overallMisses::total   {misses}   # Misses (Count)" if misses else "",
        "system.l2.overallAccesses::total   100   # Accesses (Count)",
        "---------- End Simulation Statistics   ----------\n",
    ]
    return "\n".join(lines)


def test_equal_weights_on_ipc_1_and_4_give_1_6():
    write("w", "0.5 0\n0.5 2\n")
    found = cli_json("estimate", "p", "--weights", "w", write("r.csv", "interval,ipc\n3,1\n9,4\n"))
    assert found["metrics"]["ipc"]["estimate"] == pytest.approx(1.6)
    assert found["metrics"]["cpi"]["estimate"] == pytest.approx(0.625)
    assert (found["metrics"]["cpi"]["low"], found["metrics"]["cpi"]["high"]) == (None, None)


def test_a_ratio_is_one_of_weighted_sums():
    write(
        "r.csv", "Interval;Instructions;Cycles;L2 misses;L2 accesses\n9;1000;500;0;10\n3;1000;2000;50;100\n"
    )
    assert values("r.csv", ratios={"per_cycle": ("L2 misses", "cycles")}) == pytest.approx(
        {
            "cpi": 0.875,
            "ipc": 1 / 0.875,
            "l2_misses_pki": 12.5,
            "l2_accesses_pki": 32.5,
            "l2_miss_rate": 12.5 / 32.5,
            "per_cycle": 12.5 / 875,
        }
    )


@pytest.mark.parametrize("committed", ["commitStats0.numInsts", "committedInsts"])
def test_gem5_gives_the_dump_after_the_warm_up(committed):
    def stats(cycles, misses):
        region = dump(1000, cycles, misses, "system.switch_cpus", committed, before=1000)
        return dump(1000, 9999, 99) + region + dump(0, 0, before=2000)

    write("a/stats.txt", stats(2000, 40))
    found = values(["a", write("b.txt", stats(1000, 0))], stats=["*.stalls"])
    assert found["cpi"] == 1.25
    assert found["system.l2.overallMissRate::total"] == pytest.approx(0.1)
    assert found["system.switch_cpus.stalls_pki"] == 625


def test_the_speed_up_of_gem5_is_by_time():
    slow = [write(f"s{n}", dump(1000, 1000 + n)) for n in (0, 1)]
    fast = [write(f"f{n}", dump(1000, 1000 + n, ticks=250)) for n in (0, 1)]
    found = cli_json("estimate", "p", *slow, "--versus", *fast, "--weights", "w")
    assert found["metrics"]["speedup"]["estimate"] == pytest.approx(2)
    assert found["versus"]["cpi"] == found["metrics"]["cpi"]


@pytest.mark.parametrize("cache", ["L1D", "cpu0_L1D", "cpu0->cpu0_L1D", "json"])
def test_champsim(cache):
    def output(cycles, misses):
        if cache == "json":
            core = {"instructions": 1000, "cycles": cycles, "mispredict": {"A": 1, "B": 2}}
            figures = {"LOAD": {"hit": [100 - misses], "miss": [misses]}, "miss latency": None}
            return json.dumps([{"roi": {"cores": [core], "DRAM": [], "cpu0_L1D": figures}}])
        return (
            "Warmup complete CPU 0 instructions: 50 cycles: 9 cumulative IPC: 5.556\n"
            f"Region of Interest Statistics\n\nCPU 0 cumulative IPC: 1 instructions: 1000 cycles: {cycles}\n"
            "CPU 0 Branch Prediction Accuracy: 98% MPKI: 3 Average ROB Occupancy at Mispredict: 9\n"
            f"{cache} TOTAL        ACCESS:        100 HIT:         {100 - misses} MISS:         {misses}\n"
        )

    found = values([write("a", output(2000, 40)), write("b", output(1000, 0))])
    assert [found[name] for name in ("cpi", "l1d_miss_rate", "mispredictions_pki")] == pytest.approx(
        [1.25, 0.1, 3]
    )


@pytest.mark.parametrize("ending", ["", "~"])
def test_a_shells_order_does_not_mix_up_the_points(ending):
    write("p", "".join(f"{5 * n}\n" for n in range(12)))
    write("w", "".join(f"{(n + 1) / 78}\n" for n in range(12)))
    files = [write(f"point{n}.txt", dump(1000, 1000 * (n + 1))) for n in range(12)]
    listed = sorted(files, key=lambda name: name[:-4] + ending)
    assert values(listed)["cpi"] == pytest.approx(650 / 78)
    with pytest.raises(RunshapeError, match=r"11 results for 12 points.* interval 35 would be missing"):
        values(files[:7] + files[8:])


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["interval,cpi\n3,1\n"], "missing for interval 9"),
        (["interval,cpi\n3,1\n9,1\n3,2\n"], "line 4: '3' in column interval is a duplicate of line 2"),
        (["interval,cpi\n3,1\n9,1\n", "interval,cpi\n3,2\n9,2\n"], "duplicate of r0, line 2.*--versus"),
        (["interval,cpi\n3,1\n", "interval,watts\n9,2\n"], "other columns"),
        (["interval,instructions,cycles\n3,1000,5\n9,400,5\n"], "line 3: .* interval 9 has a length of 400"),
        ([dump(1000, 5), dump(2000, 5)], "r1: the region of interval 9 has a length of 2,000"),
        ([dump(1000, 5) * 2, dump(1000, 6)], "r1 has fewer dumps"),
        ([dump(1000, 5), dump(1000, 6)[:-80]], "r1 is cut short"),
        ([dump(1000, 5), dump(0, 0)], "r1 has no dump in which"),
        ([dump(1000, 5), ""], "r1 is empty"),
        (
            [dump(1000, 5), "*** ChampSim Multicore Out-of-Order Simulator ***\n"],
            "r1 has no final statistics",
        ),
        ([dump(1000, 5), "interval,cpi\n9,1\n"], "only one kind"),
    ],
)
def test_what_does_not_fit_is_named(texts, message):
    with pytest.raises(RunshapeError, match=message):
        values([write(f"r{n}", text) for n, text in enumerate(texts)], interval=1000)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("w", "0.25 2\n", "w lacks cluster 0"),
        ("w", "25 2\n75 0\n", "add up to 100"),
        ("p", "3 0\n3 2\n", "line 2: interval 3 is a duplicate"),
        ("p", "0.25 2\n0.75 0\n", "line 1: '0.25 2' is not an interval"),
    ],
)
def test_simpoints_files_must_agree(name, text, message):
    write(name, text)
    with pytest.raises(RunshapeError, match=message):
        values(write("r.csv", "interval,cpi\n3,1\n9,1\n"))


def test_one_dump_will_do_if_a_warm_up_came_before_it():
    assert values([write("a", dump(1000, 500) * 2), write("b", dump(1000, 500, before=1000))])["cpi"] == 0.5


WHOLE = [
    dump(1000, 900, 5),
    "interval,instructions,cycles,misses,accesses\n3,1000,900,5,50\n9,1000,800,0,0\n",
    "Region of Interest Statistics\nCPU 0 cumulative IPC: 1 instructions: 1000 cycles: 900\n",
    '[{"roi": {"cores": [{"instructions": 1000, "cycles": 9, "mispredict": {"A": 1}}], "L": {}}}]',
]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(WHOLE),
    st.floats(0, 1),
    st.integers(0, 5),
    st.sampled_from(["", "0", "-", "e300", "e-300", "\n", "[", "nan"]),
)
def test_a_damaged_result_gives_finite_figures_or_a_clear_error(whole, place, cut, insert):
    at = int(place * len(whole))
    files = [write("a", whole[:at] + insert + whole[at + cut :])] + [write("b", whole)] * (whole != WHOLE[1])
    try:
        assert np.isfinite(list(values(files).values())).all()
    except RunshapeError as error:
        assert "\n" not in str(error)


def test_a_file_given_twice_is_refused():
    assert "duplicate" in refusal("estimate", "p", "--weights=w", write("a", dump(1000, 5)), "./a")


def truth_table(column):
    rows = "".join(f"{row[0]},{row[1]},{row[column]}\n" for row in TRUTH)
    return write(f"{column}.csv", "interval,instructions,cycles\n" + rows)


@pytest.mark.parametrize("metrics", [METRICS, None])
def test_the_bounds_hold_the_truth(metrics):
    small, large = TRUTH[:, 2:].sum(axis=0)
    truths, files = [small / TRUTH[:, 1].sum(), large, small / large], (truth_table(2), truth_table(3))
    held, widths = [], []
    for seed in range(50):
        phases = runshape.find_phases(RUN, error_bars=True, metrics=metrics, seed=seed)
        found = runshape.estimate(phases, files[0], versus=files[1])
        figures = found.metrics["cpi"], found.versus["cycles"], found.metrics["speedup"]
        held.append([each.low <= truth <= each.high for each, truth in zip(figures, truths, strict=True)])
        widths.append(figures[0].high / figures[0].estimate - 1)
    assert np.mean(held, axis=0).min() >= 0.92
    assert np.median(widths) < (0.03 if metrics else 0.12)


def test_more_points_reach_the_precision_and_all_leave_no_error():
    cli("phases", RUN, "--error-bars", "--metrics", METRICS, "-o", "phases.json")
    printed = cli("estimate", "phases.json", truth_table(2), "--precision=0.7%").stdout
    more = runshape.estimate("phases.json", "2.csv", precision=0.007).metrics["cpi"].more_points
    assert f"±0.7% needs about {more} more points" in printed
    assert "warm-up" in printed

    def cpi(points):
        phases = runshape.find_phases(RUN, error_bars=True, metrics=METRICS, points=points)
        return runshape.estimate(phases, "2.csv").metrics["cpi"]

    assert cpi(40 + more).high / cpi(40 + more).estimate < 1.008
    everything = cpi(400)
    assert everything.low == everything.high == pytest.approx(TRUTH[:, 2].sum() / TRUTH[:, 1].sum())

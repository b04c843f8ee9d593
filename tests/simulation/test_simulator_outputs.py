"""Each of a simulator's files must be its own point's, and a whole, measured region."""

import json

import pytest
from simulator_outputs import TICKS_PER_CYCLE, Gem5, M, champsim_text, estimated, figures, gem5_dump, write
from support import cli

from runshape.base.errors import RunshapeError

CPIS = {5: 4, 22: 2, 40: 1}
"""By interval. With the weights below they make 1.7."""
ENDED = '*** Reached end of trace: (0, "t.xz")\n'


@pytest.fixture(autouse=True)
def points(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("p", "40 0\n5 1\n22 2\n")
    write("w", "0.7 0\n0.2 1\n0.1 2\n")


def one_point():
    write("p", "3 0\n")
    write("w", "1 0\n")


def warmed(interval):
    return Gem5((interval - 1) * M * TICKS_PER_CYCLE).run(M, 9)


def whole(interval, cpi):
    return warmed(interval).dump().reset().run(M, cpi).dump()


def gem5_files(simulate, intervals=tuple(CPIS)):
    return [write(name, simulate(each, CPIS[each]).text) for name, each in zip("abc", intervals, strict=True)]


@pytest.mark.parametrize(
    "simulate",
    [
        whole,
        lambda at, cpi: whole(at, cpi).dump(),
        lambda at, cpi: whole(at, cpi).reset().dump(),
        lambda at, cpi: warmed(at).reset().run(M, cpi).dump(),
        lambda at, cpi: Gem5().run(at * M, 1).dump().reset().run(M, cpi).dump(),
    ],
    ids=["plain", "dumped again at exit", "reset before exit", "warm-up not dumped", "fast-forwarded"],
)
def test_whole_regions_pass_without_a_word(simulate):
    found = estimated(gem5_files(simulate))
    assert (figures(found)["cpi"], found.warnings) == (pytest.approx(1.7), ())


@pytest.mark.parametrize(
    ("simulate", "message"),
    [
        (lambda at, cpi: warmed(at).dump().run(M, cpi).reset().dump(), "warm-up's, since simInsts rose"),
        (lambda at, cpi: warmed(at).dump().run(M, cpi).dump(), "not reset .* may include the warm-up"),
        (lambda at, cpi: whole(22 if at == 5 else at, cpi), "b is a duplicate of a: both start at tick"),
        (lambda at, cpi: warmed(at).dump() if at == 22 else whole(at, cpi), "b has fewer dumps"),
        (lambda at, cpi: warmed(at).dump().dump() if at == 22 else whole(at, cpi), "b has fewer dumps"),
        (lambda at, cpi: warmed(45 - at).reset().run(M, cpi).dump(), "a starts after b, but is given first"),
    ],
)
def test_what_is_no_measured_region_of_its_point_is_refused(simulate, message):
    with pytest.raises(RunshapeError, match=message):
        estimated(gem5_files(simulate))


def test_two_runs_in_one_file_are_refused():
    one_point()
    with pytest.raises(RunshapeError, match="several runs"):
        estimated(write("a", whole(40, 1).text + whole(5, 1).text))


def test_periodic_dumps_will_do_if_the_length_is_known():
    files = gem5_files(lambda at, cpi: Gem5(at * M).run(M // 2, cpi).dump().run(M // 2, cpi).dump())
    assert figures(estimated(files, interval=M))["cpi"] == pytest.approx(1.7)


@pytest.mark.parametrize(
    "simulate", [whole, lambda at, cpi: Gem5().run(at * M, 1).dump().reset().run(M, cpi).dump()]
)
def test_files_in_the_wrong_order_are_paired_by_what_they_say(simulate):
    found = estimated(gem5_files(simulate, (40, 5, 22)))
    assert figures(found)["cpi"] == pytest.approx(1.7)
    assert "not in the order of their starts" in found.warnings[0]


def test_the_length_of_short_regions_is_shown_with_the_assumption():
    files = gem5_files(lambda at, cpi: warmed(at).dump().reset().run(400, cpi).dump())
    done = cli("estimate", "p", "--weights=w", *files)
    assert "The regions have 400 instructions, after a warm-up of 1,000,000." in done.stdout
    assert "weights are assumed to be for intervals of that length" in done.stdout
    assert "only 400 instructions" in done.stderr
    with pytest.raises(RunshapeError, match="length of 400 instructions, far from the expected 1,000,000"):
        estimated(files, interval=M)


def test_the_first_interval_has_no_warm_up():
    write("p", "0 0\n")
    write("w", "1 0\n")
    assert "Is it that point's result?" in estimated(write("a", whole(5, 1).text)).warnings[0]


@pytest.mark.parametrize(
    "cache", ["ruby_system.l2_controllers.L2cache.m_demand_", "ruby.l2_cntrl0.L2cache.demand_"]
)
def test_rubys_caches(cache):
    counts = {f"{cache}misses": 100, f"{cache}accesses": 1000}
    found = figures(estimated(gem5_files(lambda at, cpi: warmed(at).dump().reset().run(M, cpi).dump(counts))))
    assert (found[f"{cache}misses_pki"], found[f"{cache}miss_rate"]) == pytest.approx((0.1, 0.1))


@pytest.mark.parametrize(
    "committed",
    [
        {"numInsts": M, "numDiscardedOps": 5000},
        {"numInsts": 3 * M, "committedInsts": M},
        {"commitStats0.numInsts": M // 4, "commitStats1.numInsts": 3 * M // 4, "numInsts": M},
        {"committedInsts::0": M // 4, "committedInsts::1": 3 * M // 4, "committedInsts::total": M},
    ],
    ids=["MinorCPU 22", "O3 22", "two threads 24", "two threads 20"],
)
def test_each_cpu_model_gives_its_committed_instructions(committed):
    one_point()
    rows = {f"system.cpu.{name}": value for name, value in ({"numCycles": 2 * M} | committed).items()}
    assert figures(estimated(write("a", gem5_dump(rows))))["cpi"] == 2


def cores_dump(cores):
    rows = {}
    for name, (instructions, cycles) in cores.items():
        rows |= {f"{name}.numCycles": cycles, f"{name}.committedInsts": instructions}
    return gem5_dump(rows)


@pytest.mark.parametrize("names", [("cpu0", "cpu1"), ("bigCluster.cpus", "littleCluster.cpus")])
@pytest.mark.parametrize("interval", [None, 1000])
def test_several_cores_give_figures_for_each_and_for_the_system(names, interval):
    """Each region ends when the first core has run 1,000 instructions."""
    second = {5: 1000, 22: 500, 40: 0}
    files = [
        write(name, cores_dump({names[0]: (1000, 1000 * cpi), names[1]: (second[at], 2 * second[at])}))
        for name, (at, cpi) in zip("abc", CPIS.items(), strict=True)
    ]
    found = figures(estimated(files, interval=interval))
    assert found["cpi"] == pytest.approx(1700 / (1000 + 0.2 * 1000 + 0.1 * 500))
    assert (found[f"{names[0]}.cpi"], found[f"{names[1]}.ipc"]) == pytest.approx((1.7, 0.5))


@pytest.mark.parametrize(
    "names", [("cpu", "switch_cpus"), ("switch_cpus", "switch_cpus_1"), ("fast", "slow")]
)
def test_cores_that_took_over_from_each_other_are_not_added_up(names):
    one_point()
    with pytest.raises(RunshapeError, match="one after another"):
        estimated(write("a", cores_dump({names[0]: (1000, 1000), names[1]: (1000, 3000)})))


@pytest.mark.parametrize("cycles", ["971.323", "971.000", "971,323", "971 323", "971\u202f323"])
def test_gem5s_counts_with_grouped_digits_are_refused(cycles):
    one_point()
    with pytest.raises(RunshapeError, match="numCycles is '971"):
        estimated(write("a", cores_dump({"cpu": (1000, cycles)})))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"in_region": ENDED * 2}, "ran it again from its start"),
        ({"in_warmup": ENDED}, "ran it again from its start"),
        ({"in_region": ENDED + "Heartbeat CPU 0 instructions: 1500000 cycles: 9\n"}, "ran it again"),
        ({"warmed": 4511}, "ran out after 4,511 instructions, within the warm-up"),
        ({"asked": 2 * M}, "ended after 1,000,000 of its 2,000,000"),
        ({"caches": "LLC TOTAL ACCESS: 1 234 HIT: 1 000 MISS: 234"}, "lacks its counts"),
    ],
)
def test_a_trace_that_ran_out_is_refused(settings, message):
    one_point()
    with pytest.raises(RunshapeError, match=message):
        estimated(write("a", champsim_text([(M, M)], **settings)))


def test_one_end_of_the_trace_may_be_champsims_reading_ahead():
    one_point()
    late = ENDED + "Heartbeat CPU 0 instructions: 2000000 cycles: 9\n"
    (warning,) = estimated(write("a", champsim_text([(M, M)], in_region=late))).warnings
    assert "reached the end of its trace" in warning
    assert not estimated(write("a", champsim_text([(M, M)], asked=2**63 - 1))).warnings


@pytest.mark.parametrize(
    "traces",
    [
        "point2.champsimtrace.xz point0.champsimtrace.xz point1.champsimtrace.xz",
        "605.mcf-40B.xz 605.mcf-5B.xz 605.mcf-22B.xz",
    ],
)
def test_champsims_files_are_paired_by_their_traces(traces):
    texts = [
        champsim_text([(M, cpi * M)], trace=trace)
        for cpi, trace in zip((1, 4, 2), traces.split(), strict=True)
    ]
    found = estimated(list(map(write, "abc", texts)))
    assert figures(found)["cpi"] == pytest.approx(1.7)
    assert "the names of their traces" in found.warnings[0]


def test_one_trace_is_not_two_points():
    texts = [champsim_text([(M, cpi * M)], trace=trace) for cpi, trace in zip((4, 2, 1), "xyy", strict=True)]
    with pytest.raises(RunshapeError, match="c is a duplicate of b: both ran y"):
        estimated(list(map(write, "abc", texts)))


def test_two_simulators_are_not_mixed():
    files = [*gem5_files(whole)[:2], write("c", champsim_text([(M, M)]))]
    with pytest.raises(RunshapeError, match="a is from gem5, and c is not"):
        estimated(files)


@pytest.mark.parametrize("layout", ["cpu{0}->cpu{0}_L1D", "cpu{0}_L1D", "L1D", "json"])
def test_several_cores_of_champsim(layout):
    one_point()
    if layout == "json":
        cores = [{"instructions": M, "cycles": n * M, "mispredict": {"A": 1500 + n * 1000}} for n in (1, 2)]
        caches = {f"cpu{n}_L1D": {"LOAD": {"hit": [90 - n * 20], "miss": [10 + n * 20]}} for n in (0, 1)}
        text = json.dumps([{"roi": {"cores": cores, **caches}}])
    else:
        lines = (
            f"{layout.format(n)} TOTAL ACCESS: 100 HIT: {90 - n * 20} MISS: {10 + n * 20}\n" for n in (0, 1)
        )
        text = champsim_text([(M, M), (M, 2 * M)], caches="".join(lines))
    found = figures(estimated(write("a", text), interval=M))
    names = "cpi", "cpu0.cpi", "cpu1.cpi", "l1d_miss_rate", "mispredictions_pki"
    assert [found[name] for name in names] == pytest.approx([1, 1, 2, 0.2, 3])

"""`runshape estimate DIR RESULTS`, on what `cut` and `simulate` wrote."""

import itertools
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from simulator_outputs import Gem5, figures, write
from support import IS_X86, TESTS, assemble, cli, cli_json, refusal
from traces import parts_of

import runshape
from runshape.base.errors import RunshapeError
from runshape.simulation.cutting.result import Region
from runshape.simulation.cutting.saved import PHASES_NAME, save_regions
from runshape.simulation.running.result import RegionResult, Run, Simulator
from runshape.simulation.running.saved import save_results

# A store takes the cycles that the fourth argument says, and any other record one.
SIMULATOR = f"""
import sys
sys.path.insert(0, {str(TESTS)!r})
from traces import read_trace
file, warmup, length, cost = sys.argv[1], *map(int, sys.argv[2:])
stores = sum(bool(each.stores) for each in read_trace(file)[warmup : warmup + length])
print(f"cycles,stores\\n{{length + (cost - 1) * stores}},{{stores}}")
"""


@pytest.fixture(scope="module")
def cut(tmp_path_factory):
    """Counting, with one burst of 80,000 stores in the middle, by `rep` on x86-64."""
    folder = tmp_path_factory.mktemp("burst")
    program = assemble(
        folder,
        x86_64="""mov $20500, %ebx; a: dec %ebx; jnz a
        mov $8, %ebx; b: lea buffer(%rip), %rdi; mov $10000, %ecx; rep stosb; dec %ebx; jnz b
        mov $19500, %ebx; c: dec %ebx; jnz c""",
        arm64="""mov x1, #20000; a: subs x1, x1, #1; b.ne a
        adrp x2, buffer; mov x1, #4000; b: strb w1, [x2], #1; nop; subs x1, x1, #1; b.ne b
        mov x1, #20000; c: subs x1, x1, #1; b.ne c""",
    )
    cli("run", "-o", folder / "out", "--interval=2000", "--points=4", "--", program)
    runshape.cut(folder / "out", folder / "regions", format="champsim", warmup=500)
    (folder / "simulator.py").write_text(SIMULATOR)
    for name, cost, ending in (("base", 3, ""), ("fast", 2, " > {out}/figures.csv")):
        words = shlex.join([sys.executable, str(folder / "simulator.py")])
        command = f"{words} {{file}} {{warmup}} {{length}} {cost}{ending}"
        runshape.simulate(folder / "regions", folder / name, command=command, jobs=1)
    return folder


@pytest.fixture
def here(cut, tmp_path, monkeypatch):
    shutil.copytree(cut, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def test_totals_count_each_iteration_of_rep_once(here):
    whole = runshape.cut("out", "whole", format="champsim", start=0)
    records = parts_of(whole, whole.regions[0])[2]
    stores = sum(bool(each.stores) for each in records)
    assert stores == (80_000 if IS_X86 else 4000)
    cycles = len(records) + 2 * stores

    found = cli_json("estimate", "regions", "base", "--versus", "fast", "--clock", "2.5MHz")
    truths = {"cycles": cycles, "stores": stores, "cpi": cycles / len(records), "seconds": cycles / 2.5e6}
    truths["speedup"] = cycles / (cycles - stores)
    estimates = {name: found["metrics"][name]["estimate"] for name in truths}
    assert estimates == pytest.approx(truths, rel=0.002 if IS_X86 else 0.02)
    assert (found["regions"]["counts_repeats"], found["warnings"]) == (IS_X86, [])


def test_a_table_gives_what_the_listed_weights_give(here):
    regions = cli_json("cut", "out", "--format=champsim", "--warmup=500", "-o", "again")["regions"]
    rows = "".join(f"{each['interval']},{each['length']},{each['interval'] + 1.5}\n" for each in regions)
    table = write("r.csv", "interval,instructions,cpi\n" + rows)
    expected = sum(each["weight"] * (each["interval"] + 1.5) for each in regions)
    assert figures(runshape.estimate("regions", table))["cpi"] == pytest.approx(expected)
    assert figures(runshape.estimate("out/phases.json", table))["cpi"] == pytest.approx(expected, rel=1e-3)

    Path("regions", PHASES_NAME).unlink()
    found = runshape.estimate("regions/regions.json", table)
    assert figures(found) == pytest.approx({"cpi": expected, "ipc": 1 / expected})
    assert "no totals and no bounds" in found.warnings[0]


def test_one_stretch_stands_only_for_itself(here):
    regions = runshape.cut("out", "one", format="champsim", start=39_000, length=4000, warmup=500)
    table = write("r.csv", f"interval,cycles\n{regions.regions[0].interval},123456\n")
    found = runshape.estimate(regions, table, clock=1e6)
    assert (figures(found)["cycles"], figures(found)["seconds"]) == pytest.approx((123456, 0.123456))
    printed = cli("estimate", "one", table).stdout
    assert "one stretch of 4,000 instructions" in printed
    assert "whole run" not in printed
    assert "results of other regions" in refusal("estimate", "one", "base")


def test_results_that_are_not_whole_are_named(here):
    regions = runshape.simulate("regions", "failing", command="test {start} -lt 39000", jobs=1)
    failed = ", ".join(str(each.interval) for each in regions.failed)
    assert f" {failed} failed" in refusal("estimate", "regions", "failing")
    assert "Give their folder first" in refusal("estimate", "out/phases.json", "base")
    assert "use --versus" in refusal("estimate", "regions", "base", "fast")
    assert "has no stats.txt" in refusal("estimate", "regions", "out")
    first = min(Path("base").glob("*/stdout.log"))
    first.write_text("Done.\n")
    assert "a CSV table with a header and one row" in refusal("estimate", "regions", "base")
    first.write_text("cycles,loads\n5,5\n")
    assert "has other columns" in refusal("estimate", "regions", "base")


def drawn(tmp_path, **settings):
    """Regions of a random sample, without their files."""
    phases = runshape.find_phases(TESTS / "data/runs/bzip2.bb.gz", error_bars=True, points=20, **settings)
    listed = (
        Region(
            each.interval, each.weight, each.start, each.length, 0, f"r{each.interval}", 0, each.length, 0, 1
        )
        for each in sorted(phases.points, key=lambda point: point.start)
    )
    regions = runshape.Regions(str(tmp_path), "champsim", "recording", 1 << 25, tuple(listed), ())
    save_regions(regions, tmp_path)
    runshape.save_phases(phases, tmp_path / PHASES_NAME)
    return regions, phases


def simulation(regions, kind, runs_of, folder="results"):
    results = (
        RegionResult(each.interval, each.start, each.length, 0, each.file, "", "ok", None, runs_of(each))
        for each in regions.regions
    )
    return runshape.Simulation(str(folder), regions.folder, Simulator(kind, "", {}), tuple(results), ())


def timed(regions, nanoseconds, repeats=5, **counters):
    """`nanoseconds` gives one timing of an instruction, and `counters` are per instruction too."""

    def runs_of(region):
        rates = [{"nanoseconds": nanoseconds(region), **counters} for _ in range(repeats)]
        counts = [{name: round(rate * region.length) for name, rate in each.items()} for each in rates]
        return tuple(Run("run", (), each, 1, "host", "processor") for each in counts)

    return simulation(regions, "native", runs_of)


def test_native_timings_give_time_and_the_speed_up_is_by_it(tmp_path):
    regions, phases = drawn(tmp_path)
    slow = timed(regions, lambda _: 0.5, cycles=2, instructions=1.01, cache_misses=0.003)
    found = runshape.estimate(regions, slow, versus=timed(regions, lambda _: 0.25, cycles=2), clock=3e9)
    expected = {"seconds": phases.instructions / 2e9, "cpi": 2, "cache_misses_pki": 3, "speedup": 2}
    assert {name: figures(found)[name] for name in expected} == pytest.approx(expected, rel=1e-3)
    assert found.warnings == ("The results are timings, so --clock is not used.",)

    (tmp_path / "once").mkdir()
    save_results(timed(regions, lambda region: 1 + region.interval / 99, repeats=1), tmp_path / "once")
    printed = cli("estimate", tmp_path, tmp_path / "once").stdout
    assert "timed once, so the noise is unknown" in printed
    assert "95% from" in printed

    (tmp_path / "twice").mkdir()
    times = itertools.cycle((1, 1.1))
    save_results(timed(regions, lambda _: next(times), repeats=2), tmp_path / "twice")
    printed = cli("estimate", tmp_path, tmp_path / "twice", "--versus", tmp_path / "twice").stdout
    assert "(95% from 1 to 1), with a timing noise of ±" in printed


def test_the_noise_is_apart_from_the_bounds_and_holds_the_quiet_time(tmp_path):
    regions, _ = drawn(tmp_path)
    random = np.random.default_rng(0)

    def noisy():
        return timed(regions, lambda region: (1 + region.interval / 99) * random.normal(1, 0.08))

    quiet = runshape.estimate(regions, timed(regions, lambda region: 1 + region.interval / 99)).metrics[
        "seconds"
    ]
    assert quiet.noise == pytest.approx(0, abs=1e-12)
    assert quiet.low < quiet.estimate < quiet.high
    held = []
    for _ in range(100):
        found = runshape.estimate(regions, noisy(), versus=noisy()).metrics
        time, speedup = found["seconds"], found["speedup"]
        held.append(
            [abs(time.estimate - quiet.estimate) <= time.noise, abs(speedup.estimate - 1) <= speedup.noise]
        )
        assert time.noise < 0.05 * time.estimate
    assert np.mean(held, axis=0).min() >= 0.92


def commanded(regions, folder, printed, **written):
    """Each text is a template, with the region's length for N."""

    def runs_of(region):
        texts = {"stdout.log": printed} | {f"out/{name}.json": text for name, text in written.items()}
        for name, text in texts.items():
            write(folder / region.file / name, text.replace("N", str(region.length)))
        return (Run(region.file, tuple(texts)[1:], {}, 1, "host", "processor"),)

    return simulation(regions, "command", runs_of, folder)


_COUNTS = '{"cycles": N0, "l2": {"misses": N, "name": "x"}, "watts": 3.125, "done": true, "ways": [1, 2]}'


@pytest.mark.parametrize(
    ("printed", "written"),
    [
        (_COUNTS, {}),
        ('Starting.\n{"cycles": 5}\n' + _COUNTS.replace(", ", ",\n  ") + "\n\n", {"config": '{"ways": 8}'}),
        ("Done.\n", {"config": '{"ways": 8}', "counts": _COUNTS, "list": "[1]"}),
        ("cycles,l2 misses,watts\nN0,N,3.125\n", {}),
        ("cycles;l2 misses;watts\nN0;N;3,1250\n", {}),
    ],
)
def test_a_command_may_give_json_or_a_table(tmp_path, printed, written):
    regions, _ = drawn(tmp_path)
    found = runshape.estimate(regions, commanded(regions, tmp_path / "results", printed, **written))
    expected = {"cpi": 10, "l2_misses_pki": 1000, "watts": 3.125}
    assert {name: figures(found)[name] for name in expected} == pytest.approx(expected)
    assert (found.warnings, "done" in found.metrics) == ((), False)


@pytest.mark.parametrize(
    ("printed", "written", "message"),
    [
        ('{"misses": 5}', {}, "has no result that can be read"),
        ('{"cycles": 5', {}, "has no result that can be read"),
        ("", {}, "has no result that can be read"),
        ('{"cycles": 5, "cycles": 6}', {}, "two columns named"),
        ('{"cycles": -5}', {}, "in column cycles"),
        ('{"cycles": Infinity}', {}, "cycles"),
        ('{"cycles": N, "instructions": N0}', {}, "far from the expected"),
        ("", {"a": '{"cycles": 5}', "b": '{"cycles": 6}'}, "Both .*a.json and .*b.json"),
    ],
)
def test_json_that_is_no_result_is_refused(tmp_path, printed, written, message):
    regions, _ = drawn(tmp_path)
    with pytest.raises(RunshapeError, match=message):
        runshape.estimate(regions, commanded(regions, tmp_path / "results", printed, **written))


def test_the_bounds_of_a_miss_rate_end_at_one(tmp_path):
    regions, _ = drawn(tmp_path)
    rows = (
        f"{each.interval},{each.length},{999 if n else 500},1000,1000\n"
        for n, each in enumerate(regions.regions)
    )
    table = write(tmp_path / "r.csv", "interval,instructions,misses,accesses,loads\n" + "".join(rows))
    found = runshape.estimate(regions, table, ratios={"by_load": ("misses", "loads")}).metrics
    assert found["miss_rate"].low == found["by_load"].low
    assert found["miss_rate"].high == 1 < found["by_load"].high


def test_the_first_formats_give_an_estimate():
    found = runshape.estimate(TESTS / "data/regions-v1", TESTS / "data/results-v1")
    assert figures(found)["cpi"] == pytest.approx(700 / 500)


def test_gem5_under_a_command_gives_its_own_time(tmp_path):
    regions, phases = drawn(tmp_path)

    def runs_of(region):
        folder = tmp_path / "results" / region.file
        write(folder / "stdout.log", "gem5 Simulator System.\n")
        write(folder / "out/m5out/stats.txt", Gem5().run(region.length, 2).dump({"simFreq": 10**12}).text)
        write(folder / "out/other.csv", "a,b\n1,2\n")
        return (Run(region.file, ("out/m5out/stats.txt", "out/other.csv"), {}, 1, "host", "processor"),)

    results = simulation(regions, "command", runs_of, tmp_path / "results")
    assert figures(runshape.estimate(regions, results))["seconds"] == pytest.approx(phases.instructions / 1e9)
    found = runshape.estimate(regions, results, clock=4e9)
    assert figures(found)["seconds"] == pytest.approx(phases.instructions / 2e9)
    assert "gem5 ran at 2 GHz" in found.warnings[0]

    pending = replace(results.results[1], status="pending", runs=())
    with pytest.raises(RunshapeError, match=f"interval {pending.interval} did not finish"):
        runshape.estimate(regions, replace(results, results=(results.results[0], pending)))

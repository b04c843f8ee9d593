"""The modelled warm-up, against the misses of real traces in a cache that starts empty."""

import re
import types
from pathlib import Path

import numpy as np
import pytest
from simulator_outputs import Gem5, champsim_text, write
from support import build, cli, cli_json, refusal
from traces import Cache, parts_of

import runshape
from runshape.simulation.warming.filling import Filling

INTERVAL, KIB = 2000, 1024
# It walks 640 KiB in 20 intervals or more, five times, and then only counts.
PROGRAM = """
static volatile char table[640 << 10], sink;
void _start(void) {
    for (int round = 0; round < 5; round++)
        for (int at = 0; at < sizeof table; at += 64) table[at];
    for (int count = 0; count < 10000; count++) sink;
#ifdef __x86_64__
    __asm__("mov $60, %eax; xor %edi, %edi; syscall");
#else
    __asm__("mov x8, #93; mov x0, #0; svc #0");
#endif
}
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walk")
    program = build(folder, PROGRAM, "-static", "-nostdlib", "-fno-stack-protector")
    runshape.record([program], folder / "recording", interval=INTERVAL)
    phases = runshape.find_phases(folder / "recording", error_bars=True, points=20)
    runshape.save_phases(phases, folder / "phases.json")
    whole = runshape.cut(folder / "recording", folder / "whole", format="champsim", start=0)
    return types.SimpleNamespace(
        folder=folder,
        program=program,
        path=folder / "phases.json",
        points=sorted(phases.points, key=lambda point: point.start),
        records=parts_of(whole, whole.regions[0])[2],
    )


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def misses_after(run, point, warmup, size_kib):
    cache = Cache(size_kib, 16)
    cache.misses(run.records[max(point.start - warmup, 0) : point.start])
    return cache.misses(run.records[point.start : point.start + point.length])


def warm_misses(run, size_kib):
    cache, done, found = Cache(size_kib, 16), 0, []
    for point in run.points:
        cache.misses(run.records[done : point.start])
        done = point.start + point.length
        found.append(cache.misses(run.records[point.start : done]))
    return found


@pytest.mark.parametrize("size_kib", [256, 1024])
def test_the_default_is_enough_and_not_far_more(run, size_kib):
    exported = cli_json("export", run.path, "--format=champsim", f"--cache-size={size_kib}K", "-o", "out")
    warmups = list(map(int, re.findall(r"warmup-instructions (\d+)", Path("out/simulate.sh").read_text())))
    assert exported["warmups"]["lengths"] == warmups
    assert exported["warmups"]["basis"] == "modelled"
    cut_short = 0
    for point, warmup, warm in zip(run.points, warmups, warm_misses(run, size_kib), strict=True):
        assert misses_after(run, point, warmup, size_kib) <= warm + 2
        cut_short += misses_after(run, point, warmup // 2, size_kib) - warm
    # The smaller cache misses throughout, warm or not.
    assert (max(warmups) == INTERVAL, cut_short > 500) == (size_kib == 256, size_kib == 1024)


def test_one_warm_up_for_all_is_the_longest_and_its_cost_is_said(run):
    own = runshape.export(run.path, "own", format="champsim").warmups
    exported = runshape.export(run.path, "out", format="gem5")
    assert exported.warmup == max(own.lengths) > 10 * INTERVAL
    assert exported.warmups.simulated_instructions == sum(
        min(exported.warmup, point.start) + point.length for point in run.points
    )
    printed = cli("export", run.path, "--format=gem5", "-o", "out").stderr
    assert "2 MiB (assumed; set --cache-size)" in printed
    assert "times the run, as all get the longest" in printed


def test_the_files_of_many_early_points_are_counted_and_not_named(run):
    printed = cli("export", run.path, "--format=gem5", "--warmup=200k", "-o", "out").stderr
    assert f"out/markers.csv, {len(list(Path('out/early').iterdir()))} more files in out/early:" in printed


def test_pin_gets_a_file_for_each_region_that_it_would_not_warm_up(run, tmp_path):
    exported = runshape.export(run.path, "pin.csv", format="pinpoints")
    early = [n for n, point in enumerate(run.points, 1) if 0 < point.start < exported.warmup]
    assert early
    for number in early:
        first, _, row = (tmp_path / f"pin.{number}.csv").read_text().splitlines()
        assert int(first.split()[-1]) == exported.warmups.lengths[number - 1] < int(row.split(",")[3])
        assert row in (tmp_path / "pin.csv").read_text()


def test_a_given_warm_up_is_kept_and_is_named_if_far_too_short(run):
    def exported(warmup, size):
        return runshape.export(run.path, "out", format="champsim", warmup=warmup, cache_bytes=size * KIB)

    short = exported(3000, 1024)
    assert short.warmups.lengths == tuple(min(3000, point.start) for point in run.points)
    assert "3k is far too short" in short.warnings[0]
    assert exported(3000, 256).warnings == exported(90_000, 1024).warnings == ()
    assert "within 32 MiB only" in exported(90_000, 64 * KIB).warnings[0]
    assert "4,096" in refusal("export", run.path, "--format=gem5", "--cache-size=32", "-o", "out")


def test_without_memory_detail_the_need_is_unknown(run):
    runshape.record([run.program], "code", interval=INTERVAL, detail="code")
    assert "is unknown" in cli("export", "code", "--format=gem5", "-o", "out").stderr
    exported = runshape.export("code", "out", format="gem5", cache_bytes=KIB * KIB)
    assert (exported.warmup, exported.warmups.basis) == (INTERVAL, "assumed")
    assert "is unknown" in exported.warnings[0]


def test_a_warm_up_may_begin_before_the_recorded_part(run):
    runshape.record([run.program], "late", interval=INTERVAL, skip=100_000, length=4 * INTERVAL)
    phases = runshape.find_phases("late", points=1)
    exported = runshape.export(phases, "out", format="champsim")
    assert "before the recorded part" in exported.warnings[-1]
    assert misses_after(run, phases.points[0], exported.warmup, 2048) <= 2


def champsim_files(run, warmup, size_kib, trace="point{0}.champsimtrace.xz", warm=False):
    names = []
    misses = (
        warm_misses(run, size_kib) if warm else [misses_after(run, p, warmup, size_kib) for p in run.points]
    )
    for number, (point, count) in enumerate(zip(run.points, misses, strict=True)):
        text = champsim_text(
            [(point.length, point.length + 100 * count)],
            trace=trace.format(number, point.interval),
            warmup=min(warmup, point.start),
            asked=point.length,
            caches=f"LLC LOAD ACCESS: 999 HIT: {999 - count} MISS: {count}\n",
        )
        names.append(write(f"r{number:02}", text))
    return names


def test_the_stated_warm_up_shows_what_the_curve_alone_cannot(run):
    """These results are just those of a warm cache of 512 KiB."""
    assert (
        "So short a warm-up adds" in runshape.estimate(run.path, champsim_files(run, 2000, 2048)).warnings[0]
    )
    assert not runshape.estimate(run.path, champsim_files(run, 2000, 512), cache_bytes=512 * KIB).warnings
    assert not runshape.estimate(run.path, champsim_files(run, 90_000, 2048)).warnings
    assert not runshape.estimate(run.path, champsim_files(run, 2000, 2048, warm=True)).warnings
    replayed = champsim_files(run, 2000, 512, "interval-{1}.champsimtrace.xz", warm=True)
    assert not runshape.estimate(run.path, replayed).warnings


@pytest.mark.parametrize("cache", ["system.l2", "system.ruby.l2_cntrl0.L2cache"])
@pytest.mark.parametrize(("size_kib", "is_cold"), [(512, False), (4096, True)])
def test_gem5s_configuration_gives_the_size(run, cache, size_kib, is_cold):
    folders = []
    for point in run.points:
        count = misses_after(run, point, 0, size_kib)
        rows = {"system.cpu.dcache.overallMisses::total": 999, f"{cache}.m_demand_misses": count}
        if "ruby" not in cache:
            rows = {
                f"{cache}.overallMisses::total": count + 9000,
                f"{cache}.demandMshrMisses::cpu.dcache.prefetcher": 5000,
                f"{cache}.demandMshrMisses::total": count + 5000,
            }
        folders.append(f"at{point.interval:03}")
        write(f"{folders[-1]}/stats.txt", Gem5(10**9 * point.interval).run(point.length, 20).dump(rows).text)
        write(f"{folders[-1]}/config.ini", f"[a]\nsize=1\n\n[{cache}]\ntype=Cache\nsize={size_kib * KIB}\n")
    warnings = runshape.estimate(run.path, folders).warnings
    assert ["a warm one of 4 MiB a modelled" in each for each in warnings] == [True] * is_cold


def test_a_stretch_is_held_against_its_recording(run):
    settings = {"format": "champsim", "start": 100_000, "length": 4000, "warmup": 0}
    regions = runshape.cut(run.folder / "recording", "one", **settings)

    def warnings(misses):
        return runshape.estimate(
            regions, write("r.csv", f"interval,instructions,cycles,llc_misses\n50,4000,9000,{misses}\n")
        ).warnings

    assert "look cold" in warnings(Cache(2048, 16).misses(parts_of(regions, regions.regions[0])[2]))[0]
    assert not warnings(0)
    assert "no replay" in runshape.estimate(regions, write("r.csv", "interval,cpi\n50,2\n")).warnings[0]


def test_a_simulator_that_skips_the_replay_looks_cold(run):
    regions = runshape.cut(run.folder / "recording", "one", format="champsim", start=100_000, length=4000)
    replay, warmup, records = parts_of(regions, regions.regions[0])[:3]

    def warnings(before):
        cache = Cache(2048, 16)
        cache.misses(before)
        table = write(
            "r.csv", f"interval,instructions,cycles,llc_misses\n50,4000,9000,{cache.misses(records)}\n"
        )
        return runshape.estimate(regions, table, cache_bytes=2048 * KIB).warnings

    assert "runs all of the warm-up" in warnings([])[0]
    assert not warnings([*replay, *warmup])


@pytest.mark.parametrize("seed", range(3))
def test_filling_is_that_of_one_set(seed):
    """Lines are used at random, some far more often than others."""
    lines = np.random.default_rng(seed).zipf(1.3, (30, 400)) % 900
    stack, misses, sizes = [], np.zeros((30, 100)), np.arange(1, 101) * 10.0
    for interval, row in enumerate(lines.tolist()):
        for line in row:
            depth = stack.index(line) if line in stack else 1000
            misses[interval] += depth >= sizes
            stack = [line, *stack[:depth], *stack[depth + 1 :]]
    filling = Filling(sizes, misses, 1000)
    starts, ends = np.array([3.0, 15, 27]), np.full(3, 30)
    fills = filling.fills_between(starts, ends)
    assert fills == pytest.approx([len(np.unique(lines[int(start) :])) for start in starts], rel=0.05)
    assert filling.latest_starts(ends, fills - 1).tolist() == starts.tolist()

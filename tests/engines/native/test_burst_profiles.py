"""Profiles from real bursts, against what the programs are built to do."""

import re
import shlex
import subprocess

import pytest
from pgo_support import PROFILING, calls_of, compiled
from recordings import record
from support import TESTS, build, cli

import runshape

SKEWED = TESTS / "programs/skewed.c"
TWO_SPEEDS = """
volatile unsigned long divisor = 1000003;
__attribute__((noipa)) unsigned long slow(unsigned long x) {
    for (int i = 0; i < 400000; i++) x = ~(~(~(~x / divisor) / divisor) / divisor) / divisor;
    return x;
}
__attribute__((noipa)) unsigned long fast(unsigned long x) {
    for (int i = 0; i < 400000; i++) x = (x ^ x >> 7) * 2654435761u + i;
    return x;
}
int main() { unsigned long x = 1; for (int round = 0; round < 100; round++) x = fast(slow(x)); return !x; }
"""


@pytest.fixture(scope="module")
def skewed(tmp_path_factory):
    program = compiled(tmp_path_factory.mktemp("skewed") / "program", "clang", *PROFILING, SKEWED)
    runshape.sample(
        [program, "200000000"], program.with_name("s"), burst_frequency=2000, stdout=subprocess.DEVNULL
    )
    return program


def test_branches_calls_and_indirect_targets_reach_clang(skewed, tmp_path):
    profile = runshape.infer(skewed.with_name("s"), tmp_path / "a.prof")
    calls = calls_of(profile)
    assert (profile.evidence, profile.method) == ("bursts", "profi")
    assert calls["note"] / calls["turn"] == pytest.approx(1 / 16, rel=0.02)
    text = (tmp_path / "a.prof").read_text()
    often, rarely = (int(re.search(rf" {name}:(\d+)", text)[1]) for name in ("often", "rarely"))
    assert often / (often + rarely) == pytest.approx(0.98, abs=0.002)
    flags = (*PROFILING, *shlex.split(profile.next_step), "-S", "-emit-llvm")
    assert re.search(
        r"icmp eq ptr %\d+, @often", compiled(tmp_path / "a.ll", "clang", *flags, SKEWED).read_text()
    )


def test_bolt_gets_the_indirect_targets(skewed, tmp_path):
    runshape.infer(skewed.with_name("s"), tmp_path / "a.fdata")
    found = dict(re.findall(r"(?m)^1 turn \w+ 1 (\w+) 0 0 (\d+)$", (tmp_path / "a.fdata").read_text()))
    assert int(found["often"]) / int(found["rarely"]) == pytest.approx(49, rel=0.05)


def test_counts_overlap_exact_ones_and_are_said_to_be_enough(skewed, tmp_path):
    record(tmp_path, skewed, "1000000")
    profile = runshape.infer(skewed.with_name("s"), truth=tmp_path / "recording")
    (score,) = (each for each in profile.accuracy if each.method == "profi")
    assert min(score.block_overlap, score.edge_overlap) > 0.99 and profile.coverage.is_enough
    assert "these are enough" in cli("infer", skewed.with_name("s"), "-o", tmp_path / "a.json").stderr


def test_slow_code_is_not_overcounted(tmp_path):
    """By time, it has over five times as much."""
    runshape.sample([build(tmp_path, TWO_SPEEDS)], tmp_path / "s", burst_frequency=2000)
    functions = runshape.infer(tmp_path / "s").functions
    hottest = {each.name: max(block.count for block in each.blocks) for each in functions}
    assert 0.5 < hottest["slow"] / hottest["fast"] < 2


def test_inputs_without_bursts_do_not_add_to_those_with(skewed, tmp_path):
    runshape.sample([skewed], tmp_path / "s", frequency=5000, stdout=subprocess.DEVNULL)
    profile = runshape.infer([skewed.with_name("s"), tmp_path / "s"])
    assert profile.evidence == "timer samples" and "Not every input has bursts" in profile.warnings[0]


def test_the_report_shows_them(skewed, tmp_path):
    cli("report", skewed.with_name("s"), "-o", tmp_path / "a.html")
    assert "rarely" in (tmp_path / "a.html").read_text()

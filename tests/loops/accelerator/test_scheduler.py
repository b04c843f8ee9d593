"""Cycle counts that were worked out on paper. At 1 ns a load or store takes 1, an add 2 and a multiply 3."""

from dataclasses import replace
from itertools import product

import pytest

from runshape.base.errors import RunshapeError
from runshape.loops.accelerator.design_toml import read_accelerator
from runshape.loops.accelerator.nests import TracedLoops
from runshape.loops.result.accelerator import Areas, Delays, Design, class_of
from runshape.loops.tracing.trace_file import read_traces

SOURCE = """
#include <string.h>
double a[100000], b[100000], m[10][64], kept;
int next[100], bits[100];
double square(double x);
int main(int argc, char **argv) {
    double x = argc, k = argc, sum = 0;
    int at = 0, hash = argc;
    for (int i = 0; i < 100; i++) x = x * k + k; // chain
    for (int i = 0; i < 63; i++) sum += a[i]; // tree
    for (int i = 0; i < 63; i++) kept += a[i]; // tree in memory
    for (int i = 0; i < 64; i++) b[i] = a[i]; // copy
    for (int i = 0; i < 64; i++) b[i] = a[8 * i]; // strided
    for (int i = 0; i < 1; i++) memcpy(b, a, 512); // bulk
    for (int i = 0; i < 100; i++) b[i] = a[i] * k + k; // pipeline
    for (int i = 0; i < 100000; i++) b[i] = a[i] * k + k; // long pipeline
    for (int i = 1; i <= 100; i++) a[i] = a[i - 1] * k + k; // through memory
    for (int i = 0; i < 100; i++) x = square(x); // through a call
    for (int i = 0; i < 100; i++) at = next[at]; // chase
    for (int i = 0; i < 100; i++) hash = (hash ^ i) + argc; // short operations
    for (int i = 0; i < 10; i++) // nest
        for (int j = 0; j < 64; j++) m[i][j] = a[j];
    for (int i = 0; i < 100; i++) if (a[i] > 30) bits[next[i] + i % 3] += bits[i / 2]; // irregular
    kept = x + sum + at + hash;
}
__attribute__((weak)) double square(double x) { return x * x; }
"""
WIDE = Design(unroll=64, partitions=64, ports=2)


@pytest.fixture(scope="module")
def nest(traced):
    program = traced(SOURCE)
    trace = read_traces([program.run()])
    loops, sites = TracedLoops(trace), {site.id.line: site for site in trace.loops}
    return lambda name: loops.nest([sites[program.line(f"// {name}")]])


@pytest.mark.parametrize(
    ("name", "design", "cycles"),
    [
        ("chain", Design(1, False, 1, 1), 100 * (3 + 2)),
        ("chain", WIDE, 100 * (3 + 2)),
        ("chain", replace(WIDE, clock_ns=2), 100 * (2 + 1)),
        ("chain", replace(WIDE, delay_ns=Delays(float_multiply=7)), 100 * (7 + 2)),
        # 63 terms and the sum's first value make a tree of 6 levels.
        ("tree", WIDE, 1 + 6 * 2),
        ("tree", replace(WIDE, regroup=False), 1 + 63 * 2),
        ("tree", Design(1, True, 1, 1), 1 + 63 * 2),
        ("tree in memory", WIDE, 1 + 6 * 2 + 1),
        ("copy", Design(64, True, 1, 1), 64 + 1),
        ("copy", Design(64, True, 1, 2), 32 + 1),
        ("copy", Design(64, True, 4, 2), 8 + 1),
        ("strided", Design(64, True, 8, 1), 64 + 1),
        ("bulk", Design(1, True, 4, 2), 8 + 1),
        ("pipeline", Design(1, False, 1, 1), 100 * 7),
        ("pipeline", Design(1, True, 1, 1), 99 + 7),
        ("pipeline", Design(4, True, 4, 1), 24 + 7),
        ("pipeline", Design(4, False, 4, 1), 25 * 7),
        ("long pipeline", Design(1, True, 1, 1), 99_999 + 7),
        ("long pipeline", Design(4, True, 2, 1), 49_999 + 7),
        ("through memory", WIDE, 1 + 100 * 5 + 1),
        ("through a call", WIDE, 100 * 3),
        # An address takes half a cycle, but a load starts on a clock edge.
        ("chase", WIDE, 100 * 2),
        # Four iterations of 0.25 and 0.5 ns fit a cycle of 3 ns.
        ("short operations", replace(WIDE, clock_ns=3), 25),
        # Ten copies, one after the other, and a cycle for the outer loop's one group.
        ("nest", Design(64, True, 4, 2), 10 * (8 + 1) + 1),
    ],
)
def test_cycles(nest, name, design, cycles):
    assert nest(name).acceleration(design).accelerator_ns / design.clock_ns == pytest.approx(cycles, rel=1e-4)


@pytest.mark.parametrize("name", ["tree", "strided", "long pipeline", "nest", "irregular"])
def test_more_resources_are_never_slower(nest, name):
    sizes = list(product((1, 2, 8, 64), (False, True), (1, 4, 16), (1, 2)))
    speedups = {each: nest(name).speedup(Design(*each)) for each in sizes}
    for less, more in product(sizes, repeat=2):
        if all(a <= b for a, b in zip(less, more, strict=True)):
            assert speedups[less] <= speedups[more]
    assert speedups[sizes[0]] < speedups[sizes[-1]]


@pytest.mark.parametrize(
    ("name", "design", "limit"),
    [
        ("copy", Design(64, True, 1, 1), "memory ports"),
        ("long pipeline", Design(1, True, 8, 2), "unrolling"),
        ("long pipeline", Design(8, False, 8, 2), "pipelining"),
        ("through a call", Design(), "dependences"),
    ],
)
def test_the_limit(nest, name, design, limit):
    assert nest(name).acceleration(replace(design, launch_ns=0, transfer_bytes_per_ns=1e6)).limit == limit


def test_transfers_and_the_programs_gain(nest):
    loop = nest("long pipeline")
    gain = loop.acceleration(Design(transfer_bytes_per_ns=8, launch_ns=500))
    assert (gain.transfer_ns, gain.limit) == (500 + 1_600_000 / 8, "data transfer")
    whole_ns = gain.cpu_ns / loop.time_share
    assert gain.program_speedup == pytest.approx(
        whole_ns / (whole_ns - gain.cpu_ns + gain.accelerator_ns + gain.transfer_ns)
    )


def test_the_papers_classes():
    assert list(map(class_of, (4.99, 5, 10.99, 11, 21))) == [
        "poor",
        "moderate",
        "moderate",
        "good",
        "excellent",
    ]


def test_accelerator_files(tmp_path):
    path = tmp_path / "fpga.toml"
    path.write_text("unroll = 32\r\nclock_ns = 4\r\n[delay_ns]\r\nfloat_add = 8\r\n", encoding="utf-16")
    assert read_accelerator(path) == Design(unroll=32, clock_ns=4, delay_ns=Delays(float_add=8))
    path.write_text("area_budget = 500\n[area]\nmath = 50")
    assert read_accelerator(path) == Design(area_budget=500, area=Areas(math=50))
    for text, words in (
        ("unrol = 2", "Did you mean unroll"),
        ("area_budget = 500\nunroll = 2", "unroll is chosen for each loop"),
        ("area_budget = 0", "a number from"),
        ("[area]\nfloat_ad = 1", "Did you mean float_add"),
        ("unroll = 3", "a power of two"),
        ("ports = true", "a power of two"),
        ("clock_ns = nan", "a number from"),
        ("pipelining = 1", "true or false"),
        ("delay_ns = 1", "must be a table"),
        ("[delay_ns]\nload = 0", "load is 0"),
    ):
        path.write_text(text)
        with pytest.raises(RunshapeError, match=words):
            read_accelerator(path)

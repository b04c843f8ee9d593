"""Verdicts with a trace, for the loops of tests/data/tracing."""

import re
import subprocess

import pytest
from support import TESTS

import runshape
from runshape.loops.tracing.trace_file import read_traces

DATA = TESTS / "data/tracing"


def expectations(name):
    lines = enumerate((DATA / name).read_text().split("\n"), 1)
    found = (
        (number, re.search(r"// (proven|observed|unknown|no)(?:: (.*))?$", line)) for number, line in lines
    )
    return [(name, number, each[1], each[2] or "") for number, each in found if each]


def line_of(name, text):
    return next(
        number for number, line in enumerate((DATA / name).read_text().split("\n"), 1) if text in line
    )


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """For each: its loops by line, its trace, and what it printed."""
    results = {}
    for names, flags in ((["observed.c", "elsewhere.c"], []), (["observed.cpp"], ["-fopenmp"])):
        folder, sources = tmp_path_factory.mktemp("observed"), [str(DATA / each) for each in names]
        arguments = [*sources, *flags, "-fuse-ld=lld", "-o", str(folder / "program")]
        runshape.compile_traced(arguments, cxx=bool(flags))
        output = subprocess.check_output(["./program"], cwd=folder, text=True)
        loops = runshape.find_loops(sources, flags=flags, trace=folder / "runshape-trace")
        # On a busy machine any call may take long enough for a warning about untraced code.
        assert all("untraced code" in each for each in loops.warnings)
        results[names[0]] = (
            {each.line: each for each in loops.loops},
            read_traces([folder / "runshape-trace"]),
            output,
        )
    return results


@pytest.mark.parametrize(
    ("name", "line", "verdict", "words"), expectations("observed.c") + expectations("observed.cpp")
)
def test_verdict(programs, name, line, verdict, words):
    parallel = programs[name][0][line].parallel
    assert parallel.verdict == verdict, parallel
    assert words in "\n".join(parallel.blockers + parallel.assumes)
    assert bool(parallel.pragma or parallel.rewrite) == (verdict in ("proven", "observed"))


def test_the_output_is_that_of_a_plain_build(programs, tmp_path):
    subprocess.run(["gcc", DATA / "observed.c", DATA / "elsewhere.c", "-o", tmp_path / "plain"], check=True)
    assert programs["observed.c"][2] == subprocess.check_output([tmp_path / "plain"], text=True)
    assert programs["observed.cpp"][2].endswith(" on 1 thread\n")


def test_counts_under_recursion_and_longjmp(programs):
    loops, trace, _ = programs["observed.c"]
    recursive = loops[line_of("observed.c", "child = 1")]
    assert (recursive.measured.entries, recursive.iterations) == (16, 32)
    assert (recursive.measured.instructions["store"], recursive.measured.bytes_out) == (15, 15 * 8)
    assert loops[line_of("observed.c", "i < 10")].iterations == 4
    left = next(
        record for site, record in trace.loops.items() if site.id.line == line_of("observed.c", "i < 10")
    )
    assert not left.inner_cpu_cycles


def test_counts_and_strides(programs):
    loop = programs["observed.c"][0][line_of("observed.c", "a[distinct[i]] += i") - 1]
    counts = {name: count for name, count in loop.measured.instructions.items() if count}
    per_iteration = {"load": 2, "store": 1, "address": 2, "convert": 1, "float_add": 1, "integer_add": 1}
    assert counts == {name: 16 * count for name, count in per_iteration.items()} | {
        "compare": 17,
        "branch": 17,
    }
    assert (loop.iterations, loop.measured.bytes_in, loop.measured.bytes_out) == (16, 16 * 12, 16 * 8)
    assert {(each.variable, each.stride_bytes) for each in loop.measured.strides} == {
        ("distinct", 4),
        ("a", None),
    }
    assert loop.accelerator.cpu_ns == 16 * (3 * 3 + 5) + 2 * 17


def test_exceptions_leave_loops_and_freed_strings_are_forgotten(programs):
    loops, trace, _ = programs["observed.cpp"]
    thrower, catcher, strings = (
        line_of("observed.cpp", f"// the {each}") for each in ("thrower", "catcher", "strings")
    )
    assert (loops[thrower].measured.entries, loops[thrower].iterations, loops[catcher].iterations) == (
        5,
        15,
        5,
    )
    assert loops[thrower].time_share < loops[catcher].time_share < 1
    assert [
        record.dependences
        for site, record in trace.loops.items()
        if site.id.line == strings and "observed" in site.id.file
    ] == [set()]

"""Markers and `rep` iterations, on programs whose counts follow from their listings."""

import pytest
from support import IS_X86, assemble, symbol_addresses

import runshape

LOOPS = {
    "x86_64": "mov $5000, %ebx\nfirst: dec %ebx; jnz first\n"
    "mov $5000, %ebx\nsecond: nop; nop; dec %ebx; jnz second",
    "arm64": "mov x1, #5000\nfirst: subs x1, x1, #1; b.ne first\n"
    "mov x1, #5000\nsecond: nop; nop; subs x1, x1, #1; b.ne second",
}


@pytest.mark.parametrize(("skip", "interval"), [(0, None), (2500, None), (0, 3000)])
def test_a_marker_counts_every_execution_since_the_thread_began(tmp_path, skip, interval):
    program = assemble(tmp_path, **LOOPS)
    symbols = symbol_addresses(program)
    moments = [(symbols["_start"], 1), *((symbols["first"], n // 2 + 1) for n in range(10_000)), (None, 1)]
    moments += ((symbols["second"], n // 4 + 1) for n in range(20_000))
    runshape.record([program], tmp_path / "r", interval=1000, skip=skip, detail="code")
    phases = runshape.find_phases(tmp_path / "r", points=100, error_bars=True, interval=interval)
    assert len(phases.points) == phases.intervals
    checked = 0
    for point in phases.points:
        for marker, at in (point.start_marker, point.start), (point.end_marker, point.start + point.length):
            if at < len(moments) and moments[at][0]:
                assert (marker.module, marker.address, marker.count) == (str(program), *moments[at])
                checked += 1
    assert checked >= 18
    assert max(phases.points, key=lambda point: point.start).end_marker is None


def test_iterations_of_rep_are_counted_as_pin_counts_them(tmp_path):
    listing = """mov $300, %ebx
    again: lea buffer(%rip), %rdi; mov $11, %ecx; rep stosb; dec %ebx; jnz again
    lea buffer(%rip), %rdi; movb $1, 49(%rdi); lea 100(%rdi), %rsi; mov $80, %ecx; repe cmpsb"""
    program = assemble(tmp_path, x86_64=listing, arm64=LOOPS["arm64"])
    runshape.record([program], tmp_path / "r", interval=500, detail="code")
    phases = runshape.find_phases(tmp_path / "r", points=100, error_bars=True)
    assert phases.repeats == (300 * 10 + 49 if IS_X86 else 0)
    assert sum(point.repeats for point in phases.points) == phases.repeats
    second = next(point for point in phases.points if point.interval == 1)
    assert second.repeats_before == pytest.approx(100 * 10 if IS_X86 else 0, abs=11)

"""Designs that were worked out on paper. An add or multiply has an area of 16, and control and a port 4."""

from dataclasses import replace

import pytest

from runshape.loops.result.accelerator import Design
from runshape.loops.train import traced_program

SOURCE = """double a[4096], b[4096], kept;
int main(int argc, char **argv) {
    double k = argc, y = k;
    for (int i = 0; i < 64; i++) {
        double x = a[i];
        for (int j = 0; j < 100; j++) x = x * k + k;
        b[i] = x;
    }
    for (int i = 0; i < 64; i++)
        for (int j = 0; j < 100; j++) y = y * k + k;
    for (int i = 0; i < 4096; i++) b[i] = a[i];
    kept = y;
}"""
INDEPENDENT, CHAINED, COPY = 4, 9, 11


@pytest.fixture(scope="module")
def gain(tmp_path_factory):
    path = tmp_path_factory.mktemp("explored") / "a.c"
    path.write_text(SOURCE)
    nests = {loop.line: nest for loop, nest in traced_program([path], run=[])[1].items()}
    free = Design(launch_ns=0, transfer_bytes_per_ns=1e6)
    return lambda line, budget: nests[line].acceleration(replace(free, area_budget=budget))


@pytest.mark.parametrize(("budget", "copies"), [(52, 1), (303, 4), (304, 8), (4000, 64)])
def test_a_parallel_loop_is_copied_while_it_fits(gain, budget, copies):
    """A copy has an add, a multiply and control, and each of two arrays a bank of two ports."""
    found = gain(INDEPENDENT, budget)
    assert found.accelerator_ns == pytest.approx(64 * 100 * (3 + 2) / copies, rel=0.07)
    assert found.best_design.area == copies * 36 + 2 * 2 * 4
    assert [(each.line, each.copies) for each in found.best_design.loops] == [(INDEPENDENT, copies)][
        : copies - 1
    ]
    assert found.limit == ("area" if copies < 64 else "short loops")


def test_area_does_not_help_a_chain(gain):
    found = gain(CHAINED, 1e6)
    assert found.accelerator_ns == pytest.approx(64 * 100 * (3 + 2), rel=0.01)
    assert (found.limit, found.best_design.area, found.best_design.loops) == ("dependences", 36, ())


def test_one_fixed_design_does_not_blame_a_parallel_loops_dependences(gain):
    found = gain(INDEPENDENT, None)
    assert (found.speedup_class, found.limit, found.best_design) == ("poor", "copies", None)


def test_copies_share_the_ports(gain):
    speedups = []
    for budget in (30, 100, 300, 1000, 1e6):
        found = gain(COPY, budget)
        assert found.best_design.area <= budget
        assert found.accelerator_ns >= 4096 / (2 * found.best_design.partitions)
        speedups.append(found.speedup)
    assert speedups == sorted(set(speedups))
    assert found.limit == "memory ports"


def test_the_smallest_design_is_given_if_none_fits(gain):
    found = gain(INDEPENDENT, 10)
    assert (found.best_design.area, found.best_design.fits, found.limit) == (52, False, "area")

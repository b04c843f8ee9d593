"""A loop's speed-up on a design, from the static estimates alone.

The nest is taken as one mean innermost loop, with the rest as a fixed cost. Like the bounds of a trace, this
joins a loop's figures with a design's settings in a way that a tree cannot.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

from runshape.loops.accelerator.scheduler import powers_of_two
from runshape.loops.result.accelerator import MOST, MOST_COPIES, Design
from runshape.loops.result.loops import FeatureValue

_ROUNDING_UP = 0.45
"""How much longer a path gets for each nanosecond more of the clock's period, by waiting for edges."""


class Shape(NamedTuple):
    """The features of the same names."""

    estimated_trips: float
    estimated_cycles: float
    memory_traffic: float
    inner_entries: float
    inner_iterations: float
    critical_path: float
    recurrence_path: float
    issue_interval: float
    busiest_array: float
    busiest_bank: float
    outer_path: float
    arrays: float
    estimated_area: float

    @property
    def inner_trips(self) -> float:
        return max(self.inner_iterations / max(self.inner_entries, 1), 1)


def shape_of(features: Mapping[str, FeatureValue]) -> Shape | None:
    values = [features.get(name.replace("_", "-")) for name in Shape._fields]
    return None if None in values else Shape(*(float(each or 0) for each in values))


def estimated_speedup(shape: Shape, design: Design, width: float) -> float:
    """`width` is the number of iterations that copies could divide, under a budget."""
    if design.area_budget:
        cycles = _least_cycles(shape, design, design.area_budget, width)
    else:
        cycles = _cycles(shape, design, design.unroll, design.partitions)
    return shape.estimated_cycles * design.cpu_clock_ns / (max(cycles, 1) * design.clock_ns)


def _cycles(shape: Shape, design: Design, unroll: int, partitions: int) -> float:
    clock_ns, trips = design.clock_ns, shape.inner_trips
    per_ns = (1 + _ROUNDING_UP * max(clock_ns - 1, 0)) / clock_ns
    together, groups = min(unroll, trips), math.ceil(trips / unroll)
    link = shape.issue_interval / clock_ns if shape.issue_interval > 1 else 0
    interval = max(link, min(shape.issue_interval, 1))
    recurrence = shape.recurrence_path * (per_ns if shape.recurrence_path > 1 else 1 / clock_ns)
    if not design.regroup:
        recurrence, link = recurrence + link, 0
    depth = max(shape.critical_path * per_ns, 1) + link * math.log2(together)
    ports = min(shape.busiest_array, shape.busiest_bank * MOST["partitions"] / partitions) / design.ports
    if design.pipelining:
        issue = max((trips - 1) * recurrence + (groups - 1) * interval, groups - 1)
        entry = depth + max(issue, trips * ports - 1)
    else:
        entry = groups * (depth + max((trips / groups - 1) * recurrence, trips / groups * ports - 1))
    return max(shape.inner_entries, 1) * entry + shape.outer_path * per_ns


def _least_cycles(shape: Shape, design: Design, budget: float, width: float) -> float:
    least = _cycles(shape, design, 1, 1)
    fill = shape.critical_path / design.clock_ns
    for partitions in powers_of_two(MOST["partitions"]):
        allowance = budget - shape.arrays * partitions * design.ports * design.area.memory_port
        shared = shape.inner_iterations * shape.busiest_array / (partitions * design.ports)
        for copies in powers_of_two(MOST_COPIES):
            bodies = int(allowance / copies / max(shape.estimated_area, 1))
            if bodies < 1 or copies >= 2 * width:
                break
            cycles = _cycles(shape, design, powers_of_two(min(bodies, MOST["unroll"]))[-1], partitions)
            share = math.ceil(width / copies) / width
            least = min(least, max(cycles * share + fill * (1 - share), shared))
    return least

"""The fastest design for one nest within a budget of area, as a user of high-level synthesis would seek it.

- Each loop has its own unrolling. All arrays have the same number of banks.
- A parallel loop may be copied, with all that is inside it. The copies divide its iterations, and share the
  banks, over which their accesses are taken to spread evenly. Untraced calls stay one after another.
- Each operation of each unrolled iteration has its own unit. Loops of one copy run one at a time and share
  their units, so that the largest gives the area. A bank costs its ports; what it stores is not counted.
"""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from runshape.loops.accelerator.graph import ARRAY, KIND, PASS, UNTRACED, Graph
from runshape.loops.accelerator.scheduler import Scheduler, powers_of_two
from runshape.loops.result.accelerator import MOST, MOST_COPIES, Areas, BestDesign, Design, LoopSettings
from runshape.loops.result.loops import LoopId
from runshape.loops.tracing.trace import Kind

_WORTH_MORE_AREA = 0.97
"""A larger design must take less than this share of a smaller one's time."""
_MOST_LISTED_LOOPS = 8


@dataclass(frozen=True, eq=False)
class Part:
    """A loop with all that ran inside it. Shares are of its time on the CPU."""

    loop: LoopId
    trips: float
    is_parallel: bool
    windows: dict[Scheduler, float]
    inner: tuple[tuple["Part", float], ...]


class _Plan(NamedTuple):
    cycles: float
    """For each cycle of the CPU."""
    area: float
    unroll: int = 1
    copies: int = 1
    inner: tuple["_Plan", ...] = ()


class _Demand(NamedTuple):
    """What no number of copies divides, for each cycle of the CPU, and what a part needs at least."""

    accesses: float
    """Of each loop's busiest array."""
    untraced_calls: float
    area: float
    arrays: frozenset[str]


class Explorer:
    """For designs that differ only in their budget."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._plan = cache(self._best_plan)
        self._demand = cache(self._find_demand)
        self._own_cycles = cache(self._find_own_cycles)
        self._body_area = cache(self._find_body_area)

    def best(self, parts: Sequence[tuple[Part, float]], budget: float) -> tuple[float, BestDesign]:
        """Its cycles for each of the CPU's, and the design. If none fits, the smallest."""
        design, demands = self._design, [self._demand(part) for part, _ in parts]
        arrays = len(frozenset().union(*(each.arrays for each in demands)))
        least_area = max(each.area for each in demands)
        found: list[tuple[_Plan, int, float]] = []
        for partitions in powers_of_two(MOST["partitions"]):
            memory_area = arrays * partitions * design.ports * design.area.memory_port
            if found and memory_area + least_area > budget:
                break
            allowance = max(budget - memory_area, least_area)
            plans = tuple(self._plan(part, allowance, partitions) for part, _ in parts)
            cycles = sum(plan.cycles * share for plan, (_, share) in zip(plans, parts, strict=True))
            whole = _Plan(cycles, memory_area + max(each.area for each in plans), inner=plans)
            found.append((whole, partitions, memory_area))
        fastest = min(each[0].cycles for each in found)
        near = (each for each in found if each[0].cycles * _WORTH_MORE_AREA <= fastest)
        whole, partitions, memory_area = min(near, key=lambda each: each[0].area)
        loops, fits = _settings(parts, whole.inner), round(whole.area, 6) <= budget
        return whole.cycles, BestDesign(whole.area, memory_area, partitions, loops, fits)

    def _best_plan(self, part: Part, allowance: float, partitions: int) -> _Plan:
        design, demand = self._design, self._demand(part)
        best = self._one_copy(part, allowance, partitions)
        shared_cycles = demand.accesses / (partitions * design.ports)
        shared_cycles += demand.untraced_calls * design.launch_ns / design.clock_ns
        # Each copy of an innermost loop fills its own pipeline.
        fill_cycles = 0 if part.inner else self._own_cycles(part, 1, partitions, False) / part.trips
        for copies in powers_of_two(MOST_COPIES)[1:] if part.is_parallel else ():
            if copies * demand.area > allowance or copies >= 2 * part.trips:
                break
            one = self._one_copy(part, allowance / copies, partitions)
            share = min(1, math.ceil(part.trips / copies) / part.trips)
            cycles = max(one.cycles * share + fill_cycles * (1 - share), shared_cycles)
            if cycles < _WORTH_MORE_AREA * best.cycles:
                best = one._replace(cycles=cycles, area=copies * one.area, copies=copies)
        return best

    def _one_copy(self, part: Part, allowance: float, partitions: int) -> _Plan:
        inner = tuple(self._plan(each, allowance, partitions) for each, _ in part.inner)
        inner_cycles = sum(plan.cycles * share for plan, (_, share) in zip(inner, part.inner, strict=True))
        body_area, best = self._body_area(part), _Plan(math.inf, 0)
        for unroll in powers_of_two(MOST["unroll"]):
            if unroll > 1 and unroll * body_area > allowance:
                break
            cycles = inner_cycles + self._own_cycles(part, unroll, partitions, self._design.pipelining)
            if cycles < _WORTH_MORE_AREA * best.cycles:
                area = max([unroll * body_area, *(each.area for each in inner)])
                best = _Plan(cycles, area, unroll, inner=inner)
        return best

    def _find_own_cycles(self, part: Part, unroll: int, partitions: int, pipelining: bool) -> float:
        return sum(
            share * each.exact_cycles(self._design, unroll, partitions, pipelining) / max(each.cpu_cycles, 1)
            for each, share in part.windows.items()
        )

    def _find_body_area(self, part: Part) -> float:
        areas = self._design.area
        return areas.control + max((_iteration_area(each.graph, areas) for each in part.windows), default=0)

    def _find_demand(self, part: Part) -> _Demand:
        accesses = calls = 0.0
        area, arrays = self._body_area(part), frozenset[str]()
        for window, share in part.windows.items():
            accesses += share * _busiest_array(window.graph) / max(window.cpu_cycles, 1)
            calls += share * window.graph.untraced_calls / max(window.cpu_cycles, 1)
            arrays |= window.graph.arrays
        for inner, share in part.inner:
            demand = self._demand(inner)
            accesses += share * demand.accesses
            calls += share * demand.untraced_calls
            area, arrays = max(area, demand.area), arrays | demand.arrays
        return _Demand(accesses, calls, area, arrays)


def _iteration_area(graph: Graph, areas: Areas) -> float:
    """Of the sampled iteration that needs most."""
    by_kind = np.zeros(UNTRACED + 1)
    by_kind[: Kind.CALL] = astuple(areas)[: Kind.CALL]
    kinds = graph.nodes[:, KIND]
    is_first = kinds == PASS
    is_first[graph.starts[graph.starts < len(kinds)]] = True
    return float(np.bincount(np.cumsum(is_first), by_kind[kinds]).max(initial=0))


def _busiest_array(graph: Graph) -> float:
    """Its accesses in the sampled entries, each taken to its end."""
    total = 0.0
    for nodes, entry in zip(np.split(graph.nodes, graph.starts[1:-1]), graph.entries, strict=True):
        total += entry.scale * int(np.bincount(nodes[nodes[:, KIND] <= Kind.STORE, ARRAY]).max(initial=0))
    return total


def _settings(parts: Sequence[tuple[Part, float]], plans: Sequence[_Plan]) -> tuple[LoopSettings, ...]:
    """Of the loops that are unrolled or copied, those with most of the CPU's time."""
    shares: dict[LoopSettings, float] = {}
    pending = [(part, share, plan) for (part, share), plan in zip(parts, plans, strict=True)]
    for part, share, plan in pending:
        if plan.unroll > 1 or plan.copies > 1:
            settings = LoopSettings(part.loop.file, part.loop.line, plan.unroll, plan.copies)
            shares[settings] = shares.get(settings, 0) + share
        inner = zip(part.inner, plan.inner, strict=True)
        pending += [(each, share * own, its) for (each, own), its in inner if share * own > 0.001]
    return tuple(sorted(shares, key=lambda each: -shares[each])[:_MOST_LISTED_LOOPS])

"""Chooses the level of each nest to run in parallel, from what the traced run did."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache

from runshape.loops.payoff import REGION_INSTRUCTIONS
from runshape.loops.result.loops import LoopId
from runshape.loops.tracing.matching import Matching
from runshape.loops.tracing.trace import LoopSite, Trace

LEAST_GAIN = 0.0005
"""Of the run. A loop that saves less is not worth a line of the patch."""
_PREFERRED_OUTER = 0.9
"""An outer loop need only gain this share of what its inner ones would: its threads keep their data."""
_MOST_NESTED = 0.5


@dataclass(frozen=True)
class Work:
    """Of one loop, with all that it holds and calls. Cycles are the model CPU's."""

    entries: int
    iterations: int
    instructions: int
    cycles: float
    inner: Mapping[LoopId, float]
    """The cycles of the loops that ran directly in it."""

    def gain(self, threads: int, collapsed: "Work | None" = None) -> float:
        """In cycles. Iterations are taken to be alike."""
        trips = (collapsed or self).iterations / self.entries
        if trips <= 1:
            return 0
        region_cycles = REGION_INSTRUCTIONS * self.cycles / max(self.instructions, 1)
        return self.cycles * (1 - math.ceil(trips / threads) / trips) - self.entries * region_cycles


def traced_work(trace: Trace, matching: Matching) -> dict[LoopId, Work]:
    owner = {site: row for row, sites in matching.copies.items() for site in sites}

    def inner_of(site: LoopSite, around: frozenset[LoopSite]) -> Counter[LoopId]:
        """Through the loops of libraries."""
        found: Counter[LoopId] = Counter()
        for inner, cycles in trace.loops[site].inner_cpu_cycles.items():
            if inner in owner:
                found[owner[inner]] += cycles
            elif inner in trace.loops and inner not in around:
                share = cycles / max(trace.loops[inner].cpu_cycles, 1)
                found.update({row: round(share * n) for row, n in inner_of(inner, around | {inner}).items()})
        return found

    work = {}
    for row, sites in matching.copies.items():
        records = [trace.loops[site] for site in sites]
        if entries := sum(each.entries for each in records):
            work[row] = Work(
                entries=entries,
                iterations=sum(each.iterations for each in records),
                instructions=sum(sum(each.instructions.values()) for each in records),
                cycles=max(sum(each.cpu_cycles for each in records), 1),
                inner=sum((inner_of(site, frozenset()) for site in sites), Counter()),
            )
    return work


class Nesting:
    """Which loops ran within which. Recursion is cut where it comes round."""

    def __init__(self, work: Mapping[LoopId, Work]) -> None:
        self._work = work
        self._inner: dict[LoopId, dict[LoopId, float]] = {}
        """With the share of each one's cycles that it ran there."""
        self._order: list[LoopId] = []
        """Inner loops first."""
        for each in sorted(work, key=lambda each: (-work[each].cycles, each)):
            self._visit(each)

    def _visit(self, loop: LoopId) -> None:
        if loop in self._inner:
            return
        self._inner[loop] = {}
        for inner, cycles in self._work[loop].inner.items():
            if inner in self._work:
                self._visit(inner)
                if inner in self._order:
                    self._inner[loop][inner] = min(cycles / self._work[inner].cycles, 1)
        self._order.append(loop)

    def shares_within(self, chosen: Collection[LoopId]) -> dict[LoopId, float]:
        """How much of each loop's time is spent inside a chosen one."""
        within = dict.fromkeys(self._order, 0.0)
        for loop in reversed(self._order):
            for inner, share in self._inner[loop].items():
                within[inner] += share * (1 if loop in chosen else within[loop])
        return within

    def best_levels(self, gains: Mapping[LoopId, float]) -> list[LoopId]:
        """Of the loops that have a gain, those that gain most together. None runs mostly in another."""

        @cache
        def from_inner(loop: LoopId) -> float:
            return sum(
                share * max(gains.get(each, 0), from_inner(each)) for each, share in self._inner[loop].items()
            )

        chosen: list[LoopId] = []
        for loop in reversed(self._order):
            is_best = loop in gains and gains[loop] >= _PREFERRED_OUTER * from_inner(loop)
            if is_best and self.shares_within(chosen)[loop] < _MOST_NESTED:
                chosen.append(loop)
        return sorted(chosen)

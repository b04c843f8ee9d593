"""Splits flow evenly where it crosses blocks of which nothing is known."""

from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np

from runshape.base.arrays import Flags
from runshape.base.flow import UNKNOWN, Counts, Graphs, Weights

_EXIT = -1
"""In place of a sink: flow leaves the function."""


def spread(graphs: Graphs, weights: Weights, counts: Counts, is_unlikely: Flags) -> Counts:
    """Evens out each acyclic region of unknown blocks with one known source and at most one known sink."""
    is_unknown = weights.block == UNKNOWN
    is_unknown[graphs.entries] = False
    before_unknown = np.zeros(graphs.size, bool)
    before_unknown[graphs.source[is_unknown[graphs.target]]] = True
    sources = np.flatnonzero(before_unknown & ~is_unknown & (counts.block > 0)).tolist()
    if not sources:
        return counts
    # An edge without flow keeps none if it is unlikely, or leads to a block that is known to be cold.
    is_cold = ~is_unknown & (counts.block == 0)
    is_closed = (counts.edge == 0) & (is_unlikely | is_cold[graphs.target])
    regions = _Regions(graphs, is_unknown, is_closed, weights.edge != UNKNOWN, counts)
    regions.even_out(sources)
    return Counts(np.array(regions.block_counts), np.array(regions.edge_counts))


class _Regions:
    def __init__(
        self, graphs: Graphs, is_unknown: Flags, is_closed: Flags, has_weight: Flags, counts: Counts
    ) -> None:
        self._offsets, self._target = graphs.edge_offsets.tolist(), graphs.target.tolist()
        self._may_leave, self._is_unknown = graphs.may_leave.tolist(), is_unknown.tolist()
        self._is_closed, self._has_weight = is_closed.tolist(), has_weight.tolist()
        self.block_counts, self.edge_counts = counts.block.tolist(), counts.edge.tolist()

    def even_out(self, sources: list[int]) -> None:
        """Regions may overlap, so each block is split once, after all that lead to it."""
        sink_of, reached = self._sinks(), set()
        for source in sources:
            edges = self._edges_from(source)
            targets = [self._target[edge] for edge in edges]
            sink = _only({sink_of.get(target) for target in targets if self._is_unknown[target]})
            edges = [e for e, to in zip(edges, targets, strict=True) if self._is_unknown[to] or to == sink]
            if sink is not None and not any(self._has_weight[edge] for edge in edges):
                self._split(sum(self.edge_counts[edge] for edge in edges), edges)
                reached.update(targets)
        for block in reversed(sink_of):
            if block in reached:
                edges = self._edges_from(block)
                self._split(self.block_counts[block], edges)
                reached.update(self._target[edge] for edge in edges)

    def _sinks(self) -> dict[int, int | None]:
        """Where all paths from an unknown block end, if in one place and over no weighted edge.

        A block comes after those that it leads to, and is missing if it leads to a cycle.
        """
        waiting, predecessors = {}, defaultdict(list)
        for block in (block for block, is_unknown in enumerate(self._is_unknown) if is_unknown):
            targets = [to for edge in self._edges_from(block) if self._is_unknown[to := self._target[edge]]]
            waiting[block] = len(targets)
            for target in targets:
                predecessors[target].append(block)
        ready = [block for block, count in waiting.items() if not count]
        sink_of: dict[int, int | None] = {}
        for block in ready:
            edges = self._edges_from(block)
            if self._may_leave[block]:
                sink_of[block] = None if edges else _EXIT
            elif any(self._has_weight[edge] for edge in edges):
                sink_of[block] = None
            else:
                sink_of[block] = _only({sink_of.get(to, to) for to in (self._target[e] for e in edges)})
            for predecessor in predecessors[block]:
                waiting[predecessor] -= 1
                if not waiting[predecessor]:
                    ready.append(predecessor)
        return sink_of

    def _split(self, flow: int, edges: list[int]) -> None:
        parallel = defaultdict(list)
        for edge in edges:
            parallel[self._target[edge]].append(edge)
        for target, target_flow in _shares(flow, parallel):
            for edge, share in _shares(target_flow, parallel[target]):
                if self._is_unknown[target]:
                    self.block_counts[target] += share - self.edge_counts[edge]
                self.edge_counts[edge] = share

    def _edges_from(self, block: int) -> list[int]:
        return [e for e in range(self._offsets[block], self._offsets[block + 1]) if not self._is_closed[e]]


def _only(sinks: set[int | None]) -> int | None:
    return sinks.pop() if len(sinks) == 1 else None


def _shares(flow: int, takers: Collection[int]) -> Iterator[tuple[int, int]]:
    return ((taker, flow // len(takers) + (place < flow % len(takers))) for place, taker in enumerate(takers))

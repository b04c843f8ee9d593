"""Splits flow evenly where it crosses blocks of which nothing is known."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

import numpy as np

from runshape.base.arrays import Flags
from runshape.base.flow import UNKNOWN, Counts, Graphs, Weights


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
    for source in sources:
        if edges := regions.open_edges(source):
            regions.even_out(source, edges)
    return Counts(np.array(regions.block_counts), np.array(regions.edge_counts))


class _Regions:
    def __init__(
        self, graphs: Graphs, is_unknown: Flags, is_closed: Flags, has_weight: Flags, counts: Counts
    ) -> None:
        self._offsets, self._target = graphs.edge_offsets.tolist(), graphs.target.tolist()
        self._may_leave, self._is_unknown = graphs.may_leave.tolist(), is_unknown.tolist()
        self._is_closed, self._has_weight = is_closed.tolist(), has_weight.tolist()
        self.block_counts, self.edge_counts = counts.block.tolist(), counts.edge.tolist()

    def open_edges(self, source: int) -> dict[int, list[int]] | None:
        """The edges to split over, for `source` and each block of its region, if that has one sink."""
        edges = {source: self._edges_from(source)}
        pending = [self._target[edge] for edge in edges[source] if self._is_unknown[self._target[edge]]]
        sinks: set[int | None] = set()
        while pending and len(sinks) < 2:
            if not self._is_unknown[block := pending.pop()]:
                sinks.add(block)
            elif block not in edges:
                edges[block] = self._edges_from(block)
                if self._may_leave[block] == bool(edges[block]):
                    return None
                if self._may_leave[block]:
                    sinks.add(None)
                pending += (self._target[edge] for edge in edges[block])
        edges[source] = [
            edge for edge in edges[source] if self._is_unknown[to := self._target[edge]] or to in sinks
        ]
        is_weighted = any(self._has_weight[edge] for each in edges.values() for edge in each)
        return None if len(sinks) != 1 or is_weighted else edges

    def even_out(self, source: int, edges: dict[int, list[int]]) -> None:
        targets = (self._target[edge] for each in edges.values() for edge in each)
        waiting = Counter(block for block in targets if self._is_unknown[block])
        order = [source]
        for block in order:
            for target in (self._target[edge] for edge in edges[block]):
                waiting[target] -= 1
                if not waiting[target]:
                    order.append(target)
        if len(order) < len(edges):
            return  # The region has a cycle.
        for block in order:
            leaving = (self.edge_counts[edge] for edge in edges[block])
            flow = sum(leaving) if block == source else self.block_counts[block]
            parallel = defaultdict(list)
            for edge in edges[block]:
                parallel[self._target[edge]].append(edge)
            for target, target_flow in _shares(flow, parallel):
                for edge, share in _shares(target_flow, parallel[target]):
                    if self._is_unknown[target]:
                        self.block_counts[target] += share - self.edge_counts[edge]
                    self.edge_counts[edge] = share

    def _edges_from(self, block: int) -> list[int]:
        return [e for e in range(self._offsets[block], self._offsets[block + 1]) if not self._is_closed[e]]


def _shares(flow: int, takers: Collection[int]) -> Iterator[tuple[int, int]]:
    return ((taker, flow // len(takers) + (place < flow % len(takers))) for place, taker in enumerate(takers))

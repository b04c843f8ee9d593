"""Joins to the entry the loops in which an optimal flow circles unreached.

The cheapest connected flow is NP-hard to find, so each island gets one more unit, from the entry through it
to an exit. LLVM searches anew for each island; two trees of shortest paths serve them all here.
"""

import ctypes

import numpy as np

from runshape.base.arrays import Flags, Floats, Integers, offsets_of
from runshape.base.flow import Adjacency, Counts, Graphs
from runshape.base.native import kernels

_NO_EDGE = -1


def connect(graphs: Graphs, counts: Counts, is_unlikely: Flags) -> Counts:
    has_flow = counts.edge > 0
    is_joined = graphs.reached(graphs.entries[counts.block[graphs.entries] > 0], through=has_flow)
    stranded = np.flatnonzero((counts.block > 0) & ~is_joined)
    if not len(stranded):
        return counts

    # Any number of edges with flow is nearer than one without, and any number of those than an unlikely one.
    far = float(np.diff(graphs.block_offsets).max())
    length_with_flow = (1 + 1 / counts.edge.clip(1)) / (2 * far)
    lengths = np.where(has_flow, length_with_flow, np.where(is_unlikely, far, 1))
    is_needed = np.isin(graphs.function, graphs.function[stranded])
    entries, exits = graphs.entries[is_needed[graphs.entries]], np.flatnonzero(graphs.may_leave & is_needed)
    ways_in = _PathTree(graphs.size, graphs.source, graphs.target, lengths, entries)
    ways_out = _PathTree(graphs.size, graphs.target, graphs.source, lengths, exits)

    flowing = Adjacency(graphs.size, graphs.source[has_flow], graphs.target[has_flow])
    marks, chosen = bytearray(is_joined.tobytes()), []
    for block in ways_in.order[np.isin(ways_in.order, stranded)].tolist():
        if not marks[block]:
            chosen.append(block)
            flowing.mark(ways_in.new_path(block) + ways_out.new_path(block), marks)

    block_counts, edge_counts = counts.block.copy(), counts.edge.copy()
    block_counts[chosen] -= 1  # Both of its paths will count it.
    for tree in (ways_in, ways_out):
        tree.add_units(chosen, block_counts, edge_counts)
    return Counts(block_counts, edge_counts)


class _PathTree:
    """Dijkstra's shortest paths from the nearest of `roots`."""

    def __init__(
        self, size: int, source: Integers, target: Integers, lengths: Floats, roots: Integers
    ) -> None:
        search, pointer = kernels().rs_shortest_paths, ctypes.c_void_p
        search.argtypes, search.restype = [ctypes.c_int64] * 2 + [pointer] * 7, ctypes.c_int64
        by_source, offsets = (
            np.argsort(source, kind="stable"),
            offsets_of(np.bincount(source, minlength=size)),
        )
        order, edge_into = np.empty(size, np.int64), np.full(size, _NO_EDGE)
        given = (roots, offsets, by_source, target, lengths)
        arrays = [*map(np.ascontiguousarray, given), order, edge_into]
        if (reached := search(size, len(roots), *(each.ctypes.data for each in arrays))) < 0:
            raise MemoryError
        self.order: Integers = order[:reached]
        """Nearest first."""
        self._source, self._edge_into = np.ascontiguousarray(source).data, edge_into.data
        self._walked: set[int] = set()

    def new_path(self, block: int) -> list[int]:
        """The blocks from this one to its root, as far as no earlier path took them."""
        path = []
        while block not in self._walked:
            self._walked.add(block)
            path.append(block)
            if (edge := self._edge_into[block]) != _NO_EDGE:
                block = self._source[edge]
        return path

    def add_units(self, blocks: list[int], block_counts: Integers, edge_counts: Integers) -> None:
        """One along the path of each of `blocks`."""
        units = dict.fromkeys(self._walked, 0) | dict.fromkeys(blocks, 1)
        for block in reversed(self.order[np.isin(self.order, list(units))].tolist()):
            block_counts[block] += units[block]
            if (edge := self._edge_into[block]) != _NO_EDGE:
                edge_counts[edge] += units[block]
                units[self._source[edge]] += units[block]

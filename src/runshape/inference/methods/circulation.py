"""Minimum-cost circulations with convex costs.

C kernels contract chains, diamonds and simple loops, exactly; solve what is left by shortest paths; and move
the result towards the most even of equal cost.
"""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from runshape.base.arrays import Integers, offsets_of, ranges
from runshape.base.errors import RunshapeError
from runshape.base.native import kernels

UNBOUNDED = 1 << 60
_TOO_LARGE = "The weights or costs are too large for 64-bit counts. Divide them all by the same number."
_BATCH_NODES = 10_000
"""Parts are solved about so many nodes at a time, which stay in the cache and take little memory."""


@dataclass(frozen=True)
class ConvexCosts:
    """Arc i has `sizes[i]` pieces. A piece costs its slope per unit of flow, up to its end."""

    sizes: Integers
    ends: Integers
    slopes: Integers

    @staticmethod
    def linear(slopes: Integers) -> "ConvexCosts":
        return ConvexCosts(np.ones(len(slopes), np.int64), np.full(len(slopes), UNBOUNDED), slopes)

    @staticmethod
    def around(weights: Integers, increase: Integers, decrease: Integers) -> "ConvexCosts":
        """The cost of moving away from each weight. An unknown one counts as 0."""
        ends = np.column_stack((weights.clip(0), np.full(len(weights), UNBOUNDED)))
        slopes = np.column_stack((-decrease, increase))
        return ConvexCosts(np.full(len(weights), 2), ends.ravel(), slopes.ravel())

    @staticmethod
    def joined(parts: Sequence["ConvexCosts"]) -> "ConvexCosts":
        columns = zip(*((part.sizes, part.ends, part.slopes) for part in parts), strict=True)
        return ConvexCosts(*map(np.concatenate, columns))

    def of(self, arcs: Integers) -> "ConvexCosts":
        pieces = ranges(self._piece_offsets[arcs], self.sizes[arcs])
        return ConvexCosts(self.sizes[arcs], self.ends[pieces], self.slopes[pieces])

    @cached_property
    def _piece_offsets(self) -> Integers:
        return offsets_of(self.sizes)

    @property
    def arc(self) -> Integers:
        """The arc of each piece."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)


def cheapest_circulation(
    tails: Integers, heads: Integers, costs: ConvexCosts, node_offsets: Integers
) -> Integers:
    """Each arc's flow. `node_offsets` divides the nodes into parts that no arc joins."""
    part = np.searchsorted(node_offsets, tails, "right") - 1
    by_part, arc_offsets = np.argsort(part, kind="stable"), offsets_of(np.bincount(part))
    firsts = np.flatnonzero(np.diff(node_offsets[:-1] // _BATCH_NODES, prepend=-1)).tolist()
    flows = np.empty(len(tails), np.int64)
    for first, end in pairwise([*firsts, len(node_offsets) - 1]):
        arcs, base = by_part[arc_offsets[first] : arc_offsets[end]], node_offsets[first]
        batch = costs.of(arcs)
        limit = _flow_limit(part[arcs] - first, batch)
        flows[arcs] = _solve(node_offsets[end] - base, tails[arcs] - base, heads[arcs] - base, batch, limit)
    return flows


def _solve(nodes: int, tails: Integers, heads: Integers, costs: ConvexCosts, limit: int) -> Integers:
    solve, pointer, number = kernels().rs_flow_cheapest, ctypes.c_void_p, ctypes.c_int64
    solve.argtypes = [number, number, *[pointer] * 5, number, pointer]
    columns = (tails, heads, offsets_of(costs.sizes), costs.ends, costs.slopes)
    arrays, flows = (
        [np.ascontiguousarray(column, np.int64) for column in columns],
        np.empty(len(tails), np.int64),
    )
    if solve(nodes, len(tails), *(each.ctypes.data for each in arrays), limit, flows.ctypes.data):
        raise MemoryError
    return flows


def _flow_limit(part: Integers, costs: ConvexCosts) -> int:
    """No arc needs more than this: each cycle of an optimal flow uses a piece of negative slope."""
    starts = offsets_of(costs.sizes)[:-1]
    worthwhile = np.maximum.reduceat(np.where(costs.slopes < 0, costs.ends, 0), starts)
    limit = 1.001 * np.bincount(part, worthwhile).max() + 1
    dearest_path = np.bincount(part, np.maximum.reduceat(np.abs(costs.slopes), starts)).max()
    if max(limit, dearest_path) > UNBOUNDED:
        raise RunshapeError(_TOO_LARGE)
    return int(limit)

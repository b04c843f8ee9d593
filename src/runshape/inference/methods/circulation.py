"""Minimum-cost circulations with convex costs.

Push and relabel takes quadratic time on graphs as long and thin as control flow is. So a C kernel first
contracts chains, diamonds and simple loops, exactly, and OR-Tools solves what is left.
"""

import ctypes
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from runshape.base.arrays import Integers, offsets_of
from runshape.base.errors import RunshapeError
from runshape.base.extras import missing_extra
from runshape.base.native import kernels

UNBOUNDED = 1 << 60
_TOO_LARGE = "The weights or costs are too large for 64-bit counts. Divide them all by the same number."
_BATCH_ARCS = 1000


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

    @property
    def arc(self) -> Integers:
        """The arc of each piece."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)


def cheapest_circulation(
    tails: Integers, heads: Integers, costs: ConvexCosts, node_offsets: Integers
) -> Integers:
    """Each arc's flow. `node_offsets` divides the nodes into parts that no arc joins."""
    library, pointer, number = kernels(), ctypes.c_void_p, ctypes.c_int64
    library.rs_flow_contract.argtypes = [number, number, *[pointer] * 5, number]
    library.rs_flow_contract.restype = pointer
    library.rs_flow_core.argtypes, library.rs_flow_core.restype = [pointer] * 2, number
    library.rs_flow_expand.argtypes, library.rs_flow_free.argtypes = [pointer] * 3, [pointer]

    columns = (tails, heads, offsets_of(costs.sizes), costs.ends, costs.slopes)
    arrays = [np.ascontiguousarray(column, np.int64) for column in columns]
    limit = _flow_limit(tails, costs, node_offsets)
    network = library.rs_flow_contract(node_offsets[-1], len(tails), *(a.ctypes.data for a in arrays), limit)
    if not network:
        raise MemoryError
    try:
        rows = np.empty((library.rs_flow_core(network, None), 4), np.int64)  # tail, head, capacity, cost
        library.rs_flow_core(network, rows.ctypes.data)
        row_flows, flows = np.zeros(len(rows), np.int64), np.empty(len(tails), np.int64)
        part = np.searchsorted(node_offsets, rows[:, 0], "right")
        negative_arcs = np.bincount(part, rows[:, 3] < 0)  # A part without any needs no flow.
        worthwhile = np.flatnonzero(negative_arcs[part])
        for batch in _batches(part[worthwhile]):
            row_flows[worthwhile[batch]] = _solve(rows[worthwhile[batch]])
        if library.rs_flow_expand(network, row_flows.ctypes.data, flows.ctypes.data):
            raise MemoryError
    finally:
        library.rs_flow_free(network)
    return flows


def _flow_limit(tails: Integers, costs: ConvexCosts, node_offsets: Integers) -> int:
    """No arc needs more than this: each cycle of an optimal flow uses a piece of negative slope."""
    worthwhile = np.zeros(len(tails))
    np.maximum.at(worthwhile, costs.arc, np.where(costs.slopes < 0, costs.ends, 0).astype(float))
    by_part = np.bincount(np.searchsorted(node_offsets, tails, "right"), worthwhile)
    limit = 1.001 * by_part.max(initial=0) + 1
    if limit > UNBOUNDED:
        raise RunshapeError(_TOO_LARGE)
    return int(limit)


def _batches(part: Integers) -> Iterator[Integers]:
    """The rows of whole parts. Small parts share a batch, as a call costs more than they do."""
    order = np.argsort(part, kind="stable")
    starts = np.flatnonzero(np.diff(part[order], prepend=-1))
    cuts = starts[np.diff(starts // _BATCH_ARCS, prepend=-1) > 0]
    return (order[start:end] for start, end in pairwise([*cuts.tolist(), len(part)]))


def flow_solver() -> Any:
    try:
        from ortools.graph.python.min_cost_flow import SimpleMinCostFlow
    except ImportError as error:
        raise missing_extra("pgo", "ortools") from error
    return SimpleMinCostFlow()


def _solve(rows: Integers) -> Integers:
    ends = np.unique(rows[:, :2].ravel(), return_inverse=True)[1].reshape(-1, 2)
    solver = flow_solver()
    arcs = solver.add_arcs_with_capacity_and_unit_cost(ends[:, 0], ends[:, 1], rows[:, 2], rows[:, 3])
    if solver.solve() != solver.OPTIMAL:
        raise RunshapeError(_TOO_LARGE)
    return np.asarray(solver.flows(arcs))

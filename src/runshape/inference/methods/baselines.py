"""The methods that solve no flow problem: `raw`, `propagate` and `static`."""

import ctypes

import numpy as np

from runshape.base.arrays import Floats, Integers
from runshape.base.dominance import NONE, dominance
from runshape.base.flow import UNKNOWN, Counts, Graphs, Weights
from runshape.base.native import kernels

# How often each heuristic was right, in Wu and Larus's table.
_LOOP_BRANCH, _LOOP_EXIT, _LOOP_HEADER, _RETURN = 0.88, 0.80, 0.75, 0.72
_UNLIKELY = 1e-6
_LOOP_LEAK = 1e-11
"""Keeps an endless loop's frequency finite."""
_UNWEIGHTED_ENTRY = 100
_MAX_COUNT = 1e18
_HUB_EDGES = 32


def raw(graphs: Graphs, weights: Weights) -> Counts:
    """The weights, with 0 for unknown. Unknown edges split their source's by their targets' weights."""
    block = weights.block.clip(0)
    pull = block[graphs.target].astype(float)
    share = pull / np.bincount(graphs.source, pull, graphs.size)[graphs.source].clip(1)
    guessed = np.rint(block[graphs.source] * share).astype(np.int64)
    return Counts(block, np.where(weights.edge == UNKNOWN, guessed, weights.edge))


def propagate(graphs: Graphs, weights: Weights) -> Counts:
    """Chen, Li and Moseley, "AutoFDO" (CGO 2016). It does not conserve flow; what stays unknown becomes 0."""
    solve = kernels().rs_propagate
    solve.argtypes = [*[ctypes.c_int64] * 2, *[ctypes.c_void_p] * 4]
    block, edge = _class_weights(graphs, weights.block), weights.edge.astype(np.int64)
    is_entry = np.zeros(graphs.size, bool)
    is_entry[graphs.entries] = True
    arrays = (np.column_stack((graphs.source, graphs.target)), is_entry, block, edge)
    if solve(graphs.size, len(edge), *(each.ctypes.data for each in arrays)):
        raise MemoryError
    return Counts(block.clip(0), edge.clip(0))


def _class_weights(graphs: Graphs, weights: Integers) -> Integers:
    """Blocks of one loop that dominate and post-dominate each other run equally often: as the heaviest."""
    forwards = dominance(graphs.size, graphs.source, graphs.target, graphs.entries)
    backwards = dominance(graphs.size, graphs.target, graphs.source, np.flatnonzero(graphs.may_leave))
    blocks, upper = np.arange(graphs.size), forwards.dominator
    first = np.where((upper != NONE) & backwards.dominates(blocks, upper), upper, blocks)
    while (first != first[first]).any():
        first = first[first]
    classes = np.unique(first << 32 | forwards.loop + 1, return_inverse=True)[1]
    heaviest = np.full(graphs.size, UNKNOWN)
    np.maximum.at(heaviest, classes, weights)
    return heaviest[classes]


def static(graphs: Graphs, weights: Weights) -> Counts:
    """Wu and Larus, "Static Branch Frequency and Program Profile Analysis" (MICRO 1994).

    Only the heuristics that need no instructions are used, and a linear system replaces their propagation,
    so that irreducible graphs work. A function is scaled to its samples, or else to its entry's weight.
    """
    odds = np.where(graphs.is_unlikely, _UNLIKELY, 1.0) * _edge_odds(graphs)
    totals = np.bincount(graphs.source, odds, graphs.size) + graphs.may_leave
    chance = odds / totals[graphs.source]
    frequency = _visits(graphs, chance * (1 - _LOOP_LEAK))

    if weights.exposure is None:
        given = weights.block[graphs.entries]
        scale = np.where(given > 0, given, _UNWEIGHTED_ENTRY) / frequency[graphs.entries]
    else:
        observed = np.bincount(graphs.function, weights.block * weights.exposure)
        scale = observed / np.bincount(graphs.function, frequency * weights.exposure)
    block = (frequency * scale[graphs.function]).clip(0, _MAX_COUNT)
    return Counts(np.rint(block).astype(np.int64), np.rint(block[graphs.source] * chance).astype(np.int64))


def _visits(graphs: Graphs, chance: Floats) -> Floats:
    """How often a walk from each entry passes each block."""
    from scipy.sparse import csc_array
    from scipy.sparse.linalg import splu

    # With a zero opposite each edge into it, a hub is eliminated last, and fills nothing in.
    blocks, into_hub = np.arange(graphs.size), np.bincount(graphs.target)[graphs.target] >= _HUB_EDGES
    rows = np.concatenate((blocks, graphs.target, graphs.source[into_hub]))
    columns = np.concatenate((blocks, graphs.source, graphs.target[into_hub]))
    values = np.concatenate((np.ones(graphs.size), -chance, np.zeros(into_hub.sum())))
    calls = np.zeros(graphs.size)
    calls[graphs.entries] = 1
    system = csc_array((values, (rows, columns)), (graphs.size,) * 2)
    return np.asarray(splu(system, diag_pivot_thresh=0, panel_size=4).solve(calls))


def _edge_odds(graphs: Graphs) -> Floats:
    """Multiplying odds is Dempster and Shafer's rule of combination."""
    source, target = graphs.source, graphs.target
    found = dominance(graphs.size, source, target, graphs.entries)
    goes_back, is_to_header, loop = (
        found.dominates(target, source),
        found.is_header[target],
        found.loop[source],
    )
    leaves_loop = (loop != NONE) & (loop != target) & (loop != found.loop_around[target])
    is_latch = np.bincount(graphs.source, goes_back, graphs.size) > 0
    votes = (
        (goes_back, _LOOP_BRANCH),
        (leaves_loop & ~is_latch[graphs.source], 1 - _LOOP_EXIT),
        (is_to_header & ~goes_back, _LOOP_HEADER),
        (np.diff(graphs.edge_offsets)[graphs.target] == 0, 1 - _RETURN),
    )
    odds = np.ones(len(graphs.source))
    for applies, chance in votes:
        odds[applies] *= chance / (1 - chance)
    return odds

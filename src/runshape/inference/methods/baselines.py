"""The methods that solve no flow problem: `raw`, `propagate` and `static`."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from runshape.base.arrays import Floats
from runshape.base.flow import UNKNOWN, Counts, Graphs, Weights
from runshape.base.graph import ControlFlowGraph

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
    block, edge = weights.block.copy(), weights.edge.copy()
    for function in range(len(graphs)):
        blocks, edges = graphs.blocks_of(function), graphs.edges_of(function)
        graph, exits = graphs.graph(function), np.flatnonzero(graphs.may_leave[blocks]).tolist()
        known, flows = _class_weights(graph, exits, block[blocks].tolist()), edge[edges].tolist()
        _solve_single_unknowns(graph, known, flows)
        block[blocks], edge[edges] = known, flows
    return Counts(block.clip(0), edge.clip(0))


def _innermost_loops(graph: ControlFlowGraph) -> list[int | None]:
    """The header of each block's."""
    return [block if block in graph.latches else around for block, around in enumerate(graph.loop_around)]


def _class_weights(graph: ControlFlowGraph, exits: list[int], weights: list[int]) -> list[int]:
    """Blocks of one loop that dominate and post-dominate each other run equally often: as the heaviest."""
    backwards, loop_of = graph.reversed_from(exits), _innermost_loops(graph)
    first, leader = list(range(graph.size)), list(range(graph.size))  # The first of any loop, and of its own.
    leaders: dict[tuple[int, int | None], int] = {}
    for block in graph.reverse_postorder:
        upper = graph.immediate_dominators[block]
        if upper is not None and backwards.dominates(block + 1, upper + 1):
            first[block] = first[upper]
        leader[block] = leaders.setdefault((first[block], loop_of[block]), block)
    heaviest = list(weights)
    for block, weight in enumerate(weights):
        heaviest[leader[block]] = max(heaviest[leader[block]], weight)
    return [heaviest[each] for each in leader]


def _solve_single_unknowns(graph: ControlFlowGraph, blocks: list[int], edges: list[int]) -> None:
    # Block b has side 2b, of the edges that enter it, and side 2b + 1, of those that leave.
    sides_of = [
        # Calls enter the entry too, so its edges do not add up to it.
        (2 * source + 1, 2 * target) if target else (2 * source + 1,)
        for source, target in graph.edges
    ]
    unknown: dict[int, set[int]] = defaultdict(set)
    total: dict[int, int] = {}
    for edge, count in enumerate(edges):
        for side in sides_of[edge]:
            total[side] = total.get(side, 0) + max(count, 0)
            if count == UNKNOWN:
                unknown[side].add(edge)
    pending = list(reversed(range(graph.size)))
    while pending:
        block = pending.pop()
        for side in (2 * block, 2 * block + 1):
            if not (open_edges := unknown.get(side)):
                if blocks[block] == UNKNOWN and side in total:
                    blocks[block] = min(total[side], int(_MAX_COUNT))
                    pending.append(block)
            elif blocks[block] == 0 or (blocks[block] > 0 and len(open_edges) == 1):
                for edge in sorted(open_edges):
                    edges[edge] = max(0, blocks[block] - total[side])
                    pending += graph.edges[edge]
                    for each in sides_of[edge]:
                        total[each] += edges[edge]
                        unknown[each].remove(edge)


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
    facts = [fact for function in range(len(graphs)) for fact in _loop_facts(graphs.graph(function))]
    goes_back, leaves_loop, is_to_header = np.array(facts, bool).reshape(-1, 3).T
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


def _loop_facts(graph: ControlFlowGraph) -> Iterator[tuple[bool, bool, bool]]:
    """Whether each edge goes back, leaves a loop, and leads to a header."""
    loop_of, around, latches = _innermost_loops(graph), graph.loop_around, graph.latches
    for source, target in graph.edges:
        leaves_loop = loop_of[source] not in (None, target, around[target])
        yield target in latches and graph.dominates(target, source), leaves_loop, target in latches

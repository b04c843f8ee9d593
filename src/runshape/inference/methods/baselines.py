"""The methods that solve no flow problem: `raw`, `propagate` and `static`."""

import numpy as np

from runshape.base.flow import UNKNOWN, Counts, Graphs, Weights
from runshape.base.graph import ControlFlowGraph, NaturalLoop

# How often each heuristic was right, in Wu and Larus's table.
_LOOP_BRANCH, _LOOP_EXIT, _LOOP_HEADER, _RETURN = 0.88, 0.80, 0.75, 0.72
_UNLIKELY = 1e-6
_LOOP_LEAK = 1e-11
"""Keeps an endless loop's frequency finite."""
_UNWEIGHTED_ENTRY = 100
_MAX_COUNT = 1e18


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


def _innermost_loops(graph: ControlFlowGraph) -> dict[int, NaturalLoop]:
    return {block: loop for loop in graph.loops for block in loop.blocks}


def _class_weights(graph: ControlFlowGraph, exits: list[int], weights: list[int]) -> list[int]:
    """Blocks of one loop that dominate and post-dominate each other run equally often: as the heaviest."""
    backwards, loop_of = graph.reversed_from(exits), _innermost_loops(graph)
    leader = list(range(graph.size))
    for block in graph.reverse_postorder[1:]:
        upper = graph.immediate_dominators[block]
        while upper is not None and backwards.dominates(block + 1, upper + 1):
            if loop_of.get(upper) is loop_of.get(block):
                leader[block] = leader[upper]
                break
            upper = graph.immediate_dominators[upper]
    heaviest = list(weights)
    for block, weight in enumerate(weights):
        heaviest[leader[block]] = max(heaviest[leader[block]], weight)
    return [heaviest[each] for each in leader]


def _solve_single_unknowns(graph: ControlFlowGraph, blocks: list[int], edges: list[int]) -> None:
    sides: list[tuple[list[int], list[int]]] = [([], []) for _ in blocks]
    for edge, (source, target) in enumerate(graph.edges):
        sides[source][1].append(edge)
        if target:  # Calls enter the entry too, so its edges do not add up to it.
            sides[target][0].append(edge)
    pending = list(reversed(range(graph.size)))
    while pending:
        for side in filter(None, sides[block := pending.pop()]):
            unknown = [edge for edge in side if edges[edge] == UNKNOWN]
            total = min(sum(edges[edge] for edge in side) + len(unknown), int(_MAX_COUNT))
            if blocks[block] == UNKNOWN and not unknown:
                blocks[block] = total
                pending.append(block)
            elif blocks[block] == 0 or (blocks[block] > 0 and len(unknown) == 1):
                for edge in unknown:
                    edges[edge] = max(0, blocks[block] - total)
                    pending += graph.edges[edge]


def static(graphs: Graphs, weights: Weights) -> Counts:
    """Wu and Larus, "Static Branch Frequency and Program Profile Analysis" (MICRO 1994).

    Only the heuristics that need no instructions are used, and a linear system replaces their propagation,
    so that irreducible graphs work. A function is scaled to its samples, or else to its entry's weight.
    """
    from scipy.sparse import csc_array, identity
    from scipy.sparse.linalg import spsolve

    odds = np.where(graphs.is_unlikely, _UNLIKELY, 1.0)
    for function in range(len(graphs)):
        odds[graphs.edges_of(function)] *= _edge_odds(graphs.graph(function))
    totals = np.bincount(graphs.source, odds, graphs.size) + graphs.may_leave
    chance = odds / totals[graphs.source]
    steps = csc_array((chance * (1 - _LOOP_LEAK), (graphs.target, graphs.source)), (graphs.size,) * 2)
    calls = np.zeros(graphs.size)
    calls[graphs.entries] = 1
    frequency = np.atleast_1d(spsolve(identity(graphs.size, format="csc") - steps, calls))

    if weights.exposure is None:
        given = weights.block[graphs.entries]
        scale = np.where(given > 0, given, _UNWEIGHTED_ENTRY) / frequency[graphs.entries]
    else:
        observed = np.bincount(graphs.function, weights.block * weights.exposure)
        scale = observed / np.bincount(graphs.function, frequency * weights.exposure)
    block = (frequency * scale[graphs.function]).clip(0, _MAX_COUNT)
    return Counts(np.rint(block).astype(np.int64), np.rint(block[graphs.source] * chance).astype(np.int64))


def _edge_odds(graph: ControlFlowGraph) -> list[float]:
    """Multiplying odds is Dempster and Shafer's rule of combination."""
    loop_of = _innermost_loops(graph)
    all_odds = []
    for source, target in graph.edges:
        loop, inner = loop_of.get(source), loop_of.get(target)
        goes_back = graph.dominates(target, source)
        leaves_loop = loop is not None and target not in loop.blocks
        is_latch = leaves_loop and any(graph.dominates(each, source) for each in graph.successors[source])
        votes = (
            (goes_back, _LOOP_BRANCH),
            (leaves_loop and not is_latch, 1 - _LOOP_EXIT),
            (inner is not None and inner.header == target and not goes_back, _LOOP_HEADER),
            (not graph.successors[target], 1 - _RETURN),
        )
        all_odds.append(float(np.prod([chance / (1 - chance) for applies, chance in votes if applies])))
    return all_odds

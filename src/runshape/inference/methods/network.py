"""The flow network of control-flow graphs, on which `profi`, `mcf` and `likelihood` differ only in costs."""

from dataclasses import replace

import numpy as np

from runshape.base.arrays import Flags, Integers
from runshape.base.flow import Adjacency, Counts, Graphs, Weights
from runshape.inference.methods.circulation import ConvexCosts, cheapest_circulation
from runshape.inference.methods.connect import connect

_BATCH_BLOCKS = 50_000
"""The network of a whole large program would take more memory than all else."""


class Network:
    """Each block is an arc, from its way in to its way out. Exits return to the entry at no cost."""

    def __init__(self, graphs: Graphs) -> None:
        self.is_reached = graphs.reached(graphs.entries)
        self.graphs = replace(graphs, may_leave=_with_virtual_exits(graphs, self.is_reached))

    def unlikely_edges(self, weights: Weights) -> Flags:
        """Those marked unlikely and not sampled. LLVM takes all, and so empties a hot arm that aborts."""
        return self.graphs.is_unlikely & (weights.block[self.graphs.target] <= 0) & (weights.edge <= 0)

    def cheapest(self, blocks: ConvexCosts, edges: ConvexCosts) -> Counts:
        """Counts that conserve flow at the least cost. They may circle in loops that no flow enters."""
        graphs = self.graphs
        blocks = replace(blocks, ends=np.where(self.is_reached[blocks.arc], blocks.ends, 0))
        counts = Counts(np.empty(graphs.size, np.int64), np.empty(len(graphs.source), np.int64))
        batch = graphs.entries // _BATCH_BLOCKS
        for each in np.unique(batch).tolist():
            subset, own_blocks, own_edges = graphs.subset(batch == each)
            solved = _cheapest(subset, blocks.of(own_blocks), edges.of(own_edges))
            counts.block[own_blocks], counts.edge[own_edges] = solved.block, solved.edge
        return counts

    def connected(self, counts: Counts, weights: Weights) -> Counts:
        return connect(self.graphs, counts, self.unlikely_edges(weights))

    def prohibitive(self, blocks: ConvexCosts) -> Integers:
        """For each edge, a cost that outweighs all the blocks of its function. More only slows the solver."""
        function = self.graphs.function
        gains = np.bincount(function[blocks.arc], (-blocks.slopes).clip(0), len(self.graphs))
        return gains.astype(np.int64)[function[self.graphs.source]] + 1


def _cheapest(graphs: Graphs, block_costs: ConvexCosts, edge_costs: ConvexCosts) -> Counts:
    blocks, exits = np.arange(graphs.size), np.flatnonzero(graphs.may_leave)
    # All exits meet in one more node per function, so that those of an if and its else contract.
    way_in, meeting = 2 * blocks + graphs.function, 2 * graphs.block_offsets[1:] + np.arange(len(graphs))
    way_out = way_in + 1
    tails = np.concatenate((way_in, way_out[graphs.source], way_out[exits], meeting))
    heads = np.concatenate(
        (way_out, way_in[graphs.target], meeting[graphs.function[exits]], way_in[graphs.entries])
    )
    returns = ConvexCosts.linear(np.zeros(len(exits) + len(graphs), np.int64))
    costs = ConvexCosts.joined((block_costs, edge_costs, returns))
    block_flow, other_flow = np.split(
        cheapest_circulation(tails, heads, costs, np.append(0, meeting + 1)), [graphs.size]
    )
    return Counts(block_flow, other_flow[: len(graphs.source)])


def _with_virtual_exits(graphs: Graphs, is_reached: Flags) -> Flags:
    """Lets control leave one block of each endless loop. LLVM gives such a function no counts at all."""
    ends = graphs.reached(np.flatnonzero(graphs.may_leave), backwards=True)
    candidates = np.flatnonzero(is_reached & ~ends)[::-1].tolist()
    predecessors = Adjacency(graphs.size, graphs.target, graphs.source)
    # The second pass drops each candidate that leads on to one that was chosen after it.
    for _ in range(2):
        marks, chosen = bytearray(ends.tobytes()), []
        for block in candidates:
            if not marks[block]:
                chosen.append(block)
                predecessors.mark([block], marks)
        candidates = chosen[::-1]
    may_leave = graphs.may_leave.copy()
    may_leave[candidates] = True
    return may_leave

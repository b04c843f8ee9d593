"""The methods that put linear costs on changing a weight."""

import numpy as np

from runshape.base.arrays import Integers
from runshape.base.flow import UNKNOWN, Counts, Weights
from runshape.inference.costs import Costs
from runshape.inference.methods.circulation import ConvexCosts
from runshape.inference.methods.network import Network
from runshape.inference.methods.spread import spread

_MOST_TIE_BREAKS = 1024
_MCF_SCALE = 1000
_MCF_DECREASE_FACTOR = 50


def profi(network: Network, weights: Weights, costs: Costs) -> Counts:
    """He, Mestre, Pupyrev, Wang and Yu, "Profile Inference Revisited" (POPL 2022), as in LLVM 19.

    Unlike there, an endless loop gets a virtual exit, samples outweigh `unlikely`, and counts have 64 bits.
    """
    counts = network.connected(optimal_counts(network, weights, costs), weights)
    if costs.unknown_increase or costs.unknown_edge_increase:
        return counts  # The paths through a region no longer cost the same.
    return spread(network.graphs, weights, counts, network.unlikely_edges(weights))


def optimal_counts(network: Network, weights: Weights, costs: Costs) -> Counts:
    """The first step of `profi`."""
    entries, wanted = network.graphs.entries, weights.block.copy()
    increase = np.where(wanted == 0, costs.zero_increase, costs.block_increase)
    decrease = np.full(len(wanted), costs.block_decrease)
    increase[entries], decrease[entries] = costs.entry_increase, costs.entry_decrease
    increase[wanted == UNKNOWN] = costs.unknown_increase
    wanted[entries[wanted[entries] == 0]] = 1

    # Costs are scaled up, so that one more unit on each weighted edge only breaks ties.
    is_weighted = weights.edge != UNKNOWN
    scale = min(int(is_weighted.sum()) + 1, _MOST_TIE_BREAKS)
    blocks = ConvexCosts.around(wanted, scale * increase, scale * decrease)
    weighted_increase = scale * costs.edge_increase + 1
    edge_increase = np.where(is_weighted, weighted_increase, scale * costs.unknown_edge_increase)
    edge_decrease = np.where(is_weighted, scale * costs.edge_decrease + 1, 0)
    unlikely = (network.prohibitive(blocks) + edge_decrease.sum()).clip(0, scale * costs.unlikely)
    return network.cheapest(blocks, _edge_costs(network, weights, edge_increase, edge_decrease, unlikely))


def mcf(network: Network, weights: Weights) -> Counts:
    """Levin, Newman and Haber, "Complementing Missing and Inaccurate Profiling Using a Minimum Cost
    Circulation Algorithm" (HiPEAC 2008). Its islands are joined to the entry as `profi`'s are.
    """

    def increase(weight: Integers) -> Integers:
        cost = np.rint(_MCF_SCALE / np.log(weight.clip(0) + 2)).astype(np.int64)
        return np.where(weight == UNKNOWN, 0, cost)

    block, edge = increase(weights.block), increase(weights.edge)
    blocks = ConvexCosts.around(weights.block, block, _MCF_DECREASE_FACTOR * block)
    edges = _edge_costs(network, weights, edge, _MCF_DECREASE_FACTOR * edge, network.prohibitive(blocks))
    return network.connected(network.cheapest(blocks, edges), weights)


def _edge_costs(
    network: Network, weights: Weights, increase: Integers, decrease: Integers, unlikely: Integers
) -> ConvexCosts:
    increase = np.where(network.unlikely_edges(weights), unlikely, increase)
    return ConvexCosts.around(weights.edge, increase, decrease)

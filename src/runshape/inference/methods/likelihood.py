"""Counts under which the samples are most likely, if they arrive as Poisson's law says.

A block that collects `n` samples per unit of its count, and was seen `s` times, costs n f - s ln f at count
f. That is convex, and is laid out as nine linear pieces around its best value, s / n.
"""

import numpy as np

from runshape.base.arrays import Floats, Integers
from runshape.base.flow import UNKNOWN, Counts, Weights
from runshape.inference.methods.circulation import UNBOUNDED, ConvexCosts
from runshape.inference.methods.network import Network
from runshape.inference.methods.spread import spread

_KNOTS = np.array([0.1, 0.3, 0.55, 0.78, 1, 1.3, 2, 5])
_SLOPES = np.concatenate(([1 - 2 / _KNOTS[0]], 1 - np.diff(np.log(_KNOTS)) / np.diff(_KNOTS), [0.9]))
_RESOLUTION = 40
_MAX_SLOPE = 1e8


def likelihood(network: Network, weights: Weights) -> Counts:
    counts = network.connected(most_likely(network, weights), weights)
    return spread(network.graphs, weights, counts, network.unlikely_edges(weights))


def most_likely(network: Network, weights: Weights) -> Counts:
    """The optimal flow, before `connect`. A weight is s / n; without an exposure, n is 1."""
    graphs = network.graphs
    exposure = np.ones(graphs.size) if weights.exposure is None else weights.exposure
    # Costs are whole numbers, so each function's are scaled until its smallest are still fine enough.
    scale = (_RESOLUTION / np.minimum.reduceat(exposure, graphs.entries))[graphs.function]
    blocks = _poisson_costs(weights.block, (scale * exposure).clip(0, _MAX_SLOPE))
    edges = _poisson_costs(weights.edge, scale[graphs.source])
    is_unlikely, prohibitive = network.unlikely_edges(weights), network.prohibitive(blocks)
    slopes = np.where(is_unlikely[edges.arc], prohibitive[edges.arc], edges.slopes)
    return network.cheapest(blocks, ConvexCosts(edges.sizes, edges.ends, slopes))


def _poisson_costs(weight: Integers, exposure: Floats) -> ConvexCosts:
    sizes = np.where(weight > 0, len(_SLOPES), 1)
    is_sampled = np.repeat(weight > 0, sizes)
    ends, slopes = np.full(len(is_sampled), UNBOUNDED), np.ones(len(is_sampled))
    knots = np.outer(weight[weight > 0], np.append(_KNOTS, np.inf))
    ends[is_sampled] = np.rint(knots.clip(0, UNBOUNDED)).ravel()
    slopes[is_sampled] = np.tile(_SLOPES, len(knots))
    slopes *= np.repeat(np.where(weight == UNKNOWN, 0, exposure), sizes)
    return ConvexCosts(sizes, ends, np.rint(slopes).astype(np.int64))

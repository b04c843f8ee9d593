"""A stratified random sample of intervals, from which the error can be estimated."""

import heapq

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Floats

_MAX_STRATA = 16
_POINTS_PER_STRATUM = 2.5


def strata_for(points: int) -> int:
    """From 40 points on the strata stay the same, so that a larger sample holds the smaller one."""
    return max(1, min(_MAX_STRATA, int(points / _POINTS_PER_STRATUM)))


def draw(
    labels: NDArray[np.int32], lengths: NDArray[np.int64], spreads: Floats, points: int, seed: int
) -> tuple[NDArray[np.intp], Floats, Floats]:
    """The rows drawn, the chance that each had, and its weight. `spreads` has one value per stratum.

    Each stratum gets two draws, and the rest go by share times spread (Neyman, JRSS 1934). Within one, longer
    intervals are likelier, by Ohlsson's "Sequential Poisson Sampling" (Journal of Official Statistics, 1998).
    """
    shares = np.bincount(labels, lengths) / lengths.sum()
    members = [np.flatnonzero((labels == stratum) & (lengths > 0)) for stratum in range(len(shares))]
    counts = _allocate([len(each) for each in members], shares * spreads, points)
    ranks = np.random.default_rng(seed).random(len(labels)) / np.maximum(lengths, 1)
    rows, chances, weights = [], [], []
    for own, count, share in zip(members, counts, shares, strict=True):
        all_chances = _chances(lengths[own].astype(np.float64), count)
        drawn = np.sort(np.argsort(np.where(all_chances < 1, ranks[own], -1), kind="stable")[:count])
        stands_for = lengths[own[drawn]] / all_chances[drawn]
        rows.append(own[drawn])
        chances.append(all_chances[drawn])
        weights.append(share * stands_for / stands_for.sum())
    return np.concatenate(rows), np.concatenate(chances), np.concatenate(weights)


def _allocate(sizes: list[int], needs: Floats, points: int) -> list[int]:
    """Each further draw goes where it takes most from the variance, which keeps samples nested."""
    counts = [min(2, size) for size in sizes]
    queue = [(-needs[one] / 6**0.5, 2, one) for one, size in enumerate(sizes) if size > 2]
    heapq.heapify(queue)
    for _ in range(min(points, sum(sizes)) - sum(counts)):
        one = heapq.heappop(queue)[2]
        counts[one] = count = counts[one] + 1
        if count < sizes[one]:
            heapq.heappush(queue, (-needs[one] / (count * (count + 1)) ** 0.5, count, one))
    return counts


def _chances(lengths: Floats, count: int) -> Floats:
    """In proportion to length, with a sum of `count`, and none above 1."""
    chances = np.ones(len(lengths))
    certain = np.full(len(lengths), count == len(lengths))
    while not certain.all():
        chances = np.where(certain, 1, lengths * (count - certain.sum()) / lengths[~certain].sum())
        if chances.max() <= 1:
            break
        certain = chances >= 1
    return chances

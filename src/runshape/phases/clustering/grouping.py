"""Groups intervals into phases, and decides how many there are."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.phases.clustering.kmeans import KMeans, Partition

_BIC_SHARE = 0.9
_RESOLUTION = 0.01
"""Differences well below this share of a vector's length do not make phases."""
_NOISE = 0.06
"""A cloud of rows with no gap in it is one phase if its radius is below this share of their length."""
_GAP_RADII = 3.0
"""Two clusters touch unless their centres are this many times the sum of their radii apart."""
_FEW_ROWS = 20
_SMALL_INPUT_VALUES = 30_000
"""Up to this size it costs little to try every k, with more starts."""
_TASK = "Clustering"

Labels = NDArray[np.int32]
"""The phase of each interval."""


@dataclass(frozen=True)
class Clustering:
    labels: NDArray[np.int32]
    """Numbered by first appearance. A row without weight has the label of the row before it, or the next."""
    centres: NDArray[np.float32]
    weights: NDArray[np.float64]
    """Each cluster's share of the weight."""
    squared_error: float
    """The weighted mean of the squared distance from a row to its centre."""
    tried: tuple[int, ...]
    """The values of k that were tried, in order."""

    @property
    def count(self) -> int:
        return len(self.centres)


def cluster(
    vectors: ArrayLike,
    weights: ArrayLike,
    *,
    clusters: int | None,
    max_clusters: int = 30,
    seed: int,
    progress: Progress = no_progress,
) -> Clustering:
    """Cluster the rows into `clusters` groups (fewer if too few rows differ), or into as many as BIC finds.

    The rule is that of Hamerly, Perelman, Lau and Calder, "SimPoint 3.0" (JILP 2005): the smallest k whose
    score reaches 90% of the range. We depart from it so that noise is not taken for phases: the range starts
    at the score of one cluster, the variance is unbiased and has a floor, k is at most half the rows,
    and clusters that only slice up one small cloud are joined again.
    """
    rows, masses = np.ascontiguousarray(vectors, np.float32), np.asarray(weights, np.float64)
    if masses.shape != (len(rows),) or not np.all(masses >= 0):
        raise ValueError("Each row needs a weight of 0 or more")
    if (max_clusters if clusters is None else clusters) < 1:
        raise RunshapeError("The number of points must be at least 1.")
    has_weight = masses > 0
    live = np.flatnonzero(has_weight)
    if not len(live):
        raise RunshapeError("No interval holds any instructions, so there are no phases to find.")
    if len(live) < len(rows):
        rows, masses = rows[live], masses[live]
    shares = masses / masses.sum()

    if clusters is None:
        found, tried = _search(rows, shares, max_clusters, seed, progress)
        found = _join_noise(rows, shares, found)
    else:
        progress(_TASK, 0, 1)
        found = _seeded(rows, shares, clusters, seed).partition(clusters)
        tried = (found.count,)
    progress(_TASK, len(tried), len(tried))

    labels = by_first_appearance(found.labels)
    order = np.argsort(np.unique(found.labels, return_index=True)[1])
    centres, totals = found.centres[order], np.bincount(labels, masses) / masses.sum()
    return Clustering(
        labels=with_idle_rows(labels, has_weight),
        centres=centres,
        weights=totals,
        squared_error=found.squared_error,
        tried=tried,
    )


def by_first_appearance(labels: NDArray[np.int32]) -> NDArray[np.int32]:
    """The same groups, numbered from 0 in the order in which they first appear."""
    _, firsts, dense = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts)).astype(np.int32)[dense]


def with_idle_rows(labels: Labels, has_weight: NDArray[np.bool_]) -> Labels:
    """From the labels of the rows with weight to those of all. An idle row takes the one before it."""
    latest = np.cumsum(has_weight) - 1
    return np.asarray(labels[np.maximum(latest, 0)])


def _seeded(rows: NDArray[np.float32], shares: NDArray[np.float64], largest: int, seed: int) -> KMeans:
    return KMeans(rows, shares, largest, seed=seed, starts=10 if rows.size <= _SMALL_INPUT_VALUES else 5)


def _search(
    rows: NDArray[np.float32], shares: NDArray[np.float64], max_clusters: int, seed: int, progress: Progress
) -> tuple[Partition, tuple[int, ...]]:
    """Bisect for the smallest k that scores well enough."""
    largest = min(max_clusters, len(rows), max(2, len(rows) // 2))
    if rows.size <= _SMALL_INPUT_VALUES and largest <= 50:
        queue = list(range(1, largest + 1))
    else:
        # The score can peak early and then fall below that of one cluster, which bisection would not see.
        queue = sorted({min(k, largest) for k in (1, 2, 4, 8, largest)})
    expected = len(queue) + (largest.bit_length() if len(queue) < largest else 0)
    progress(_TASK, 0, expected)
    means = _seeded(rows, shares, largest, seed)
    found: dict[int, Partition] = {}
    scores: dict[int, float] = {}
    while True:
        for k in queue:
            progress(_TASK, len(found), max(expected, len(found) + 1))
            found[k] = means.partition(k)
            floor = _RESOLUTION**2 * (found[1].squared_error + float(_squared_lengths(found[1].centres)[0]))
            scores[k] = _bic(found[k], shares, floor)
        best = max(scores.values())
        enough = best - (1 - _BIC_SHARE) * (best - scores[1])
        high = min(k for k in scores if scores[k] >= enough)
        low = max((k for k in scores if k < high), default=0)
        if high - low == 1:
            return found[high], tuple(found)
        queue = [(low + high) // 2]


def _bic(found: Partition, shares: NDArray[np.float64], floor: float) -> float:
    """Of spherical Gaussians with one variance (Pelleg and Moore, ICML 2000), without its constant terms."""
    rows, dimensions = len(shares), len(found.centres[0])
    variance = found.squared_error * rows / max(rows - found.count, 1) + floor + 1e-300
    entropy = -math.fsum(share * math.log(share) for share in np.bincount(found.labels, shares))
    parameters = found.count * (dimensions + 1)
    return -rows * (dimensions / 2 * math.log(variance) + entropy) - parameters / 2 * math.log(rows)


def _squared_lengths(vectors: NDArray[np.floating]) -> NDArray[np.float64]:
    return np.asarray(np.square(vectors, dtype=np.float64).sum(axis=1))


def _join_noise(rows: NDArray[np.float32], shares: NDArray[np.float64], found: Partition) -> Partition:
    """Join each set of touching clusters that is small as a whole.

    BIC assumes noise in every dimension. When only a few blocks vary, it rewards any slicing of the cloud.
    """
    centres = found.centres.astype(np.float64)
    masses = np.bincount(found.labels, shares)
    variances = np.bincount(found.labels, shares * found.distances) / masses
    # A cluster of a few rows understates the spread around it.
    radii = np.sqrt(np.maximum(variances, np.median(variances[found.labels])))
    # And with few rows in all, gaps open by chance.
    radii *= 1 + _FEW_ROWS / max(len(rows) - found.count, 1)
    groups = np.arange(found.count)
    for one in range(found.count):
        touching = np.sqrt(_squared_lengths(centres - centres[one])) <= _GAP_RADII * (radii + radii[one])
        groups[np.isin(groups, groups[touching])] = groups[one]
    targets = np.arange(found.count)
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        mean = np.average(centres[members], axis=0, weights=masses[members])
        spread = variances[members] + _squared_lengths(centres[members] - mean)
        if np.average(spread, weights=masses[members]) <= _NOISE**2 * np.square(mean).sum():
            targets[members], centres[members] = members[0], mean
    kept, renumbered = np.unique(targets, return_inverse=True)
    if len(kept) == found.count:
        return found
    labels, means = renumbered.astype(np.int32)[found.labels], centres[kept].astype(np.float32)
    distances = np.zeros(len(rows), np.float32)
    for dimension in range(rows.shape[1]):
        distances += np.square(rows[:, dimension] - means[labels, dimension])
    return Partition(labels, means, distances, float((shares * distances).sum()))

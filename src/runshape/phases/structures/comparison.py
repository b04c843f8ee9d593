"""Scores a grouping of intervals by a figure that it did not see."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from runshape.base.vectors import VectorBatch
from runshape.phases.metrics import IntervalMetrics
from runshape.phases.points.selection import choose_points

_RANDOM_DRAWS = 1000
_RANDOM_GROUPINGS = 20


class VectorTally:
    """Counts the dimensions and values of the vectors that pass through it."""

    def __init__(self) -> None:
        self.values = 0
        self._is_used = np.zeros(0, np.bool_)

    def counted(self, batches: Iterable[VectorBatch]) -> Iterator[VectorBatch]:
        for batch in batches:
            self._is_used = np.pad(self._is_used, (0, max(batch.width - len(self._is_used), 0)))
            self._is_used[batch.columns] = True
            self.values += len(batch.columns)
            yield batch

    @property
    def dimensions(self) -> int:
        return int(self._is_used.sum())

    @property
    def used(self) -> NDArray[np.intp]:
        return np.flatnonzero(self._is_used)


def weighted_cov(
    values: NDArray[np.float64], labels: NDArray[np.integer], weights: NDArray[np.int64]
) -> float:
    """The sum over classes of their share of the weight x standard deviation / mean."""
    masses = np.bincount(labels, weights)
    divisors = np.where(masses > 0, masses, 1)
    means = np.bincount(labels, weights * values) / divisors
    deviations = np.sqrt(np.bincount(labels, weights * np.square(values - means[labels])) / divisors)
    ratios = np.divide(deviations, np.abs(means), out=np.zeros(len(means)), where=means != 0)
    return float(masses @ ratios / masses.sum())


def score_clusterings(
    trials: Sequence[NDArray[np.float32]],
    lengths: NDArray[np.int64],
    cpi: NDArray[np.float64],
    points: int,
    seed: int,
    metrics: Sequence[IntervalMetrics] = (),
) -> tuple[float, float, int]:
    """The mean CoV and error over these projections of one structure, and the fewest phases found."""
    truth = np.average(cpi, weights=lengths)
    found = [
        choose_points(rows, lengths, metrics, points, points, seed + trial)
        for trial, rows in enumerate(trials)
    ]
    cov = np.mean([weighted_cov(cpi, each.labels, lengths) for each in found])
    error = np.mean([abs(each.weights @ cpi[each.rows] / truth - 1) for each in found])
    return float(cov), float(error), min(len(each.rows) for each in found)


def score_random(
    lengths: NDArray[np.int64], cpi: NDArray[np.float64], points: int, seed: int
) -> tuple[float, float, int]:
    """As above, for phases of equal size and points of equal weight, all drawn at random."""
    generator = np.random.default_rng(seed)
    groupings = (generator.permutation(len(cpi)) % points for _ in range(_RANDOM_GROUPINGS))
    cov = np.mean([weighted_cov(cpi, labels, lengths) for labels in groupings])
    drawn = generator.choice(cpi, (_RANDOM_DRAWS, points), p=lengths / lengths.sum())
    error = np.abs(drawn.mean(axis=1) / np.average(cpi, weights=lengths) - 1).mean()
    return float(cov), float(error), points

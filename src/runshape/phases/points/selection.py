"""From each interval's code vector and metrics to phases and weighted points."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runshape.base.progress import Progress, no_progress
from runshape.phases.clustering.features import describe
from runshape.phases.clustering.grouping import Labels, cluster
from runshape.phases.clustering.mixtures import fold_mixtures
from runshape.phases.metrics import IntervalMetrics
from runshape.phases.points.allocation import reallocate
from runshape.phases.points.balance import calibrate, swap_points
from runshape.phases.points.stratified import draw, strata_for
from runshape.phases.result import Sample

MAX_POINTS = 10_000

_CHOICE_RIDGE = 0.001
"""The higher a ridge, the nearer the weights stay to the shares."""
_FIXED_WEIGHTS = 1e6
_SAMPLE_RIDGE = 0.002
_CODE_SAMPLE_RIDGE = 0.01
_CENTRAL_SHARE = 0.5
_DRIFT = 2
"""In slices."""


@dataclass(frozen=True)
class Selection:
    labels: NDArray[np.int32]
    shares: NDArray[np.float64]
    """Each phase's share of the instructions."""
    rows: NDArray[np.intp]
    """The points, in the order of their phases."""
    weights: NDArray[np.float64]
    method: str
    clustered: NDArray[np.floating]
    """A row per interval."""
    sample: Sample | None = None


def choose_points(
    vectors: NDArray[np.float32],
    lengths: NDArray[np.int64],
    metrics: Sequence[IntervalMetrics],
    points: int | None,
    max_points: int,
    seed: int,
    progress: Progress = no_progress,
    join_alike: Callable[[Labels, int], Labels] = lambda labels, seed: labels,
    may_drift: bool = False,
) -> Selection:
    """A point per phase, chosen together so that they reproduce the run's means.

    SimPoint takes the interval nearest each centre. Those tend to miss their centres on the same side, so
    their errors add up. With metrics the weights are balanced too; with code alone they stay the shares.
    """
    features = describe(vectors, lengths, metrics)
    found = cluster(
        features.rows, lengths, clusters=points, max_clusters=max_points, seed=seed, progress=progress
    )
    labels = found.labels if points else join_alike(fold_mixtures(features.rows, lengths, found), seed)
    if points and not metrics:
        labels = reallocate(vectors, lengths, labels)
    shares = np.bincount(labels, lengths) / lengths.sum()
    how_many = f"k = {points} as asked" if points else f"k by BIC up to {max_points}"
    method = f"{_inputs(metrics)}, {how_many}"
    candidates = _candidates(features.rows, labels, lengths, 1 if metrics else _CENTRAL_SHARE)
    if may_drift:
        candidates = _steadier(features.rows, candidates)
    for table in metrics:
        if (covered := table.covered) is not None:
            candidates = [own[covered[own]] if covered[own].any() else own for own in candidates]
    if not metrics:
        rows = swap_points(features.gaps, candidates, shares, _FIXED_WEIGHTS)
        method += "; points near the centres, chosen together"
        return Selection(labels, shares, rows, shares, method, features.rows)
    rows = swap_points(features.gaps, candidates, shares, _CHOICE_RIDGE)
    unknown = 1 - lengths[rows] / np.bincount(labels, lengths)
    weights = calibrate(shares, features.gaps[rows], _CHOICE_RIDGE, unknown)
    return Selection(labels, shares, rows, weights, f"{method}; points and weights balanced", features.rows)


def sample_points(
    vectors: NDArray[np.float32],
    lengths: NDArray[np.int64],
    metrics: Sequence[IntervalMetrics],
    points: int,
    seed: int,
    progress: Progress = no_progress,
) -> Selection:
    """Two or more points at random from each phase, weighted to reproduce the run's means."""
    features = describe(vectors, lengths, metrics)
    strata = features.strata
    found = cluster(strata, lengths, clusters=strata_for(points), seed=seed, progress=progress)
    distances = np.square(strata - found.centres[found.labels]).sum(axis=1)
    variances = np.bincount(found.labels, lengths * distances) / np.bincount(found.labels, lengths)
    # Intervals that look alike may still perform differently, so no phase counts as uniform.
    spreads = np.sqrt(variances + found.squared_error + 1e-12)
    ridge = _SAMPLE_RIDGE if metrics else _CODE_SAMPLE_RIDGE
    rows, chances, weights = draw(found.labels, lengths, spreads, points, seed)
    gaps = features.gaps[rows].round(6)
    weights = calibrate(weights, gaps, ridge, 1 - chances)
    sample = Sample(tuple(chances.tolist()), tuple(map(tuple, gaps.tolist())), ridge)
    method = f"{_inputs(metrics)}, k = {found.count}; a stratified random sample, weights balanced"
    return Selection(found.labels, found.weights, rows, weights, method, strata, sample)


def _candidates(
    rows: NDArray[np.floating], labels: NDArray[np.int32], lengths: NDArray[np.int64], share: float
) -> list[NDArray[np.intp]]:
    """The `share` of each phase that is nearest its centre, nearest first, and if possible not short."""
    masses = lengths.astype(np.float64)
    typical = np.bincount(labels, masses * masses) / np.bincount(labels, masses)
    shortness = 2 * (masses < typical[labels] / 2) + 4 * (lengths == 0)
    # A simulator that is asked for a whole interval at the run's tail would run out of program.
    shortness[-1] += masses[-1] < 0.99 * np.median(masses[lengths > 0])
    candidates = []
    for members in np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1]):
        centre = np.average(rows[members], axis=0, weights=masses[members])
        full = members[shortness[members] == shortness[members].min()]
        order = np.argsort(np.square(rows[full] - centre).sum(axis=1), kind="stable")
        candidates.append(full[order[: max(1, int(len(full) * share))]])
    return candidates


def _steadier(rows: NDArray[np.floating], candidates: list[NDArray[np.intp]]) -> list[NDArray[np.intp]]:
    """The half that are most like their neighbours, which another run's markers may give in their place."""
    padded = np.pad(rows, ((_DRIFT, _DRIFT), (0, 0)), mode="edge")
    shifted = (padded[shift : shift + len(rows)] for shift in range(2 * _DRIFT + 1))
    change = np.add.reduce([np.square(each - rows).sum(axis=1) for each in shifted])
    return [own[change[own] <= np.median(change[own])] for own in candidates]


def _inputs(metrics: Sequence[IntervalMetrics]) -> str:
    origins = Counter(table.origin_of(name) for table in metrics for name in table.rates)
    others = "".join(f" and {count} {origin} metrics" for origin, count in origins.items())
    return f"k-means on the intervals' vectors{others}"

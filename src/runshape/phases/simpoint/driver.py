"""SimPoint 3.2's clustering, with its seeding and its order of arithmetic, so that the answer is the same.

Hamerly, Perelman, Lau and Calder, "SimPoint 3.0: Faster and More Flexible Program Analysis" (JILP 2005).
"""

import ctypes
import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Floats
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.phases.simpoint.kernels import assign, draws, refine

DEFAULT_PROJECTION_SEED = 2042712918
_MAX_SAMPLE_DRAWS = 1 << 26
_LEAST_VALUES_FOR_THREADS = 10_000


@dataclass(frozen=True)
class Settings:
    ks: tuple[int, ...] = ()
    """Empty for a search up to `max_k`."""
    max_k: int = 30
    iterations: int = 100
    trials: int = 5
    farthest_first: bool = False
    bic_threshold: float = 0.9
    sample_size: int | None = None
    kmeans_seed: int = 493575226
    sample_seed: int = 385089224


@dataclass(frozen=True)
class Run:
    """The best trial for one k."""

    bic: float
    initial_centres: Floats
    centres: Floats
    centre_weights: Floats
    labels: NDArray[np.int32]
    distances: Floats

    @property
    def k(self) -> int:
        return len(self.centres)


@dataclass(frozen=True)
class ClusterPoint:
    cluster: int
    row: int
    weight: float


def normalised(weights: Floats) -> Floats:
    return np.asarray(weights / np.cumsum(weights)[-1])


def run_all(
    vectors: Floats,
    weights: Floats,
    settings: Settings,
    start: Floats | None = None,
    progress: Progress = no_progress,
) -> list[Run]:
    """Every run, in order. `weights` sum to 1. Given centres to `start` from, there is only one."""
    sample = _sample(weights, settings)
    clustered = (vectors, weights) if sample is None else (vectors[sample], normalised(weights[sample]))
    cancelled = ctypes.c_int(0)
    runs: list[Run] = []

    def trial(initial: Floats) -> Run:
        centres, totals = refine(*clustered, initial, settings.iterations, cancelled)
        labels, squared = assign(vectors, centres)
        bic = _bic(weights, squared, totals[labels], *centres.shape)
        return Run(bic, initial, centres, totals, labels, np.sqrt(squared))

    def run(k: int) -> None:
        progress("Clustering", len(runs), len(settings.ks) or settings.max_k.bit_length() + 2)
        first = settings.kmeans_seed + len(runs) * settings.trials
        seeds = range(first, first + 2 * settings.trials, 2)
        trials = map_trials(lambda seed: trial(_seeded(vectors, k, seed, settings.farthest_first)), seeds)
        runs.append(max(trials, key=lambda each: each.bic))

    if start is not None:
        return [trial(start)]
    with _trial_map(vectors, cancelled) as map_trials:
        for k in settings.ks or (1, settings.max_k):
            run(k)
        low, high = 1, settings.max_k
        while not settings.ks and (len(runs) == 2 or high - low > 1):
            run((low + high) // 2)
            scores = [each.bic for each in runs]
            rises = scores.index(max(scores)) > scores.index(min(scores))
            if rises and scores[-1] < _threshold(scores, settings.bic_threshold):
                low = runs[-1].k
            else:
                high = runs[-1].k
    return runs


@contextmanager
def _trial_map(vectors: Floats, cancelled: ctypes.c_int) -> Iterator[Callable[..., Iterator[Run]]]:
    """`map`, on several threads if that is worth starting them."""
    if vectors.size < _LEAST_VALUES_FOR_THREADS:
        yield map
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(2 * len(os.sched_getaffinity(0)) + 1)
    try:
        yield pool.map
    finally:
        cancelled.value = 1
        pool.shutdown(cancel_futures=True)


def best_run(runs: Sequence[Run], bic_threshold: float) -> int:
    """The position of the run with the smallest k that scores well enough."""
    enough = _threshold([run.bic for run in runs], bic_threshold)
    return min((run.k, position) for position, run in enumerate(runs) if run.bic >= enough)[1]


def points_of(run: Run) -> list[ClusterPoint]:
    """For each cluster, the first of its rows nearest the centre, with its weight in the last iteration."""
    totals = run.centre_weights
    order = np.lexsort((run.distances, run.labels))
    clusters, firsts = np.unique(run.labels[order], return_index=True)
    return [
        ClusterPoint(cluster, row, float(totals[cluster]))
        for cluster, row in zip(clusters.tolist(), order[firsts].tolist(), strict=True)
        if totals[cluster] > 0
    ]


def heaviest(points: Sequence[ClusterPoint], coverage: float) -> list[ClusterPoint]:
    """The heaviest points until their weight reaches `coverage`, rescaled, in cluster order."""
    kept, total = [], 0.0
    for point in sorted(points, key=lambda point: (point.weight, point.cluster), reverse=True):
        kept.append(point)
        total += point.weight
        if total >= coverage:
            break
    return [ClusterPoint(each.cluster, each.row, each.weight / total) for each in points if each in kept]


def centres_of(vectors: Floats, weights: Floats, labels: NDArray[np.int64]) -> Floats:
    """The weighted mean of each label's rows; the origin for a label that has none."""
    totals = np.bincount(labels, weights)
    sums = np.column_stack([np.bincount(labels, weights * column) for column in vectors.T])
    return np.asarray(sums / np.where(totals > 0, totals, 1)[:, None])


def _seeded(vectors: Floats, k: int, seed: int, farthest_first: bool) -> Floats:
    rows = (draws(seed, k) * 2**31).astype(np.int64) % len(vectors)
    gaps = np.full(len(vectors), np.inf)
    for index in range(1, k if farthest_first else 0):
        gaps = np.minimum(gaps, assign(vectors, vectors[rows[index - 1 : index]])[1])
        rows[index] = gaps.argmax()
    return vectors[rows]


def _sample(weights: Floats, settings: Settings) -> NDArray[np.intp] | None:
    size = settings.sample_size
    if size is None or size >= np.count_nonzero(weights):
        return None
    order = np.argsort(weights, kind="stable")[::-1]
    bounds = np.cumsum(weights[order])
    count = 2 * size
    while True:
        drawn = np.searchsorted(bounds, draws(settings.sample_seed, count)).clip(max=len(order) - 1)
        firsts = np.sort(np.unique(drawn, return_index=True)[1])
        if len(firsts) >= size:
            return np.asarray(np.sort(order[drawn[firsts[:size]]]))
        if (count := 4 * count) > _MAX_SAMPLE_DRAWS:
            raise RunshapeError(f"The weights are too uneven to draw {size:,} intervals. Lower -sampleSize.")


def _bic(weights: Floats, squared: Floats, own_weights: Floats, k: int, dimensions: int) -> float:
    # Rows that all lie on their centres must still give a score that can be compared.
    tiny = float(np.finfo(np.float64).tiny)
    variance = max(float(np.cumsum(weights * squared)[-1]) / dimensions, tiny)
    # A row whose cluster holds none of the sample adds nothing.
    mixing = float(np.cumsum(weights * np.log(np.where(own_weights > 0, own_weights, 1)))[-1])
    likelihood = len(weights) * (-dimensions / 2 * (math.log(2 * math.pi * variance) + 1) + mixing)
    return likelihood - (k + k * dimensions) / 2 * math.log(len(weights))


def _threshold(scores: Sequence[float], share: float) -> float:
    return min(min(scores) + share * (max(scores) - min(scores)), max(scores))

"""Puts code vectors and metrics on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Floats
from runshape.phases.metrics import IntervalMetrics

_STEADY = 0.1
"""What varies by less than this share of its size is not magnified further: it may be noise."""
_CODE_IN_CLUSTERS = 0.5
_CODE_IN_BALANCE = 0.15
_TIME_IN_BALANCE = 0.3
_TIME_WAVES = np.arange(1, 9)
_MAX_METRIC_DIMENSIONS = 64
_BASE_CPI = 0.5
_ASSUMED_CYCLES = {
    "l1": 3,
    "ll_load": 50,
    "ll_leading": 400,
    "ll_irregular": 100,
    "ll_new_pages": 600,
    "ll_": 15,
    "mispredictions": 20,
    "accesses": 0.3,
    "repeats": 2,
    "returning_blocks": 30,
    "new_blocks": 120,
}
"""Of an event, by the first of these that starts its name. They only say which matter most to an out-of-order
core, so they need not be any machine's."""


@dataclass(frozen=True)
class Features:
    rows: NDArray[np.floating]
    """To be clustered: the code vector as it is, then the metrics."""
    gaps: Floats
    """To be balanced. Each column's mean over the run is 0, and their variances add up to about 1."""
    strata: NDArray[np.floating]
    """To be clustered for a random sample. With code alone they include the time, so that one code on
    growing data is drawn from all along."""


def describe(
    vectors: NDArray[np.float32], lengths: NDArray[np.int64], metrics: Sequence[IntervalMetrics]
) -> Features:
    shares = lengths / max(int(lengths.sum()), 1)
    code = vectors - shares @ vectors
    size = _size(vectors, shares) or 1.0
    spread = max(_size(code, shares), _STEADY * size)
    if not metrics:
        with_time = np.hstack((code / spread, _TIME_IN_BALANCE * _time(shares)))
        return Features(vectors, with_time, with_time)
    gaps = np.hstack([_scaled(table, shares) for table in metrics]) / np.sqrt(len(metrics))
    if gaps.shape[1] > _MAX_METRIC_DIMENSIONS:
        axes = np.linalg.svd(gaps * np.sqrt(shares)[:, None], full_matrices=False)[2]
        gaps = gaps @ axes[:_MAX_METRIC_DIMENSIONS].T
    rows = np.hstack((vectors, gaps * max(spread / _CODE_IN_CLUSTERS, 3 * _STEADY * size)))
    return Features(rows, np.hstack((code * (_CODE_IN_BALANCE / spread), gaps)), rows)


def with_turnover(
    vectors: NDArray[np.float32], lengths: NDArray[np.int64], costs: Floats
) -> NDArray[np.float32]:
    """Appends the costs of cold code. A cycle per instruction counts as much as the run's spread of code."""
    if not costs.any():
        return vectors
    shares = lengths / max(int(lengths.sum()), 1)
    spread = _size(vectors - shares @ vectors, shares)
    return np.hstack((vectors, (spread * (costs - shares @ costs)).astype(np.float32)))


def _time(shares: Floats) -> Floats:
    """Slow waves over the run. Data grows as a program runs, which its code does not show."""
    waves = np.cos(np.pi * np.outer(np.cumsum(shares) - shares / 2, _TIME_WAVES)) / _TIME_WAVES
    waves -= shares @ waves
    return np.asarray(waves / max(_size(waves, shares), _STEADY))


def _scaled(table: IntervalMetrics, shares: Floats) -> Floats:
    """Standardised. Given metrics count equally, and modelled misses by how much they could move CPI."""
    rates = np.column_stack(list(table.rates.values()))
    peaks = np.maximum(np.abs(rates).max(axis=0), 1e-300)
    means = shares @ (rates / peaks)
    gaps = rates / peaks - means
    deviations = np.sqrt(shares @ np.square(gaps))
    stakes = np.ones(len(means))
    if table.origin == "modelled":
        cycles = peaks * [_assumed_cycles(name) for name in table.rates]
        stakes = deviations * cycles / (_BASE_CPI + means * cycles)
    spreads = np.maximum(deviations, _STEADY * np.abs(means))
    return np.asarray(gaps / np.where(spreads > 0, spreads, 1) * np.sqrt(stakes / (stakes.sum() or 1)))


def _assumed_cycles(event: str) -> float:
    return next(cycles for start, cycles in _ASSUMED_CYCLES.items() if event.startswith(start))


def _size(rows: NDArray[np.floating], shares: Floats) -> float:
    """The root mean square of the rows' lengths."""
    return float(np.sqrt(shares @ np.square(rows).sum(axis=1)))

"""Fills in a table that covers only some intervals, from what the recording says of all of them.

Two-phase sampling, after Ekman (arXiv 2603.22605): many intervals are simulated once on one design, and their
results choose the few points for all later designs. He makes strata of that sample alone. We keep the whole
run, so the first sample need not be a uniform one.
"""

from dataclasses import replace

import numpy as np

from runshape.base.arrays import Floats
from runshape.phases.metrics import IntervalMetrics

_RIDGE = 0.01
_DISTANCES_AT_ONCE = 1 << 20


def filled_in(table: IntervalMetrics, gaps: Floats) -> IntervalMetrics:
    """A ridge regression on `gaps`, plus what it misses at the most similar interval of the table."""
    if table.covered is None:
        return table
    known = gaps[table.covered]
    values = np.column_stack(list(table.rates.values()))[table.covered]
    centre = known.mean(axis=0)
    centred = known - centre
    curvature = centred.T @ centred + _RIDGE * len(known) * np.eye(gaps.shape[1])
    slopes = np.linalg.solve(curvature, centred.T @ (values - values.mean(axis=0)))
    donors = _nearest(gaps, known)
    donors[table.covered] = np.arange(len(known))
    # A line that is carried past the table's own values could give negative cycles.
    filled = (values[donors] + (gaps - known[donors]) @ slopes).clip(values.min(axis=0), values.max(axis=0))
    return replace(table, rates=dict(zip(table.rates, filled.T, strict=True)))


def _nearest(rows: Floats, others: Floats) -> np.ndarray:
    halves = np.square(others).sum(axis=1) / 2
    pieces = np.array_split(rows, 1 + len(rows) * len(others) // _DISTANCES_AT_ONCE)
    return np.concatenate([(halves - piece @ others.T).argmin(axis=1) for piece in pieces])

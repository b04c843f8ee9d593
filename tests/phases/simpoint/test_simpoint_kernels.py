"""The bounds that speed up the SimPoint-compatible k-means must change no bit."""

import ctypes

import numpy as np
import pytest

from runshape.phases.simpoint.kernels import assign, draw_rows, draws, refine


def plain_lloyd(rows, weights, centres, iterations):
    for _ in range(iterations):
        labels = np.cumsum(np.square(rows[:, None] - centres), axis=2)[:, :, -1].argmin(axis=1)
        totals = np.bincount(labels, weights, len(centres))
        sums = np.column_stack([np.bincount(labels, weights * column, len(centres)) for column in rows.T])
        before, centres = centres, sums / np.where(totals > 0, totals, 1)[:, None]
        if np.array_equal(before, centres):
            break
    return centres, totals


@pytest.mark.parametrize("seed", range(40))
def test_against_plain_iterations(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 300), random.integers(1, 18)
    # Whole numbers make many ties and empty clusters.
    rows = random.integers(0, 3, shape).astype(float) if seed % 2 else random.normal(size=shape)
    weights, start = random.random(len(rows)), rows[random.integers(len(rows), size=random.integers(1, 20))]
    iterations = (3, 100, 100)[seed % 3]
    centres, totals = refine(rows, weights, start, iterations, ctypes.c_int(0))
    np.testing.assert_equal((centres, totals), plain_lloyd(rows, weights, start, iterations))
    squared = np.cumsum(np.square(rows[:, None] - centres), axis=2)[:, :, -1]
    np.testing.assert_equal(assign(rows, centres), (squared.argmin(axis=1), squared.min(axis=1)))


def test_rows_are_those_of_the_whole_matrix():
    rows = np.array([7, 0, 99, 8])
    np.testing.assert_equal(draw_rows(5, rows, 3), draws(5, 300).reshape(100, 3)[rows])

import numpy as np
import pytest

from runshape.base.vectors import VectorBatch
from runshape.phases.clustering.projection import project


def batch(matrix, columns=None):
    columns = np.arange(matrix.shape[1]) if columns is None else np.asarray(columns)
    rows, places = np.nonzero(matrix)
    return VectorBatch(
        np.searchsorted(rows, np.arange(len(matrix) + 1)),
        columns[places].astype(np.int32),
        matrix[rows, places].astype(np.float64),
        matrix.sum(axis=1).astype(np.int64),
        int(columns.max()) + 1,
    )


COUNTS = np.random.default_rng(0).integers(0, 10**7, (40, 200))


@pytest.mark.parametrize("dimensions", [1, 15, 16, 40])
def test_it_is_a_product_with_one_matrix(dimensions):
    matrix = project([batch(np.eye(200))], seed=3, dimensions=dimensions).vectors
    found = project([batch(COUNTS[:7]), batch(COUNTS[7:])], seed=3, dimensions=dimensions)
    assert found.vectors.dtype == np.float32
    assert found.vectors == pytest.approx(COUNTS / COUNTS.sum(axis=1, keepdims=True) @ matrix, abs=1e-7)
    assert np.array_equal(found.instructions, COUNTS.sum(axis=1))


def test_the_order_of_pairs_changes_no_bit():
    order = np.random.default_rng(1).permutation(200)
    shuffled = project([batch(COUNTS[:, order], order)], seed=0)
    assert np.array_equal(shuffled.vectors, project([batch(COUNTS)], seed=0).vectors)


def test_entries_are_uniform_and_independent():
    size = 50_000
    rows = VectorBatch(
        np.arange(size + 1), np.arange(size, dtype=np.int32), np.ones(size), np.ones(size, int), size
    )
    first, second = (project([rows], seed=seed, dimensions=20).vectors for seed in (0, 1))
    assert np.histogram(first, 10, (-1, 1))[0] == pytest.approx(first.size / 10, rel=0.02)
    correlations = np.corrcoef(np.hstack([first[1:], first[:-1], second[1:]]).T)
    assert np.abs(correlations - np.eye(60)).max() < 0.025


def test_a_column_does_not_depend_on_the_width():
    wide = project([batch(np.array([[4, 0], [0, 0], [0, 1]]), [3, 2**31 - 2])], seed=-1).vectors
    assert np.array_equal(wide[0], project([batch(np.eye(4))], seed=-1).vectors[3])
    assert not wide[1].any()
    assert wide[2].all()


def test_no_batches_give_no_rows():
    assert project([], seed=0).vectors.shape == (0, 15)


def test_offsets_past_the_pairs_do_not_reach_the_kernel():
    with pytest.raises(ValueError, match="out of range"):
        project(
            [VectorBatch(np.array([0, 9]), np.zeros(1, np.int32), np.ones(1), np.ones(1, int), 1)], seed=0
        )

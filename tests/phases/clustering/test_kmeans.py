import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn import cluster as oracle

from runshape.phases.clustering.kmeans import KMeans


def kmeans(vectors, weights, clusters, **settings):
    return KMeans(vectors, weights, clusters, **settings).partition(clusters)


def blobs(rows, dimensions, seed=0):
    random = np.random.default_rng(seed)
    centres = random.normal(0, 1, (25, dimensions))
    vectors = centres[random.integers(0, 25, rows)] + random.normal(0, 0.7, (rows, dimensions))
    return vectors.astype(np.float32), random.uniform(0.1, 3, rows)


@pytest.mark.parametrize(("dimensions", "clusters"), [(1, 4), (2, 9), (15, 1), (15, 30), (35, 17), (1024, 8)])
def test_it_is_as_good_as_scikit_learn(dimensions, clusters):
    vectors, weights = blobs(1501, dimensions)
    found = kmeans(vectors, weights, clusters, seed=0)
    theirs = oracle.KMeans(clusters, n_init=5, random_state=0).fit(vectors, sample_weight=weights)
    assert found.squared_error <= 1.03 * theirs.inertia_

    distances = np.stack([np.square(vectors - centre).sum(axis=1) for centre in found.centres], axis=1)
    assert found.distances == pytest.approx(distances[np.arange(1501), found.labels], rel=1e-4)
    assert found.squared_error == pytest.approx(weights @ found.distances)
    assert np.mean(distances.argmin(axis=1) == found.labels) > 0.995
    for label, centre in enumerate(found.centres):
        members = found.labels == label
        assert centre == pytest.approx(np.average(vectors[members], 0, weights[members]), abs=1e-5)


def test_a_heavy_row_draws_a_centre():
    assert kmeans([[0], [1], [3]], [1, 1, 1], 2, seed=0).squared_error == 0.5
    found = kmeans([[0], [1], [3]], [1000, 1000, 1], 2, seed=0)
    assert found.labels[0] != found.labels[1] == found.labels[2]


def test_only_the_seed_changes_the_result():
    vectors, weights = blobs(5000, 15)
    first = kmeans(vectors, weights, 12, seed=4, threads=1)
    for other in (
        kmeans(vectors, weights, 12, seed=4, threads=3),
        KMeans(vectors, weights, 30, seed=4).partition(12),
    ):
        assert np.array_equal(other.labels, first.labels)
        assert other.centres.tobytes() == first.centres.tobytes()
    assert not np.array_equal(kmeans(vectors, weights, 12, seed=5).labels, first.labels)


@given(
    arrays(int, st.tuples(st.integers(1, 40), st.integers(1, 3)), elements=st.integers(-3, 3)),
    st.integers(1, 20),
    st.integers(),
)
def test_there_are_as_many_clusters_as_the_rows_allow(grid, clusters, seed):
    weights = 10.0 ** np.random.default_rng(abs(seed)).uniform(0, 9, len(grid))
    found = kmeans(grid / 7, weights, clusters, seed=seed)
    assert found.count == min(clusters, len(np.unique(grid, axis=0)))
    assert set(found.labels.tolist()) == set(range(found.count))


@pytest.mark.parametrize(
    ("vectors", "weights"), [([[np.nan]], [1]), ([[1e30]], [1]), ([[1]], [0]), ([[1]], [1, 1]), ([], [])]
)
def test_what_the_kernel_cannot_take_is_refused(vectors, weights):
    with pytest.raises(ValueError, match="k-means needs"):
        kmeans(vectors, weights, 1, seed=0)

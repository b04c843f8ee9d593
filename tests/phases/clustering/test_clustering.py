import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import TESTS

from runshape.base.errors import RunshapeError
from runshape.phases.clustering.grouping import cluster
from runshape.phases.clustering.projection import project
from runshape.phases.sources.bbv import BbvReader

DATA = TESTS / "data/bbv"


def search(vectors, weights=None, seed=0, **options):
    return cluster(
        vectors, np.ones(len(vectors)) if weights is None else weights, clusters=None, seed=seed, **options
    )


def planted(rows, phases, blocks, noise, seed):
    """A run whose phases have blocks of their own, with noisy counts; and its labels by first appearance."""
    random = np.random.default_rng(seed)
    labels = np.concatenate(
        [np.arange(phases), np.arange(phases), random.integers(0, phases, rows - 2 * phases)]
    )
    counts = random.uniform(1, 3, (phases, blocks))[labels] * random.normal(1, noise, (rows, blocks))
    matrices = random.uniform(-1, 1, (phases, blocks, 15))
    return np.einsum("rb,rbd->rd", counts / counts.sum(axis=1, keepdims=True), matrices[labels]), labels


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("one-row.bb", [0]),
        ("two-phases.bb", [0, 1] * 20),
        ("clean.bb", [0, 1, 2] * 4),
        ("idle-interval.bb", [0, 1, 2, 0, 1, 2, 2, 0, 1, 2, 0, 1, 2]),
    ],
)
def test_small_files(name, labels, seed):
    projection = project(BbvReader(DATA / name).batches(), seed=seed)
    assert search(projection.vectors, projection.instructions, seed).labels.tolist() == labels


@pytest.mark.parametrize("noise", [0, 1e-6, 0.01, 0.03])
@pytest.mark.parametrize("blocks", [2, 5, 60])
@pytest.mark.parametrize(
    ("rows", "phases"), [(10, 1), (300, 1), (3000, 1), (12, 3), (200, 2), (400, 17), (3000, 7)]
)
def test_planted_phases_are_recovered_exactly(rows, phases, blocks, noise):
    vectors, labels = planted(rows, phases, blocks, noise, seed=rows + blocks)
    assert search(vectors).labels.tolist() == labels.tolist()


def test_one_odd_interval_is_a_phase():
    vectors, labels = planted(4000, 3, 20, 0.02, seed=1)
    keep = (labels != 2) | (np.arange(4000) == 2)
    assert search(vectors[keep]).labels.tolist() == labels[keep].tolist()


def test_close_phases_with_a_gap_between_them_stay_apart():
    vectors, _ = planted(100, 1, 20, 0.001, seed=2)
    vectors[1::2] *= 1.04
    assert search(vectors).labels.tolist() == [0, 1] * 50


def test_a_wide_drift_is_split():
    start, end = np.random.default_rng(0).uniform(-1, 1, (2, 15))
    found = search(np.linspace(start, end, 500), max_clusters=10)
    assert 5 <= found.count <= 10
    assert np.all(np.diff(found.labels) >= 0)


def test_a_short_run_has_far_fewer_phases_than_intervals():
    random = np.random.default_rng(0)
    assert 2 <= search(random.normal(0, 1, (20, 2)) @ random.normal(0, 1, (2, 15))).count <= 10


@pytest.mark.parametrize("value", [0, 0.3])
def test_equal_rows_are_one_phase(value):
    found = search(np.full((50, 15), value))
    assert (found.count, found.squared_error) == (1, 0)


def test_rows_without_weight_change_nothing():
    vectors, labels = planted(30, 3, 5, 0.02, seed=0)
    plain = search(vectors)
    found = search(np.insert(vectors, [0, 2], 99, axis=0), np.insert(np.ones(30), [0, 2], 0))
    assert found.labels.tolist() == [0, 0, 1, 1, *labels[2:]]
    assert np.array_equal(found.centres, plain.centres)


@given(
    arrays(int, st.tuples(st.integers(1, 30), st.just(3)), elements=st.integers(0, 3), fill=st.nothing()),
    st.none() | st.integers(1, 12),
)
def test_any_input_gives_a_consistent_result(grid, clusters):
    vectors, weights = grid[:, :2] + 20, grid[:, 2].copy()
    weights[-1] += 1
    reports = []
    found = cluster(
        vectors, weights, clusters=clusters, max_clusters=6, seed=0, progress=lambda *r: reports.append(r)
    )
    if clusters:
        assert found.count == min(clusters, len(np.unique(vectors[weights > 0], axis=0)))
    assert found.count <= max(found.tried) <= (clusters or 6)
    assert list(dict.fromkeys(found.labels.tolist())) == list(range(found.count))
    assert found.weights == pytest.approx(np.bincount(found.labels, weights) / weights.sum())
    errors = np.square(vectors - found.centres[found.labels]).sum(axis=1)
    assert found.squared_error == pytest.approx(np.average(errors, weights=weights), abs=1e-5)
    assert reports[-1][1] == reports[-1][2]


def test_a_run_without_instructions_is_refused():
    with pytest.raises(RunshapeError, match="No interval holds any instructions"):
        search(np.zeros((3, 15)), np.zeros(3))

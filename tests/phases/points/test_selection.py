"""Points chosen with metrics. The truth is bzip2's modelled cycles on two designs that they never saw."""

import numpy as np
import pytest
from support import TESTS, cli

import runshape
from runshape.phases.metrics import IntervalMetrics
from runshape.phases.points.balance import calibrate, held_out_residuals
from runshape.phases.points.selection import choose_points, sample_points
from runshape.phases.points.stratified import draw

RUN, METRICS = TESTS / "data/runs/bzip2.bb.gz", TESTS / "data/runs/bzip2.metrics.csv"
TRUTH = np.loadtxt(TESTS / "data/runs/bzip2.truth.csv", delimiter=",", skiprows=1)


def cpi_errors(phases):
    rates = TRUTH[:, 2:] / TRUTH[:, 1:2]
    estimate = sum(point.weight * rates[point.interval] for point in phases.points)
    return np.abs(estimate / (TRUTH[:, 2:].sum(axis=0) / TRUTH[:, 1].sum()) - 1)


def test_metrics_cut_the_error():
    def mean_error(**settings):
        runs = (runshape.find_phases(RUN, points=20, seed=seed, **settings) for seed in range(15))
        return np.mean([cpi_errors(phases) for phases in runs])

    assert mean_error(metrics=METRICS) < min(0.01, 0.8 * mean_error())


def test_the_checks_are_printed_and_saved(tmp_path):
    printed = cli("phases", RUN, "--metrics", METRICS, "--points", 20, "-o", tmp_path / "p.json").stdout
    phases = runshape.load_phases(tmp_path / "p.json")
    table = np.genfromtxt(METRICS, delimiter=",", names=True)
    check = next(check for check in phases.checks if check.name == "mispredictions")
    rates = table["mispredictions"] / table["instructions"]
    assert check.whole_run == pytest.approx(table["mispredictions"].sum() / table["instructions"].sum())
    assert check.from_points == pytest.approx(
        sum(each.weight * rates[each.interval] for each in phases.points)
    )
    assert check.error < 0.01
    assert "times less" in printed
    assert f"{check.whole_run:.4g}" in printed


def on_code(vectors, lengths, points):
    return choose_points(np.array(vectors, np.float32), np.array(lengths), [], points, 30, 0)


@pytest.mark.parametrize(("tail", "chosen"), [(100, 3), (90, 1), (5, 1)])
def test_a_short_tail_does_not_stand_for_full_intervals(tail, chosen):
    assert on_code([[-3], [2], [3], [0]], [100, 100, 100, tail], 1).rows.tolist() == [chosen]


def test_a_tail_alone_stands_for_itself():
    found = on_code([[0], [0], [9]], [100, 100, 50], 2)
    assert (found.rows[1], found.weights.tolist()) == (2, [0.8, 0.2])


def test_points_are_central_and_their_misses_cancel():
    spread = np.array([1, -1.2, 5, -5, 6, -6, 7, -6.8])
    vectors = np.stack([spread, spread + 30], axis=1).reshape(-1, 1)
    found = on_code(vectors, [1] * 16, 2)
    assert max(found.rows // 2) < 4
    assert abs(found.weights @ vectors[found.rows, 0] - 15) < 0.5


def test_a_long_stretch_of_one_code_gets_more_points_but_rare_code_keeps_its_own():
    steady, other, rare = np.eye(3, 15)
    variants = other + np.random.default_rng(0).normal(0, 0.05, (40, 15))
    found = on_code(np.concatenate([[steady] * 400, variants, [rare]]), [100] * 441, 10)
    assert len(found.rows) == 10
    assert np.count_nonzero(found.rows < 400) >= 4
    assert found.rows[-1] == 440


def test_an_interval_between_two_phases_is_no_phase_but_an_odd_one_is():
    a, b, odd = np.eye(3, 15)
    mixed = [[share * a + (1 - share) * b] for share in (0.8, 0.35)]
    vectors = np.concatenate([[a] * 60, mixed[0], [b] * 60, mixed[1], [a] * 30, [odd], [b] * 30])
    assert (
        on_code(vectors, [100] * 183, None).labels.tolist() == [0] * 61 + [1] * 61 + [0] * 30 + [2] + [1] * 30
    )


def test_a_memory_recordings_points_reproduce_the_cpi_that_they_never_saw(example_run):
    recording = example_run[0] / "recording"
    checks = {check.name: check for check in runshape.find_phases(recording, points=10).checks}
    assert (checks["cpi"].origin, checks["cpi"].used, checks["mispredictions"].used) == (
        "modelled",
        False,
        True,
    )
    assert checks["cpi"].error < 0.01


def test_the_same_code_on_other_data_is_another_phase():
    random = np.random.default_rng(0)
    vectors = (1 + random.normal(0, 0.002, (200, 15))).astype(np.float32)
    lengths = np.full(200, 1000)
    misses = np.where(np.arange(200) < 150, 0.01, 0.03) * random.normal(1, 0.005, 200)
    metrics = IntervalMetrics("given", lengths, {"misses": misses, "none": np.zeros(200)})
    assert len(choose_points(vectors, lengths, [], None, 30, 0).rows) == 1
    chosen = choose_points(vectors, lengths, [metrics], None, 30, 0)
    assert chosen.labels.tolist() == [0] * 150 + [1] * 50


@pytest.mark.parametrize("seed", range(30))
def test_weights_are_positive_with_a_sum_of_one_on_any_input(seed):
    random = np.random.default_rng(seed)
    count, points = int(random.integers(1, 80)), int(random.integers(2, 50))
    lengths = random.choice([0, 1, 900, 1000, 1000, 50_000], count)
    lengths[0] = 1000
    vectors = random.integers(0, 2, (count, seed % 4 + 1)).astype(np.float32)
    rates = {str(n): random.pareto(0.5, count) * (n % 3) for n in range(random.choice([1, 5, 100]))}
    metrics = [IntervalMetrics("given", lengths, rates)]
    sampled = sample_points(vectors, lengths, metrics, points, seed)
    assert len(sampled.rows) == min(points, np.count_nonzero(lengths))
    for chosen in sampled, choose_points(vectors, lengths, metrics[: seed % 3], points, 30, seed):
        assert len(set(chosen.rows)) == len(chosen.rows) <= points
        assert chosen.weights.min() > 0
        assert set(chosen.labels[chosen.rows]) == set(chosen.labels)
        assert lengths[chosen.rows].min() > 0
        assert chosen.weights.sum() == pytest.approx(1)


def test_a_larger_sample_holds_the_smaller_one():
    small, large = (runshape.find_phases(RUN, points=n, error_bars=True, metrics=METRICS) for n in (40, 70))
    assert {point.interval for point in small.points} < {point.interval for point in large.points}


def test_draws_are_unbiased_when_length_goes_with_the_value():
    lengths = np.arange(100, 400, 5)
    labels = (np.arange(60) % 2).astype(np.int32)
    draws = (draw(labels, lengths, np.ones(2), 4, seed) for seed in range(1500))
    mean = np.mean([weights @ lengths[rows] for rows, _, weights in draws])
    assert mean == pytest.approx(np.average(lengths, weights=lengths), rel=0.015)


def test_calibration_reaches_a_mean_that_the_points_surround():
    weights = calibrate(np.array([0.5, 0.5]), np.array([[-1.0], [2.0]]), 1e-9, np.ones(2))
    np.testing.assert_allclose(weights, [2 / 3, 1 / 3], atol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_calibration_moves_no_weight_by_more_than_a_factor_of_two(seed):
    random = np.random.default_rng(seed)
    start, unknown = random.dirichlet(np.ones(12)), np.append(0, random.random(11))
    gaps = random.standard_cauchy((12, 4)) + 3
    factors = calibrate(start, gaps, 1e-4, unknown) / start
    assert factors[0] == pytest.approx(1, abs=1e-3)
    assert np.all((1 - unknown / 2 - 1e-3 <= factors) & (factors <= 1 + unknown + 1e-3))
    assert np.abs(factors - 1).max() > 0.1


def test_the_gaps_are_not_called_errors():
    printed = cli("phases", RUN, "--metrics", METRICS, "--points", 20).stdout
    assert "Error" not in printed
    assert "not the error to expect" in printed


def test_held_out_residuals_against_refitting():
    from sklearn.linear_model import Ridge

    random = np.random.default_rng(1)
    gaps, values, weights = random.normal(size=(12, 5)), random.normal(size=12), random.dirichlet(np.ones(12))
    for row, residual in enumerate(held_out_residuals(weights, gaps, 0.1, values)):
        others = np.arange(12) != row
        model = Ridge(0.1).fit(gaps[others], values[others], weights[others])
        assert residual == pytest.approx(values[row] - model.predict(gaps[row : row + 1])[0])


def test_a_doubt_about_the_table_reaches_the_user(tmp_path):
    (tmp_path / "run.bb").write_text("".join(f"T:{1 + row % 2}:100\n" for row in range(12)))
    (tmp_path / "cpi.csv").write_text(
        "interval;cpi\n" + "".join(f"{row};1,{234 + row}\n" for row in range(12))
    )
    found = runshape.find_phases(tmp_path / "run.bb", metrics=tmp_path / "cpi.csv")
    assert [each for each in found.warnings if "1,234" in each]

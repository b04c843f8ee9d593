"""Tables that cover only some intervals. The truth is bzip2's modelled cycles on two designs."""

import numpy as np
import pytest
from support import TESTS, refusal

import runshape
from runshape.phases.metrics import IntervalMetrics
from runshape.phases.points.two_phase import filled_in

RUN = TESTS / "data/runs/bzip2.bb.gz"
TRUTH = np.loadtxt(TESTS / "data/runs/bzip2.truth.csv", delimiter=",", skiprows=1, dtype=np.int64)


def first_design(folder, intervals):
    rows = "".join(f"{each},{TRUTH[each, 1]},{TRUTH[each, 2]}\n" for each in intervals)
    (folder / "first.csv").write_text(f"interval,instructions,cycles\n{rows}")
    return folder / "first.csv"


def errors(phases):
    estimates = sum(point.weight * TRUTH[point.interval, 2:] / point.length for point in phases.points)
    return np.abs(estimates / (TRUTH[:, 2:].sum(axis=0) / TRUTH[:, 1].sum()) - 1)


def test_a_sample_on_one_design_chooses_better_points(tmp_path):
    alone, helped = [], []
    for seed in range(10):
        sample = [
            point.interval
            for point in runshape.find_phases(RUN, points=100, error_bars=True, seed=seed).points
        ]
        found = runshape.find_phases(RUN, points=10, metrics=first_design(tmp_path, sample), seed=seed)
        assert len({point.interval for point in found.points} - set(sample)) <= 1
        helped.append(errors(found))
        alone.append(errors(runshape.find_phases(RUN, points=10, seed=seed)))
    assert np.mean(helped) < 0.5 * np.mean(alone)


def test_estimate_writes_the_table_that_phases_takes(tmp_path):
    sample = runshape.find_phases(RUN, points=30, error_bars=True)
    intervals = sorted(point.interval for point in sample.points)
    results = first_design(tmp_path, intervals)
    runshape.estimate(sample, results, versus=results, table=tmp_path / "cpi.csv")
    written = np.genfromtxt(tmp_path / "cpi.csv", delimiter=",", names=True)
    assert written["interval"].tolist() == intervals
    assert written["cpi"] == pytest.approx(TRUTH[intervals, 2] / TRUTH[intervals, 1])
    checks = runshape.find_phases(RUN, metrics=tmp_path / "cpi.csv").checks
    assert [check.name for check in checks] == ["cpi", "versus_cpi"]
    with pytest.raises(runshape.RunshapeError, match="input"):
        runshape.estimate(sample, results, table=results)


def test_what_is_estimated_is_said_to_be(tmp_path):
    found = runshape.find_phases(RUN, metrics=first_design(tmp_path, range(0, 120, 4)))
    assert [check.origin for check in found.checks] == ["partly given"]
    assert [each for each in found.warnings if f"covers 30 of {len(TRUTH)} intervals" in each]


def test_a_few_rows_are_no_sample(tmp_path):
    message = refusal("phases", RUN, "--metrics", first_design(tmp_path, range(19)))
    assert "no row for intervals 19, 20" in message
    assert "at least 20" in message


def test_a_lopsided_sample_still_gives_the_runs_mean():
    random = np.random.default_rng(0)
    gaps = random.uniform(-1, 1, (2000, 2))
    truth = 3 + gaps[:, 0] + (gaps[:, 1] > 0.5)
    covered = random.random(2000) < np.where(truth > 3, 0.2, 0.04)
    table = IntervalMetrics("given", np.ones(2000, np.int64), {"cpi": truth * covered}, covered=covered)
    filled = filled_in(table, gaps).rates["cpi"]
    assert filled[covered].tolist() == truth[covered].tolist()
    assert filled.mean() == pytest.approx(truth.mean(), rel=0.01)
    assert truth[covered].mean() > 1.1 * truth.mean()

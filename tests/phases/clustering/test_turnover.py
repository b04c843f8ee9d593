import numpy as np
import pytest

import runshape
from runshape.base.vectors import VectorBatch
from runshape.phases.clustering.turnover import Turnover


@pytest.mark.parametrize("seed", range(5))
def test_the_costs_against_sets(seed):
    random = np.random.default_rng(seed)
    rows = [random.integers(0, 200 + 40 * row, random.choice([0, 30, 400])) for row in range(24)]

    def batch(part):
        columns = np.concatenate(part).astype(np.int32)
        offsets = np.cumsum([0, *map(len, part)])
        return VectorBatch(
            offsets, columns, np.ones(len(columns)), np.full(len(part), 1000), columns.max(initial=0) + 1
        )

    turnover = Turnover()
    list(turnover.watching(batch(rows[first : first + 5]) for first in range(0, 24, 5)))
    seen, before = set(), set()
    for blocks, costs in zip(map(set, rows), turnover.costs(np.full(24, 1000)), strict=True):
        counts = np.array([len(blocks), len(blocks - before), len(blocks - seen)])
        assert costs == pytest.approx(np.maximum(counts - 50, 0) * [0.2, 0.2, 0.4])
        seen, before = seen | blocks, blocks


def test_code_that_runs_once_gets_a_point_although_its_vector_is_ordinary(tmp_path):
    """Every interval is half one loop, and half blocks too many and too even to show in a projection."""

    def line(row):
        first = 10_000 * row if 40 <= row < 50 else 10
        return f"T:{1 + row % 3}:50000 " + " ".join(f":{first + each}:25" for each in range(2000))

    (tmp_path / "run.bb").write_text("".join(f"{line(row)}\n" for row in range(100)))
    points = runshape.find_phases(tmp_path / "run.bb", points=6).points
    assert sum(each.weight for each in points if each.interval in (0, *range(40, 50))) == pytest.approx(0.11)

import numpy as np
import pytest
from scipy.stats import wilcoxon

from runshape.base.speedup import paired_speedup


@pytest.mark.parametrize("pairs", [6, 7, 10, 25])
def test_bounds_are_where_wilcoxons_test_turns(pairs):
    before, after = np.random.default_rng(pairs).lognormal(size=(2, pairs))
    _, low, high = paired_speedup(before, after)
    for bound, outward in ((low, -1e-9), (high, 1e-9)):
        outside, inside = (
            wilcoxon(np.log(before / after / bound) - step).pvalue for step in (outward, -outward)
        )
        assert outside <= 0.05 < inside


def test_a_disturbed_turn_moves_little():
    found = paired_speedup([1.1] * 11 + [9], [1] * 12)
    assert found == pytest.approx((1.1, 1.1, 1.1))

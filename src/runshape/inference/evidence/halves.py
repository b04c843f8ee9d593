"""How much more sampling would change a profile, judged by how its halves differ."""

import numpy as np

from runshape.base.arrays import Integers
from runshape.inference.evidence.placed import Evidence
from runshape.inference.overlap import overlap

TOLERABLE_CHANGE = 0.03


def expected_change(one: Integers, other: Integers) -> float:
    """A share of the counts. Two halves differ by twice as much as their sum differs from the limit."""
    if not one.any() or not other.any():
        return 1.0
    return round((1 - overlap(one, other, 0)) / 2, 4)


def timer_change(evidence: Evidence) -> float:
    """Of the counts that are inferred from timer samples, which are dealt into halves at random."""
    assert evidence.samples is not None
    half = np.random.default_rng(0).binomial(evidence.samples, 0.5)
    one, other = (evidence.timer_model.counts(each).block for each in (half, evidence.samples - half))
    return expected_change(one, other)

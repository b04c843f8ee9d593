"""Weighted means and ratios over the points, with bounds if the points are a random sample."""

import math
from dataclasses import dataclass

import numpy as np

from runshape.base.arrays import Floats
from runshape.phases.points.balance import held_out_residuals
from runshape.phases.result import Sample
from runshape.simulation.estimate.result import Figure

_ZERO = 1e-30


@dataclass(frozen=True)
class Estimator:
    weights: Floats
    sample: Sample | None
    intervals: int | None
    """How many the run has that could be points."""
    precision: float

    def ratio(self, above: Floats, below: Floats | float, unit: str, scale: float = 1) -> Figure | None:
        """The weighted sum of `above` over that of `below`, times `scale`. None if the second is zero."""
        below = np.broadcast_to(below, above.shape)
        if abs(divisor := float(self.weights @ below)) < _ZERO:
            return None
        value = float(self.weights @ above) / divisor
        if self.sample is None:
            return Figure(value * scale, None, None, None, unit)
        # A ratio's error is, to first order, that of this mean (Cochran, "Sampling Techniques", chapter 6).
        half = self._half_width(self.sample, (above - value * below) / divisor)
        low = max(value - half, 0) if min(above.min(), below.min()) >= 0 else value - half
        return Figure(
            value * scale, low * scale, (value + half) * scale, self._more_points(value, half), unit
        )

    def _half_width(self, sample: Sample, values: Floats) -> float:
        """From the residuals of the regression that the balanced weights amount to.

        The variance is that of Särndal, Swensson and Wretman, "Model Assisted Survey Sampling" (1992), but
        each residual is held out, and is not centred within its phase. Both widen the bounds, as do degrees
        of freedom that fall when a few points make most of the variance (Satterthwaite, 1946).
        """
        from scipy.special import stdtrit

        residuals = held_out_residuals(self.weights, np.array(sample.gaps), sample.ridge, values)
        parts = (1 - np.array(sample.chances)) * np.square(self.weights * residuals)
        if not (variance := float(parts.sum())):
            return 0.0
        # A normal residual's fourth power is on average three times its variance squared.
        freedom = 3 / np.square(parts / variance).sum() - 2
        return float(stdtrit(freedom, 0.975)) * math.sqrt(variance)

    def _more_points(self, value: float, half: float) -> int | None:
        """The variance falls as 1/points - 1/intervals."""
        if abs(value) < _ZERO or not self.intervals:
            return None
        have, excess = len(self.weights), (half / (self.precision * abs(value))) ** 2
        if excess <= 1:
            return 0
        return math.ceil(1 / ((1 / have - 1 / self.intervals) / excess + 1 / self.intervals) - 1e-9) - have

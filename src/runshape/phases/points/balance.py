"""Chooses and weights points so that they reproduce what is known about the whole run."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Floats

_NEWTON_STEPS = 50
_SWAP_ROUNDS = 8
MOST_FACTOR = 2.0


def swap_points(
    gaps: Floats, candidates: Sequence[NDArray[np.intp]], shares: Floats, ridge: float
) -> NDArray[np.intp]:
    """One of each phase's candidates, such that the points' weighted `gaps` from the run's means cancel.

    Starting from the first candidates, each phase in turn takes the one that best cancels what the others
    leave. What `calibrate` can remove with a small change of weights counts for little.
    """
    rows = np.array([own[0] for own in candidates])
    for _ in range(_SWAP_ROUNDS):
        before = rows.copy()
        whitening = np.linalg.inv(np.linalg.cholesky(_curvature(shares, gaps[rows], ridge))).T
        total = shares @ gaps[rows]
        for phase in np.argsort(-shares, kind="stable"):
            totals = total + shares[phase] * (gaps[candidates[phase]] - gaps[rows[phase]])
            best = np.square(totals @ whitening).sum(axis=1).argmin()
            rows[phase], total = candidates[phase][best], totals[best]
        if np.array_equal(rows, before):
            break
    return rows


def calibrate(weights: Floats, gaps: Floats, ridge: float, unknown: Floats) -> Floats:
    """Weights near `weights`, under which the points' `gaps` from the run's means nearly cancel.

    The logit method of Deville and Särndal, "Calibration Estimators in Survey Sampling" (JASA 1992), which
    keeps each weight within a factor of its start: an outlier could otherwise buy a good match on what is
    known with a large error on what is not. A ridge penalty takes the place of exact constraints, since there
    may be more metrics than points. `unknown` is the share of each weight that stands for other intervals
    than the point itself, and only that moves.
    """
    movable = weights * unknown
    if not movable.any():
        return weights
    # A constant joins the gaps, with no penalty, so that the weights keep their sum.
    columns = np.column_stack((np.ones(len(weights)), gaps))
    penalties = np.append(0, np.full(gaps.shape[1], ridge))
    fixed_gap = (weights - movable) @ columns - np.eye(len(penalties))[0]

    def loss(slopes: Floats) -> float:
        return float(
            movable @ _factor_integral(columns @ slopes) + fixed_gap @ slopes + penalties @ slopes**2 / 2
        )

    slopes = np.zeros(len(penalties))
    for _ in range(_NEWTON_STEPS):
        factors, derivatives = _factor(columns @ slopes)
        gradient = (movable * factors) @ columns + fixed_gap + penalties * slopes
        curvature = columns.T @ (columns * (movable * derivatives)[:, None]) + np.diag(penalties + 1e-12)
        step = np.linalg.solve(curvature, gradient)
        while loss(slopes - step) > loss(slopes) and np.abs(step).max() > 1e-12:
            step /= 2
        slopes -= step
        if gradient @ step < 1e-16:
            break
    moved = weights + movable * (_factor(columns @ slopes)[0] - 1)
    return np.asarray(moved / moved.sum())


def _logit(tilts: Floats) -> tuple[Floats, float, float]:
    """The argument, floor and span of the logistic curve that is 1 with slope 1 at no tilt."""
    low, span = 1 / MOST_FACTOR, MOST_FACTOR - 1 / MOST_FACTOR
    steepness = span / ((1 - low) * (MOST_FACTOR - 1))
    return steepness * tilts - np.log(MOST_FACTOR), low, span


def _factor(tilts: Floats) -> tuple[Floats, Floats]:
    """By which each weight is multiplied, and its derivative."""
    argument, low, span = _logit(tilts)
    rising = (1 + np.tanh(argument / 2)) / 2
    return low + span * rising, span**2 / ((1 - low) * (MOST_FACTOR - 1)) * rising * (1 - rising)


def _factor_integral(tilts: Floats) -> Floats:
    argument, low, _ = _logit(tilts)
    return low * tilts + (1 - low) * (MOST_FACTOR - 1) * np.logaddexp(0, argument)


def held_out_residuals(weights: Floats, gaps: Floats, ridge: float, values: Floats) -> Floats:
    """By how much a ridge regression of `values` on `gaps` misses each point when fitted without it."""
    centred = gaps - weights @ gaps
    solved = np.linalg.solve(_curvature(weights, gaps, ridge), centred.T * weights)
    fitted = weights @ values + centred @ (solved @ values)
    leverage = weights + np.einsum("ij,ji->i", centred, solved)
    return np.asarray((values - fitted) / np.maximum(1 - leverage, 1e-12))


def _curvature(weights: Floats, gaps: Floats, ridge: float) -> Floats:
    centred = gaps - weights @ gaps
    return np.asarray(centred.T @ (centred * weights[:, None]) + ridge * np.eye(gaps.shape[1]))

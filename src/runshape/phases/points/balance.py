"""Chooses and weights points so that they reproduce what is known about the whole run."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Floats

_NEWTON_STEPS = 50
_SWAP_ROUNDS = 8
_LEAST_WEIGHT = 1e-15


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


def calibrate(weights: Floats, gaps: Floats, ridge: float) -> Floats:
    """Positive weights near `weights`, under which the points' `gaps` from the run's means nearly cancel.

    Raking, after Deville and Särndal, "Calibration Estimators in Survey Sampling" (JASA 1992), with a ridge
    penalty in place of exact constraints, since there may be more metrics than points.
    """

    def tilted(slopes: Floats) -> tuple[Floats, float]:
        logs = np.log(weights) + gaps @ slopes
        raised = np.exp(logs - logs.max())
        return raised / raised.sum(), logs.max() + np.log(raised.sum()) + ridge / 2 * (slopes @ slopes)

    slopes = np.zeros(gaps.shape[1])
    current, loss = tilted(slopes)
    for _ in range(_NEWTON_STEPS):
        step = np.linalg.solve(_curvature(current, gaps, ridge), current @ gaps + ridge * slopes)
        while (trial := tilted(slopes - step))[1] > loss and np.abs(step).max() > 1e-12:
            step /= 2
        slopes, gain = slopes - step, loss - trial[1]
        current, loss = trial
        if gain < 1e-14:
            break
    return np.maximum(current, _LEAST_WEIGHT)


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

"""Tells what slices of time have in common from the luck of sampling."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from runshape.base.arrays import Floats

_POWER_STEPS = 8
_DIMENSIONS = 96
_LEAST_DEVIATIONS = 3.0
"""K-means cuts a cloud of noise into parts whose centres are 1.6 deviations apart, or a little more."""


def main_components(
    slice_of: NDArray[np.int64], column: NDArray[np.int32], value: Floats, dimensions: int, seed: int
) -> NDArray[np.float32]:
    """Each slice's vector, scaled to sum 1, along the directions in which the slices differ most.

    A random projection keeps all the noise of sampling, whereas this drops most of it. The directions come
    from subspace iteration (Halko, Martinsson and Tropp, SIAM Review 2011). A last, constant column is the
    length of the mean, against which clustering judges what is a small difference.
    """
    rows = csr_array((value / np.bincount(slice_of, value)[slice_of], (slice_of, column)))
    mean = rows.mean(axis=0)
    basis = np.random.default_rng(seed).standard_normal((rows.shape[0], 2 * dimensions))
    for _ in range(_POWER_STEPS):
        image = rows @ (rows.T @ (basis - basis.mean(axis=0)))
        basis = np.linalg.qr(image - image.mean(axis=0))[0]
    reduced = rows.T @ (basis - basis.mean(axis=0))
    variances, axes = np.linalg.eigh(reduced.T @ reduced)
    scores = (basis @ axes * np.sqrt(variances.clip(0)))[:, -dimensions:]
    return np.column_stack((scores, np.full(len(scores), np.linalg.norm(mean)))).astype(np.float32)


def join_alike(
    labels: NDArray[np.int32], slice_of: NDArray[np.int64], place_of: NDArray[np.int64], seed: int
) -> NDArray[np.int32]:
    """The labels, once phases that one slice's samples could not tell apart are joined.

    Each sample has a slice and a place in the code. A phase's slices are taken as draws from its own mix of
    places, which gives their spread along the line between any two phases without repeating the run.
    """
    directions = np.random.default_rng(seed).standard_normal((int(place_of.max()) + 1, _DIMENSIONS))
    slice_samples, phase_of = len(slice_of) / len(labels), labels[slice_of]
    counts = {
        phase: np.bincount(place_of[phase_of == phase], minlength=len(directions))
        for phase in np.unique(labels).tolist()
    }
    clouds = {phase: _Cloud(each, directions, slice_samples) for phase, each in counts.items()}
    joined = labels.copy()
    while len(clouds) > 1:
        apart, kept, gone = min((clouds[a].deviations(clouds[b]), a, b) for a, b in combinations(clouds, 2))
        if apart >= _LEAST_DEVIATIONS:
            break
        joined[joined == gone] = kept
        counts[kept] += counts[gone]
        clouds[kept] = _Cloud(counts[kept], directions, slice_samples)
        del clouds[gone]
    return np.unique(joined, return_inverse=True)[1].astype(np.int32)


class _Cloud:
    """Where a phase's slices would lie if sampling alone moved them."""

    def __init__(self, counts: NDArray[np.int64], directions: Floats, slice_samples: float) -> None:
        shares = counts / counts.sum()
        self.centre = shares @ directions
        of_sample = (directions.T * shares) @ directions - np.outer(self.centre, self.centre)
        self.covariance = of_sample / slice_samples
        self.squared_error = float(np.trace(of_sample) / counts.sum())
        """Of the centre, which is itself measured from samples."""

    def deviations(self, other: "_Cloud") -> float:
        line = self.centre - other.centre
        squared = float(line @ line)
        if (real := squared - self.squared_error - other.squared_error) <= 1e-12:
            return 0.0
        variance = float(line @ (self.covariance + other.covariance) @ line) / (2 * squared)
        return float(np.sqrt(real / max(variance, 1e-300)))

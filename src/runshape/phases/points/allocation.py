"""Moves points from small phases to large ones, for when only the code is known."""

import numpy as np
from numpy.typing import NDArray

from runshape.phases.clustering.grouping import by_first_appearance, with_idle_rows

_UNSEEN = 0.05
"""The variance that code does not show, as a share of the variance that it does."""
_MAX_PHASES = 200


def reallocate(
    vectors: NDArray[np.floating], lengths: NDArray[np.int64], labels: NDArray[np.int32]
) -> NDArray[np.int32]:
    """As many phases, after joining two that are alike and halving another in time, for as long as that pays.

    k-means leaves one point to a long stretch of the same code, whose data may vary all the while. A point
    adds about share^2 x (its phase's variance + what code does not show) to the squared error.
    """
    shares, count, labels = lengths / lengths.sum(), int(labels.max()) + 1, labels.copy()
    rows = vectors - shares @ vectors
    squares = np.square(rows).sum(axis=1)
    total = float(shares @ squares)
    for _ in range(count if 2 < count <= _MAX_PHASES else 0):
        masses = np.bincount(labels, shares)
        sums = np.column_stack([np.bincount(labels, shares * column) for column in rows.T])
        scatter = np.bincount(labels, shares * squares) - np.square(sums).sum(axis=1) / masses
        costs = masses * (scatter + masses * _UNSEEN * total)
        centres = sums / masses[:, None]
        # From here on, a row and a column for each phase: the two that would be joined.
        gaps = np.square(centres[:, None] - centres).sum(axis=2)
        both = masses[:, None] + masses
        joined = (
            both * (scatter[:, None] + scatter + both * _UNSEEN * total) + np.outer(masses, masses) * gaps
        )
        losses = joined - costs[:, None] - costs
        largest = int(costs.argmax())
        # Phases of different code are further apart than the run's spread, and are never joined.
        losses[(gaps > total) | np.tri(count, dtype=bool)] = np.inf
        losses[largest] = losses[:, largest] = np.inf
        kept, freed = np.unravel_index(losses.argmin(), losses.shape)
        members = np.flatnonzero((labels == largest) & (lengths > 0))
        if losses[kept, freed] >= costs[largest] / 2 or len(members) < 2:
            break
        labels[labels == freed] = kept
        labels[members[len(members) // 2 :]] = freed
    return by_first_appearance(with_idle_rows(labels[lengths > 0], lengths > 0))

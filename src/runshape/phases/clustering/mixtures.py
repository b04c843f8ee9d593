"""An interval that straddles two phases looks like neither, but is no phase of its own."""

import numpy as np
from numpy.typing import NDArray

from runshape.phases.clustering.grouping import Clustering, by_first_appearance

_SMALL_SHARE = 0.015
_ALONE_SHARE = 0.1
_SLIGHT = 0.005
"""Nor is a single interval a phase if it moves the run's mean vector by less, as start-up and exit do."""
_OFF_THE_LINE = 0.25
"""How far a mixture may lie from the line between two centres, as a share of their distance."""


def fold_mixtures(
    rows: NDArray[np.floating], lengths: NDArray[np.int64], found: Clustering
) -> NDArray[np.int32]:
    """The labels, once each small cluster that lies between the large ones around it has joined them.

    Each of its intervals goes to the nearer of the large clusters before and after it in the run.
    """
    labels, centres = found.labels, found.centres.astype(np.float64)
    shares, is_alone = found.weights[labels], np.bincount(labels)[labels] == 1
    is_small = shares <= np.where(is_alone, _ALONE_SHARE, _SMALL_SHARE)
    large, small = np.flatnonzero(~is_small), np.flatnonzero(is_small)
    if not len(large) or not len(small):
        return labels
    place = np.searchsorted(large, small)
    before, after = labels[large[np.maximum(place - 1, 0)]], labels[large[np.minimum(place, len(large) - 1)]]
    line, offset = centres[after] - centres[before], rows[small] - centres[before]
    squared = np.square(line).sum(axis=1)
    along = np.clip((offset * line).sum(axis=1) / np.maximum(squared, 1e-300), 0, 1)
    aside = np.linalg.norm(offset - along[:, None] * line, axis=1)
    is_slight = is_alone[small] & (shares[small] * aside < _SLIGHT * np.linalg.norm(centres[before], axis=1))
    is_mixture = (aside**2 < _OFF_THE_LINE**2 * squared) | is_slight
    stays = np.isin(labels[small], labels[small][~is_mixture & (lengths[small] > 0)])
    folded = labels.copy()
    folded[small] = np.where(stays, labels[small], np.where(along < 0.5, before, after))
    return by_first_appearance(folded)

"""A long run's intervals, merged into as many columns as a plot can show."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from runshape.base.arrays import offsets_of
from runshape.phases.result import Phases

_MOST_COLUMNS = 1000


class Columns:
    def __init__(self, phases: Phases, most: int = _MOST_COLUMNS) -> None:
        self._lengths = np.array(phases.lengths, np.int64)
        self.step = math.ceil(len(self._lengths) / most)
        self._firsts = np.arange(0, len(self._lengths), self.step)
        starts = phases.skipped_instructions + offsets_of(self._lengths)
        self.layout = {
            "edges": [*starts[self._firsts].tolist(), int(starts[-1])],
            "firsts": [*self._firsts.tolist(), len(self._lengths)],
            "phases": self.commonest(phases.labels),
        }
        """For a script: where each column starts, in instructions and in intervals, and its largest phase."""

    def means(self, values: ArrayLike) -> list[float]:
        totals = np.add.reduceat(np.asarray(values) * self._lengths, self._firsts)
        return rounded(totals / np.add.reduceat(self._lengths, self._firsts))

    def commonest(self, labels: ArrayLike) -> list[int]:
        return [int(np.bincount(some).argmax()) for some in np.split(np.asarray(labels), self._firsts[1:])]


def rounded(values: NDArray[Any]) -> list[float]:
    """To four digits, which keeps the page small."""
    return [float(f"{value:.4g}") for value in values.tolist()]


def phase_means(phases: Phases, values: ArrayLike) -> NDArray[np.float64]:
    """Each phase's mean over its instructions."""
    lengths = np.array(phases.lengths, np.float64)
    totals = np.bincount(phases.labels, np.asarray(values) * lengths)
    return np.asarray(totals / np.bincount(phases.labels, lengths))

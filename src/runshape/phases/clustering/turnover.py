"""How much of each interval's code is cold, which scaling a block vector to sum 1 hides.

Code that runs once costs far more cycles than its instructions show: it misses in the caches and the
predictors. In a projected vector, thousands of such blocks cancel out and look like any other interval.
"""

import ctypes
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Floats
from runshape.base.native import kernels
from runshape.base.vectors import VectorBatch
from runshape.phases.metrics import IntervalMetrics

_ASSUMED_CYCLES = np.array([200, 200, 400])
"""Of a distinct block, of one that the interval before did not run, and of one that never ran before."""
_FREE_BLOCKS = 50
"""So few fit in any cache and predictor, and must not split the phases of a small program."""


class Turnover:
    """Counts as the block vectors stream by."""

    def __init__(self) -> None:
        self._last_row = np.zeros(0, np.int64)
        self._rows = 0
        self._counts = [np.empty((0, len(_ASSUMED_CYCLES)), np.int64)]

    def watching(self, batches: Iterable[VectorBatch]) -> Iterator[VectorBatch]:
        kernel = kernels().rs_count_turnover
        kernel.argtypes = [*[ctypes.c_void_p] * 3, *[ctypes.c_int64] * 2, *[ctypes.c_void_p] * 2]
        kernel.restype = None
        for batch in batches:
            if batch.width > len(self._last_row):
                self._last_row = np.pad(self._last_row, (0, batch.width))
            arrays = batch.checked_arrays()
            counts = np.empty((len(batch), len(_ASSUMED_CYCLES)), np.int64)
            pointers = (array.ctypes.data for array in arrays)
            kernel(*pointers, len(batch), self._rows + 1, self._last_row.ctypes.data, counts.ctypes.data)
            self._rows += len(batch)
            self._counts.append(counts)
            yield batch

    def costs(self, lengths: NDArray[np.int64]) -> Floats:
        """A row per interval, of assumed cycles per instruction."""
        cycles = np.maximum(np.concatenate(self._counts) - _FREE_BLOCKS, 0) * _ASSUMED_CYCLES
        return np.asarray(cycles / np.maximum(lengths, 1)[:, np.newaxis])

    def added_to(self, metrics: IntervalMetrics) -> IntervalMetrics:
        """Without the distinct blocks, whose cost the misses of the instruction cache show better."""
        _, returning, new = np.concatenate(self._counts).T / np.maximum(metrics.instructions, 1)
        rates = {"returning_blocks": returning, "new_blocks": new}
        return replace(metrics, rates={**metrics.rates, **rates}, measured=(*metrics.measured, *rates))

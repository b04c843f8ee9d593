"""Arithmetic on compressed sparse rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runshape.base.vectors import VectorBatch


def offsets_of(sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """Where each of these consecutive pieces starts, and where the last ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def ranges(starts: NDArray[np.int64], sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """`range(start, start + size)` for each start and size, end to end."""
    offsets = offsets_of(sizes)
    return np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])


def without_repeats(batch: VectorBatch) -> VectorBatch:
    """The same rows, with each column at most once."""
    from scipy.sparse import csr_array

    rows = csr_array((batch.values, batch.columns, batch.offsets), (len(batch), batch.width), copy=True)
    rows.sum_duplicates()
    offsets, columns = rows.indptr.astype(np.int64), rows.indices.astype(np.int32)
    return VectorBatch(offsets, columns, rows.data, batch.instructions, batch.width)


@dataclass(frozen=True)
class LinearMap:
    """A sparse matrix with a row for each column of the vectors that it is applied to."""

    offsets: NDArray[np.int64]
    columns: NDArray[np.int64]
    values: NDArray[np.float64]
    width: int

    def apply(self, batches: Iterable[VectorBatch]) -> Iterator[VectorBatch]:
        """The product. No column is repeated within one of its rows."""
        from scipy.sparse import csr_array

        matrix = csr_array((self.values, self.columns, self.offsets), (len(self.offsets) - 1, self.width))
        for batch in batches:
            rows = (
                csr_array((batch.values, batch.columns, batch.offsets), (len(batch), matrix.shape[0]))
                @ matrix
            )
            offsets, columns = rows.indptr.astype(np.int64), rows.indices.astype(np.int32)
            yield VectorBatch(offsets, columns, rows.data, batch.instructions, self.width)

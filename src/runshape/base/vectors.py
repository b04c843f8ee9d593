"""Sparse vectors, one per interval, streamed in batches so that a run never has to fit in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class VectorBatch:
    """Consecutive intervals as compressed sparse rows.

    Columns are numbered densely from 0, and mean the same in every batch of a stream.
    Within a row they may come in any order, and a repeated column adds up.
    """

    offsets: NDArray[np.int64]
    """Row i is `columns[offsets[i]:offsets[i + 1]]`, with the matching `values`."""
    columns: NDArray[np.int32]
    values: NDArray[np.float64]
    instructions: NDArray[np.int64]
    """The length of each interval; 0 for an idle one."""
    width: int
    """More than any column so far. It may grow from one batch to the next."""

    def __len__(self) -> int:
        return len(self.instructions)

    def dense(self, width: int) -> NDArray[np.float64]:
        """As a matrix. No column may be repeated within a row."""
        matrix = np.zeros(len(self) * width)
        matrix[np.repeat(np.arange(len(self)) * width, np.diff(self.offsets)) + self.columns] = self.values
        return matrix.reshape(len(self), width)

    def checked_arrays(self) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float64]]:
        """Offsets, columns and values as C code needs them: contiguous, of the stated types, and in range."""
        offsets = np.ascontiguousarray(self.offsets, np.int64)
        columns = np.ascontiguousarray(self.columns, np.int32)
        values = np.ascontiguousarray(self.values, np.float64)
        if (
            len(offsets) != len(self) + 1
            or len(columns) != len(values)
            or np.diff(offsets, prepend=0, append=len(columns)).min() < 0
            or (len(columns) and not 0 <= columns.min() <= columns.max() < self.width)
        ):
            raise ValueError("The batch's offsets or columns are out of range")
        return offsets, columns, values


def dense_batch(matrix: NDArray[np.float64], instructions: NDArray[np.int64]) -> VectorBatch:
    rows, columns = np.nonzero(matrix)
    offsets = np.searchsorted(rows, np.arange(len(matrix) + 1))
    return VectorBatch(
        offsets, columns.astype(np.int32), matrix[rows, columns], instructions, matrix.shape[1]
    )


def merge_intervals(batches: Iterable[VectorBatch], factor: int) -> Iterator[VectorBatch]:
    """Join every `factor` consecutive intervals into one; the last may hold fewer. Columns may repeat."""
    if factor < 1:
        raise ValueError("The factor must be at least 1")
    group = _OpenGroup()
    for batch in batches:
        first = min(factor - group.rows, len(batch)) if group.rows else 0
        group.add(batch, 0, first)
        if group.rows == factor:
            yield group.close()
            group = _OpenGroup()
        end = len(batch) - (len(batch) - first) % factor
        if end > first:
            offsets = batch.offsets[first : end + 1 : factor]
            pairs = slice(offsets[0], offsets[-1])
            lengths = batch.instructions[first:end].reshape(-1, factor).sum(axis=1)
            yield VectorBatch(
                offsets - offsets[0], batch.columns[pairs], batch.values[pairs], lengths, batch.width
            )
        group.add(batch, end, len(batch))
    if group.rows:
        yield group.close()


class _OpenGroup:
    """A merged interval that spans batches. Its memory is bounded by the width, whatever the factor."""

    _SPARE_PAIRS = 1 << 18

    def __init__(self) -> None:
        self.rows = self._instructions = self._width = self._pairs = 0
        self._columns: list[NDArray[np.int32]] = []
        self._values: list[NDArray[np.float64]] = []

    def add(self, batch: VectorBatch, first: int, end: int) -> None:
        pairs = slice(batch.offsets[first], batch.offsets[end])
        self._columns.append(batch.columns[pairs].copy())
        self._values.append(batch.values[pairs].copy())
        self._pairs += len(self._columns[-1])
        self._instructions += int(batch.instructions[first:end].sum())
        self._width = max(self._width, batch.width)
        self.rows += end - first
        if self._pairs > 2 * self._width + self._SPARE_PAIRS:
            totals = np.bincount(np.concatenate(self._columns), np.concatenate(self._values))
            columns = np.flatnonzero(totals).astype(np.int32)
            self._columns, self._values = [columns], [totals[columns].astype(np.float64)]
            self._pairs = len(columns)

    def close(self) -> VectorBatch:
        return VectorBatch(
            np.array([0, self._pairs], np.int64),
            np.concatenate(self._columns),
            np.concatenate(self._values),
            np.array([self._instructions], np.int64),
            self._width,
        )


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

    def matrix(self) -> Any:
        from scipy.sparse import csr_array

        return csr_array((self.values, self.columns, self.offsets), (len(self.offsets) - 1, self.width))

    def apply(self, batches: Iterable[VectorBatch]) -> Iterator[VectorBatch]:
        """The product. No column is repeated within one of its rows."""
        from scipy.sparse import csr_array

        matrix = self.matrix()
        for batch in batches:
            rows = (
                csr_array((batch.values, batch.columns, batch.offsets), (len(batch), matrix.shape[0]))
                @ matrix
            )
            offsets, columns = rows.indptr.astype(np.int64), rows.indices.astype(np.int32)
            yield VectorBatch(offsets, columns, rows.data, batch.instructions, self.width)

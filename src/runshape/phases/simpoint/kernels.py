"""The arithmetic of `runshape simpoint`, from native/kernels/simpoint_*.c."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Floats
from runshape.base.native import kernels
from runshape.base.vectors import VectorBatch


class _Lloyd(ctypes.Structure):
    """struct rs_simpoint."""

    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("vectors", "weights")),
        *((name, ctypes.c_int64) for name in ("rows", "dimensions", "clusters", "iterations")),
        *((name, ctypes.c_void_p) for name in ("cancelled", "centres", "cluster_weights", "labels")),
        ("squared_distances", ctypes.c_void_p),
    )


def draw_rows(seed: int, rows: NDArray[np.int64], dimensions: int) -> Floats:
    """These distinct rows of a matrix that is filled, row by row, with draws from (0, 1)."""
    order = np.argsort(rows)
    wanted, drawn = np.ascontiguousarray(rows[order], np.int64), np.empty((len(rows), dimensions))
    _call(kernels().rs_simpoint_draws, max(abs(seed), 1), wanted, len(rows), dimensions, drawn)
    return drawn[np.argsort(order)]


def draws(seed: int, count: int) -> Floats:
    return draw_rows(seed, np.zeros(1, np.int64), count).ravel()


def project_batch(batch: VectorBatch, matrix: Floats) -> Floats:
    """Each row, scaled to sum 1, times a matrix with a row for each column."""
    if len(matrix) < batch.width:
        raise ValueError("The matrix needs a row for each column")
    matrix, rows = np.ascontiguousarray(matrix, np.float64), np.zeros((len(batch), matrix.shape[1]))
    _call(kernels().rs_simpoint_project, *batch.checked_arrays(), len(batch), matrix, matrix.shape[1], rows)
    return rows


def refine(
    vectors: Floats, weights: Floats, start: Floats, iterations: int, cancelled: ctypes.c_int
) -> tuple[Floats, Floats]:
    """The centres after Lloyd's iterations, and the clusters' weights in the last of them."""
    if weights.shape != (len(vectors),):
        raise ValueError("Each row needs a weight")
    centres, totals = np.array(start, np.float64, order="C"), np.zeros(len(start))
    weights = np.ascontiguousarray(weights, np.float64)
    _lloyd(
        kernels().rs_simpoint_refine,
        vectors,
        centres,
        weights=weights.ctypes.data,
        cluster_weights=totals.ctypes.data,
        iterations=iterations,
        cancelled=ctypes.addressof(cancelled),
    )
    return centres, totals


def assign(vectors: Floats, centres: Floats) -> tuple[NDArray[np.int32], Floats]:
    """Each row's first nearest centre, and its squared distance."""
    squared, centres = np.empty(len(vectors)), np.ascontiguousarray(centres, np.float64)
    labels = _lloyd(kernels().rs_simpoint_assign, vectors, centres, squared_distances=squared.ctypes.data)
    return labels, squared


def _lloyd(kernel: Any, vectors: Floats, centres: Floats, **fields: int) -> NDArray[np.int32]:
    if not centres.size or centres.shape[1] != vectors.shape[1]:
        raise ValueError("The centres must have the dimensions of the rows")
    vectors, labels = np.ascontiguousarray(vectors, np.float64), np.empty(len(vectors), np.int32)
    state = _Lloyd(
        vectors=vectors.ctypes.data,
        rows=len(vectors),
        dimensions=vectors.shape[1],
        clusters=len(centres),
        centres=centres.ctypes.data,
        labels=labels.ctypes.data,
        **fields,
    )
    if not kernel(ctypes.byref(state)):
        raise MemoryError("k-means ran out of memory")
    return labels


def _call(kernel: Any, *arguments: int | NDArray[Any]) -> None:
    kernel(*(ctypes.c_int64(x) if isinstance(x, int) else ctypes.c_void_p(x.ctypes.data) for x in arguments))

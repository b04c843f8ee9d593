"""Random projection of sparse interval vectors to a few dense dimensions."""

import ctypes
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runshape.base.native import kernels
from runshape.base.vectors import VectorBatch


@dataclass(frozen=True)
class Projection:
    vectors: NDArray[np.float32]
    """A row per interval; zeros for an empty one."""
    instructions: NDArray[np.int64]


def project(batches: Iterable[VectorBatch], *, seed: int, dimensions: int = 15) -> Projection:
    """Scale each row to sum 1, and multiply it by a random matrix that is uniform in (-1, 1).

    As in Sherwood, Perelman, Hamerly and Calder, "Automatically Characterizing Large Scale Program Behavior"
    (ASPLOS 2002), except that a column's entries are hashed from the seed and the column, and not stored.
    """
    if dimensions < 1:
        raise ValueError("There must be at least one dimension")
    kernel = kernels().rs_project
    kernel.argtypes = [
        *[ctypes.c_void_p] * 3,
        ctypes.c_int64,
        ctypes.c_uint64,
        ctypes.c_int64,
        ctypes.c_void_p,
    ]
    kernel.restype = None
    vectors = [np.empty((0, dimensions), np.float32)]
    instructions = [np.empty(0, np.int64)]
    for batch in batches:
        arrays = batch.checked_arrays()
        rows = np.empty((len(batch), dimensions), np.float32)
        kernel(
            *(array.ctypes.data for array in arrays), len(batch), seed % 2**64, dimensions, rows.ctypes.data
        )
        vectors.append(rows)
        instructions.append(batch.instructions.astype(np.int64))
    return Projection(np.concatenate(vectors), np.concatenate(instructions))

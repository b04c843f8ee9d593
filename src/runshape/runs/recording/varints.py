"""Decodes many unsigned LEB128 numbers at once."""

import ctypes
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Floats, Integers, offsets_of
from runshape.base.native import kernels

_CONTINUING = bytes(range(0x80, 0x100))


def decode_numbers(data: bytes) -> Integers:
    """Raises ValueError if the last is cut short. A number of 2^63 or more comes out negative."""
    kernel = kernels().rs_varint_decode
    kernel.argtypes = [ctypes.c_char_p, ctypes.c_int64, ctypes.c_void_p]
    kernel.restype = ctypes.c_int64
    numbers = np.empty(len(data), np.int64)
    count = kernel(data, len(data), numbers.ctypes.data)
    if count < 0:
        raise ValueError("a number is cut short")
    return numbers[:count]


def decode_runs(strings: Sequence[bytes], width: int) -> tuple[Integers, NDArray[np.int32], Floats]:
    """Offsets, columns and values of vectors in which 0 and n stand for n zeros. Raises ValueError."""
    numbers = decode_numbers(b"".join(strings))
    sizes = np.array([len(string.translate(None, _CONTINUING)) for string in strings], np.int64)
    offsets, columns = np.empty(len(sizes) + 1, np.int64), np.empty(len(numbers), np.int32)
    values = np.empty(len(numbers))
    kernel = kernels().rs_runs_decode
    kernel.argtypes = [*[ctypes.c_void_p] * 2, ctypes.c_int64, ctypes.c_uint64, *[ctypes.c_void_p] * 3]
    kernel.restype = ctypes.c_int64
    outputs = (array.ctypes.data for array in (offsets, columns, values))
    pairs = kernel(numbers.ctypes.data, sizes.ctypes.data, len(sizes), width, *outputs)
    if pairs < 0:
        raise ValueError("a vector is malformed")
    return offsets, columns[:pairs], values[:pairs]


def undo_deltas(deltas: Integers, offsets: Integers) -> Integers:
    """Running sums that start again at each of `offsets`."""
    running = offsets_of(deltas)
    return running[1:] - np.repeat(running[offsets[:-1]], np.diff(offsets))

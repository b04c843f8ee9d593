"""The arrays that most subjects pass around, and steps on them that numpy lacks."""

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


def offsets_of(sizes: Integers) -> Integers:
    """Where each of these consecutive pieces starts, and where the last ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def ranges(starts: Integers, sizes: Integers) -> Integers:
    """`range(start, start + size)` for each start and size, end to end."""
    offsets = offsets_of(sizes)
    return np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])


def sums_by(groups: Integers, values: Integers, size: int) -> Integers:
    """Exact, where `bincount` would round to floating point."""
    sums = np.zeros(size, np.int64)
    np.add.at(sums, groups, values)
    return sums

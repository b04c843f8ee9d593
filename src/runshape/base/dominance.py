"""Dominators and natural loops as arrays, for one function or for all of a program's at once."""

import ctypes
from dataclasses import dataclass, fields

import numpy as np

from runshape.base.arrays import Flags, Integers, offsets_of
from runshape.base.native import kernels

NONE = -1


@dataclass(frozen=True)
class Dominance:
    """A value per block. A block that no root reaches has no dominator, rank or loop."""

    dominator: Integers
    """The immediate one, or NONE."""
    rank: Integers
    """Rises in reverse postorder; or NONE."""
    first: Integers
    end: Integers
    """The preorder numbers of its subtree in the dominator tree."""
    loop_around: Integers
    """The header of the innermost loop that holds it; for a header, of the next loop out; or NONE."""
    is_header: Flags

    @property
    def loop(self) -> Integers:
        """The header of the innermost loop, which a header is itself."""
        return np.where(self.is_header, np.arange(len(self.rank)), self.loop_around)

    def dominates(self, upper: Integers, lower: Integers) -> Flags:
        number = self.first[lower]
        return (number >= 0) & (self.first[upper] <= number) & (number < self.end[upper])


def dominance(size: int, source: Integers, target: Integers, roots: Integers) -> Dominance:
    """As from one more block, which leads to all `roots`."""
    source, target = np.append(np.zeros_like(roots), source + 1), np.append(roots, target) + 1
    arrays = []
    for one, other in ((source, target), (target, source)):
        arrays += [offsets_of(np.bincount(one, minlength=size + 1)), other[np.argsort(one, kind="stable")]]
    rows, find = np.empty((size + 1, len(fields(Dominance))), np.int64), kernels().rs_dominance
    find.argtypes = [ctypes.c_int64, *[ctypes.c_void_p] * 5]
    if find(size + 1, *(each.ctypes.data for each in (*arrays, rows))):
        raise MemoryError
    dominator, rank, first, end, around, is_header = rows[1:].T
    return Dominance((dominator - 1).clip(NONE), rank, first, end, (around - 1).clip(NONE), is_header > 0)

"""Unpacks a window's words into the instructions that ran, and their accesses."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Flags, Integers, offsets_of, ranges
from runshape.simulation.cutting.log import Code, Logged

# As in native/cutting/words.h.
_ADDRESS_MASK = (1 << 48) - 1
_FETCH_SPACE, _BLOCK_SPACE = 2 << 46, 3 << 46
_LINE_BITS = 6
_COUNT_MASK, _FLAG, _INDEX_SHIFT = 127, 1 << 7, 8


@dataclass(frozen=True)
class Steps:
    """A step is an instruction, or one pass of a `rep` instruction."""

    row: Integers
    """In `Code`."""
    repeats: Flags
    """The next step is another pass of this instruction."""
    position: Integers
    """The instructions that were completed before it."""
    access_step: Integers
    access_address: Integers
    access_stores: Flags


class Touches(NamedTuple):
    line_address: Integers
    stores: Flags
    fetches: Flags


def steps_of(logged: Logged, code: Code) -> Iterator[Steps]:
    position = logged.opened_at
    for words in logged.words():
        signed = words.view(np.int64)
        tags, addresses, is_block = (signed >> 48) & 0xFFFF, signed & _ADDRESS_MASK, signed < 0
        blocks, accesses = np.flatnonzero(is_block), np.flatnonzero(~is_block)

        completed, goes_again = tags[blocks] & _COUNT_MASK, (tags[blocks] & _FLAG) > 0
        sizes = completed + goes_again
        first_steps = offsets_of(sizes)
        repeats = np.zeros(first_steps[-1], bool)
        repeats[first_steps[1:][goes_again] - 1] = True

        # A block's word follows its accesses, so an access's block is the number of blocks before it.
        owners, indices = accesses - np.arange(len(accesses)), tags[accesses] >> _INDEX_SHIFT
        happened = (addresses[accesses] > 0) & (indices < sizes[owners])
        yield Steps(
            row=ranges(code.first_row[(addresses[blocks] - _BLOCK_SPACE) >> _LINE_BITS], sizes),
            repeats=repeats,
            position=ranges(position + offsets_of(completed)[:-1], sizes),
            access_step=(first_steps[owners] + indices)[happened],
            access_address=addresses[accesses[happened]],
            access_stores=(tags[accesses[happened]] & _FLAG) > 0,
        )
        position += int(completed.sum())


def blocks_of(logged: Logged, code: Code) -> Iterator[tuple[Integers, Integers]]:
    """In batches: each block's first row, and the positions before, between and after the blocks."""
    position = logged.opened_at
    for words in logged.words():
        signed = words.view(np.int64)
        blocks = signed[signed < 0]
        bounds = position + offsets_of((blocks >> 48) & _COUNT_MASK)
        yield code.first_row[((blocks & _ADDRESS_MASK) - _BLOCK_SPACE) >> _LINE_BITS], bounds
        position = int(bounds[-1])


def executions(logged: Logged, code: Code, start: int, end: int) -> Integers:
    """How often each row was completed between two positions."""
    changes = np.zeros(len(code) + 1, np.int64)
    for first_rows, bounds in blocks_of(logged, code):
        inside = np.clip(bounds, start, end)
        runs = np.flatnonzero(np.diff(inside))
        row_at_zero = first_rows[runs] - bounds[runs]
        changes += np.bincount(row_at_zero + inside[runs], minlength=len(changes))
        changes -= np.bincount(row_at_zero + inside[runs + 1], minlength=len(changes))
    return np.cumsum(changes[:-1])


def split_touches(touches: NDArray[np.uint64]) -> Touches:
    signed = touches.view(np.int64)
    return Touches(signed & (_FETCH_SPACE - 1) & ~1, (signed & 1) > 0, signed >= _FETCH_SPACE)

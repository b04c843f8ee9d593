"""The way that a window took through the code. Knowing all of it is what makes patching safe."""

from collections.abc import Iterator

import numpy as np

from runshape.base.arrays import Integers, ranges
from runshape.base.errors import RunshapeError
from runshape.simulation.cutting.log import Code, Logged
from runshape.simulation.cutting.steps import blocks_of, executions

CODE_CHANGES = "the program writes or changes code that it runs, which a checkpoint cannot patch"


class Course:
    def __init__(self, logged: Logged, code: Code) -> None:
        self._logged, self._code = logged, code
        self.opened_at = logged.opened_at
        self.instructions: dict[int, bytes] = {}
        """Each that ran, by its address."""
        rows = np.flatnonzero(executions(logged, code, logged.opened_at, logged.closed_at))
        places = code.address[rows].tolist(), code.offsets[rows].tolist(), code.offsets[rows + 1].tolist()
        for address, first, last in zip(*places, strict=True):
            if self.instructions.setdefault(address, code.code[first:last]) != code.code[first:last]:
                raise RunshapeError(CODE_CHANGES)
        self.byte_addresses = ranges(code.address[rows], np.diff(code.offsets)[rows])
        self.byte_values = np.frombuffer(code.code, np.uint8)[
            ranges(code.offsets[rows], np.diff(code.offsets)[rows])
        ]
        """Of all those instructions. One address may stand several times."""
        self.entries = self._entries()
        """The instructions that were reached in another way than from the one before them."""

    def addresses(self, start: int, end: int) -> Iterator[Integers]:
        """Of the instructions between two positions, in batches."""
        for first_rows, bounds in blocks_of(self._logged, self._code):
            inside = np.clip(bounds, start, end)
            if inside[0] < inside[-1]:
                yield self._code.address[ranges(first_rows + inside[:-1] - bounds[:-1], np.diff(inside))]

    def counts(self, start: int, end: int) -> dict[int, int]:
        """How often each address ran between two positions."""
        by_row = executions(self._logged, self._code, start, end)
        rows = np.flatnonzero(by_row)
        addresses, groups = np.unique(self._code.address[rows], return_inverse=True)
        sums = np.bincount(groups, by_row[rows]).astype(np.int64)
        return dict(zip(addresses.tolist(), sums.tolist(), strict=True))

    def _entries(self) -> set[int]:
        code = self._code
        following = code.address + np.diff(code.offsets)
        is_entry, expected = np.zeros(len(code), bool), 0
        for first_rows, bounds in blocks_of(self._logged, code):
            # A block that completes nothing is a pass of `rep`, which the processor does not enter anew.
            sizes = np.diff(bounds)
            first_rows, sizes = first_rows[sizes > 0], sizes[sizes > 0]
            ends = np.append(expected, following[first_rows + sizes - 1])
            is_entry[first_rows[code.address[first_rows] != ends[:-1]]] = True
            expected = ends[-1]
        return set(code.address[is_entry].tolist())

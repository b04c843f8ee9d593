"""Runs a tight loop in several copies, of which only the first counts down.

A region may end in a loop where every instruction runs all the time. A countdown in each iteration would
then take as long as the loop itself.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from runshape.base.arrays import Integers
from runshape.simulation.checkpoints.countdown import Countdown
from runshape.simulation.checkpoints.course import Course
from runshape.simulation.checkpoints.patches import Patcher
from runshape.simulation.checkpoints.x86 import Movable, jump

_MOST_COPIES = 16
"""More would hide a load's stride from a prefetcher that goes by its address."""
_MOST_INSTRUCTIONS, _WIDEST_BYTES = 1024, 1 << 24


class Passes(NamedTuple):
    """The executions of a loop's head in the first copy."""

    positions: Integers
    entries: Integers
    """How often the program has come from its own code by then."""


class Loop:
    """A copy starts with the head. Ways to the head lead to the next copy, and ways out to the original."""

    def __init__(self, course: Course, patcher: Patcher, head: int, addresses: Collection[int]) -> None:
        self._course, self._patcher, self._head = course, patcher, head
        reached = self._reached(addresses)
        self._body = {each: reached[each] for each in sorted(reached, key=lambda each: (each < head, each))}
        self.copies = min(_MOST_INSTRUCTIONS // len(self._body), _MOST_COPIES) if head in self._body else 0

    @property
    def jumps_back(self) -> bool:
        """Whether the last copy needs a jump to the first, since the head is not reached by a branch."""
        return self._head not in self._course.entries

    def holds(self, addresses: Iterable[int]) -> bool:
        return all(each in self._body for each in addresses)

    def passes(self, start: int, end: int) -> Passes:
        """If its patch is put in at the position `start`."""
        body = np.array(list(self._body))
        positions, outside = [], []
        position, left = start, 1
        for addresses in self._course.addresses(start, end):
            heads = np.flatnonzero(addresses == self._head)
            others = left + np.cumsum(~np.isin(addresses, body))
            positions.append(position + heads)
            outside.append(others[heads])
            position, left = position + len(addresses), int(others[-1])
        enters = np.diff(np.concatenate(outside), prepend=0) > 0
        iterations = np.arange(len(enters))
        counts = (iterations - np.maximum.accumulate(iterations * enters)) % self.copies == 0
        return Passes(np.concatenate(positions)[counts], np.cumsum(enters)[counts])

    def place(self, countdown: Countdown) -> int:
        """Gives the address to jump to."""
        parts, offsets = self._copy()
        copy_bytes = sum(each.size_bytes for each in parts)
        start = self._patcher.reserve(self._head, countdown.code.size_bytes + self.copies * copy_bytes + 8)
        entry, first = start + len(countdown.at_zero), start + countdown.code.size_bytes
        code = [countdown.code]
        for number in range(self.copies):
            own = first + number * copy_bytes
            places = {address: own + offset for address, offset in offsets.items()}
            places[self._head] = own + copy_bytes if number + 1 < self.copies else entry
            code += (
                each._replace(target=places[each.target]) if each.branches and each.target in places else each
                for each in parts
            )
        self._patcher.fill(start, [*code, jump(entry)])
        return entry

    def _reached(self, addresses: Collection[int]) -> dict[int, Movable]:
        """Those that the head leads to without a call, a return or another patch."""
        reached: dict[int, Movable] = {}
        waiting = [self._head]
        while waiting:
            address = waiting.pop()
            if address in reached or address not in addresses or self._patcher.is_taken(address):
                continue
            moved = self._patcher.movable(address)
            if moved and not moved.is_indirect and abs(address - self._head) < _WIDEST_BYTES:
                reached[address] = moved
                waiting.append(address + len(self._course.instructions[address]))
                waiting += [moved.target] if moved.branches and moved.target else []
        return reached

    def _copy(self) -> tuple[list[Movable], dict[int, int]]:
        """With the original targets, and each instruction's offset."""
        parts, offsets, size_bytes = [], {}, 0
        order = list(self._body)
        for address, next_in_copy in zip(order, [*order[1:], self._head], strict=True):
            following = address + len(self._course.instructions[address])
            own = [self._body[address], *([] if following == next_in_copy else [jump(following)])]
            offsets[address] = size_bytes
            size_bytes += sum(each.size_bytes for each in own)
            parts += own
        return parts, offsets

"""Places the marks at which the program comes back to the checkpoint: the region's edges, and the stop.

A mark is a patch that counts an instruction's executions down. Only the next mark's patch is in the code.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from runshape.base.errors import RunshapeError
from runshape.simulation.checkpoints import x86
from runshape.simulation.checkpoints.course import Course
from runshape.simulation.checkpoints.description import COUNTDOWN, KEPT, ON_ZERO
from runshape.simulation.checkpoints.memory import Memory, Piece
from runshape.simulation.checkpoints.patches import Cover, Patcher
from runshape.simulation.checkpoints.replay import Replay
from runshape.simulation.checkpoints.x86 import RCX, Movable

_MOST_SHIFT, _MOST_SHIFT_INSTRUCTIONS = 0.05, 1_000_000
"""How far an edge may move to an instruction that runs less often. The first is a share of the region."""
_END_PENALTY, _START_PENALTY = 4, 0.01
"""For each added instruction, against one of shift. The start's patch runs only in the warm-up."""

_RCX_LESS_ONE = b"\x48\x8d\x49\xff"
_AT_ZERO = x86.load(RCX, KEPT[0]) + x86.jump_through(ON_ZERO)
_BEFORE_TEST = [x86.store(RCX, KEPT[0]), x86.load(RCX, COUNTDOWN), _RCX_LESS_ONE, x86.store(RCX, COUNTDOWN)]
_COUNTING_INSTRUCTIONS = len(_BEFORE_TEST) + 2


class Mark(NamedTuple):
    position: int
    address: int
    countdown: int
    """From the mark before."""
    put_in: list[Piece]
    take_out: list[Piece]
    added: int
    """The instructions that its patch runs on the way from the mark before."""


class _Place(NamedTuple):
    position: int
    cover: Cover


class Marker:
    def __init__(self, course: Course, memory: Memory, patcher: Patcher, replay: Replay) -> None:
        self._course, self._memory, self._patcher, self._replay = course, memory, patcher, replay

    def marks(self, start: int, end: int, stops: dict[int, int]) -> tuple[Mark, Mark, Mark]:
        """Near `start` and `end`, and at one of the `stops`, which are addresses by position."""
        opened_at = self._course.opened_at
        shift = min(int(_MOST_SHIFT * (end - start)), _MOST_SHIFT_INSTRUCTIONS)
        stop = self._first_with_room(iter(sorted(stops.items(), reverse=True)), None, "the run's tail")
        ends = range(min(end - shift, max(stop.position - 1, start + 1)), stop.position + 1)
        last = self._first_with_room(self._ranked(end, ends, start, _END_PENALTY), stop, "the region's end")
        starts = range(max(start - shift, opened_at), min(start + max(shift, 64), last.position))
        candidates = self._ranked(start, starts, opened_at, _START_PENALTY)
        first = self._first_with_room(candidates, last, "the region's start")
        return self._mark(opened_at, first), self._mark(first.position, last), self._mark(last.position, stop)

    def _ranked(self, edge: int, within: range, since: int, penalty: float) -> Iterator[tuple[int, int]]:
        """Positions and their addresses, the least disturbing first."""
        if not within:
            return
        addresses = np.concatenate(list(self._course.addresses(within.start, within.stop)))
        distances = np.abs(np.arange(within.start, within.start + len(addresses)) - edge)
        by_distance = np.argsort(distances, kind="stable")
        distinct, firsts = np.unique(addresses[by_distance], return_index=True)
        nearest = by_distance[firsts]
        counts = self._course.counts(since, edge)
        passes = np.array([counts.get(each, 0) for each in distinct.tolist()])
        costs = distances[nearest] + penalty * (_COUNTING_INSTRUCTIONS + 2) * passes
        for each in np.argsort(costs, kind="stable"):
            yield within.start + int(nearest[each]), int(distinct[each])

    def _first_with_room(
        self, candidates: Iterator[tuple[int, int]], later: _Place | None, name: str
    ) -> _Place:
        for position, address in candidates:
            # The program is resumed at this instruction, with the later mark's patch put in.
            if later and address != later.cover.address and address in later.cover.taken:
                continue
            if cover := self._cover(address):
                return _Place(position, cover)
        raise RunshapeError(f"the code at {name} has no room for a mark. Cut a longer region, or another")

    def _cover(self, address: int) -> Cover | None:
        if address in self._replay.sites:
            cover: Cover | None = self._replay.sites[address].cover
        else:
            cover = self._patcher.cover(address) if self._patcher.movable(address) else None
        return cover if cover and all(map(self._memory.is_plain_code, cover.taken)) else None

    def _mark(self, since: int, place: _Place) -> Mark:
        cover = place.cover
        passes = self._course.counts(since, place.position).get(cover.address, 0)
        if site := self._replay.sites.get(cover.address):
            going_on, each_pass = [x86.jump(site.patch)], 1
        else:
            own = self._patcher.movable(cover.address)
            assert own
            going_on, each_pass = [own, *cover.rest], cover.added_instructions
        patch = self._patcher.place(cover.address, counting_down(going_on))
        put_in = cover.jumps_to(patch)
        take_out = [Piece(address, self._memory.code_at(address, len(data))) for address, data in put_in]
        added = passes * (_COUNTING_INSTRUCTIONS + each_pass)
        return Mark(place.position, cover.address, passes + 1, put_in, take_out, added)


def counting_down(going_on: list[Movable]) -> list[bytes | Movable]:
    """It changes no flag."""
    restore = x86.load(RCX, KEPT[0])
    test = x86.skip_if_rcx_is_zero(len(restore) + sum(each.size_bytes for each in going_on))
    return [*_BEFORE_TEST, test, restore, *going_on, _AT_ZERO]

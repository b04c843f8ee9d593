"""Places the marks at which the program comes back to the checkpoint: the region's edges, and the stop.

A mark is a patch that counts an instruction's executions down. Only the next mark's patch is in the code.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from runshape.base.errors import RunshapeError
from runshape.simulation.checkpoints.countdown import Countdown, countdown
from runshape.simulation.checkpoints.course import Course
from runshape.simulation.checkpoints.memory import Memory, Piece
from runshape.simulation.checkpoints.patches import Cover, Patcher
from runshape.simulation.checkpoints.replay import Replay
from runshape.simulation.checkpoints.unrolling import Loop
from runshape.simulation.checkpoints.x86 import jump

_MOST_SHIFT, _MOST_SHIFT_INSTRUCTIONS = 0.05, 1_000_000
"""How far an edge may move to an instruction that runs less often. The first is a share of the region."""
_LEAST_SHIFT_INSTRUCTIONS = 64
_END_PENALTY, _START_PENALTY = 4, 0.002
"""For each added instruction, in instructions of shift. The start's patch runs only in the warm-up."""
_JUMPS = 2
_CLOSELY_RANKED = 64
"""For so many candidates, it is found out whether the short countdown will do."""
_UNROLLED_FROM = 0.005
"""The share of instructions that a plain patch would add."""


class Mark(NamedTuple):
    position: int
    address: int
    countdown: int
    """From the mark before."""
    put_in: list[Piece]
    take_out: list[Piece]
    added: int
    """About how many instructions its patch runs on the way from the mark before."""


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
        reach = max(shift, _LEAST_SHIFT_INSTRUCTIONS)
        stop = self._first_with_room(sorted(stops.items(), reverse=True), None, "the check")
        ends = range(max(min(end - shift, stop.position), start + 1), min(end + reach, stop.position) + 1)
        last = self._first_with_room(self._ranked(end, ends, start, _END_PENALTY), stop, "the region's end")
        starts = range(max(start - shift, opened_at), min(start + reach, last.position))
        candidates = self._ranked(start, starts, opened_at, _START_PENALTY)
        first = self._first_with_room(candidates, last, "the region's start")

        starting = self._lightest(opened_at, first, starts)
        ending = self._lightest(starting.position, last, ends)
        return starting, ending, self._plain(ending.position, stop)

    def _ranked(self, edge: int, within: range, since: int, penalty: float) -> Iterator[tuple[int, int]]:
        """Positions and their addresses, the least disturbing first."""
        if not within:
            return
        addresses = np.concatenate(list(self._course.addresses(within.start, within.stop)))
        distances = np.abs(np.arange(within.start, within.start + len(addresses)) - edge)
        by_distance = np.argsort(distances, kind="stable")
        distinct, firsts = np.unique(addresses[by_distance], return_index=True)
        nearest = by_distance[firsts]
        counts = self._course.counts(min(since, edge), edge)
        passes = np.array([counts.get(each, 0) for each in distinct.tolist()])
        sizes = np.full(len(distinct), countdown(False).instructions + _JUMPS)
        for each in np.argsort(distances[nearest] + penalty * passes * sizes)[:_CLOSELY_RANKED]:
            sizes[each] = self._countdown(int(distinct[each])).instructions + _JUMPS
        for each in np.argsort(distances[nearest] + penalty * passes * sizes, kind="stable"):
            yield within.start + int(nearest[each]), int(distinct[each])

    def _first_with_room(
        self, candidates: Iterable[tuple[int, int]], later: _Place | None, name: str
    ) -> _Place:
        for position, address in candidates:
            # The program is resumed at this instruction, with the later mark's patch put in.
            if later and address != later.cover.address and address in later.cover.taken:
                continue
            if cover := self._cover(address):
                return _Place(position, cover)
        raise RunshapeError(f"the code has no room to mark {name}. Cut a longer region, or another")

    def _cover(self, address: int) -> Cover | None:
        if address in self._replay.sites:
            cover: Cover | None = self._replay.sites[address].cover
        else:
            cover = self._patcher.cover(address) if self._patcher.movable(address) else None
        return cover if cover and all(map(self._memory.is_plain_code, cover.taken)) else None

    def _lightest(self, since: int, place: _Place, within: range) -> Mark:
        plain = self._plain(since, place)
        is_heavy = plain.added > _UNROLLED_FROM * (place.position - since)
        unrolled = self._unrolled(since, place, within) if is_heavy else None
        return unrolled if unrolled and 2 * unrolled.added < plain.added else plain

    def _plain(self, since: int, place: _Place) -> Mark:
        cover, counter = place.cover, self._countdown(place.cover.address)
        if site := self._replay.sites.get(cover.address):
            going_on, jumps = [jump(site.patch)], 1
        else:
            own = self._patcher.movable(cover.address)
            assert own
            going_on, jumps = [own, *cover.rest], cover.added_instructions
        patch = self._patcher.place(cover.address, [counter.code, *going_on]) + len(counter.at_zero)
        passes = self._course.counts(since, place.position).get(cover.address, 0)
        return self._mark(place, patch, passes, passes * (counter.instructions + jumps))

    def _unrolled(self, since: int, place: _Place, within: range) -> Mark | None:
        cover, counter = place.cover, self._countdown(place.cover.address)
        loop = Loop(
            self._course, self._patcher, cover.address, self._course.counts(within.start, within.stop)
        )
        if loop.copies < 2 or not loop.holds(cover.taken & self._course.instructions.keys()):
            return None
        positions, entries = loop.passes(since, within.stop)
        passes = int(np.abs(positions - place.position).argmin())
        if positions[passes] <= since or int(positions[passes]) not in within:
            return None
        added = (
            passes * (counter.instructions + loop.jumps_back)
            + int(entries[passes]) * cover.added_instructions
        )
        return self._mark(_Place(int(positions[passes]), cover), loop.place(counter), passes, added)

    def _countdown(self, address: int) -> Countdown:
        return countdown(self._patcher.flags_are_dead(address))

    def _mark(self, place: _Place, patch: int, passes: int, added: int) -> Mark:
        put_in = place.cover.jumps_to(patch)
        take_out = [Piece(address, self._memory.code_at(address, len(data))) for address, data in put_in]
        return Mark(place.position, place.cover.address, passes + 1, put_in, take_out, added)

"""Writes a region as an executable: a set-up, a touch of recent lines, a warm-up, the region, a check."""

from pathlib import Path

import numpy as np

from runshape.simulation.checkpoints.course import Course
from runshape.simulation.checkpoints.description import Change, Description
from runshape.simulation.checkpoints.executable import Runtime, mappings_of
from runshape.simulation.checkpoints.hardware import Hardware
from runshape.simulation.checkpoints.marks import Marker
from runshape.simulation.checkpoints.memory import PAGE_BYTES, Memory
from runshape.simulation.checkpoints.patches import Patcher
from runshape.simulation.checkpoints.replay import Replay
from runshape.simulation.checkpoints.state import State, read_state
from runshape.simulation.checkpoints.touches import touches_of
from runshape.simulation.checkpoints.trial import NotAsRecorded, try_out
from runshape.simulation.cutting.region_file import Found, Written

_PAGE_INSTRUCTIONS, _COPY_INSTRUCTIONS = 5, 8
"""Of the loops in native/checkpoint/switch.S."""
_X87_CAUSE = "It uses x87 arithmetic, which Valgrind computes with fewer bits than a processor"
_OTHER_CAUSE = "It may share memory with another process, or use a result that processors compute differently"


class Checkpoints:
    suffix = ".elf"
    keeps_state = True

    def __init__(self, replayed_lines: int) -> None:
        self._runtime, self._replayed_lines = Runtime(), replayed_lines

    def write(self, found: Found, path: Path) -> Written:
        """Most regions end as recorded without the patches that imitate Valgrind's floating point."""
        state, course = read_state(found.logged), Course(found.logged, found.code)
        hardware = Hardware(course.instructions.values())
        try:
            return self._attempt(found, path, state, course, hardware, is_exact=False)
        except NotAsRecorded:
            if not hardware.saves_state:
                raise
        return self._attempt(found, path, state, course, hardware, is_exact=True)

    def _attempt(
        self, found: Found, path: Path, state: State, course: Course, hardware: Hardware, *, is_exact: bool
    ) -> Written:
        memory = Memory(state, course)
        touches = touches_of(found.logged, self._replayed_lines)
        pages = {*memory.pages, *touches.pages.tolist()}
        patcher = Patcher(course, memory, pages)
        replay = Replay(state, course, memory, patcher, is_exact)
        stops = {position: registers.rip for position, registers in state.ending.stops.items()}
        start, end, stop = Marker(course, memory, patcher, replay).marks(found.start, found.end, stops)
        to_start, to_end, to_stop = (
            course.counts(course.opened_at, each.position) for each in (start, end, stop)
        )

        for address, data in patcher.pieces:
            pages.update(range(address & -PAGE_BYTES, address + len(data), PAGE_BYTES))
        sorted_pages, last = np.array(sorted(pages), np.int64), state.ending.stops[stop.position]
        description = Description(
            first=hardware.starting(state.first, is_exact),
            last=last,
            loads_upper_halves=hardware.loads_upper_halves(state.first),
            compares_upper_halves=hardware.uses_avx,
            ignored_registers=hardware.ignored_registers(last, course.instructions[stop.address]),
            replay_log=replay.log(to_stop),
            mappings=mappings_of(sorted_pages),
            pages=sorted_pages,
            contents=[*memory.first_contents(), *patcher.pieces],
            touches=touches.rows,
            compared=list(memory.last_contents(hardware.ignored_stack(state.stack, last))),
            changes=(
                Change(start.put_in, start.countdown, state.first.rip),
                Change(start.take_out + end.put_in, end.countdown, start.address),
                Change(end.take_out + stop.put_in, stop.countdown, end.address),
            ),
        )
        self._runtime.write(description, path)

        set_up = _PAGE_INSTRUCTIONS * len(pages) + _COPY_INSTRUCTIONS * len(description.contents)
        made_up = set_up + touches.instructions
        warmup = made_up + start.position - course.opened_at + start.added + replay.added(to_start)
        length = end.position - start.position
        cause = _X87_CAUSE if hardware.uses_x87 else _OTHER_CAUSE
        return Written(
            replay=made_up,
            warmup=warmup,
            length=length,
            instructions=length,
            added=end.added + replay.added(to_end) - replay.added(to_start),
            warnings=try_out(path, warmup + length, cause, found.cancelled),
        )

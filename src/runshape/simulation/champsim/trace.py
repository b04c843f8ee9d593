"""Writes a region as a ChampSim trace: a replay of recent lines, a real warm-up, the region, and a tail.

As in the traces that Pin writes, each iteration of a `rep` instruction is a record.
"""

import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Flags, Integers
from runshape.simulation.champsim.instructions import InstructionReader
from runshape.simulation.cutting.log import Code
from runshape.simulation.cutting.plan import TAIL_INSTRUCTIONS
from runshape.simulation.cutting.region_file import Found, Written
from runshape.simulation.cutting.steps import Steps, Touches, split_touches, steps_of

RECORD = np.dtype(
    [
        ("ip", "<u8"),
        ("is_branch", "u1"),
        ("taken", "u1"),
        ("destinations", "u1", 2),
        ("sources", "u1", 4),
        ("stores", "<u8", 2),
        ("loads", "<u8", 4),
    ]
)
Records = NDArray[Any]

_MADE_UP_IP = 0x1000
"""Of the records that are no instruction of the program. No program has code there."""
_LINE_BITS = 6
_XZ_PRESET = 1


class ChampSimTraces:
    suffix = ".champsimtrace.xz"
    keeps_state = False

    def __init__(self, architecture: str) -> None:
        self._reader = InstructionReader(architecture)

    def write(self, found: Found, path: Path) -> Written:
        replay = _replay(split_touches(found.logged.touches()))
        edges = [found.start - found.warmup, found.start, found.end, found.end + TAIL_INSTRUCTIONS]
        counts = np.zeros(3, np.int64)  # Of the warm-up, the region and the tail.
        with lzma.open(path, "wb", preset=_XZ_PRESET) as file:
            file.write(replay.tobytes())
            for records, positions in self._batches(found):
                if found.cancelled.is_set():
                    break
                bounds = np.searchsorted(positions, edges)
                counts += np.diff(bounds)
                file.write(records[bounds[0] : bounds[-1]].view(np.uint8).data)
            # ChampSim would start the trace again if it ran out while fetching ahead.
            file.write(_made_up(max(TAIL_INSTRUCTIONS - int(counts[2]), 0)).tobytes())
        return Written(len(replay), len(replay) + int(counts[0]), int(counts[1]), found.end - found.start)

    def _batches(self, found: Found) -> Iterator[tuple[Records, Integers]]:
        """The records and their positions. A batch waits for the next, which tells where it branches."""
        templates = _Templates(found.code, self._reader)
        batches = (steps for steps in steps_of(found.logged, found.code) if len(steps.row))
        current, was_repeating = next(batches, None), False
        while current is not None:
            following = next(batches, None)
            next_ip = found.code.address[following.row[0]] if following else 0
            records = templates.records(current, next_ip)
            # Valgrind ends most `rep` instructions with a pass that only finds the count at zero.
            is_closing = np.append(was_repeating, current.repeats[:-1]) & ~current.repeats
            is_closing[current.access_step] = False
            if is_closing.any():
                yield records.compress(~is_closing), current.position[~is_closing]
            else:
                yield records, current.position
            was_repeating, current = bool(current.repeats[-1]), following


class _Templates:
    """A record for each row of the code, without what changes from one execution to the next."""

    def __init__(self, code: Code, reader: InstructionReader) -> None:
        self._code, self._reader = code, reader
        self._records = np.zeros(len(code), RECORD)
        self._is_read, self._is_conditional, self._may_access = np.zeros((3, len(code)), bool)
        self._next_ip = code.address + np.diff(code.offsets)

    def records(self, steps: Steps, next_ip: int) -> Records:
        self._read(np.unique(steps.row[~self._is_read[steps.row]]))
        records = self._records.take(steps.row)

        conditional = np.flatnonzero(self._is_conditional[steps.row])
        went_to = np.append(self._code.address[steps.row[1:]], next_ip)[conditional]
        records["taken"][conditional] = went_to != self._next_ip[steps.row[conditional]]

        is_real = self._may_access[steps.row[steps.access_step]]
        _fill(records["stores"], steps, is_real & steps.access_stores)
        _fill(records["loads"], steps, is_real & ~steps.access_stores)
        return records

    def _read(self, rows: Integers) -> None:
        if not len(rows):
            return
        code, offsets = self._code.code, self._code.offsets
        bounds = zip(offsets[rows].tolist(), offsets[rows + 1].tolist(), strict=True)
        read = self._reader.read(code[start:end] for start, end in bounds)
        is_branch, is_conditional, destinations, sources, may_access = zip(*read, strict=True)
        self._records["ip"][rows] = self._code.address[rows]
        self._records["is_branch"][rows] = self._records["taken"][rows] = is_branch
        self._records["destinations"][rows], self._records["sources"][rows] = destinations, sources
        self._is_conditional[rows], self._may_access[rows] = is_conditional, may_access
        self._is_read[rows] = True


def _fill(slots: NDArray[np.uint64], steps: Steps, chosen: Flags) -> None:
    """Each step's first accesses to different lines, as far as there is room."""
    step, address = steps.access_step[chosen], steps.access_address[chosen]
    for slot in range(slots.shape[1]):
        is_first = np.diff(step, prepend=-1) > 0
        slots[step[is_first], slot] = address[is_first]
        step, address = step[~is_first], address[~is_first]
        is_new = address >> _LINE_BITS != slots[step, slot].astype(np.int64) >> _LINE_BITS
        step, address = step[is_new], address[is_new]


def _replay(touches: Touches) -> Records:
    """One record a line fills caches of any shape, if they evict roughly the least recently used."""
    records = _made_up(len(touches.line_address))
    loads = ~touches.stores & ~touches.fetches
    records["ip"][touches.fetches] = touches.line_address[touches.fetches]
    records["stores"][touches.stores, 0] = touches.line_address[touches.stores]
    records["loads"][loads, 0] = touches.line_address[loads]
    return records


def _made_up(count: int) -> Records:
    records = np.zeros(count, RECORD)
    records["ip"] = _MADE_UP_IP
    return records

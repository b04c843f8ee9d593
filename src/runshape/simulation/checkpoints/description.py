"""What makes native/checkpoint one checkpoint, laid out as its description.h says."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from runshape.base.arrays import Integers, offsets_of
from runshape.simulation.checkpoints.memory import Piece
from runshape.simulation.checkpoints.state import Registers

DESCRIPTION, RUNTIME_END = 0x2F000, 0x40000
COUNTDOWN = DESCRIPTION
KEPT = DESCRIPTION + 8, DESCRIPTION + 16, DESCRIPTION + 24
"""Where patches keep registers."""
REPLAY_CURSOR, ON_ZERO = DESCRIPTION + 32, DESCRIPTION + 40

_DIGEST_FACTOR = 0x9E3779B97F4A7C15


class Change(NamedTuple):
    """What the checkpoint does at its entry, at the region's start, and at its end."""

    code: list[Piece]
    countdown: int
    resume_at: int


@dataclass(frozen=True)
class Description:
    first: Registers
    last: Registers
    loads_upper_halves: bool
    compares_upper_halves: bool
    ignored_registers: int
    """A bit for each."""
    replay_log: bytes
    mappings: Integers
    """Rows of an address and a size."""
    pages: Integers
    contents: Sequence[Piece]
    touches: bytes
    compared: Sequence[Piece]
    changes: tuple[Change, Change, Change]

    def encode(self, tables_address: int) -> tuple[bytes, bytes]:
        """The description, and the tables that it points to. Their size does not depend on their address."""
        tables = _Tables(tables_address)
        log = tables.add(self.replay_log)
        ranges = np.array([(address, len(data)) for address, data in self.compared], np.int64)
        words = [
            *(*self.first.general, self.first.flags, self.first.rip),
            *(*self.last.general, self.last.flags, self.last.rip),
            *(self.first.fs, self.first.gs, self.loads_upper_halves, self.compares_upper_halves),
            *(self.ignored_registers, log + len(self.replay_log), digest(self.compared)),
            *(tables.add(self.mappings.tobytes()), len(self.mappings)),
            *(tables.add(self.pages.tobytes()), len(self.pages)),
            *tables.add_copies(self.contents),
            *(tables.add(self.touches), len(self.touches) // 4),
            *(tables.add(ranges.tobytes()), len(ranges)),
        ]
        for each in self.changes:
            words += *tables.add_copies(each.code), each.countdown, each.resume_at
        parts = (
            struct.pack("<6Q", 0, 0, 0, 0, log, 0),
            *(self.first.fxsave, self.first.vectors, self.last.vectors),
            struct.pack(f"<{len(words)}Q", *words),
        )
        return b"".join(parts), bytes(tables.data)


def digest(pieces: Sequence[Piece]) -> int:
    words = np.frombuffer(b"".join(each.data for each in pieces), np.uint64)
    factors = np.full(len(words), _DIGEST_FACTOR, np.uint64)
    factors[:1] = 1
    return int(((words ^ words >> np.uint64(32)) * np.cumprod(factors)[::-1]).sum())


class _Tables:
    def __init__(self, address: int) -> None:
        self._address, self.data = address, bytearray()

    def add(self, data: bytes) -> int:
        self.data += bytes(-len(self.data) % 64)
        self.data += data
        return self._address + len(self.data) - len(data)

    def add_copies(self, pieces: Sequence[Piece]) -> tuple[int, int]:
        sizes = np.array([len(each.data) for each in pieces], np.int64)
        sources = self.add(b"".join(each.data for each in pieces)) + offsets_of(sizes)[:-1]
        rows = np.column_stack((np.array([each.address for each in pieces], np.int64), sizes, sources))
        return self.add(rows.tobytes()), len(pieces)

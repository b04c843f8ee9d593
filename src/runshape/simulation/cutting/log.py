"""Follows the cutter's log while the program runs, and hands over each window once it is whole."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Integers, offsets_of, ranges
from runshape.io.chunks import Chunk, ChunkReader, Fields
from runshape.runs.code import Module
from runshape.runs.recording.files import RECORDING
from runshape.runs.recording.varints import decode_numbers
from runshape.simulation.cutting.plan import Moment, Plan, module_key

_WORDS_AT_A_TIME = 1 << 17


@dataclass(frozen=True)
class Code:
    """The superblocks of the log. Their instructions are the rows, and one address may have several."""

    first_row: Integers
    """By a block's id."""
    address: Integers
    """At run time."""
    link_address: Integers
    module: Integers
    """Its place in `modules`, which are named by `module_key`."""
    modules: tuple[str, ...]
    offsets: Integers
    """Row i is `code[offsets[i]:offsets[i + 1]]`."""
    code: bytes

    def __len__(self) -> int:
        return len(self.address)


@dataclass
class Logged:
    """One window. Positions are the instructions that the thread had completed in the second run."""

    path: Path
    opened_at: int
    closed_at: int = 0
    word_places: list[tuple[int, int]] = field(default_factory=list)
    touch_places: list[tuple[int, int]] = field(default_factory=list)
    state_places: list[tuple[int, int]] = field(default_factory=list)
    """Each is an offset and a size in the log."""

    def words(self) -> Iterator[NDArray[np.uint64]]:
        """As native/cutting/words.h describes them. Each batch ends in a block's word."""
        batch = bytearray()
        for piece in self._read(self.word_places):
            batch += piece
            if len(batch) >= 8 * _WORDS_AT_A_TIME:
                yield np.frombuffer(batch, np.uint64)
                batch = bytearray()
        if batch:
            yield np.frombuffer(batch, np.uint64)

    def touches(self) -> NDArray[np.uint64]:
        """The lines that were used before it opened, the oldest first. See `steps.split_touches`."""
        touches, stamps = np.frombuffer(b"".join(self._read(self.touch_places)), np.uint64).reshape(-1, 2).T
        return np.asarray(touches[np.lexsort((touches, stamps))])

    def states(self) -> Iterator[bytes]:
        """Each holds whole records, as native/recorder/cutter/records.h describes them."""
        return self._read(self.state_places)

    def _read(self, places: list[tuple[int, int]]) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            for offset, size in places:
                yield os.pread(file.fileno(), size, offset)


class Log:
    def __init__(self, path: Path, plan: Plan) -> None:
        self._reader = ChunkReader(path, RECORDING)
        self._sites = plan.sites
        self._positions = {self._sites[0]: 0}
        self._modules = {0: ""}
        self._tables: list[tuple[bytes, bytes, bytes]] = []
        self._open: dict[int, Logged] = {}
        self.closed: dict[int, Logged] = {}
        """By their number in the plan."""
        self.executed: int | None = None
        """By the whole thread, once its process has ended."""
        self.seen = 0
        """The latest position that the log names."""

    def follow(self) -> None:
        for chunk in self._reader:
            self._take(chunk, Fields(chunk.payload))

    def finish(self) -> None:
        """The thread's end closes the windows that are still open."""
        self.follow()
        for number in list(self._open) if self.executed is not None else ():
            self._close(number, self.executed or 0)

    def position(self, moment: Moment) -> int | None:
        """None if its marker has not come."""
        marked = self._positions.get(moment.site)
        return None if marked is None else marked + moment.delay

    def code(self) -> Code:
        rows, lengths, code = (b"".join(table[i] for table in self._tables) for i in range(3))
        ids, module_ids, link_starts, starts, sizes = decode_numbers(rows).reshape(-1, 5).T
        first_rows = offsets_of(sizes)[:-1]
        offsets = offsets_of(np.frombuffer(lengths, np.uint8).astype(np.int64))
        into_block = offsets[ranges(first_rows, sizes)] - np.repeat(offsets[first_rows], sizes)
        by_id = np.zeros(ids.max(initial=0) + 1, np.int64)
        by_id[ids] = first_rows
        return Code(
            first_row=by_id,
            address=np.repeat(starts, sizes) + into_block,
            link_address=np.repeat(link_starts, sizes) + into_block,
            module=np.repeat(module_ids, sizes),
            modules=tuple(self._modules.get(number, "") for number in range(max(self._modules) + 1)),
            offsets=offsets,
            code=code,
        )

    def _take(self, chunk: Chunk, fields: Fields) -> None:
        match chunk.tag:
            case b"WORD":
                for window in self._open.values():
                    window.word_places.append((chunk.offset, len(chunk.payload)))
            case b"CODE":
                self._tables.append((fields.raw(), fields.raw(), fields.raw()))
            case b"MODL":
                number = fields.number()
                self._modules[number] = module_key(Module(fields.text(), fields.raw().hex()))
            case b"MARK":
                site = self._sites[fields.number()]
                self._positions[site] = self.seen = fields.number()
            case b"OPEN":
                number = fields.number()
                self._open[number] = Logged(self._reader.path, opened_at=fields.number())
            case b"WARM" | b"STAT":
                window = self._open[fields.number()]
                places = window.touch_places if chunk.tag == b"WARM" else window.state_places
                places.append((chunk.offset + fields.position, len(chunk.payload) - fields.position))
            case b"SHUT":
                self._close(fields.number(), fields.number())
            case b"END ":
                self.executed = self.seen = fields.number()

    def _close(self, number: int, position: int) -> None:
        self.closed[number] = self._open.pop(number)
        self.closed[number].closed_at = position

"""Indexes one process's file of a recording. The counts stay on disk until they are asked for."""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from runshape.io.chunks import Chunk, ChunkReader, Fields
from runshape.runs.code import Function, Module
from runshape.runs.recording.files import RECORDING
from runshape.runs.recording.roster import ProcessId

_ENDED_BY_EXEC = 1
_MAX_COUNT = 1 << 62
_MAX_VECTORS = 64


class Part(NamedTuple):
    """An interval, or what a thread executed before its region of interest."""

    instructions: int
    repeats: int
    marker_module: int
    marker_address: int
    marker_offset: int
    exits: int
    """How many pairs of exit and count begin at `offset`."""
    offset: int
    size_bytes: int
    memory: Sequence[int] = ()
    """The offset and size of each vector of its memory detail, in turn."""


class Piece(NamedTuple):
    """What a thread executed in one slice of its process, within one of its own intervals."""

    thread: int
    slice: int
    interval: int
    offset: int
    """Instructions of the interval before it."""
    part: Part


@dataclass
class Thread:
    skipped: Part | None = None
    intervals: list[Part] = field(default_factory=list)


@dataclass(frozen=True)
class Undecoded:
    """An instruction for which Valgrind raised SIGILL."""

    function: Function
    address: int
    code: bytes


class ProcessFile:
    def __init__(self, path: Path, on_bytes: Callable[[int], None]) -> None:
        self.path = path
        self.pid = 0
        self.started_us = 0
        self.command: tuple[str, ...] = ()
        self.modules = {0: Module("", "")}
        self.functions: dict[int, Function] = {}
        self.block_tables: list[tuple[bytes, bytes, bytes]] = []
        """Of each BLKS chunk: the rows, the instruction lengths and the code."""
        self.exit_tables: list[bytes] = []
        self.waiting_tables: list[bytes] = []
        self.pieces: list[Piece] = []
        self.slice_markers: dict[int, tuple[int, int]] = {}
        """By the slice's number: a module's id, and an address."""
        self.threads: dict[int, Thread] = {}
        self.undecoded: list[Undecoded] = []
        self.has_ended = False
        self.ended_by_exec = False
        self._memory: Sequence[int] = ()

        reader = ChunkReader(path, RECORDING)
        for chunk in reader:
            try:
                self._take(chunk, Fields(chunk.payload))
            except (ValueError, KeyError):
                reader.mark_damaged("malformed")
                break
            on_bytes(len(chunk.payload))
        self.damage = reader.damage
        self.has_ended = self.has_ended and not reader.is_cut and not reader.damage

    @property
    def id(self) -> ProcessId:
        return ProcessId(self.pid, self.started_us)

    def _take(self, chunk: Chunk, fields: Fields) -> None:
        match chunk.tag:
            case b"INTV" | b"SKIP":
                self._take_part(chunk, fields)
            case b"MEMO":
                self._take_memory(chunk, fields)
            case b"PROC":
                self.pid, self.started_us = fields.number(), fields.number()
                self.command = tuple(fields.text() for _ in range(fields.number()))
            case b"MODL":
                number = fields.number()
                self.modules[number] = Module(fields.text(), fields.raw().hex())
            case b"FUNC":
                number, module = fields.number(), self.modules[fields.number()]
                self.functions[number] = Function(module, fields.number(), fields.text(), fields.text())
            case b"BLKS":
                self.block_tables.append((fields.raw(), fields.raw(), fields.raw()))
            case b"EXIT":
                self.exit_tables.append(chunk.payload)
            case b"WAIT":
                self.waiting_tables.append(chunk.payload)
            case b"PIEC":
                self._take_piece(chunk, fields)
            case b"SLIC":
                number, module_id, address = (fields.number() for _ in range(3))
                if module_id not in self.modules or address > _MAX_COUNT:
                    raise ValueError("impossible marker")
                self.slice_markers[number] = module_id, address
            case b"UNDE":
                module, address = self.modules[fields.number()], fields.number()
                function = self.functions.get(fields.number(), Function(module, None, "", ""))
                self.undecoded.append(Undecoded(function, address, fields.raw()))
            case b"END ":
                self.has_ended, self.ended_by_exec = True, fields.number() == _ENDED_BY_EXEC
            case b"MORE":
                self.has_ended = self.ended_by_exec = False

    def _take_memory(self, chunk: Chunk, fields: Fields) -> None:
        self._memory = places = array("q")
        while fields.position < len(chunk.payload) and len(places) < 2 * _MAX_VECTORS:
            size = len(fields.raw())
            places.extend((chunk.offset + fields.position - size, size))

    def _take_piece(self, chunk: Chunk, fields: Fields) -> None:
        thread, number, interval, offset, instructions, exits = (fields.number() for _ in range(6))
        if not 0 < instructions <= _MAX_COUNT or offset > _MAX_COUNT:
            raise ValueError("impossible counts")
        place = chunk.offset + fields.position, len(chunk.payload) - fields.position
        self.pieces.append(
            Piece(thread, number, interval, offset, Part(instructions, 0, 0, 0, 0, exits, *place))
        )

    def _take_part(self, chunk: Chunk, fields: Fields) -> None:
        number, index, instructions, repeats, *marker, exits = (fields.number() for _ in range(8))
        if max(instructions, repeats) > _MAX_COUNT or marker[0] not in self.modules:
            raise ValueError("impossible counts")
        place = chunk.offset + fields.position, len(chunk.payload) - fields.position
        part = Part(instructions, repeats, marker[0], marker[1], marker[2], exits, *place, self._memory)
        self._memory = ()
        thread = self.threads.setdefault(number, Thread())
        if chunk.tag == b"SKIP":
            thread.skipped = part
        elif 0 <= len(thread.intervals) - index <= 1:
            # An interval that was written before a failed exec comes again, longer.
            thread.intervals[index:] = [part]
        else:
            raise ValueError("an interval is missing")

"""Replaces each instruction that asks the system or the machine by code that gives the recorded answer.

The answers lie in a log. A patch points the stack at it and pops them, which changes no flag.
"""

import re
import struct
from collections.abc import Callable
from typing import NamedTuple

from runshape.base.errors import RunshapeError
from runshape.simulation.checkpoints import x86
from runshape.simulation.checkpoints.course import Course
from runshape.simulation.checkpoints.description import KEPT, REPLAY_CURSOR
from runshape.simulation.checkpoints.imitation import Imitator
from runshape.simulation.checkpoints.memory import Memory
from runshape.simulation.checkpoints.patches import Cover, Patcher
from runshape.simulation.checkpoints.state import Event, State
from runshape.simulation.checkpoints.x86 import R11, RAX, RBX, RCX, RDI, RDX, RSI, RSP, Movable

_REPLAYED = re.compile(
    x86.PREFIXES + rb"\x0f(?:(?P<syscall>\x05)|(?P<cpuid>\xa2)|(?P<rdtsc>\x31)|(?P<rdtscp>\x01\xf9)"
    rb"|(?P<xgetbv>\x01\xd0)|(?P<rdrand>\xc7[\xf0-\xff]))"
)
_LOGGED = "syscall", "cpuid", "rdtsc", "rdtscp", "rdrand"
_LOW_HALF = (1 << 32) - 1
_SET_GS, _SET_FS = 0x1001, 0x1002
_CLEAR_FLAGS = 0x202

_POP_FLAGS, _WORD_SIZED = b"\x9d", b"\x66"
_RSP_TO_RSI, _RSI_TO_RSP, _COPY_WORDS = b"\x48\x89\xe6", b"\x48\x89\xf4", b"\xf3\x48\xa5"
_ARCH_PRCTL = [b"\xb8\x9e\0\0\0", b"\x0f\x05"]
_VALGRINDS_XCR0 = [b"\xb8\x07\0\0\0", b"\xba\0\0\0\0"]
_COPY = [x86.pop(RDI), _RSP_TO_RSI, _COPY_WORDS, _RSI_TO_RSP]
_COPY_INSTRUCTIONS = len(_COPY) + 3


class Site(NamedTuple):
    kind: str
    cover: Cover
    patch: int
    """Its address."""
    added: int
    """Instructions each time, apart from those that copy."""


class Replay:
    """Patches the memory when it is made."""

    def __init__(
        self, state: State, course: Course, memory: Memory, patcher: Patcher, is_exact: bool
    ) -> None:
        self._instructions, self._memory, self._patcher = course.instructions, memory, patcher
        self._imitator = Imitator(patcher, is_exact)
        kinds = {address: kind for address, code in course.instructions.items() if (kind := self._kind(code))}
        self._moves_storage = _sites_that_move_storage(state)
        self.sites = {address: self._patch(address, kind, kinds) for address, kind in sorted(kinds.items())}
        self._rows: list[bytes] = []
        self._copies: list[int] = []
        events = iter(state.events)
        for event in events:
            self._log(event, events.__next__)

    def log(self, counts: dict[int, int]) -> bytes:
        """For a run from the window's opening that executes each address so often."""
        return b"".join(self._rows[: self._events(counts)])

    def added(self, counts: dict[int, int]) -> int:
        """The instructions that the patches add to such a run."""
        fixed = sum(site.added * counts.get(address, 0) for address, site in self.sites.items())
        return fixed + _COPY_INSTRUCTIONS * sum(self._copies[: self._events(counts)])

    def _events(self, counts: dict[int, int]) -> int:
        logged = (address for address, site in self.sites.items() if site.kind in _LOGGED)
        return sum(counts.get(address, 0) for address in logged)

    def _kind(self, instruction: bytes) -> str | None:
        found = _REPLAYED.match(instruction)
        return found.lastgroup if found else self._imitator.name_of(instruction)

    def _patch(self, address: int, kind: str, others: dict[int, str]) -> Site:
        cover = self._patcher.cover(address, keep=others)
        if cover is None:
            raise RunshapeError(f"the code around the {kind} at {address:#x} leaves no room to replay it")
        code = self._code(address, kind)
        patch = self._patcher.place(address, [*code, *cover.rest])
        self._patcher.apply(cover, patch)
        return Site(kind, cover, patch, len(code) - 1 + cover.added_instructions)

    def _code(self, address: int, kind: str) -> list[bytes | Movable]:
        """An item for each instruction that always runs."""
        if kind == "xgetbv":
            return [*_VALGRINDS_XCR0]
        if kind not in _LOGGED:
            return self._imitator.code(address, self._instructions[address])
        enter = x86.store(RSP, KEPT[0]), x86.load(RSP, REPLAY_CURSOR)
        leave = x86.store(RSP, REPLAY_CURSOR), x86.load(RSP, KEPT[0])
        return [*enter, *self._pops(address, kind), *leave]

    def _pops(self, address: int, kind: str) -> list[bytes]:
        if kind == "rdrand":
            code = self._instructions[address]
            register = code[-1] & 7 | (_rex(code) & 1) << 3
            return [(_WORD_SIZED if _random_bytes(code) == 2 else b"") + x86.pop(register), _POP_FLAGS]
        if kind != "syscall":
            registers = {"cpuid": (RAX, RBX, RCX, RDX), "rdtscp": (RAX, RBX, RCX, RDX), "rdtsc": (RAX, RDX)}
            return [x86.pop(each) for each in registers[kind]]
        copy = b"".join(_COPY)
        loop = x86.skip_if_rcx_is_zero(len(copy) + 2) + copy + x86.skip(-len(copy) - 5)
        storage = [x86.pop(RDI), x86.pop(RSI), *_ARCH_PRCTL] * 2 if address in self._moves_storage else []
        return [
            *(x86.store(RSI, KEPT[1]), x86.store(RDI, KEPT[2])),
            *(x86.pop(RCX), loop, *storage),
            *map(x86.pop, (RAX, RCX, R11)),
            *(x86.load(RSI, KEPT[1]), x86.load(RDI, KEPT[2])),
        ]

    def _log(self, event: Event, next_event: Callable[[], Event]) -> None:
        kind, first, pieces = self.sites[event.address].kind, event.values[0], []
        if event.call:
            pieces = list(self._memory.written_by(event.call))
            row = b"".join(_words(len(data) // 8, address) + data for address, data in pieces) + _words(0)
            if event.address in self._moves_storage:
                row += _words(_SET_FS, event.values[3], _SET_GS, event.values[4])
            row += _words(*event.values[:3])
        elif kind == "rdtsc":
            row = _words(first & _LOW_HALF, first >> 32)
        elif kind == "rdrand":
            # Valgrind draws 32 bits at a time, with the carry above them.
            size_bytes = _random_bytes(self._instructions[event.address])
            second = next_event().values[0] if size_bytes == 8 else first & ~_LOW_HALF
            carry = (first & second) >> 32 & 1
            value = _words(carry * (first & _LOW_HALF | (second & _LOW_HALF) << 32))
            row = (value[:2] if size_bytes == 2 else value) + _words(_CLEAR_FLAGS | carry)
        else:
            row = _words(*event.values)
        self._rows.append(row)
        self._copies.append(len(pieces))


def _sites_that_move_storage(state: State) -> set[int]:
    """The system calls that set the thread's `fs` or `gs`. Those must still be made."""
    sites, bases = set(), (state.first.fs, state.first.gs)
    for event in state.events:
        if event.call and (event.values[3], event.values[4]) != bases:
            sites.add(event.address)
            bases = event.values[3], event.values[4]
    return sites


def _rex(rdrand: bytes) -> int:
    return rdrand[-4] if len(rdrand) > 3 and rdrand[-4] >> 4 == 4 else 0


def _random_bytes(rdrand: bytes) -> int:
    return 8 if _rex(rdrand) & 8 else 2 if _WORD_SIZED in rdrand[:-3] else 4


def _words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)

"""A window's state, from the records that native/recorder/cutter/records.h describes."""

import signal
import struct
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from runshape.base.errors import RunshapeError
from runshape.simulation.cutting.log import Logged

_HEADER = struct.Struct("4Q")
_REGISTERS = struct.Struct("512s512s20Q")


class _Kind(IntEnum):
    OPENING = 1
    PAGE = 2
    CALL_RESULT = 3
    CALL_WRITE = 4
    ANSWER = 5
    ENDING = 6
    STOP = 7
    USED_PAGE = 8
    FINAL_PAGE = 9
    OTHER_THREAD = 10
    SIGNAL = 11


class Registers(NamedTuple):
    fxsave: bytes
    vectors: bytes
    """Sixteen of 32 bytes."""
    general: tuple[int, ...]
    """In the order of the encoding: rax, rcx, rdx, rbx, rsp and so on."""
    flags: int
    rip: int
    fs: int
    gs: int


class Event(NamedTuple):
    """A system call, or what the machine answered to an instruction."""

    address: int
    values: tuple[int, ...]
    call: int | None
    """A system call's number in the window, from 1."""


class Write(NamedTuple):
    """What a system call did to memory, within one page."""

    call: int
    address: int
    data: bytes


@dataclass
class Ending:
    stops: dict[int, Registers] = field(default_factory=dict)
    """By position. The checkpoint may end at any of them."""
    used: dict[int, int] = field(default_factory=dict)
    """By a page's address, a bit for each line that was loaded or stored."""
    final: dict[int, tuple[int, bytes]] = field(default_factory=dict)
    """A bit for each stored line that is the same at every stop, and the page."""


@dataclass
class State:
    first: Registers
    stack: range
    pages: dict[int, bytes] = field(default_factory=dict)
    """Each as it was when it was first touched."""
    events: list[Event] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    ending: Ending = field(default_factory=Ending)


def read_state(logged: Logged) -> State:
    state, calls = None, 0
    for chunk in logged.states():
        offset = 0
        while offset < len(chunk):
            kind, first, second, size = _HEADER.unpack_from(chunk, offset)
            offset += _HEADER.size + size
            data = chunk[offset - size : offset]
            if state is None:
                state = State(_registers(data), range(first, second))
            elif kind == _Kind.CALL_RESULT:
                calls += 1
                state.events.append(Event(first, struct.unpack("5Q", data), calls))
            else:
                _take(state, _Kind(kind), first, second, data)
    if state is None or not state.ending.stops:
        raise RunshapeError("a signal kills the program, and a checkpoint cannot replay signals")
    return state


def _take(state: State, kind: _Kind, first: int, second: int, data: bytes) -> None:
    match kind:
        case _Kind.PAGE:
            state.pages[first] = data
        case _Kind.CALL_WRITE:
            state.writes.append(Write(second, first, data))
        case _Kind.ANSWER:
            state.events.append(Event(first, struct.unpack("4Q", data), None))
        case _Kind.ENDING:
            state.ending = Ending()
        case _Kind.STOP:
            state.ending.stops[first] = _registers(data)
        case _Kind.USED_PAGE:
            state.ending.used[first] = second
        case _Kind.FINAL_PAGE:
            state.ending.final[first] = second, data
        case _Kind.OTHER_THREAD:
            raise RunshapeError("another thread runs, and a checkpoint holds only one")
        case _Kind.SIGNAL:
            raise RunshapeError(
                f"the program handles {_signal_name(first)}, and a checkpoint cannot replay signals"
            )


def _registers(data: bytes) -> Registers:
    fxsave, vectors, *words = _REGISTERS.unpack(data)
    return Registers(fxsave, vectors, tuple(words[:16]), *words[16:])


def _signal_name(number: int) -> str:
    with suppress(ValueError):
        return signal.Signals(number).name
    return "a signal"

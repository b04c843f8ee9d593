"""What a traced build says of its code, and what its runs measured. A stored trace holds these numbers."""

from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runshape.loops.result.loops import LoopId


class Kind(IntEnum):
    """Of an operation. The first `COUNTED_KINDS` are instructions; the others only say where values flow."""

    LOAD = 0
    STORE = 1
    ADDRESS = 2
    INTEGER_ADD = 3
    INTEGER_MULTIPLY = 4
    INTEGER_DIVIDE = 5
    LOGIC = 6
    COMPARE = 7
    SELECT = 8
    CONVERT = 9
    FLOAT_ADD = 10
    FLOAT_MULTIPLY = 11
    FLOAT_DIVIDE = 12
    MATH = 13
    BRANCH = 14
    CALL = 15
    COPY = 16
    MERGE = 17
    """A value that depends on the way that was taken to it."""
    CARRY = 18
    """A value from the iteration before, which is no induction variable."""
    ARGUMENT = 19
    RETURN = 20
    RESULT = 21
    BULK_LOAD = 22
    BULK_STORE = 23


COUNTED_KINDS = 16
KIND_NAMES = tuple(kind.name.lower() for kind in Kind)[:COUNTED_KINDS]
_SLOW = {Kind.LOAD: 3, Kind.STORE: 3, Kind.INTEGER_DIVIDE: 10, Kind.FLOAT_DIVIDE: 10, Kind.MATH: 20}
CPU_CYCLES = tuple(_SLOW.get(kind, int(kind < COUNTED_KINDS)) for kind in Kind)
"""The in-order CPU of "Peruse and Profit". It names no cost for `exp`, `sin` and the like; 20 is ours."""

RUN_EVENT, PASS_EVENT, NESTED_EVENT, UNTRACED_EVENT = (tag << 56 for tag in (0xFF, 0xFE, 0xFD, 0xFC))
"""The tags of a sample's events. Any smaller event is an address, or the size of a bulk access."""
DEPENDENCE_KINDS = ("RAW", "WAR", "WAW")

ATOMIC, PER_THREAD, GLOBAL, FOLD = "atomic", "per-thread", "global", "fold"
"""Traits of a site. `GLOBAL` is a variable or stream that it names itself; `FOLD` comes with an operator."""
FOLLOWED, HAZARD = "FOLLOWED", "HAZARD"
"""In place of an effect: a call whose reads and writes were all traced, and what `Traits.hazard` found."""


class Operation(NamedTuple):
    kind: int
    result: int
    """Values are numbered within their function. -1 is a constant, or no value."""
    operands: tuple[int, ...]
    detail: int = 0
    """An access's site, an argument's position, 1 for a branch out of a loop, or else a number that
    operations share if they can be regrouped."""


class Place(NamedTuple):
    file: str
    line: int


class Site(NamedTuple):
    """An access or a call."""

    names: tuple[str, ...]
    """Of the variable as each of `places` knows it, or only of the function called."""
    places: tuple[Place, ...]
    """Its own line, and then those of the calls through which it was inlined."""
    size_bytes: int = 0
    effect: str = ""
    """Of a call: the name of its `Effect`."""
    traits: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.names[-1]


class LoopSite(NamedTuple):
    """One copy of a source loop."""

    id: LoopId
    callers: tuple[Place, ...]
    """The calls through which it was inlined."""


Run = tuple[Operation, ...]
"""Code that runs straight through: a block, or its part between calls."""
Point = Run | Site | LoopSite


@dataclass(frozen=True, eq=False)
class FunctionCode:
    points: tuple[Point, ...]
    digests: dict[str, str]
    """Of each source file that it names, when it was compiled."""
    notes_hazards: bool
    """False if it was built by a release whose traces do not show all that callees did."""


@dataclass(frozen=True)
class Sample:
    """The first events of one entry of a loop, without those of the loops inside it."""

    events: NDArray[np.uint64]
    passes: int
    """How often the whole entry went back to the loop's header."""
    code: dict[int, tuple[FunctionCode, int]]
    """By each point of its process: its function, and its position there."""


@dataclass(eq=False)
class LoopRecord:
    """Totals over all threads and processes. Work includes that of callees and inner loops."""

    entries: int = 0
    iterations: int = 0
    most_iterations: int = 0
    cpu_cycles: int = 0
    own_cpu_cycles: int = 0
    """Without the loops inside it."""
    bytes_in: int = 0
    bytes_out: int = 0
    is_too_deep: bool = False
    """It ran so deep in recursion that a write after a read may have been missed."""
    may_hide_hazards: bool = False
    """Some of its process's code does not note them."""
    instructions: Counter[str] = field(default_factory=Counter)
    dependences: set[tuple[str, Site, Site]] = field(default_factory=set)
    """The kind, the access in the earlier iteration, and that in the later."""
    untraced_calls: set[Site] = field(default_factory=set)
    repeated_calls: set[Site] = field(default_factory=set)
    """Those of `untraced_calls` that two iterations of one entry made."""
    inner_cpu_cycles: Counter[LoopSite] = field(default_factory=Counter)
    """Of each loop that ran directly inside it."""
    windows: list[tuple[int, tuple[Sample, ...]]] = field(default_factory=list)
    """The samples of the few threads that spent most in it, each with its `own_cpu_cycles`."""


@dataclass(eq=False)
class Trace:
    processes: int = 0
    cpu_cycles: int = 0
    loops: dict[LoopSite, LoopRecord] = field(default_factory=dict)
    untraced_ns: Counter[str] = field(default_factory=Counter)
    """Wall time in each function that is not traced."""
    digests: dict[str, set[str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

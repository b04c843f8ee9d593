"""The code that a process executed, and exact counts over it."""

from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from runshape.base.arrays import Flags, Integers


class EdgeKind(IntEnum):
    """How control moved. The numbers are those of the recording format."""

    FALL = 0
    TAKEN = 1
    NOT_TAKEN = 2
    JUMP = 3
    INDIRECT_JUMP = 4
    CALL = 5
    INDIRECT_CALL = 6
    RETURN = 7
    SYSCALL = 8
    REPEAT = 9
    """A `rep` instruction went round again."""
    FAULT = 10
    """The target instruction faulted."""
    ARRIVE = 11
    """The kernel sent the thread to the target: at its start, into a signal handler, or back from one."""
    DEPART = 12
    """The kernel took the thread away just before the target."""


@dataclass(frozen=True)
class Module:
    """An executable or shared library. Generated code has one with an empty path."""

    path: str
    build_id: str

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2] or "generated code"


@dataclass(frozen=True)
class Function:
    module: Module
    address: int | None
    """At link time. None stands for all of the module's code that no known function holds."""
    symbol: str
    demangled: str

    @property
    def name(self) -> str:
        """Its symbol, demangled; for a stripped function, its module and address."""
        if self.address is None:
            return f"[{self.module.name}]"
        return self.demangled or self.symbol or f"{self.module.name}+{self.address:#x}"


@dataclass(frozen=True)
class BasicBlocks:
    """Runs of instructions that were only entered at the top, numbered by first execution."""

    modules: tuple[Module, ...]
    functions: tuple[Function, ...]
    module: "Integers"
    function: "Integers"
    address: "Integers"
    """At link time, except in generated code, where several versions may share one."""
    size_bytes: "Integers"
    instructions: "Integers"
    first_instruction: "Integers"
    """Instruction i is `code[instruction_offsets[i]:instruction_offsets[i + 1]]`."""
    instruction_offsets: "Integers"
    code: bytes

    def __len__(self) -> int:
        return len(self.address)


@dataclass(frozen=True)
class Exits:
    """The ways out of superblocks, in the order in which the file defines them."""

    instructions: "Integers"
    kind: "Integers"
    target_module: "Integers"
    target_address: "Integers"
    waits: "Flags"
    """Whether it spins, or is in a library for threads or MPI. The others are work."""
    path_offsets: "Integers"
    """Exit i ran the basic blocks `path_blocks[path_offsets[i]:path_offsets[i + 1]]`, in that order."""
    path_blocks: "Integers"

    def __len__(self) -> int:
        return len(self.kind)

    @property
    def last_block(self) -> "Integers":
        """The block that each exit leaves from, or -1 if it completed no instruction."""
        import numpy as np

        ends = self.path_offsets[1:]
        return np.where(ends > self.path_offsets[:-1], np.append(self.path_blocks, -1)[ends - 1], -1)


@dataclass(frozen=True)
class ExactCounts:
    """How often one thread ran each block and edge.

    Over a whole run, the edges into an address, less those of kind DEPART, add up to the count of the
    block there, and so do the edges out of that block.
    """

    blocks: BasicBlocks
    block_counts: "Integers"
    edge_source: "Integers"
    """A block; -1 for ARRIVE and DEPART."""
    edge_kind: "Integers"
    edge_target_module: "Integers"
    edge_target_address: "Integers"
    edge_counts: "Integers"


@dataclass(frozen=True)
class Marker:
    """A moment of a run that another tool can find again, even if its instruction counts differ."""

    module: str
    """A path; empty for generated code."""
    address: int
    """At link time."""
    count: int
    """Which execution of that address by this thread it is, from 1."""
    offset: int
    """Instructions between the interval's boundary and the marker, which follows it."""


@dataclass(frozen=True)
class GlobalMarker:
    """A moment of a process that names the same work under any schedule of its threads."""

    module: str
    """A path; empty for generated code."""
    address: int
    """At link time."""
    count: int
    """Which execution of that address it is, by all threads together, from 1."""

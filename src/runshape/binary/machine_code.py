"""Functions as a binary holds them: instructions, their control-flow graphs and their source lines."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Flags, Integers
from runshape.base.flow import Graphs


class Kind(IntEnum):
    """What an instruction does. Those from BRANCH on end a block."""

    PLAIN = 0
    PADDING = 1
    LOAD = 2
    STORE = 3
    SLOW = 4
    """Takes tens of cycles or more: a divide, an atomic, a string instruction or a system call."""
    CALL = 5
    INDIRECT_CALL = 6
    BRANCH = 7
    JUMP = 8
    INDIRECT_JUMP = 9
    RETURN = 10
    TRAP = 11


class AddressIndex:
    """Finds addresses among distinct ones that are in any order."""

    def __init__(self, addresses: Integers) -> None:
        self._order = np.append(np.argsort(addresses, kind="stable"), -1)
        self._sorted = np.append(addresses[self._order[:-1]], -1)

    def find(self, addresses: Integers) -> Integers:
        """The place of each, or -1."""
        at = np.searchsorted(self._sorted[:-1], addresses)
        return np.where(self._sorted[at] == addresses, self._order[at], -1)


@dataclass(frozen=True)
class Instructions:
    """Columns are narrow, and texts are shared, since a large program has millions."""

    address: Integers
    """At link time."""
    size_bytes: NDArray[np.int8]
    kind: NDArray[np.int8]
    target: Integers
    """Of a direct call or jump, or -1."""
    opcode: NDArray[np.int16]
    text: NDArray[np.int32]
    """Its place in `texts`."""
    texts: NDArray[np.bytes_]
    """The start of the text of operands. It is "#" where there is a `target`."""

    def __len__(self) -> int:
        return len(self.address)

    def __getitem__(self, rows: NDArray[Any] | slice) -> "Instructions":
        return Instructions(*[*(column[rows] for column in self._columns()), self.texts])

    def _columns(self) -> tuple[NDArray[Any], ...]:
        return self.address, self.size_bytes, self.kind, self.target, self.opcode, self.text

    @staticmethod
    def joined(parts: list["Instructions"]) -> "Instructions":
        firsts = accumulate((len(part.texts) for part in parts), initial=0)
        shifted = [replace(part, text=part.text + first) for part, first in zip(parts, firsts, strict=False)]
        columns = zip(*((*part._columns(), part.texts) for part in shifted), strict=True)
        return Instructions(*map(np.concatenate, columns))

    @cached_property
    def operands(self) -> NDArray[np.bytes_]:
        """For a few instructions, such as one function's."""
        return self.texts[self.text]

    @cached_property
    def index(self) -> AddressIndex:
        return AddressIndex(self.address)


@dataclass(frozen=True)
class MachineCode:
    """Some functions of one binary, without the code that their entries cannot reach."""

    names: tuple[str, ...]
    """Each function's symbol."""
    graphs: Graphs
    instructions: Instructions
    """In the order of their blocks."""
    instruction_offsets: Integers
    """Where each block's instructions start."""

    @cached_property
    def block(self) -> Integers:
        """Of each instruction."""
        return np.repeat(np.arange(self.graphs.size), self.block_instructions)

    @cached_property
    def block_instructions(self) -> Integers:
        return np.diff(self.instruction_offsets)

    @cached_property
    def block_address(self) -> Integers:
        return self.instructions.address[self.instruction_offsets[:-1]]

    @cached_property
    def last_instruction(self) -> Integers:
        return self.instruction_offsets[1:] - 1

    @cached_property
    def block_size_bytes(self) -> Integers:
        last = self.last_instruction
        return self.instructions.address[last] + self.instructions.size_bytes[last] - self.block_address


@dataclass(frozen=True)
class Calls:
    """How often instructions called, or jumped to, the entries of functions."""

    instruction: Integers
    target: Integers
    count: Integers


@dataclass(frozen=True)
class SourceLines:
    """Where instructions came from. A scope is a function, or one inlined call of a function."""

    line: Integers
    discriminator: Integers
    scope: Integers
    """The innermost of each instruction, or -1."""
    scope_parent: Integers
    """An earlier scope, or -1 for a function that is not inlined."""
    scope_call_line: Integers
    scope_call_discriminator: Integers
    scope_line: Integers
    """Where the function is defined, or 0."""
    scope_name: tuple[str, ...]
    """The linkage name, or else the plain one."""
    scope_has_linkage_name: Flags

"""Machine code with counts, and how a compiler tells where in the source an instruction is."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from runshape.base.arrays import Flags, Integers
from runshape.binary.debug_info.located import roots
from runshape.binary.debug_info.origins import Compiler, Declaration, Origins
from runshape.binary.machine_code import Calls, MachineCode


class Discriminators(NamedTuple):
    base: Integers
    """What the compiler looks up."""
    factor: Integers
    """How many times unrolling or vectorising repeated the code."""
    copy: Integers
    """Tells apart copies of the code, whose counts add up."""


def no_discriminators(packed: Integers) -> Discriminators:
    return Discriminators(np.zeros_like(packed), np.ones_like(packed), np.zeros_like(packed))


@dataclass(frozen=True)
class Dialect:
    """How a compiler finds code in a profile."""

    discriminators: Callable[[Compiler, Integers], Discriminators]
    """From those that a compiler put into the debug information."""
    function_name: Callable[[str], str]
    """From a symbol."""
    inlined_name: Callable[[Declaration], str]
    numbers_calls: bool = False
    """Whether discriminators tell calls apart. If so a call's count stands, as other code may be hoisted."""


@dataclass(frozen=True)
class CountedCode:
    code: MachineCode
    origins: Origins
    block_counts: Integers
    call_counts: Integers
    """Of each function."""
    calls: Calls
    callee_name: Callable[[int], str | None]

    @cached_property
    def counts(self) -> Integers:
        """Of each instruction."""
        return self.block_counts[self.code.block]

    @cached_property
    def in_described_function(self) -> Flags:
        """For each instruction, whether the debug information says on which line its function starts."""
        lines = self.origins.lines
        return np.append(lines.scope_line, 0)[roots(lines.scope_parent)[lines.scope]] > 0


def unpacked_discriminators(
    dialect: Dialect, origins: Origins, scope: Integers, packed: Integers
) -> Discriminators:
    numbers: dict[Compiler, int] = {}
    by_scope = [numbers.setdefault(each.compiler, len(numbers)) for each in origins.declarations]
    whose, unpacked = np.array([*by_scope, -1])[scope], np.array(no_discriminators(packed))
    for compiler, number in numbers.items():
        unpacked[:, whose == number] = dialect.discriminators(compiler, packed[whose == number])
    return Discriminators(*unpacked)


def locations(line: Integers, function_line: Integers, discriminator: Integers) -> Integers:
    """A line above its function's, as from a macro or #line, wraps round just as it does in the compiler."""
    return (line - function_line & 0xFFFF) << 16 | discriminator & 0xFFFF

"""Where a processor differs from Valgrind's, and what a checkpoint does about that."""

import re
from collections.abc import Iterable

from runshape.simulation.checkpoints.state import Registers
from runshape.simulation.checkpoints.x86 import PREFIXES, RCX, RSP

_IN_MEMORY = rb"[\x00-\xbf]"
_KINDS = re.compile(
    PREFIXES + rb"(?:(?P<avx>[\xc4\xc5](?!\xf8\xae))|(?P<x87>[\xd8-\xdf])|(?P<flags>\x9c)"
    rb"|(?P<control>(?:\x0f|\xc5\xf8)\xae" + _IN_MEMORY + rb"))"
)
_SYSCALL = b"\x0f\x05"
_RED_ZONE_BYTES = 128
_XMM_OFFSET = 160
_X87_DOUBLE_PRECISION = 2
_ROUNDING = {0x1F80: 0x6000, 0x037F: 0x0C00}
"""Valgrind's control words of SSE and x87, and the bits in which they vary."""


class Hardware:
    """What a window's instructions need."""

    def __init__(self, instructions: Iterable[bytes]) -> None:
        kinds = {found.lastgroup for code in set(instructions) if (found := _KINDS.match(code))}
        self.uses_avx, self.uses_x87 = "avx" in kinds, "x87" in kinds
        self.saves_state = bool(kinds - {"avx"})
        """Such as sticky exception flags, which Valgrind does not keep."""

    def starting(self, registers: Registers, is_exact: bool) -> Registers:
        """Valgrind computes in 64 bits where x87 has 80, so an exact checkpoint rounds to as many."""
        fxsave = bytearray(registers.fxsave)
        if is_exact:
            fxsave[1] = fxsave[1] & ~3 | _X87_DOUBLE_PRECISION
        for i in range(16):
            fxsave[_XMM_OFFSET + 16 * i : _XMM_OFFSET + 16 * (i + 1)] = registers.vectors[
                32 * i : 32 * i + 16
            ]
        return registers._replace(fxsave=bytes(fxsave))

    def loads_upper_halves(self, first: Registers) -> bool:
        """Even zeros there slow SSE code down on some processors, so they are loaded only if need be."""
        return self.uses_avx and any(any(first.vectors[32 * i + 16 : 32 * i + 32]) for i in range(16))

    def ignored_registers(self, last: Registers, next_instruction: bytes) -> int:
        """A bit for each that holds a control word. At a system call, Valgrind has already changed rcx."""
        return (next_instruction == _SYSCALL) << RCX | sum(
            1 << number
            for number, value in enumerate(last.general)
            if self.saves_state and any(value & ~varying == word for word, varying in _ROUNDING.items())
        )

    def ignored_stack(self, stack: range, last: Registers) -> range:
        """Saved state stays behind in the holes of later frames, so then all of the stack is left out."""
        pointer = last.general[RSP]
        if self.saves_state or pointer not in stack:
            return range(stack.start & -4096, stack.stop + -stack.stop % 8)
        return range(stack.start & -4096, (pointer - _RED_ZONE_BYTES) & -8)

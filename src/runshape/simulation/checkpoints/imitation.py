"""Makes the instructions that save or set the processor's state do what they did under Valgrind.

The loader saves that state on the stack whenever it binds a function. What differs would stay behind there,
and reach the registers once a string function reads past the end of its text.
"""

import re
import struct
from functools import cached_property

from runshape.simulation.checkpoints import x86
from runshape.simulation.checkpoints.description import KEPT
from runshape.simulation.checkpoints.patches import Patcher
from runshape.simulation.checkpoints.x86 import RAX, RCX, Movable, Mover

_PARTS = re.compile(rb"([\x40-\x4f]?)(\x0f\xae|\xc5\xf8\xae|\xd9)([\x00-\xbf])(.*)", re.DOTALL)
_NAMES = {
    (0xAE, 0): "fxsave",
    (0xAE, 3): "stmxcsr",
    (0xAE, 4): "xsave",
    (0xAE, 5): "xrstor",
    (0xD9, 5): "fldcw",
    (0xD9, 7): "fnstcw",
}
"""By the last byte of the opcode, and the middle bits of the ModRM byte."""
_CONTROLS = "stmxcsr", "fldcw", "fnstcw"

# These address the operand by rcx.
_WIDEN_AL, _LOAD_SECOND_BYTE, _LOOK_UP_EAX = b"\x0f\xb6\xc0", b"\x0f\xb6\x41\x01", b"\x0f\xb6\x80"
_AL_TO_AH, _MASK_X87_EXCEPTIONS, _LOAD_X87_CONTROL = b"\x88\xc4", b"\xb0\x7f", b"\xd9\x2c\x25"
_EAX_PLUS_ONE, _STORE_SECOND_BYTE = b"\x8d\x40\x01", b"\x88\x41\x01"
_CLEAR_LAST_X87_OPCODE = b"\x66\xc7\x41\x06\0\0"
_X87_REGISTERS, _LAST_X87_INSTRUCTION, _MXCSR = range(32, 160, 16), (8, 16), 24


class Imitator:
    """`is_exact` takes in the control words, which hot code uses, and keeps x87 to 64 bits."""

    def __init__(self, patcher: Patcher, is_exact: bool) -> None:
        self._patcher, self._is_exact, self._mover = patcher, is_exact, Mover()

    def name_of(self, instruction: bytes) -> str | None:
        """If it is to be patched."""
        found = _PARTS.fullmatch(instruction)
        name = _NAMES.get((found[2][-1], found[3][0] >> 3 & 7)) if found else None
        return name if self._is_exact or name not in _CONTROLS else None

    def code(self, address: int, instruction: bytes) -> list[bytes | Movable]:
        """An item for each instruction of the patch. It changes no flag."""
        found = _PARTS.fullmatch(instruction)
        assert found
        rex, modrm = (found[1] or b"\0")[0], found[3][0]
        lea = bytes([0x48 | rex & 3, 0x8D, modrm & 0xC7 | RCX << 3]) + found[4]
        own = (b"\x48" if rex & 8 else b"") + found[2] + bytes([modrm & 0x38 | RCX])
        moved = self._mover.movable(address + len(instruction) - len(lea), lea) or lea
        return [
            x86.store(RCX, KEPT[0]),
            moved,
            *self._body(self.name_of(instruction), own),
            x86.load(RCX, KEPT[0]),
        ]

    def _body(self, name: str | None, own: bytes) -> list[bytes]:
        # Valgrind keeps no exception flags, and has the mask of a processor without later features.
        plain_mxcsr = _clear_exceptions(_MXCSR), struct.pack("<3BI", 0xC7, 0x41, _MXCSR + 4, 0xFFFF)
        match name:
            case "fxsave":
                # QEMU and gem5 leave the padding of each x87 register as it was.
                padding = (_clear(each + 8) for each in _X87_REGISTERS)
                return [
                    *padding,
                    own,
                    *map(_clear, _LAST_X87_INSTRUCTION),
                    _CLEAR_LAST_X87_OPCODE,
                    *plain_mxcsr,
                ]
            case "xsave" | "xrstor":
                # The program made room only for the registers that Valgrind has: x87, SSE and AVX.
                limited = _using_rax(_WIDEN_AL, _LOOK_UP_EAX + self._low_three_bits, own)
                return [*limited, *(plain_mxcsr if name == "xsave" else ())]
            case "stmxcsr":
                return [own, _clear_exceptions(0)]
            case "fnstcw":
                # One more than double precision is the full one, which Valgrind claims.
                return [own, *_using_rax(_LOAD_SECOND_BYTE, _EAX_PLUS_ONE, _STORE_SECOND_BYTE)]
            case _:
                control = _LOOK_UP_EAX + self._double_precision, _AL_TO_AH, _MASK_X87_EXCEPTIONS
                load = x86.store(RAX, KEPT[2]), _LOAD_X87_CONTROL + struct.pack("<I", KEPT[2])
                return _using_rax(_LOAD_SECOND_BYTE, *control, *load)

    @cached_property
    def _low_three_bits(self) -> bytes:
        return self._table(bytes(each & 7 for each in range(256)))

    @cached_property
    def _double_precision(self) -> bytes:
        """The upper byte of an x87 control word, with its rounding kept."""
        return self._table(bytes(each & 0xC | 2 for each in range(256)))

    def _table(self, data: bytes) -> bytes:
        """Its address."""
        return struct.pack("<I", self._patcher.place(0, [data]))


def _using_rax(*code: bytes) -> list[bytes]:
    return [x86.store(RAX, KEPT[1]), *code, x86.load(RAX, KEPT[1])]


def _clear(offset: int) -> bytes:
    return b"\x48\xc7\x81" + struct.pack("<II", offset, 0)


def _clear_exceptions(offset: int) -> bytes:
    return bytes([0xC6, 0x41, offset, 0x80])

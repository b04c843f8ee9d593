"""Makes the instructions that save the processor's state write what they wrote under Valgrind.

The loader saves that state on the stack whenever it binds a function. What differs would stay behind there,
and reach the registers once a string function reads past the end of its text.
"""

import re
import struct

from runshape.simulation.checkpoints import x86
from runshape.simulation.checkpoints.description import KEPT, LOW_THREE_BITS
from runshape.simulation.checkpoints.x86 import RAX, RCX, Movable, Mover

_FXSAVE, _XSAVE = 0, 4
"""As the middle bits of the ModRM byte name them. The third is xrstor."""
OPCODES = rb"\xae[\x00-\x07\x40-\x47\x80-\x87\x20-\x2f\x60-\x6f\xa0-\xaf]"
"""After 0x0f."""
_PARTS = re.compile(rb".*?([\x40-\x4f]?)\x0f\xae(.)(.*)", re.DOTALL)

_WIDEN_AL, _LOOK_UP_EAX = b"\x0f\xb6\xc0", b"\x0f\xb6\x80"
_CLEAR_LAST_X87_OPCODE = b"\x66\xc7\x41\x06\0\0"
_X87_REGISTERS, _LAST_X87_INSTRUCTION, _MXCSR = range(32, 160, 16), (8, 16), 24


def saving_code(end: int, instruction: bytes) -> list[bytes | Movable]:
    """For the instruction that ends at this address. An item for each of the patch's own."""
    found = _PARTS.fullmatch(instruction)
    assert found
    rex, operation = (found[1] or b"\x40")[0], found[2][0] >> 3 & 7
    lea = bytes([0x48 | rex & 3, 0x8D, found[2][0] & 0xC7 | RCX << 3]) + found[3]
    own = bytes([rex & 0x48, 0x0F, 0xAE, operation << 3 | RCX])
    if operation == _FXSAVE:
        # QEMU and gem5 leave the padding of each x87 register as it was.
        body = [*(_clear(each + 8) for each in _X87_REGISTERS), own, *map(_clear, _LAST_X87_INSTRUCTION)]
        body.append(_CLEAR_LAST_X87_OPCODE)
    else:
        # The program made room only for the registers that Valgrind has: x87, SSE and AVX.
        limit = _WIDEN_AL, _LOOK_UP_EAX + struct.pack("<I", LOW_THREE_BITS)
        body = [x86.store(RAX, KEPT[1]), *limit, own, x86.load(RAX, KEPT[1])]
    if operation in (_FXSAVE, _XSAVE):
        # No exception flags, and the mask of a processor without later features.
        body += (
            struct.pack("<4B", 0xC6, 0x41, _MXCSR, 0x80),
            struct.pack("<3BI", 0xC7, 0x41, _MXCSR + 4, 0xFFFF),
        )
    return [
        x86.store(RCX, KEPT[0]),
        Mover().movable(end - len(lea), lea) or lea,
        *body,
        x86.load(RCX, KEPT[0]),
    ]


def _clear(offset: int) -> bytes:
    """The word at this offset from rcx."""
    return b"\x48\xc7\x81" + struct.pack("<II", offset, 0)

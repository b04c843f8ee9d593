"""The few instructions that patches are made of, and the moving of the program's own."""

import re
import struct
from collections.abc import Iterable
from typing import NamedTuple

from runshape.binary.disassembly import capstone_engine

RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI = range(8)
R11 = 11
JUMP_BYTES, SHORT_JUMP_BYTES = 5, 2

PREFIXES = rb"[\x26\x2e\x36\x3e\x64-\x67\xf0\xf2\xf3]*[\x40-\x4f]?"
_CONDITIONAL = re.compile(rb"[\x2e\x3e\xf2]?(?:([\x70-\x7f])(.)|\x0f([\x80-\x8f])(....))", re.DOTALL)
_DIRECT = re.compile(rb"\xf2?(?:\xeb(.)|\xe9(....))", re.DOTALL)
_SETS_FLAGS = re.compile("add|sub|cmp|test|and|or|xor|neg")
_LEAVES_FLAGS_UNREAD = re.compile(
    "v?mov.*|lea|nop|endbr64|push|pop|inc|dec|imul|not|sh[lr]|sar|ro[lr]|cdqe|v?cvt.*|v?(add|sub|mul|div)[ps][sd]"
    "|v?p(add|sub|mul|and|or|xor|cmpeq|shuf|mov|unpck).*|vfn?m(add|sub).*"
)
_FARTHEST_BYTES = 1 << 30
"""Half of what a distance can hold, which leaves the rest for the move."""


class Movable(NamedTuple):
    """An instruction that does the same at any address, once its distance is made right."""

    head: bytes
    target: int | None = None
    """If there is one, four bytes of the distance to it follow the head."""
    tail: bytes = b""
    branches: bool = False
    is_indirect: bool = False

    @property
    def size_bytes(self) -> int:
        return len(self.head) + (0 if self.target is None else 4) + len(self.tail)

    def at(self, address: int) -> bytes:
        if self.target is None:
            return self.head
        return self.head + struct.pack("<i", self.target - address - self.size_bytes) + self.tail


class Mover:
    def __init__(self) -> None:
        self._engine = capstone_engine("x86_64")
        self._engine.detail = True

    def movable(self, address: int, code: bytes) -> Movable | None:
        """None for a call, whose return address would change, and for a target that may be out of reach."""
        moved = self._moved(address, code)
        is_far = moved and moved.target is not None and abs(moved.target - address) > _FARTHEST_BYTES
        return None if is_far else moved

    def _moved(self, address: int, code: bytes) -> Movable | None:
        end = address + len(code)
        if found := _CONDITIONAL.fullmatch(code):
            condition = (found[1] or found[3])[0] & 15
            return Movable(
                bytes([0x0F, 0x80 | condition]), end + _signed(found[2] or found[4]), branches=True
            )
        if found := _DIRECT.fullmatch(code):
            return jump(end + _signed(found[1] or found[2]))
        decoded = next(self._engine.disasm(code, address, 1), None)
        if decoded is None or decoded.size != len(code) or "eip" in decoded.op_str:
            return None
        groups = {decoded.group_name(each) for each in decoded.groups}
        if groups & {"call", "branch_relative", "int"}:
            return None
        leaves = bool(groups & {"jump", "ret"})
        if "rip" not in decoded.op_str:
            return Movable(code, branches=leaves, is_indirect=leaves)
        first = decoded.modrm_offset + 1
        distance = _signed(code[first : first + 4])
        if code[first - 1] & 0xC7 != 5:
            return None
        return Movable(code[:first], end + distance, code[first + 4 :], leaves, leaves)

    def sets_flags_first(self, codes: Iterable[bytes]) -> bool:
        """Whether these instructions surely set the arithmetic flags before they read any, or branch."""
        for code in codes:
            name = next((each[2] for each in self._engine.disasm_lite(code, 0, 1)), "")
            if not _LEAVES_FLAGS_UNREAD.fullmatch(name):
                return bool(_SETS_FLAGS.fullmatch(name))
        return False


def jump(target: int) -> Movable:
    return Movable(b"\xe9", target, branches=True)


def short_jump(address: int, target: int) -> bytes:
    return struct.pack("<Bb", 0xEB, target - address - SHORT_JUMP_BYTES)


def jump_through(pointer: int) -> bytes:
    return b"\xff\x24\x25" + struct.pack("<I", pointer)


def skip(size_bytes: int) -> bytes:
    """A jump over so many bytes. Backwards, its own two count too."""
    return struct.pack("<Bb", 0xEB, size_bytes)


def skip_if_zero(size_bytes: int) -> bytes:
    return struct.pack("<Bb", 0x74, size_bytes)


def skip_if_rcx_is_zero(size_bytes: int) -> bytes:
    return struct.pack("<Bb", 0xE3, size_bytes)


def load(register: int, address: int) -> bytes:
    """This and `store` take one of the first eight registers, and an address under 2 GiB."""
    return struct.pack("<4BI", 0x48, 0x8B, register << 3 | 4, 0x25, address)


def store(register: int, address: int) -> bytes:
    return struct.pack("<4BI", 0x48, 0x89, register << 3 | 4, 0x25, address)


def subtract_one(address: int) -> bytes:
    return b"\x48\x83\x2c\x25" + struct.pack("<IB", address, 1)


def pop(register: int) -> bytes:
    return bytes([0x41, 0x58 + register - 8] if register >= 8 else [0x58 + register])


def _signed(data: bytes) -> int:
    return int.from_bytes(data, "little", signed=True)

"""The little of Protocol Buffers' wire format that writing needs. A message is its fields, joined."""

import struct
from collections.abc import Iterable

from runshape.base.wording import printable

_VARINT, _FIXED_64, _SIZED = 0, 1, 2


def number(field: int, value: int) -> bytes:
    return _varint(field << 3 | _VARINT) + _varint(value)


def numbers(field: int, values: Iterable[int]) -> bytes:
    return message(field, *map(_varint, values))


def double(field: int, value: float) -> bytes:
    return _varint(field << 3 | _FIXED_64) + struct.pack("<d", value)


def text(field: int, value: str) -> bytes:
    """A string must be UTF-8, and viewers print it raw, so odd bytes and control characters are escaped."""
    return message(field, printable(value).encode())


def message(field: int, *fields: bytes) -> bytes:
    body = b"".join(fields)
    return _varint(field << 3 | _SIZED) + _varint(len(body)) + body


class StringTable(dict[str, int]):
    """Numbers each string at its first use, after the empty one."""

    def __init__(self) -> None:
        super().__init__({"": 0})

    def __missing__(self, key: str) -> int:
        self[key] = len(self)
        return self[key]

    def field(self, field: int) -> bytes:
        return b"".join(text(field, each) for each in self)


def _varint(value: int) -> bytes:
    value &= (1 << 64) - 1
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)

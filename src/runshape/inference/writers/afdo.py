"""Versions 2 and 3 of GCC's AutoFDO file, for `gcc -fauto-profile`."""

import struct
from bisect import bisect_left
from itertools import accumulate

from runshape.inference.writers.instances import Instance, walk
from runshape.io.protobuf import StringTable

_MAGIC = 0x67636461
_SUMMARY, _NAMES, _FUNCTIONS, _MODULES = 0xA8000000, 0xAA000000, 0xAC000000, 0xAE000000
_CALL_TARGETS = 7
"""The kind of histogram."""
_CUTOFFS_PER_MILLION = (10_000, *range(100_000, 900_001, 100_000), 950_000, 990_000, 999_000, 999_900)
_CUTOFFS_PER_MILLION += (999_990, 999_999)
_NO_FILE = 0xFFFFFFFF
_MAX_TOTAL = (1 << 63) - 1


def afdo_file(functions: list[Instance], version: int) -> bytes:
    """Version 3 adds a summary, from which GCC learns what is hot."""
    names = StringTable()
    timestamp = struct.pack("<Q", 0) if version >= 3 else b""
    bodies = [struct.pack("<Q", each.head) + timestamp + _instance(each, names) for each in functions]
    return b"".join(
        (
            struct.pack("<III", _MAGIC, version, 0),
            _summary(functions) if version >= 3 else b"",
            _section(_NAMES, _names(names, version)),
            _section(_FUNCTIONS, _counted(bodies)),
            struct.pack("<III", _MODULES, 0, 0),
        )
    )


def _names(names: StringTable, version: int) -> bytes:
    """Version 3 can give each name a file. GCC 16 adds up the functions of one name all the same."""
    if version < 3:
        return _counted([_string(name) for name in names])
    return _counted([]) + _counted([_string(name) + struct.pack("<I", _NO_FILE) for name in names])


def _string(text: str) -> bytes:
    return struct.pack("<I", len(encoded := text.encode() + b"\0")) + encoded


def _counted(items: list[bytes]) -> bytes:
    return struct.pack("<I", len(items)) + b"".join(items)


def _section(tag: int, body: bytes) -> bytes:
    return struct.pack("<II", tag, len(body) // 4) + body


def _summary(functions: list[Instance]) -> bytes:
    """For each share of the total, the least count among the largest that make it up, and how many do."""
    counts = sorted((count for each in walk(functions) for count in each.lines.values()), reverse=True) or [0]
    sums, most_calls = list(accumulate(counts)), max(each.head for each in functions)
    totals = (min(sums[-1], _MAX_TOTAL), counts[0], most_calls, len(counts), len(functions))
    parts = [struct.pack("<I6Q", _SUMMARY, *totals, len(_CUTOFFS_PER_MILLION))]
    for cutoff in _CUTOFFS_PER_MILLION:
        last = bisect_left(sums, sums[-1] * cutoff // 1_000_000)
        parts.append(struct.pack("<IQQ", cutoff, counts[last], last + 1))
    return b"".join(parts)


def _instance(instance: Instance, names: StringTable) -> bytes:
    parts = [struct.pack("<III", names[instance.name], len(instance.lines), len(instance.inlined))]
    for place, count in instance.lines.items():
        targets = instance.targets.get(place, {})
        parts.append(struct.pack("<IIQ", place, len(targets), count))
        parts += (struct.pack("<IQQ", _CALL_TARGETS, names[name], n) for name, n in targets.items())
    for place, name in sorted(instance.inlined):
        parts += (struct.pack("<I", place), _instance(instance.inlined[place, name], names))
    return b"".join(parts)

"""Version 2 of GCC's AutoFDO format, for `gcc -fauto-profile`."""

import struct

import numpy as np

from runshape.base.arrays import Integers
from runshape.inference.writers.source_profile import Instance, walk

_MAGIC, _VERSION = 0x67636461, 2
_NAMES, _FUNCTIONS, _MODULES = 0xAA000000, 0xAC000000, 0xAE000000
_CALL_TARGETS = 7
"""The kind of histogram."""


def gcc_discriminators(packed: Integers) -> tuple[Integers, Integers]:
    """Base 0 and factor 1: the GCCs that read this version ignore discriminators."""
    return np.zeros_like(packed), np.ones_like(packed)


def gcc_afdo(functions: list[Instance]) -> bytes:
    names = {"": 0}
    for instance in (each for function in functions for each in walk(function)):
        for name in (instance.name, *(name for targets in instance.targets.values() for name in targets)):
            names.setdefault(name, len(names))
    strings = [struct.pack("<I", len(text)) + text for text in (name.encode() + b"\0" for name in names)]
    bodies = [struct.pack("<Q", function.head) + _instance(function, names) for function in functions]
    header = struct.pack("<III", _MAGIC, _VERSION, 0)
    no_modules = struct.pack("<III", _MODULES, 0, 0)
    return header + _section(_NAMES, strings) + _section(_FUNCTIONS, bodies) + no_modules


def _section(tag: int, items: list[bytes]) -> bytes:
    body = struct.pack("<I", len(items)) + b"".join(items)
    return struct.pack("<II", tag, len(body) // 4) + body


def _instance(instance: Instance, names: dict[str, int]) -> bytes:
    parts = [struct.pack("<III", names[instance.name], len(instance.lines), len(instance.inlined))]
    for place, count in instance.lines.items():
        targets = instance.targets.get(place, {})
        parts.append(struct.pack("<IIQ", place, len(targets), count))
        parts += (struct.pack("<IQQ", _CALL_TARGETS, names[name], times) for name, times in targets.items())
    for (place, _), inner in sorted(instance.inlined.items()):
        parts += (struct.pack("<I", place), _instance(inner, names))
    return b"".join(parts)

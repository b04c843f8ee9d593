"""LLVM's text format of sample profiles, for `clang -fprofile-sample-use`."""

from functools import cache

import numpy as np

from runshape.base.arrays import Integers
from runshape.inference.writers.source_profile import Instance, Location


def llvm_discriminators(packed: Integers) -> tuple[Integers, Integers]:
    """The base discriminator, and how many times unrolling or vectorising copied the code."""
    rest = packed >> np.where(packed & 1, 1, np.where(packed & 0x40, 14, 7))
    return _component(packed), _component(rest).clip(1)


def _component(packed: Integers) -> Integers:
    bits = packed >> 1
    return np.where(packed & 1, 0, np.where(bits & 0x20, bits >> 1 & 0xFE0, 0) | bits & 0x1F)


def llvm_text(functions: list[Instance]) -> str:
    """Lines of count 0 are written too: to clang, a missing line is unknown."""
    text: list[str] = []
    for function in functions:
        text.append(f"{function.name}:{function.total}:{function.head}\n")
        _write_body(function, " ", text)
    return "".join(text)


def _write_body(instance: Instance, indent: str, text: list[str]) -> None:
    called = {
        place: "".join([f" {name}:{times}" for name, times in each.items()])
        for place, each in instance.targets.items()
    }
    text += [
        f"{indent}{_location_text(place)}: {count}{called.get(place, '')}\n"
        for place, count in instance.lines.items()
    ]
    for (place, name), inner in sorted(instance.inlined.items()):
        text.append(f"{indent}{_location_text(place)}: {name}:{inner.total}\n")
        _write_body(inner, indent + " ", text)


@cache
def _location_text(place: Location) -> str:
    return f"{place >> 16}.{place & 0xFFFF}" if place & 0xFFFF else str(place >> 16)

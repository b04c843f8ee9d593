"""LLVM's text format of sample profiles, for `clang -fprofile-sample-use`."""

import re
from functools import cache

import numpy as np

from runshape.base.arrays import Integers
from runshape.binary.debug_info.origins import Compiler
from runshape.inference.writers.counted_code import Dialect, Discriminators, no_discriminators
from runshape.inference.writers.instances import Instance, Location, uncloned

_LOOKED_UP = re.compile(r"\.?[^.]*(\.__uniq\.\d+)?")


def llvm_dialect(is_flow_sensitive: bool) -> Dialect:
    """`is_flow_sensitive` if the build had -enable-fs-discriminator."""

    def discriminators(compiler: Compiler, packed: Integers) -> Discriminators:
        if compiler.name == "GCC":
            return no_discriminators(packed)
        if is_flow_sensitive and compiler.name == "clang":  # Late passes number blocks in higher bits.
            return Discriminators(packed & 0xFF, np.ones_like(packed), np.zeros_like(packed))
        return Discriminators(*llvm_discriminators(packed), np.zeros_like(packed))

    return Dialect(
        discriminators, _function_name, lambda each: uncloned(each.symbol) or each.name, numbers_calls=True
    )


def _function_name(symbol: str) -> str:
    """LLVM reads up to the first dot."""
    found = "." in symbol and _LOOKED_UP.match(symbol)
    return found[0] if found else symbol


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

"""Puts counts where each version of GCC looks for them."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from runshape.base.arrays import Integers
from runshape.binary.debug_info.origins import Compiler, Declaration
from runshape.binary.demangling import demangled
from runshape.inference.writers.afdo import afdo_file
from runshape.inference.writers.counted_code import Dialect, Discriminators, no_discriminators
from runshape.inference.writers.instances import (
    Instance,
    add_counts,
    merged,
    uncloned,
    walk,
    without_namesakes,
)

OLDEST, NEWEST = 12, 16
"""The versions that were seen to read the counts rightly."""
_WITH_DISCRIMINATORS, _REWRITTEN = 13, 16
_SPREAD = range(16)
"""The discriminators that get a count where the right one is not known."""
_MOST_DOUBLINGS, _MOST_HINTS, _VANISHED = 4, 32, 3
_VARIANT = re.compile(r"(?<=[CD])[1-4](?=[EIB])")


def numbers_lines_alike(compiler: Compiler, version: int) -> bool:
    """Whether GCC of this version looks up the discriminators that `compiler` gave."""

    def era(version: int) -> int:
        return (version >= _WITH_DISCRIMINATORS) + (version >= _REWRITTEN)

    return compiler.name == "GCC" and era(compiler.version) == era(version)


def companion_flags(version: int) -> tuple[str, ...]:
    """A profile turns these passes on. They copy code by trip counts and exact odds, which this one lacks."""
    return ("-fno-unroll-loops", "-fno-tracer") if version < _REWRITTEN else ()


def gcc_dialect(version: int) -> Dialect:
    def discriminators(compiler: Compiler, packed: Integers) -> Discriminators:
        if version < _WITH_DISCRIMINATORS or not numbers_lines_alike(compiler, version):
            return no_discriminators(packed)
        if version < _REWRITTEN:
            return Discriminators(packed, np.ones_like(packed), np.zeros_like(packed))
        return Discriminators(packed & 0xFF, (packed >> 8 & 0x7F).clip(1), packed >> 15)

    def function_name(symbol: str) -> str:
        return uncloned(symbol) if version >= _REWRITTEN else symbol.partition(".")[0]

    def inlined_name(declaration: Declaration) -> str:
        symbol = function_name(declaration.symbol)
        if version < _REWRITTEN:
            return _variant(symbol, "4") or function_name(declaration.name)
        # GCC 16 takes the symbol from the call, if it is given the plain name.
        is_sure = symbol and not declaration.is_guess and _variant(symbol, "2") == symbol
        return symbol if is_sure else function_name(declaration.name)

    return Dialect(discriminators, function_name, inlined_name, version >= _WITH_DISCRIMINATORS)


def gcc_profile(functions: list[Instance], version: int) -> bytes:
    """Changes `functions`."""
    for each in list(walk(functions)):
        # A call that the next build does not inline needs a count, as does the rest of its statement.
        for (place, _), inner in each.inlined.items():
            each.lines.setdefault(place, inner.head)
        if version >= _WITH_DISCRIMINATORS and not numbers_lines_alike(each.declaration.compiler, version):
            each.lines = {place | n: count for place, count in each.lines.items() for n in _SPREAD}
            each.targets = {place | n: dict(to) for place, to in each.targets.items() for n in _SPREAD}
    if version < _REWRITTEN:
        functions = functions + _outlined(functions)
        _add_inlining_hints(functions, version)
    return afdo_file(functions, 3 if version >= _REWRITTEN else 2)


def _outlined(functions: list[Instance]) -> list[Instance]:
    """Profiles of their own for the inlined functions that GCC may fail to inline before it reads counts.

    It inlines again what it finds in the profile by symbol and location, and has the source of. GCC 16 takes
    the others out by itself.
    """
    taken, copies = {each.name for each in functions}, []
    calls = [(caller, callee) for caller in walk(functions) for callee in caller.inlined.values()]
    for outer, each in calls:
        declaration = each.declaration
        if declaration.symbol:  # Link-time optimisation inlines across files.
            is_needed = (
                declaration.compiler.language == "GIMPLE" and declaration.file != outer.declaration.file
            )
        else:  # A plain name such as `run` would fit other functions too. A template's has its arguments.
            is_needed = each.name.endswith(">") and not each.name.startswith("operator")
        if is_needed and (name := _variant(each.name, "2")) not in taken:
            copies.append(copy := Instance(name, declaration, head=each.head))
            add_counts(copy, each)
    return without_namesakes(merged(copies))[0]


def _add_inlining_hints(functions: list[Instance], version: int) -> None:
    """GCC inlines a call if the profile has any count under the call's own symbol and discriminator.

    Then it finds the lines elsewhere: under discriminator 0, which is also all that the debug information
    keeps; and a constructor's, whose calls name the variant C1 or C2, under C2 or C4.
    """
    pending = [(each, 0) for each in functions]
    while pending:
        each, doublings = pending.pop()
        used = _discriminators_in_use(each) if version >= _WITH_DISCRIMINATORS else Counter()
        for (place, name), inner in list(each.inlined.items()):
            base = _variant(name, "2")
            if (other := _as_static(base, inner.declaration)) != name:
                nested = inner.inlined if doublings < _MOST_DOUBLINGS else {}
                each.inlined[place, other] = replace(inner, name=other, inlined=nested)
            pending.append((inner, doublings + (other != name)))
            if inner.total > 1 and inner.declaration.symbol:
                # At an indirect call, a hint would be taken for a target.
                spread = range(used[place >> 16])
                places = [place, *(at for n in spread if (at := place & ~0xFFFF | n) not in each.targets)]
                for symbol in (base, other, _variant(name, "1")):
                    hint = Instance(symbol, inner.declaration, lines={0: max(inner.head, 2)})
                    for at in places:
                        each.inlined.setdefault((at, symbol), hint)


def _discriminators_in_use(instance: Instance) -> Counter[int]:
    """For each line, a likely bound: those seen, one for each inlined call, and some that vanished."""
    bounds = Counter({place >> 16: place & 0xFFFF for place in sorted(instance.lines)})
    for place, _ in instance.inlined:
        bounds[place >> 16] += 1
    return Counter({line: min(bound + _VANISHED, _MOST_HINTS) for line, bound in bounds.items()})


def _as_static(symbol: str, declaration: Declaration) -> str:
    """Before GCC 15, `static` in an anonymous namespace changes a symbol but not its debug information."""
    own = f"{len(declaration.name)}{declaration.name}E"
    return symbol.replace(f"_GLOBAL__N_1{own}", f"_GLOBAL__N_1L{own}") if declaration.is_guess else symbol


def _variant(symbol: str, digit: str) -> str:
    """Of a constructor or destructor. Any other symbol stays as it is."""
    for found in _VARIANT.finditer(symbol):
        other = symbol[: found.start()] + digit + symbol[found.end() :]
        if other != symbol and demangled(other) == demangled(symbol):
            return other
    return symbol

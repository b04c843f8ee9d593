"""Trees of counts by source line and inlined call, which both clang's and GCC's profiles hold."""

import operator
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from runshape.binary.debug_info.origins import Declaration

Location = int
"""A line's offset from its function's, in 16 bits, above a discriminator of 16 bits."""

_CLONE_SUFFIXES = re.compile(r"(\.(llvm|specialized|isra|constprop|part|cold|lto_priv|localalias)(\.\d+)?)+$")


@dataclass(slots=True)
class Instance:
    """A function, or all inlined copies of one at one location."""

    name: str
    declaration: Declaration
    total: int = 0
    """Of its instructions' counts, with those of what it inlines."""
    head: int = 0
    """How often it was entered."""
    lines: dict[Location, int] = field(default_factory=dict)
    targets: dict[Location, dict[str, int]] = field(default_factory=dict)
    inlined: dict[tuple[Location, str], "Instance"] = field(default_factory=dict)

    @property
    def source(self) -> tuple[str, int]:
        """Tells functions of one name apart. Units reach the same header by different paths."""
        return self.declaration.file.rpartition("/")[2], self.declaration.line


def uncloned(symbol: str) -> str:
    """Less what optimisers append, such as ThinLTO's .llvm.123 and GCC's .isra.0 or .cold."""
    return _CLONE_SUFFIXES.sub("", symbol) if "." in symbol else symbol


def walk(instances: Iterable[Instance]) -> Iterator[Instance]:
    """Outer ones first."""
    pending = list(instances)[::-1]
    while pending:
        yield (each := pending.pop())
        pending += each.inlined.values()


def add_counts(
    into: Instance, other: Instance, share: float = 1, combine: Callable[[int, int], int] = operator.add
) -> None:
    """Of its lines, its calls and all that it inlines. The head of `into` is left to the caller."""

    def add(counts: dict[Any, int], more: dict[Any, int]) -> None:
        for key, count in more.items():
            counts[key] = combine(counts.get(key, 0), scaled(count))

    def scaled(count: int) -> int:
        return count if share == 1 else max(round(count * share), count > 0)

    pending = [(into, other)]
    while pending:
        into, other = pending.pop()
        into.total += scaled(other.total)
        add(into.lines, other.lines)
        for place, targets in other.targets.items():
            add(into.targets.setdefault(place, {}), targets)
        for key, inner in other.inlined.items():
            copy = into.inlined.setdefault(key, Instance(inner.name, inner.declaration))
            copy.head = combine(copy.head, scaled(inner.head))
            pending.append((copy, inner))


def merged(functions: Iterable[Instance]) -> list[Instance]:
    """Clones of one function add up, into the first. Those that ran, the hottest first."""
    found: dict[Hashable, Instance] = {}
    for each in functions:
        if (first := found.setdefault((each.name, each.source), each)) is not each:
            first.head += each.head
            add_counts(first, each)
    return sorted((each for each in found.values() if each.total), key=lambda each: (-each.total, each.name))


def without_namesakes(functions: list[Instance]) -> tuple[list[Instance], list[Instance]]:
    """A profile has one function of each name, so the first is kept. Also gives the others."""
    kept: dict[str, Instance] = {}
    others = [each for each in functions if kept.setdefault(each.name, each) is not each]
    return list(kept.values()), others

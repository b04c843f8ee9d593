"""Counts by source line and inlined call, which both clang's and GCC's profiles hold."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from runshape.base.arrays import Flags, Integers
from runshape.binary.machine_code import Calls, MachineCode, SourceLines

Location = int
"""A line's offset from its function's, in 16 bits, above a discriminator of 16 bits."""
Discriminators = Callable[[Integers], tuple[Integers, Integers]]
"""Splits DWARF's discriminators into what the compiler looks up, and a factor for the count."""

MAX_INLINING_DEPTH = 400
_SOURCE_NAME = re.compile(r"\.?[^.]*(\.__uniq\.\d+)?")
_MAX_COUNT = 1 << 62


@dataclass(slots=True)
class Instance:
    """A function, or all inlined copies of one at one location."""

    name: str
    total: int = 0
    """Of its instructions' counts, with those of what it inlines."""
    head: int = 0
    """How often it was called, if it is not inlined."""
    lines: dict[Location, int] = field(default_factory=dict)
    targets: dict[Location, dict[str, int]] = field(default_factory=dict)
    inlined: dict[tuple[Location, str], "Instance"] = field(default_factory=dict)


def source_name(symbol: str) -> str:
    """Less what optimisers append, such as ThinLTO's .llvm.123 and GCC's .isra.0 or .cold."""
    found = "." in symbol and _SOURCE_NAME.match(symbol)
    return found[0] if found else symbol


def has_source(code: MachineCode, lines: SourceLines) -> Flags:
    """For each function, whether the debug information says on which line it starts."""
    return np.bincount(code.graphs.function[code.block], _in_described_function(lines)) > 0


def _in_described_function(lines: SourceLines) -> Flags:
    outermost = _roots(lines)[lines.scope]
    return np.append(lines.scope_line, 0)[outermost] > 0


def source_profile(
    code: MachineCode,
    lines: SourceLines,
    block_counts: Integers,
    call_counts: Integers,
    calls: Calls,
    callee_name: Callable[[int], str | None],
    discriminators: Discriminators,
) -> list[Instance]:
    """The hottest first. `call_counts` are each function's.

    A location counts as its hottest instruction. Clones of one function, which share a name, add up.
    """
    base, factor = discriminators(lines.discriminator)
    count = np.minimum(block_counts[code.block], _MAX_COUNT // factor) * factor
    is_usable = _in_described_function(lines)
    instances, number, root_function = _instances(code, lines, discriminators, is_usable)
    instance = np.append(number, -1)[lines.scope]
    location = _locations(lines.line, np.append(lines.scope_line, 0)[lines.scope], base)

    # Line 0 marks code that belongs to no one line, so its count says nothing about any.
    has_location = is_usable & (instance >= 0) & (lines.line > 0)
    rows = np.flatnonzero(has_location)
    keys = instance[rows] << 32 | location[rows]
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    keys, hottest = keys[order][starts], np.maximum.reduceat(count[rows][order], starts)
    bounds = np.searchsorted(keys >> 32, np.arange(len(instances) + 1)).tolist()
    places, counts = (keys & 0xFFFFFFFF).tolist(), hottest.tolist()
    totals = np.bincount(instance[rows], block_counts[code.block[rows]], len(instances)).tolist()
    for each, total, start, end in zip(instances, totals, bounds, bounds[1:], strict=False):
        each.total, each.lines = int(total), dict(zip(places[start:end], counts[start:end], strict=True))

    rows = calls.instruction
    columns = (instance[rows], location[rows], calls.target, calls.count)
    is_named = has_location[rows] & (calls.count > 0)
    for caller, place, target, times in zip(*(column[is_named].tolist() for column in columns), strict=True):
        if name := callee_name(target):
            _add(instances[caller].targets.setdefault(place, {}), {source_name(name): times})

    by_name: dict[str, list[Instance]] = defaultdict(list)
    for each in reversed(instances):
        each.total += sum(inner.total for inner in each.inlined.values())
    for root, owner in root_function.items():
        instances[root].head = int(call_counts[owner])
        by_name[instances[root].name].append(instances[root])
    merged = (_merged(clones) for clones in by_name.values())
    return sorted((each for each in merged if each.total), key=lambda each: (-each.total, each.name))


def walk(instance: Instance) -> Iterator[Instance]:
    pending = [instance]
    while pending:
        yield (each := pending.pop())
        pending += each.inlined.values()


def _roots(lines: SourceLines) -> Integers:
    """Each scope's outermost, and a last -1 for instructions without one."""
    root = np.where(lines.scope_parent < 0, np.arange(len(lines.scope_parent)), lines.scope_parent)
    while not np.array_equal(root, root[root]):
        root = root[root]
    return np.append(root, -1)


def _locations(line: Integers, function_line: Integers, discriminator: Integers) -> Integers:
    """A line above its function's, as from a macro or #line, wraps round just as it does in the compiler."""
    return (line - function_line & 0xFFFF) << 16 | discriminator & 0xFFFF


def _instances(
    code: MachineCode, lines: SourceLines, discriminators: Discriminators, is_usable: Flags
) -> tuple[list[Instance], Integers, dict[int, int]]:
    """The instances, outer ones first; each scope's, or -1; and each outermost one's function."""
    owner = np.full(len(lines.scope_parent), -1)
    owner[_roots(lines)[lines.scope[is_usable]]] = code.graphs.function[code.block[is_usable]]
    base = discriminators(lines.scope_call_discriminator)[0]
    call = _locations(lines.scope_call_line, lines.scope_line[lines.scope_parent], base).tolist()
    instances: list[Instance] = []
    number: list[int] = []
    depths: list[int] = []
    inlined: dict[tuple[int, Location, str], int] = {}
    root_function = {}
    for scope, (parent, name) in enumerate(zip(lines.scope_parent.tolist(), lines.scope_name, strict=True)):
        outer = number[parent] if parent >= 0 else -1
        if parent < 0 and owner[scope] >= 0:
            root_function[len(instances)] = int(owner[scope])
            number.append(len(instances))
            depths.append(0)
            symbol = name if lines.scope_has_linkage_name[scope] else code.names[owner[scope]]
            instances.append(Instance(source_name(symbol)))
        elif outer < 0 or not name or depths[outer] == MAX_INLINING_DEPTH:
            number.append(-1)
        else:
            number.append(inlined.setdefault((outer, call[scope], name), len(instances)))
            if number[-1] == len(instances):
                depths.append(depths[outer] + 1)
                instances.append(instances[outer].inlined.setdefault((call[scope], name), Instance(name)))
    return instances, np.array(number, np.int64), root_function


def _add(counts: dict[Any, int], more: dict[Any, int]) -> None:
    for key, count in more.items():
        counts[key] = counts.get(key, 0) + count


def _merged(clones: list[Instance]) -> Instance:
    pending = [(clones[0], other) for other in clones[1:]]
    while pending:
        into, other = pending.pop()
        into.total, into.head = into.total + other.total, into.head + other.head
        _add(into.lines, other.lines)
        for place, targets in other.targets.items():
            _add(into.targets.setdefault(place, {}), targets)
        for key, inner in other.inlined.items():
            if into.inlined.setdefault(key, inner) is not inner:
                pending.append((into.inlined[key], inner))
    return clones[0]

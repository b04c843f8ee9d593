"""Turns the counts of machine code into counts by source line and inlined call."""

import numpy as np

from runshape.base.arrays import Flags, Integers
from runshape.binary.machine_code import Kind
from runshape.inference.writers.counted_code import CountedCode, Dialect, locations, unpacked_discriminators
from runshape.inference.writers.instance_tree import InstanceTree
from runshape.inference.writers.instances import Instance, merged

_MAX_COUNT = 1 << 56


def source_profile(counted: CountedCode, dialect: Dialect, targets: Flags) -> list[Instance]:
    """The hottest first. `targets` marks the calls whose targets are wanted.

    A location counts as its call, or its hottest instruction. Clones of one function add up.
    """
    lines, calls = counted.origins.lines, counted.calls
    tree = InstanceTree(counted, dialect)
    instance = np.append(tree.number, -1)[lines.scope]
    base, factor, copy = unpacked_discriminators(dialect, counted.origins, lines.scope, lines.discriminator)
    location = locations(lines.line, np.append(lines.scope_line, 0)[lines.scope], base)
    # Line 0 marks code that belongs to no one line, so its count says nothing about any.
    has_location = (instance >= 0) & (lines.line > 0)

    key, kind = instance << 32 | location, counted.code.instructions.kind
    is_counted = has_location & ~_has_stale_row(counted)
    if dialect.numbers_calls:
        is_call = np.isin(kind, (Kind.CALL, Kind.INDIRECT_CALL)) & (base > 0)
        is_counted &= is_call | ~np.isin(key, key[is_call & is_counted])
    rows = np.flatnonzero(is_counted)
    count = np.minimum(counted.counts[rows], _MAX_COUNT // factor[rows]) * factor[rows]
    keys, counts = _location_counts(key[rows], copy[rows], count)
    bounds = np.searchsorted(keys >> 32, np.arange(len(tree.instances) + 1)).tolist()
    places, times = (keys & 0xFFFFFFFF).tolist(), counts.tolist()
    totals = np.bincount(instance[has_location], counted.counts[has_location], len(tree.instances)).tolist()
    for each, total, start, end in zip(tree.instances, totals, bounds, bounds[1:], strict=False):
        each.total, each.lines = int(total), dict(zip(places[start:end], times[start:end], strict=True))
    for each in reversed(tree.instances):
        each.total += sum(inner.total for inner in each.inlined.values())
    tree.count_calls_of_unknown_functions()

    for each_key in key[has_location & (kind == Kind.INDIRECT_CALL)].tolist():
        tree.instances[each_key >> 32].targets[each_key & 0xFFFFFFFF] = {}
    columns = (instance[calls.instruction], location[calls.instruction], calls.target, calls.count)
    is_named = has_location[calls.instruction] & (calls.count > 0) & targets
    for caller, place, target, made in zip(*(column[is_named].tolist() for column in columns), strict=True):
        if symbol := counted.callee_name(target):
            called, name = tree.instances[caller].targets.setdefault(place, {}), dialect.function_name(symbol)
            called[name] = called.get(name, 0) + made
    return merged(tree.with_parts_put_back(instance[calls.instruction]))


def _has_stale_row(counted: CountedCode) -> Flags:
    """Code without a line, such as an early `ret`, gets from GCC that of whichever block lies before it."""
    code, origins = counted.code, counted.origins
    is_gcc = np.array([each.name == "GCC" for each in origins.compilers])[code.graphs.function[code.block]]
    return np.asarray(is_gcc & (origins.row_address < code.block_address[code.block]))


def _location_counts(keys: Integers, copy: Integers, counts: Integers) -> tuple[Integers, Integers]:
    """For each key, the sum over its copies of their largest count."""
    order = np.lexsort((copy, keys))
    keys, copy = keys[order], copy[order]
    copies = np.flatnonzero(np.diff(keys, prepend=-1) | np.diff(copy, prepend=-1))
    starts = np.flatnonzero(np.diff(keys[copies], prepend=-1))
    return keys[copies][starts], np.add.reduceat(np.maximum.reduceat(counts[order], copies), starts)

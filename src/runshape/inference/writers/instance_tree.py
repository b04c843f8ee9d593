"""Makes an instance for each function and each inlined call of machine code."""

from collections import Counter, defaultdict

import numpy as np

from runshape.base.arrays import Integers
from runshape.binary.debug_info.located import roots
from runshape.inference.writers.counted_code import CountedCode, Dialect, locations, unpacked_discriminators
from runshape.inference.writers.instances import Instance, add_counts

MAX_INLINING_DEPTH = 400
_MOST_NESTED_PARTS = 8


class InstanceTree:
    """The instances of the scopes, outer ones first."""

    def __init__(self, counted: CountedCode, dialect: Dialect) -> None:
        self._counted = counted
        self.instances: list[Instance] = []
        self.number: list[int] = []
        """Each scope's instance, or -1."""
        self._outer: list[int] = []
        self._functions: dict[int, int] = {}
        """The outermost instances, and their functions."""
        self._unknown: list[tuple[int, int, int]] = []
        """Inlined calls of functions that have no first line: the instance, the location and the count."""

        code, origins, lines = counted.code, counted.origins, counted.origins.lines
        owner, rows = np.full(len(lines.scope_parent), -1), counted.in_described_function
        owner[roots(lines.scope_parent)[lines.scope[rows]]] = code.graphs.function[code.block[rows]]
        base = unpacked_discriminators(
            dialect, origins, np.arange(len(owner)), lines.scope_call_discriminator
        ).base
        call = locations(lines.scope_call_line, lines.scope_line[lines.scope_parent], base)
        columns = (lines.scope_parent, owner, call, _entry_counts(counted), origins.scope_is_part)
        depths: list[int] = []
        inlined: dict[tuple[int, int, str], int] = {}
        for declaration, parent, function, place, entries, is_part in zip(
            origins.declarations, *(column.tolist() for column in columns), strict=True
        ):
            outer = self.number[parent] if parent >= 0 else -1
            depths.append(depths[parent] + 1 if parent >= 0 else 0)
            name = dialect.inlined_name(declaration) if outer >= 0 else ""
            if parent < 0 and function >= 0:
                name = dialect.function_name(declaration.symbol or code.names[function])
                number = self._add(Instance(name, declaration, head=int(counted.call_counts[function])), -1)
                self._functions[number] = function
            elif outer < 0 or is_part:
                number = outer
            elif not name or not declaration.line or depths[-1] > MAX_INLINING_DEPTH:
                number = -1
                self._unknown.append((outer, place, entries))
            else:
                if (outer, place, name) not in inlined:
                    self.instances[outer].inlined[place, name] = added = Instance(name, declaration)
                    inlined[outer, place, name] = self._add(added, outer)
                number = inlined[outer, place, name]
                self.instances[number].head = max(self.instances[number].head, entries)
            self.number.append(number)

    def _add(self, instance: Instance, outer: int) -> int:
        self.instances.append(instance)
        self._outer.append(outer)
        return len(self.instances) - 1

    def count_calls_of_unknown_functions(self) -> None:
        for outer, place, entries in self._unknown:
            self.instances[outer].lines.setdefault(place, entries)

    def with_parts_put_back(self, callers: Integers) -> list[Instance]:
        """The outermost instances. `callers` has the instance of each call.

        GCC splits f into a head, which it may inline, and f.part.0. With a profile it starts from the whole
        of f, so each head gets the part's counts, in proportion to the calls that it made.
        """
        code, calls = self._counted.code, self._counted.calls
        addresses = code.block_address[code.graphs.entries].tolist()
        parts = {addresses[f]: number for number, f in self._functions.items() if ".part." in code.names[f]}
        grafts: dict[int, Counter[tuple[int, int]]] = defaultdict(Counter)
        rows = np.isin(calls.target, list(parts))
        for caller, target, made in zip(
            *(c[rows].tolist() for c in (callers, calls.target, calls.count)), strict=True
        ):
            path = self._path(caller)
            heads = (n for n in path if self.instances[n].source == self.instances[parts[target]].source)
            if (head := next(heads, -1)) >= 0 and path[-1] != parts[target] and made:
                grafts[path[-1]][head, parts[target]] += made
        taken: Counter[int] = Counter()

        def complete(function: int, depth: int) -> None:
            for (head, part), made in grafts.pop(function, Counter()).items():
                if depth < _MOST_NESTED_PARTS:
                    complete(part, depth + 1)
                whole = self.instances[part]
                add_counts(self.instances[head], whole, min(made / max(whole.head, 1), 1), max)
                taken[part] += made

        for function in self._functions:
            complete(function, 0)
        functions = [self.instances[number] for number in self._functions if number not in taken]
        for part, made in taken.items():
            if (whole := self.instances[part]).head > made:
                functions.append(rest := Instance(whole.name, whole.declaration, head=whole.head - made))
                add_counts(rest, whole, rest.head / whole.head)
        return functions

    def _path(self, number: int) -> list[int]:
        """From an instance to its outermost."""
        path = []
        while number >= 0:
            path.append(number)
            number = self._outer[number]
        return path


def _entry_counts(counted: CountedCode) -> Integers:
    """Of each inlined call: the count where the compiler says that it starts, or else at its first byte."""
    lines, size = counted.origins.lines, len(counted.counts)
    first = np.full(len(lines.scope_parent) + 1, size)
    np.minimum.at(first, lines.scope, np.arange(size))
    rows, parents = first.tolist(), lines.scope_parent.tolist()
    last_inner = list(range(len(rows)))
    for scope, parent in reversed(list(enumerate(parents))):
        rows[parent] = min(rows[parent], rows[scope])
        last_inner[parent] = max(last_inner[parent], last_inner[scope])
    entry = counted.code.instructions.index.find(counted.origins.scope_entry_address)
    at_entry = np.append(lines.scope, -1)[entry]
    is_inside = (at_entry >= np.arange(len(parents))) & (at_entry <= last_inner[:-1])
    return np.asarray(np.append(counted.counts, 0)[np.where(is_inside, entry, np.array(rows[:-1], np.int64))])

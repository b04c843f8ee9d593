"""The tests that look at one subscript at a time. They settle most pairs of accesses without the solver.

After Goff, Kennedy and Tseng, "Practical Dependence Testing" (1991).
"""

import math
from collections.abc import Hashable, Sequence
from enum import Enum, auto
from functools import cache

from runshape.loops.memory.accesses import Access
from runshape.loops.memory.solver import as_outputs, is_satisfiable, solutions
from runshape.loops.scalar.evolution import Evolution
from runshape.loops.scalar.guards import Guards
from runshape.loops.scalar.symbolic import (
    TRUE,
    ZERO,
    Formula,
    Polynomial,
    all_of,
    at_least,
    with_antecedents,
    within,
)

_SMALL = 8
_MAX_PROJECTED_SYMBOLS = 10


class Fit(Enum):
    """Whether a subscript stays in its dimension."""

    ALWAYS = auto()
    ASSUMED = auto()
    LEAVES = auto()


class Subscripts:
    def __init__(self, evolution: Evolution, guards: Guards) -> None:
        self._evolution, self._guards = evolution, guards
        self._counter = evolution.counter(evolution.loop)
        self._slices: dict[Hashable, dict[Hashable, bool]] = {}
        self._bounds: dict[Hashable, Formula] = {}
        self._dimension = cache(self._find_dimension)
        self._fit = cache(self._find_fit)
        self._stride_bytes = cache(self._find_stride_bytes)

    def domain(self, access: Access) -> Formula:
        """That it runs, and touches something."""
        return self._domain(access.block, access.size)

    def bounds(self, access: Access) -> Formula:
        """That it stays in the rows of a fixed size that it subscripts, unless it is bound to leave them."""
        key = _shape(access)
        if key not in self._bounds:
            start, size, kept = access.pointer.offset, access.size, []
            for row in reversed(access.pointer.rows):
                if size and (found := self._dimension(start - row.start, size, row.size_bytes, access.block)):
                    kept.append(found)
                    start, size = row.start, Polynomial.of(row.size_bytes)
            self._bounds[key] = all_of(*kept)
        return self._bounds[key]

    def keep_to_own_slices(self, accesses: Sequence[Access]) -> Fit | None:
        """Whether each iteration has a part of one array to itself, as in `a[i][...]` or `a[...][i]`."""
        if self._move_in_step(accesses):
            return Fit.ALWAYS
        shared = self._slices_of(accesses[0])
        for access in accesses[1:]:
            if not shared:
                break
            own = self._slices_of(access)
            shared = {key: is_assumed or own[key] for key, is_assumed in shared.items() if key in own}
        if not shared:
            return None
        return Fit.ASSUMED if all(shared.values()) else Fit.ALWAYS

    def _move_in_step(self, accesses: Sequence[Access]) -> bool:
        """Whether they are a constant apart, and together span no more than an iteration moves them."""
        first, starts, ends = accesses[0].pointer.offset, [], []
        stride_bytes = self._stride_bytes(first)
        for each in accesses:
            if not stride_bytes or each.size_bytes is None:
                return False
            if (start := (each.pointer.offset - first).constant) is None:
                return False
            starts.append(start)
            ends.append(start + each.size_bytes)
        return max(ends) - min(starts) <= stride_bytes

    def _slices_of(self, access: Access) -> dict[Hashable, bool]:
        """Names for the slices that hold it, each with whether that assumes subscripts to be in bounds."""
        key = _shape(access)
        if key in self._slices:
            return self._slices[key]
        found = self._slices[key] = {}
        start, size_bytes, is_assumed = access.pointer.offset, access.size_bytes, False
        if not size_bytes:
            return found
        for row in reversed(access.pointer.rows):
            if self._stride_bytes(start) >= size_bytes:
                found[start, size_bytes] = is_assumed
            if self._counter not in start.symbols:
                break
            column = start - row.start
            inside = self._dimension(column, Polynomial.of(size_bytes), row.size_bytes, access.block)
            if inside is None:
                continue
            is_assumed |= inside != TRUE
            is_aligned = not any(factor % row.size_bytes for factor in row.start.terms.values())
            if is_aligned and self._stride_bytes(column) >= size_bytes:
                found[column, size_bytes, row.size_bytes] = is_assumed
            start, size_bytes = row.start, row.size_bytes
        if self._stride_bytes(start) >= size_bytes:
            found[start, size_bytes] = is_assumed
        return found

    def _find_stride_bytes(self, offset: Polynomial) -> int:
        """How far each iteration moves it. 0 unless that is a constant, and nothing else in it changes."""
        step, start = offset.divided_by(self._counter)
        return 0 if self._evolution.varies(start) else abs(step.constant or 0)

    def _domain(self, block: int, size: Polynomial | None) -> Formula:
        guard = self._guards.guard(block).formula
        return all_of(guard, at_least(size, 1)) if size and size.symbols else guard

    def _find_dimension(
        self, column: Polynomial, size: Polynomial, row_bytes: int, block: int
    ) -> Formula | None:
        """What must be assumed for `size` bytes at `column` to be in the row. None if that cannot hold."""
        inside = within(column, 0, Polynomial.of(row_bytes + 1) - size)
        if inside == TRUE or self._evolution.is_data_dependent(column.symbols):
            return inside
        fit = self._fit(inside, _bearing_on(inside, self._domain(block, size)))
        return {Fit.ALWAYS: TRUE, Fit.ASSUMED: inside, Fit.LEAVES: None}[fit]

    def _find_fit(self, inside: Formula, domain: Formula) -> Fit:
        """`ASSUMED` if some values of the invariants break it, and others run the access without doing so."""
        outside = all_of(domain, inside.negated())
        if not is_satisfiable(outside):
            return Fit.ALWAYS
        symbols = with_antecedents(outside.symbols)
        free = [each for each in symbols if not (self._evolution.varies(each) or each.counts)]
        small = all_of(*(within(Polynomial.of(each), -_SMALL, _SMALL) for each in free if not each.facts))
        if not is_satisfiable(all_of(outside, small)) and is_satisfiable(all_of(domain, small)):
            return Fit.ASSUMED
        if len(symbols) > _MAX_PROJECTED_SYMBOLS:
            return Fit.ASSUMED  # A valid program keeps to its rows, unless it is seen not to.
        invariants = [ZERO, *as_outputs(free)]
        always_leaves = solutions(domain, invariants).is_subset(solutions(outside, invariants))
        return Fit.LEAVES if always_leaves else Fit.ASSUMED


def never_line_up(first: Access, second: Access) -> bool:
    """The GCD test, which tells two fields of an array of structs apart whatever the subscripts are."""
    first_bytes, second_bytes = first.size_bytes, second.size_bytes
    if not first_bytes or not second_bytes:
        return False
    gap_bytes = first.pointer.offset.constant_term - second.pointer.offset.constant_term
    period = math.gcd(first.period_bytes, second.period_bytes)
    if not period:
        return gap_bytes >= second_bytes or -gap_bytes >= first_bytes
    return second_bytes <= gap_bytes % period <= period - first_bytes


def _shape(access: Access) -> Hashable:
    return access.pointer.offset, access.pointer.rows, access.size, access.block


def _bearing_on(formula: Formula, domain: Formula) -> Formula:
    """The conditions of `domain` that share unknowns with `formula`, directly or through one another."""
    parts = domain.conditions
    symbols = [set(with_antecedents(part.symbols)) for part in parts]
    reached = set(with_antecedents(formula.symbols))
    while linked := [each for each in symbols if each & reached and each - reached]:
        reached.update(*linked)
    return all_of(*(part for part, own in zip(parts, symbols, strict=True) if own <= reached))

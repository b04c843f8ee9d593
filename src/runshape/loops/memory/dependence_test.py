"""The dependence test: in which iterations two accesses touch the same byte.

It is exact for affine subscripts and conditions, as in Pugh, "The Omega Test" (1991).
"""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

from runshape.loops.ir.nests import IrLoop
from runshape.loops.memory.accesses import Access
from runshape.loops.memory.aliasing import Aliasing, Overlap
from runshape.loops.memory.delinearization import ONE, Extent, Overlaps
from runshape.loops.memory.solver import has_few_cases, solutions, with_sign
from runshape.loops.memory.subscripts import Fit, Subscripts, never_line_up
from runshape.loops.memory.witnesses import has_witness
from runshape.loops.scalar.evolution import Evolution
from runshape.loops.scalar.guards import Guards
from runshape.loops.scalar.symbolic import (
    FALSE,
    Base,
    Formula,
    Pointer,
    Polynomial,
    Symbol,
    all_of,
    at_least,
    equal,
    with_antecedents,
)


class Premise(NamedTuple):
    """An assumption, before it is put in words."""

    kind: str
    subjects: tuple[Base | Symbol, ...]


@dataclass(frozen=True, eq=False)
class Conflict:
    """When two accesses touch the same byte, provided that the premises hold."""

    distances: Any = None
    """An isl set: the second's iteration less the first's, in this loop and the inner ones around both.
    None if they never meet, or if `is_anywhere`."""
    is_anywhere: bool = False
    """Nothing is known."""
    certain_signs: str = ""
    """The directions in this loop in which they are known to meet."""
    premises: tuple[Premise, ...] = ()

    def has(self, sign: str) -> bool:
        return self.is_anywhere or (self.distances is not None and sign in self._signs)

    @cached_property
    def _signs(self) -> list[str]:
        return [sign for sign in "<=>" if not with_sign(self.distances, 0, sign).is_empty()]


_NEVER, _ANYWHERE = Conflict(), Conflict(is_anywhere=True)


class PairTester:
    def __init__(
        self, evolution: Evolution, guards: Guards, aliasing: Aliasing, accesses: list[Access]
    ) -> None:
        self.evolution, self.guards, self.aliasing = evolution, guards, aliasing
        self._overlaps = Overlaps(evolution.varies)
        slots = (each.pointer.base.slot for each in accesses if each.pointer.offset.symbols)
        self._tables_of_rows = {slot.base for slot in slots if slot}
        self._indexed_tables = {
            slot.base for each in accesses for slot in _levels(each.pointer)[:-1] if slot.offset.symbols
        }
        self._primed_symbols: dict[Symbol, Symbol] = {}
        self._solved: dict[Hashable, Conflict] = {}
        self._subscripts = Subscripts(evolution, guards)
        self._slots = cache(self._find_slots)
        self._common_loops = cache(self._find_common_loops)
        self.is_exact = cache(self._is_exact)
        self.are_apart = cache(self._are_apart)

    def primed(self, symbol: Symbol) -> Symbol:
        """The same unknown at the time of the second access: the i' of the textbooks."""
        if not self.evolution.varies(symbol):
            return symbol
        if symbol not in self._primed_symbols:
            primed = self._primed_symbols[symbol] = Symbol(-symbol.number, symbol.scope, symbol.counts)
            primed.facts = symbol.facts and symbol.facts.renamed(self.primed)
            primed.is_determined = symbol.is_determined
        return self._primed_symbols[symbol]

    def common_loops(self, first: Access, second: Access) -> list[IrLoop]:
        """This loop and the inner ones that hold both."""
        return self._common_loops(first.block, second.block)

    def _find_common_loops(self, first: int, second: int) -> list[IrLoop]:
        if first not in self.evolution.loop.blocks:
            return [self.evolution.loop]
        nest = self.evolution.innermost[first].nest[len(self.evolution.loop.nest) - 1 :]
        return [loop for loop in nest if second in loop.blocks]

    def _are_apart(self, one: Base, other: Base) -> bool:
        """Whether no access through one meets any through the other, with no premise."""
        if one is other or self._slots(one, other) is not None:
            return False
        return self.aliasing.overlap(one, other) is Overlap.NEVER

    def premises_of_own_slices(self, accesses: list[Access]) -> tuple[Premise, ...] | None:
        """For accesses through one base: on what grounds no two iterations meet, if that is plain."""
        base = accesses[0].pointer.base
        if self.aliasing.is_local(base) or self.aliasing.is_fresh(base):
            return ()
        fit = None if self.evolution.varies(base) else self._subscripts.keep_to_own_slices(accesses)
        return None if fit is None else (Premise("in-bounds", (base,)),) if fit is Fit.ASSUMED else ()

    def conflict(self, first: Access, second: Access, signs: str) -> Conflict:
        """Right for the directions in `signs`, of `<`, `=` and `>`."""
        one, other = first.pointer.base, second.pointer.base
        if self.are_apart(one, other):
            return _NEVER
        if self.aliasing.is_local(one) or self.aliasing.is_local(other):
            return _ANYWHERE if "=" in signs else _NEVER
        if one is other and self.aliasing.is_fresh(one):
            return _ANYWHERE if "=" in signs else _NEVER
        slots = self._slots(one, other)
        if slots is None:
            if one is other:
                return _ANYWHERE
            if self.aliasing.have_different_types(first.instruction, second.instruction):
                return _NEVER
            if self.aliasing.overlap(one, other) is Overlap.MAYBE:
                return _ANYWHERE
            return Conflict(premises=(Premise("no-overlap", (one, other)),))
        if slots and not self._has_separate_rows(one):
            types_differ = self.aliasing.have_different_types(first.instruction, second.instruction)
            return _NEVER if types_differ else _ANYWHERE
        if not slots:
            if never_line_up(first, second):
                return _NEVER
            if self._is_anywhere(first) or self._is_anywhere(second):
                return _ANYWHERE
            if "=" not in signs and (premises := self.premises_of_own_slices([first, second])) is not None:
                return Conflict(premises=premises)
        # Moving both by a constant changes nothing, so all the fields of a struct share an answer.
        shift = first.pointer.offset.constant_term
        key = (signs, self._question(first, shift), self._question(second, shift))
        if key not in self._solved:
            self._solved[key] = self._solve(first, second, slots, signs)
        return self._solved[key]

    def _question(self, access: Access, shift: int) -> Hashable:
        pointer, bounds = access.pointer, self._subscripts.bounds(access)
        return pointer.base, pointer.offset - shift, access.size, access.block, access.is_definite, bounds

    def _is_exact(self, access: Access) -> bool:
        """Whether its address follows from the iteration numbers of the loops around it."""
        symbols = [symbol for each in _levels(access.pointer) for symbol in each.offset.symbols]
        symbols += access.size.symbols if access.size else []
        if not access.is_definite or self.evolution.is_data_dependent(symbols):
            return False
        varying = filter(self.evolution.varies, with_antecedents(symbols))
        return all(access.block in each.counts.blocks for each in varying if each.counts)

    def _is_anywhere(self, access: Access) -> bool:
        """Whether its subscript is data, of which the solver could tell nothing."""
        return not access.pointer.rows and any(
            self.evolution.varies(each) and not each.counts and not each.facts
            for each in access.pointer.offset.symbols
        )

    def _has_separate_rows(self, base: Base) -> bool:
        """That is fair to assume of a matrix, but not of `node[i].parent` or of pointers seen to be set."""
        is_subscripted = base.slot is not None and base.slot.base in self._tables_of_rows
        return is_subscripted and not self.aliasing.may_repeat(base)

    def _is_entry(self, base: Base) -> bool:
        """Whether it is `table[2]`, and no field, of a table that the loop also indexes by a variable."""
        definitions = self.evolution.function.definitions
        step = definitions.get(definitions[base.value].operands[0].text)
        is_indexed = base.slot is not None and base.slot.base in self._indexed_tables
        return is_indexed and step is not None and step.parts.element_type == "ptr"

    def _find_slots(self, one: Base, other: Base) -> list[tuple[Polynomial, Polynomial]] | None:
        """For bases that come from one table of pointers: the offsets that make them the same entry."""
        if one is other and not self.evolution.varies(one):
            return []
        if not (one.slot and other.slot):
            return None
        fields = one.slot.offset.constant, other.slot.offset.constant
        if (
            None not in fields
            and fields[0] != fields[1]
            and not (self._is_entry(one) and self._is_entry(other))
        ):
            return None
        outer = self._slots(one.slot.base, other.slot.base)
        return None if outer is None else [*outer, (one.slot.offset, other.slot.offset)]

    def _solve(
        self, first: Access, second: Access, slots: list[tuple[Polynomial, Polynomial]], signs: str
    ) -> Conflict:
        primed, overlaps = self.primed, self._overlaps
        levels = [(Extent(one, ONE), Extent(other.renamed(primed), ONE)) for one, other in slots]
        second_size = second.size.renamed(primed) if second.size else None
        second_bytes = Extent(second.pointer.offset.renamed(primed), second_size)
        levels.append((Extent(first.pointer.offset, first.size), second_bytes))
        premises = [Premise("separate-rows", (first.pointer.base,))] if slots else []
        if "=" not in signs and any(self._only_within_an_iteration(*level) for level in levels):
            return Conflict(premises=tuple(premises))
        touching = all_of(*(overlaps.formula(*level) for level in levels))
        if touching == FALSE:
            return Conflict(premises=tuple(premises))
        domain = all_of(self._subscripts.domain(first), self._subscripts.domain(second).renamed(primed))
        counters = [self.evolution.counter(loop) for loop in self.common_loops(first, second)]
        apart = [Polynomial.of(primed(counter)) - counter for counter in counters]
        conflict = Conflict(solutions(all_of(touching, domain), apart), premises=tuple(premises))
        if not any(map(conflict.has, signs)):
            return conflict

        bounds = all_of(self._subscripts.bounds(first), self._subscripts.bounds(second).renamed(primed))
        lengths: list[Symbol] = []
        fitting = all_of(*(overlaps.assuming_rows_fit(*level, domain, lengths) for level in levels))
        distances = conflict.distances
        if bounds.symbols or lengths:
            narrowed = solutions(all_of(fitting, bounds, domain), apart)
            if not distances.is_subset(narrowed):
                distances = narrowed
                premises += [Premise("row-length", (each,)) for each in lengths]
                premises += [Premise("in-bounds", (first.pointer.base,))] if bounds.symbols else []
        certain_signs = ""
        if self._is_decidable(first, second, levels, domain):
            tests = [self.guards.guard(each.block).premises for each in (first, second)]
            valid = all_of(bounds, domain, tests[0], tests[1].renamed(primed))
            sure, condition = distances, all_of(fitting, valid)
            if any(overlaps.row_length(one.start - other.start) for one, other in levels):
                condition = all_of(*(overlaps.formula(*level, sufficient=True) for level in levels), valid)
            if condition != all_of(fitting, bounds, domain):
                sure = solutions(condition, apart).intersect(distances)
            certain_signs = "".join(filter(Conflict(sure).has, signs)) if has_few_cases(condition) else ""
            if condition.products:
                orders = {"<": at_least(apart[0], 1), "=": equal(apart[0], 0), ">": at_least(-apart[0], 1)}
                certain_signs = "".join(
                    sign for sign in certain_signs if has_witness(all_of(condition, orders[sign]))
                )
        return Conflict(distances, certain_signs=certain_signs, premises=tuple(premises))

    def _only_within_an_iteration(self, first: Extent, second: Extent) -> bool:
        """The common case, which needs no solver: both move by more than their size in each iteration."""
        counter = self.evolution.counter(self.evolution.loop)
        stride = first.start.divided_by(counter)[0].constant
        if not stride or first.size is None or second.size is None:
            return False
        gap = (first.start - second.start - (Polynomial.of(counter) - self.primed(counter)) * stride).constant
        sizes = first.size.constant, second.size.constant
        if gap is None or sizes[0] is None or sizes[1] is None:
            return False
        return gap + sizes[0] <= abs(stride) and sizes[1] - gap <= abs(stride)

    def _is_decidable(
        self, first: Access, second: Access, levels: list[tuple[Extent, Extent]], domain: Formula
    ) -> bool:
        """Whether a solution is a real conflict, and not one that needs special data or arguments."""
        if not all(
            self.is_exact(each) and not self.guards.guard(each.block).loose_blocks for each in (first, second)
        ):
            return False
        offsets = [symbol for level in levels for extent in level for symbol in extent.start.symbols]
        known = all_of(domain, *(each.facts for each in offsets if each.facts))
        if any(self.evolution.varies(symbol) for each in known.products for symbol in each):
            return False
        bounding = set(with_antecedents(domain.symbols))
        for one, other in levels:
            terms = (one.start - other.start).terms
            lengths = {symbol for each in terms if any(map(self.evolution.varies, each)) for symbol in each}
            for monomial in terms:
                if sum(map(self.evolution.varies, monomial)) > 1 or not set(monomial) <= bounding | lengths:
                    return False
        return True


def _levels(pointer: Pointer) -> list[Pointer]:
    return [*(_levels(pointer.base.slot) if pointer.base.slot else []), pointer]

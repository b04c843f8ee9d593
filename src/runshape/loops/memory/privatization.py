"""Scratch variables and arrays: those of which no iteration reads what another has written.

After Tu and Padua, "Automatic Array Privatization" (1993), with exact sets in place of array sections.
"""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

from runshape.loops.ir.module import Function
from runshape.loops.ir.nests import IrLoop
from runshape.loops.memory.accesses import Access
from runshape.loops.memory.dependence_test import PairTester
from runshape.loops.memory.solver import as_outputs, has_few_cases, is_solved_exactly, solutions, with_sign
from runshape.loops.memory.subscripts import never_line_up
from runshape.loops.scalar.symbolic import (
    TRUE,
    Base,
    Formula,
    Pointer,
    Polynomial,
    Symbol,
    all_of,
    any_of,
    at_least,
    equal,
    with_antecedents,
    within,
)

MAX_ACCESSES = 200
"""To one variable."""
BYTE = Symbol(0, frozenset())
"""An offset in a variable."""


def is_variable(value: str, function: Function) -> bool:
    """Whether it is a whole object, of which a clause can make copies, and not a pointer's target."""
    definition = function.definitions.get(value)
    return definition.opcode == "alloca" if definition else function.module.global_variable(value) is not None


def size_of(value: str, function: Function) -> int | None:
    """In bytes, of a variable whose size is fixed."""
    module, definition = function.module, function.definitions.get(value)
    if variable := module.global_variable(value):
        return module.layout.shape(variable.type).size_bytes or None
    if definition and definition.opcode == "alloca":
        count = definition.operands[0].integer if definition.operands else 1
        return count and count * module.layout.shape(definition.parts.element_type).size_bytes
    return None


def can_precede(first: Access, second: Access, loop: IrLoop) -> bool:
    """Whether `second` can follow `first` within one iteration of `loop`."""
    if first.block == second.block:
        return first.instruction.first_line < second.instruction.first_line
    return second.block in loop.blocks_after(first.block)


class Coverage:
    """Which bytes of one variable an iteration has written by the time that it uses them."""

    def __init__(self, base: Base, accesses: list[Access], tester: PairTester) -> None:
        """`accesses` are all those to `base`."""
        self._base, self._tester, self._loop = base, tester, tester.evolution.loop
        self.reads = [each for each in accesses if not each.is_write]
        self.writes = [each for each in accesses if each.is_write]
        self.size_bytes = size_of(base.value, tester.evolution.function)
        self._own = Polynomial.of(tester.evolution.counter(self._loop))
        self._other = self._own.renamed(tester.primed)
        self._supplied: dict[tuple[Formula, ...], bool] = {}

    def is_covered(self, read: Access) -> bool:
        """Whether it gets only what its own iteration has written."""
        return self.is_plainly_covered(read) or self._is_supplied(self.touches(read), read)

    def is_plainly_covered(self, read: Access) -> bool:
        """Whether the same place is always written on the way to it. This needs no solver."""
        return self._tester.is_exact(read) and any(
            self._is_same_and_first(each, read) for each in self.writes
        )

    def _is_same_and_first(self, write: Access, read: Access) -> bool:
        if write.pointer.offset != read.pointer.offset or write.size != read.size:
            return False
        if write.block == read.block:
            is_first = write.instruction.first_line < read.instruction.first_line
        else:
            is_first = self._loop.function.graph.dominates(write.block, read.block)
        return is_first and self._tester.is_exact(write)

    def follows_a_write(self, read: Access) -> bool:
        """Whether any write can come first in its iteration. This needs no solver."""
        return any(self._may_come_first(each, read) for each in self.writes)

    def _may_come_first(self, write: Access, read: Access) -> bool:
        common = self._tester.common_loops(write, read)
        return len(common) > 1 or can_precede(write, read, common[0])

    def may_be_covered(self, read: Access) -> bool:
        """Whether a write can come first to one of its bytes, in the same iteration."""
        return any(self._may_cover(each, read) for each in self._writes_near(read))

    def _may_cover(self, write: Access, read: Access) -> bool:
        _, *inner = common = self._tester.common_loops(write, read)
        is_before = can_precede(write, read, common[-1])
        if not inner and not is_before:
            return False
        conflict = self._tester.conflict(write, read, "=")
        if conflict.is_anywhere or not inner or not conflict.has("="):
            return conflict.has("=")
        points = conflict.distances
        for place in range(1, len(common)):
            points = with_sign(points, place - 1, "=")
            if not with_sign(points, place, "<").is_empty():
                return True
        return is_before and not with_sign(points, len(inner), "=").is_empty()

    def is_independent(self, read: Access) -> bool:
        """Whether the rest of what it gets is written by no other iteration."""
        wanted, supplies = self.touches(read), self._sure_supplies(read, read)
        other = equal(self._own, self._other).negated()
        writes = [all_of(self._primed(each), other) for each in self._writes_near(read)]
        outputs = self._outputs([wanted, *supplies, *writes])
        missing = _without(solutions(wanted, outputs), supplies, outputs)
        return all(missing.is_disjoint(solutions(each, outputs)) for each in writes)

    def is_written_whole(self) -> bool:
        """By every iteration."""
        if self.size_bytes is None:
            return False
        # Most arrays fail at an edge, which is far quicker to find.
        edges = [equal(Polynomial.of(BYTE), each) for each in (0, self.size_bytes - 1)]
        return all(
            self._is_supplied(all_of(self.touches(end), part), end)
            for part in (*edges, TRUE)
            for end in self._ends()
        )

    def is_repeated_at_the_end(self, write: Access) -> bool:
        """Whether the last iteration writes all the bytes that this does in any."""
        if self._is_alike_in_each_iteration(write):
            return True
        test = self._tester.guards.test(self._loop)
        is_last = at_least(-test.start - test.step * (self._own + 1), 1) if test else TRUE
        if not is_solved_exactly(is_last) or (test and test.block in self._loop.latches):
            is_last = TRUE
        return all(
            self._is_supplied(all_of(self.touches(end), is_last, self._primed(write)), end, write)
            for end in self._ends()
        )

    def _is_alike_in_each_iteration(self, write: Access) -> bool:
        tester, test = self._tester, self._tester.guards.test(self._loop)
        guard = tester.guards.guard(write.block)
        if not test or guard.loose_blocks or not tester.is_exact(write):
            return False
        if test.block != self._loop.header or test.block in self._loop.latches or write.block == test.block:
            return False
        runs = tester.guards.guard(test.stay).formula.conditions
        own = all_of(_spans(write), *(each for each in guard.formula.conditions if each not in runs))
        return tester.evolution.counter(self._loop) not in with_antecedents(own.symbols)

    def passes_a_value(self, write: Access, read: Access) -> bool:
        """Whether `read` is sure to get, in some run, a byte from an earlier iteration that `write` wrote."""
        meeting = all_of(self.touches(read), self._primed(write), at_least(self._own, self._other + 1))
        possible = (self._supply(each, read, is_sure=False) for each in self._writes_near(read))
        supplies = list(filter(None, possible))
        return self._is_exact(meeting) and not self._difference(meeting, supplies).is_empty()

    def touches(self, access: Access) -> Formula:
        """That it runs, and touches `BYTE`."""
        byte = Polynomial.of(BYTE)
        inside = within(byte, 0, self.size_bytes) if self.size_bytes else at_least(byte, 0)
        return all_of(self._tester.guards.guard(access.block).formula, _spans(access), inside)

    def _primed(self, access: Access) -> Formula:
        return self.touches(access).renamed(self._tester.primed)

    def _ends(self) -> list[Access]:
        """Reads of the whole variable as an iteration ends."""
        size = Polynomial.of(self.size_bytes) if self.size_bytes else None
        ends = (self._loop.function.blocks[latch].terminator for latch in self._loop.latches)
        return [Access(end, False, Pointer(self._base), size) for end in ends]

    def _writes_near(self, access: Access) -> list[Access]:
        """Those that may touch its bytes. Of several to one place in one block, the first stands for all."""
        return [each for each in self._distinct_writes if not never_line_up(each, access)]

    @cached_property
    def _distinct_writes(self) -> list[Access]:
        firsts: dict[Hashable, Access] = {}
        for each in self.writes:
            firsts.setdefault((each.pointer.offset, each.size, each.block, each.is_definite), each)
        return list(firsts.values())

    def _is_supplied(self, wanted: Formula, read: Access, near: Access | None = None) -> bool:
        """`wanted` are bytes of `near`, or else of `read`."""
        key = (wanted, *self._sure_supplies(read, near or read))
        if key not in self._supplied:
            self._supplied[key] = self._difference(wanted, list(key[1:])).is_empty()
        return self._supplied[key]

    def _sure_supplies(self, read: Access, near: Access) -> list[Formula]:
        exact = filter(self._tester.is_exact, self._writes_near(near))
        return list(filter(None, (self._supply(each, read, is_sure=True) for each in exact)))

    def _supply(self, write: Access, read: Access, *, is_sure: bool) -> Formula | None:
        """When `write` is sure to have written the byte earlier in the same iteration, or else may have."""
        tester, evolution = self._tester, self._tester.evolution
        guard = tester.guards.guard(write.block)
        loose = guard.loose_blocks if is_sure else ()
        _, *inner = common = tester.common_loops(write, read)
        same, orders = equal(self._own, self._other), []
        for loop in inner:
            counter = Polynomial.of(evolution.counter(loop))
            if not loose:
                orders.append(all_of(same, at_least(counter, counter.renamed(tester.primed) + 1)))
            same = all_of(same, equal(counter, counter.renamed(tester.primed)))
        # A branch that the read has also taken, in the same iteration, needs no formula.
        graph = evolution.function.graph
        if can_precede(write, read, common[-1]) and all(
            graph.dominates(block, read.block) and read.block in evolution.innermost[block].blocks
            for block in loose
        ):
            orders.append(same)
        if not orders:
            return None
        supply = all_of(all_of(guard.formula, _spans(write)).renamed(tester.primed), any_of(*orders))
        return supply if not is_sure or self._is_exact(supply) else None

    def _is_exact(self, formula: Formula) -> bool:
        """A product of invariants is as good as one more invariant."""
        varies = self._tester.evolution.varies
        return not any(varies(symbol) for each in formula.products for symbol in each) and has_few_cases(
            formula
        )

    def _difference(self, wanted: Formula, supplies: list[Formula]) -> Any:
        outputs = self._outputs([wanted, *supplies])
        return _without(solutions(wanted, outputs), supplies, outputs)

    def _outputs(self, formulas: list[Formula]) -> list[Polynomial]:
        """Their symbols that are not primed, in an order that lets like questions share their answers."""
        whole, varies = Formula("and", parts=tuple(formulas)), self._tester.evolution.varies
        symbols = [each for each in with_antecedents(whole.symbols) if each.number >= 0]
        invariant = (each for each in dict.fromkeys(whole.products) if not any(map(varies, each)))
        return as_outputs(sorted(symbols, key=lambda each: -each.number)) + [
            Polynomial({each: 1}) for each in invariant
        ]


def _without(points: Any, supplies: list[Formula], outputs: list[Polynomial]) -> Any:
    for supply in supplies:
        if points.is_empty():
            break
        points = points.subtract(solutions(supply, outputs))
    return points


def _spans(access: Access) -> Formula:
    byte, start = Polynomial.of(BYTE), access.pointer.offset
    return within(byte, start, start + access.size) if access.size else at_least(byte, start)

"""Scratch variables and arrays: those of which no iteration reads what another has written.

After Tu and Padua, "Automatic Array Privatization" (1993), with exact sets in place of array sections.
"""

from typing import Any

from runshape.loops.ir.module import Function
from runshape.loops.ir.nests import IrLoop
from runshape.loops.memory.accesses import Access
from runshape.loops.memory.dependence_test import PairTester
from runshape.loops.memory.solver import as_outputs, has_few_cases, is_solved_exactly, solutions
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

    def is_covered(self, read: Access) -> bool:
        """Whether it gets only what its own iteration has written."""
        return self._is_supplied(self.touches(read), read)

    def follows_a_write(self, read: Access) -> bool:
        """Whether any write can come first in its iteration. This needs no solver."""
        return any(self._supply(each, read, is_sure=False) for each in self.writes)

    def is_independent(self, read: Access) -> bool:
        """Whether the rest of what it gets is written by no other iteration."""
        other = equal(self._own, self._other).negated()
        return all(
            self._is_supplied(all_of(self.touches(read), self._primed(write), other), read)
            for write in self.writes
        )

    def is_written_whole(self) -> bool:
        """By every iteration."""
        return self.size_bytes is not None and all(self.is_covered(each) for each in self._ends())

    def is_repeated_at_the_end(self, write: Access) -> bool:
        """Whether the last iteration writes all the bytes that this does in any."""
        test = self._tester.guards.test(self._loop)
        is_last = at_least(-test.start - test.step * (self._own + 1), 1) if test else TRUE
        if not is_solved_exactly(is_last) or (test and test.block in self._loop.latches):
            is_last = TRUE
        return all(
            self._is_supplied(all_of(self.touches(end), is_last, self._primed(write)), end)
            for end in self._ends()
        )

    def passes_a_value(self, write: Access, read: Access) -> bool:
        """Whether `read` is sure to get, in some run, a byte from an earlier iteration that `write` wrote."""
        meeting = all_of(self.touches(read), self._primed(write), at_least(self._own, self._other + 1))
        supplies = [each for write in self.writes if (each := self._supply(write, read, is_sure=False))]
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

    def _is_supplied(self, wanted: Formula, read: Access) -> bool:
        sure = (self._supply(each, read, is_sure=True) for each in self.writes if self._tester.is_exact(each))
        return bool(self._difference(wanted, [each for each in sure if each]).is_empty())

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
        """Over the symbols that are not primed."""
        whole, varies = all_of(wanted, *supplies), self._tester.evolution.varies
        outputs = as_outputs([each for each in with_antecedents(whole.symbols) if each.number >= 0])
        invariant = (each for each in dict.fromkeys(whole.products) if not any(map(varies, each)))
        outputs += [Polynomial([(each, 1)]) for each in invariant]
        missing = solutions(wanted, outputs)
        for supply in supplies:
            if missing.is_empty():
                break
            missing = missing.subtract(solutions(supply, outputs))
        return missing


def _spans(access: Access) -> Formula:
    byte, start = Polynomial.of(BYTE), access.pointer.offset
    return within(byte, start, start + access.size) if access.size else at_least(byte, start)

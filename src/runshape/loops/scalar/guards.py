"""When each block of a loop runs: the loops' trip counts, and the branches on the way to it."""

from typing import NamedTuple

from runshape.loops.ir.instructions import Instruction
from runshape.loops.ir.nests import IrLoop
from runshape.loops.scalar.evolution import Evolution
from runshape.loops.scalar.relations import compared, predicate_of
from runshape.loops.scalar.symbolic import TRUE, ZERO, Formula, Polynomial, all_of, any_of, at_least, equal

_MAX_OUTER_CONDITIONS = 10
_MAX_INNER_CONDITIONS = 16
_MAX_AROUND = 3


class ExitTest(NamedTuple):
    """An exit test that counts: the loop goes on while `start + step * iteration >= 0`."""

    block: int
    stay: int
    """The block that follows while it holds."""
    comparison: Instruction
    start: Polynomial
    step: Polynomial
    premise: Formula = TRUE
    """What holds if it does not step over its bound, or read a negative number as unsigned."""


class Guard(NamedTuple):
    formula: Formula
    """Holds whenever the block runs."""
    loose_blocks: tuple[int, ...]
    """Where on the way it may fail to run although the formula holds."""
    premises: Formula = TRUE
    """Of the exit tests around it. A case that shows a dependence must meet them too."""


class Guards:
    def __init__(self, evolution: Evolution, ignored_exits: set[int]) -> None:
        """`ignored_exits` are the blocks outside the loop that are assumed not to be reached."""
        self._evolution = evolution
        self._loop = evolution.loop
        self._function = evolution.function
        self._ignored_exits = ignored_exits
        self._tests: dict[IrLoop, ExitTest | None] = {}
        self._guards: dict[int, Guard] = {}
        self._entries: dict[int, tuple[Formula, bool]] = {}

    def exits(self, loop: IrLoop) -> list[tuple[int, int]]:
        return [edge for edge in loop.exits if edge[1] not in self._ignored_exits]

    def test(self, loop: IrLoop) -> ExitTest | None:
        if loop not in self._tests:
            tests = (self._counting_test(loop, source) for source, _ in self.exits(loop))
            self._tests[loop] = next(filter(None, tests), None)
        return self._tests[loop]

    def trip_count(self, loop: IrLoop) -> int | None:
        """If it is a constant."""
        test = self.test(loop)
        if test is None or len(self.exits(loop)) > 1 or test.start.constant is None or not test.step.constant:
            return None
        tests_passed = max(test.start.constant // -test.step.constant + 1, 0)
        return tests_passed + 1 if test.block in loop.latches else tests_passed

    def guard(self, block: int) -> Guard:
        if block not in self._guards:
            self._guards[block] = self._collect(block)
        return self._guards[block]

    def _collect(self, block: int) -> Guard:
        graph, evolution = self._function.graph, self._evolution
        conditions, loose, premises = [], [], []
        around = evolution.innermost.get(block)
        for loop in around.nest if around else ():
            count, test = Polynomial.of(evolution.counter(loop)), self.test(loop)
            conditions.append(at_least(count, 0))
            premises += [test.premise] if test else []
            if test and not (
                graph.predecessors[test.stay] == (test.block,) and graph.dominates(test.stay, block)
            ):
                conditions.append(any_of(equal(count, 0), at_least(test.start + test.step * (count - 1), 0)))
            if loop.header in self._loop.blocks and (not test or len(self.exits(loop)) > 1):
                loose.append(loop.header)
        inner: list[Formula] = []
        outer: list[Formula] = []
        step: int | None = block
        while step and len(outer) < _MAX_OUTER_CONDITIONS:
            is_inside = step in self._loop.blocks and step != self._loop.header
            condition, is_exact = self._entry(step, is_inside)
            if is_inside and (not is_exact or len(inner) == _MAX_INNER_CONDITIONS):
                loose.append(step)
            if condition != TRUE and not (is_inside and len(inner) == _MAX_INNER_CONDITIONS):
                (inner if is_inside else outer).append(condition)
            step = graph.immediate_dominators[step]
        return Guard(all_of(*conditions, *inner, *outer), tuple(loose), all_of(*premises))

    def _entry(self, block: int, is_inside: bool) -> tuple[Formula, bool]:
        """What it takes to get to `block` from its dominator, and whether that is all."""
        if block not in self._entries:
            graph, evolution = self._function.graph, self._evolution
            fork = graph.immediate_dominators[block] or 0
            branch, arms = self._function.blocks[fork].terminator, graph.successors[fork]
            around = evolution.innermost.get(fork)
            test = self.test(around) if around and block in around.blocks else None
            found = (TRUE, False)
            if test and (test.block, test.stay) == (fork, block) and graph.predecessors[block] == (fork,):
                assert around
                found = (at_least(test.start + test.step * evolution.counter(around), 0), True)
            elif is_inside and self._always_follows(fork, block):
                found = (TRUE, True)
            elif around and block not in around.blocks:
                pass
            elif branch.opcode == "br" and len(arms) == 2 and graph.predecessors[block] == (fork,):
                condition = evolution.condition(branch.operands[0])
                found = (condition if block == arms[0] else condition.negated(), True)
            # What is data anyway would only slow the tests down.
            self._entries[block] = (TRUE, False) if evolution.is_data_dependent(found[0].symbols) else found
        return self._entries[block]

    def _always_follows(self, fork: int, block: int) -> bool:
        """Whether all paths from `fork` come to `block` before the loop around that goes round or ends."""
        graph, blocks = self._function.graph, self._function.blocks
        loop = self._evolution.innermost[block]
        if loop.header == block and loop.parent:
            loop = loop.parent
        seen, pending = {block, *self._ignored_exits}, list(graph.successors[fork])
        while pending:
            if (each := pending.pop()) in seen or blocks[each].instructions[0].opcode == "unreachable":
                continue
            if each == loop.header or each not in loop.blocks:
                return False
            seen.add(each)
            pending += graph.successors[each]
        return True

    def _counting_test(self, loop: IrLoop, block: int) -> ExitTest | None:
        evolution, function = self._evolution, self._function
        branch, arms = function.blocks[block].terminator, function.graph.successors[block]
        is_own_test = evolution.innermost[block] is loop and loop.runs_every_iteration(block)
        if branch.opcode != "br" or not is_own_test:
            return None
        stays_if_true = arms[0] in loop.blocks
        stay = arms[0] if stays_if_true else arms[1]
        comparison = function.definitions.get(branch.operands[0].text)
        while comparison and comparison.opcode == "xor" and comparison.operands[1].integer == 1:
            comparison = function.definitions.get(comparison.operands[0].text)
            stays_if_true = not stays_if_true
        if comparison is None or comparison.opcode != "icmp":
            return None
        left, right = map(evolution.integer, comparison.operands)
        counter, flags = evolution.counter(loop), comparison.parts.flags
        predicate = predicate_of(flags)
        starts = (each.divided_by(counter)[1].constant for each in (left, right))
        if predicate[0] == "u" and any(start is not None and start < 0 for start in starts):
            return None
        if {"uge": right, "ult": right, "ule": left, "ugt": left}.get(predicate) == ZERO:
            return None  # No unsigned number is below 0, so the test has one outcome.
        if predicate in ("eq", "ne"):
            if (predicate == "ne") != stays_if_true or len(self.exits(loop)) > 1:
                return None
            margin = _margin_until_zero(*(left - right).divided_by(counter))
        else:
            holds = compared(flags, left, right, as_signed=True)
            margin = (holds if stays_if_true else holds.negated()).polynomial.divided_by(counter)
        if margin is None:
            return None
        step, start = margin
        if loop.header in start.scope | step.scope or (step.constant is not None and step.constant >= 0):
            return None
        evolution.may_wrap |= predicate[0] == "u" and comparison.operands[0].type == "i32"
        premise = TRUE
        if predicate[0] == "u":
            premise = self._never_negative(loop, left, right, predicate)
        elif predicate in ("eq", "ne") and step.constant and step.constant < -1 and start.symbols:
            premise = Formula("divisible", start + 1, divisor=-step.constant)
        return ExitTest(block, stay, comparison, start, step, premise)

    def _never_negative(self, loop: IrLoop, left: Polynomial, right: Polynomial, predicate: str) -> Formula:
        """That neither side of an unsigned test is, in this entry of the loop or in the earlier ones."""
        counter = self._evolution.counter(loop)
        larger, smaller = (left, right) if predicate[1] == "g" else (right, left)
        step, first = larger.divided_by(counter)
        values = [first, smaller.divided_by(counter)[1]]
        if predicate[2] == "e" and (step.constant or 0) < 0:
            values.append(values[1] - 1)  # Going down to 0 and including it, the counter would wrap around.
        for around in reversed(loop.nest[:-1][-_MAX_AROUND:]):
            values += [each.divided_by(self._evolution.counter(around))[1] for each in values]
        return all_of(*(at_least(each, 0) for each in dict.fromkeys(values)))


def _margin_until_zero(step: Polynomial, start: Polynomial) -> tuple[Polynomial, Polynomial] | None:
    """`i != n` is `i < n`, since a loop that steps over its bound overflows."""
    if not step.constant:
        return None
    sign = -1 if step.constant > 0 else 1
    if start.constant is not None and (start.constant * sign < 0 or start.constant % step.constant):
        return None
    return step * sign, start * sign - 1

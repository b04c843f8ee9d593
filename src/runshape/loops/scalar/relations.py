"""Comparisons, divisions, masks and choices as affine formulas."""

import re
from collections.abc import Callable
from typing import NamedTuple

from runshape.loops.ir.instructions import Instruction, Value
from runshape.loops.ir.layout import integer_bits
from runshape.loops.ir.module import Function
from runshape.loops.scalar.symbolic import ZERO, Formula, Polynomial, all_of, any_of, at_least, equal, within

_EXTREME = re.compile(r"@llvm\.s(min|max)\.")


class Relation(NamedTuple):
    facts: Callable[[Polynomial], Formula]
    """What holds of the result."""
    is_function: bool
    """Whether that leaves it one value."""


def predicate_of(flags: frozenset[str]) -> str:
    """Of an `icmp` or `fcmp`, such as `slt` or `oge`."""
    return next((each for each in flags if re.fullmatch(r"[sou]?(?:eq|ne|[lg][te])", each)), "")


def compared(
    flags: frozenset[str], left: Polynomial, right: Polynomial, *, as_signed: bool = False
) -> Formula:
    predicate = predicate_of(flags)
    if predicate in ("eq", "ne"):
        return equal(left, right) if predicate == "eq" else equal(left, right).negated()
    if predicate[1] == "l":
        left, right = right, left
    ordered = at_least(left, right + int(predicate[2] == "t"))
    if predicate[0] == "s" or as_signed:
        return ordered
    # A negative number, read as unsigned, is above every other.
    left_is_huge, right_is_small = at_least(-left, 1), at_least(right, 0)
    return any_of(
        all_of(ordered, right_is_small), all_of(ordered, left_is_huge), all_of(left_is_huge, right_is_small)
    )


def relation_of(instruction: Instruction, operands: list[Polynomial]) -> Relation | None:
    """How the result follows from the operands, for an operation that is no polynomial."""
    opcode, bits = instruction.opcode, integer_bits(instruction.parts.type)
    if bits is None or not operands:
        return None
    left, right = operands[0], operands[-1]
    source_bits = integer_bits(instruction.operands[0].type)
    if opcode == "zext" and source_bits:
        return Relation(lambda result: within(result, 0, 1 << source_bits), is_function=False)
    if extreme := _EXTREME.match(instruction.callee or ""):
        return extreme_of(left, right, 1 if extreme[1] == "max" else -1)
    amount = right.constant
    if amount is None or amount <= 0 or bits == 1:
        return None
    if opcode in ("ashr", "lshr") and amount < bits:
        return _quotient(left, 1 << amount, "floor" if opcode == "ashr" else "unsigned")
    if opcode == "sdiv" and "exact" in instruction.parts.flags:
        return Relation(lambda result: equal(result * amount, left), is_function=True)
    if opcode in ("sdiv", "udiv"):
        return _quotient(left, amount, "truncated" if opcode == "sdiv" else "unsigned")
    if opcode == "and" and amount & (amount + 1) == 0:
        return _low_bits(left, amount + 1)
    if opcode in ("and", "urem"):
        end = amount + 1 if opcode == "and" else amount
        return Relation(lambda result: within(result, 0, end), is_function=False)
    if opcode == "srem":
        return _signed_remainder(left, amount)
    return None


def extreme_of(first: Polynomial, second: Polynomial, sign: int) -> Relation:
    """The maximum for a sign of 1, and the minimum for -1."""

    def facts(result: Polynomial) -> Formula:
        bounds = (at_least(result * sign, each * sign) for each in (first, second))
        return all_of(*bounds, any_of(equal(result, first), equal(result, second)))

    return Relation(facts, is_function=True)


def choice_of(instruction: Instruction, function: Function) -> tuple[Value, Value, Value] | None:
    """The condition, and the values if it is true and if not, of a `select` or of a phi after an `if`."""
    if instruction.opcode == "select":
        condition, first, second = instruction.operands
        return condition, first, second
    graph = function.graph
    fork = graph.immediate_dominators[instruction.block]
    if fork is None or len(instruction.operands) != 2:
        return None
    branch, arms = function.blocks[fork].terminator, graph.successors[fork]
    if branch.opcode != "br" or len(set(arms)) != 2:
        return None

    def comes_through(source: int, arm: int) -> bool:
        if arm == instruction.block:
            return source == fork
        return graph.predecessors[arm] == (fork,) and graph.dominates(arm, source)

    sources = [function.block_numbers[label] for label in instruction.parts.incoming]
    for true, false in ((0, 1), (1, 0)):
        if comes_through(sources[true], arms[0]) and comes_through(sources[false], arms[1]):
            return branch.operands[0], instruction.operands[true], instruction.operands[false]
    return None


def _divides(divisor: int, multiple: Polynomial) -> Formula:
    return Formula("divisible", multiple, divisor=divisor)


def _low_bits(value: Polynomial, modulus: int) -> Relation:
    def facts(result: Polynomial) -> Formula:
        return all_of(within(result, 0, modulus), _divides(modulus, value - result))

    return Relation(facts, is_function=True)


def _signed_remainder(dividend: Polynomial, divisor: int) -> Relation:
    def facts(result: Polynomial) -> Formula:
        positive = all_of(at_least(dividend, 0), within(result, 0, divisor))
        negative = all_of(at_least(-dividend, 1), within(-result, 0, divisor))
        return all_of(_divides(divisor, dividend - result), any_of(positive, negative))

    return Relation(facts, is_function=True)


def _quotient(dividend: Polynomial, divisor: int, rounding: str) -> Relation:
    def facts(result: Polynomial) -> Formula:
        remainder, is_negative = dividend - result * divisor, at_least(ZERO, dividend + 1)
        rounded_down = within(remainder, 0, divisor)
        if rounding == "floor":
            return rounded_down
        if rounding == "truncated":
            is_negative = all_of(is_negative, within(-remainder, 0, divisor))
        return any_of(all_of(at_least(dividend, 0), rounded_down), is_negative)

    return Relation(facts, rounding != "unsigned")

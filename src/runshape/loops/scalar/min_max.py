"""Recognising `m = x > m ? x : m` and `if (x > m) m = x`."""

from collections.abc import Set
from typing import NamedTuple

from runshape.loops.ir.instructions import CALLS, Instruction, Value
from runshape.loops.ir.library import Effect, effect_of
from runshape.loops.ir.module import Function
from runshape.loops.ir.nests import reachable
from runshape.loops.scalar.relations import choice_of, predicate_of

_MAX_EXPRESSION_DEPTH = 12


class Extreme(NamedTuple):
    comparison: Instruction
    operator: str
    is_unsigned: bool | None
    companions: dict[Instruction, Value]
    """The other phis that the same branch decides, each with its value when the extreme stays as it was."""


def chosen_extreme(chooser: Instruction, running: Set[str], function: Function) -> Extreme | None:
    """`chooser` is a phi or a `select`, and `running` are the values that hold the extreme so far."""
    choice = choice_of(chooser, function)
    comparison = function.definitions.get(choice[0].text) if choice else None
    if choice is None or comparison is None or comparison.opcode not in ("icmp", "fcmp"):
        return None
    predicate = predicate_of(comparison.parts.flags)
    if len(predicate) != 3 or predicate[1] not in "lg" or len(function.users[comparison.result]) != 1:
        return None
    larger, smaller = comparison.operands if predicate[1] == "g" else comparison.operands[::-1]
    compares_running = (larger.text in running) != (smaller.text in running)
    if not compares_running or not _only_chooses(comparison, chooser, function):
        return None
    companions = {}
    for phi in function.blocks[chooser.block].phis if chooser.opcode == "phi" else ():
        if phi is not chooser and (theirs := choice_of(phi, function)):
            companions[phi] = theirs[1 if choice[1].text in running else 2]
    is_unsigned = None if comparison.opcode == "fcmp" else predicate[0] == "u"
    for operator, order in (("max", (larger, smaller)), ("min", (smaller, larger))):
        if all(_is_same(*pair, comparison, function) for pair in zip(choice[1:], order, strict=True)):
            return Extreme(comparison, operator, is_unsigned, companions)
    return None


def _only_chooses(comparison: Instruction, chooser: Instruction, function: Function) -> bool:
    """Whether nothing is written, and no way is taken, but to get the two values to `chooser`."""
    graph, fork = function.graph, comparison.block
    if chooser.opcode == "select":
        return chooser.block == fork
    if graph.immediate_dominators[chooser.block] != fork:
        return False
    return all(
        arm != fork
        and graph.dominates(fork, arm)
        and graph.successors[arm]
        and not any(_may_write(each, function) for each in function.blocks[arm].instructions)
        for arm in reachable(graph.successors, graph.successors[fork], chooser.block)
    )


def _is_same(one: Value, other: Value, comparison: Instruction, function: Function, depth: int = 0) -> bool:
    """As the two `a[i]` in `if (a[i] > m) m = a[i]` are."""
    first, second = function.definitions.get(one.text), function.definitions.get(other.text)
    if one.text == other.text or not first or not second or depth > _MAX_EXPRESSION_DEPTH:
        return one.text == other.text
    if first.opcode in ("phi", "alloca", "extractvalue") or _may_write(first, function):
        return False
    if first.opcode == "load" and not all(
        _follows_writes(each, comparison, function) for each in (first, second)
    ):
        return False
    return _shape(first) == _shape(second) and all(
        _is_same(*pair, comparison, function, depth + 1)
        for pair in zip(first.operands, second.operands, strict=True)
    )


def _follows_writes(load: Instruction, comparison: Instruction, function: Function) -> bool:
    """Whether no write can come between it and the choice."""
    if load.block != comparison.block:
        return function.graph.dominates(comparison.block, load.block)
    later = (each for each in function.blocks[load.block].instructions if each.first_line > load.first_line)
    return not any(_may_write(each, function) for each in later)


def _shape(instruction: Instruction) -> tuple[object, ...]:
    parts = instruction.parts
    return parts.opcode, instruction.callee, parts.flags, parts.type, parts.element_type, len(parts.operands)


def _may_write(instruction: Instruction, function: Function) -> bool:
    if instruction.opcode in CALLS:
        return effect_of(instruction, function.module) not in (Effect.PURE, Effect.MATH, Effect.MARKER)
    return instruction.opcode in ("store", "atomicrmw", "cmpxchg")

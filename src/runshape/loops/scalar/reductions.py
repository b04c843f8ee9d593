"""Reductions: values that a loop only folds more into, and never looks at."""

from collections.abc import Set
from typing import NamedTuple

from runshape.loops.ir.instructions import Instruction, Value
from runshape.loops.ir.layout import integer_bits, is_float
from runshape.loops.ir.library import is_pure_call
from runshape.loops.ir.module import Function
from runshape.loops.ir.nests import IrLoop
from runshape.loops.ir.tokens import unquoted
from runshape.loops.scalar.min_max import chosen_extreme

_OPERATORS = {"add": "+", "fadd": "+", "sub": "+", "fsub": "+", "mul": "*", "fmul": "*"}
_OPERATORS |= {"fdiv": "*", "and": "&", "or": "|", "xor": "^"}
_EXTREMES = {"smin": "min", "umin": "min", "minnum": "min", "fmin": "min", "fminf": "min", "fminl": "min"}
_EXTREMES |= {name.replace("min", "max"): "max" for name in _EXTREMES}


class Reduction(NamedTuple):
    operator: str
    is_float: bool
    is_unsigned: bool | None
    """How an integer minimum or maximum compares."""
    members: frozenset[Instruction]
    """The instructions that hold the running value."""
    companions: tuple[tuple[Instruction, Value], ...]
    """Of a minimum or maximum: the phis that change with it, each with its value when it does not."""


def register_reduction(phi: Instruction, loop: IrLoop) -> Reduction | None:
    reduction = _follow(phi, loop, frozenset())
    if reduction is None:
        return None
    # Outside, only the whole result may be seen, and not what one iteration had made of it so far.
    results = {phi.result, *(each.text for each in phi.operands)}
    for member in reduction.members:
        leaves = any(use.block not in loop.blocks for use in loop.function.users.get(member.result, ()))
        if leaves and member.result not in results:
            return None
    return reduction


def companion_chain(phi: Instruction, reduction: Reduction, loop: IrLoop) -> set[Instruction] | None:
    """The phis of a variable that is never read, and set only with a new extreme: `{ m = a[i]; at = i; }`."""
    chain, kept = [phi], dict(reduction.companions)
    for holder in chain:
        uses = (each for each in loop.function.users.get(holder.result, ()) if each.block in loop.blocks)
        chain += [each for each in dict.fromkeys(uses) if each not in chain]
    names = {each.result for each in chain}
    for member in chain:
        if member.opcode != "phi" or (member.block == loop.header) != (member is phi):
            return None
        inner = loop.incoming(member, from_inside=True)
        if not all(each.text in names for each in ([kept[member]] if member in kept else inner)):
            return None
    return set(chain) if not kept.keys().isdisjoint(chain) else None


def memory_reduction(loads: list[Instruction], stores: list[Instruction], loop: IrLoop) -> Reduction | None:
    """For all the loads and stores of one place: whether each load is folded and stored straight back."""
    function, reductions, unmatched = loop.function, [], set(stores)
    for load in loads:
        later = [each for each in stores if each.block == load.block and each.first_line > load.first_line]
        store = min(later, key=lambda each: each.first_line, default=None)
        if store is None or store not in unmatched or store.operands[0].type != load.parts.type:
            return None
        reduction = _follow(load, loop, {store})
        stored = function.definitions.get(store.operands[0].text)
        if reduction is None or reduction.companions or stored not in reduction.members:
            return None
        uses = (use for each in reduction.members for use in function.users.get(each.result, ()))
        if any(use.block != load.block for use in uses):
            return None
        unmatched.remove(store)
        reductions.append(reduction)
    return reductions[0] if not unmatched and len({each[:3] for each in reductions}) == 1 else None


def _follow(start: Instruction, loop: IrLoop, ends: Set[Instruction]) -> Reduction | None:
    function, value_type = loop.function, start.parts.type
    if not (is_float(value_type) or integer_bits(value_type)):
        return None
    members, comparisons, pending = {start}, set(), [start]
    while pending:
        for use in function.users.get(pending.pop().result, ()):
            if use.opcode in ("icmp", "fcmp") and use.block in loop.blocks:
                comparisons.add(use)
            elif use.block in loop.blocks and use not in members and use not in ends:
                members.add(use)
                pending.append(use)
    names = {each.result for each in members}
    kinds: set[tuple[str, bool | None]] = set()
    companions: dict[Instruction, Value] = {}
    for member in members:
        held = [each.text in names for each in member.operands]
        if member is start:
            sources = (function.block_numbers[label] for label in member.parts.incoming)
            if member.opcode == "phi" and held != [source in loop.blocks for source in sources]:
                return None
        elif member.opcode in ("phi", "select"):
            if member.block == loop.header and member.opcode == "phi":
                return None
            if not all(held[1:] if member.opcode == "select" else held):
                extreme = chosen_extreme(member, names, function)
                if extreme is None:
                    return None
                comparisons.discard(extreme.comparison)
                kinds.add((extreme.operator, extreme.is_unsigned))
                companions |= extreme.companions
        elif member.opcode in ("sext", "zext", "trunc", "fpext", "fptrunc"):
            if (integer_bits(member.parts.type) or 128) < (integer_bits(value_type) or 0):
                return None
            if is_float(value_type) and member.parts.type not in (value_type, "double", "x86_fp80", "fp128"):
                return None
        elif sum(held) == 1 and (kind := operation_of(member, held.index(True), function)):
            kinds.add(kind)
        else:
            return None
    if comparisons or len(kinds) != 1:
        return None
    operator, is_unsigned = kinds.pop()
    if operator in ("min", "max") and any(each.parts.type != value_type for each in members):
        return None
    return Reduction(
        operator, is_float(value_type), is_unsigned, frozenset(members), tuple(companions.items())
    )


def operation_of(instruction: Instruction, place: int, function: Function) -> tuple[str, bool | None] | None:
    """The reduction that this is a step of, if the running value is its operand at `place`."""
    if instruction.opcode in _OPERATORS:
        is_inverted = instruction.opcode.endswith(("sub", "div")) and place == 1
        return None if is_inverted else (_OPERATORS[instruction.opcode], None)
    if instruction.opcode != "call" or not is_pure_call(instruction, function.module):
        return None
    name = unquoted(instruction.callee or "").removeprefix("llvm.").partition(".")[0]
    if name in ("fmuladd", "fma") and place == 2:
        return "+", None
    return (_EXTREMES[name], {"s": False, "u": True}.get(name[0])) if name in _EXTREMES else None

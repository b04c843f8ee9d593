"""Questions about values that need only the instructions that compute them."""

import re
from collections.abc import Collection

from runshape.loops.ir.instructions import CASTS, Instruction, Value
from runshape.loops.ir.module import Function

_MAX_DEPTH = 12
_SYMBOL = re.compile(r"@[-\w.$]+")


def is_ordered(instruction: Instruction) -> bool:
    """Whether it is an atomic or volatile access, or a fence."""
    if instruction.opcode in ("load", "store"):
        return not instruction.parts.flags.isdisjoint(("atomic", "volatile"))
    return instruction.opcode in ("atomicrmw", "cmpxchg", "fence")


def is_atomic(instruction: Instruction) -> bool:
    return instruction.opcode in ("atomicrmw", "cmpxchg") or "atomic" in instruction.parts.flags


def thread_local_in(instruction: Instruction, function: Function, also: Collection[str] = ()) -> str | None:
    """The name of a thread-local variable that it mentions. `also` names those that OpenMP makes so."""
    for symbol in _SYMBOL.findall(instruction.text) if "@" in instruction.text else ():
        if variable := function.module.global_variable(symbol):
            name = variable.declaration.text("name") or symbol[1:]
            if "thread_local" in variable.keywords or name in also:
                return name
    return None


def source_of(pointer: Instruction, function: Function) -> Value | None:
    """The value that a pointer was moved, cast, chosen or unpacked from. Of several, the first."""
    if pointer.opcode in ("getelementptr", "phi", "select") or pointer.opcode in CASTS:
        return pointer.operands[pointer.opcode == "select"]
    packed = pointer if pointer.opcode == "extractvalue" else None
    while packed and (packed := function.definitions.get(packed.operands[0].text)):
        if packed.opcode != "insertvalue":
            break
        if _field(packed) == _field(pointer):
            return packed.operands[1]
    return None


def root_of(pointer: Value, function: Function) -> str:
    """What is left of an address without its subscripts."""
    while True:
        definition = function.definitions.get(pointer.text)
        parts = definition.parts if definition else pointer.expression
        if parts is None or parts.opcode not in ("getelementptr", "bitcast"):
            return pointer.text
        pointer = parts.operands[0]


def roots_of(pointer: Value, function: Function) -> list[str]:
    """As `root_of`, for a pointer that may also be chosen among several, or moved along by a loop."""
    roots = [root_of(pointer, function)]
    for root in roots:
        merge = function.definitions.get(root)
        if merge and merge.opcode in ("phi", "select"):
            found = dict.fromkeys(root_of(each, function) for each in merge.operands if each.type == "ptr")
            roots += [each for each in found if each not in roots]
    return roots


def resembles(one: Value, other: Value, function: Function, depth: int = 0) -> bool:
    """Whether both are computed in the same way, casts apart. Memory may have changed in between."""
    one, other = _without_casts(one, function), _without_casts(other, function)
    first, second = function.definitions.get(one.text), function.definitions.get(other.text)
    if one.text == other.text or not first or not second or depth > _MAX_DEPTH:
        return one.text == other.text
    shapes = {(each.opcode, each.callee, len(each.operands)) for each in (first, second)}
    if (
        len(shapes) > 1
        or first.opcode == "alloca"
        or (first.opcode == "phi" and not _are_forked(first, second))
    ):
        return False
    pairs = zip(first.operands, second.operands, strict=True)
    return all(resembles(*pair, function, depth + 1) for pair in pairs)


def _are_forked(first: Instruction, second: Instruction) -> bool:
    """Whether they are the results of two `?:`, as from two uses of a macro, and no loops' variables."""
    return all(each.result.startswith("%cond") for each in (first, second))


def _without_casts(value: Value, function: Function) -> Value:
    while (definition := function.definitions.get(value.text)) and definition.opcode in CASTS:
        value = definition.operands[0]
    return value


def _field(instruction: Instruction) -> str:
    return instruction.text.partition(", !")[0].rpartition(", ")[2]

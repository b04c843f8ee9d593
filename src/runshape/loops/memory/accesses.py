"""The reads and writes of a loop, each as a range of bytes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from runshape.loops.ir.instructions import CALLS, Instruction, Value
from runshape.loops.ir.library import Effect, effect_of, outputs_of
from runshape.loops.ir.module import Function
from runshape.loops.scalar.evolution import Evolution
from runshape.loops.scalar.symbolic import Pointer, Polynomial

MEMORY_OPCODES = CALLS | {"load", "store", "atomicrmw", "cmpxchg"}
_MAX_CHOICES = 8
_OPAQUE = (Effect.DEFINED, Effect.UNKNOWN, Effect.ASSEMBLY)


@dataclass(eq=False)
class Access:
    instruction: Instruction
    is_write: bool
    pointer: Pointer
    size: Polynomial | None
    """In bytes. None for all that follows."""
    is_definite: bool = True
    """Whether it touches all of these bytes whenever the instruction runs."""

    @property
    def block(self) -> int:
        return self.instruction.block

    @cached_property
    def size_bytes(self) -> int | None:
        """If its size is a constant."""
        return self.size.constant if self.size else None

    @cached_property
    def period_bytes(self) -> int:
        """Its offset changes only by multiples of this."""
        return math.gcd(*(factor for monomial, factor in self.pointer.offset.terms.items() if monomial))


def accesses_of(instruction: Instruction, evolution: Evolution) -> Iterator[Access]:
    """Reads come first. A call of unknown code has none: it is an obstacle of its own."""
    for address, is_write, size in _ranges(instruction, evolution):
        choices = [each for each in _choices(evolution.pointer(address)) if each.base.value != "null"]
        for pointer in choices:
            yield Access(instruction, is_write, pointer, size, len(choices) == 1 and size is not None)


def is_opaque_call(instruction: Instruction, function: Function) -> bool:
    """Whether it may touch memory that no access stands for."""
    return effect_of(instruction, function.module) in _OPAQUE


def _ranges(instruction: Instruction, evolution: Evolution) -> list[tuple[Value, bool, Polynomial | None]]:
    module, opcode = evolution.function.module, instruction.opcode
    if opcode not in MEMORY_OPCODES:
        return []
    operands = instruction.operands

    def size_of(type_text: str) -> Polynomial:
        return Polynomial.of(module.layout.shape(type_text).stored_bytes)

    if opcode == "load":
        return [(operands[0], False, size_of(instruction.parts.type))]
    if opcode == "store":
        return [(operands[1], True, size_of(operands[0].type))]
    if opcode not in CALLS:
        return [(operands[0], is_write, size_of(operands[1].type)) for is_write in (False, True)]
    effect = effect_of(instruction, module)
    if effect in (Effect.COPY, Effect.FILL):
        size = evolution.integer(operands[2])
        return [*([(operands[1], False, size)] if effect is Effect.COPY else []), (operands[0], True, size)]
    if effect is Effect.OUTPUTS:
        return [
            (operands[each.position], is_write, Polynomial.of(each.size_bytes))
            for each in outputs_of(instruction)
            for is_write in ((False, True) if each.is_read_first else (True,))
        ]
    if effect in (Effect.READS_ARGUMENTS, Effect.FREES):
        return [(each, effect is Effect.FREES, None) for each in operands if each.type == "ptr"]
    return []


def _choices(pointer: Pointer) -> list[Pointer]:
    if not pointer.base.choices:
        return [pointer]
    pending = [pointer]
    found: list[Pointer] = []
    for _ in range(2 * _MAX_CHOICES):
        if not pending:
            return found
        each = pending.pop()
        if each.base.choices:
            pending += [choice.moved(each.offset) for choice in each.base.choices]
        else:
            found.append(each)
    return [pointer]

"""Whether two bases can point into the same object."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache, cached_property

from runshape.loops.ir.fortran_names import TARGET
from runshape.loops.ir.instructions import CALLS, Instruction
from runshape.loops.ir.library import Effect, effect_of
from runshape.loops.ir.module import Function, Module
from runshape.loops.memory.points_to import Origins
from runshape.loops.scalar.evolution import Evolution
from runshape.loops.scalar.symbolic import Base

TEMPORARY = re.compile(r"%(?:agg\.tmp|ref\.tmp|byval-temp|indirect-arg-temp|\.compoundliteral)")
_KEEPS_NO_POINTER = (Effect.MARKER, Effect.COPY, Effect.FILL, Effect.READS_ARGUMENTS, Effect.OUTPUTS)
_MAX_BORROWING_DEPTH = 4


class Overlap(Enum):
    NEVER = auto()
    ASSUMED_NOT = auto()
    MAYBE = auto()


class Aliasing:
    def __init__(self, evolution: Evolution, origins: Origins) -> None:
        self._evolution = evolution
        self._function = evolution.function
        self._origins = origins
        self.overlap = cache(self._compare)
        self._type_ancestry = cache(self._find_type_ancestry)
        self.is_local = cache(self._is_local)
        self.is_fresh = cache(self._is_fresh)
        self.may_repeat = cache(self._may_repeat)
        self._kind = cache(self._find_kind)
        self._is_captured = cache(self._find_if_captured)

    def _is_local(self, base: Base) -> bool:
        """Whether it is a variable that each iteration has afresh."""
        return self._is_on_stack(base) and self._is_declared_inside(base.value)

    def _is_fresh(self, base: Base) -> bool:
        """Whether each iteration allocates it."""
        return self._kind(base) == "heap" and self._evolution.varies(base)

    def escapes(self, base: Base) -> bool:
        """Whether other pointers can lead to it."""
        return not self._is_on_stack(base) or self._is_captured(base.value)

    def _may_repeat(self, base: Base) -> bool:
        """Whether its table is seen to be filled with other than new allocations."""
        return self._origins.is_seen_to_be_carved(self._function, base.value)

    def have_different_types(self, first: Instruction, second: Instruction) -> bool:
        """By the language's rule of strict aliasing, unless the build turns that off."""
        one, other = self._type_ancestry(first), self._type_ancestry(second)
        return bool(one and other) and one[-1] == other[-1] and one[0] not in other and other[0] not in one

    def _compare(self, first: Base, second: Base) -> Overlap:
        """For two different bases."""
        kinds = {self._kind(first), self._kind(second)}
        if "constant" in kinds or not self.escapes(first) or not self.escapes(second):
            return Overlap.NEVER
        if kinds <= {"stack", "heap", "global"} or kinds in ({"stack", "argument"}, {"heap", "argument"}):
            return Overlap.NEVER
        if "unknown" in kinds:
            return Overlap.MAYBE
        if self.is_fresh(first) or self.is_fresh(second):
            return Overlap.NEVER
        if self._origins.may_share(self._function, first.value, second.value):
            return Overlap.MAYBE
        return Overlap.NEVER if "restrict" in kinds else Overlap.ASSUMED_NOT

    def _is_on_stack(self, base: Base) -> bool:
        definition = self._function.definitions.get(base.value)
        return definition is not None and definition.opcode == "alloca"

    def _find_if_captured(self, name: str) -> bool:
        keepers = (use for use, captures in address_uses(self._function, name) if captures)
        if self._function.module.debug.is_fortran and not name.startswith(TARGET):
            # A Fortran procedure may keep only the address of a target.
            return any(
                each.opcode not in CALLS or each.block in self._evolution.loop.blocks for each in keepers
            )
        return any(keepers)

    def _find_kind(self, base: Base) -> str:
        module = self._function.module
        if variable := module.global_variable(base.value):
            if "alias" in variable.keywords:
                return "unknown"
            return "constant" if "constant" in variable.keywords else "global"
        instruction = self._function.definitions.get(base.value)
        if instruction is None:
            return self._argument_kinds.get(base.value, "constant" if base.value == "null" else "unknown")
        if instruction.opcode == "alloca":
            return "stack"
        if effect_of(instruction, module) is Effect.ALLOCATES:
            return "heap"
        if instruction.opcode == "inttoptr" or (self._evolution.varies(base) and not base.slot):
            return "unknown"
        return "other"

    @cached_property
    def _argument_kinds(self) -> dict[str, str]:
        return {
            each.name: "restrict" if each.attributes & {"noalias", "byval"} else "argument"
            for each in self._function.parameters
        }

    @cached_property
    def _declared_inside(self) -> set[str]:
        return {each.value for each in self._evolution.loop.bindings() if each.is_address}

    def _is_declared_inside(self, name: str) -> bool:
        function, blocks = self._function, self._evolution.loop.blocks
        if function.definitions[name].block in blocks:
            return True
        starts = function.lifetime_starts(name)
        if starts or name in self._declared_inside:
            return all(each.block in blocks for each in starts)
        # A temporary of the compiler's has neither a declaration nor a lifetime.
        uses = address_uses(function, name)
        return bool(TEMPORARY.match(name)) and all(use.block in blocks for use, _ in uses)

    def _find_type_ancestry(self, instruction: Instruction) -> list[str]:
        debug = self._function.module.debug
        tag = debug.node(instruction.attachment("tbaa")).items if instruction.opcode not in CALLS else ()
        ancestry: list[str] = []
        while len(tag) > 1 and tag[1] not in ancestry:
            ancestry.append(tag[1])
            tag = debug.node(tag[1]).items
        return ancestry


def address_uses(function: Function, name: str) -> list[tuple[Instruction, bool]]:
    """What uses the address of a variable or of a part of it, and whether that may keep the address."""
    if name not in function.address_uses:
        function.address_uses[name] = list(_find_address_uses(function, name))
    return function.address_uses[name]


def _find_address_uses(function: Function, name: str) -> Iterator[tuple[Instruction, bool]]:
    pending = [name]
    while pending:
        address = pending.pop()
        for use in function.users.get(address, ()):
            if use.opcode in ("getelementptr", "bitcast"):
                pending.append(use.result)
            elif use.opcode in CALLS:
                if (promoted := function.module.promoted) and _only_borrows(use, address, promoted, ()):
                    yield use, False
                    continue
                hands_it_back = use.parts.type == "ptr" and use.result in function.users
                yield use, hands_it_back or effect_of(use, function.module) not in _KEEPS_NO_POINTER
            elif use.opcode == "store":
                stored = use.operands[0].text
                yield use, stored == address or (address[0] == "@" and address in stored)
            else:
                yield use, use.opcode not in ("load", "icmp")


def _only_borrows(call: Instruction, address: str, module: Module, callers: tuple[str, ...]) -> bool:
    """Whether a callee is seen to keep no copy of a pointer that it is given. `module` is the plain view."""
    symbol = call.callee or ""
    if (
        symbol in callers
        or len(callers) > _MAX_BORROWING_DEPTH
        or effect_of(call, module) is not Effect.DEFINED
    ):
        return False
    callee = module.functions[symbol]
    if len(callee.parameters) != len(call.operands):
        return False
    pending = [
        parameter.name
        for parameter, operand in zip(callee.parameters, call.operands, strict=True)
        if address in operand.text.split()
    ]
    if not pending:
        return False
    for name in pending:
        for use in callee.users.get(name, ()):
            if use.opcode in ("getelementptr", "bitcast"):
                pending.append(use.result)
            elif use.opcode in CALLS:
                is_library = effect_of(use, module) in _KEEPS_NO_POINTER and use.parts.type != "ptr"
                if not (is_library or _only_borrows(use, name, module, (*callers, symbol))):
                    return False
            elif use.opcode != "load" and (use.opcode != "store" or use.operands[0].text == name):
                return False
    return True

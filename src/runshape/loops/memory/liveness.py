"""Whether what a loop leaves in a variable is read, and whether the variable has a value before the loop."""

from functools import cache

from runshape.loops.ir.instructions import Instruction
from runshape.loops.ir.library import Effect, effect_of
from runshape.loops.ir.module import Function
from runshape.loops.ir.nests import IrLoop, reachable
from runshape.loops.ir.values import root_of
from runshape.loops.memory.accesses import is_opaque_call
from runshape.loops.memory.aliasing import address_uses
from runshape.loops.memory.dependences import MemoryUse, settle_accesses
from runshape.loops.memory.points_to import Origins
from runshape.loops.memory.privatization import MAX_ACCESSES, Coverage
from runshape.loops.memory.solver import TooHardError
from runshape.loops.scalar.symbolic import Base


class Liveness:
    def __init__(self, origins: Origins) -> None:
        self._origins = origins
        self._scratch_users: dict[tuple[IrLoop, str], MemoryUse | None] = {}
        self._uses = cache(_uses)

    def is_dead_after(self, base: Base, use: MemoryUse) -> bool:
        """Whether each later read is in a loop that first writes what it reads. `use` gets their premises."""
        evolution = use.tester.evolution
        loop, function = evolution.loop, evolution.function
        if use.tester.aliasing.escapes(base):
            return False
        later, others = _after(loop, base.value) - loop.blocks, []
        for each in self._uses(function, base.value):
            if each.block in later and _reads(each, base.value, function):
                other = _nest_beside(loop, evolution.innermost.get(each.block))
                if other and (other, base.value) not in self._scratch_users:
                    self._scratch_users[other, base.value] = self._as_scratch(other, base.value, use)
                if not other or not (theirs := self._scratch_users[other, base.value]):
                    return False
                others.append(theirs)
        for theirs in others:
            use.premises |= theirs.premises
            evolution.may_wrap |= theirs.tester.evolution.may_wrap
        return True

    def is_surely_read_after(self, base: Base, use: MemoryUse) -> bool:
        """A global is taken to be. A local is if a use follows with no write on the way."""
        evolution = use.tester.evolution
        loop, function = evolution.loop, evolution.function
        if base.value not in function.definitions:
            return True
        uses = [each for each in self._uses(function, base.value) if each.block not in loop.blocks]
        writing: set[int] = set()
        for each in (each for each in uses if not _reads(each, base.value, function)):
            other = _nest_beside(loop, evolution.innermost.get(each.block))
            writing |= other.blocks if other else {each.block}
        successors = tuple(
            () if block in writing else each for block, each in enumerate(function.graph.successors)
        )
        later = reachable(successors, [target for _, target in loop.exits], _birth(function, base.value))
        return any(each.block in later - writing for each in uses)

    def is_unset_before(self, base: Base, loop: IrLoop) -> bool:
        function = loop.function
        if base.value not in function.definitions or is_reentered(loop, base):
            return False
        earlier = reachable(function.graph.predecessors, [loop.header]) - loop.blocks
        return not any(each.block in earlier for each in self._uses(function, base.value))

    def _as_scratch(self, loop: IrLoop, value: str, beside: MemoryUse) -> MemoryUse | None:
        """Its accesses, if its iterations read only what they have written to the variable."""
        function = loop.function
        if any(set(edge) <= loop.blocks for edge in function.graph.irreducible_edges):
            return None
        try:
            use = settle_accesses(loop, beside.tester.evolution.innermost, set(), self._origins)
        except TooHardError:
            return None
        has_calls = any(is_opaque_call(each, function) for each in loop.calls)
        own = [each for each in use.accesses if each.pointer.base.value == value]
        if not 0 < len(own) <= MAX_ACCESSES or (has_calls and use.tester.evolution.trusted_loads):
            return None
        coverage = Coverage(own[0].pointer.base, own, use.tester)
        return use if all(map(coverage.is_covered, coverage.reads)) else None


def is_reentered(loop: IrLoop, base: Base) -> bool:
    """Whether the loop can start again while the variable lives."""
    return loop.header in _after(loop, base.value)


def _after(loop: IrLoop, value: str) -> set[int]:
    function = loop.function
    return reachable(function.graph.successors, [target for _, target in loop.exits], _birth(function, value))


def _birth(function: Function, value: str) -> int:
    """The block where a variable's life begins, or -1."""
    starts = function.lifetime_starts(value)
    return starts[0].block if len(starts) == 1 else -1


def _nest_beside(loop: IrLoop, inner: IrLoop | None) -> IrLoop | None:
    """The outermost loop around `inner` that is not around `loop`."""
    return next((each for each in inner.nest if each not in loop.nest), None) if inner else None


def _uses(function: Function, value: str) -> list[Instruction]:
    uses = (each for each, _ in address_uses(function, value))
    return [each for each in uses if effect_of(each, function.module) is not Effect.MARKER]


def _reads(use: Instruction, value: str, function: Function) -> bool:
    effect = effect_of(use, function.module)
    if effect is Effect.COPY:
        return root_of(use.operands[1], function) == value
    return use.opcode != "store" and effect is not Effect.FILL

"""What a whole function does, for the calls that are not inlined and for describing callees."""

from collections.abc import Callable
from functools import cache, cached_property

from runshape.loops.ir.calls import CallGraph
from runshape.loops.ir.instructions import CALLS, Instruction, Value
from runshape.loops.ir.library import Effect, effect_of
from runshape.loops.ir.module import Function
from runshape.loops.ir.nests import reachable
from runshape.loops.ir.values import root_of
from runshape.loops.memory.points_to import Origins

READS, WRITES, UNSEEN = 1, 2, 4
_HARMLESS = (Effect.MARKER, Effect.PURE, Effect.MATH, Effect.DEFINED)
_MAX_PAIRS = 20_000


class Summaries:
    def __init__(self, call_graph: CallGraph, origins: Origins) -> None:
        self._graph = call_graph
        self._origins = origins
        self.effects = cache(self._find_effects)
        self.is_idempotent = cache(self._check_idempotence)
        self.calls_math = cache(self._find_math)
        self._own_effects = cache(self._find_own_effects)
        self.reach = cache(call_graph.reached_from)

    def is_recursive(self, function: Function) -> bool:
        return function in self.reach(function)

    def _find_effects(self, function: Function) -> int:
        """`READS`, `WRITES` and `UNSEEN`, of it and its callees, apart from their own variables."""
        effects = 0
        for each in (function, *self.reach(function)):
            effects |= self._own_effects(each)
        return effects

    def is_pure(self, function: Function, inlined: Function) -> bool | None:
        """Its inlined form shows when its callees write only to its own variables."""
        calls = (self._graph.target(each) for each in inlined.instructions() if each.opcode in CALLS)
        effects = self._own_effects(inlined) | (self.effects(function) & UNSEEN)
        for callee in set(filter(None, calls)):
            effects |= self.effects(callee)
        if effects & WRITES:
            return False
        return None if effects & UNSEEN else True

    def allocates(self, function: Function) -> bool:
        return function in self._allocators or not self._allocators.isdisjoint(self.reach(function))

    def _find_math(self, function: Function) -> bool:
        calls = (call for each in (function, *self.reach(function)) for call in self._graph.calls[each])
        return any(effect_of(call, function.module) is Effect.MATH for call in calls)

    def touches_nothing(self, symbol: str) -> bool:
        return not self.effects(self._graph.module.functions[symbol])

    def why_opaque(self, symbol: str, name_of: Callable[[Instruction], str]) -> str:
        function = self._graph.module.functions[symbol]
        if self.is_recursive(function):
            return "which is recursive"
        reached = self.reach(function)
        theirs = (call for each, call in self._unseen_calls.items() if each in reached)
        call = self._unseen_calls.get(function) or next(theirs, None)
        if call is None:
            return "which is too large or recursive to follow"
        return (
            f"which leads to `{name_of(call)}`" if call.callee else "which leads to code that cannot be seen"
        )

    def _find_own_effects(self, function: Function) -> int:
        effects = UNSEEN if function in self._unseen_calls else 0
        for instruction in function.instructions():
            is_ordered = " volatile " in instruction.text or " atomic " in instruction.text
            if is_ordered or instruction.opcode in ("fence", "va_arg"):
                effects |= UNSEEN
            if effects & READS and effects & WRITES:
                continue
            for address, effect in _addresses(instruction, function):
                effects |= 0 if self.is_own(address, function) else effect
        return effects

    def is_own(self, address: Value, function: Function) -> bool:
        """Whether it is in the function's frame, or a constant."""
        root = root_of(address, function)
        origins = self._origins.of(function, Value("ptr", root) if root[0] in "%@" else address)
        for origin in origins:
            name = origin.root.removesuffix(f" {function.symbol}")
            definition, variable = function.definitions.get(name), function.module.global_variable(name)
            is_on_stack = definition and definition.opcode == "alloca"
            is_constant = variable and "constant" in variable.keywords
            if origin.path or not (is_on_stack or is_constant):
                return False
        return bool(origins)

    def _check_idempotence(self, function: Function) -> bool | None:
        """Whether it overwrites nothing that it has read, going by where its pointers come from."""
        touched: dict[int, list[tuple[Instruction, Value]]] = {READS: [], WRITES: []}
        for instruction in function.instructions():
            effect = effect_of(instruction, function.module)
            if effect is Effect.DEFINED and not self.touches_nothing(instruction.callee or ""):
                return None
            for address, kind in _addresses(instruction, function):
                if not self.is_own(address, function):
                    touched[kind].append((instruction, address))
        if self._own_effects(self._graph.module.functions[function.symbol]) & UNSEEN:
            return None
        if len(touched[READS]) * len(touched[WRITES]) > _MAX_PAIRS:
            return None
        successors = function.graph.successors
        for read, source in touched[READS]:
            later = reachable(successors, successors[read.block])
            for write, target in touched[WRITES]:
                is_later_in_block = write.block == read.block and write.first_line >= read.first_line
                if (is_later_in_block or write.block in later) and any(
                    one.is_in_object_of(other)
                    and (None in (one.offset, other.offset) or one.offset == other.offset)
                    for one in self._origins.of(function, source)
                    for other in self._origins.of(function, target)
                ):
                    return False
        return True

    @cached_property
    def _allocators(self) -> set[Function]:
        return {
            function
            for function, calls in self._graph.calls.items()
            if any(effect_of(each, function.module) is Effect.ALLOCATES for each in calls)
        }

    @cached_property
    def _unseen_calls(self) -> dict[Function, Instruction]:
        seen = (*_HARMLESS, Effect.COPY, Effect.FILL, Effect.READS_ARGUMENTS, Effect.OUTPUTS)
        return {
            function: call
            for function, calls in self._graph.calls.items()
            for call in reversed(calls)
            if effect_of(call, function.module) not in seen
        }


def _addresses(instruction: Instruction, function: Function) -> list[tuple[Value, int]]:
    opcode = instruction.opcode
    if opcode in ("load", "store"):
        return [(instruction.operands[-1], READS if opcode == "load" else WRITES)]
    if opcode in ("atomicrmw", "cmpxchg"):
        return [(instruction.operands[0], READS), (instruction.operands[0], WRITES)]
    effect = effect_of(instruction, function.module)
    if effect is Effect.OUTPUTS:
        return [
            (each, kind) for each in instruction.operands if each.type == "ptr" for kind in (READS, WRITES)
        ]
    if effect not in (Effect.COPY, Effect.FILL, Effect.READS_ARGUMENTS):
        return []
    pointers = [each for each in instruction.operands if each.type == "ptr"]
    first = READS if effect is Effect.READS_ARGUMENTS else WRITES
    return [(each, READS if place else first) for place, each in enumerate(pointers)]

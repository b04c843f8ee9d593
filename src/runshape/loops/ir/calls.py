"""The call graph of a module, and the choice of what to inline."""

from collections.abc import Iterator
from functools import cached_property

from runshape.loops.ir.instructions import CALLS, Instruction
from runshape.loops.ir.library import Effect, effect_of, never_returns
from runshape.loops.ir.module import Function, Module
from runshape.loops.ir.tokens import unquoted

MAX_INLINED_INSTRUCTIONS = 4_000
"""Of one callee, with all that is inlined into it."""
_MAX_GROWTH_INSTRUCTIONS = 500_000
OPAQUE_EFFECTS = (Effect.UNKNOWN, Effect.ASSEMBLY, Effect.INPUT_OUTPUT, Effect.HIDDEN_STATE)


class CallGraph:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.calls = {
            function: [each for each in function.instructions() if each.opcode in CALLS]
            for function in module.defined_functions
        }

    def target(self, call: Instruction) -> Function | None:
        """The function that is called, if the module defines it."""
        function = self.module.functions.get(call.callee or "")
        return function if function and function.is_defined else None

    @cached_property
    def callees(self) -> dict[Function, list[Function]]:
        """One for each call."""
        return {each: list(filter(None, map(self.target, calls))) for each, calls in self.calls.items()}

    @cached_property
    def callers(self) -> dict[Function, list[tuple[Function, Instruction]]]:
        found: dict[Function, list[tuple[Function, Instruction]]] = {each: [] for each in self.calls}
        for caller, calls in self.calls.items():
            for call in calls:
                if target := self.target(call):
                    found[target].append((caller, call))
        return found

    @cached_property
    def bottom_up(self) -> list[Function]:
        """Each function after those that it calls, as far as recursion allows."""
        order: list[Function] = []
        seen: set[Function] = set()
        stack: list[tuple[Function | None, Iterator[Function]]] = [(None, iter(self.calls))]
        while stack:
            if callee := next((each for each in stack[-1][1] if each not in seen), None):
                seen.add(callee)
                stack.append((callee, iter(self.callees[callee])))
            elif finished := stack.pop()[0]:
                order.append(finished)
        return order

    def reached_from(self, function: Function) -> set[Function]:
        """What it calls, directly or not. It is among them only if it is recursive."""
        found: set[Function] = set()
        pending = list(self.callees[function])
        while pending:
            if (callee := pending.pop()) not in found:
                found.add(callee)
                pending += self.callees[callee]
        return found

    def is_last_words(self, call: Instruction, function: Function) -> bool:
        """Whether it does not return, or only leads up to the end, as a message before `exit` does."""
        if never_returns(call, self.module):
            return True
        block = function.blocks[call.block]
        if call.block == 0 or block.terminator.opcode != "unreachable" or len(block.instructions) < 2:
            return False
        return effect_of(block.instructions[-2], self.module) is Effect.ABORTS

    def worth_inlining(self) -> set[str]:
        """The functions whose whole effect can be seen, for `Pipeline.inline`.

        Inlining any other would cost time and prove nothing.
        """
        limit = MAX_INLINED_INSTRUCTIONS
        while True:
            sizes = self._inlined_sizes(limit)
            growth = sum(size * len(self.callers[each]) for each, size in sizes.items())
            if growth <= _MAX_GROWTH_INSTRUCTIONS:
                return {unquoted(function.symbol) for function in sizes}
            limit //= 2

    def _inlined_sizes(self, limit: int) -> dict[Function, int]:
        sizes: dict[Function, int] = {}
        for function in self.bottom_up:
            size = sum(len(block.instructions) for block in function.blocks)
            for call in self.calls[function]:
                if self.is_last_words(call, function):
                    continue
                if effect_of(call, self.module) in OPAQUE_EFFECTS:
                    size += limit
                elif target := self.target(call):
                    size += sizes.get(target, limit)
            if size <= limit and not function.keywords & {"weak", "linkonce"}:
                sizes[function] = size
        return sizes

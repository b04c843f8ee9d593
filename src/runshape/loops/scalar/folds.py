"""What looks like a reduction, though reductions.py may not be able to prove that it is one.

It errs towards yes, as it only keeps a verdict from being `no`.
"""

from collections import Counter
from collections.abc import Callable, Sequence

from runshape.loops.ir.instructions import CALLS, Instruction, Value
from runshape.loops.ir.library import Effect, effect_of
from runshape.loops.ir.module import Function
from runshape.loops.ir.values import resembles, root_of
from runshape.loops.scalar.reductions import operation_of
from runshape.loops.scalar.relations import predicate_of

CHOICE = "choice"
"""In place of an operator: a minimum, a maximum, `&&` or `||`, made with a comparison."""

_COMPARISONS = ("icmp", "fcmp")
_PASSING = ("phi", "select", "sext", "zext", "trunc", "fpext", "fptrunc")
_HARMLESS = (Effect.MARKER, Effect.PURE, Effect.MATH, Effect.DEFINED)
_MAX_ACCESSES = 200
_MAX_MEMBERS = 200

Counts = Callable[[int], bool]
"""Whether a block is in the loop, and can run."""


def may_be_register_fold(phi: Instruction, function: Function, counts: Counts) -> bool:
    flow = _Flow(phi, function, counts)
    if not flow.operator or flow.stores or any(each.block == phi.block for each in flow.phis[1:]):
        return False
    newcomers = flow.newcomers()
    if not flow.comparisons:
        return not newcomers
    for comparison in flow.comparisons:
        arms, joins = _branches(comparison, function)
        others = {each for block in joins for each in function.blocks[block].phis} - set(flow.phis)
        rival = flow.rival(comparison)
        is_extreme = any(resembles(rival, each, function) for each in newcomers)
        if others or _writes(arms, function) or not (is_extreme or _is_truth_test(comparison)):
            return False
    return True


def memory_folds(instructions: Sequence[Instruction], function: Function) -> dict[Instruction, str]:
    """The loads and stores of updates such as `a[i] += x` and `if (x > m) m = x`, with their operators."""
    blocks = {each.block for each in instructions}
    stores: dict[tuple[str, int | None], list[Instruction]] = {}
    for each in instructions:
        if each.opcode == "store":
            stores.setdefault(_family(each.operands[1], function), []).append(each)
    updates = []
    for load in (each for each in instructions if each.opcode == "load"):
        near = stores.get(_family(load.operands[0], function), [])[:_MAX_ACCESSES]
        flow = _Flow(load, function, blocks.__contains__) if near else None
        if flow and flow.operator:
            near = near if flow.comparisons else [each for each in flow.stores if each in near]
            if own := [each for each in near if resembles(each.operands[1], load.operands[0], function)]:
                updates.append(_update(load, own, flow, function))
    # `x += x` is no reduction.
    feeds = Counter((store, members[0].block) for _, members in updates for store in members[1:])
    return {
        member: operator
        for operator, members in sorted(updates, key=lambda each: each[0] != CHOICE)
        if operator == CHOICE or all(feeds[store, members[0].block] == 1 for store in members[1:])
        for member in members
    }


def _family(address: Value, function: Function) -> tuple[str, int | None]:
    """The same for addresses that resemble one another."""
    root, last = (
        function.definitions.get(name := root_of(address, function)),
        function.definitions.get(address.text),
    )
    field = last.operands[-1].integer if last and last.opcode == "getelementptr" else None
    return root.opcode if root and root.opcode != "alloca" else name, field


def _update(
    load: Instruction, own: list[Instruction], flow: "_Flow", function: Function
) -> tuple[str, list[Instruction]]:
    """The operator, and the load with its stores; or no instructions. `own` are the stores to its place."""
    if not flow.operator or not set(flow.stores) <= set(own):
        return "", []
    stores = list(flow.stores)
    for comparison in flow.comparisons:
        if not _writes(_branches(comparison, function)[0], function) <= set(own):
            return "", []
        stores += [each for each in own if function.graph.dominates(comparison.block, each.block)]
    return flow.operator, [load, *stores] if stores else []


class _Flow:
    """Where a value goes, up to the comparisons and stores that take it."""

    def __init__(self, start: Instruction, function: Function, counts: Counts) -> None:
        self._function, self._counts = function, counts
        self._members = [start]
        self._names = {start.result}
        self.comparisons: list[Instruction] = []
        self.stores: list[Instruction] = []
        for member in self._members:
            for use in function.users.get(member.result, ()):
                if use.result in self._names or len(self._members) > _MAX_MEMBERS or not counts(use.block):
                    continue
                if use.opcode in _COMPARISONS or (use.opcode == "br" and member.parts.type == "i1"):
                    self.comparisons.append(use)
                elif use.opcode == "store":
                    self.stores.append(use)
                else:
                    self._members.append(use)
                    self._names.add(use.result or use.opcode)
        self.phis = [each for each in self._members if each.opcode == "phi"]
        self.operator = self._operator()
        """Empty unless all that is done to it is of one kind."""

    def newcomers(self) -> list[Value]:
        """The values that can take its place."""
        numbers = self._function.block_numbers
        merged = [
            value
            for phi in self.phis
            for value, label in zip(phi.operands, phi.parts.incoming, strict=True)
            if self._counts(numbers[label])
        ]
        merged += [value for each in self._members if each.opcode == "select" for value in each.operands[1:]]
        return [each for each in merged if each.text not in self._names]

    def rival(self, comparison: Instruction) -> Value:
        return comparison.operands[-1 if comparison.operands[0].text in self._names else 0]

    def _operator(self) -> str:
        operators = {CHOICE} if self.comparisons else set()
        for member in self._members[1:]:
            if member.opcode not in _PASSING:
                held = [each.text in self._names for each in member.operands]
                kind = operation_of(member, held.index(True), self._function) if sum(held) == 1 else None
                operators.add("" if kind is None else CHOICE if kind[0] in ("min", "max") else kind[0])
        return "" if len(operators) > 1 else next(iter(operators), CHOICE)


def _is_truth_test(comparison: Instruction) -> bool:
    if comparison.opcode == "br":
        return True
    return predicate_of(comparison.parts.flags) in ("eq", "ne") and comparison.operands[1].integer == 0


def _branches(comparison: Instruction, function: Function) -> tuple[set[int], list[int]]:
    """The blocks that run for one outcome only, and those where the outcomes meet again."""
    graph, fork = function.graph, comparison.block
    if len(graph.successors[fork]) < 2:
        return set(), []
    heads = [each for each in graph.successors[fork] if graph.predecessors[each] == (fork,)]
    arms, beyond, pending = set(), set(), [*graph.successors[fork]]
    while pending:
        if (block := pending.pop()) not in arms and any(graph.dominates(head, block) for head in heads):
            arms.add(block)
            pending += graph.successors[block]
        elif block not in arms:
            beyond.add(block)
    return arms, [each for each in beyond if graph.immediate_dominators[each] == fork]


def _writes(blocks: set[int], function: Function) -> set[Instruction]:
    return {
        each
        for block in blocks
        for each in function.blocks[block].instructions
        if each.opcode == "store"
        or (each.opcode in CALLS and effect_of(each, function.module) not in _HARMLESS)
    }

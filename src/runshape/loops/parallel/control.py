"""Obstacles other than dependences: ways out of the loop, and code that cannot be seen into."""

from collections.abc import Iterator
from dataclasses import replace

from runshape.loops.context import Context
from runshape.loops.ir.instructions import CALLS, CASTS, FLOAT_ARITHMETIC, INTEGER_ARITHMETIC, Instruction
from runshape.loops.ir.library import Effect, effect_of, never_returns, stream_of
from runshape.loops.ir.module import Function
from runshape.loops.ir.nests import IrLoop, reachable
from runshape.loops.ir.values import is_ordered, root_of, thread_local_in
from runshape.loops.memory.dependences import MemoryUse
from runshape.loops.parallel.variables import is_in_statement
from runshape.loops.result.loops import Obstacle
from runshape.loops.scalar.names import line_of
from runshape.loops.scalar.symbolic import Base, all_of

_INERT = CASTS | INTEGER_ARITHMETIC | FLOAT_ARITHMETIC | {"getelementptr", "br", "phi", "icmp"}


def aborting_exits(loop: IrLoop) -> dict[int, int]:
    """The exits by which the loop's own text ends the program, as `assert` does, and their lines."""
    function, successors, found = loop.function, loop.function.graph.successors, {}
    for target in {target for _, target in loop.exits}:
        region = reachable(successors, [target], loop.header)
        ends = [function.blocks[block].instructions for block in region if not successors[block]]
        calls = [end[-2] for end in ends if len(end) > 1 and end[-2].opcode == "call"]
        comes_back = region & loop.blocks or any(loop.header in successors[block] for block in region)
        if not calls or len(calls) < len(ends) or comes_back:
            continue
        always_aborts = all(effect_of(call, function.module) is Effect.ABORTS for call in calls)
        if always_aborts and all(is_in_statement(function.location(call), loop) for call in calls):
            found[target] = line_of(calls[0], function)
    return found


def exit_obstacles(loop: IrLoop, use: MemoryUse) -> Iterator[Obstacle]:
    guards = use.tester.guards
    function, test, exits = loop.function, guards.test(loop), guards.exits(loop)
    others = [edge for edge in exits if not test or edge[0] != test.block]
    if test is None:
        text = "its number of iterations is not known when it starts" if exits else "it never ends"
        yield Obstacle("trip-count", text, certain=False)
        others = [edge for edge in others if _throws(edge, function)]
    for edge in others:
        line = line_of(function.blocks[edge[0]].terminator, function)
        if _throws(edge, function):
            text = f"it may throw or stop the program at line {line}"
            yield Obstacle("exit", text, certain=False, lines=(line,))
        else:
            yield Obstacle(
                "exit", f"it can end early, at line {line}", _can_cut_short(edge, use), lines=(line,)
            )


def _can_cut_short(edge: tuple[int, int], use: MemoryUse) -> bool:
    """Whether an exit can be taken while iterations remain."""
    evolution, iterations = use.tester.evolution, use.iterations
    function, (source, target) = evolution.function, edge
    branch, arms = function.blocks[source].terminator, function.graph.successors[source]
    if branch.operands[0].integer is not None or evolution.loop.blocks.isdisjoint(arms):
        return False
    ways = [iterations.guard(source)]
    choice = function.definitions.get(branch.operands[0].text)
    if branch.opcode == "br":
        condition = evolution.condition(branch.operands[0])
        ways = [all_of(ways[0], condition if target == arms[0] else condition.negated())]
    elif choice and choice.opcode == "phi" and choice.result.startswith("%cleanup.dest"):
        # The body's variables end their lives first. 0 is clang's number for going on.
        pairs = zip(choice.operands, choice.parts.incoming, strict=True)
        ways = [
            iterations.guard(function.block_numbers[label]) for value, label in pairs if value.integer != 0
        ]
    return any(iterations.can_follow(each, iterations.runs) for each in ways)


def instruction_obstacles(loop: IrLoop, context: Context, use: MemoryUse | None = None) -> Iterator[Obstacle]:
    """Without `use`, what needs the analysis to be certain is not."""
    function = loop.function
    for instruction in (
        each for each in loop.instructions() if "@" in each.text or each.opcode not in _INERT
    ):
        found = _instruction_obstacle(instruction, function, context)
        if not found and (name := thread_local_in(instruction, function)):
            found = _doubt("synchronization", f"it uses the thread-local `{name}`", name)
        if found:
            line = line_of(instruction, function)
            is_certain = found.certain and use is not None and _is_repeated(instruction, use, context)
            yield replace(found, text=f"{found.text} at line {line}", certain=is_certain, lines=(line,))


def _is_repeated(call: Instruction, use: MemoryUse, context: Context) -> bool:
    """Whether two iterations can make a call, and with the same stream if it takes one."""
    loop, iterations = use.tester.evolution.loop, use.iterations
    # What stands behind an `if` may be an error message that never appears.
    if not loop.runs_every_iteration(_unconditional_block(call.block, loop, context)):
        return False
    if stream := stream_of(call):
        root = loop.function.definitions.get(root_of(stream, loop.function))
        if root and root.opcode == "alloca":
            is_own = use.tester.aliasing.is_local(Base(root.result, frozenset()))
        else:
            is_own = use.tester.evolution.varies(use.tester.evolution.integer(stream))
        if is_own:
            return False
    return iterations.can_follow(iterations.guard(call.block), iterations.guard(call.block))


def _unconditional_block(block: int, loop: IrLoop, context: Context) -> int:
    """The header of the inner loops of which `block` runs in every iteration, or else itself."""
    inner = context.innermost(loop.function).get(block)
    while inner and inner is not loop and inner.runs_every_iteration(block):
        block, inner = inner.header, inner.parent
    return block


def _throws(edge: tuple[int, int], function: Function) -> bool:
    """Whether an exit is taken for an exception, or for a call that does not return."""
    if function.blocks[edge[1]].is_landing_pad:
        return True
    region = [function.blocks[block] for block in reachable(function.graph.successors, [edge[1]])]
    return all(block.terminator.opcode != "ret" for block in region) and any(
        each.opcode in CALLS
        and never_returns(each, function.module)
        and effect_of(each, function.module) is not Effect.ABORTS
        for block in region
        for each in block.instructions
    )


def _doubt(kind: str, text: str, variable: str | None = None) -> Obstacle:
    return Obstacle(kind, text, certain=False, variable=variable)


def _instruction_obstacle(instruction: Instruction, function: Function, context: Context) -> Obstacle | None:
    """Its text lacks the line."""
    if instruction.opcode in CALLS:
        return _call_obstacle(instruction, function, context)
    if is_ordered(instruction):
        return _doubt("synchronization", "it has an atomic or volatile access")
    construct = {"va_arg": "va_arg", "indirectbr": "a computed goto"}.get(instruction.opcode)
    return _doubt("call", f"it uses {construct}") if construct else None


def _call_obstacle(call: Instruction, function: Function, context: Context) -> Obstacle | None:
    effect = effect_of(call, function.module)
    if effect is Effect.ASSEMBLY:
        return _doubt("assembly", "it has inline assembly")
    if call.callee is None:
        return _doubt("call", "it calls through a pointer")
    if effect in (Effect.COPY, Effect.FILL) and call.operands[-1].text == "true":
        return _doubt("synchronization", "it has a volatile access")
    name = context.callee_name(call)
    if effect is Effect.DEFINED and not context.summaries.touches_nothing(call.callee):
        reason = context.summaries.why_opaque(call.callee, context.callee_name)
        return _doubt("call", f"it calls `{name}`, {reason},", name)
    if effect is Effect.UNKNOWN:
        return _doubt("call", f"it calls `{name}`, whose code is not in this file,", name)
    if effect is Effect.INPUT_OUTPUT:
        text = f"it does input or output, whose order matters, with `{name}`"
        return Obstacle("io", text, certain=True, variable=name)
    if effect is Effect.HIDDEN_STATE:
        text = f"it calls `{name}`, which keeps a state from call to call,"
        return Obstacle("io", text, certain=True, variable=name)
    if effect is Effect.PER_THREAD and not call.callee.startswith("@llvm.threadlocal"):
        what = "`errno`" if "errno" in name else f"`{name}`"
        return _doubt("synchronization", f"it uses {what}, which differs from thread to thread,", name)
    return None

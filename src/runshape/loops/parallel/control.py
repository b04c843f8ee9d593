"""Obstacles other than dependences: ways out of the loop, and code that cannot be seen into."""

import re
from collections.abc import Iterator

from runshape.loops.context import Context
from runshape.loops.ir.instructions import CALLS, Instruction
from runshape.loops.ir.library import Effect, effect_of, never_returns
from runshape.loops.ir.module import Function
from runshape.loops.ir.nests import IrLoop, reachable
from runshape.loops.parallel.variables import is_in_statement
from runshape.loops.result.loops import Obstacle
from runshape.loops.scalar.guards import Guards
from runshape.loops.scalar.names import line_of

_SYMBOL = re.compile(r"@[-\w.$]+")
_ORDERED = re.compile(r" = load (?:atomic|volatile) |^  store (?:atomic|volatile) ")


def aborting_exits(loop: IrLoop) -> dict[int, int]:
    """The exits by which the loop's own text ends the program, as `assert` does, and their lines."""
    function, found = loop.function, {}
    for target in {target for _, target in loop.exits}:
        region = reachable(function.graph.successors, [target], loop.header)
        ends = [
            function.blocks[block].instructions for block in region if not function.graph.successors[block]
        ]
        calls = [end[-2] for end in ends if len(end) > 1 and end[-2].opcode == "call"]
        if (
            calls
            and len(calls) == len(ends)
            and region.isdisjoint(loop.blocks)
            and all(
                effect_of(call, function.module) is Effect.ABORTS
                and is_in_statement(function.location(call), loop)
                for call in calls
            )
            and not any(loop.header in function.graph.successors[block] for block in region)
        ):
            found[target] = line_of(calls[0], function)
    return found


def exit_obstacles(loop: IrLoop, guards: Guards) -> Iterator[Obstacle]:
    function, test, exits = loop.function, guards.test(loop), guards.exits(loop)
    others = [edge for edge in exits if not test or edge[0] != test.block]
    if test is None:
        text = "its number of iterations is not known when it starts" if exits else "it never ends"
        yield Obstacle("trip-count", text, False)
        others = [edge for edge in others if _throws(edge, function)]
    for edge in others:
        line = line_of(function.blocks[edge[0]].terminator, function)
        if _throws(edge, function):
            yield Obstacle("exit", f"it may throw or stop the program at line {line}", False, lines=(line,))
        else:
            stays = [each for each in function.graph.successors[edge[0]] if each in loop.blocks]
            is_sure = function.blocks[edge[0]].terminator.operands[0].integer is None and bool(stays)
            yield Obstacle("exit", f"it can end early, at line {line}", is_sure, lines=(line,))


def instruction_obstacles(loop: IrLoop, context: Context) -> Iterator[Obstacle]:
    function = loop.function
    for instruction in loop.instructions():
        found = None
        if instruction.opcode in CALLS:
            found = _call_obstacle(instruction, function, context)
        elif instruction.opcode in ("atomicrmw", "cmpxchg", "fence") or _ORDERED.search(instruction.text):
            found = ("synchronization", "it has an atomic or volatile access", False, None)
        elif instruction.opcode in ("va_arg", "indirectbr"):
            found = (
                "call",
                f"it uses {'va_arg' if instruction.opcode == 'va_arg' else 'a computed goto'}",
                False,
                None,
            )
        if not found and (name := _thread_local(instruction, function)):
            found = ("synchronization", f"it uses the thread-local `{name}`", False, name)
        if found:
            kind, text, is_certain, name = found
            line = line_of(instruction, function)
            # What stands behind an `if` may be an error message that never appears.
            is_certain &= loop.runs_every_iteration(_unconditional_block(instruction.block, loop, context))
            yield Obstacle(kind, f"{text} at line {line}", is_certain, name, (line,))


def _unconditional_block(block: int, loop: IrLoop, context: Context) -> int:
    """The header of the inner loops of which `block` runs in every iteration, or else itself."""
    inner = context.innermost(loop.function).get(block)
    while inner and inner is not loop and inner.runs_every_iteration(block):
        block, inner = inner.header, inner.parent
    return block


def _throws(edge: tuple[int, int], function: Function) -> bool:
    """Whether an exit is taken for an exception, or for a call that does not return."""
    if any(each.opcode == "landingpad" for each in function.blocks[edge[1]].instructions):
        return True
    region = [function.blocks[block] for block in reachable(function.graph.successors, [edge[1]])]
    return all(block.terminator.opcode != "ret" for block in region) and any(
        each.opcode in CALLS
        and never_returns(each, function.module)
        and effect_of(each, function.module) is not Effect.ABORTS
        for block in region
        for each in block.instructions
    )


def _thread_local(instruction: Instruction, function: Function) -> str | None:
    for symbol in _SYMBOL.findall(instruction.text) if "@" in instruction.text else ():
        variable = function.module.global_variable(symbol)
        if variable and "thread_local" in variable.keywords:
            return function.module.debug.node(variable.variable).text("name") or symbol[1:]
    return None


def _call_obstacle(
    call: Instruction, function: Function, context: Context
) -> tuple[str, str, bool, str | None] | None:
    effect = effect_of(call, function.module)
    if effect is Effect.ASSEMBLY:
        return "assembly", "it has inline assembly", False, None
    if call.callee is None:
        return "call", "it calls through a pointer", False, None
    if effect is Effect.PER_THREAD and call.callee.startswith("@llvm.threadlocal"):
        return None
    if effect in (Effect.COPY, Effect.FILL) and call.operands[-1].text == "true":
        return "synchronization", "it has a volatile access", False, None
    if effect is Effect.DEFINED and context.summaries.touches_nothing(call.callee):
        return None
    name = context.callee_name(call)
    if effect is Effect.DEFINED:
        return (
            "call",
            f"it calls `{name}`, {context.summaries.why_opaque(call.callee, context.callee_name)},",
            False,
            name,
        )
    if effect is Effect.UNKNOWN:
        return "call", f"it calls `{name}`, whose code is not in this file,", False, name
    if effect is Effect.INPUT_OUTPUT:
        return "io", f"it does input or output, whose order matters, with `{name}`", True, name
    if effect is Effect.HIDDEN_STATE:
        return "io", f"it calls `{name}`, which keeps a state from call to call,", True, name
    if effect is Effect.PER_THREAD:
        what = "`errno`" if "errno" in name else f"`{name}`"
        return "synchronization", f"it uses {what}, which differs from thread to thread,", False, name
    return None

"""Obstacles other than dependences: ways out of the loop, and code that cannot be seen into."""

import re
from collections.abc import Iterator
from dataclasses import replace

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


def exit_obstacles(loop: IrLoop, guards: Guards) -> Iterator[Obstacle]:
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
            stays = [each for each in function.graph.successors[edge[0]] if each in loop.blocks]
            is_sure = function.blocks[edge[0]].terminator.operands[0].integer is None and bool(stays)
            yield Obstacle("exit", f"it can end early, at line {line}", is_sure, lines=(line,))


def instruction_obstacles(loop: IrLoop, context: Context) -> Iterator[Obstacle]:
    function = loop.function
    for instruction in loop.instructions():
        found = _instruction_obstacle(instruction, function, context)
        if not found and (name := _thread_local(instruction, function)):
            found = _doubt("synchronization", f"it uses the thread-local `{name}`", name)
        if found:
            line = line_of(instruction, function)
            # What stands behind an `if` may be an error message that never appears.
            always = loop.runs_every_iteration(_unconditional_block(instruction.block, loop, context))
            text = f"{found.text} at line {line}"
            yield replace(found, text=text, certain=found.certain and always, lines=(line,))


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


def _thread_local(instruction: Instruction, function: Function) -> str | None:
    for symbol in _SYMBOL.findall(instruction.text) if "@" in instruction.text else ():
        variable = function.module.global_variable(symbol)
        if variable and "thread_local" in variable.keywords:
            return variable.declaration.text("name") or symbol[1:]
    return None


def _doubt(kind: str, text: str, variable: str | None = None) -> Obstacle:
    return Obstacle(kind, text, certain=False, variable=variable)


def _instruction_obstacle(instruction: Instruction, function: Function, context: Context) -> Obstacle | None:
    """Its text lacks the line."""
    if instruction.opcode in CALLS:
        return _call_obstacle(instruction, function, context)
    if instruction.opcode in ("atomicrmw", "cmpxchg", "fence") or _ORDERED.search(instruction.text):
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

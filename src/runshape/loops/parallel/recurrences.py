"""Whether a value in a register certainly passes from one iteration to another, where no clause helps."""

from runshape.loops.ir.instructions import Instruction
from runshape.loops.memory.iterations import Iterations
from runshape.loops.scalar.evolution import Evolution
from runshape.loops.scalar.folds import may_be_register_fold

_MAX_TRIED = 8


def certain_reader(phi: Instruction, evolution: Evolution, iterations: Iterations) -> Instruction | None:
    """What uses a header's phi in an iteration after one that has changed it."""
    loop, function = evolution.loop, evolution.function
    uses = [each for each in function.users[phi.result] if each.opcode != "phi" and each.block in loop.blocks]
    setters = [iterations.guard(block) for block in _setting_blocks(phi, evolution)[:_MAX_TRIED]]
    readers = (
        use
        for use in uses[:_MAX_TRIED]
        if any(iterations.can_follow(setter, iterations.guard(use.block)) for setter in setters)
    )
    reader = next(readers, None)
    if reader is None or may_be_register_fold(phi, function, iterations.can_run):
        return None
    latest = loop.incoming(phi, from_inside=True)
    return None if iterations.may_step_evenly(latest, lambda each: each is phi) else reader


def _setting_blocks(phi: Instruction, evolution: Evolution) -> list[int]:
    """Those from which another value than its own is on the way to the next iteration."""
    loop, function = evolution.loop, evolution.function
    merges, blocks = [phi], []
    for merge in merges:
        for value, label in zip(merge.operands, merge.parts.incoming, strict=True):
            source, definition = function.block_numbers[label], function.definitions.get(value.text)
            if source not in loop.blocks or definition in merges:
                continue
            if definition and definition.opcode == "phi" and _is_same_variable(definition, phi):
                merges.append(definition)
            else:
                blocks.append(source)
    return blocks


def _is_same_variable(one: Instruction, other: Instruction) -> bool:
    """Promotion names a variable's phis `name.0`, `name.1` and so on."""
    return one.result.rpartition(".")[0] == other.result.rpartition(".")[0]

"""Stage 1 of Kumar et al., "Peruse and Profit" (2016): what a loop does, in numbers.

Instructions and calls are counted as the source has them. Memory and arithmetic are counted with callees
inlined, so that `v[i]` is an access. An inner loop's body counts once.
"""

import re
from collections import Counter
from collections.abc import Iterable

from runshape.loops.context import Context
from runshape.loops.features.estimates import estimated_features
from runshape.loops.ir.instructions import CALLS, FLOAT_ARITHMETIC, INTEGER_ARITHMETIC, Instruction
from runshape.loops.ir.layout import is_float
from runshape.loops.ir.library import Effect, effect_of, is_pure_call
from runshape.loops.ir.module import Function
from runshape.loops.ir.nests import IrLoop
from runshape.loops.memory.summaries import UNSEEN, WRITES
from runshape.loops.result.loops import Callee, FeatureValue
from runshape.loops.source_text import is_annotated_parallel

_SLOW_INTRINSIC = re.compile(r"@llvm\.(?:sqrt|pow|exp|log|a?sin|a?cos|a?tan)")
_QUICK_MATH = re.compile(r"@(?:fabs|fm(?:in|ax|a)|floor|ceil|trunc|l*round|l*rint|nearbyint|copysign)[fl]?$")
_CONTAINER = re.compile(
    r"std::(?:__\w+::)?(vector|array|valarray|deque|(?:forward_)?list|(?:unordered_)?(?:multi)?(?:map|set)"
    r"|basic_string|string|span|stack|(?:priority_)?queue|bitset)(?:::(.+))?$"
)
_MUTATOR = re.compile(
    r"push|pop|emplace|try_emplace|insert|erase|clear|resize|reserve|assign|swap|append|splice|merge|remove|replace|shrink|fill|sort|reverse|unique|operator\+?=$"
)
_WRITES_NOTHING = (Effect.PURE, Effect.MATH, Effect.READS_ARGUMENTS)
_CHANGES_STATE = (Effect.INPUT_OUTPUT, Effect.HIDDEN_STATE, Effect.ALLOCATES, Effect.FREES)


def structure_features(loop: IrLoop, context: Context) -> dict[str, FeatureValue]:
    """From the plain view."""
    function, place = loop.function, loop.location
    instructions = [each for each in loop.instructions() if not _is_marker(each, function)]
    calls = [each for each in instructions if each.opcode in CALLS and not _is_intrinsic(each)]
    is_marked = place is not None and is_annotated_parallel(context.source_lines(place.file), place.line)
    hints = (function.module.debug.node(each).items[:1] for each in loop.metadata)
    arms = _branch_arms(loop, context)
    largest = max(arms, key=sum, default=(0, 0))
    return {
        "innermost": all(each.is_generated for each in loop.children),
        "depth": sum(not each.is_generated for each in loop.nest),
        "annotated-parallel": is_marked or ('!"llvm.loop.parallel_accesses"',) in hints,
        "loop-exit": len(
            {source for source, target in loop.exits if not function.blocks[target].is_landing_pad}
        ),
        "instructions": len(instructions),
        "branches": len(arms),
        "branch-true-size": largest[0],
        "branch-false-size": largest[1],
        "intrinsics": sum(map(_is_intrinsic, instructions)),
        "calls": len(calls),
        "indirect-calls": sum(each.callee is None for each in calls),
        **_library_use(calls, context),
    }


def operation_features(loop: IrLoop, context: Context) -> dict[str, FeatureValue]:
    """From the inlined view."""
    function = loop.function
    instructions = list(loop.instructions())
    mix = instruction_mix(instructions, function)
    opcodes = Counter(each.opcode for each in instructions)
    calls = [each for each in instructions if each.opcode in CALLS]
    accesses = [each for each in instructions if each.opcode in ("load", "store")]
    effects = Counter(effect_of(each, function.module) for each in calls)
    return {
        "loads": mix["loads"],
        "stores": mix["stores"],
        "integer-ops": mix["integer-ops"],
        "fp-ops": mix["fp-ops"],
        "long-latency-fp": opcodes["fdiv"]
        + opcodes["frem"]
        + sum(_is_slow(each, function) for each in calls),
        "atomics": opcodes["atomicrmw"]
        + opcodes["cmpxchg"]
        + sum(each.text.startswith("  store atomic ") or " = load atomic " in each.text for each in accesses),
        "fences": opcodes["fence"],
        "side-effects": sum("volatile" in each.parts.flags for each in accesses)
        + sum(_may_write(each, function, context) for each in calls),
        "mem-alloc": opcodes["alloca"]
        + effects[Effect.ALLOCATES]
        + sum(_allocates(each, context) for each in calls),
        **estimated_features(loop, context),
    }


def instruction_mix(instructions: Iterable[Instruction], function: Function) -> dict[str, int]:
    mix = dict.fromkeys(("loads", "stores", "integer-ops", "fp-ops", "branches", "calls"), 0)
    for each in instructions:
        if each.opcode in ("load", "store"):
            mix[f"{each.opcode}s"] += 1
        elif each.opcode in INTEGER_ARITHMETIC or each.opcode in FLOAT_ARITHMETIC:
            mix["fp-ops" if each.opcode in FLOAT_ARITHMETIC else "integer-ops"] += 1
        elif each.opcode in CALLS and is_pure_call(each, function.module):
            is_fused = (each.callee or "").startswith(("@llvm.fmuladd", "@llvm.fma."))
            mix["fp-ops" if is_float(each.parts.type) else "integer-ops"] += 2 if is_fused else 1
        elif each.opcode in CALLS:
            mix["calls"] += not _is_intrinsic(each)
        elif each.opcode in ("br", "switch"):
            mix["branches"] += len(each.targets) > 1
    return mix


def callees_of(loop: IrLoop, context: Context) -> tuple[Callee, ...]:
    """One level deep, from the plain view."""
    module, summaries = loop.function.module, context.summaries
    calls = [each for each in loop.instructions() if each.callee and not _is_intrinsic(each)]
    counts, callees = Counter(each.callee for each in calls), []
    for symbol, call in {each.callee: each for each in calls}.items():
        if target := context.views.call_graph.target(call):
            whole = context.views.inlined.functions.get(target.symbol, target)
            recursive, pure = summaries.is_recursive(target), summaries.is_pure(target, whole)
            idempotent = pure or summaries.is_idempotent(whole)
            mix = instruction_mix(target.instructions(), target)
        else:
            effect, recursive, mix = effect_of(call, module), None, None
            pure = idempotent = None if effect is Effect.UNKNOWN else effect in _WRITES_NOTHING
        name, arguments = context.callee_name(call), len(call.operands)
        callees.append(Callee(name, counts[symbol], arguments, recursive, pure, idempotent, mix))
    return tuple(callees)


def _branch_arms(loop: IrLoop, context: Context) -> list[tuple[int, int]]:
    """For each branch that is no loop's exit test: the instructions that only one outcome runs."""
    function, graph = loop.function, loop.function.graph
    sizes = {
        block: sum(not _is_marker(each, function) for each in function.blocks[block].instructions)
        for block in loop.blocks
    }
    for block in reversed(loop.ordered_blocks[1:]):
        if (parent := graph.immediate_dominators[block]) in sizes:
            sizes[parent] += sizes[block]
    arms, innermost = [], context.innermost(function)
    for block in loop.ordered_blocks:
        targets, own = graph.successors[block], innermost.get(block, loop)
        branch = function.blocks[block].terminator
        is_loop_test = not own.blocks.issuperset(targets) and (block == own.header or block in own.latches)
        is_choice = branch.opcode in ("br", "switch") and len(targets) > 1
        if is_choice and not is_loop_test and "%cleanup.dest" not in branch.text:
            lengths = [
                sizes.get(each, 0) if len(set(graph.predecessors[each])) == 1 else 0 for each in targets
            ]
            arms.append((lengths[0], lengths[1]) if branch.opcode == "br" else (max(lengths[1:]), lengths[0]))
    return arms


def _library_use(calls: list[Instruction], context: Context) -> dict[str, FeatureValue]:
    containers, accessors, mutators = set(), 0, 0
    for call in calls:
        name = context.callee_name(call)
        if found := _CONTAINER.match(name):
            containers.add(found[1].removeprefix("basic_"))
            is_map_subscript = found[2] == "operator[]" and "map" in found[1]
            if is_map_subscript or _MUTATOR.match(found[2] or ""):
                mutators += 1
            else:
                accessors += 1
        elif re.match(r"(?:std|__gnu_cxx)::.*iterator::operator(?:\*|->|\[\])$", name):
            accessors += 1
    return {"stl-containers": len(containers), "stl-accessors": accessors, "stl-mutators": mutators}


def _is_intrinsic(instruction: Instruction) -> bool:
    return (instruction.callee or "").startswith("@llvm.")


def _is_marker(instruction: Instruction, function: Function) -> bool:
    return instruction.opcode == "call" and effect_of(instruction, function.module) is Effect.MARKER


def _is_slow(call: Instruction, function: Function) -> bool:
    if _is_intrinsic(call):
        return bool(_SLOW_INTRINSIC.match(call.callee or ""))
    is_math = is_pure_call(call, function.module) and is_float(call.parts.type)
    return is_math and not _QUICK_MATH.match(call.callee or "")


def _may_write(call: Instruction, function: Function, context: Context) -> bool:
    effect = effect_of(call, function.module)
    if effect is Effect.DEFINED:
        callee = context.views.plain.functions[call.callee or ""]
        return bool(context.summaries.effects(callee) & (WRITES | UNSEEN))
    return effect in (Effect.UNKNOWN, Effect.ASSEMBLY, *_CHANGES_STATE)


def _allocates(call: Instruction, context: Context) -> bool:
    """Other than by being an allocator itself."""
    if call.callee in ("@realloc", "@posix_memalign", "@strdup"):
        return True
    target = context.views.call_graph.target(call)
    return target is not None and context.summaries.allocates(target)

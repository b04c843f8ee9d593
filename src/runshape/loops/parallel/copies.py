"""What can go wrong with a thread's own variables: a pointer outlives one, or they overflow its stack."""

from collections.abc import Iterator, Sequence

from runshape.base.wording import bytes_text
from runshape.loops.context import Context
from runshape.loops.ir.instructions import CALLS, Instruction
from runshape.loops.ir.module import Function
from runshape.loops.memory.accesses import is_opaque_call
from runshape.loops.memory.dependences import MemoryUse, Remedy
from runshape.loops.memory.privatization import is_variable, size_of
from runshape.loops.memory.remedies import SMALL_COPY_BYTES
from runshape.loops.parallel.variables import WrittenLoop
from runshape.loops.parallel.wording import quoted
from runshape.loops.result.loops import Assumption, Clause, Obstacle
from runshape.loops.scalar.names import is_own, line_of
from runshape.loops.scalar.symbolic import Base

_DERIVING = ("getelementptr", "bitcast", "phi", "select")
_USUAL_STACK_MIB = 8


def copy_obstacles(remedy: Remedy, use: MemoryUse, context: Context) -> Iterator[Obstacle]:
    """Why the loop may tell a thread's copy from the original."""
    loop, base = use.tester.evolution.loop, remedy.accesses[0].pointer.base
    function, name = loop.function, context.names(loop.function).of_base(base)
    if is_variable(base.value, function) and (keeper := _keeper(base.value, use)):
        line = line_of(keeper, function) or loop.id.line
        text = f"each thread needs its own `{name}`, and line {line} keeps or compares its address"
        yield Obstacle("address", text, certain=False, variable=name, lines=(line,))
    elif any(_may_reach(each, base, use, context) for each in loop.calls):
        text = f"each thread needs its own `{name}`, which the functions that it calls may also use"
        yield Obstacle("address", text, certain=False, variable=name)


def alloca_obstacles(use: MemoryUse) -> Iterator[Obstacle]:
    """A thread's stack is given up when the loop ends, while `alloca` promises memory until the return."""
    loop = use.tester.evolution.loop
    function, debug = loop.function, loop.function.module.debug
    arrays = {each.value for each in loop.bindings() if each.is_address and is_own(each, debug)}
    for each in (each for each in loop.instructions() if each.opcode == "alloca"):
        place = function.location(each) if each.result not in arrays else None
        if place and not place.inlined_at and _keeper(each.result, use, with_calls=True):
            text = f"the memory from `alloca` at line {place.line} may be used after its iteration"
            yield Obstacle("address", text, certain=False, variable="alloca", lines=(place.line,))


def stack_assumptions(
    clauses: Sequence[Clause], use: MemoryUse, written: WrittenLoop | None, context: Context
) -> Iterator[Assumption]:
    sizes = _stack_bytes(clauses, use, written, context)
    if unknown := sorted(name for name, size in sizes.items() if size is None):
        text = f"each thread's stack has room for {quoted(unknown)}, whose size is set at run time"
        yield Assumption("stack", text, tuple(unknown))
    total = sum(size or 0 for size in sizes.values())
    if total > SMALL_COPY_BYTES:
        largest, mib = max(sizes, key=lambda name: sizes[name] or 0), (total >> 20) + 1 + _USUAL_STACK_MIB
        text = (
            f"each thread's stack has room for {bytes_text(total)}, above all for `{largest}`: "
            f"run with `ulimit -s {mib << 10}` and `OMP_STACKSIZE={mib}M`"
        )
        yield Assumption("stack", text, (largest,))


def _stack_bytes(
    clauses: Sequence[Clause], use: MemoryUse, written: WrittenLoop | None, context: Context
) -> dict[str, int | None]:
    """Of each clause's variable, each variable of the body, and the frame of each callee."""
    function = use.tester.evolution.function
    names, copied = context.names(function), {each.variable for each in clauses}
    sizes = {
        name: size_of(base.value, function)
        for base in use.objects
        if is_variable(base.value, function) and (name := names.of_base(base)) in copied
    }
    if written is None:
        return sizes
    original = written.loop.function
    named = {
        variable: each.binding.value for variable, each in written.named.items() if variable.name in copied
    }
    for variable, value in (named | written.inside).items():
        sizes |= {variable.name: size_of(value, original)} if is_variable(value, original) else {}
    graph = context.views.call_graph
    for each in written.loop.instructions():
        if each.opcode == "alloca" and each.result not in written.inside.values():
            sizes["alloca"] = None
        target = graph.target(each) if each.opcode in CALLS else None
        for callee in (target, *context.summaries.reach(target)) if target else ():
            sizes[f"{callee.name}()"] = context.frame_bytes(callee)
    return sizes


def _keeper(value: str, use: MemoryUse, *, with_calls: bool = False) -> Instruction | None:
    """What stores an address in the loop, takes it out of the iteration, or compares it with another."""
    loop = use.tester.evolution.loop
    function, names = loop.function, [value]
    comparisons = []
    for name in names:
        definition = function.definitions.get(name)
        is_from_the_loop = definition is not None and definition.block in loop.blocks
        for each in function.users.get(name, ()):
            if each.block not in loop.blocks:
                if is_from_the_loop:
                    return definition
                names += [each.result] if each.opcode in _DERIVING[:2] and each.result not in names else []
            elif each.opcode == "phi" and each.block == loop.header:
                return each
            elif each.opcode in _DERIVING:
                names += [] if each.result in names else [each.result]
            elif each.opcode == "icmp":
                comparisons.append(each)
            elif _keeps(each, name, function) or (with_calls and is_opaque_call(each, function)):
                return each

    def is_derived(text: str) -> bool:
        return text in (*names, "null") or value in text.split()

    return next(
        (each for each in comparisons if not all(is_derived(one.text) for one in each.operands)), None
    )


def _keeps(use: Instruction, address: str, function: Function) -> bool:
    if use.opcode == "store":
        return address == use.operands[0].text or address in use.operands[0].text.split()
    if use.opcode == "ptrtoint":
        return any(each.opcode != "sub" for each in function.users.get(use.result, ()))
    if use.opcode in CALLS:
        return use.parts.type == "ptr" and use.result in function.users
    return use.opcode != "load"


def _may_reach(call: Instruction, base: Base, use: MemoryUse, context: Context) -> bool:
    """A trace does not show what a callee does with a value that its own iteration has written."""
    function = use.tester.evolution.function
    if not is_opaque_call(call, function) or not use.tester.aliasing.escapes(base):
        return False
    graph = context.views.call_graph
    if (target := graph.target(call)) and context.summaries.touches_nothing(target.symbol):
        return False
    variable = function.module.global_variable(base.value)
    if variable is None or "internal" not in variable.keywords:
        return True
    return not context.is_used_only_by(function.symbol, base.value)

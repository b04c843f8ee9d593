"""The OpenMP pragma for a parallel loop, or what must change before it can take one."""

import re
from collections.abc import Iterator, Sequence

from runshape.loops.context import Context
from runshape.loops.fortran.facts import facts_of
from runshape.loops.ir.instructions import Instruction
from runshape.loops.ir.library import Effect, effect_of
from runshape.loops.ir.nests import IrLoop
from runshape.loops.memory.accesses import accesses_of, is_opaque_call
from runshape.loops.memory.dependences import MemoryUse
from runshape.loops.parallel.scalars import Scalar
from runshape.loops.parallel.variables import is_in_statement
from runshape.loops.parallel.wording import clause_texts
from runshape.loops.result.loops import Clause
from runshape.loops.scalar.names import type_of
from runshape.loops.source_text import ForHeader, for_header, pragma_lines, text_between

_INNER_DIRECTIVE = re.compile(
    r'(?m)(?:^[ \t]*#\s*pragma\s+|_Pragma\s*\(\s*")omp\s+(?!parallel|simd|atomic)(\w+)'
)
_SHARES_A_TEAM = re.compile(r"omp\s+(?:for|distribute|loop)\b")
_COUNTED_FORM = "write it as `for (i = start; i < end; i += step)`"
_REPEATABLE = (Effect.NO_CALL, Effect.MARKER, Effect.PURE, Effect.MATH, Effect.READS_ARGUMENTS)


def pragma_text(clauses: Sequence[Clause]) -> str:
    return " ".join(["#pragma omp parallel for", *clause_texts(clauses)])


def form_changes(
    use: MemoryUse, counter: Scalar | None, clauses: Sequence[Clause], context: Context
) -> Iterator[str]:
    """What keeps the loop's text from being one that OpenMP divides among threads rightly."""
    loop = use.tester.evolution.loop
    if loop.function.module.debug.is_fortran:
        yield from _fortran_changes(use)
        return
    if context.is_optimized or loop.location is None or (counter and counter.binding is None):
        yield "analyse it from its source, or from unoptimised IR made with -g"
        return
    lines = context.source_lines(loop.location.file)
    header = for_header(lines, loop.location) if len(loop.span) > 1 and not loop.location.inlined_at else None
    name = counter.name if counter else None
    if header is None or counter is None or not _is_counter_of(header, counter.name):
        yield _COUNTED_FORM if lines else "analyse it where its source file can be read"
        return
    if header.needs_an_order:
        yield _COUNTED_FORM
    elif header.counter and not _advances_only_in_header(counter, loop):
        yield f"change `{name}` only in the loop's header"
    if _crashes_gcc(counter, loop):
        yield f"make `{name}` an integer, or a pointer to a complete type"
    for clause in clauses:
        if clause.variable != name and clause.variable.partition("[")[0] in header.words:
            yield f"keep `{clause.variable}` out of the loop's header"
    if not _is_safe_to_repeat(_header_instructions(loop, use), use):
        yield "compute its start and bound before the loop"
    elif header.counter and _may_start_from_callees_memory(use):
        yield "compute its start before the loop, as a callee may change what it is read from"
    if any(map(_SHARES_A_TEAM.match, pragma_lines(lines, loop.location.line).values())):
        yield "take it out of its `omp parallel` region, where every thread would run all of it"
    if directive := _INNER_DIRECTIVE.search(text_between(lines, loop.location, loop.span[1].line)):
        yield f"remove the `omp {directive[1]}` inside it"


def _fortran_changes(use: MemoryUse) -> Iterator[str]:
    """The start, end and step are all computed before the loop."""
    loop = use.tester.evolution.loop
    if changes := facts_of(loop)[0].changes:
        yield from changes
    elif not _is_safe_to_repeat((_header_instructions(loop, use)[0], []), use):
        yield "compute its start and bound before the loop"


def _may_start_from_callees_memory(use: MemoryUse) -> bool:
    """Whether a callee may write what its start is read from, while another thread has yet to read it."""
    evolution = use.tester.evolution
    if not any(is_opaque_call(each, evolution.function) for each in evolution.loop.instructions()):
        return False
    start, _ = _header_instructions(evolution.loop, use)
    accesses = (access for each in start for access in accesses_of(each, evolution))
    return any(use.tester.aliasing.escapes(each.pointer.base) for each in accesses)


def _crashes_gcc(counter: Scalar, loop: IrLoop) -> bool:
    """GCC 12 has an internal error for a counter that is an enum or a `void *`."""
    assert counter.binding
    declared = type_of(counter.binding, loop.function.module.debug)
    points_to_void = (
        declared.tag == "pointer_type" and not loop.function.module.debug.plain_type(declared).kind
    )
    return declared.tag == "enumeration_type" or points_to_void


def _is_counter_of(header: ForHeader, name: str) -> bool:
    """A range-based loop's counter is the compiler's `__begin`."""
    return name == header.counter or (not header.counter and name.startswith("__begin"))


def _advances_only_in_header(counter: Scalar, loop: IrLoop) -> bool:
    """Whether the counter has no values but its phi and the one that the last block gives it."""
    assert counter.binding
    own = counter.binding.variable, counter.binding.expression
    values = {each.value for each in loop.bindings() if (each.variable, each.expression) == own}
    return len(values - {counter.phi.result}) == 1


def _header_instructions(loop: IrLoop, use: MemoryUse) -> tuple[list[Instruction], list[Instruction]]:
    """Those that compute the start, and those that compute the bound."""
    function, graph = loop.function, loop.function.graph
    start: list[Instruction] = []
    pending = [each for each in graph.predecessors[loop.header] if each not in loop.blocks]
    seen = {*pending, *loop.blocks}
    while pending:
        instructions = function.blocks[block := pending.pop()].instructions
        places = [
            (each, place)
            for each in instructions
            if (place := function.location(each)) and place.outermost.line
        ]
        start += [each for each, place in places if is_in_statement(place, loop)]
        if not places or is_in_statement(places[0][1], loop):
            pending += set(graph.predecessors[block]) - seen
            seen.update(graph.predecessors[block])
    test = use.tester.guards.test(loop)
    before_test = (block for block in loop.blocks if not test or not graph.dominates(test.stay, block))
    return start, [each for block in before_test for each in function.blocks[block].instructions]


def _is_safe_to_repeat(instructions: tuple[list[Instruction], list[Instruction]], use: MemoryUse) -> bool:
    """Each thread evaluates the header for itself, once, while the others are already at work."""
    evolution, aliasing = use.tester.evolution, use.tester.aliasing
    start, bound = instructions
    for instruction in (*start, *bound):
        if effect_of(instruction, evolution.function.module) not in _REPEATABLE:
            return False
        for access in accesses_of(instruction, evolution):
            if access.is_write and not aliasing.is_local(access.pointer.base):
                return False
            if instruction in start and use.is_overwritten(access):
                return False
    return True

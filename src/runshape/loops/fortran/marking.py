"""Tells the source's loops from those that flang makes for array syntax, and marks each as clang would."""

from collections.abc import Callable, Sequence

from runshape.loops.fortran.counters import Counting, counting_of, rewrite_counting
from runshape.loops.fortran.do_loops import DoLoop
from runshape.loops.fortran.editing import FunctionEditor
from runshape.loops.fortran.facts import as_node, loop_facts, scope_facts
from runshape.loops.fortran.symbols import Scope
from runshape.loops.ir.debug import Location
from runshape.loops.ir.module import Function
from runshape.loops.ir.nests import IrLoop, find_loops

DoLoops = Callable[[str], Sequence[DoLoop]]
"""Those of a file."""

_LAST_COLUMN = 9999


def mark_loops(editor: FunctionEditor, scope: Scope, do_loops: DoLoops) -> None:
    function = editor.function
    loops = [each for each in find_loops(function) if not each.is_irreducible]
    shared = editor.module.node(as_node(scope_facts(scope))) if loops else ""
    taken: set[DoLoop] = set()
    for loop in loops:
        header, counting = function.blocks[loop.header], counting_of(loop)
        source = _source_of(loop, counting, do_loops, taken)
        if source is None and (header.phis or loop.location is None or counting):
            editor.rename(header.label, "arraycopy")
            continue
        is_counted = bool(source and source.kind == "counted" and counting and counting.variable)
        if source and counting and source.kind in ("counted", "concurrent"):
            rewrite_counting(loop, counting, editor)
        if source and source.kind:
            editor.rename(header.label, "for.cond")
            test = next((each for each, _ in loop.exits if loop.runs_every_iteration(each)), loop.header)
            for block in (each for each in function.graph.successors[test] if each in loop.blocks):
                if all(block != each.header for each in loops):
                    editor.rename(function.blocks[block].label, "for.body")
        facts = editor.module.node(as_node(loop_facts(source, scope, is_counted=is_counted)))
        items = [*_span(loop, source, editor), facts, shared]
        node = editor.module.node(f"distinct !{{SELF, {', '.join(items)}}}")
        for latch in (function.blocks[each].terminator for each in loop.latches):
            if "\n" not in latch.text:
                editor.rewrite(
                    latch, f"{editor.current(latch).partition(', !llvm.loop')[0]}, !llvm.loop {node}"
                )
        taken |= {source} if source and source.kind != "concurrent" else set()


def _source_of(
    loop: IrLoop, counting: Counting | None, do_loops: DoLoops, taken: set[DoLoop]
) -> DoLoop | None:
    function = loop.function
    header = function.blocks[loop.header]
    place = function.location(counting.test if counting else header.terminator) or loop.location
    if place is None or not _is_in_procedure(place, function):
        return None
    free = [each for each in do_loops(place.file) if each not in taken]
    for each in (each for each in free if each.statement.line <= place.line <= each.statement.end_line):
        sets_a_variable = counting is not None and counting.variable is not None
        if each.kind == "counted" and (sets_a_variable or not (counting and header.phis)):
            return each
        if each.kind == ("concurrent" if counting else "while") and (counting or not header.phis):
            return each
    if header.phis or counting:
        return None
    lines = [place.line for each in loop.instructions() if (place := function.location(each))]
    around = [each for each in free if each.statement.line <= min(lines) and max(lines) <= each.end_line]
    return around[-1] if around and not around[-1].kind else None


def _is_in_procedure(place: Location, function: Function) -> bool:
    """flang 19 gives an included statement its own line, in the file that includes it."""
    returns = (
        function.location(each.terminator) for each in function.blocks if each.terminator.opcode == "ret"
    )
    last = max((each.line for each in returns if each), default=place.line)
    first = function.module.debug.node(function.subprogram).number("line")
    return place.file != function.file or first <= place.line <= last


def _span(loop: IrLoop, source: DoLoop | None, editor: FunctionEditor) -> list[str]:
    function, debug = loop.function, loop.function.module.debug
    located = [each for each in loop.instructions() if function.location(each)]
    if source is None:
        return []
    branch = function.blocks[loop.header].terminator
    own = debug.node((branch if function.location(branch) else located[0]).attachment("dbg"))
    line, scope = source.statement.line, own.fields["scope"]
    column = own.number("column") if own.number("line") == line else 1
    end = source.end_line or max(place.line for each in located if (place := function.location(each)))
    return [
        editor.module.node(f"!DILocation(line: {line}, column: {column}, scope: {scope})"),
        editor.module.node(f"!DILocation(line: {end}, column: {_LAST_COLUMN}, scope: {scope})"),
    ]

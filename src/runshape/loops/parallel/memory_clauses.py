"""Clauses for what stays in memory: how they spell it, and whether they may."""

import re

from runshape.loops.context import Context
from runshape.loops.ir.debug import Node
from runshape.loops.ir.library import Effect, effect_of
from runshape.loops.ir.nests import IrLoop
from runshape.loops.memory.accesses import Access
from runshape.loops.memory.aliasing import address_uses
from runshape.loops.memory.dependences import MemoryUse, Remedy
from runshape.loops.memory.privatization import is_variable
from runshape.loops.memory.solver import extremes, is_solved_exactly, solutions
from runshape.loops.parallel.variables import NamedUse, WrittenLoop, declare_inside
from runshape.loops.result.loops import Clause
from runshape.loops.scalar.names import is_own, line_of, type_of, variable_of
from runshape.loops.scalar.reductions import Reduction
from runshape.loops.scalar.symbolic import Polynomial
from runshape.loops.source_text import assigned_target, text_between, tokens_of

_IDENTIFIER = re.compile(r"[A-Za-z_]\w*")


def memory_clause(
    remedy: Remedy, use: MemoryUse, written: WrittenLoop | None, context: Context
) -> tuple[Clause, str | None]:
    """The clause, and what must change before it is right."""
    loop, pointer = use.tester.evolution.loop, remedy.accesses[0].pointer
    names = context.names(loop.function)
    lines = tuple(sorted({line_of(each.instruction, loop.function) for each in remedy.accesses}))
    if remedy.reduction is None:
        name = names.of_base(pointer.base)
        is_right = written is not None and _is_reached_by_name(remedy, loop, written, context)
        change = declare_inside(
            name,
            _named_use(pointer.base.value, loop, written) if written else None,
            is_first=remedy.is_partial or remedy.kind == "firstprivate",
            is_last=remedy.kind == "lastprivate",
        )
    elif remedy.section:
        name, is_right = _section_text(remedy, use, written, context)
        change = f"accumulate `{name}` in a local array, which takes its place in the clause"
    else:
        target = _target(remedy, loop, context)
        name = names.of_pointer(pointer) if target is None else _spelling(target)
        is_right = target is not None and _can_be_reduced(target, remedy, use, context)
        is_right &= reduces_as_declared(remedy.reduction, names.type_at(pointer))
        change = f"accumulate `{name}` in a local variable, which takes its place in the clause"
    operator = remedy.reduction.operator if remedy.reduction else None
    return Clause(remedy.kind, name, operator, in_memory=True, lines=lines), None if is_right else change


def section_of(accesses: list[Access], use: MemoryUse) -> range | None:
    """The bytes that they stay in, if those are the same in every run."""
    starts, ends = [], []
    for each in accesses:
        guard, size_bytes = use.tester.guards.guard(each.block).formula, each.size and each.size.constant
        if not size_bytes or not use.tester.is_exact(each) or not is_solved_exactly(guard):
            return None
        low, high = extremes(solutions(guard, [each.pointer.offset]), 0)
        if low is None or high is None or low < 0:
            return None
        starts.append(low)
        ends.append(high + size_bytes)
    return range(min(starts), max(ends))


def _section_text(
    remedy: Remedy, use: MemoryUse, written: WrittenLoop | None, context: Context
) -> tuple[str, bool]:
    """A whole array's name, or `p[start:length]`, and whether a reduction may name that."""
    assert remedy.section and remedy.reduction
    loop, base = use.tester.evolution.loop, remedy.accesses[0].pointer.base
    function, debug = loop.function, loop.function.module.debug
    name, element, is_pointer = context.names(function).described(base)
    while element.tag == "array_type" and not is_pointer and "Vector" not in element.fields.get("flags", ""):
        element = debug.plain_type(element)
    size_bytes = element.number("size") // 8
    are_elements = size_bytes and all(
        each.size == Polynomial.of(size_bytes)
        and not any(term % size_bytes for term in each.pointer.offset.terms.values())
        for each in remedy.accesses
    )
    if written is None or not are_elements or not reduces_as_declared(remedy.reduction, element):
        return name, False
    if is_variable(base.value, function):
        return name, _is_reached_by_name(remedy, loop, written, context)
    text = f"{name}[{remedy.section.start // size_bytes or ''}:{len(remedy.section) // size_bytes}]"
    return text, is_pointer and _is_subscripted_by_name(name, remedy, loop, written)


def _is_subscripted_by_name(name: str, remedy: Remedy, loop: IrLoop, written: WrittenLoop) -> bool:
    """Whether each access is `name[...]`, for a local pointer that the loop uses for nothing else."""
    function, original, base = loop.function, written.loop.function, remedy.accesses[0].pointer.base
    variables = [each for variable, each in written.named.items() if variable.name == name]
    if len(variables) != 1 or variables[0].has_other_names or base.slot:
        return False
    loads = [each for each in variables[0].uses if each.block in written.loop.blocks]
    steps = [use for load in loads for use in original.users.get(load.result, ())]
    accesses = [use for step in steps for use in original.users.get(step.result, ())]
    addresses = (function.definitions.get(each.instruction.operands[-1].text) for each in remedy.accesses)
    return (
        all(each.opcode == "load" for each in loads)
        and all(each.opcode == "getelementptr" for each in steps)
        and all(each.opcode in ("load", "store") for each in accesses)
        and len(accesses) == len(remedy.accesses)
        and all(each and each.operands and each.operands[0].text == base.value for each in addresses)
    )


def reduces_as_declared(reduction: Reduction, declared: Node) -> bool:
    """A clause's operator works on the declared type, which a cast in the loop may not."""
    encoding = declared.fields.get("encoding", "").removeprefix("DW_ATE_")
    if reduction.is_float:
        return encoding == "float"
    return "signed" in encoding and reduction.is_unsigned in (None, "unsigned" in encoding)


def has_trivial_copies(declared: Node) -> bool:
    return "NonTrivial" not in declared.fields.get("flags", "")


def _target(remedy: Remedy, loop: IrLoop, context: Context) -> list[str] | None:
    """The tokens, such as those of `sum` or `c[i][j]`, if every access is written so in the loop's text."""
    places = {each: loop.function.location(each.instruction) for each in remedy.accesses}
    known = {each: place for each, place in places.items() if place and not place.inlined_at}
    files = {each.file for each in known.values()}
    if len(loop.span) < 2 or len(known) < len(places) or files != {loop.id.file}:
        return None
    lines = context.source_lines(loop.id.file)
    stores = {place for each, place in known.items() if each.is_write}
    target, *others = (assigned_target(lines, place) for place in stores)
    if target is None or any(other != target for other in others):
        return None
    reads = (tokens_of(text_between(lines, place, place.line)) for place in set(known.values()) - stores)
    return target if all(each[: len(target)] == target for each in reads) else None


def _is_dereference(target: list[str]) -> bool:
    return len(target) == 2 and target[0] == "*"


def _spelling(target: list[str]) -> str:
    return f"{target[1]}[0:1]" if _is_dereference(target) else "".join(target)


def _can_be_reduced(target: list[str], remedy: Remedy, use: MemoryUse, context: Context) -> bool:
    """Inside the loop, OpenMP points an array's name at the thread's copy of the one element.

    So no other element may be used. And it reads the element even if the loop would not have.
    """
    loop, pointer = use.tester.evolution.loop, remedy.accesses[0].pointer
    names, debug = context.names(loop.function), loop.function.module.debug
    root_place = int(_is_dereference(target))
    root, *subscripts = target[root_place:]
    changing = {debug.node(each.variable).text("name") for each in loop.bindings() if is_own(each, debug)}
    is_fixed_name = _IDENTIFIER.fullmatch(root) and changing.isdisjoint(target)
    if not is_fixed_name or _is_static_inside(pointer.base.value, loop):
        return False
    if len(target) == 1:
        return root in (names.of_base(pointer.base), names.of_pointer(pointer))
    if subscripts and (subscripts[0] != "[" or subscripts[-1] != "]" or {".", "->", "("} & set(subscripts)):
        return False
    text = tokens_of(text_between(context.source_lines(loop.id.file), loop.span[0], loop.span[1].line))
    mentions = (
        text[place - root_place :][: len(target)] for place, token in enumerate(text) if token == root
    )
    return (
        # An array, or a pointer in a register: not a vector, and not a table of rows.
        pointer.base.slot is None
        and names.of_base(pointer.base) == root
        and all(each == target for each in mentions)
        and all(each in remedy.accesses for each in use.accesses if each.pointer.base is pointer.base)
        and any(loop.runs_every_iteration(each.block) for each in remedy.accesses)
    )


def _is_static_inside(symbol: str, loop: IrLoop) -> bool:
    module = loop.function.module
    variable = module.global_variable(symbol)
    if variable is None or module.debug.file(variable.declaration) != loop.id.file:
        return False
    return loop.id.line <= variable.declaration.number("line") <= loop.span[1].line


def _is_reached_by_name(remedy: Remedy, loop: IrLoop, written: WrittenLoop, context: Context) -> bool:
    function, value = loop.function, remedy.accesses[0].pointer.base.value
    debug = function.module.debug
    if variable := function.module.global_variable(value):
        fields = variable.declaration.fields
        is_unqualified = debug.node(fields.get("scope")).kind in ("DICompileUnit", "DIFile", "DISubprogram")
        is_plain = has_trivial_copies(debug.plain_type(variable.declaration, "type"))
        can_be_named = is_unqualified and is_plain and "declaration" not in fields
        if not can_be_named or len(loop.span) < 2 or _is_static_inside(value, loop):
            return False
        uses = address_uses(written.loop.function, value)
        inside = [(each, is_kept) for each, is_kept in uses if each.block in written.loop.blocks]
        if any(effect_of(each, function.module) is Effect.DEFINED for each, _ in inside):
            # It is lent to callees, which is as good as its name unless there is some other way to it.
            callees = context.summaries.reach(context.views.plain.functions[function.symbol])
            return not any(is_kept for _, is_kept in uses) and all(
                value not in each.users for each in callees
            )
        return len(inside) == len(remedy.accesses) and not any(is_kept for _, is_kept in inside)
    named = _named_use(value, loop, written)
    if named is None or named.has_other_names:
        return False
    return has_trivial_copies(type_of(named.binding, written.loop.function.module.debug))


def _named_use(value: str, loop: IrLoop, written: WrittenLoop) -> NamedUse | None:
    debug = loop.function.module.debug
    for binding in loop.function.bindings():
        is_its_declaration = binding.is_address and binding.value == value and not binding.expression
        if is_its_declaration and is_own(binding, debug):
            return written.named.get(variable_of(binding, debug))
    return None

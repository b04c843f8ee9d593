"""Clauses that may remove the dependences that are left. Some need only a trace to be right."""

from collections.abc import Iterator

from runshape.loops.context import Context
from runshape.loops.fortran.facts import facts_of
from runshape.loops.memory.accesses import Access
from runshape.loops.memory.certainty import lent_variables
from runshape.loops.memory.dependences import Carried, MemoryUse, Remedy
from runshape.loops.memory.liveness import is_reentered
from runshape.loops.memory.privatization import is_variable, size_of
from runshape.loops.memory.remedies import SMALL_COPY_BYTES, reduction_of
from runshape.loops.parallel.assumptions import remedy_assumptions
from runshape.loops.parallel.copies import copy_obstacles, stack_assumptions
from runshape.loops.parallel.memory_clauses import memory_clause, section_of
from runshape.loops.parallel.variables import WrittenLoop
from runshape.loops.parallel.wording import SETTLED
from runshape.loops.result.loops import Option
from runshape.loops.scalar.names import line_of
from runshape.loops.scalar.symbolic import Base

_CHEAP_COPY_BYTES = 2048
_ADVICE = {
    "reduction": "a reduction over `{}`, or over a section of it, may remove that",
    "linear": "`linear({})`, or a local counter, may remove that",
    "private": "a private `{}` may remove that",
}


def add_array_reductions(use: MemoryUse, written: WrittenLoop | None, context: Context) -> None:
    """Where a trace may show no dependence, a large array does better without the copies."""
    for (kind, base), carried in _possible(use).items():
        size_bytes = size_of(base.value, use.tester.evolution.function)
        is_cheap = size_bytes is not None and size_bytes <= _CHEAP_COPY_BYTES
        is_needed = kind == "reduction" and (is_cheap or any(each.is_certain for each in carried))
        if is_needed and (remedy := _array_reduction(base, use, written, context)):
            for each in carried:
                each.remedy, each.possible_clause = remedy, None


def advice_for(carried: Carried, context: Context, use: MemoryUse) -> str:
    name = context.names(use.tester.evolution.function).of_owner(carried.source.pointer)
    return _ADVICE[carried.possible_clause].format(name) if carried.possible_clause else ""


def options_of(
    use: MemoryUse, written: WrittenLoop | None, context: Context, *, with_clauses: bool
) -> Iterator[Option]:
    function = use.tester.evolution.function
    names = context.names(function)
    for (kind, base), carried in _possible(use).items():
        name, *others = dict.fromkeys(names.of_owner(each.source.pointer) for each in carried)
        group = [access for each in carried for access in (each.source, each.sink)]
        is_partial = any(
            base in (each.source.pointer.base, each.sink.pointer.base)
            for each in use.carried
            if not (each.remedy or each.possible_clause)
        )
        option = Option(kind, name, _lines(group, use), _ADVICE[kind].format(name), is_partial=is_partial)
        is_unique = with_clauses and [names.of_base(each) for each in use.objects].count(name) == 1
        remedy = _remedy(kind, base, use, written, context) if is_unique else None
        if remedy and not any(copy_obstacles(remedy, use, context)):
            clause, change = memory_clause(remedy, use, written, context)
            assumptions = [
                *remedy_assumptions(remedy, clause, use),
                *stack_assumptions([clause], use, None, context),
            ]
            option = option if change else option._replace(clause=clause, assumptions=tuple(assumptions))
        yield option
        yield from (Option(kind, each, option.lines, _ADVICE[kind].format(each)) for each in others)
    for value in lent_variables(use):
        name = names.of_base(Base(value, frozenset()))
        group = [each for each in use.accesses if each.pointer.base.value == value]
        yield Option("private", name, (0, *_lines(group, use)), f"a clause on `{name}` may remove that")


def settled_lines(use: MemoryUse, context: Context) -> Option:
    """The lines on which the pragma leaves no dependence, whatever is assumed. 0 stands for the callees.

    A traced build does not inline across files, so it sees variables that are in registers here.
    """
    loop = use.tester.evolution.loop
    doubted = [access for each in use.carried if not each.remedy for access in (each.source, each.sink)]
    remedied = {access for each in {each.remedy for each in use.carried} if each for access in each.accesses}
    doubted += [each for group in use.entangled for each in group - remedied]
    # Fortran lets only pointers overlap.
    is_apart = loop.function.module.debug.is_fortran and not facts_of(loop)[1].pointers
    apart = [
        each for one, group in use.premises.items() if is_apart and one.kind == "no-overlap" for each in group
    ]
    doubted += [
        each
        for one, group in use.premises.items()
        if not is_apart or one.kind != "no-overlap"
        for each in group
    ]
    plain = context.counterpart(loop, context.views.plain.functions.get(loop.function.symbol))
    lines, calling = set(), set()
    for each in plain.instructions() if plain else ():
        assert plain
        lines.add(line := line_of(each, plain.function))
        calling |= {line} if context.views.call_graph.target(each) else set()
    lines -= {0, *_lines(doubted, use)}
    lines = lines | {0} if calling <= lines else lines
    return Option(SETTLED, "", tuple(sorted(lines - set(filter(None, _lines(apart, use))))), "")


def _possible(use: MemoryUse) -> dict[tuple[str, Base], list[Carried]]:
    groups: dict[tuple[str, Base], list[Carried]] = {}
    for each in use.carried:
        if each.possible_clause:
            groups.setdefault((each.possible_clause, each.source.pointer.base), []).append(each)
    return groups


def _lines(accesses: list[Access], use: MemoryUse) -> tuple[int, ...]:
    return tuple(sorted({line_of(each.instruction, use.tester.evolution.function) for each in accesses}))


def _remedy(
    kind: str, base: Base, use: MemoryUse, written: WrittenLoop | None, context: Context
) -> Remedy | None:
    """One that is right if a run shows no iteration reading what another has written, or for any run."""
    if kind == "reduction":
        return _array_reduction(base, use, written, context)
    loop, group = use.tester.evolution.loop, use.objects[base]
    if kind != "private" or not is_variable(base.value, loop.function):
        return None
    if is_reentered(loop, base) or not context.liveness.is_dead_after(base, use):
        return None
    return Remedy("private" if context.liveness.is_unset_before(base, loop) else "firstprivate", tuple(group))


def _array_reduction(
    base: Base, use: MemoryUse, written: WrittenLoop | None, context: Context
) -> Remedy | None:
    function, group = use.tester.evolution.function, use.objects[base]
    if is_variable(base.value, function):
        size_bytes = size_of(base.value, function)
        section = range(size_bytes) if size_bytes else None
    else:
        section = section_of(group, use)
    if not section or len(section) > SMALL_COPY_BYTES or not (reduction := reduction_of(group, use)):
        return None
    remedy = Remedy("reduction", tuple(group), reduction, section=section)
    return None if memory_clause(remedy, use, written, context)[1] else remedy

"""What a verdict rests on, in words."""

from collections.abc import Iterator

from runshape.base.wording import listed
from runshape.loops.context import Context
from runshape.loops.ir.library import Effect, effect_of
from runshape.loops.memory.dependences import MemoryUse
from runshape.loops.parallel.scalars import Scalar
from runshape.loops.parallel.wording import quoted
from runshape.loops.result.loops import Assumption
from runshape.loops.scalar.names import line_of
from runshape.loops.scalar.symbolic import Base

_TEXTS = {
    "separate-rows": "the pointers in {} lead to separate memory",
    "in-bounds": "each subscript of {} stays within its dimension",
    "row-length": "what is added to a multiple of {0} in a subscript is less than {0}",
}


def assumptions_of(
    use: MemoryUse, scalars: list[Scalar], aborts: list[int], context: Context
) -> Iterator[Assumption]:
    evolution = use.tester.evolution
    function, loop = evolution.function, evolution.loop
    yield from _premises(use, context)
    if evolution.may_wrap:
        yield Assumption("no-wrap", "32-bit counters and subscripts stay below 2^31 and do not wrap around")
    reductions = [each.reduction for each in scalars] + [
        each.remedy.reduction for each in use.carried if each.remedy
    ]
    operators = {reduction.operator for reduction in reductions if reduction and reduction.is_float}
    if operators & {"+", "*"}:
        yield Assumption("reordering", "the floating-point reduction may round differently in another order")
    if operators & {"min", "max"}:
        yield Assumption("reordering", "the values of the floating-point minimum or maximum are finite")
    if aborts:
        text = f"it does not end the program at line {listed([str(line) for line in aborts], 'or')}"
        yield Assumption("no-abort", text, lines=tuple(aborts))
    if math := [each for each in loop.instructions() if effect_of(each, function.module) is Effect.MATH]:
        names = sorted(set(map(context.callee_name, math)))
        lines = tuple(sorted({line_of(each, function) for each in math}))
        text = f"nothing reads the errno that {quoted(names, 'or')} may set"
        yield Assumption("errno", text, tuple(names), lines)
    if context.is_optimized:
        text = "the loop is meant as the optimiser left it, which may not be as written"
        yield Assumption("optimized", text)


def _premises(use: MemoryUse, context: Context) -> Iterator[Assumption]:
    function = use.tester.evolution.function
    names = context.names(function)
    written = {each.pointer.base for each in use.accesses if each.is_write}
    groups: dict[tuple[str, str], tuple[set[str], set[int]]] = {}
    for premise, accesses in use.premises.items():
        subjects = sorted(premise.subjects, key=lambda each: each not in written)
        first, *rest = (
            names.of_base(each) if isinstance(each, Base) else names.of_symbol(each) for each in subjects
        )
        others, lines = groups.setdefault((premise.kind, first), (set(), set()))
        others.update(rest)
        lines.update(line_of(each.instruction, function) for each in accesses)
    for (kind, name), (others, lines) in groups.items():
        if kind != "no-overlap":
            text = _TEXTS[kind].format(f"`{name}`")
        else:
            targets = [
                f"`{each}`" if each != name else f"the other pointers in `{each}`" for each in sorted(others)
            ]
            text = f"`{name}` does not overlap {listed(targets, 'or')}"
        yield Assumption(kind, text, (name, *sorted(others)), tuple(sorted(lines)))

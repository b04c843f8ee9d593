"""What a verdict rests on, in words."""

from collections.abc import Iterator

from runshape.base.wording import listed
from runshape.loops.context import Context
from runshape.loops.ir.instructions import Instruction
from runshape.loops.ir.layout import integer_bits
from runshape.loops.ir.library import Effect, effect_of
from runshape.loops.ir.module import Function
from runshape.loops.memory.dependences import MemoryUse, Remedy
from runshape.loops.memory.privatization import is_variable
from runshape.loops.memory.solver import is_satisfiable
from runshape.loops.parallel.scalars import Scalar
from runshape.loops.parallel.wording import quoted
from runshape.loops.result.loops import Assumption, Clause
from runshape.loops.scalar.names import line_of, type_of
from runshape.loops.scalar.reductions import Reduction
from runshape.loops.scalar.relations import predicate_of
from runshape.loops.scalar.symbolic import TRUE, Base, Polynomial, all_of, at_least

_TEXTS = {
    "separate-rows": "the pointers in {} lead to separate memory",
    "in-bounds": "each subscript of {} stays within its dimension",
    "row-length": "what is added to a multiple of {0} in a subscript varies by less than {0}",
}
_MARGIN = 1 << 10
"""No bound is taken to be this near to the limits of its type."""


def assumptions_of(
    use: MemoryUse, scalars: list[Scalar], aborts: list[int], context: Context
) -> Iterator[Assumption]:
    evolution = use.tester.evolution
    function, loop = evolution.function, evolution.loop
    yield from _premises(use, context)
    if evolution.may_wrap:
        yield Assumption("no-wrap", "32-bit counters and subscripts stay below 2^31 and do not wrap around")
    for scalar in scalars:
        yield from _reordering(scalar.reduction)
    if aborts:
        text = f"it does not end the program at line {listed([str(line) for line in aborts], 'or')}"
        yield Assumption("no-abort", text, lines=tuple(aborts))
    if math := [each for each in loop.calls if _may_set_errno(each, function, context)]:
        names = sorted(set(map(context.callee_name, math)))
        lines = tuple(sorted({line_of(each, function) for each in math}))
        text = f"nothing reads the errno that {quoted(names, 'or')} may set"
        yield Assumption("errno", text, tuple(names), lines)
    if context.is_optimized:
        text = "the loop is meant as the optimiser left it, which may not be as written"
        yield Assumption("optimized", text)


def remedy_assumptions(remedy: Remedy, clause: Clause | None, use: MemoryUse) -> Iterator[Assumption]:
    """`clause` is None if a rewrite takes its place."""
    yield from _reordering(remedy.reduction)
    is_whole = is_variable(remedy.accesses[0].pointer.base.value, use.tester.evolution.function)
    if clause and "[" in clause.variable and not is_whole and (remedy.section or may_not_run(use)):
        text = f"all of `{clause.variable}` exists, even in a run whose iterations would not touch it"
        yield Assumption("section", text, (clause.variable,))


def may_not_run(use: MemoryUse) -> bool:
    loop, guards = use.tester.evolution.loop, use.tester.guards
    test, outside = guards.test(loop), guards.guard(loop.header).formula
    return test is None or is_satisfiable(all_of(outside, at_least(-test.start, 1)))


def range_assumption(counter: Scalar, use: MemoryUse) -> tuple[Assumption, bool] | None:
    """OpenMP works out the number of iterations in the counter's type. With whether that is sure to fail."""
    evolution = use.tester.evolution
    loop, test, name = evolution.loop, use.tester.guards.test(evolution.loop), counter.name
    bits = integer_bits(counter.phi.parts.type)
    if not (test and bits and counter.binding and counter.step):
        return None
    declared = type_of(counter.binding, evolution.function.module.debug)
    is_unsigned = "unsigned" in declared.fields.get("encoding", "")
    predicate = predicate_of(test.comparison.parts.flags)
    first, stride = evolution.integer(loop.incoming(counter.phi, from_inside=False)[0]), counter.step.constant
    span = test.start + 1
    low, high = (first, first + span) if (stride or 1) > 0 else (first - span, first)
    outside = use.tester.guards.guard(loop.header).formula
    is_converted = predicate not in ("eq", "ne") and is_unsigned != predicate.startswith("u")
    if is_converted and any(is_satisfiable(all_of(outside, at_least(-each, 1))) for each in (low, high)):
        # The loop compares in another type than OpenMP does.
        return Assumption("range", f"the start and the bound of `{name}` are not negative", (name,)), False
    most = (1 << (bits - 1)) - 1
    overflows = at_least(span + abs(stride), most + 1) if stride else TRUE
    is_usual = all_of(at_least(low, _MARGIN - most), at_least(Polynomial.of(most - _MARGIN), high))
    is_sure = stride is not None and overflows == TRUE
    if is_unsigned or not (is_sure or is_satisfiable(all_of(outside, overflows, is_usual))):
        return None
    text = f"end - start, with one step more, fits the type of `{name}`"
    return Assumption("range", text, (name,)), is_sure


def _reordering(reduction: Reduction | None) -> Iterator[Assumption]:
    if reduction and reduction.is_float and reduction.operator in ("+", "*"):
        yield Assumption("reordering", "the floating-point reduction may round differently in another order")
    if reduction and reduction.is_float and reduction.operator in ("min", "max"):
        yield Assumption("reordering", "the values of the floating-point minimum or maximum are finite")


def _may_set_errno(call: Instruction, function: Function, context: Context) -> bool:
    effect = effect_of(call, function.module)
    if effect is Effect.DEFINED and (target := context.views.call_graph.target(call)):
        return context.summaries.calls_math(target)
    return effect is Effect.MATH or (effect is Effect.OUTPUTS and call.callee != "@rand_r")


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

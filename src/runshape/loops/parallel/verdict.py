"""Whether a loop can run on several threads, and in SIMD lanes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from runshape.base.wording import plural
from runshape.loops.context import Context
from runshape.loops.ir.nests import IrLoop
from runshape.loops.memory.certainty import find_possible_clauses
from runshape.loops.memory.dependences import Carried, MemoryUse, find_carried, settle_accesses
from runshape.loops.memory.privatization import can_precede
from runshape.loops.memory.remedies import find_remedies
from runshape.loops.memory.solver import TooHardError, limited_work
from runshape.loops.parallel.assumptions import assumptions_of, range_assumption
from runshape.loops.parallel.clauses import ClauseFinder, Sharing
from runshape.loops.parallel.control import aborting_exits, exit_obstacles, instruction_obstacles
from runshape.loops.parallel.copies import alloca_obstacles, stack_assumptions
from runshape.loops.parallel.options import add_array_reductions, advice_for, options_of, settled_lines
from runshape.loops.parallel.pragma import form_changes, pragma_text
from runshape.loops.parallel.scalars import Scalar, classify_scalars
from runshape.loops.parallel.variables import WrittenLoop
from runshape.loops.parallel.wording import ACCESS_VERBS
from runshape.loops.result.loops import Dependence, Obstacle, Option, Parallel
from runshape.loops.scalar.names import line_of

MAX_INSTRUCTIONS = 30_000


@dataclass
class Judgement:
    parallel: Parallel
    dependences: tuple[Dependence, ...] = ()
    use: MemoryUse | None = None
    """None if the loop was not analysed."""
    scalars: tuple[Scalar, ...] = ()


def judge(loop: IrLoop, context: Context) -> Judgement:
    """`loop` is in the inlined view."""
    function = loop.function
    if loop.is_irreducible or any(set(edge) <= loop.blocks for edge in function.graph.irreducible_edges):
        text = "a `goto` or `case` jumps into the middle of it, or of a loop inside it"
        return _unanalysed(Obstacle("irreducible", text, certain=False), loop, context)
    try:
        size = sum(len(function.blocks[block].instructions) for block in loop.blocks)
        if size > MAX_INSTRUCTIONS:
            raise TooHardError(f"it has {size:,} instructions")
        with limited_work():
            return _analyse(loop, context)
    except TooHardError as error:
        return _unanalysed(
            Obstacle("too-hard", f"the analysis gave up: {error}", certain=False), loop, context
        )


def _verdict(obstacles: Sequence[Obstacle]) -> str:
    if any(each.certain for each in obstacles):
        return "no"
    return "unknown" if obstacles else "proven"


def _unanalysed(reason: Obstacle, loop: IrLoop, context: Context) -> Judgement:
    return Judgement(
        Parallel("unknown", obstacles=_distinct([reason, *instruction_obstacles(loop, context)]))
    )


def _analyse(loop: IrLoop, context: Context) -> Judgement:
    aborts = aborting_exits(loop)
    original = context.views.written.functions.get(loop.function.symbol)
    counterpart = None if context.is_optimized else context.counterpart(loop, original)
    written = WrittenLoop(counterpart) if counterpart else None
    use = settle_accesses(loop, context.innermost(loop.function), set(aborts), context.origins)
    has_trusted_loads = bool(use.tester.evolution.trusted_loads)
    find_carried(use)
    obstacles = list(instruction_obstacles(loop, context, use))
    is_vague = use.iterations.is_vague
    # A call may change what the subscripts were read from.
    if is_vague or (has_trusted_loads and any(each.kind in ("call", "assembly") for each in obstacles)):
        for carried in use.carried:
            carried.is_certain = False
    find_remedies(use, context.liveness)
    find_possible_clauses(use, context.liveness, context.names(loop.function))
    add_array_reductions(use, written, context)
    scalars = classify_scalars(use, context.names(loop.function), written)
    counter = _counter(scalars, use)
    sharing = ClauseFinder(use, written, context).find(scalars, counter)
    obstacles += [*exit_obstacles(loop, use), *_scalar_obstacles(scalars, loop), *sharing.obstacles]
    obstacles += [*_threadprivate_obstacles(use, context), *alloca_obstacles(use)]
    obstacles = [replace(each, certain=False) for each in obstacles] if is_vague else obstacles

    dependences = {each: _described(each, loop, context) for each in use.carried}
    remaining = [each for each in use.carried if not each.remedy]
    simd, lanes = _simd_verdict(loop, obstacles, remaining)
    if simd == "proven" and any(
        not group.isdisjoint(each.source for each in remaining) for group in use.entangled
    ):
        simd, lanes = "unknown", None
    obstacles += _dependence_obstacles({each: dependences[each] for each in remaining}, use, context)
    verdict = _verdict(obstacles)

    # A trace may clear these doubts, so the pragma is worked out for them too.
    may_be_parallel = verdict != "no" and all(each.kind in ("dependence", "call", "io") for each in obstacles)
    pragma = rewrite = None
    options = list(options_of(use, written, context, with_clauses=may_be_parallel)) if verdict != "no" else []
    if may_be_parallel:
        _add_pragma_assumptions(sharing, counter, use, written, context)
        pragma, rewrite = _pragma_or_rewrite(use, counter, sharing, context)
        options = [_if_it_fits(each, use, counter, context) for each in options]
    if context.views.is_linked and verdict != "no":
        options.append(settled_lines(use, context))
    assumptions = [*assumptions_of(use, scalars, sorted(set(aborts.values())), context), *sharing.assumptions]
    is_proven = verdict == "proven"
    parallel = Parallel(
        verdict,
        pragma=pragma if is_proven else None,
        rewrite=rewrite if is_proven else None,
        clauses=tuple(sharing.clauses) if verdict != "no" else (),
        assumptions=tuple(dict.fromkeys(assumptions)) if verdict != "no" or simd == "proven" else (),
        obstacles=_distinct(obstacles),
        simd=simd,
        simd_max_lanes=lanes,
        _pragma=pragma,
        _rewrite=rewrite,
        _options=tuple(options),
    )
    return Judgement(parallel, _merged(dependences.values()), use, tuple(scalars))


def _add_pragma_assumptions(
    sharing: Sharing, counter: Scalar | None, use: MemoryUse, written: WrittenLoop | None, context: Context
) -> None:
    sharing.assumptions += stack_assumptions(sharing.clauses, use, written, context)
    if counter and (found := range_assumption(counter, use)):
        assumption, is_false = found
        sharing.assumptions.append(assumption)
        if is_false:
            sharing.changes.append(f"give `{counter.name}` a wider type, as end - start does not fit its own")


def _pragma_or_rewrite(
    use: MemoryUse, counter: Scalar | None, sharing: Sharing, context: Context
) -> tuple[str | None, str | None]:
    pragma = pragma_text([each for each in sharing.clauses if each.variable not in sharing.replaced])
    changes = dict.fromkeys([*form_changes(use, counter, sharing.clauses, context), *sharing.changes])
    return (None, f"{'; '.join(changes)}; then: {pragma}") if changes else (pragma, None)


def _if_it_fits(option: Option, use: MemoryUse, counter: Scalar | None, context: Context) -> Option:
    """Without its clause, if that needs the loop's header to change."""
    if option.clause is None:
        return option
    without, along = (list(form_changes(use, counter, each, context)) for each in ([], [option.clause]))
    return option if without == along else option._replace(clause=None)


def _counter(scalars: list[Scalar], use: MemoryUse) -> Scalar | None:
    """The induction that the exit test looks at."""
    loop = use.tester.evolution.loop
    test = use.tester.guards.test(loop)
    inductions = {each.phi: each for each in scalars if each.kind == "induction"}
    pending = [test.comparison] if test else []
    for instruction in pending:
        if instruction in inductions:
            return inductions[instruction]
        inputs = (loop.function.definitions.get(each.text) for each in instruction.operands)
        pending += [each for each in inputs if each and each.block in loop.blocks and each not in pending]
    return None


def _scalar_obstacles(scalars: list[Scalar], loop: IrLoop) -> Iterator[Obstacle]:
    for scalar in scalars:
        name = scalar.name
        if scalar.kind == "sometimes-last":
            text = f"`{name}` keeps the value of the last iteration that sets it, and not all do"
            yield Obstacle("recurrence", text, certain=False, variable=name)
        elif scalar.reader:
            line = line_of(scalar.reader, loop.function) or loop.id.line
            is_certain = scalar.kind == "recurrence"
            verb = "uses" if is_certain else "may use"
            text = (
                f"line {line} {verb} the `{name}` of the iteration before, and it is no counter or reduction"
            )
            yield Obstacle("recurrence", text, is_certain, name, (line,))


def _threadprivate_obstacles(use: MemoryUse, context: Context) -> Iterator[Obstacle]:
    loop = use.tester.evolution.loop
    module = loop.function.module
    roots = {
        origin.root
        for base in {each.pointer.base for each in use.accesses}
        for origin in context.origins.of_name(loop.function, base.value)
    }
    for symbol in sorted(roots):
        if variable := module.global_variable(symbol):
            name = variable.declaration.text("name") or symbol[1:]
            if name in context.threadprivate or "thread_local" in variable.keywords:
                text = f"it uses `{name}`, of which each thread has its own"
                yield Obstacle("synchronization", text, certain=False, variable=name)


def _described(carried: Carried, loop: IrLoop, context: Context) -> Dependence:
    names, function = context.names(loop.function), loop.function
    variables = dict.fromkeys(names.of_pointer(each.pointer) for each in (carried.source, carried.sink))
    outer = "=" * (len(loop.nest) - 1)
    return Dependence(
        kind=carried.kind,
        variable=" or ".join(variables),
        source_line=line_of(carried.source.instruction, function),
        sink_line=line_of(carried.sink.instruction, function),
        certain=carried.is_certain,
        directions=tuple(outer + each for each in carried.directions),
        distance=carried.distance,
        removed_by=carried.remedy.kind if carried.remedy else None,
    )


def _merged(dependences: Iterable[Dependence]) -> tuple[Dependence, ...]:
    """One for each kind, variable and pair of lines."""
    groups: dict[Dependence, list[Dependence]] = {}
    for each in dependences:
        groups.setdefault(replace(each, directions=(), distance=None), []).append(each)
    merged = []
    for common, group in groups.items():
        directions = tuple(sorted({direction for each in group for direction in each.directions}))
        distance = group[0].distance if len({each.distance for each in group}) == 1 else None
        merged.append(replace(common, directions=directions, distance=distance))
    merged.sort(key=lambda each: (not each.certain, each.kind, each.source_line, each.sink_line))
    return tuple(merged)


def _dependence_obstacles(
    dependences: dict[Carried, Dependence], use: MemoryUse, context: Context
) -> Iterator[Obstacle]:
    """One for each variable, in the words of a dependence that no clause may remove if there is one."""
    by_advice: dict[str, list[Dependence]] = {"": []}
    for carried, described in dependences.items():
        by_advice.setdefault(advice_for(carried, context, use), []).append(described)
    groups: dict[frozenset[str], list[tuple[Dependence, str]]] = {}
    for advice, group in by_advice.items():
        for each in _merged(group):
            groups.setdefault(frozenset(each.variable.split(" or ")), []).append((each, advice))
    for (first, advice), *others in groups.values():
        more = f", with {len(others):,} more like it" if others else ""
        text = _in_words(first) + more + (f"; {advice}" if advice else "")
        lines = (first.source_line, first.sink_line)
        yield Obstacle("dependence", text, first.certain and not advice, first.variable, lines)


def _in_words(dependence: Dependence) -> str:
    first, second = ACCESS_VERBS[dependence.kind]
    distance = dependence.distance
    when = f"{plural(distance, 'iteration')} later" if distance else "in a later iteration"
    name = dependence.variable.replace(" or ", "` or `")
    return (
        f"`{name}` is {first} at line {dependence.source_line} and {'' if dependence.certain else 'may be '}"
        f"{second} at line {dependence.sink_line}, {when} ({dependence.kind})"
    )


def _simd_verdict(loop: IrLoop, obstacles: list[Obstacle], carried: list[Carried]) -> tuple[str, int | None]:
    """Lanes in lockstep keep a dependence whose source comes first in the body, or that spans them all."""
    backward = [each for each in carried if loop.children or not can_precede(each.source, each.sink, loop)]
    adjacent = [each for each in backward if each.least_distance == 1]
    needs_its_neighbour = not loop.children and any(each.is_certain for each in adjacent)
    if needs_its_neighbour or any(each.certain for each in obstacles):
        return "no", None
    if obstacles or adjacent:
        return "unknown", None
    return "proven", min((each.least_distance for each in backward), default=None)


def _distinct(obstacles: list[Obstacle]) -> tuple[Obstacle, ...]:
    """The certain ones first, and one for each function that is called."""
    kept: dict[tuple[str, str], Obstacle] = {}
    for each in sorted(obstacles, key=lambda each: not each.certain):
        subject = each.variable if each.kind in ("call", "io") and each.variable else each.text
        kept.setdefault((each.kind, subject), each)
    return tuple(kept.values())

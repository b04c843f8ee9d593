"""What a run adds to a static verdict. It can show a dependence, but never prove that there is none."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from runshape.loops.ir.library import Effect
from runshape.loops.parallel.wording import ACCESS_VERBS
from runshape.loops.result.loops import Assumption, Dependence, Loop, Obstacle, Parallel
from runshape.loops.tracing.sightings import (
    ObservedDependence,
    all_seen,
    are_alike,
    is_excused,
    mistakable,
    spot_of,
    why_removable,
    with_needed_clauses,
)
from runshape.loops.tracing.trace import FOLLOWED, GLOBAL, HAZARD, LoopRecord, Site

_ORDERED_CALLS = {
    Effect.INPUT_OUTPUT.name: "did input or output, whose order matters, with `{}`",
    Effect.HIDDEN_STATE.name: "called `{}`, which keeps a state from call to call,",
}
_UNSEEN_CALLS = {
    HAZARD: "used {}",
    Effect.ASSEMBLY.name: "ran {}",
    Effect.PER_THREAD.name: "used `{}`, which may differ between threads,",
    Effect.ABORTS.name: "ended the program with `{}`",
}
_HARMLESS_CALLS = (Effect.ALLOCATES.name, Effect.FREES.name, FOLLOWED)
_ABOUT_ADDRESSES = ("no-overlap", "separate-rows", "in-bounds", "row-length", "no-wrap")
_MAX_OBSTACLES = 12


def with_observations(loop: Loop, records: Sequence[LoopRecord], paths: Mapping[str, str]) -> Loop:
    parallel, seen = loop.parallel, all_seen(loop, records, paths)
    helped = with_needed_clauses(loop, seen)
    is_blind = any(each.effect == Effect.UNKNOWN.name for record in records for each in record.untraced_calls)
    unexcused = (each for each in seen if not is_excused(each, helped))
    left = {each: why_removable(each, loop, has_unseen_calls=is_blind) for each in unexcused}
    certain = [each for each, reason in left.items() if not reason]
    obstacles = [
        *_false_assumptions(parallel, certain),
        *map(_obstacle, certain[:_MAX_OBSTACLES]),
        *_ordered_calls(loop, records, paths),
    ]
    if obstacles:
        parallel = _refuted(parallel, obstacles)
    elif left and parallel.verdict != "no":
        parallel = _doubted(parallel, left)
    elif parallel.verdict == "unknown" and (helped.parallel._pragma or helped.parallel._rewrite):
        if reasons := list(_doubts(helped, seen, records, paths)):
            parallel = replace(parallel, obstacles=(*reasons[:_MAX_OBSTACLES], *parallel.obstacles))
        else:
            return replace(helped, parallel=_observed(helped.parallel))
    shown = (certain or list(left))[:_MAX_OBSTACLES]
    return replace(loop, parallel=parallel, dependences=_confirmed(loop.dependences, shown))


def unexcused_dependences(
    loop: Loop, records: Sequence[LoopRecord], paths: Mapping[str, str]
) -> list[ObservedDependence]:
    """Those that were seen, but for the ones that a clause of the loop's pragma makes harmless."""
    return [each for each in all_seen(loop, records, paths) if not is_excused(each, loop)]


def _doubted(parallel: Parallel, reasons: Mapping[ObservedDependence, str | None]) -> Parallel:
    """After dependences that a clause may remove."""
    firsts = {each.variables: each for each in reversed(list(reasons))}
    added = [replace(each, certain=False) for each in _false_assumptions(parallel, list(reasons))]
    for seen in list(reversed(firsts.values()))[:_MAX_OBSTACLES]:
        obstacle = _obstacle(seen)
        added.append(replace(obstacle, text=f"{obstacle.text}; {reasons[seen]}", certain=False))
    return replace(_refuted(parallel, added), verdict="unknown")


def _refuted(parallel: Parallel, obstacles: list[Obstacle]) -> Parallel:
    certain = [each for each in parallel.obstacles if each.certain]
    # What the source already showed for certain is not said again.
    known = {each.lines for each in certain}
    added = [each for each in dict.fromkeys(obstacles) if each.lines not in known]
    doubts = [each for each in parallel.obstacles if not each.certain and each.kind != "dependence"]
    is_as_analysed = parallel.verdict != "proven" and all(each.kind != "assumption" for each in obstacles)
    has_simd = parallel.simd == "proven" and is_as_analysed
    return Parallel(
        "no",
        assumptions=parallel.assumptions if has_simd else (),
        obstacles=(*certain, *added, *doubts),
        simd="unknown" if parallel.simd == "proven" and not has_simd else parallel.simd,
        simd_max_lanes=parallel.simd_max_lanes if has_simd else None,
    )


def _confirmed(static: Sequence[Dependence], seen: Sequence[ObservedDependence]) -> tuple[Dependence, ...]:
    """A dependence that was seen takes the place of a doubt about the same lines."""
    certain = {(each.kind, each.source_line, each.sink_line) for each in static if each.certain}
    added = {
        (each.kind, *each.lines): Dependence(
            each.kind, " or ".join(each.variables), *each.lines, certain=True
        )
        for each in seen
        if all(each.lines) and (each.kind, *each.lines) not in certain
    }
    kept = (each for each in static if (each.kind, each.source_line, each.sink_line) not in added)
    return (*added.values(), *kept)


def _obstacle(seen: ObservedDependence) -> Obstacle:
    first, second = ACCESS_VERBS[seen.kind]
    alias = f", as `{seen.variables[1]}`," if seen.variables[1:] else ""
    text = (
        f"in the traced run `{seen.variables[0]}` was {first} at {seen.source.text} and {second}{alias} "
        f"at {seen.sink.text} in a later iteration ({seen.kind})"
    )
    lines = tuple(filter(None, seen.lines))
    return Obstacle("dependence", text, certain=True, variable=seen.variables[0], lines=lines)


def _false_assumptions(parallel: Parallel, seen: Sequence[ObservedDependence]) -> Iterator[Obstacle]:
    for assumption in parallel.assumptions:
        for each in seen if assumption.kind in _ABOUT_ADDRESSES else ():
            is_about_it = assumption.kind != "no-overlap" or (
                all(any(are_alike(name, other) for other in assumption.variables) for name in each.variables)
                and (len(each.variables) == 2 or parallel.verdict == "proven")
            )
            is_only_way = assumption.kind == "no-overlap" or parallel.verdict == "proven"
            if is_about_it and is_only_way and set(each.lines) <= set(assumption.lines):
                text = f"the traced run broke the assumption that {assumption.text}"
                yield Obstacle("assumption", text, certain=True, variable=each.variables[0], lines=each.lines)
                break


def _ordered_calls(loop: Loop, records: Sequence[LoopRecord], paths: Mapping[str, str]) -> Iterator[Obstacle]:
    """Those that two iterations made, on the same stream if they take one."""
    if any(each.kind == "io" and each.certain for each in loop.parallel.obstacles):
        return
    calls = sorted({site for record in records for site in record.repeated_calls})
    for site in {each.name: each for each in calls if _is_ordered(each)}.values():
        spot = spot_of(site, loop, paths)
        text = f"in the traced run it {_ORDERED_CALLS[site.effect].format(site.name)} at {spot.text}"
        yield Obstacle("io", text, certain=True, variable=site.name, lines=(spot.line,) if spot.line else ())


def _is_ordered(call: Site) -> bool:
    return call.effect in _ORDERED_CALLS and (
        call.effect != Effect.INPUT_OUTPUT.name or GLOBAL in call.traits
    )


def _doubts(
    loop: Loop, seen: Sequence[ObservedDependence], records: Sequence[LoopRecord], paths: Mapping[str, str]
) -> Iterator[Obstacle]:
    """Why a run that showed no dependence does not make the loop `observed`."""
    reason = None
    if all(each.most_iterations < 2 for each in records):
        reason = "the traced run never took it through two iterations"
    elif any(each.is_too_deep for each in records):
        reason = "it ran inside more than 30 other loops, where a trace may miss a dependence"
    elif doubted := mistakable(loop, seen):
        reason = f"the trace cannot tell `{doubted}` from a clause's variable: give each a line of its own"
    elif _has_calls(loop.parallel) and any(each.may_hide_hazards for each in records):
        reason = "its trace is from an older build, which does not show all that calls do: build it again"
    if reason:
        yield Obstacle("trace", reason, certain=False)
    calls = sorted({site for record in records for site in record.untraced_calls})
    for site in {each.name: each for each in calls if each.effect not in _HARMLESS_CALLS}.values():
        spot = spot_of(site, loop, paths)
        callee = site.name if " " in site.name and "operator" not in site.name else f"`{site.name}`"
        unseen = f"called {callee}, whose effects the tracer cannot see,"
        what = _UNSEEN_CALLS[site.effect].format(site.name) if site.effect in _UNSEEN_CALLS else unseen
        text = f"in the traced run it {what} at {spot.text}"
        yield Obstacle(
            "trace", text, certain=False, variable=site.name, lines=(spot.line,) if spot.line else ()
        )


def _has_calls(parallel: Parallel) -> bool:
    return any(each.kind == "call" for each in parallel.obstacles)


def _observed(parallel: Parallel) -> Parallel:
    added = [Assumption("input", "other inputs, like the traced one, bring no dependence between iterations")]
    if _has_calls(parallel):
        added.append(Assumption("errno", "nothing reads an errno that its callees may set"))
    return replace(
        parallel,
        verdict="observed",
        pragma=parallel._pragma,
        rewrite=parallel._rewrite,
        assumptions=(*added, *parallel.assumptions),
        obstacles=(),
    )

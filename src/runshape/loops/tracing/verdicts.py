"""What a run adds to a static verdict. It can show a dependence, but never prove that there is none."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from runshape.loops.ir.library import Effect
from runshape.loops.parallel.wording import ACCESS_VERBS, quoted
from runshape.loops.result.loops import Assumption, Dependence, Loop, Obstacle, Parallel
from runshape.loops.tracing.trace import DEPENDENCE_KINDS, LoopRecord, Place, Site

_ORDERED_CALLS = {
    Effect.INPUT_OUTPUT.name: "did input or output, whose order matters, with `{}`",
    Effect.HIDDEN_STATE.name: "called `{}`, which keeps a state from call to call,",
}
_UNDERSTOOD_CALLS = (Effect.ALLOCATES.name, Effect.FREES.name, Effect.ABORTS.name)
_ABOUT_ADDRESSES = ("no-overlap", "separate-rows", "in-bounds", "row-length", "no-wrap")
_MAX_OBSTACLES = 12


class Spot(NamedTuple):
    """An access or call, seen from a loop."""

    line: int
    """In the loop's text: for inlined code, that of the call. 0 in a function that was not inlined."""
    text: str
    name: str


class ObservedDependence(NamedTuple):
    """A dependence that the run showed."""

    kind: str
    source: Spot
    sink: Spot

    @property
    def lines(self) -> tuple[int, int]:
        return self.source.line, self.sink.line

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.source.name, self.sink.name)))


def with_observations(loop: Loop, records: Sequence[LoopRecord], paths: Mapping[str, str]) -> Loop:
    parallel = loop.parallel
    seen = unexcused_dependences(loop, records, paths)
    calls = sorted({site for record in records for site in record.untraced_calls})
    obstacles = [
        *_false_assumptions(parallel, seen),
        *map(_obstacle, seen[:_MAX_OBSTACLES]),
        *_ordered_calls(loop, calls, paths, records),
    ]
    if obstacles:
        parallel = _refuted(parallel, obstacles)
    elif parallel.verdict == "unknown" and (parallel._pragma or parallel._rewrite):
        parallel = _without_doubts(loop, records, calls, paths)
    return replace(loop, parallel=parallel, dependences=_confirmed(loop.dependences, seen[:_MAX_OBSTACLES]))


def unexcused_dependences(
    loop: Loop, records: Sequence[LoopRecord], paths: Mapping[str, str]
) -> list[ObservedDependence]:
    """Those that were seen, but for the ones that a clause of the loop's pragma makes harmless."""
    seen = [each for each in _all_seen(records, loop, paths) if not _is_excused(each, loop)]
    return sorted(seen, key=lambda each: (DEPENDENCE_KINDS.index(each.kind), 0 in each.lines, each))


def _all_seen(records: Sequence[LoopRecord], loop: Loop, paths: Mapping[str, str]) -> set[ObservedDependence]:
    return {
        ObservedDependence(kind, spot_of(source, loop, paths), spot_of(sink, loop, paths))
        for record in records
        for kind, source, sink in record.dependences
    }


def _mistakable(loop: Loop, seen: set[ObservedDependence]) -> str | None:
    """A variable with an uncertain dependence, if the run showed one under a like name on the same lines."""
    for doubt in loop.dependences:
        for each in () if doubt.removed_by else seen:
            is_there = each.lines == (doubt.source_line, doubt.sink_line)
            if is_there and any(_are_alike(name, doubt.variable) for name in each.variables):
                return doubt.variable
    return None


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


def _is_excused(seen: ObservedDependence, loop: Loop) -> bool:
    """Whether a clause of the loop's pragma makes it harmless."""
    remedies = [
        *((each.kind, each.variable, set(each.lines)) for each in loop.parallel.clauses if each.in_memory),
        *(
            (each.removed_by, each.variable, {each.source_line, each.sink_line})
            for each in loop.dependences
            if each.removed_by
        ),
    ]
    # A line may hold the clause's variable and others too. Names are read off the IR in two ways, so only one
    # that the analysis knows as another variable's counts against the clause.
    others = [
        name for each in loop.dependences if not each.removed_by for name in each.variable.split(" or ")
    ]
    others += [name for each in loop.parallel.assumptions for name in each.variables]
    of_others = [name for name in seen.variables if any(_are_alike(name, each) for each in others)]
    return any(
        covered.issuperset(seen.lines)
        and (kind == "reduction" or seen.kind != "RAW")
        and all(_are_alike(name, variable) for name in of_others)
        for kind, variable, covered in remedies
    )


def _are_alike(one: str, other: str) -> bool:
    """As `mesh.x` is like `mesh->x[i]` and `x`, and unlike `mesh.y`."""
    first, second = (set(re.findall(r"[^\W\d]\w*", each)) for each in (one, other))
    return first <= second or second <= first


def spot_of(site: Site, loop: Loop, paths: Mapping[str, str]) -> Spot:
    places = [Place(paths.get(file, file), line) for file, line in site.places]
    if not places:
        return Spot(0, "an unknown line", site.name)
    in_file = [level for level, each in enumerate(places) if each.file == loop.file]
    inside = [level for level in in_file if loop.line <= places[level].line <= loop.end_line]
    level = inside[-1] if inside else next(iter(in_file), len(places) - 1)
    file, line = places[level]
    text = f"line {line}" if file == loop.file else f"{PurePath(file).name}:{line}"
    return Spot(line if inside else 0, text, site.names[min(level, len(site.names) - 1)])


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
                all(any(_are_alike(name, other) for other in assumption.variables) for name in each.variables)
                and (len(each.variables) == 2 or parallel.verdict == "proven")
            )
            is_only_way = assumption.kind == "no-overlap" or parallel.verdict == "proven"
            if is_about_it and is_only_way and set(each.lines) <= set(assumption.lines):
                text = f"the traced run broke the assumption that {assumption.text}"
                yield Obstacle("assumption", text, certain=True, variable=each.variables[0], lines=each.lines)
                break


def _ordered_calls(
    loop: Loop, calls: Sequence[Site], paths: Mapping[str, str], records: Sequence[LoopRecord]
) -> Iterator[Obstacle]:
    is_known = any(each.kind == "io" for each in loop.parallel.obstacles)
    if is_known or all(each.most_iterations < 2 for each in records):
        return
    for site in {each.name: each for each in calls if each.effect in _ORDERED_CALLS}.values():
        spot = spot_of(site, loop, paths)
        text = f"in the traced run it {_ORDERED_CALLS[site.effect].format(site.name)} at {spot.text}"
        yield Obstacle("io", text, certain=True, variable=site.name, lines=(spot.line,) if spot.line else ())


def _without_doubts(
    loop: Loop, records: Sequence[LoopRecord], calls: Sequence[Site], paths: Mapping[str, str]
) -> Parallel:
    parallel, reason = loop.parallel, None
    per_thread = {
        each.name for each in calls if each.effect in (Effect.PER_THREAD.name, Effect.ASSEMBLY.name)
    }
    if all(each.most_iterations < 2 for each in records):
        reason = "the traced run never took it through two iterations"
    elif any(each.is_too_deep for each in records):
        reason = "it ran inside more than 30 other loops, where a trace may miss a dependence"
    elif doubted := _mistakable(loop, _all_seen(records, loop, paths)):
        reason = f"the trace cannot tell `{doubted}` from a clause's variable: give each a line of its own"
    elif per_thread:
        reason = f"in the traced run it used {quoted(sorted(per_thread))}, which may differ between threads"
    if reason:
        return replace(parallel, obstacles=(*parallel.obstacles, Obstacle("trace", reason, certain=False)))
    added = [Assumption("input", "other inputs, like the traced one, bring no dependence between iterations")]
    if names := sorted({each.name for each in calls if each.effect not in _UNDERSTOOD_CALLS}):
        text = f"the untraced code of {quoted(names)} carries nothing from one iteration to another"
        added.append(Assumption("untraced", text, tuple(names)))
    return replace(
        parallel,
        verdict="observed",
        pragma=parallel._pragma,
        rewrite=parallel._rewrite,
        assumptions=(*added, *parallel.assumptions),
        obstacles=(),
    )

"""The dependences that a run showed, as a loop sees them, and the clauses that do or may remove each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from runshape.loops.parallel.wording import SETTLED, clause_texts
from runshape.loops.result.loops import Assumption, Loop, Option
from runshape.loops.tracing.trace import (
    ATOMIC,
    DEPENDENCE_KINDS,
    FOLD,
    GLOBAL,
    PER_THREAD,
    LoopRecord,
    Place,
    Site,
)


class Spot(NamedTuple):
    """An access or call, seen from a loop."""

    line: int
    """In the loop's text: for inlined code, that of the call. 0 in a function that was not inlined."""
    text: str
    name: str
    traits: tuple[str, ...] = ()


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


def spot_of(site: Site, loop: Loop, paths: Mapping[str, str]) -> Spot:
    places = [Place(paths.get(file, file), line) for file, line in site.places]
    if not places:
        return Spot(0, "an unknown line", site.name, site.traits)
    in_file = [level for level, each in enumerate(places) if each.file == loop.file]
    inside = [level for level in in_file if loop.line <= places[level].line <= loop.end_line]
    level = inside[-1] if inside else next(iter(in_file), len(places) - 1)
    file, line = places[level]
    text = f"line {line}" if file == loop.file else f"{PurePath(file).name}:{line}"
    return Spot(line if inside else 0, text, site.names[min(level, len(site.names) - 1)], site.traits)


def all_seen(loop: Loop, records: Sequence[LoopRecord], paths: Mapping[str, str]) -> list[ObservedDependence]:
    seen = {
        ObservedDependence(kind, spot_of(source, loop, paths), spot_of(sink, loop, paths))
        for record in records
        for kind, source, sink in record.dependences
    }
    return sorted(seen, key=lambda each: (DEPENDENCE_KINDS.index(each.kind), 0 in each.lines, each))


def is_excused(seen: ObservedDependence, loop: Loop) -> bool:
    """Whether a clause of the loop's pragma makes it harmless."""
    if any(each.kind == SETTLED and set(seen.lines) & set(each.lines) for each in loop.parallel._options):
        return True
    others = _other_variables(loop)
    return any(_applies(kind, variable, lines, seen, others) for kind, variable, lines in _remedies(loop))


def mistakable(loop: Loop, seen: Sequence[ObservedDependence]) -> str | None:
    """A variable with an uncertain dependence, if the run showed one on the same lines that may be its."""
    copied = [variable for _, variable, _ in _remedies(loop)]
    for doubt in loop.dependences:
        for each in () if doubt.removed_by else seen:
            is_another = all(any(are_alike(name, other) for other in copied) for name in each.variables)
            is_like_it = any(are_alike(name, doubt.variable) for name in each.variables)
            if each.lines == (doubt.source_line, doubt.sink_line) and (is_like_it or not is_another):
                return doubt.variable
    return None


def with_needed_clauses(loop: Loop, seen: Sequence[ObservedDependence]) -> Loop:
    """As if the analysis had chosen those of its options that remove something that was seen."""
    for option in loop.parallel._options:
        own = [
            each for each in seen if all(name.partition(".")[0] == option.variable for name in each.variables)
        ]
        if option.clause and own and (option.kind == "reduction" or all(each.kind != "RAW" for each in own)):
            loop = _with_option(loop, option, own)
    return loop


def why_removable(seen: ObservedDependence, loop: Loop, *, has_unseen_calls: bool) -> str | None:
    """Why it may not keep the loop from running in parallel, though the loop's pragma does not remove it."""
    shared = set(seen.source.traits) & set(seen.sink.traits)
    if ATOMIC in shared:
        return "both are atomic, which may be enough"
    if PER_THREAD in shared and seen.kind != "RAW":
        return "each thread has its own, which may be enough"
    is_linked = any(each.kind == "linked" for each in loop.parallel.assumptions)
    may_be_copied = seen.kind != "RAW" or any(
        each.kind in ("reduction", "linear") for each in loop.parallel.clauses
    )
    if is_linked and loop.parallel.clauses and may_be_copied:
        return "it may be on a variable of a clause, which a function in another file is given"
    if any(not each.line and GLOBAL in each.traits for each in (seen.source, seen.sink)):
        return None  # No clause reaches into a callee.
    folds = [any(trait.startswith(FOLD) for trait in each.traits) for each in (seen.source, seen.sink)]
    for option in (each for each in loop.parallel._options if each.kind != SETTLED):
        if option.kind == "reduction" and option.is_partial and folds.count(True) == 1:
            continue  # The line holds an update and a plain access, and the run showed that they meet.
        others = [each for each in _other_variables(loop) if not are_alike(each, option.variable)]
        # Where callees are given the variable, one may have overwritten it unseen, or it may be a counter.
        is_any_kind = 0 in option.lines and (has_unseen_calls or f"{FOLD} +" in seen.source.traits)
        kind = "linear" if is_any_kind and not any(each.startswith(FOLD) for each in shared) else option.kind
        if _applies(kind, option.variable, set(option.lines), seen, others):
            return option.advice
    if any(each.startswith(FOLD) for each in shared):
        return f"a reduction over `{seen.variables[0]}`, or over a section of it, may remove that"
    was_analysed = loop.features.get("memory-deps") is not None
    return None if was_analysed or seen.kind == "RAW" else "a private copy may remove that"


def are_alike(one: str, other: str) -> bool:
    """As `mesh.x` is like `mesh->x[i]` and `x`, and unlike `mesh.y`."""
    first, second = (set(re.findall(r"[^\W\d]\w*", each)) for each in (one, other))
    return first <= second or second <= first


def _with_option(loop: Loop, option: Option, seen: Sequence[ObservedDependence]) -> Loop:
    assert option.clause
    parallel, clause, added = loop.parallel, option.clause, option.assumptions
    (text,) = clause_texts([clause])
    if clause.kind == "firstprivate" and any(each.kind == "WAR" for each in seen):
        words = "each thread takes its iterations in rising order, as it does with the default schedule"
        added += (Assumption("schedule", words, (option.variable,)),)
    parallel = replace(
        parallel,
        clauses=(*parallel.clauses, clause),
        assumptions=tuple(dict.fromkeys((*parallel.assumptions, *added))),
        _pragma=parallel._pragma and f"{parallel._pragma} {text}",
        _rewrite=parallel._rewrite
        and (f"{parallel._rewrite} {text}" if "#pragma" in parallel._rewrite else None),
    )
    dependences = (
        replace(each, removed_by=clause.kind)
        if re.split(r"\W", each.variable)[0] == option.variable
        else each
        for each in loop.dependences
    )
    return replace(loop, parallel=parallel, dependences=tuple(dependences))


def _remedies(loop: Loop) -> list[tuple[str, str, set[int]]]:
    return [
        *((each.kind, each.variable, set(each.lines)) for each in loop.parallel.clauses if each.in_memory),
        *(
            (each.removed_by, each.variable, {each.source_line, each.sink_line})
            for each in loop.dependences
            if each.removed_by
        ),
    ]


def _other_variables(loop: Loop) -> list[str]:
    """Those that the analysis has a doubt or an assumption about."""
    doubted = [
        name for each in loop.dependences if not each.removed_by for name in each.variable.split(" or ")
    ]
    return doubted + [name for each in loop.parallel.assumptions for name in each.variables]


def _applies(kind: str, variable: str, lines: set[int], seen: ObservedDependence, others: list[str]) -> bool:
    # A line may hold the clause's variable and others too. Names are read off the IR in two ways, so only one
    # that the analysis knows as another variable's counts against the clause.
    of_others = [name for name in seen.variables if any(are_alike(name, each) for each in others)]
    return (
        lines.issuperset(seen.lines)
        and (kind in ("reduction", "linear") or seen.kind != "RAW")
        and all(are_alike(name, variable) for name in of_others)
    )

"""Which other files a loop's callees are in. Its file is then analysed again, with those linked in."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import PurePath
from typing import NamedTuple

from runshape.base.wording import listed
from runshape.loops.context import Context
from runshape.loops.ir.calls import MAX_INLINED_INSTRUCTIONS, OPAQUE_EFFECTS
from runshape.loops.ir.instructions import Instruction
from runshape.loops.ir.library import Effect, effect_of
from runshape.loops.ir.module import Function
from runshape.loops.result.loops import Assumption, Loop, LoopId

MAX_LINKED_FILES = 8
_NOT_EXPORTED = {
    "internal",
    "private",
    "weak",
    "linkonce",
    "linkonce_odr",
    "weak_odr",
    "available_externally",
}
_FROM_THE_OPTIMIZER = ("vectorizable", "vectorize-reason")

Needs = frozenset[str] | None
"""The functions of other files that some code calls. None if they would not show all that it does."""


@dataclass
class Interface:
    """What a file offers to the others, and what its loops want from them."""

    functions: dict[str, Needs] = field(default_factory=dict)
    loops: dict[LoopId, frozenset[str]] = field(default_factory=dict)


class Link(NamedTuple):
    loops: dict[LoopId, frozenset[int]]
    """Each with the files that it leads to."""
    symbols: dict[int, frozenset[str]]
    """What is taken from each of those files."""


def interface_of(context: Context, rows: Sequence[Loop]) -> Interface:
    graph, own_needs = context.views.call_graph, cache(lambda each: _needs(graph.calls[each], each, context))

    def with_callees(first: Needs, callees: Iterable[Function]) -> Needs:
        reached = {each for callee in callees for each in (callee, *context.summaries.reach(callee))}
        size = sum(len(block.instructions) for each in reached for block in each.blocks)
        needs = [first, *map(own_needs, reached)]
        if None in needs or size > MAX_INLINED_INSTRUCTIONS:
            return None
        return frozenset().union(*filter(None, needs))

    found = Interface()
    blocked = {row.id for row in rows if row.parallel.verdict == "unknown" and not row.via}
    for function in graph.calls:
        if not function.keywords & _NOT_EXPORTED:
            found.functions[function.symbol] = with_callees(frozenset(), [function])
        for loop in (each for each in context.loops(function) if each.id in blocked):
            calls = loop.calls
            if needs := with_callees(
                _needs(calls, function, context), filter(None, map(graph.target, calls))
            ):
                found.loops[loop.id] = needs | found.loops.get(loop.id, frozenset())
    return found


def plan_links(interfaces: Mapping[int, Interface]) -> dict[int, Link]:
    """By the number of each file. A function that several files define is not followed."""
    homes: dict[str, list[int]] = {}
    for number, interface in interfaces.items():
        for symbol in interface.functions:
            homes.setdefault(symbol, []).append(number)

    @cache
    def resolved(needs: frozenset[str]) -> dict[str, int] | None:
        found, pending = {}, sorted(needs)
        while pending:
            if (symbol := pending.pop()) not in found:
                files = homes.get(symbol, [])
                if len(files) != 1 or (more := interfaces[files[0]].functions[symbol]) is None:
                    return None
                found[symbol] = files[0]
                pending += more
        return found

    links = {}
    for number, interface in interfaces.items():
        link = Link({}, {})
        for loop, needs in interface.loops.items():
            others = {symbol: file for symbol, file in (resolved(needs) or {}).items() if file != number}
            if others and len({*others.values(), *link.symbols}) <= MAX_LINKED_FILES:
                link.loops[loop] = frozenset(others.values())
                for symbol, file in others.items():
                    link.symbols[file] = link.symbols.get(file, frozenset()) | {symbol}
        if link.loops:
            links[number] = link
    return links


def with_linked_verdict(alone: Loop, linked: Loop, sources: Iterable[str]) -> Loop:
    """`alone` stays, with the chance that a trace gives it, unless more has been learnt."""
    parallel = linked.parallel
    is_open = parallel.verdict == "unknown" and not (parallel._pragma or parallel._rewrite)
    if is_open or any(each.kind == "call" for each in parallel.obstacles):
        return alone
    if parallel.verdict != "no":
        files = listed(sorted(PurePath(each).name for each in sources))
        assumption = Assumption("linked", f"the program is linked with the functions of {files}")
        parallel = replace(parallel, assumptions=(*parallel.assumptions, assumption))
    kept = {name: alone.features[name] for name in _FROM_THE_OPTIMIZER}
    features = alone.features if alone.features["optimized"] else linked.features | kept
    return replace(linked, parallel=parallel, features=features)


def _needs(calls: Iterable[Instruction], function: Function, context: Context) -> Needs:
    needs = set()
    for call in calls:
        effect = effect_of(call, function.module)
        if effect in OPAQUE_EFFECTS and not context.views.call_graph.is_last_words(call, function):
            if effect is not Effect.UNKNOWN or call.callee is None:
                return None
            needs.add(call.callee)
    return frozenset(needs)

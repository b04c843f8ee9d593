"""From one module of IR to a row for each copy of a source loop in it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from runshape.loops.context import Context
from runshape.loops.features.addresses import data_features
from runshape.loops.features.counts import callees_of, operation_features, structure_features
from runshape.loops.ir.debug import Location
from runshape.loops.ir.module import Function
from runshape.loops.ir.nests import IrLoop
from runshape.loops.parallel.fortran_directives import in_fortran_terms
from runshape.loops.parallel.verdict import judge
from runshape.loops.result.features import FEATURES
from runshape.loops.result.loops import FeatureValue, Loop, LoopId

MAX_LISTED_DEPENDENCES = 100
"""The certain ones come first, and `memory-deps` counts them all."""
_SPECIAL_MEMBER = re.compile(r"(?:.*::)?(?:~\w+|operator=|(\w+)::\1)$")


def describe_module(context: Context, *, system_headers: bool = False) -> list[Loop]:
    rows = []
    callbacks = _CallbackFinder(context)
    for function in context.views.plain.defined_functions:
        for loop in context.loops(function):
            if loop.is_generated:
                continue
            if system_headers or not context.is_system(loop.id.file):
                whole = context.counterpart(loop, context.views.inlined.functions.get(function.symbol))
                rows.append(describe_loop(loop, whole or loop, context))
            elif callbacks.runs_user_code(loop):
                rows += _rows_at_call_sites(loop, context)
    return rows


def describe_some(context: Context, wanted: Collection[LoopId]) -> list[Loop]:
    rows = []
    for function in context.views.plain.defined_functions:
        for loop in (each for each in context.loops(function) if each.id in wanted and not each.is_generated):
            whole = context.counterpart(loop, context.views.inlined.functions.get(function.symbol))
            rows.append(describe_loop(loop, whole or loop, context))
    return rows


def describe_loop(loop: IrLoop, whole: IrLoop, context: Context) -> Loop:
    """`loop` is in the plain view, and `whole` is the same with its callees inlined."""
    judgement = judge(whole, context)
    features: dict[str, FeatureValue] = dict.fromkeys(FEATURES) | {"optimized": context.is_optimized}
    features |= structure_features(loop, context) | operation_features(whole, context)
    operations = sum(int(features[name] or 0) for name in ("integer-ops", "fp-ops"))
    features |= data_features(judgement, operations)
    end_line = loop.span[1].line if len(loop.span) > 1 and loop.span[1].file == loop.id.file else loop.id.line
    is_fortran = loop.function.module.debug.is_fortran
    return Loop(
        *loop.id,
        end_line=max(end_line, loop.id.line),
        features=features,
        parallel=in_fortran_terms(judgement.parallel, loop) if is_fortran else judgement.parallel,
        dependences=judgement.dependences[:MAX_LISTED_DEPENDENCES],
        callees=callees_of(loop, context),
        _origins=(loop.id,),
    )


def _rows_at_call_sites(loop: IrLoop, context: Context) -> Iterator[Loop]:
    """A library's loop is judged where it was inlined into the user's function, since more is known there."""
    general: Loop | None = None
    for caller, place in _user_call_sites(loop.function, context):
        inlined = context.views.inlined.functions.get(caller.symbol, caller)
        copies = [
            each
            for each in context.loops(inlined)
            if each.location and each.id == loop.id and each.location.outermost[:3] == place[:3]
        ]
        if not copies:
            whole = context.counterpart(loop, context.views.inlined.functions.get(loop.function.symbol))
            general = general or describe_loop(loop, whole or loop, context)
        identity = LoopId(place.file, place.line, place.column, caller.name)
        for row in [describe_loop(loop, copy, context) for copy in copies] or filter(None, [general]):
            yield replace(row, **identity._asdict(), end_line=place.line, via=loop.id.function)


def _user_call_sites(function: Function, context: Context) -> Iterator[tuple[Function, Location]]:
    pending, seen, places = [function], {function}, set()
    while pending:
        for caller, call in context.views.call_graph.callers[pending.pop()]:
            place = caller.location(call)
            if place and not context.is_system(place.file):
                if (caller, place) not in places:
                    places.add((caller, place))
                    yield caller, place
            elif caller not in seen:
                seen.add(caller)
                pending.append(caller)


class _CallbackFinder:
    """Copying and destroying the user's objects, as every container does, is not running the user's code."""

    def __init__(self, context: Context) -> None:
        graph = context.views.call_graph
        pending = [
            function
            for function in graph.calls
            if function.file
            and not context.is_system(function.file)
            and not _SPECIAL_MEMBER.match(function.name)
        ]
        self._graph, self._leading = graph, set(pending)
        while pending:
            for caller, _ in graph.callers[pending.pop()]:
                if caller not in self._leading and context.is_system(caller.file):
                    self._leading.add(caller)
                    pending.append(caller)
        self._given_functions = {
            target
            for function, calls in graph.calls.items()
            for call in calls
            if (target := graph.target(call))
            and context.is_system(target.file)
            and not context.is_system(function.file)
            and any(function.module.functions.get(each.text) in self._leading for each in call.operands)
        }

    def runs_user_code(self, loop: IrLoop) -> bool:
        calls = [each for each in self._graph.calls[loop.function] if each.block in loop.blocks]
        return any(
            self._graph.target(each) in self._leading
            or (each.callee is None and loop.function in self._given_functions)
            for each in calls
        )

"""Static estimates for one entry of a loop: its trip counts, critical paths and memory traffic.

Each body is sketched once, however many loops are around it.
"""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from runshape.loops.context import Context
from runshape.loops.features.body import Body, sketch_body
from runshape.loops.features.trips import Sizes
from runshape.loops.ir.nests import IrLoop
from runshape.loops.result.loops import FeatureValue
from runshape.loops.scalar.evolution import Evolution

_MOST_INSTRUCTIONS = 30_000
_LARGEST = 10**18
_LEAST_RECURRENCE_NS = 0.1
_SKETCHES: WeakKeyDictionary[IrLoop, tuple[float, Body]] = WeakKeyDictionary()


def estimated_features(loop: IrLoop, context: Context) -> dict[str, FeatureValue]:
    """Empty for a loop that is jumped into, or very large."""
    function = loop.function
    size = sum(len(function.blocks[block].instructions) for block in loop.blocks)
    is_tangled = any(loop.blocks.issuperset(edge) for edge in function.graph.irreducible_edges)
    if loop.is_irreducible or is_tangled or size > _MOST_INSTRUCTIONS:
        return {}
    nest = list(_entries(loop, 1, context))
    every = [(entries * trips, body) for entries, trips, body in nest]
    inner = [(passes, body) for passes, body in every if not body.chances]
    iterations = sum(passes for passes, _ in inner)

    def mean(values: Iterator[float]) -> float:
        total = sum(passes * value for (passes, _), value in zip(inner, values, strict=True))
        return round(total / iterations, 3) if iterations else 0.0

    return {
        "estimated-trips": _whole(nest[0][1]),
        "estimated-cycles": _whole(sum(passes * body.cpu_cycles for passes, body in every)),
        "memory-traffic": _whole(sum(passes * body.traffic_bytes for passes, body in every)),
        "inner-entries": _whole(sum(entries for entries, _, body in nest if not body.chances)),
        "inner-iterations": _whole(iterations),
        "critical-path": mean(body.paths.critical_ns for _, body in inner),
        "recurrence-path": mean(body.paths.recurrence_ns for _, body in inner),
        "issue-interval": mean(_issue_interval_ns(body) for _, body in inner),
        "busiest-array": mean(body.busiest_array for _, body in inner),
        "busiest-bank": mean(body.busiest_bank for _, body in inner),
        "outer-path": _whole(
            sum(passes * body.paths.recurrence_ns for passes, body in every if body.chances)
        ),
        "arrays": len(frozenset().union(*(body.arrays for _, body in every))),
        "estimated-area": _whole(max(body.area for _, body in every)),
    }


def _entries(loop: IrLoop, entries: float, context: Context) -> Iterator[tuple[float, float, Body]]:
    """For it and each loop inside it: how often that starts, its trips, and its body."""
    trips, body = _sketch(loop, context)
    yield entries, trips, body
    for child in loop.children:
        yield from _entries(child, min(entries * trips * body.chances[child.header], _LARGEST), context)


def _sketch(loop: IrLoop, context: Context) -> tuple[float, Body]:
    if loop not in _SKETCHES:
        evolution = Evolution(loop, context.innermost(loop.function), set())
        sizes = Sizes(evolution, context.views.call_graph, lambda outer: _sketch(outer, context)[0])
        _SKETCHES[loop] = sizes.trips(), sketch_body(evolution, sizes)
    return _SKETCHES[loop]


def _issue_interval_ns(body: Body) -> float:
    return 0 if body.paths.recurrence_ns >= _LEAST_RECURRENCE_NS else max(body.paths.link_ns, 1)


def _whole(value: float) -> int:
    return round(min(value, _LARGEST))

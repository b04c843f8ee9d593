"""What the learned model is told of a loop and a design. A feature that is not known is -1."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from runshape.loops.accelerator.nests import Nest
from runshape.loops.learning.cycle_bounds import BOUNDS, least_cycles
from runshape.loops.learning.source_estimate import estimated_speedup, shape_of
from runshape.loops.result.accelerator import CLASSES, Design, class_of
from runshape.loops.result.loops import Loop, LoopId
from runshape.loops.tracing.trace import KIND_NAMES

_FROM_SOURCE = (
    *("innermost", "counted", "trip-count", "loop-exit", "instructions", "branches", "loads", "stores"),
    *("integer-ops", "fp-ops", "long-latency-fp", "side-effects", "memory-deps", "reductions", "calls"),
    *("compute-to-communication", "idempotent", "strided-accesses", "indirect-accesses"),
)
_FROM_ANALYSIS = ("proven", "simd-safe", "recurrences", "body-cycles", "peak-speedup")
_SETTINGS = ("unroll", "pipelining", "partitions", "ports")
_RATES = ("clock-ratio", "iterations-per-ns", "accesses-per-ns")
_ESTIMATES = (
    *("estimated-speedup", "estimated-class", "inner-trips", "critical-path", "recurrence-path"),
    *("cycles-per-pass", "traffic-per-cycle"),
)
STATIC_NAMES = (*_FROM_SOURCE, *_FROM_ANALYSIS, *_SETTINGS, *_RATES, *_ESTIMATES)
EXPLORED_NAMES = (
    *STATIC_NAMES,
    "area-budget",
    "parallel-width",
    "best-speedup",
    "best-speedup-if-parallel",
    "best-class",
)
COUNT_NAMES = (
    *(f"{name.replace('_', '-')}-share" for name in KIND_NAMES),
    *("iterations-per-entry", "cycles-per-iteration", "bytes-in-per-cycle", "bytes-out-per-cycle"),
)
CEILING_NAMES = tuple(f"{name}-ceiling" for name in BOUNDS)
TRACED_NAMES = (*STATIC_NAMES, *COUNT_NAMES, *CEILING_NAMES)
_NO_CEILING = 1e4


def static_features(loop: Loop, design: Design) -> list[float]:
    given, parallel = loop.features, loop.parallel
    own = [-1.0 if (value := given.get(name)) is None else float(value) for name in _FROM_SOURCE]
    body_cycles = _body_cycles(dict(zip(_FROM_SOURCE, own, strict=True)))
    clock_ratio = design.clock_ns / design.cpu_clock_ns
    return [
        *own,
        parallel.verdict == "proven",
        parallel.simd == "proven",
        sum(each.kind == "recurrence" for each in parallel.obstacles),
        body_cycles,
        body_cycles * design.unroll / clock_ratio,
        *(design.unroll, design.pipelining, design.partitions, design.ports, clock_ratio),
        design.unroll / clock_ratio,
        design.partitions * design.ports / clock_ratio,
        *_estimates(loop, design),
    ]


def explored_features(loop: Loop, design: Design, width: float) -> list[float]:
    """In the order of `EXPLORED_NAMES`, for a design with a budget. `width` is from `parallel_widths`."""
    speedups = [-1.0, -1.0]
    if shape := shape_of(loop.features):
        hoped = width if loop.parallel.verdict == "no" else max(width, shape.estimated_trips)
        speedups = [estimated_speedup(shape, design, each) for each in (width, hoped)]
    return [
        *static_features(loop, design),
        design.area_budget or 0,
        width,
        *speedups,
        _class_number(speedups[0]),
    ]


def parallel_widths(loops: Sequence[Loop]) -> dict[LoopId, float]:
    """The trips of each loop if it may be parallel, or else of the busiest such nest within its lines.

    Doubts about whether two arrays overlap are set aside, since a run clears most of them.
    """
    by_function: dict[tuple[str, str], list[Loop]] = {}
    for loop in loops:
        if all(not each.certain and " or " in (each.variable or "") for each in loop.parallel.obstacles):
            by_function.setdefault((loop.file, loop.function), []).append(loop)
    widths = {}
    for loop in loops:
        within = [
            each
            for each in by_function.get((loop.file, loop.function), ())
            if each is loop or (loop.id < each.id and each.line <= loop.end_line and _is_nest_in(each, loop))
        ]
        busiest = max(within, key=lambda each: each.features.get("estimated-cycles") or 0, default=None)
        widths[loop.id] = float(busiest.features.get("estimated-trips") or 1) if busiest else 1.0
    return widths


def _is_nest_in(inner: Loop, outer: Loop) -> bool:
    return not inner.features["innermost"] and not outer.features["innermost"]


def _class_number(speedup: float) -> int:
    """A tree's thresholds are quantiles, which miss the classes' own."""
    return CLASSES.index(class_of(speedup)) if speedup >= 0 else -1


def _estimates(loop: Loop, design: Design) -> list[float]:
    if not (shape := shape_of(loop.features)):
        return [-1.0] * len(_ESTIMATES)
    speedup = estimated_speedup(shape, replace(design, area_budget=None), 1)
    return [
        *(speedup, _class_number(speedup)),
        *(shape.inner_trips, shape.critical_path, shape.recurrence_path),
        shape.estimated_cycles / max(shape.inner_iterations, 1),
        shape.memory_traffic / max(shape.estimated_cycles, 1),
    ]


def traced_features(loop: Loop, nest: Nest, design: Design) -> list[float]:
    """In the order of `TRACED_NAMES`. `loop` is the row before the trace changed its verdict."""
    instructions, cycles = max(nest.instructions.total(), 1), max(nest.cpu_cycles, 1)
    bounds = sum(
        share * least_cycles(each.graph, design) / max(each.graph.cpu_cycles, 1)
        for each, share in nest.mix.items()
    )
    times = [0.0] * len(BOUNDS) if isinstance(bounds, int) else bounds * design.clock_ns / design.cpu_clock_ns
    return [
        *static_features(loop, design),
        *(nest.instructions[name] / instructions for name in KIND_NAMES),
        nest.iterations / max(nest.entries, 1),
        cycles / max(nest.iterations, 1),
        nest.bytes_in / cycles,
        nest.bytes_out / cycles,
        *(1 / max(time, 1 / _NO_CEILING) for time in times),
    ]


def _body_cycles(counts: Mapping[str, float]) -> float:
    """Roughly what the model CPU takes for one pass through the source."""
    others = counts["integer-ops"] + counts["fp-ops"] + counts["branches"]
    return 4 * (counts["loads"] + counts["stores"]) + 9 * counts["long-latency-fp"] + others

"""Joins a trace to the loops that were analysed."""

from dataclasses import dataclass, replace
from functools import cache

from runshape.base.progress import Progress
from runshape.loops.accelerator.gains import nests_of, ranked_by_gain, untraced_warnings
from runshape.loops.accelerator.nests import Nest
from runshape.loops.analysis.ranking import ranked_by_prediction
from runshape.loops.learning.model import Model
from runshape.loops.learning.prediction import predict
from runshape.loops.payoff import with_payoff
from runshape.loops.result.accelerator import Design
from runshape.loops.result.listing import Loops
from runshape.loops.result.loops import LoopId
from runshape.loops.result.measured import TracedRun
from runshape.loops.tracing.descriptors import source_digest
from runshape.loops.tracing.matching import Matching, match
from runshape.loops.tracing.trace import Trace


@dataclass(frozen=True)
class Traced:
    trace: Trace
    matching: Matching
    nests: dict[LoopId, Nest]


def joined(found: Loops, trace: Trace) -> Traced:
    matching = match(found.loops, trace, cache(source_digest))
    return Traced(trace, matching, nests_of(found.loops, trace, matching))


def with_models(found: Loops, trace: Trace | None, design: Design, model: Model, progress: Progress) -> Loops:
    # If no file compiled, the compiler's messages say more than a trace that matches nothing.
    traced = joined(found, trace) if trace and found.files else None
    predictions = predict(model, found.loops, traced.nests if traced else {}, design)
    loops = ranked_by_prediction(replace(each, prediction=predictions[each.id]) for each in found.loops)
    if design.area_budget and not model.explored:
        fixed = replace(design, area_budget=None).summary
        warning = (
            f"The model has learned only of fixed designs, so its predictions are for this one: {fixed}."
        )
        found = replace(found, warnings=(*found.warnings, warning))
    if trace is None or traced is None:
        return replace(found, loops=tuple(with_payoff(loops)), design=design)
    return replace(
        found,
        loops=tuple(with_payoff(ranked_by_gain(loops, traced.nests, traced.matching, design, progress))),
        warnings=(*found.warnings, *trace.warnings, *traced.matching.warnings, *untraced_warnings(trace)),
        design=design,
        run=TracedRun(trace.processes, trace.cpu_cycles, trace.untraced_ns.total() / 1e9),
    )

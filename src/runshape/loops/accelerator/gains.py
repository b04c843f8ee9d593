"""The rows of the analysis with what a trace and the scheduler add, ranked by the program's gain."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from runshape.base.progress import Progress
from runshape.base.wording import percent_text
from runshape.loops.accelerator.nests import Nest, TracedLoops
from runshape.loops.result.accelerator import Design
from runshape.loops.result.loops import PARALLEL_VERDICTS, Loop, LoopId
from runshape.loops.result.measured import Measured, Stride
from runshape.loops.tracing.matching import Matching
from runshape.loops.tracing.sightings import spot_of
from runshape.loops.tracing.trace import KIND_NAMES, LoopSite, Site, Trace
from runshape.loops.tracing.verdicts import with_observations

SWEPT_LOOPS = 10
_USUAL_SHARE = 0.75
# Near enough for a warning: what a recent core takes for one cycle of the model CPU.
_REAL_NS_PER_CYCLE = 0.1
_NOTABLE_UNTRACED_NS = 50e6


def nests_of(loops: Sequence[Loop], trace: Trace, matching: Matching) -> dict[LoopId, Nest]:
    """A loop counts as parallel by its verdict after the run."""
    parallel: set[LoopSite] = set()
    for loop in loops:
        if copies := matching.copies.get(loop.id):
            seen = with_observations(loop, [trace.loops[each] for each in copies], matching.paths)
            parallel.update(copies if seen.parallel.verdict in PARALLEL_VERDICTS else ())
    traced = TracedLoops(trace, parallel)
    return {row: traced.nest(copies) for row, copies in matching.copies.items()}


def ranked_by_gain(
    loops: Sequence[Loop], nests: dict[LoopId, Nest], matching: Matching, design: Design, progress: Progress
) -> list[Loop]:
    """Those that did not run come last, in the order given."""
    ran: list[Loop] = []
    for loop in loops:
        if nest := nests.get(loop.id):
            progress("Scheduling loops", len(ran), len(nests))
            traced = replace(
                with_observations(loop, nest.records, matching.paths),
                time_share=nest.time_share,
                iterations=nest.iterations,
                measured=_measured(loop, nest, matching),
                accelerator=nest.acceleration(design),
            )
            ran.append(traced)
    ran.sort(key=lambda each: -each.accelerator.program_speedup if each.accelerator else 0)
    for place, loop in enumerate(ran[:SWEPT_LOOPS]):
        assert loop.accelerator
        ran[place] = replace(loop, accelerator=replace(loop.accelerator, sweep=nests[loop.id].sweep(design)))
    return ran + [each for each in loops if each.id not in nests]


def untraced_warnings(trace: Trace) -> list[str]:
    """Shares are of the traced code, which misleads if the program mostly waits for a library."""
    untraced_ns = trace.untraced_ns.total()
    share = untraced_ns / max(untraced_ns + trace.cpu_cycles * _REAL_NS_PER_CYCLE, 1)
    if untraced_ns < _NOTABLE_UNTRACED_NS or share < 0.25:
        return []
    name, most_ns = trace.untraced_ns.most_common(1)[0]
    return [
        f"The run spent {untraced_ns / 1e9:.2g} s in untraced code, {percent_text(most_ns / untraced_ns)} "
        f"of it in `{name}`. Shares and gains leave that out, so they may be too high."
    ]


def _measured(loop: Loop, nest: Nest, matching: Matching) -> Measured:
    steps: dict[Site, Counter[int]] = {}
    for graph in nest.own_graphs:
        for site, counts in graph.strides.items():
            steps.setdefault(site, Counter()).update(counts)
    strides = []
    for site, counts in steps.items():
        step, count = counts.most_common(1)[0]
        stride_bytes = step if count >= _USUAL_SHARE * counts.total() else None
        strides.append(Stride(spot_of(site, loop, matching.paths).name, site.size_bytes, stride_bytes))
    strides.sort(key=lambda each: each.stride_bytes == 0)
    instructions = {name: nest.instructions[name] for name in KIND_NAMES}
    return Measured(nest.entries, instructions, nest.bytes_in, nest.bytes_out, tuple(dict.fromkeys(strides)))

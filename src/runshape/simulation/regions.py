"""Places points in a simulator's own instruction counts."""

from dataclasses import dataclass, replace

import numpy as np

from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress
from runshape.base.wording import percent_text
from runshape.inputs import Input
from runshape.phases.result import Phases, Point
from runshape.runs.code import Marker
from runshape.runs.recording.counts import StreamCounts
from runshape.runs.recording.folder import Stream
from runshape.runs.recording.markers import Boundary, boundaries_at
from runshape.simulation.published import PublishedPoints
from runshape.simulation.repeats import repeat_stretches, unrepresented_repeats
from runshape.simulation.warming.choice import Warmups
from runshape.simulation.warming.need import interval_edges

_TOLERATED_DRIFT = 0.1
"""As a share of the interval."""


@dataclass(frozen=True)
class Region:
    """A point as one simulator counts it, in instructions from the start of the thread."""

    point: Point
    weight: float
    """Its share of the run, in those instructions."""
    start: int
    length: int
    warmup: int
    """As asked or as it needs, but never more than `start`."""
    warmup_marker: Marker | None = None
    """At an interval's start, so it may give a longer warm-up."""


@dataclass(frozen=True)
class Regions:
    """What a simulator is to run."""

    regions: tuple[Region, ...]
    """By start."""
    interval_length: int
    warmup: int
    """The longest, for a simulator that takes one for all."""
    thread: int
    """From 0."""
    is_modelled: bool = False
    """Whether each region has the warm-up that it needs."""


def plan_regions(
    phases: Phases | PublishedPoints,
    warmups: Warmups,
    each_rep: bool,
    stream: Stream | None,
    progress: Progress,
) -> tuple[Regions, tuple[str, ...]]:
    """The regions, and warnings. `stream` is the recorded one, if it was found, for the warm-ups' markers."""
    regions = _counted(phases, warmups, each_rep)
    plan = Regions(tuple(regions), phases.interval_length, max(warmups.lengths.values()), 0)
    if isinstance(phases, PublishedPoints) or phases.repeats is None:
        return plan, ()
    warnings = unrepresented_repeats(phases) if each_rep else ()
    if stream is None:
        return plan, (
            *warnings,
            f"The recording {phases.source} was not found, so the warm-ups have no markers, and the points "
            "are taken to be the first thread's. Export from the folder where the phases were found.",
        )
    edges = interval_edges(stream)
    # An interval overshoots by part of a block, which must not cost the warm-up a whole interval more.
    slack = 0.001 * min(plan.warmup, phases.interval_length)
    wanted = [each.point.start - warmups.lengths[each.point.interval] + slack for each in regions]
    intervals = np.maximum(np.searchsorted(edges, wanted, "right") - 1, 0).tolist()
    found = boundaries_at(StreamCounts(stream), intervals, progress)
    regions = [replace(each, warmup_marker=at.marker) for each, at in zip(regions, found, strict=True)]
    if warmups.basis == "modelled":
        regions = [
            _with_repeats(each, at) if each_rep else each for each, at in zip(regions, found, strict=True)
        ]
        longest = max(phases.interval_length, *(each.warmup for each in regions))
        plan = replace(plan, warmup=longest, is_modelled=True)
    warning = f"The counts are those of thread {stream.info.thread} alone, not of its whole process."
    warnings += (warning,) if len(stream.process.threads) > 1 else ()
    return replace(plan, regions=tuple(regions), thread=stream.info.thread - 1), warnings


def _counted(phases: Phases | PublishedPoints, warmups: Warmups, each_rep: bool) -> list[Region]:
    stretches = repeat_stretches(phases) if each_rep and isinstance(phases, Phases) else {}
    regions = []
    for point in sorted(phases.points, key=lambda point: point.start):
        start, length = point.start, point.length
        if each_rep:
            start, length = start + point.repeats_before, length + point.repeats
        weight = point.weight * stretches.get(point.interval, 1)
        regions.append(Region(point, weight, start, length, min(warmups.lengths[point.interval], start)))
    scale = sum(region.point.weight for region in regions) / sum(region.weight for region in regions)
    return [replace(region, weight=region.weight * scale) for region in regions]


def _with_repeats(region: Region, begin: Boundary) -> Region:
    """The warm-up must reach as far back, though the iterations of `rep` within it count too."""
    if region.warmup >= region.point.start:
        return replace(region, warmup=region.start)
    repeats = max(region.point.repeats_before - begin.repeats, 0)
    return replace(region, warmup=min(region.warmup + repeats, region.start))


def simulated_instructions(plan: Regions, *, one_warmup: bool) -> int:
    """Of all regions with their warm-ups, if each has its own or if all have the longest."""
    return sum(
        each.length + (min(plan.warmup, each.start) if one_warmup else each.warmup) for each in plan.regions
    )


def compare_totals(phases: Phases, each_rep: bool, theirs: int) -> tuple[str, bool]:
    """How a simulator's count of the whole run differs from ours, and whether that matters."""
    once = phases.skipped_instructions + phases.instructions
    each = once + (phases.repeats or 0)
    ours, other = (each, once) if each_rep else (once, each)
    gap, tolerance = abs(theirs - ours), _TOLERATED_DRIFT * phases.interval_length
    text = (
        f"The simulator counts {theirs:,} instructions and Runshape {ours:,}: "
        f"{percent_text(gap / ours)} apart, or {gap / phases.interval_length:,.2f} intervals."
    )
    if gap <= tolerance:
        return text, False
    if abs(theirs - other) < gap / 2:
        return f"{text} With --rep {'once' if each_rep else 'each'}, Runshape counts {other:,}.", True
    return f"{text} The points may have drifted as far. Use the same static binary, or the markers.", True


def stream_in(run: Input, phases: Phases) -> Stream | None:
    """The one that these phases were found in, if this is their recording."""
    try:
        stream = run.recording.stream(phases.stream)
    except RunshapeError:
        return None
    ours = phases.instructions, phases.skipped_instructions
    return stream if (stream.info.instructions, stream.info.skipped_instructions) == ours else None

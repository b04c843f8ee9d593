"""Places points in a simulator's own instruction counts."""

from dataclasses import dataclass, replace

import numpy as np

from runshape.base.arrays import offsets_of
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress
from runshape.base.wording import percent_text
from runshape.inputs import Input
from runshape.phases.result import Phases, Point
from runshape.runs.code import Marker
from runshape.runs.recording.counts import StreamCounts
from runshape.runs.recording.folder import Stream
from runshape.runs.recording.markers import boundaries_at
from runshape.simulation.published import PublishedPoints
from runshape.simulation.repeats import repeat_stretches, unrepresented_repeats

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
    """As asked, but never more than `start`."""
    warmup_marker: Marker | None = None
    """At an interval's start, so it may give a longer warm-up."""


@dataclass(frozen=True)
class Regions:
    """What a simulator is to run."""

    regions: tuple[Region, ...]
    """By start."""
    interval_length: int
    warmup: int
    thread: int
    """From 0."""


def plan_regions(
    phases: Phases | PublishedPoints, warmup: int, each_rep: bool, run: Input | None, progress: Progress
) -> tuple[Regions, tuple[str, ...]]:
    """The regions, and warnings. `run` is the recording, if it was found, for the warm-ups' markers."""
    regions = _counted(phases, warmup, each_rep)
    plan = Regions(tuple(regions), phases.interval_length, warmup, 0)
    if isinstance(phases, PublishedPoints) or phases.repeats is None:
        return plan, ()
    warnings = unrepresented_repeats(phases) if each_rep else ()
    stream = _stream_in(run, phases) if run else None
    if stream is None:
        return plan, (
            *warnings,
            f"The recording {phases.source} was not found, so the warm-ups have no markers, and the points "
            "are taken to be the first thread's. Export from the folder where the phases were found.",
        )
    parts = stream.thread.intervals
    starts = phases.skipped_instructions + offsets_of(np.array([part.instructions for part in parts]))
    # An interval overshoots by part of a block, which must not cost the warm-up a whole interval more.
    wanted = [region.point.start - warmup * 0.999 for region in regions]
    intervals = np.maximum(np.searchsorted(starts, wanted, "right") - 1, 0).tolist()
    found = boundaries_at(StreamCounts(stream), intervals, progress)
    marked = (replace(each, warmup_marker=at.marker) for each, at in zip(regions, found, strict=True))
    warning = f"The counts are those of thread {stream.info.thread} alone, not of its whole process."
    warnings += (warning,) if len(stream.process.threads) > 1 else ()
    return replace(plan, regions=tuple(marked), thread=stream.info.thread - 1), warnings


def _counted(phases: Phases | PublishedPoints, warmup: int, each_rep: bool) -> list[Region]:
    stretches = repeat_stretches(phases) if each_rep and isinstance(phases, Phases) else {}
    regions = []
    for point in sorted(phases.points, key=lambda point: point.start):
        start, length = point.start, point.length
        if each_rep:
            start, length = start + point.repeats_before, length + point.repeats
        weight = point.weight * stretches.get(point.interval, 1)
        regions.append(Region(point, weight, start, length, min(warmup, start)))
    scale = sum(region.point.weight for region in regions) / sum(region.weight for region in regions)
    return [replace(region, weight=region.weight * scale) for region in regions]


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


def _stream_in(run: Input, phases: Phases) -> Stream | None:
    try:
        stream = run.recording.stream(phases.stream)
    except RunshapeError:
        return None
    ours = phases.instructions, phases.skipped_instructions
    return stream if (stream.info.instructions, stream.info.skipped_instructions) == ours else None

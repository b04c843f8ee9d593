"""Holds one design's last-level misses against the recording's miss curve for the same intervals."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from runshape.base.arrays import Floats
from runshape.base.errors import RunshapeError
from runshape.base.progress import no_progress
from runshape.inputs import Kind, open_input
from runshape.phases.result import Point
from runshape.runs.machine import Machine
from runshape.runs.recording.folder import Stream, find_recording
from runshape.runs.recording.memory import StreamMemory
from runshape.simulation.cutting.result import Region
from runshape.simulation.cutting.saved import load_regions
from runshape.simulation.estimate.figures import Design
from runshape.simulation.estimate.pairing import cut_interval
from runshape.simulation.estimate.points import Points
from runshape.simulation.point_result import Result
from runshape.simulation.regions import stream_in
from runshape.simulation.warming.coldness import SMALLEST_USUAL_BYTES, Observed, cold_by_curve, cold_by_warmup
from runshape.simulation.warming.need import WarmupModel, interval_edges

_CURVE_NAME = re.compile(r"ll_(\d{1,3})([km])")
_OVERSHOOT = 256
"""By which an interval may pass a round count, and ChampSim its warm-up."""


class _Recorded(NamedTuple):
    stream: Stream
    machine: Machine
    points: Sequence[Point]
    """One stretch is widened to whole intervals, and is charged all their misses."""


def check_warmth(design: Design, points: Points, cache_bytes: int | None, subject: str) -> list[str]:
    """`subject` is what the warnings call the results."""
    levels = [each.last_level for each in design.results if each.last_level and len(each.cores) < 2]
    has_misses = len(levels) == len(design.results) and "cpi" in design.kinds
    size_bytes = cache_bytes or (levels[0].size_bytes if has_misses else None)
    is_replayed = points.regions and points.regions.cache_bytes >= (size_bytes or SMALLEST_USUAL_BYTES)
    if is_replayed and not (size_bytes and has_misses):
        return []
    if not has_misses:
        return _unchecked(points, cache_bytes, "the last-level misses of one core")
    weights: Floats = np.array(list(points.weights.values()))
    misses = weights @ (design.stretches * np.array([level.misses for level in levels]))
    observed = Observed(float(misses), float(weights @ design.amounts("cpi")), size_bytes)

    curve, warmups = _saved_curve(points), _real_warmups(design, points)
    evidence = cold_by_curve(observed, curve)
    recorded = _find_recorded(points) if not curve or (warmups is not None and not evidence) else None
    if recorded and not curve:
        curve = _recorded_curve(recorded)
        evidence = cold_by_curve(observed, curve)
    if recorded and warmups is not None and not evidence:
        evidence = cold_by_warmup(observed, WarmupModel(*recorded, size_bytes, no_progress), warmups)
    if not evidence:
        return [] if curve else _unchecked(points, cache_bytes, "a recording with memory detail")
    fix = "Warm up as `runshape export` does by default, or use `runshape cut`."
    if is_replayed:
        fix = "The replay is enough for that size, so see that the simulator runs all of the warm-up."
    elif points.regions:
        fix = "Cut again, with the default --warmup and a --cache-size of at least the simulated one."
    return [f"{subject} look cold, so the CPI may be far too high. {evidence} {fix}"]


def _unchecked(points: Points, cache_bytes: int | None, needed: str) -> list[str]:
    """That is said only where there is a reason to ask."""
    regions = points.regions
    if regions and not regions.cache_bytes and any(each.warmup < each.start for each in regions.regions):
        return [f"The regions have no replay, so their caches may be cold. To check that takes {needed}."]
    return [f"The warm-up was not checked against --cache-size. That takes {needed}."] if cache_bytes else []


def _real_warmups(design: Design, points: Points) -> Floats | None:
    """If each is known, and has no replay."""
    if points.regions:
        cut = points.cut
        warmups = [None if cut[number].replay else cut[number].warmup for number in points.weights]
        return None if None in warmups else np.array(warmups, np.float64)
    stated = [each.origin.warmup if each.origin else None for each in design.results]
    if None in stated:
        return None
    longest = max(zip(stated, design.results, strict=True), key=lambda pair: pair[0] or 0)
    return None if (longest[0] or 0) > _OVERSHOOT and _may_have_replay(longest[1]) else np.array(stated)


def _may_have_replay(result: Result) -> bool:
    if cut_interval(result) is None:
        return False
    assert result.origin and result.origin.trace
    with suppress(RunshapeError, OSError, ValueError):
        return load_regions(Path(result.origin.trace).parent).cache_bytes > 0
    return True


def _saved_curve(points: Points) -> dict[int, float]:
    """Phases keep the weighted mean over their points of each miss rate that they were chosen by."""
    checks = [each for each in points.phases.checks if each.origin == "modelled"] if points.phases else []
    return {
        int(found[1]) << (10 if found[2] == "k" else 20): check.from_points
        for check in checks
        if (found := _CURVE_NAME.fullmatch(check.name))
    }


def _recorded_curve(recorded: _Recorded) -> dict[int, float]:
    sizes_bytes, misses = StreamMemory(recorded.stream, no_progress).misses_by_size()
    edges, rates = interval_edges(recorded.stream), np.zeros(len(sizes_bytes))
    for point in recorded.points:
        first, end = np.searchsorted(edges, (point.start, point.start + point.length))
        rates += point.weight * misses[first:end].sum(axis=0) / point.length
    return dict(zip(map(int, sizes_bytes), rates.tolist(), strict=True))


def _find_recorded(points: Points) -> _Recorded | None:
    """Where it was, or else beside the points. An estimate does not depend on it, so it may be damaged."""
    phases = points.phases
    if phases and phases.stream is None:
        return None
    sources = [each.source for each in (points.regions, phases) if each]
    for place in (*map(Path, sources), *(points.beside / Path(source).name for source in sources)):
        with suppress(RunshapeError, OSError, ValueError):
            if not (folder := find_recording(place)):
                continue
            run = open_input(folder, Kind.RECORDING)
            if not (machine := run.recording.info.machine):
                return None
            if phases and (stream := stream_in(run, phases)):
                return _Recorded(stream, machine, phases.points)
            if points.is_stretch:
                stream = run.recording.stream(None)
                point = _widened(stream, *points.cut.values())
                return _Recorded(stream, machine, [point]) if point else None
    return None


def _widened(stream: Stream, region: Region) -> Point | None:
    edges = interval_edges(stream)
    shared = np.minimum(edges[1:], region.start + region.instructions) - np.maximum(edges[:-1], region.start)
    touched = np.flatnonzero(shared > min(_OVERSHOOT, region.instructions / 100))
    if not touched.size:
        return None
    start, end = int(edges[touched[0]]), int(edges[touched[-1] + 1])
    return Point(region.interval, 0, (end - start) / region.instructions, start, end - start)

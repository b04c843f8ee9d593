"""Finding a run's phases and simulation points."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from runshape.base.arguments import whole_number
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.base.sparse import offsets_of
from runshape.base.wording import count_text, plural
from runshape.io.files import StrPath
from runshape.phases.metrics import IntervalMetrics
from runshape.phases.metrics_table import read_metrics
from runshape.phases.naming import hottest_functions, phase_name
from runshape.phases.points.selection import Selection, choose_points, sample_points
from runshape.phases.result import FunctionShare, MetricCheck, Phase, Phases, Point
from runshape.phases.sources.source import IntervalSource, RecordedSource, open_source
from runshape.phases.structures.parts import parse_structure, structure_name
from runshape.phases.structures.vectors import embedded
from runshape.runs.recording.markers import boundaries_at

MAX_POINTS = 10_000

_FEWEST_USEFUL_INTERVALS = 10
_ADVISED_INTERVALS = 100
_DEFAULT_SAMPLE = 40
_FEWEST_SAMPLED = 20


def find_phases(
    source: StrPath,
    *,
    points: int | None = None,
    max_points: int | None = None,
    structure: str | None = None,
    metrics: StrPath | None = None,
    error_bars: bool = False,
    interval: int | None = None,
    stream: int | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Phases:
    """Group the intervals of a recording or BBV file into phases, and choose a simulation point for each.

    `points` fixes their number; otherwise BIC chooses it, up to `max_points` (30). The points are chosen to
    reproduce a memory recording's miss curve, and the columns of the table `metrics`. With `error_bars` they
    are a random sample (of 40), to which `estimate` can give bounds. `interval` merges intervals to a
    multiple of their length. `stream` selects a thread other than the busiest. `structure` names what the
    vectors count, in place of blocks and the miss curve. For samples, see `find_sampled_phases`.
    """
    points, max_points = point_limits(points, max_points)
    seed = whole_number("seed", seed, least=0, most=2**64 - 1)
    if error_bars and 1 in (points, max_points):
        raise RunshapeError("One point gives no error bars. Ask for 20 or more.")

    parts = parse_structure("blocks" if structure is None else structure)

    opened = open_source(source, stream=stream, interval=interval, progress=progress)
    projection = embedded(opened, parts, seed)
    vectors, lengths = projection.vectors, projection.instructions
    used = [] if metrics is None else [read_metrics(metrics, lengths)]
    if structure is None and (curve := opened.miss_curve()):
        used.append(curve)
    if error_bars:
        chosen = sample_points(
            vectors, lengths, used, points or max_points or _DEFAULT_SAMPLE, seed, progress
        )
    else:
        chosen = choose_points(vectors, lengths, used, points, max_points or 30, seed, progress)

    hottest: list[tuple[FunctionShare, ...]] = [()] * len(chosen.shares)
    if owners := opened.block_functions():
        hottest = hottest_functions(opened.vectors(), chosen.labels, owners)
    starts = opened.skipped_instructions + offsets_of(lengths)
    sizes = np.bincount(chosen.labels)
    phases = Phases(
        source=opened.name,
        stream=opened.stream,
        structure=structure_name(parts),
        seed=seed,
        method=chosen.method,
        interval_length=opened.interval_length,
        labels=tuple(chosen.labels.tolist()),
        lengths=tuple(lengths.tolist()),
        skipped_instructions=opened.skipped_instructions,
        phases=tuple(
            Phase(phase, phase_name(functions), float(chosen.shares[phase]), int(sizes[phase]), functions)
            for phase, functions in enumerate(hottest)
        ),
        points=tuple(
            Point(row, int(chosen.labels[row]), weight, int(starts[row]), int(lengths[row]))
            for row, weight in zip(chosen.rows.tolist(), chosen.weights.tolist(), strict=True)
        ),
        warnings=opened.warnings + _too_short(opened, len(lengths), int(lengths.sum())) + _too_few(chosen),
        checks=_checks(chosen, used, used=True) + _checks(chosen, _modelled_cpi(opened), used=False),
        sample=chosen.sample,
        _vectors=vectors,
    )
    return _with_markers(phases, opened, progress) if isinstance(opened, RecordedSource) else phases


def point_limits(points: int | None, max_points: int | None) -> tuple[int | None, int | None]:
    if points is not None and max_points is not None:
        raise RunshapeError("Give either points or max_points, not both.")
    return (
        None if points is None else whole_number("points", points, most=MAX_POINTS),
        None if max_points is None else whole_number("max_points", max_points, most=MAX_POINTS),
    )


def _checks(chosen: Selection, tables: Sequence[IntervalMetrics], *, used: bool) -> tuple[MetricCheck, ...]:
    return tuple(
        MetricCheck(name, table.origin, used, table.mean(name), float(chosen.weights @ rates[chosen.rows]))
        for table in tables
        for name, rates in table.rates.items()
    )


def _modelled_cpi(source: IntervalSource) -> list[IntervalMetrics]:
    timing = source.timing()
    return [replace(timing, rates={"cpi": timing.rates["cpi"]})] if timing else []


def _with_markers(phases: Phases, source: RecordedSource, progress: Progress) -> Phases:
    edges = {point.interval + side for point in phases.points for side in (0, 1)} | {phases.intervals}
    found = boundaries_at(source.counts, [edge * source.factor for edge in edges], progress)
    at = dict(zip(edges, found, strict=True))
    points = tuple(
        replace(
            point,
            start_marker=at[point.interval].marker,
            end_marker=at[point.interval + 1].marker,
            repeats_before=at[point.interval].repeats,
            repeats=max(at[point.interval + 1].repeats - at[point.interval].repeats, 0),
        )
        for point in phases.points
    )
    return replace(phases, points=points, repeats=at[phases.intervals].repeats)


def _too_few(chosen: Selection) -> tuple[str, ...]:
    if not chosen.sample or len(chosen.rows) >= _FEWEST_SAMPLED or min(chosen.sample.chances) == 1:
        return ()
    return (f"Error bars from {plural(len(chosen.rows), 'point')} are wide and can miss. Use 20 or more.",)


def _too_short(source: IntervalSource, intervals: int, instructions: int) -> tuple[str, ...]:
    if intervals >= _FEWEST_USEFUL_INTERVALS:
        return ()
    advised = 10 ** (len(str(max(instructions // _ADVISED_INTERVALS, 1))) - 1)
    fix = f"Record it again with --interval {count_text(advised)}."
    if advised >= source.recorded_length:
        fix = f"Use --interval {advised // source.recorded_length * source.recorded_length}."
    return (
        f"The run is too short for its interval: {count_text(instructions)} instructions make "
        f"{plural(intervals, 'interval')} of {count_text(source.interval_length)}. {fix}",
    )

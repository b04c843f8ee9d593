"""Finding a run's phases and simulation points."""

from collections.abc import Sequence
from dataclasses import replace

from runshape.base.arguments import StrPath, whole_number
from runshape.base.arrays import offsets_of
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.base.wording import count_text, plural
from runshape.inputs import Kind, open_input
from runshape.phases.metrics import IntervalMetrics
from runshape.phases.pipeline import Settings, analyse
from runshape.phases.points.selection import Selection
from runshape.phases.result import MetricCheck, Phases, Point, Process
from runshape.phases.sources.bbv_source import BbvSource
from runshape.phases.sources.recorded import RecordedSource, open_recorded
from runshape.phases.sources.source import CountedSource, IntervalSource, StreamChoice
from runshape.phases.structures.parts import parse_structure, structure_name
from runshape.runs.recording.counts import StreamCounts
from runshape.runs.recording.markers import boundaries_at
from runshape.runs.recording.whole.counts import ProgramCounts
from runshape.runs.recording.whole.work import work_shares

_FEWEST_USEFUL_INTERVALS = 10
_ADVISED_INTERVALS = 100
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
    stream: StreamChoice = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Phases:
    """Group the intervals of a recording or BBV file into phases, and choose a simulation point for each.

    `points` fixes their number; otherwise BIC chooses it, up to `max_points` (30). The points are chosen to
    reproduce a memory recording's miss curve, and the columns of the table `metrics`, which may cover only a
    sample of the intervals. With `error_bars` they are a random sample (of 40), to which `estimate` can give
    bounds. `interval` merges intervals to a multiple of their length. `stream` selects a thread other than
    the busiest, or is "all" for slices of all threads and processes. `structure` names what the vectors
    count, in place of blocks and the miss curve. For samples, see `find_sampled_phases`.
    """
    parts = () if structure is None else parse_structure(structure)
    settings = Settings(points, max_points, seed, error_bars, parts, metrics)
    return phases_of(
        open_source(source, stream=stream, interval=interval, progress=progress), settings, progress
    )


def open_source(
    path: StrPath, *, stream: StreamChoice, interval: int | None, progress: Progress
) -> CountedSource:
    given = open_input(path, Kind.RECORDING, Kind.BBV, progress=progress)
    if given.kind is Kind.RECORDING:
        return open_recorded(given, stream=stream, interval=interval, progress=progress)
    if stream is not None:
        raise RunshapeError(f"--stream selects a thread of a recording, and {given.name} is not one.")
    return BbvSource(given, None if interval is None else whole_number("interval", interval), progress)


def phases_of(opened: CountedSource, settings: Settings, progress: Progress) -> Phases:
    found = analyse(opened, settings, progress)
    chosen, lengths = found.chosen, found.projection.instructions
    starts = opened.skipped_instructions + offsets_of(lengths)
    doubts = tuple(warning for table in found.metrics for warning in table.warnings)
    phases = Phases(
        source=opened.name,
        stream=opened.stream,
        structure=structure_name(settings.parts) or "blocks",
        seed=settings.seed,
        method=chosen.method,
        interval_length=opened.interval_length,
        labels=tuple(chosen.labels.tolist()),
        lengths=tuple(lengths.tolist()),
        skipped_instructions=opened.skipped_instructions,
        phases=found.phases,
        points=tuple(
            Point(row, int(chosen.labels[row]), weight, int(starts[row]), int(lengths[row]))
            for row, weight in zip(chosen.rows.tolist(), chosen.weights.tolist(), strict=True)
        ),
        warnings=opened.warnings
        + _too_short(opened, len(lengths), int(lengths.sum()))
        + _too_few(chosen)
        + doubts,
        checks=_checks(chosen, found.metrics, used=True) + _checks(chosen, _modelled_cpi(opened), used=False),
        sample=chosen.sample,
        stages=found.stages,
        _vectors=chosen.clustered,
    )
    if not isinstance(opened, RecordedSource):
        return phases
    if isinstance(opened.counts, ProgramCounts):
        return _with_global_markers(phases, opened.counts)
    coverage = work_shares(opened.recording)[opened.counts.stream.info.index]
    return _with_markers(replace(phases, coverage=coverage), opened.counts, opened.factor, progress)


def _checks(chosen: Selection, tables: Sequence[IntervalMetrics], *, used: bool) -> tuple[MetricCheck, ...]:
    return tuple(
        MetricCheck(
            name, table.origin_of(name), used, table.mean(name), float(chosen.weights @ rates[chosen.rows])
        )
        for table in tables
        for name, rates in table.rates.items()
    )


def _modelled_cpi(source: IntervalSource) -> list[IntervalMetrics]:
    timing = source.timing()
    return [replace(timing, rates={"cpi": timing.rates["cpi"]})] if timing else []


def _with_global_markers(phases: Phases, counts: ProgramCounts) -> Phases:
    owner = counts.process_of_slice.tolist()
    chosen = [point.interval for point in phases.points]
    wanted = [*chosen, *(each - 1 for each in chosen if each and owner[each - 1] == owner[each])]
    edges = dict(zip(wanted, counts.edges_of(wanted), strict=True))
    spans = {number: counts.slices_in(number) for number in dict.fromkeys(owner)}
    points = tuple(
        replace(
            point,
            process=list(spans).index(owner[at]),
            begin=edges[at][0],
            end=edges[at][1],
            warmup_begin=edges[at - 1][0] if at - 1 in spans[owner[at]] else None,
        )
        for point, at in zip(phases.points, chosen, strict=True)
    )
    processes = tuple(
        Process(counts.processes[number].pid, counts.processes[number].command, span.start, len(span))
        for number, span in spans.items()
    )
    return replace(phases, points=points, processes=processes, coverage=1.0)


def _with_markers(phases: Phases, counts: StreamCounts, factor: int, progress: Progress) -> Phases:
    edges = {point.interval + side for point in phases.points for side in (0, 1)} | {phases.intervals}
    found = boundaries_at(counts, [edge * factor for edge in edges], progress)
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


def _too_short(source: CountedSource, intervals: int, instructions: int) -> tuple[str, ...]:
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

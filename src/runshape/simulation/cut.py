"""Cutting a run's simulation points out as files that a simulator runs."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from runshape.base.arguments import StrPath, whole_number
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.base.wording import percent_text
from runshape.engines.cutter import LOG_NAME, prepare_folder, run_cutter
from runshape.engines.second_launch import second_launch
from runshape.phases.result import Phases
from runshape.runs.recording.counts import StreamCounts
from runshape.simulation.champsim.trace import ChampSimTraces
from runshape.simulation.checkpoints.writer import Checkpoints
from runshape.simulation.cutting.destination import publish, scratch_in
from runshape.simulation.cutting.log import Log
from runshape.simulation.cutting.plan import plan_cuts
from runshape.simulation.cutting.result import FORMATS, Region, Regions
from runshape.simulation.cutting.source import Source, open_source, private_part
from runshape.simulation.cutting.verdict import SecondRun, accepted
from runshape.simulation.cutting.writers import Outcome, RegionWriters, Settings
from runshape.simulation.repeats import repeat_correction

DEFAULT_CACHE_BYTES = 32 << 20
_SHORTEST_WARMUP, _LONGEST_WARMUP = 500_000, 2_000_000
"""After only 100k, a gshare predictor still left the CPI 1.6% to 2.4% too high."""
_REPLAYED_SHARE = 1.5
"""Of the cache, since its sets do not fill evenly."""
_LINE_BYTES = 64
_NOTABLE_ADDED = 0.01


def cut(
    run: StrPath | Phases,
    output: StrPath,
    *,
    format: str,
    recording: StrPath | None = None,
    warmup: int | None = None,
    cache_bytes: int = DEFAULT_CACHE_BYTES,
    start: int | None = None,
    length: int | None = None,
    tolerance: float = 0.01,
    command: Sequence[StrPath] | None = None,
    force: bool = False,
    progress: Progress = no_progress,
) -> Regions:
    """Run the recorded command again, and write each simulation point into the folder `output`.

    `run` is a folder that `runshape run` wrote, a recording, or phases with their `recording`.
    `format` is "champsim" for traces, or "elf" for executables. With `start` or `length`, one stretch is cut.
    Each file starts with a replay of the recently used lines, enough for a cache of `cache_bytes`, and then
    `warmup` real instructions: by default an interval, within 500k and 2M. A `warmup` of 0 leaves out both.
    A region whose block vector differs from the recorded one by more than the share `tolerance` is an error.
    `command` is run in place of the recorded one, in the current folder and environment.
    """
    if format not in FORMATS:
        raise RunshapeError(f"There is no format called {format}. Choose {' or '.join(FORMATS)}.")
    if not 0 <= tolerance <= 1:
        raise RunshapeError(f"The tolerance is a share from 0 to 1, not {tolerance}.")
    source = open_source(run, recording, start, length, progress)
    recorded = source.recording
    if format == "elf" and recorded.info.architecture != "x86_64":
        raise RunshapeError(
            f"Checkpoints are only for x86-64, and {recorded.folder} is of {recorded.info.architecture}. "
            "Use --format champsim, or `runshape export --format gem5`."
        )
    if recorded.info.architecture != os.uname().machine and recorded.info.engine != "qemu":
        raise RunshapeError(
            f"{recorded.folder} was recorded on {recorded.info.architecture}. Cut it on such a machine."
        )
    private = private_part(recorded, command)
    warmup = _default_warmup(source) if warmup is None else whole_number("warmup", warmup, least=0)
    cache_bytes = whole_number("cache_bytes", cache_bytes, least=0) if warmup else 0
    lines = int(_REPLAYED_SHARE * cache_bytes / _LINE_BYTES)
    writer = Checkpoints(lines) if format == "elf" else ChampSimTraces(recorded.info.architecture)
    counts = StreamCounts(source.stream)
    plan = plan_cuts(
        recorded,
        counts,
        source.spans,
        warmup=warmup,
        replayed_lines=lines,
        keeps_state=writer.keeps_state,
        progress=progress,
    )

    with (
        scratch_in(Path(output), force=force) as scratch,
        second_launch(private.invocation, scratch) as second,
    ):
        prepare_folder(scratch, plan.encode(), recorded, source.stream.process, private.chance)
        log = Log(scratch / LOG_NAME, plan)
        with RegionWriters(plan, log, counts, Settings(writer, warmup, tolerance, scratch)) as writers:

            def on_tick() -> None:
                log.follow()
                writers.start_passed()
                progress("Running the program again", len(log.closed) // 2, len(plan.cuts))

            first = recorded.manifest.start
            status = run_cutter(private.invocation, second.launch, scratch, first=first, on_tick=on_tick)
            log.finish()
            outcomes = writers.outcomes(progress)
        ending = SecondRun(status, log.executed, second.last_error(), private.invocation.streams[0])
        written, warnings = accepted(source, outcomes, ending, tolerance)
        warnings += tuple(_file_warnings(source, written))
        regions = Regions(
            folder=os.fspath(output),
            format=format,
            source=str(recorded.folder),
            cache_bytes=cache_bytes,
            regions=_weighted(source, written, scratch),
            warnings=(*(source.phases.warnings if source.phases else ()), *second.warnings, *warnings),
        )
        publish(regions, source.phases, scratch)
    return regions


def _file_warnings(source: Source, outcomes: Sequence[Outcome]) -> Iterator[str]:
    yield from dict.fromkeys(warning for each in outcomes for warning in each.written.warnings)
    pairs = zip(source.spans, outcomes, strict=True)
    share, interval = max((each.written.added / each.written.length, span.interval) for span, each in pairs)
    if share > _NOTABLE_ADDED:
        yield (
            f"Patches add {percent_text(share)} to the instructions of interval {interval}, and a simulator "
            "times them too. `added` in regions.json has each region's count."
        )


def _default_warmup(source: Source) -> int:
    """It only has to train the predictors, since the replay fills the caches."""
    interval = source.phases.interval_length if source.phases else source.recording.info.interval_length
    return min(max(interval, _SHORTEST_WARMUP), _LONGEST_WARMUP)


def _weighted(source: Source, outcomes: Sequence[Outcome], folder: Path) -> tuple[Region, ...]:
    """A region that `rep` stretches stands for as many more of the simulator's instructions."""
    pairs = list(zip(source.spans, outcomes, strict=True))
    correction = repeat_correction(source.phases) if source.phases else 1
    gains = [correction * (each.written.length / each.written.instructions - 1) for each in outcomes]
    stretched = [span.weight * (1 + gain) for span, gain in zip(source.spans, gains, strict=True)]
    return tuple(
        Region(
            interval=span.interval,
            weight=weight / sum(stretched),
            start=span.start,
            length=each.written.length,
            warmup=each.written.warmup,
            file=each.file,
            replay=each.written.replay,
            instructions=each.written.instructions,
            difference=each.difference,
            size_bytes=(folder / each.file).stat().st_size,
            added=each.written.added,
        )
        for (span, each), weight in zip(pairs, stretched, strict=True)
    )

"""Comparing the structures on a recorded run."""

from collections.abc import Sequence

import numpy as np

from runshape.base.arguments import StrPath, checked_seed, whole_number
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.base.wording import plural
from runshape.phases.metrics import IntervalMetrics
from runshape.phases.metrics_table import read_metrics
from runshape.phases.points.selection import MAX_POINTS
from runshape.phases.sources.recorded import RecordedSource, open_recorded
from runshape.phases.sources.source import StreamChoice
from runshape.phases.structures.comparison import VectorTally, score_clusterings, score_random
from runshape.phases.structures.embedding import DIMENSIONS, described, embed, join_embedded
from runshape.phases.structures.parts import (
    Part,
    check_parts,
    parse_structure,
    parts_in,
    structure_name,
)
from runshape.phases.structures.result import FEWEST_INTERVALS_PER_POINT, StructureComparison, StructureScore

_DEFAULT_POINTS = 10
_TRIALS = 5
_MOST_INTERVALS_FOR_TRIALS = 20_000


def compare_structures(
    recording: StrPath,
    *,
    metrics: StrPath | None = None,
    points: int | None = None,
    structures: Sequence[str] = (),
    interval: int | None = None,
    stream: StreamChoice = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> StructureComparison:
    """Find `points` (10) phases by each structure, and score them by CPI.

    CPI is the modelled one, or that of the table `metrics`. `structures` are by default all that the
    recording has. `interval` and `stream` are as for `find_phases`.
    """
    points = None if points is None else whole_number("points", points, most=MAX_POINTS)
    seed = checked_seed(seed)
    wanted = [parse_structure(name) for name in ([structures] if isinstance(structures, str) else structures)]
    source = open_recorded(recording, stream=stream, interval=interval, progress=progress)
    check_parts(source, (part for parts in wanted for part in parts))
    timing = source.timing() if metrics is None else read_metrics(metrics, source.lengths)
    if timing is None:
        raise RunshapeError(
            f"{source.name} has code detail only, and so no CPI to score by. "
            "Give your own with --metrics, or record again with `runshape record --detail memory`."
        )
    if "cpi" not in timing.rates:
        raise RunshapeError(f"{metrics} has no CPI to score by. Add a column called cycles, cpi or ipc.")
    return compare_on(source, timing, wanted, points, seed)


def compare_on(
    source: RecordedSource,
    timing: IntervalMetrics,
    wanted: Sequence[Sequence[Part]] = (),
    points: int | None = None,
    seed: int = 0,
) -> StructureComparison:
    lengths, cpi = source.lengths, timing.rates["cpi"]
    warnings = source.warnings + timing.warnings
    if not wanted and not source.machine:
        warnings += ("The memory structures are left out. Record with --detail memory to compare them too.",)
    count = min(points or min(_DEFAULT_POINTS, max(len(lengths) // 2, 1)), len(lengths))
    if len(lengths) < FEWEST_INTERVALS_PER_POINT * count:
        warnings += (
            f"With only {plural(len(lengths), 'interval')}, these scores cannot tell the structures apart. "
            "Record with a shorter --interval.",
        )
    trials = _TRIALS if len(lengths) <= _MOST_INTERVALS_FOR_TRIALS else 1

    def score(parts: Sequence[Part]) -> StructureScore:
        tallies = [VectorTally() for _ in parts]
        embedded = []
        for index, (part, tally) in enumerate(zip(parts, tallies, strict=True)):
            # One wide projection gives all the trials in one pass.
            batches = tally.counted(part.read(source).batches)
            rows = embed(source, part, batches, seed + index, DIMENSIONS * trials).vectors
            embedded.append([rows] * trials if part.is_rates else np.hsplit(rows, trials))
        joined = [join_embedded(rows) for rows in zip(*embedded, strict=True)]
        return StructureScore(
            structure_name(parts),
            sum(tally.dimensions for tally in tallies),
            sum(
                tally.values * (4 if part.as_bits else 8) for part, tally in zip(parts, tallies, strict=True)
            ),
            *score_clusterings(joined, lengths, cpi, count, seed),
        )

    def score_default() -> StructureScore:
        """Its trials share one projection."""
        _, metrics, vectors = described(source, (), seed)
        return StructureScore(
            "default", 0, 0, *score_clusterings([vectors] * trials, lengths, cpi, count, seed, metrics)
        )

    return StructureComparison(
        source=source.name,
        intervals=len(lengths),
        interval_length=source.interval_length,
        points=count,
        trials=trials,
        cpi=float(np.average(cpi, weights=lengths)),
        cpi_origin=timing.origin,
        structures=tuple(map(score, wanted or [[part] for part in parts_in(source)])),
        random=StructureScore("random", 0, 0, *score_random(lengths, cpi, count, seed)),
        warnings=warnings,
        default=None if wanted else score_default(),
    )

"""From any source of vectors to its phases and their points: embed, cluster, choose, name."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runshape.base.arguments import StrPath, checked_seed, whole_number
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress
from runshape.phases.clustering.features import describe
from runshape.phases.clustering.projection import Projection
from runshape.phases.metrics import IntervalMetrics
from runshape.phases.metrics_table import read_metrics
from runshape.phases.naming.names import distinct_names, plain_name
from runshape.phases.naming.stages import find_stages
from runshape.phases.points.selection import MAX_POINTS, Selection, choose_points, sample_points
from runshape.phases.points.two_phase import filled_in
from runshape.phases.result import Phase, Stage
from runshape.phases.sources.source import IntervalSource
from runshape.phases.structures.embedding import described
from runshape.phases.structures.parts import Part

DEFAULT_MAX_POINTS = 30
_DEFAULT_SAMPLE = 40


@dataclass
class Settings:
    """As the arguments of `find_phases`."""

    points: int | None = None
    max_points: int | None = None
    seed: int = 0
    error_bars: bool = False
    parts: tuple[Part, ...] = ()
    """By default, blocks and the miss curve."""
    metrics: StrPath | None = None

    def __post_init__(self) -> None:
        if self.points is not None and self.max_points is not None:
            raise RunshapeError("Give either points or max_points, not both.")
        if self.points is not None:
            self.points = whole_number("points", self.points, most=MAX_POINTS)
        if self.max_points is not None:
            self.max_points = whole_number("max_points", self.max_points, most=MAX_POINTS)
        self.seed = checked_seed(self.seed)
        if self.error_bars and 1 in (self.points, self.max_points):
            raise RunshapeError("One point gives no error bars. Ask for 20 or more.")


@dataclass(frozen=True)
class Analysis:
    projection: Projection
    metrics: list[IntervalMetrics]
    """Those that the points were chosen to reproduce."""
    chosen: Selection
    phases: tuple[Phase, ...]
    stages: tuple[Stage, ...]


def analyse(source: IntervalSource, settings: Settings, progress: Progress) -> Analysis:
    points, max_points, seed = settings.points, settings.max_points, settings.seed
    projection, metrics, vectors = _described(source, settings)
    lengths = projection.instructions
    if settings.error_bars:
        count = points or max_points or _DEFAULT_SAMPLE
        chosen = sample_points(vectors, lengths, metrics, count, seed, progress)
    else:
        most = max_points or DEFAULT_MAX_POINTS
        chosen = choose_points(
            vectors, lengths, metrics, points, most, seed, progress, source.join_alike, source.may_drift
        )

    return Analysis(projection, metrics, chosen, *_named(source, projection, chosen))


def _named(
    source: IntervalSource, projection: Projection, chosen: Selection
) -> tuple[tuple[Phase, ...], tuple[Stage, ...]]:
    labels, lengths, shares = chosen.labels, projection.instructions, chosen.shares
    mix, timing = source.code_mix(labels), source.timing()
    stage_of = find_stages(labels, lengths, projection.vectors, mix)
    members = [np.flatnonzero(stage_of == stage) for stage in range(stage_of.max() + 1)]
    names, stage_names = [""] * len(shares), [f"Stage {stage}" for stage in range(len(members))]
    if mix:
        cycles = np.bincount(labels, lengths * timing.rates["cpi"]) if timing else None
        names = distinct_names(mix, None if cycles is None else (cycles / (shares * lengths.sum())).tolist())
        stage_names = distinct_names(mix.joined(stage_of))
    sizes = np.bincount(labels)
    hottest = [mix.hottest(phase) if mix else () for phase in range(len(shares))]
    phases = tuple(
        Phase(phase, plain_name(functions), float(shares[phase]), int(sizes[phase]), functions, names[phase])
        for phase, functions in enumerate(hottest)
    )
    stages = tuple(
        Stage(name, tuple(own.tolist()), float(shares[own].sum()))
        for name, own in zip(stage_names, members, strict=True)
    )
    return phases, stages


def _described(
    source: IntervalSource, settings: Settings
) -> tuple[Projection, list[IntervalMetrics], NDArray[np.float32]]:
    projection, metrics, vectors = described(source, settings.parts, settings.seed)
    if settings.metrics is not None:
        table = read_metrics(settings.metrics, projection.instructions, partial=True)
        if table.covered is not None:
            table = filled_in(table, describe(vectors, projection.instructions, metrics).gaps)
        metrics.insert(0, table)
    return projection, metrics, vectors

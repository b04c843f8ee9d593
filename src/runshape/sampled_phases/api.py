"""Finding the phases of a run from its samples."""

from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.phases.pipeline import DEFAULT_MAX_POINTS, Settings, analyse
from runshape.phases.structures.embedding import DIMENSIONS
from runshape.sampled_phases.result import SampledPhases, TypicalSlice
from runshape.sampled_phases.source import SampledRun, SampledSource
from runshape.sampled_phases.time_slices import slice_size


def find_sampled_phases(
    samples: StrPath,
    *,
    points: int | None = None,
    max_points: int | None = None,
    interval: timedelta | None = None,
    stream: int | None = None,
    binary: StrPath | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> SampledPhases:
    """Cut samples into slices of CPU time, and group those into phases. No simulator can use the result.

    `points` fixes the number of phases; otherwise it is found, up to `max_points` (30). `interval` is a
    slice's CPU time, by default chosen from the number of samples. All threads and processes count together,
    unless `stream` selects one. `binary` is a copy of a program or library that is no longer where it ran.
    """
    settings = Settings(points, max_points, seed)
    return sampled_phases_of(SampledRun(samples, stream, binary, progress), interval, settings, progress)


def sampled_phases_of(
    run: SampledRun, interval: timedelta | None, settings: Settings, progress: Progress
) -> SampledPhases:
    source = SampledSource(run, slice_size(run.ordered, interval))
    found = analyse(source, settings, progress)
    vectors, labels = found.projection.vectors, found.chosen.labels
    how_many = f"k = {settings.points} as asked"
    if not settings.points:
        most = settings.max_points or DEFAULT_MAX_POINTS
        how_many = f"k by BIC up to {most}, less the phases that differ only by sampling noise"
    return SampledPhases(
        source=source.name,
        stream=source.stream,
        seed=settings.seed,
        method=f"slices of CPU time; k-means on {DIMENSIONS} principal components, {how_many}",
        sample_period_ns=run.ordered.period_ns,
        slice_samples=source.slice_samples,
        samples=len(source.slice_of),
        labels=tuple(labels.tolist()),
        starts_ns=source.starts_ns,
        ends_ns=source.ends_ns,
        phases=found.phases,
        points=tuple(
            TypicalSlice(row, phase.phase, phase.share, source.starts_ns[row], source.ends_ns[row])
            for phase, row in zip(found.phases, _most_typical(vectors, labels), strict=True)
        ),
        bases=run.vectors.bases,
        warnings=source.warnings,
        stages=found.stages,
        _vectors=vectors,
    )


def source_for(phases: SampledPhases, run: SampledRun) -> SampledSource:
    """The slices in which these phases were found earlier."""
    source = SampledSource(run, phases.slice_samples)
    if (len(source.slice_of), source.starts_ns) != (phases.samples, phases.starts_ns):
        raise RunshapeError(
            f"These phases were not found in {source.name} as it is now. "
            f"Give their source, {phases.source}, or find them again."
        )
    return source


def _most_typical(vectors: NDArray[np.float32], labels: NDArray[np.int32]) -> list[int]:
    members = [np.flatnonzero(labels == phase) for phase in range(int(labels.max()) + 1)]
    return [
        int(rows[np.square(vectors[rows] - vectors[rows].mean(axis=0)).sum(axis=1).argmin()])
        for rows in members
    ]

"""Finding the phases of a run from its samples."""

from dataclasses import replace
from datetime import timedelta
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from runshape.base.arguments import whole_number
from runshape.base.errors import RunshapeError
from runshape.base.flow import Integers
from runshape.base.progress import Progress, no_progress
from runshape.base.sparse import offsets_of
from runshape.base.vectors import VectorBatch
from runshape.io.files import StrPath
from runshape.phases.api import point_limits
from runshape.phases.naming import BlockFunctions, hottest_functions, phase_name
from runshape.phases.points.selection import choose_points
from runshape.phases.result import Phase
from runshape.phases.structures.vectors import DIMENSIONS
from runshape.runs.samples.reading import open_samples
from runshape.sampled_phases.result import SampledPhases, TypicalSlice
from runshape.sampled_phases.sampled_code import SampledCode
from runshape.sampled_phases.sampling_noise import join_alike, main_components
from runshape.sampled_phases.slice_vectors import SliceVectors
from runshape.sampled_phases.time_slices import ordered_samples, slice_size, slice_warnings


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
    points, max_points = point_limits(points, max_points)
    seed = whole_number("seed", seed, least=0, most=2**64 - 1)
    return SampledRun(samples, stream, binary, progress).phases(interval, points, max_points or 30, seed)


class SampledRun:
    """Samples, opened once for their phases and whatever is shown with them."""

    def __init__(
        self,
        path: StrPath,
        stream: int | None,
        binary: StrPath | None,
        progress: Progress,
        *,
        infer: bool = True,
    ) -> None:
        self.ordered = ordered_samples(open_samples(path, binary=binary, progress=progress), stream)
        self.samples = self.ordered.samples
        self.code = SampledCode(self.samples, binary)
        self.warnings = self.ordered.warnings + self.code.warnings
        self._progress, self._infer = progress, infer

    def phases(
        self,
        interval: timedelta | None = None,
        points: int | None = None,
        max_points: int = 30,
        seed: int = 0,
    ) -> SampledPhases:
        size = slice_size(self.ordered, interval)
        slice_of = self.ordered.slice_of(size)
        sizes = np.bincount(slice_of)
        vectors = self._projected(slice_of, seed)
        labels = choose_points(vectors, sizes, [], points, max_points, seed, self._progress).labels
        how_many = f"k = {points} as asked"
        if not points:
            labels = join_alike(labels, slice_of, self._vectors.address_range, seed)
            how_many = f"k by BIC up to {max_points}, less the phases that differ only by sampling noise"

        shares, bounds = np.bincount(labels, sizes) / sizes.sum(), offsets_of(sizes)
        starts, ends = (
            self.samples.time_ns[bounds[:-1]].tolist(),
            self.samples.time_ns[bounds[1:] - 1].tolist(),
        )
        functions = [(each.name, each.module.name) for each in self.code.functions]
        sites = VectorBatch(
            bounds, self.code.site.astype(np.int32), np.ones(len(slice_of)), sizes, len(self.code.function)
        )
        hottest = hottest_functions([sites], labels, BlockFunctions(functions, self.code.function))
        return SampledPhases(
            source=self.samples.info.path,
            stream=self.ordered.stream,
            seed=seed,
            method=f"slices of CPU time; k-means on {DIMENSIONS} principal components, {how_many}",
            sample_period_ns=self.ordered.period_ns,
            slice_samples=size,
            samples=len(slice_of),
            labels=tuple(labels.tolist()),
            starts_ns=tuple(starts),
            ends_ns=tuple(ends),
            phases=tuple(
                Phase(phase, phase_name(own), float(shares[phase]), int((labels == phase).sum()), own)
                for phase, own in enumerate(hottest)
            ),
            points=tuple(
                TypicalSlice(row, phase, float(shares[phase]), starts[row], ends[row])
                for phase, row in enumerate(_most_typical(vectors, labels))
            ),
            bases=self._vectors.bases,
            warnings=self.warnings + self._vectors.warnings + slice_warnings(self.ordered, size, len(sizes)),
            _vectors=vectors,
        )

    def slices_of(self, phases: SampledPhases) -> Integers:
        """Each sample's slice, in phases that were found earlier."""
        slice_of = self.ordered.slice_of(phases.slice_samples)
        starts = self.samples.time_ns[offsets_of(np.bincount(slice_of))[:-1]]
        if len(slice_of) != phases.samples or tuple(starts.tolist()) != phases.starts_ns:
            raise RunshapeError(
                f"These phases were not found in {self.samples.info.path} as it is now. "
                f"Give their source, {phases.source}, or find them again."
            )
        return slice_of

    def with_vectors(self, phases: SampledPhases) -> SampledPhases:
        slice_of = self.slices_of(phases)
        if phases._vectors is not None:
            return phases
        return replace(phases, _vectors=self._projected(slice_of, phases.seed))

    @cached_property
    def _vectors(self) -> SliceVectors:
        self._progress("Inferring counts", 0, None)
        return SliceVectors(self.samples, self.code, infer=self._infer)

    def _projected(self, slice_of: Integers, seed: int) -> NDArray[np.float32]:
        return main_components(slice_of, self._vectors.column, self._vectors.value, DIMENSIONS, seed)


def _most_typical(vectors: NDArray[np.float32], labels: NDArray[np.int32]) -> list[int]:
    members = [np.flatnonzero(labels == phase) for phase in range(int(labels.max()) + 1)]
    return [
        int(rows[np.square(vectors[rows] - vectors[rows].mean(axis=0)).sum(axis=1).argmin()])
        for rows in members
    ]

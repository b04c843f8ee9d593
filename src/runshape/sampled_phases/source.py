"""Samples, cut into slices of time, as one more source of vectors for the phases pipeline."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from runshape.base.arguments import StrPath
from runshape.base.arrays import Floats, Integers, offsets_of
from runshape.base.progress import Progress
from runshape.base.vectors import VectorBatch
from runshape.inputs import Kind, open_input
from runshape.phases.clustering.grouping import Labels
from runshape.phases.clustering.projection import Projection
from runshape.phases.naming.code_mix import CodeMap, CodeMix
from runshape.phases.sources.source import IntervalSource
from runshape.sampled_phases.sampled_code import SampledCode
from runshape.sampled_phases.sampling_noise import join_alike, main_components
from runshape.sampled_phases.slice_vectors import SliceVectors
from runshape.sampled_phases.time_slices import ordered_samples, slice_warnings


class SampledRun:
    """Samples in the order of time, and the code that they fell in. They may be too few for slices."""

    def __init__(self, path: StrPath, stream: int | None, binary: StrPath | None, progress: Progress) -> None:
        self.ordered = ordered_samples(
            open_input(path, Kind.SAMPLES, progress=progress).samples(binary), stream
        )
        self.samples = self.ordered.samples
        self.code = SampledCode(self.samples, binary)
        self.warnings = self.ordered.warnings + self.code.warnings
        self._progress = progress

    @cached_property
    def vectors(self) -> SliceVectors:
        self._progress("Inferring counts", 0, None)
        return SliceVectors(self.samples, self.code)


class SampledSource(IntervalSource):
    """An interval is a slice, and its length is in samples."""

    def __init__(self, run: SampledRun, slice_samples: int) -> None:
        self.run, self.slice_samples = run, slice_samples
        self.name, self.stream = run.samples.info.path, run.ordered.stream
        self.slice_of = run.ordered.slice_of(slice_samples)
        """Of each sample."""
        self._bounds = offsets_of(np.bincount(self.slice_of))
        self.starts_ns = tuple(run.samples.time_ns[self._bounds[:-1]].tolist())
        self.ends_ns = tuple(run.samples.time_ns[self._bounds[1:] - 1].tolist())

    def blocks(self) -> Iterator[VectorBatch]:
        yield self._by_slice(self.run.vectors.column, self.run.vectors.value)

    def project(self, batches: Iterable[VectorBatch], seed: int, dimensions: int) -> Projection:
        (batch,) = batches
        rows = main_components(self.slice_of, batch.columns, batch.values, dimensions, seed)
        return Projection(rows, batch.instructions)

    def join_alike(self, labels: Labels, seed: int) -> Labels:
        return join_alike(labels, self.slice_of, self.run.vectors.address_range, seed)

    def code_mix(self, labels: Labels) -> CodeMix:
        """By the samples themselves, not by inferred counts."""
        code = self.run.code
        owners = CodeMap([(each.name, each.module.name) for each in code.functions], code.function)
        return CodeMix.of([self._by_slice(code.site, np.ones(len(code.site)))], labels, owners)

    @property
    def warnings(self) -> tuple[str, ...]:
        too_small = slice_warnings(self.run.ordered, self.slice_samples, len(self.starts_ns))
        return self.run.warnings + too_small

    def _by_slice(self, column: Integers, value: Floats) -> VectorBatch:
        """From a column and a value for each sample."""
        return VectorBatch(
            self._bounds, column.astype(np.int32), value, np.diff(self._bounds), int(column.max()) + 1
        )

"""What the pipeline asks of anything that has a vector for each interval."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Literal

from runshape.base.errors import RunshapeError
from runshape.base.vectors import VectorBatch
from runshape.phases.clustering.grouping import Labels
from runshape.phases.clustering.projection import Projection, project
from runshape.phases.metrics import IntervalMetrics
from runshape.phases.naming.code_mix import CodeMix

StreamChoice = int | Literal["all"] | None
"""A thread by its number, the whole program, or the busiest thread."""


class IntervalSource(ABC):
    """A stream of a recording, a BBV file, or samples cut into slices of time."""

    name: str
    stream: int | None = None
    may_drift = False
    """Whether another run may do other work at the same markers."""

    @abstractmethod
    def blocks(self) -> Iterator[VectorBatch]:
        """The basic block vectors."""

    @abstractmethod
    def code_mix(self, labels: Labels) -> CodeMix | None:
        """Of each phase, if the input names its functions. The vectors must have been read."""

    @property
    @abstractmethod
    def warnings(self) -> tuple[str, ...]:
        """Complete once the vectors have been read."""

    def project(self, batches: Iterable[VectorBatch], seed: int, dimensions: int) -> Projection:
        return project(batches, seed=seed, dimensions=dimensions)

    def join_alike(self, labels: Labels, seed: int) -> Labels:
        """Joins the phases that differ only by the noise of measuring. Exact counts have none."""
        return labels

    def miss_curve(self) -> IntervalMetrics | None:
        """With memory detail: the modelled misses of caches from 8 KiB to 32 MiB, and mispredictions."""
        return None

    def behaviour(self) -> IntervalMetrics | None:
        """With memory detail: what points are chosen to reproduce, which is the miss curve and more."""
        return None

    def timing(self) -> IntervalMetrics | None:
        """With memory detail: the modelled CPI and misses of the recording's machine."""
        return None


class CountedSource(IntervalSource):
    """One whose intervals are counted in instructions, and so can be simulated."""

    skipped_instructions = 0
    recorded_length: int
    interval_length: int
    """After merging. A BBV file's two lengths are known only once its vectors have been read."""


def merge_factor(name: str, own: int, wanted: int, tolerance: float) -> int:
    factor = max(1, (wanted + own // 2) // own)
    if abs(factor * own - wanted) > tolerance * wanted:
        if wanted < own:
            raise RunshapeError(
                f"{name} has intervals of {own:,} instructions, which cannot be split. "
                f"Use a multiple of that, or record again with --interval {wanted}."
            )
        lower = wanted // own * own
        raise RunshapeError(
            f"--interval must be a multiple of the {own:,} instructions of {name}, "
            f"such as {lower} or {lower + own}."
        )
    return factor

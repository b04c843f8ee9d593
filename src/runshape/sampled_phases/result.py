"""Phases of a sampled run. They are slices of time, so nothing here is in instructions."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from runshape.base.colours import phase_colour
from runshape.base.summary import Cell, Part, Summary, Table, number, percent
from runshape.base.wording import (
    duration_text,
    percent_text,
    plural,
)
from runshape.phases.result import Phase, Stage, Staged

NOT_FOR_SIMULATORS = "These are slices of time, not instruction offsets, so a simulator cannot use them."


@dataclass(frozen=True)
class TypicalSlice:
    """The slice that is most like the rest of its phase."""

    interval: int
    phase: int
    weight: float
    """Its phase's share of the samples."""
    start_ns: int
    """By the wall clock, from the file's first sample."""
    end_ns: int


@dataclass(frozen=True)
class VectorBasis:
    """What stands for some of the samples in the slices' vectors."""

    basis: str
    """Either "inferred block counts" or "samples by address"."""
    samples: int


@dataclass(frozen=True)
class SampledPhases(Staged):
    """A run cut into slices of equal CPU time, and their phases. All shares are of samples."""

    source: str
    stream: int | None
    """The thread that was analysed, or None for all of them together."""
    seed: int
    method: str
    sample_period_ns: int
    """The CPU time that one sample stands for."""
    slice_samples: int
    """Of every slice but the last, which takes the remainder."""
    samples: int
    labels: tuple[int, ...]
    """The phase of each slice."""
    starts_ns: tuple[int, ...]
    """Each slice's first sample: by the wall clock, from the file's first sample."""
    ends_ns: tuple[int, ...]
    """Its last."""
    phases: tuple[Phase, ...]
    points: tuple[TypicalSlice, ...]
    bases: tuple[VectorBasis, ...]
    warnings: tuple[str, ...]
    stages: tuple[Stage, ...] = ()
    _vectors: NDArray[np.float32] | None = field(default=None, repr=False, compare=False)
    """The projected vector of each slice, for the report's similarity matrix. Not saved."""

    @property
    def slice_cpu_ns(self) -> int:
        return self.slice_samples * self.sample_period_ns

    @property
    def samples_per_slice(self) -> tuple[int, ...]:
        whole = (self.slice_samples,) * (self.intervals - 1)
        return (*whole, self.samples - sum(whole))

    def summary(self) -> Summary:
        threads = "all threads" if self.stream is None else f"stream {self.stream}"
        headline = (
            f"{plural(len(self.phases), 'phase')} in {plural(self.intervals, 'slice')} of "
            f"{duration_text(self.slice_cpu_ns)} of CPU time, "
            f"from {plural(self.samples, 'sample')} of {threads}."
        )
        stage_of = self._stage_of()
        rows = (
            {
                "Phase": Cell(str(point.phase), point.phase, colour=phase_colour(stage_of[point.phase])),
                "CPU time": percent(point.weight),
                "Slices": number(self.phases[point.phase].intervals),
                "Typical": number(point.interval, "d"),
                "Seen at": Cell(f"{point.start_ns / 1e9:,.3f} s", point.start_ns),
                "Name": Cell(self.phases[point.phase]._shown_name, most_characters=70),
            }
            for point in sorted(self.points, key=lambda point: (-point.weight, point.phase))
        )
        parts: list[Part] = [
            headline,
            *self._stage_parts(),
            Table.of("points", rows),
            f"Vectors: {bases_text(self)}.",
            NOT_FOR_SIMULATORS,
        ]
        return Summary(parts, labels=[stage_of[each] for each in self.labels], lengths=self.samples_per_slice)


def bases_text(phases: SampledPhases) -> str:
    bases = (f"{each.basis} for {percent_text(each.samples / phases.samples)}" for each in phases.bases)
    return f"{' and '.join(bases)} of the samples"

"""Turns the counts that the recorder keeps within each interval into series of statistics."""

from collections.abc import Collection, Iterable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from runshape.complexity.wavelets import SeriesBatch
from runshape.phases.metrics import modelled_cycles
from runshape.phases.sources.recorded import RecordedSource
from runshape.runs.machine import Machine
from runshape.runs.recording.memory import SAMPLES, SERIES

Counts = NDArray[np.float64]


def recorded_series(
    source: RecordedSource, names: Collection[str], samples: int = SAMPLES, only: int | None = None
) -> Iterator[SeriesBatch]:
    """These statistics within each interval, or within `only` one. `samples` must divide 1,024."""
    machine = source.require_machine("A series within each interval")
    span = slice(None) if only is None else slice(only * source.factor, (only + 1) * source.factor)
    for counts in merge_samples(source.memory.samples(source.recorded_length, span), source.factor):
        if samples < SAMPLES:
            counts = counts.reshape(len(SERIES), -1, samples, SAMPLES // samples).sum(axis=3)
        yield statistics(machine, dict(zip(SERIES, counts, strict=True)), names)


def merge_samples(batches: Iterable[Counts], factor: int) -> Iterator[Counts]:
    """Join every `factor` intervals into one with as many samples. Axes: kind, interval, sample."""
    if factor == 1:
        yield from batches
        return
    done = 0
    pending: Counts = np.zeros((0, 0))
    for batch in batches:
        kinds, intervals, samples = batch.shape
        first = done % factor * samples
        targets = (first + np.arange(intervals * samples)) // factor
        size = (targets[-1] // samples + 1) * samples
        merged: Counts = np.array(
            [np.bincount(targets, counts.ravel(), size) for counts in batch], np.float64
        )
        if first:
            merged[:, :samples] += pending
        done += intervals
        if done % factor:
            merged, pending = merged[:, :-samples], merged[:, -samples:]
        if merged.size:
            yield merged.reshape(kinds, -1, samples)
    if done % factor:
        yield pending[:, np.newaxis]


def statistic_names(machine: Machine) -> tuple[str, ...]:
    return ("ipc", "cpi", *machine.event_cycles, "code")


def statistics(machine: Machine, counts: Mapping[str, Counts], names: Iterable[str]) -> SeriesBatch:
    """Each is a rate per instruction, except `ipc`.

    An interval with empty samples (the run's last, or one with fewer blocks than samples) is resampled:
    each sample takes the value at the instruction in its middle.
    """
    instructions = counts["instructions"]
    samples = instructions.shape[1]
    uneven = np.flatnonzero((instructions == 0).any(axis=1))
    sources = np.empty((len(uneven), samples), np.intp)
    for row, ends in enumerate(instructions[uneven].cumsum(axis=1)):
        sources[row] = np.searchsorted(ends, (np.arange(samples) + 0.5) * ends[-1] / samples)

    def rate(name: str) -> Counts:
        total = modelled_cycles(machine, instructions, counts) if name in ("cpi", "ipc") else counts[name]
        values = total / np.maximum(instructions, 1)
        values[uneven] = np.take_along_axis(values[uneven], sources, axis=1)
        return 1 / values if name == "ipc" else values

    return {name: rate(name) for name in names}

"""The structures of memory accesses. The recorder's models count them while the program runs."""

import numpy as np

from runshape.base.vectors import dense_batch, merge_intervals, without_repeats
from runshape.phases.sources.recorded import RecordedSource
from runshape.phases.structures.structure import Structure, Vectors
from runshape.runs.recording.memory import DIMENSION_NAMES


def stored(section: str, meaning: str) -> Structure:
    """One that a recording holds as it is."""

    def read(recorded: RecordedSource) -> Vectors:
        batches = recorded.memory.vectors(section)
        if recorded.factor > 1:
            batches = map(without_repeats, merge_intervals(batches, recorded.factor))
        return Vectors(batches, DIMENSION_NAMES.get(section, ()))

    return Structure(read, meaning, needs_memory=True)


def reuse_vectors(recorded: RecordedSource) -> Vectors:
    """A dimension per cache of the miss curve: its misses."""
    misses = np.column_stack(list(recorded.curve_misses.values()))
    return Vectors(iter([dense_batch(misses, recorded.lengths)]), list(recorded.curve_misses))

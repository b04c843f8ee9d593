"""The warm-up that each point needs for a cache of a given size, and what a shorter one costs. Modelled."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Floats, offsets_of
from runshape.base.progress import Progress
from runshape.phases.metrics import modelled_cycles
from runshape.phases.result import Point
from runshape.runs.machine import Machine
from runshape.runs.recording.folder import Stream
from runshape.runs.recording.memory import StreamMemory
from runshape.simulation.warming.filling import Filling

SMALLEST_CACHE_BYTES = 4096
TOLERATED_BIAS = 0.02
"""The share of a point's modelled cycles that misses for want of warm-up may add."""
FAR_TOO_COLD = 0.1
"""The same for the whole estimate, past which a warm-up is warned of."""


def interval_edges(stream: Stream) -> NDArray[np.int64]:
    """Where each recorded interval starts, and the last one ends."""
    lengths = np.array([part.instructions for part in stream.thread.intervals], np.int64)
    return stream.info.skipped_instructions + offsets_of(lengths)


class WarmupModel:
    """Instructions are the recorded thread's, where `rep` counts once. Points lie on intervals' edges."""

    def __init__(
        self,
        stream: Stream,
        machine: Machine,
        points: Sequence[Point],
        cache_bytes: int | None,
        progress: Progress,
    ) -> None:
        """Without `cache_bytes`, the cache is the last level of the `machine` that was recorded."""
        self.cache_bytes = cache_bytes or machine.ll.size_kib << 10
        memory = StreamMemory(stream, progress)
        sizes_bytes, misses = memory.misses_by_size()
        self.largest_bytes = int(sizes_bytes[-1])
        """Of the curve. Reuse at a greater distance looks like a first use."""
        self._edges = edges = interval_edges(stream)
        lines = sizes_bytes / machine.line_bytes
        self._filling = Filling(lines, misses, self.cache_bytes / machine.line_bytes)
        self._starts = np.array([point.start for point in points], np.int64)
        self._firsts = np.searchsorted(edges, self._starts)
        ends = np.searchsorted(edges, self._starts + np.array([point.length for point in points]))
        self._spans = [range(first, end) for first, end in zip(self._firsts, ends, strict=True)]
        self._weights = np.array([point.weight / point.length for point in points])

        totals = memory.totals()
        totals["ll_misses"] = np.array([np.interp(self.cache_bytes, sizes_bytes, row) for row in misses])
        events = {name: totals[name] for name in machine.event_cycles}
        self.cycles = self._of_points(modelled_cycles(machine, np.diff(edges), events))
        self.warm_misses = self._of_points(totals["ll_misses"])
        self.miss_cycles = max(machine.ll.miss_cycles, 1)

    def needs(self) -> NDArray[np.int64]:
        """Each point's warm-up, in whole intervals or back to the thread's start."""
        tolerated = TOLERATED_BIAS * self.cycles / self.miss_cycles
        fills = [self._filling.least_fill(*pair) for pair in zip(self._spans, tolerated, strict=True)]
        places = self._filling.latest_starts(self._firsts, np.array(fills, np.float64))
        unrecorded = np.minimum(np.maximum(-places, 0) * self._first_length, self._edges[0]).astype(np.int64)
        return np.asarray(self._starts - self._edges[np.maximum(places, 0).astype(np.int64)] + unrecorded)

    def cold_misses(self, warmups: Floats) -> Floats:
        """What each point misses after its warm-up, beyond what it would in the whole run."""
        begins = self._starts - warmups
        unrecorded = np.maximum(self._edges[0] - begins, 0) / self._first_length
        places = np.interp(begins, self._edges, np.arange(len(self._edges))) - unrecorded
        is_whole = begins <= 0
        fills = self._filling.fills_between(np.where(is_whole, self._firsts, places), self._firsts)
        extra = [self._filling.cold_misses(*pair) for pair in zip(self._spans, fills, strict=True)]
        return np.where(is_whole, 0, extra)

    def per_instruction(self, counts: Floats) -> float:
        """The whole run's rate, estimated from each point's count."""
        return float(self._weights @ counts)

    def bias(self, cold_misses: Floats) -> float:
        """The share that they add to the whole run's modelled CPI."""
        return self.miss_cycles * self.per_instruction(cold_misses) / self.per_instruction(self.cycles)

    @property
    def _first_length(self) -> int:
        return max(int(self._edges[1] - self._edges[0]), 1)

    def _of_points(self, counts: Floats) -> Floats:
        return np.array([counts[span.start : span.stop].sum() for span in self._spans])

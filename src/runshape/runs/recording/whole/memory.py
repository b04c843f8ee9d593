"""The memory detail of a whole program's slices, from that of its threads' intervals.

Each piece's events are known to a 1,024th of an interval. Everything else is known only for the interval, and
is shared out among its pieces: misses as their nearest events fell, and the rest by instructions.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from runshape.base.arrays import Floats, offsets_of
from runshape.base.progress import Progress, no_progress
from runshape.base.vectors import VectorBatch
from runshape.runs.recording.folder import Recording
from runshape.runs.recording.memory import EVENTS, SAMPLES, SERIES, StreamMemory
from runshape.runs.recording.whole.counts import ProgramCounts

_SLICES_AT_A_TIME = 128
_FIRST_EVENT = SERIES.index(EVENTS[0])
_FAINT_RATE = 1e-7
"""Per instruction. It shares out what an interval has without any of the nearest event."""


class ProgramMemory:
    def __init__(self, recording: Recording, counts: ProgramCounts, progress: Progress) -> None:
        self._counts, self._progress, self._recorded_length = counts, progress, recording.info.interval_length
        self._streams = [StreamMemory(each, no_progress) for each in recording.streams]
        self._firsts = offsets_of(np.array([each.info.intervals for each in recording.streams]))
        self._interval = self._firsts[counts.piece_stream] + [piece.interval for piece in counts.pieces]
        """Of each piece, among those of all streams."""
        self._instructions = np.array([piece.part.instructions for piece in counts.pieces], np.float64)
        self._latest: dict[int, tuple[int, Floats]] = {}

    def vectors(self, section: str) -> Iterator[VectorBatch]:
        from scipy.sparse import csr_array, vstack

        batches = [batch for each in self._streams for batch in each.vectors(section)]
        width = max(each.width for each in batches)
        rows = [csr_array((each.values, each.columns, each.offsets), (len(each), width)) for each in batches]
        by_interval, shares = vstack(rows, "csr"), self._shares(self._instructions)
        for first in range(0, len(self._counts.slices), _SLICES_AT_A_TIME):
            span = slice(first, first + _SLICES_AT_A_TIME)
            some = shares[span] @ by_interval
            offsets, columns = some.indptr.astype(np.int64), some.indices.astype(np.int32)
            yield VectorBatch(offsets, columns, some.data, self._counts.lengths[span], width)

    def totals(self) -> dict[str, Floats]:
        slices = len(self._counts.slices)
        events = {
            name: np.bincount(self._counts.piece_slice, each, slices) for name, each in self._events.items()
        }
        return {"accesses": self._shares(self._instructions) @ self._joined("totals")["accesses"], **events}

    def miss_curve(self) -> dict[str, Floats]:
        return self._as_events_fell(self._joined("miss_curve"))

    def overlap(self) -> dict[str, Floats]:
        return self._as_events_fell(self._joined("overlap"))

    def samples(self, interval_length: int, span: slice) -> Iterator[Floats]:
        """As a stream's. Each thread's part of a slice is stretched over all of it, and they add up."""
        counts, chosen = self._counts, range(len(self._counts.slices))[span]
        for first in range(0, len(chosen), _SLICES_AT_A_TIME):
            some = chosen[first : first + _SLICES_AT_A_TIME]
            batch = np.zeros((len(SERIES), len(some), SAMPLES))
            for row, number in enumerate(some):
                pieces = np.arange(*counts.piece_offsets[number : number + 2])
                for stream in np.unique(counts.piece_stream[pieces]):
                    batch[:, row] += self._stretched(pieces[counts.piece_stream[pieces] == stream].tolist())
            yield batch
            self._progress("Reading slices", first + len(some), len(chosen))

    def _stretched(self, pieces: list[int]) -> Floats:
        """One thread's, which follow one another."""
        bounds = np.append(0, self._instructions[pieces].cumsum())
        edges, series = np.linspace(0, bounds[-1], SAMPLES + 1), np.zeros((len(SERIES), SAMPLES))
        for piece, start, end in zip(pieces, bounds, bounds[1:], strict=False):
            series += self._between(piece, edges.clip(start, end) - start)
        return series

    def _between(self, piece: int, positions: Floats) -> Floats:
        """By SERIES, what falls between positions in the piece. Waiting is not among its instructions."""
        stream, own = int(self._counts.piece_stream[piece]), self._counts.pieces[piece]
        if self._latest.get(stream, (-1,))[0] != own.interval:
            (read,) = self._streams[stream].samples(
                self._recorded_length, slice(own.interval, own.interval + 1)
            )
            self._latest[stream] = own.interval, np.pad(read[:, 0], ((0, 0), (1, 0))).cumsum(axis=1)
        running = self._latest[stream][1]
        counts = np.diff([np.interp(own.offset + positions, running[0], each) for each in running])
        counts[:_FIRST_EVENT] *= self._counts.piece_work[piece] / own.part.instructions
        return counts

    @cached_property
    def _events(self) -> dict[str, Floats]:
        """Of each piece."""
        totals = self._joined("totals")
        events = np.array([totals[name][self._interval] for name in EVENTS])
        is_shared = np.bincount(self._interval)[self._interval] > 1
        for piece in np.flatnonzero(is_shared).tolist():
            events[:, piece] = self._between(piece, np.array([0, self._instructions[piece]]))[
                _FIRST_EVENT:, 0
            ]
        return dict(zip(EVENTS, events, strict=True))

    def _as_events_fell(self, by_interval: dict[str, Floats]) -> dict[str, Floats]:
        shares = {
            cache: self._shares(self._events[f"{cache}_misses"] + _FAINT_RATE * self._instructions)
            for cache in ("l1i", "l1d", "ll")
        }
        return {name: shares[name.partition("_")[0]] @ each for name, each in by_interval.items()}

    def _shares(self, weights: Floats) -> Any:
        """A matrix of slices by intervals, from a weight for each piece."""
        from scipy.sparse import csr_array

        shares = weights / np.bincount(self._interval, weights)[self._interval]
        shape = len(self._counts.slices), self._firsts[-1]
        return csr_array((shares, (self._counts.piece_slice, self._interval)), shape)

    def _joined(self, table: str) -> dict[str, Floats]:
        """That method's columns, for the intervals of all streams."""
        ran = [each for each, size in zip(self._streams, np.diff(self._firsts), strict=True) if size]
        tables = [getattr(each, table)() for each in ran]
        return {name: np.concatenate([each[name] for each in tables]) for name in tables[0]}

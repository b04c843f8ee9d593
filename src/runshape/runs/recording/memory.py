"""Reads one stream's memory detail, a batch of intervals at a time."""

import os
from collections.abc import Iterator, Sequence

import numpy as np

from runshape.base.arrays import Floats
from runshape.base.progress import Progress
from runshape.base.vectors import VectorBatch
from runshape.runs.recording.counts import reading
from runshape.runs.recording.folder import Stream
from runshape.runs.recording.process import Part
from runshape.runs.recording.varints import decode_runs

SAMPLES = 1024
EVENTS = ("l1i_misses", "l1d_misses", "l2_misses", "ll_misses", "mispredictions")
OVERLAP = ("ll_load_misses", "ll_leading_misses", "ll_irregular_misses", "ll_new_pages")
SERIES = ("instructions", "code", *EVENTS)

_DEPTHS = 33
_SECTIONS = {
    "totals": 1 + len(EVENTS),
    "depths": 4 * _DEPTHS,
    "local-stride": 146,
    "global-stride": 146,
    "local-stride-pc": 1024,
    "global-stride-pc": 1024,
    "working-set": 1 << 23,
    "series": len(SERIES) * SAMPLES,
    "overlap": len(OVERLAP),
}
"""The vectors of a MEMO chunk, in order, with the most dimensions that each may have."""
_CURVE = {
    **{f"l1i_{4 * ways}k": (0, ways) for ways in (2, 4, 8, 16, 32)},
    **{f"l1d_{4 * ways}k": (1, ways) for ways in (2, 4, 8, 16, 32)},
    **{"ll_256k": (2, 4), "ll_512k": (2, 8), "ll_1m": (2, 16), "ll_2m": (2, 32)},
    **{f"ll_{ways}m": (3, ways) for ways in (4, 8, 16, 32)},
}
"""Each cache of the miss curve: its stack, and its ways."""
_STRIDES = (*map(str, range(128)), *(f"{1 << power}+" for power in range(7, 25)))
DIMENSION_NAMES = {"local-stride": _STRIDES, "global-stride": _STRIDES}

_BATCH_BYTES = 1 << 20
_BATCH_ROWS = 256


class StreamMemory:
    def __init__(self, stream: Stream, progress: Progress) -> None:
        self._stream = stream
        self._progress = progress

    def vectors(self, section: str, span: slice = slice(None)) -> Iterator[VectorBatch]:
        parts = self._stream.thread.intervals[span]
        with reading(self._stream.process), self._stream.process.path.open("rb") as file:
            strings: list[bytes] = []
            size_bytes = 0
            for done, part in enumerate(parts, 1):
                offset, size = _place(part, section)
                strings.append(os.pread(file.fileno(), size, offset))
                size_bytes += size
                if size_bytes >= _BATCH_BYTES or len(strings) == _BATCH_ROWS or done == len(parts):
                    yield _decode(strings, parts[done - len(strings) : done], _SECTIONS[section])
                    self._progress("Reading intervals", done, len(parts))
                    strings, size_bytes = [], 0

    def totals(self) -> dict[str, Floats]:
        """Each interval's `accesses`, and the machine's events."""
        rows = np.concatenate(list(self._dense("totals")))
        return dict(zip(("accesses", *EVENTS), rows.T, strict=True))

    def miss_curve(self) -> dict[str, Floats]:
        """Each interval's misses in each cache of the curve."""
        deep_enough = np.zeros((_SECTIONS["depths"], len(_CURVE)))
        for column, (stack, ways) in enumerate(_CURVE.values()):
            deep_enough[stack * _DEPTHS + ways : (stack + 1) * _DEPTHS, column] = 1
        rows = np.concatenate([depths @ deep_enough for depths in self._dense("depths")])
        return dict(zip(_CURVE, rows.T, strict=True))

    def misses_by_size(self) -> tuple[Floats, Floats]:
        """Each size in bytes that the stacks tell apart, and by interval the misses at each."""
        steps = [([0, 1], ways, ways << 13) for ways in range(1, 5)]
        steps += [([2], ways, ways << 16) for ways in range(1, _DEPTHS)]
        steps += [([3], ways, ways << 20) for ways in range(3, _DEPTHS)]
        deep_enough = np.zeros((_SECTIONS["depths"], len(steps)))
        for column, (stacks, ways, _) in enumerate(steps):
            for stack in stacks:
                deep_enough[stack * _DEPTHS + ways : (stack + 1) * _DEPTHS, column] = 1
        rows = np.concatenate([depths @ deep_enough for depths in self._dense("depths")])
        return np.array([size for _, _, size in steps], np.float64), rows

    def overlap(self) -> dict[str, Floats]:
        """Each interval's last-level data misses of some kinds. Older recordings have none."""
        if any(len(part.memory) < 2 * len(_SECTIONS) for part in self._stream.thread.intervals):
            return {}
        return dict(zip(OVERLAP, np.concatenate(list(self._dense("overlap"))).T, strict=True))

    def samples(self, interval_length: int, span: slice) -> Iterator[Floats]:
        """By SERIES, interval and sample. All are counts: `code` is the signature times the instructions."""
        for batch in self.vectors("series", span):
            counts = batch.dense(_SECTIONS["series"]).reshape(len(batch), -1, SAMPLES).transpose(1, 0, 2)
            stored = counts[:2].astype(np.int64)
            excess, steps = (stored >> 1) ^ -(stored & 1)  # They are zigzag-encoded.
            counts[0] = excess + interval_length // SAMPLES
            counts[1] = steps.cumsum(axis=1) * counts[0]
            with reading(self._stream.process):
                if counts[0].min() < 0 or np.any(counts[0].sum(axis=1) != batch.instructions):
                    raise ValueError("an interval's samples do not add up to its length")
            yield counts

    def _dense(self, section: str) -> Iterator[Floats]:
        return (batch.dense(_SECTIONS[section]) for batch in self.vectors(section))


def _place(part: Part, section: str) -> tuple[int, int]:
    index = 2 * list(_SECTIONS).index(section)
    if len(part.memory) <= index:
        raise ValueError("an interval lacks its memory detail")
    return part.memory[index], part.memory[index + 1]


def _decode(strings: Sequence[bytes], parts: Sequence[Part], most_dimensions: int) -> VectorBatch:
    offsets, columns, values = decode_runs(strings, most_dimensions)
    instructions = np.array([part.instructions for part in parts], np.int64)
    return VectorBatch(offsets, columns, values, instructions, int(columns.max(initial=0)) + 1)

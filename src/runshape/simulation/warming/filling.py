"""How a cache that starts empty fills up, modelled from each interval's misses at every size.

An LRU cache that holds S lines so far misses just what a warm cache of S lines would, and each miss adds a
line. So its fill grows at the rate of the miss curve, read at the fill itself, until it is full. That is
exact for one set (Mattson and others, "Evaluation Techniques for Storage Hierarchies", 1970). We assume that
all sets fill alike, and that an interval's misses are spread evenly over it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Floats

_STEPS = 4
"""Into which the span between two sizes of the curve is cut."""
_FEWEST_MISSES = 1e-3
"""Keeps the time to reach any fill finite."""
_HALVINGS = 30


@dataclass(frozen=True)
class _Clock:
    """For one interval, how many of its like take an empty cache to each fill."""

    fills: Floats
    times: Floats

    def after(self, fills: Floats | float, share: Floats | float) -> Floats:
        """Where this share of the interval takes them; if it is negative, where they came from."""
        return np.asarray(np.interp(np.interp(fills, self.fills, self.times) + share, self.times, self.fills))


class Filling:
    """Fills count lines. Places count intervals from the first, and may have a fraction.

    What ran before the first interval is assumed to be like it.
    """

    def __init__(self, sizes_lines: Floats, misses: Floats, cache_lines: float) -> None:
        """`misses` is by interval and size."""
        self._sizes, self._misses, self._full = sizes_lines, misses, cache_lines
        edges = np.array([0, *sizes_lines[sizes_lines < cache_lines], cache_lines])
        self._fills = np.interp(np.arange((len(edges) - 1) * _STEPS + 1) / _STEPS, range(len(edges)), edges)
        self._middles = (self._fills[1:] + self._fills[:-1]) / 2

    def cold_misses(self, intervals: range, fill: float) -> float:
        """What these intervals miss beyond a warm cache, if they start with this fill."""
        extra = 0.0
        for interval in intervals:
            clock = self._clock(interval)
            end = float(clock.after(fill, 1))
            start_time, end_time = np.interp((fill, end), clock.fills, clock.times)
            warm = np.interp(self._full, self._sizes, self._curve(interval))
            extra += max(end - fill - float(warm * (end_time - start_time)), 0)
            fill = end
        return extra

    def least_fill(self, intervals: range, tolerated_misses: float) -> float:
        """With which these intervals miss at most so much more than in a warm cache."""
        if self.cold_misses(intervals, 0) <= tolerated_misses:
            return 0
        low, high = 0.0, self._full
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            if self.cold_misses(intervals, middle) > tolerated_misses:
                low = middle
            else:
                high = middle
            if high - low < 1:
                break
        return high

    def latest_starts(self, ends: NDArray[np.int64], fills: Floats) -> Floats:
        """The last whole place from which an empty cache has each fill by each end."""
        starts, fills = ends.astype(np.float64), fills.copy()
        for interval in reversed(range(int(ends.max()))):
            if (filling := (fills > 0) & (ends > interval)).any():
                fills[filling] = self._clock(interval).after(fills[filling], -1)
                starts[filling] = interval
        first = self._clock(0)
        return np.asarray(starts - np.ceil(np.interp(fills, first.fills, first.times)))

    def fills_between(self, starts: Floats, ends: NDArray[np.int64]) -> Floats:
        """Of caches that are empty at `starts`."""
        fills = self._clock(0).after(0, np.maximum(-starts, 0))
        for interval in range(max(int(starts.min()), 0), int(ends.max())):
            if (filling := (starts < interval + 1) & (interval < ends)).any():
                shares = np.minimum(interval + 1 - starts[filling], 1)
                fills[filling] = self._clock(interval).after(fills[filling], shares)
        return fills

    def _curve(self, interval: int) -> Floats:
        """Its stacks differ in their sets, so it may rise a little where one gives way to the next."""
        return np.maximum.accumulate(self._misses[interval, ::-1])[::-1]

    def _clock(self, interval: int) -> _Clock:
        rates = np.maximum(np.interp(self._middles, self._sizes, self._curve(interval)), _FEWEST_MISSES)
        return _Clock(self._fills, np.concatenate(([0], np.cumsum(np.diff(self._fills) / rates))))

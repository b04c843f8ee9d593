"""Cuts samples into slices of equal CPU time.

A sample stands for a fixed amount of CPU time, so a slice is a fixed number of them in the clock's order.
Time that the program spent waiting, or off the processor, is in no slice.
"""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from runshape.base.arrays import Integers
from runshape.base.errors import RunshapeError
from runshape.base.wording import duration_text, plural
from runshape.runs.samples.data import Samples
from runshape.runs.samples.perf_events import follows_time

MAX_SLICES = 100_000
LEAST_SLICE_SAMPLES = 20
ADVISED_SLICE_SAMPLES = 100

_FEWEST_SLICES = 5
_ADVISED_SLICES = 20
_MOST_DEFAULT_SLICES = 300
_ROUND_TIMES_NS = [digit * 10**power for power in range(3, 15) for digit in (1, 2, 5)]


@dataclass(frozen=True)
class OrderedSamples:
    samples: Samples
    """In the order of time, which counts from the file's first sample."""
    stream: int | None
    period_ns: int
    """The CPU time that one stands for."""
    warnings: tuple[str, ...]

    def slice_of(self, slice_samples: int) -> Integers:
        """Of each sample. A remainder of under half a slice joins the one before it."""
        count = len(self.samples)
        last = max((count + slice_samples // 2) // slice_samples - 1, 0)
        return np.minimum(np.arange(count) // slice_samples, last)


def ordered_samples(samples: Samples, stream: int | None) -> OrderedSamples:
    """Those of one thread, or of all threads and processes."""
    info = samples.info
    if not len(samples):
        raise RunshapeError(f"{info.path} holds no samples. Sample a run that computes for longer.")
    rows = np.argsort(samples.time_ns, kind="stable")
    if stream is not None:
        if not 0 <= stream < len(info.streams):
            raise RunshapeError(
                f"{info.path} has no stream {stream}: it has {plural(len(info.streams), 'stream')}, "
                "numbered from 0. `runshape info` lists them."
            )
        rows = rows[stream_of(samples)[rows] == stream]
    chosen = samples.subset(rows)
    chosen.time_ns[:] -= samples.time_ns.min()
    warnings = info.warnings
    if not follows_time(info.event):
        warnings += (f"{info.path} samples {info.event}, so shares follow that event, and times are rough.",)
    period_ns = round(1e9 / info.frequency_hz) if info.frequency_hz else _usual_gap_ns(samples)
    return OrderedSamples(chosen, stream, period_ns, warnings)


def stream_of(samples: Samples) -> Integers:
    """Each sample's place in `info.streams`, which are sorted by these keys."""
    keys = [each.pid << 32 | each.thread & 0xFFFFFFFF for each in samples.info.streams]
    return np.searchsorted(keys, samples.pid << 32 | samples.thread & 0xFFFFFFFF)


def _usual_gap_ns(samples: Samples) -> int:
    """Between a thread's samples, or 0 if they have no times. Unlike the mean, the median ignores waits."""
    order = np.lexsort((samples.time_ns, samples.thread))
    gaps = np.diff(samples.time_ns[order])[np.diff(samples.thread[order]) == 0]
    return round(float(np.median(gaps))) if len(gaps) else 0


def obstacle_to_phases(ordered: OrderedSamples) -> str | None:
    count, name = len(ordered.samples), ordered.samples.info.path
    if count < (needed := _FEWEST_SLICES * LEAST_SLICE_SAMPLES):
        where = "" if ordered.stream is None else " in that stream"
        return (
            f"Too few samples: {name} has {count:,}{where}, "
            f"and phases need {needed}. Sample for longer, or raise --frequency."
        )
    if not ordered.period_ns:
        return (
            f"The samples in {name} have no times. Record with timestamps; print with `perf script -F +time`."
        )
    return None


def slice_size(ordered: OrderedSamples, interval: timedelta | None) -> int:
    """How many samples make a slice: of `interval`, or else of a round time that suits their number."""
    count, period_ns, name = len(ordered.samples), ordered.period_ns, ordered.samples.info.path
    if obstacle := obstacle_to_phases(ordered):
        raise RunshapeError(obstacle)
    advised = _default_size(count, period_ns)
    if interval is None:
        return advised
    fix = f"Use --interval {duration_text(advised * period_ns).replace(' ', '')}, or leave it out."
    if not isinstance(interval, timedelta):
        raise RunshapeError(f"{name} holds samples, which are cut by time and not by instructions. {fix}")
    size = round(interval.total_seconds() * 1e9 / period_ns)
    if size < LEAST_SLICE_SAMPLES:
        raise RunshapeError(
            f"A slice that short holds {plural(max(size, 0), 'sample')} of {name}, "
            f"and needs {LEAST_SLICE_SAMPLES}. {fix}"
        )
    if count > MAX_SLICES * size:
        raise RunshapeError(f"That interval cuts {name} into over {MAX_SLICES:,} slices. {fix}")
    return min(size, count)


def _default_size(count: int, period_ns: int) -> int:
    """The square root shares a longer run's samples between finer slices and steadier ones."""
    steady = max(ADVISED_SLICE_SAMPLES, count**0.5, count / _MOST_DEFAULT_SLICES)
    wanted_ns = max(min(steady, count / _ADVISED_SLICES), LEAST_SLICE_SAMPLES) * period_ns
    nearest_ns = min(_ROUND_TIMES_NS, key=lambda each: max(each / wanted_ns, wanted_ns / each))
    return max(round(nearest_ns / period_ns), LEAST_SLICE_SAMPLES)


def slice_warnings(ordered: OrderedSamples, size: int, slices: int) -> tuple[str, ...]:
    if size >= ADVISED_SLICE_SAMPLES // 2 and slices >= _ADVISED_SLICES // 2:
        return ()
    is_enough = len(ordered.samples) >= ADVISED_SLICE_SAMPLES * _ADVISED_SLICES // 2
    fix = "Leave out --interval." if is_enough else "Sample for longer, or raise --frequency."
    return (f"{plural(slices, 'slice')} of {plural(size, 'sample')} can show only plain phases. {fix}",)

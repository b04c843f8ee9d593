"""The warm-ups that an export gets: as the user asks, or else as long as the recording says they must be."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from runshape.base.progress import Progress
from runshape.base.wording import cache_text, count_text, percent_text
from runshape.phases.result import Phases
from runshape.runs.machine import Machine
from runshape.runs.recording.folder import Stream
from runshape.simulation.warming.need import FAR_TOO_COLD, TOLERATED_BIAS, WarmupModel


@dataclass(frozen=True)
class Warmups:
    lengths: Mapping[int, int]
    """By interval. One may reach past the thread's start."""
    basis: str
    """`given`, `modelled` or `assumed`."""
    note: str
    """What is known of whether they are enough."""
    cache_bytes: int | None = None
    warnings: tuple[str, ...] = ()


def unmodelled_warmups(intervals: list[int], length: int, is_given: bool, cache_bytes: int | None) -> Warmups:
    note = "Whether the warm-up fills the caches is unknown: that takes a recording with memory detail."
    lengths = dict.fromkeys(intervals, length)
    return Warmups(lengths, "given" if is_given else "assumed", note, warnings=(note,) if cache_bytes else ())


def modelled_warmups(
    phases: Phases,
    stream: Stream,
    machine: Machine,
    *,
    asked: int | None,
    cache_bytes: int | None,
    progress: Progress,
) -> Warmups:
    """None is shorter than an interval unless `asked`, since the predictors need training too."""
    model = WarmupModel(stream, machine, phases.points, cache_bytes, progress)
    intervals, needs = [point.interval for point in phases.points], model.needs().tolist()
    size = cache_text(model.cache_bytes)
    cache = f"a last-level cache of {size}" + ("" if cache_bytes else " (assumed; set --cache-size)")
    warnings = []
    if model.cache_bytes > model.largest_bytes:
        largest = cache_text(model.largest_bytes)
        warnings.append(f"The recording sees reuse within {largest} only, so {size} may need more warm-up.")
    if asked is not None:
        bias = model.bias(model.cold_misses(np.full(len(needs), float(asked))))
        note = f"With {cache}, cold misses add a modelled {percent_text(bias)} to the CPI."
        if bias > FAR_TOO_COLD:
            note = (
                f"A warm-up of {count_text(asked)} is far too short. {note} "
                f"Leave out --warmup for one that is enough: up to {count_text(max(needs))}."
            )
            warnings.append(note)
        return Warmups(dict.fromkeys(intervals, asked), "given", note, model.cache_bytes, tuple(warnings))
    recorded_from = phases.skipped_instructions
    if any(point.start - need < recorded_from for point, need in zip(phases.points, needs, strict=True)):
        warnings.append(
            "Some warm-ups begin before the recorded part, which is assumed to be like its start."
        )
    note = (
        f"The warm-up is modelled to leave a point's CPI {TOLERATED_BIAS:.0%} too high at most, with {cache}."
    )
    lengths = {
        number: max(need, phases.interval_length) for number, need in zip(intervals, needs, strict=True)
    }
    return Warmups(lengths, "modelled", note, model.cache_bytes, tuple(warnings))

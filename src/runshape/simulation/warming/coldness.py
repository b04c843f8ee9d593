"""Whether a simulator's last-level cache missed far more than a warm one would have."""

from collections.abc import Mapping
from typing import NamedTuple

from runshape.base.arrays import Floats
from runshape.base.wording import cache_text, percent_text
from runshape.simulation.warming.need import FAR_TOO_COLD, WarmupModel

SMALLEST_USUAL_BYTES = 1 << 20
"""Assumed of a last-level cache whose size is not known."""
_EFFECTIVE_SHARE = 0.5
"""A real cache may do as badly as an LRU one of this share of its size, by its policy and page mapping."""
_FAR_ABOVE = 1.25
_CONFIRMING_SHARE = 0.25
"""Of the modelled cold misses. A prefetcher hides many."""
_MISS_CYCLES = 100
_NEGLIGIBLE = 0.05
"""As a share of the simulated cycles."""


class Observed(NamedTuple):
    """Of one design, weighted over the points."""

    misses: float
    """Per instruction, in the last level."""
    cpi: float
    size_bytes: int | None

    def is_far_above(self, misses: float) -> bool:
        costs = (self.misses - misses) * _MISS_CYCLES > _NEGLIGIBLE * self.cpi
        return costs and self.misses > _FAR_ABOVE * misses

    def against(self, misses: float, size_bytes: int) -> str:
        assumed = "" if self.size_bytes else " (assumed; set --cache-size)"
        return (
            f"The last level has {1000 * self.misses:.3g} misses per 1,000 instructions, and a warm one of "
            f"{cache_text(size_bytes)}{assumed} a modelled {1000 * misses:.3g}."
        )


def cold_by_curve(observed: Observed, curve: Mapping[int, float]) -> str | None:
    """The evidence, if no cache near that size misses as much. `curve` is by size, for the same points."""
    size = observed.size_bytes or SMALLEST_USUAL_BYTES
    smaller = [each for each in curve if each <= _EFFECTIVE_SHARE * size]
    if not smaller or not observed.is_far_above(curve[max(smaller)]):
        return None
    nearest = max(each for each in curve if each <= size)
    return observed.against(curve[nearest], nearest)


def cold_by_warmup(observed: Observed, model: WarmupModel, warmups: Floats) -> str | None:
    """The evidence, if these warm-ups are modelled to be far too short and the misses bear that out."""
    cold, warm = model.cold_misses(warmups), model.per_instruction(model.warm_misses)
    is_borne_out = observed.misses - warm > _CONFIRMING_SHARE * model.per_instruction(cold)
    if model.bias(cold) <= FAR_TOO_COLD or not (is_borne_out and observed.is_far_above(warm)):
        return None
    added = f"So short a warm-up adds a modelled {percent_text(model.bias(cold))}."
    return f"{observed.against(warm, model.cache_bytes)} {added}"

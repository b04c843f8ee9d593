"""Simulated results, and the whole-run figures that follow from them."""

from collections.abc import Mapping
from dataclasses import dataclass

from runshape.base.notebook import Shown


@dataclass(frozen=True)
class Figure:
    """One whole-run figure."""

    estimate: float
    low: float | None
    """The 95% bounds, which cover sampling alone. None unless the points were drawn for error bars."""
    high: float | None
    more_points: int | None
    """About how many more would narrow the bounds to the wanted precision."""
    unit: str


@dataclass(frozen=True)
class Estimate(Shown):
    """A whole run, estimated from the simulation of its points."""

    metrics: Mapping[str, Figure]
    """By name. With a second design, `speedup` is the first one's time over the second's."""
    versus: Mapping[str, Figure] | None
    """The second design's."""
    points: int
    instructions: int | None
    """Of the whole run, measured. SimPoint's files do not say."""
    precision: float
    """The wanted half-width of the bounds, as a share of the estimate."""
    warnings: tuple[str, ...]

"""How well each structure finds a run's phases."""

from dataclasses import dataclass

from runshape.base.notebook import Shown

FEWEST_INTERVALS_PER_POINT = 3
"""With fewer, every structure scores well."""


@dataclass(frozen=True)
class StructureScore:
    name: str
    dimensions: int
    """Those that some interval uses."""
    bytes: int
    """Of all its vectors: 8 for each value that is not zero, or 4 in a bit vector."""
    cov: float
    """Of CPI: the sum over phases of weight x standard deviation / mean."""
    error: float
    """Of the CPI that its points estimate, as a share of the run's."""
    phases: int
    """Fewer than were asked for if too few of its vectors differ."""


@dataclass(frozen=True)
class StructureComparison(Shown):
    source: str
    intervals: int
    interval_length: int
    points: int
    trials: int
    """`cov` and `error` are means over this many seeds."""
    cpi: float
    """Of the whole run."""
    cpi_origin: str
    """Either "modelled" or "given"."""
    structures: tuple[StructureScore, ...]
    random: StructureScore
    """Phases and points that are drawn at random."""
    warnings: tuple[str, ...]

"""How well each structure finds a run's phases."""

from dataclasses import dataclass

from runshape.base.notebook import Shown
from runshape.base.summary import NO_NUMBER, Cell, Summary, Table, number, percent
from runshape.base.wording import (
    bytes_text,
    count_text,
    plural,
)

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
    default: StructureScore | None = None
    """What `phases` uses without `--structure`. None if only some structures were asked for."""

    def summary(self) -> Summary:
        headline = (
            f"{plural(self.points, 'phase')} in {plural(self.intervals, 'interval')} of "
            f"{count_text(self.interval_length)} instructions, scored by {self.cpi_origin} CPI "
            f"({self.cpi:.3f} over the run). Means of {plural(self.trials, 'seed')}; lower is better."
        )
        return Summary([headline, Table.of("structures", map(self._row, self._scores))])

    @property
    def _scores(self) -> list[StructureScore]:
        return [*self.structures, *filter(None, [self.default]), self.random]

    def _row(self, score: StructureScore) -> dict[str, Cell]:
        fewer = f" (only {plural(score.phases, 'phase')})" if score.phases < self.points else ""
        has_vectors = score in self.structures
        return {
            "Structure": Cell(score.name + fewer),
            "Dimensions": number(score.dimensions) if has_vectors else NO_NUMBER,
            "Size": Cell(bytes_text(score.bytes), score.bytes) if has_vectors else NO_NUMBER,
            "CoV of CPI": percent(score.cov),
            "CPI error": percent(score.error),
        }

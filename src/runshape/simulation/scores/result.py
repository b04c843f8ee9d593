"""A suite's ratios and its score."""

from dataclasses import dataclass

from runshape.base.notebook import Shown
from runshape.base.summary import NO_NUMBER, Cell, Summary, Table
from runshape.base.wording import listed, plural
from runshape.simulation.estimate.result import Figure, figure_cell, noise_cell

_MOST_NAMED = 5


@dataclass(frozen=True)
class Rated:
    name: str
    reference: float
    """In seconds, as the user gave it."""
    seconds: Figure
    ratio: Figure


@dataclass(frozen=True)
class Score(Shown):
    """Each workload's reference time over its estimated time, and the geometric mean of those ratios."""

    workloads: tuple[Rated, ...]
    score: Figure
    warnings: tuple[str, ...]

    def summary(self) -> Summary:
        rows = [
            _row(each.name, figure_cell(each.reference), figure_cell(each.seconds.estimate), each.ratio)
            for each in self.workloads
        ]
        rows.append(_row("Geometric mean", NO_NUMBER, NO_NUMBER, self.score))
        columns = [name for name in rows[0] if any(row[name].text for row in rows)]
        units = listed(list(dict.fromkeys(each.seconds.unit for each in self.workloads)), "or")
        return Summary(
            [
                f"The score of {plural(len(self.workloads), 'workload')} is {self.score.estimate:.4g}.",
                Table("workloads", rows, columns),
                "",
                f"The seconds are estimated from the points, and are those {units}.",
                self._about_bounds(),
            ]
        )

    def _about_bounds(self) -> str:
        names = [each.name for each in self.workloads if each.seconds.high is None]
        if not names:
            return "The bounds cover sampling alone, not the simulator's own error or its warm-up bias."
        named = listed(names[:_MOST_NAMED] + (["more"] if names[_MOST_NAMED:] else []))
        return f"The score has no bounds, since the points of {named} were not chosen with --error-bars."


def _row(name: str, reference: Cell, seconds: Cell, ratio: Figure) -> dict[str, Cell]:
    return {
        "Workload": Cell(name),
        "Reference": reference,
        "Seconds": seconds,
        "Ratio": figure_cell(ratio.estimate),
        "95% from": figure_cell(ratio.low),
        "to": figure_cell(ratio.high),
        "Timing noise": noise_cell(ratio),
    }

"""Simulated results, and the whole-run figures that follow from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from runshape.base.notebook import Shown
from runshape.base.summary import NO_NUMBER, Cell, Part, Summary, Table, number
from runshape.base.wording import (
    percent_text,
    plural,
)
from runshape.io.table_columns import Column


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
    noise: float | None = None
    """Of a native timing: the half-width at 95% that its repeats give. It is apart from the bounds."""


@dataclass(frozen=True)
class Simulated:
    """What the results say about their regions."""

    lengths: tuple[int, int]
    """The fewest instructions and the most."""
    warmups: tuple[int, int] | None
    """The same for what a simulator ran before them."""
    interval_is_known: bool
    """If not, the weights are assumed to be for intervals of these lengths."""
    cores: int | None
    """The most that were busy. A table does not say."""
    counts_repeats: bool
    """Whether the simulator counts each iteration of `rep`, and that matters."""
    timings: int | None = None
    """The fewest times that a region was timed natively."""

    def lines(self) -> list[str]:
        warmup = f", after a warm-up of {_range_text(*self.warmups)}" if self.warmups else ""
        lines = [f"The regions have {_range_text(*self.lengths)} instructions{warmup}."]
        if not self.interval_is_known:
            lines.append("The weights are assumed to be for intervals of that length. --interval checks it.")
        if self.counts_repeats:
            lines.append("The results count each iteration of a rep instruction, and so do the rates below.")
        if self.cores and self.cores > 1:
            lines.append(
                f"{self.cores} cores ran. cpi is the slowest one's cycles over the instructions of all."
            )
        if self.timings == 1:
            lines.append("Each was timed once, so the noise is unknown. Simulate with more --repeats.")
        elif self.timings:
            lines.append(f"Each is the median of {self.timings} timings, whose spread gives the noise.")
        return lines


@dataclass(frozen=True)
class PhaseEstimate:
    """One phase, from its own points alone. It has no bounds, and is far rougher than the whole."""

    phase: int
    name: str
    intervals: tuple[int, ...]
    """Its points."""
    weight: float
    time_share: float
    """Of the first design's time."""
    cpi: float | None
    versus_cpi: float | None
    speedup: float | None
    """The first design's time over the second's."""


@dataclass(frozen=True)
class Estimate(Shown):
    """A whole run, estimated from the simulation of its points."""

    metrics: Mapping[str, Figure]
    """By name. With a second design, `speedup` is the first one's time over the second's."""
    versus: Mapping[str, Figure] | None
    """The second design's."""
    points: int
    instructions: int | None
    """Of the whole run, measured. SimPoint's files do not say, so there it is as the user gave it."""
    precision: float
    """The wanted half-width of the bounds, as a share of the estimate."""
    warnings: tuple[str, ...]
    columns: tuple[Column, ...] = ()
    """What each column of a table was taken for."""
    regions: Simulated | None = None
    """None if a table has no instructions."""
    is_stretch: bool = False
    """Whether one stretch was cut, and the figures are of that alone."""
    source: str | None = None
    """What the phases were found in."""
    phases: tuple[PhaseEstimate, ...] = ()
    """Empty for SimPoint's files, and for results without cycles or time."""
    _names: tuple[str | None, ...] = ()
    """Of the designs that have a folder of results."""

    def summary(self) -> Summary:
        of_run = f" of a run of {self.instructions:,} instructions" if self.instructions else ""
        first = {name: each for name, each in self.metrics.items() if name != "speedup"}
        noun = "timed point" if self.regions and self.regions.timings else "simulated point"
        parts: list[Part] = [f"Estimated from {plural(self.points, noun)}{of_run}."]
        if self.is_stretch:
            parts = [f"The figures are of one stretch of {self.instructions:,} instructions, not of the run."]
        parts += self.regions.lines() if self.regions else []
        parts.append(_figures_table("Metric", first))
        if self.versus:
            second = {**self.versus, "speedup": self.metrics["speedup"]}
            parts += ["", _figures_table("Second design", second)]
        if self.columns:
            parts += ["", _columns_table(self.columns)]
        closing = self._comparison_lines() + ([] if self.is_stretch else self._precision_lines())
        return Summary([*parts, "", *closing] if closing else parts)

    def _comparison_lines(self) -> list[str]:
        """The answer, which a long table would bury."""
        if not self.versus:
            return []
        first, second = "the first design", "The second design"
        if self._names[1:] and all(self._names):
            first, second = f"the first, {self._names[0]}", f"The second design, {self._names[1]},"
        speedup = self.metrics["speedup"]
        bounds = "" if speedup.high is None else f" (95% from {speedup.low:.4g} to {speedup.high:.4g})"
        noise = "" if speedup.noise is None else f", with a timing noise of {noise_cell(speedup).text}"
        lines = [f"{second} is {speedup.estimate:.4g} times as fast as {first}{bounds}{noise}."]
        if "cpi" in self.metrics and "cpi" in self.versus:
            lines.append(
                f"Its CPI is {self.versus['cpi'].estimate:.4g}, against {self.metrics['cpi'].estimate:.4g}."
            )
        return lines

    @property
    def _headline(self) -> tuple[str, Figure]:
        name = next(name for name in ("speedup", "cpi", "seconds", *self.metrics) if name in self.metrics)
        return name, self.metrics[name]

    def _precision_lines(self) -> list[str]:
        name, figure = self._headline
        if figure.high is None:
            return [
                "These points give no bounds. For bounds, choose them with `runshape phases --error-bars`."
            ]
        caveat = "The bounds cover sampling alone, not the simulator's own error or its warm-up bias."
        if self.regions and self.regions.timings:
            caveat = "The bounds cover sampling alone, not the timings' noise or their warm-up bias."
        if figure.more_points is None:
            return [caveat]
        known = f"{name} is known to ±{percent_text((figure.high - figure.estimate) / abs(figure.estimate))}"
        wanted = f"±{100 * self.precision:g}%"
        if not figure.more_points:
            return [f"{known}, so {wanted} needs no more points.", caveat]
        more = plural(figure.more_points, "more point")
        return [f"{known}. {wanted} needs about {more}: --points {self.points + figure.more_points}.", caveat]


def _range_text(least: int, most: int) -> str:
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def _columns_table(columns: Sequence[Column]) -> Table:
    rows = (
        {"Column": Cell(each.name), "Read as": Cell(each.kind.value), "Why": Cell(each.reason)}
        for each in columns
    )
    return Table.of("columns", rows)


def _figures_table(title: str, figures: Mapping[str, Figure]) -> Table:
    rows = [
        {
            title: Cell(name),
            "Estimate": figure_cell(each.estimate),
            "95% from": figure_cell(each.low),
            "to": figure_cell(each.high),
            "Timing noise": noise_cell(each),
            "Unit": Cell(each.unit),
        }
        for name, each in figures.items()
    ]
    bounds = ["95% from", "to"] if any(each.low is not None for each in figures.values()) else []
    noise = ["Timing noise"] if any(each.noise is not None for each in figures.values()) else []
    return Table(title, rows, [title, "Estimate", *bounds, *noise, "Unit"])


def noise_cell(figure: Figure) -> Cell:
    if figure.noise is None or not figure.estimate:
        return NO_NUMBER
    share = figure.noise / figure.estimate
    return Cell(f"±{percent_text(share)}", share)


def figure_cell(value: float | None) -> Cell:
    if value is None:
        return NO_NUMBER
    return number(value, ",.0f" if 1e4 <= abs(value) < 1e18 else ".5g")

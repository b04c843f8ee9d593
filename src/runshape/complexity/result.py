"""The wavelet complexity of a run or a series."""

from collections.abc import Mapping
from dataclasses import dataclass

from runshape.base.notebook import Shown
from runshape.base.summary import Cell, Summary, Table, number, percent
from runshape.base.wording import (
    count_text,
    percent_text,
    plural,
)


@dataclass(frozen=True)
class ComplexityClass:
    """Intervals of like complexity. Classes are numbered from 0 by first appearance."""

    label: int
    share: float
    intervals: int
    typical_interval: int
    mean: float
    """Of the statistic."""
    variation: float
    """Its standard deviation within an interval, over its mean size. XCOR does not tell this."""
    xcor: tuple[float, ...]
    """The mean at each scale."""
    scale: int
    """The coarsest at which that mean reaches the target."""
    period: float
    """The time between samples at that scale, in the result's `unit`."""
    kept_share: float
    """Of its intervals, those that reach the target themselves at that scale."""


@dataclass(frozen=True)
class Classification:
    """One way of grouping the intervals, scored against the others at equal k."""

    method: str
    cov: Mapping[str, float]
    """By statistic: the weighted CoV of its XCOR within the classes, averaged over the scales."""


@dataclass(frozen=True)
class Complexity(Shown):
    source: str
    statistic: str
    origin: str
    """Of the statistic: "modelled", "measured" (the code signature) or "given"."""
    wavelet: str
    by: str
    """What was clustered: "xcor" or "coefficients"."""
    samples_per_interval: int
    interval_length: float
    unit: str
    """Of `interval_length` and each `period`: "instructions", "seconds" or "rows"."""
    target_xcor: float
    scales: tuple[int, ...]
    """The coefficients that are kept: 2, 4 and so on."""
    xcor: tuple[tuple[float, ...], ...]
    """A row per interval, with a value per scale."""
    labels: tuple[int, ...]
    classes: tuple[ComplexityClass, ...]
    comparison: tuple[Classification, ...]
    warnings: tuple[str, ...]

    def summary(self) -> Summary:
        classes = plural(len(self.classes), "class")
        comparison = (
            {"Clustered on": Cell(each.method)} | {name: percent(cov) for name, cov in each.cov.items()}
            for each in self.comparison
        )
        return Summary(
            [
                f"{classes} of {self.origin} {self.statistic} in {plural(len(self.labels), 'interval')} of "
                f"{self.samples_per_interval:,} samples, by the {self.wavelet} wavelet. "
                f"Sampling once per period keeps a mean XCOR of {self.target_xcor:g}.",
                Table.of("classes", map(self._row, self.classes)),
                "",
                f"CoV of XCOR within {classes}; lower is better. {self._winner_text()}",
                Table.of("comparison", comparison),
            ]
        )

    def _winner_text(self) -> str:
        """Of the comparison, for the statistic that was classified."""
        covs = {each.method: each.cov[self.statistic] for each in self.comparison}
        best, used = min(covs, key=covs.__getitem__), f"{self.statistic} {self.by}"
        if covs[used] <= covs[best]:
            return f"For {self.statistic}, none does better than {used}, which made the classes."
        return (
            f"For {self.statistic}, {best} has {percent_text(covs[best])}, against "
            f"{percent_text(covs[used])} for {used}, which made the classes."
        )

    def _row(self, found: ComplexityClass) -> dict[str, Cell]:
        levels = range(0, len(self.scales) - 1, 2 if len(self.scales) > 6 else 1)
        return {
            "Class": number(found.label, "d"),
            "Share": percent(found.share),
            "Mean": number(found.mean, ".4g"),
            "Variation": percent(found.variation),
            **{f"XCOR {self.scales[level]}": number(found.xcor[level], ".2f") for level in levels},
            f"Period, {self.unit}": Cell(count_text(found.period), found.period),
            "Intervals that keep it": percent(found.kept_share),
        }

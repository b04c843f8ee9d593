"""Ratios to reference times, and their geometric mean, with bounds."""

import math
from collections.abc import Sequence, Set

from runshape.simulation.estimate.result import Figure

_MOSTLY = 0.5


def ratio_of(reference_seconds: float, seconds: Figure) -> Figure:
    """It has no upper bound if the time's lower one is zero."""
    ratio = reference_seconds / seconds.estimate
    return Figure(
        estimate=ratio,
        low=reference_seconds / seconds.high if seconds.high else None,
        high=reference_seconds / seconds.low if seconds.low else None,
        more_points=seconds.more_points,
        unit="reference time over estimated time",
        noise=None if seconds.noise is None else ratio * seconds.noise / seconds.estimate,
    )


def geometric_mean(ratios: Sequence[Figure], draws: Sequence[Set[int]]) -> Figure:
    """`draws` are each workload's intervals.

    Each side's distances from the logarithms to their bounds add in quadrature (Zou and Donner,
    "Construction of confidence limits about effect measures", 2008). Workloads that mostly drew the same
    intervals, as two inputs of one program may with one seed, can err together. Their distances add in full.
    """
    mean = math.exp(sum(math.log(each.estimate) for each in ratios) / len(ratios))
    groups = _groups(draws)

    def bound(ends: Sequence[float | None], sign: int) -> float | None:
        distances = [
            abs(math.log(end / each.estimate)) for end, each in zip(ends, ratios, strict=True) if end
        ]
        if len(distances) < len(ratios):
            return None
        sums = (sum(distances[member] for member in group) for group in groups)
        return mean * math.exp(sign * math.hypot(*sums) / len(ratios))

    shares = [each.noise / each.estimate for each in ratios if each.noise is not None]
    return Figure(
        estimate=mean,
        low=bound([each.low for each in ratios], -1),
        high=bound([each.high for each in ratios], 1),
        more_points=None,
        unit="geometric mean of the ratios",
        noise=mean * math.hypot(*shares) / len(ratios) if len(shares) == len(ratios) else None,
    )


def _groups(draws: Sequence[Set[int]]) -> list[set[int]]:
    groups: list[set[int]] = []
    for one, own in enumerate(draws):
        alike = {
            other
            for other, theirs in enumerate(draws[:one])
            if len(own & theirs) > _MOSTLY * min(len(own), len(theirs))
        }
        joined = {one}.union(*(group for group in groups if group & alike))
        groups = [*(group for group in groups if not group & alike), joined]
    return groups

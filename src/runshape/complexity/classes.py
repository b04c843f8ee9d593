"""Classes of intervals with like complexity, and how they compare with other groupings."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from runshape.complexity.result import Classification, ComplexityClass
from runshape.complexity.wavelets import Profile, Rows
from runshape.phases.clustering.grouping import Clustering, cluster
from runshape.phases.structures.comparison import weighted_cov

MOST_CLASSES_BY_BIC = 8


def features(profile: Profile, by: str) -> Rows:
    """The rows to cluster: "xcor", "coefficients" or "mean"."""
    if by == "xcor":
        return profile.xcor
    rows = profile.leading if by == "coefficients" else profile.mean[:, np.newaxis]
    return rows / (np.abs(rows).max() or 1)


def classify(rows: Rows, weights: NDArray[np.int64], classes: int | None, seed: int) -> Clustering:
    return cluster(rows, weights, clusters=classes, max_clusters=MOST_CLASSES_BY_BIC, seed=seed)


def coarsest_level(xcor: Rows, target: float) -> int:
    """The first that reaches the target. The last is the series itself, whatever rounding says."""
    return int(np.append(xcor[:-1] >= target, True).argmax())


def describe_classes(
    profile: Profile, found: Clustering, weights: NDArray[np.int64], weight_length: float, target: float
) -> tuple[ComplexityClass, ...]:
    """An interval lasts `weight_length` for each unit of its weight."""

    def describe(label: int) -> ComplexityClass:
        members = found.labels == label
        xcor, shares = profile.xcor[members], weights[members] / weights[members].sum()
        mean_xcor = shares @ xcor
        level = coarsest_level(mean_xcor, target)
        reaches = (xcor[:, level] >= target) | (level == len(mean_xcor) - 1)
        # The run's last interval is short, and so a poor example.
        oddness = np.square(xcor - mean_xcor).sum(axis=1) + 100 * (shares < shares.max() / 2)
        size = shares @ np.abs(profile.mean[members]) or shares @ profile.deviation[members] or 1
        length = weight_length * float(np.average(weights[members], weights=weights[members]))
        return ComplexityClass(
            label=label,
            share=float(found.weights[label]),
            intervals=int(members.sum()),
            typical_interval=int(np.flatnonzero(members)[oddness.argmin()]),
            mean=float(shares @ profile.mean[members]),
            variation=float(shares @ profile.deviation[members] / size),
            xcor=tuple(mean_xcor.tolist()),
            scale=2 << level,
            period=length / (2 << level),
            kept_share=float(reaches.mean()),
        )

    return tuple(map(describe, range(found.count)))


def score_classes(
    method: str, labels: NDArray[np.int32], scored: Mapping[str, Profile], weights: NDArray[np.int64]
) -> Classification:
    """The last scale is left out, as its XCOR is always 1."""
    return Classification(
        method,
        {
            name: float(np.mean([weighted_cov(column, labels, weights) for column in profile.xcor.T[:-1]]))
            for name, profile in scored.items()
        },
    )

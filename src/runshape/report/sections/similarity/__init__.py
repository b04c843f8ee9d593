"""The similarity matrix: how far each part of the run is from each other part.

After Sherwood, Perelman, Hamerly and Calder, "Automatically Characterizing Large Scale Program
Behavior", ASPLOS 2002. They draw Manhattan distances between whole vectors; we draw Euclidean
distances between the rows that were clustered: projected vectors, and any metrics.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import offsets_of
from runshape.phases.result import Phases
from runshape.report.context import Context
from runshape.report.page import Section, build_section
from runshape.sampled_phases.result import SampledPhases

MAX_CELLS = 400
"""Along each side: about one cell per pixel and a half."""
_PALEST_QUANTILE = 0.98
"""Shades end here, so that one odd interval, such as start-up, does not flatten all the others."""
_MIN_PALEST_NORMS = 0.25
"""Nor do they end below this part of a vector's length, or a steady run's noise would look like phases."""


@dataclass(frozen=True)
class Similarity:
    """Distances between bins of consecutive intervals. Bins without instructions are left out."""

    intervals_per_bin: int
    first_intervals: NDArray[np.int64]
    edges: NDArray[np.int64]
    """In instructions or samples, one more than there are bins."""
    distances: NDArray[np.float64]
    phase_shares: NDArray[np.float64]
    """Each phase's (row) share of each bin's (column) instructions."""


def binned_similarity(phases: Phases | SampledPhases, vectors: NDArray[np.floating]) -> Similarity:
    """A bin's vector is the mean of its intervals' vectors, weighted by their instructions."""
    lengths = _lengths(phases)
    labels = np.array(phases.labels, dtype=np.int64)
    step = math.ceil(len(lengths) / MAX_CELLS)
    firsts = np.arange(0, len(lengths), step, dtype=np.int64)
    totals = np.add.reduceat(lengths, firsts)
    firsts, totals = firsts[totals > 0], totals[totals > 0]
    bins = [slice(first, first + step) for first in firsts]
    weights = [lengths[part] / total for part, total in zip(bins, totals, strict=True)]
    means = np.array([weight @ vectors[part] for part, weight in zip(bins, weights, strict=True)])
    shares = [
        np.bincount(labels[part], weight, len(phases.phases))
        for part, weight in zip(bins, weights, strict=True)
    ]
    start = phases.skipped_instructions if isinstance(phases, Phases) else 0
    return Similarity(
        intervals_per_bin=step,
        first_intervals=firsts,
        edges=start + offsets_of(totals),
        distances=np.array([np.linalg.norm(means - mean, axis=1) for mean in means]),
        phase_shares=np.array(shares, dtype=np.float64).T,
    )


def explained_share(phases: Phases | SampledPhases, vectors: NDArray[np.floating]) -> float:
    """Of the rows' variance: the part that lies between the phases' means."""
    shares = _lengths(phases) / _lengths(phases).sum()
    centred, labels = vectors - shares @ vectors, np.array(phases.labels)
    sums = np.array([np.bincount(labels, shares * column) for column in centred.T])
    between = np.square(sums).sum(axis=0) @ (1 / np.maximum(np.bincount(labels, shares), 1e-300))
    return min(float(between / (shares @ np.square(centred).sum(axis=1) or 1)), 1)


def _lengths(phases: Phases | SampledPhases) -> NDArray[np.int64]:
    return np.array(phases.lengths if isinstance(phases, Phases) else phases.samples_per_slice, np.int64)


def section(context: Context) -> Section | None:
    """None if there are no vectors, as in phases read from a file, or nothing to compare."""
    phases = context.phases
    if not phases or phases._vectors is None or np.count_nonzero(_lengths(phases)) < 2:
        return None
    similarity = binned_similarity(phases, phases._vectors)
    distances = similarity.distances
    typical_norm = float(np.linalg.norm(phases._vectors, axis=1).mean())
    palest = max(float(np.quantile(distances, _PALEST_QUANTILE)), _MIN_PALEST_NORMS * typical_norm) or 1.0
    scale = 1 if isinstance(phases, Phases) else phases.sample_period_ns / 1e9
    return build_section(
        __name__,
        "Similarity",
        {
            "intervals_per_bin": similarity.intervals_per_bin,
            "explained": explained_share(phases, phases._vectors),
            "phases": len(phases.phases),
            "has_metrics": isinstance(phases, Phases) and phases._uses_miss_curve,
            "has_table": isinstance(phases, Phases) and any("given" in each.origin for each in phases.checks),
        },
        data={
            "intervals": phases.intervals,
            "intervalsPerBin": similarity.intervals_per_bin,
            "firstIntervals": similarity.first_intervals.tolist(),
            "edges": (similarity.edges * scale).tolist(),
            "inSeconds": isinstance(phases, SampledPhases),
            "distances": distances.round(2 - math.floor(math.log10(palest))).tolist(),
            "palest": palest,
            "phaseShares": similarity.phase_shares.round(6).tolist(),
        },
        uses_plotly=True,
        follows=["phase"],
    )

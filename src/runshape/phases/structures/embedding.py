"""From the vectors of one structure, or of several, to the dense rows that are clustered."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from runshape.base.vectors import VectorBatch
from runshape.phases.clustering.features import with_turnover
from runshape.phases.clustering.projection import Projection
from runshape.phases.clustering.turnover import Turnover
from runshape.phases.metrics import IntervalMetrics
from runshape.phases.sources.source import CountedSource, IntervalSource
from runshape.phases.structures.parts import Part, check_parts

DIMENSIONS = 15
_RATES_LENGTH = 0.3
"""About the length of a real program's vector of square roots of miss rates."""


def described(
    source: IntervalSource, parts: Sequence[Part], seed: int
) -> tuple[Projection, list[IntervalMetrics], NDArray[np.float32]]:
    """The projected vectors, the metrics, and the vectors to cluster. With no `parts`, the default's."""
    blocks = (Part("blocks"),)
    if (tuple(parts) or blocks) != blocks or not isinstance(source, CountedSource):
        projection = embedded(source, parts or blocks, seed)
        return projection, [], projection.vectors
    turnover = Turnover()
    projection = source.project(turnover.watching(source.blocks()), seed, DIMENSIONS)
    vectors, lengths = projection.vectors, projection.instructions
    if not parts and (behaviour := source.behaviour()):
        return projection, [turnover.added_to(behaviour)], vectors
    return projection, [], with_turnover(vectors, lengths, turnover.costs(lengths))


def embedded(source: IntervalSource, parts: Sequence[Part], seed: int) -> Projection:
    check_parts(source, parts)
    each = [
        embed(source, part, part.read(source).batches, seed + index, DIMENSIONS)
        for index, part in enumerate(parts)
    ]
    return Projection(join_embedded([one.vectors for one in each]), each[0].instructions)


def embed(
    source: IntervalSource, part: Part, batches: Iterable[VectorBatch], seed: int, dimensions: int
) -> Projection:
    """Scaling a row of misses to sum 1 would hide how many there are, so rates are not projected.

    Square roots even out their noise, and a constant column keeps a handful of misses from making a phase.
    """
    if not part.is_rates:
        return source.project(batches, seed, dimensions)
    whole = list(batches)
    instructions = np.concatenate([batch.instructions for batch in whole])
    rates = np.concatenate([batch.dense(batch.width) for batch in whole]) / instructions[:, np.newaxis]
    rows = np.column_stack((np.sqrt(rates), np.full(len(rates), _RATES_LENGTH)))
    return Projection(rows.astype(np.float32), instructions)


def join_embedded(parts: Sequence[NDArray[np.float32]]) -> NDArray[np.float32]:
    """Side by side, each scaled so that the mean of its rows' squared lengths is 1."""
    if len(parts) == 1:
        return parts[0]
    lengths = [np.sqrt(np.square(rows, dtype=np.float64).sum(axis=1).mean()) or 1 for rows in parts]
    return np.hstack([rows / np.float32(length) for rows, length in zip(parts, lengths, strict=True)])

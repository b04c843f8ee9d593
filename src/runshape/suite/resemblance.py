"""Which workloads resemble one another, by structures whose dimensions mean the same in every binary."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from runshape.suite.folder import Vectors
from runshape.suite.result import Resemblance

if TYPE_CHECKING:
    from runshape.phases.sources.recorded import RecordedSource

STRUCTURES = ("opcodes", "register-uses", "register-defs", "local-stride", "global-stride")

_DIGITS = 4


def whole_run_vectors(source: "RecordedSource") -> Vectors:
    from runshape.phases.structures.parts import parts_in

    vectors = {}
    for part in parts_in(source):
        if part.name not in STRUCTURES:
            continue
        counted = part.read(source)
        names = counted.names
        totals = np.zeros(len(names))
        for batch in counted.batches:
            totals += np.bincount(batch.columns, batch.values, len(names))
        shares: dict[str, float] = defaultdict(float)
        for column in np.flatnonzero(totals).tolist():
            shares[names[column]] += float(totals[column] / totals.sum())
        if shares:
            vectors[part.name] = dict(shares)
    return vectors


def compare_workloads(vectors: Mapping[str, Vectors]) -> Resemblance | None:
    """The overlap of two vectors is the sum over dimensions of the lesser share."""
    names = list(vectors)
    common = tuple(each for each in STRUCTURES if all(each in own for own in vectors.values()))
    if len(names) < 2 or not common:
        return None
    overlaps = {
        structure: _overlaps([vectors[name].get(structure, {}) for name in names])
        for structure in STRUCTURES
        if sum(structure in own for own in vectors.values()) > 1
    }
    overall = np.mean([overlaps[structure] for structure in common], axis=0)
    order = _alike_together(overall)

    def rows(matrix: NDArray[np.float64]) -> Any:
        ordered = matrix[np.ix_(order, order)].round(_DIGITS)
        return tuple(map(tuple, np.where(np.isnan(ordered), np.array(None), ordered).tolist()))

    by_structure = {structure: rows(matrix) for structure, matrix in overlaps.items()}
    return Resemblance(tuple(names[index] for index in order), common, rows(overall), by_structure)


def _overlaps(vectors: Sequence[Mapping[str, float]]) -> NDArray[np.float64]:
    dimensions = sorted({name for vector in vectors for name in vector})
    shares = np.array([[each.get(name, 0 if each else np.nan) for name in dimensions] for each in vectors])
    return np.array([np.minimum(row, shares).sum(axis=1) for row in shares])


def _alike_together(overlaps: NDArray[np.float64]) -> list[int]:
    """The leaves of the average-linkage tree."""
    if len(overlaps) < 3:
        return list(range(len(overlaps)))
    from scipy.cluster import hierarchy

    distances = np.maximum(1 - overlaps[np.triu_indices(len(overlaps), 1)], 0)
    return list(hierarchy.leaves_list(hierarchy.linkage(distances, "average", optimal_ordering=True)))

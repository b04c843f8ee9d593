"""Every per-interval figure of a run, as one table."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from runshape.base.errors import RunshapeError
from runshape.base.sparse import offsets_of
from runshape.complexity.api import Settings, complexity_of
from runshape.io.csv_output import write_csv
from runshape.phases.result import Phases
from runshape.phases.sources.source import IntervalSource, RecordedSource
from runshape.phases.structures.comparison import VectorTally
from runshape.phases.structures.parts import Part
from runshape.phases.structures.vectors import part_vectors

_MOST_DIMENSIONS = 16_000
"""A spreadsheet has 16,384 columns."""


def write_interval_table(
    path: Path, phases: Phases, source: IntervalSource | None, parts: Sequence[Part]
) -> None:
    """With `parts`, each of their dimensions is a column too."""
    weights = np.zeros(phases.intervals)
    np.add.at(weights, [point.interval for point in phases.points], [point.weight for point in phases.points])
    columns: dict[str, Sequence[object]] = {
        "interval": range(phases.intervals),
        "start": (phases.skipped_instructions + offsets_of(np.array(phases.lengths))[:-1]).tolist(),
        "instructions": phases.lengths,
        "phase": phases.labels,
        "phase_name": [phases.phases[label].name for label in phases.labels],
        "weight": weights.tolist(),
    }
    if isinstance(source, RecordedSource) and source.machine:
        columns.update(_memory_columns(source))
    vectors = [_vector_columns(source, part) for part in parts] if source else []
    header = [*columns, *(name for names, _ in vectors for name in names)]
    rows = zip(zip(*columns.values(), strict=True), *(rows for _, rows in vectors), strict=True)
    write_csv(path, header, ([cell for piece in row for cell in piece] for row in rows))


def _memory_columns(source: RecordedSource) -> dict[str, Sequence[object]]:
    timing, curve = source.timing(), source.miss_curve()
    assert timing and curve
    columns: dict[str, Sequence[object]] = {
        "accesses": source.totals["accesses"].astype(np.int64).tolist(),
        "modelled_cpi": timing.rates["cpi"].tolist(),
    }
    for name, rates in {**timing.rates, **curve.rates}.items():
        if name != "cpi":
            suffix = "" if name in timing.rates else "_misses"
            columns[f"modelled_{name}{suffix}"] = np.rint(rates * source.lengths).astype(np.int64).tolist()
    complexity = complexity_of(source, Settings())
    columns["complexity_class"] = complexity.labels
    by_scale = zip(complexity.scales, zip(*complexity.xcor, strict=True), strict=True)
    return columns | {f"modelled_ipc_xcor_{scale}": values for scale, values in by_scale}


def _vector_columns(source: IntervalSource, part: Part) -> tuple[list[str], Iterator[list[int]]]:
    tally = VectorTally()
    for _ in tally.counted(part_vectors(source, part)):
        if tally.dimensions > _MOST_DIMENSIONS:
            raise RunshapeError(
                f"{part} has over {_MOST_DIMENSIONS:,} dimensions, too many for a table. Use --format bbv."
            )
    used = tally.used
    known = source.dimensions(part.name) if isinstance(source, RecordedSource) else []
    labels = [f"{name}@{address:#x}" if address else name for address, name in known]
    names = [f"{part.name}:{labels[column] if labels else column + 1}" for column in used.tolist()]

    def rows() -> Iterator[list[int]]:
        for batch in part_vectors(source, part):
            places = np.searchsorted(used, batch.columns)
            for row in range(len(batch)):
                pairs = slice(batch.offsets[row], batch.offsets[row + 1])
                yield np.bincount(places[pairs], batch.values[pairs], len(used)).astype(np.int64).tolist()

    return names, rows()

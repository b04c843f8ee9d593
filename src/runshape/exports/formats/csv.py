"""Every per-interval figure of a run, as one table."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from runshape.base.arguments import StrPath
from runshape.base.arrays import offsets_of
from runshape.base.errors import RunshapeError
from runshape.complexity.api import Settings, complexity_of
from runshape.exports.request import COUNTED, SAMPLED, Request
from runshape.exports.result import Exported
from runshape.inputs import Input
from runshape.io.csv_output import write_csv
from runshape.phases.result import Phases
from runshape.phases.sources.recorded import RecordedSource
from runshape.phases.sources.source import IntervalSource
from runshape.phases.structures.comparison import VectorTally
from runshape.phases.structures.parts import Part
from runshape.sampled_phases.result import SampledPhases

_MOST_DIMENSIONS = 16_000
"""A spreadsheet has 16,384 columns."""
READS = COUNTED + SAMPLED


def write(request: Request) -> Exported:
    request.check_outputs(request.output)
    files = (str(request.output),)
    if request.is_sampled:
        sampled = request.sampled_phases()
        _write_slices(sampled, request.output)
        return Exported(files, None, sampled.warnings, contents="slices of time")
    phases = request.phases()
    source = request.counted_source if isinstance(request.source, Input) else None
    _write_intervals(request.output, phases, source, request.parts)
    return Exported(files, phases.interval_length, phases.warnings)


def _write_slices(phases: SampledPhases, path: StrPath) -> None:
    weights = {point.interval: point.weight for point in phases.points}
    columns = {
        "interval": range(phases.intervals),
        "start_ns": phases.starts_ns,
        "end_ns": phases.ends_ns,
        "samples": phases.samples_per_slice,
        "phase": phases.labels,
        "phase_name": [phases.phases[label].name for label in phases.labels],
        "weight": [weights.get(row, 0.0) for row in range(phases.intervals)],
    }
    write_csv(path, list(columns), zip(*columns.values(), strict=True))


def _write_intervals(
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
    timing = source.timing()
    assert timing
    columns: dict[str, Sequence[object]] = {
        "accesses": source.totals["accesses"].astype(np.int64).tolist(),
        "modelled_cpi": timing.rates["cpi"].tolist(),
    }
    events = {name: source.totals[name] for name in timing.rates if name != "cpi"}
    events |= {f"{cache}_misses": misses for cache, misses in source.curve_misses.items()}
    columns |= {f"modelled_{name}": counts.astype(np.int64).tolist() for name, counts in events.items()}
    complexity = complexity_of(source, Settings())
    columns["complexity_class"] = complexity.labels
    by_scale = zip(complexity.scales, zip(*complexity.xcor, strict=True), strict=True)
    return columns | {f"modelled_ipc_xcor_{scale}": values for scale, values in by_scale}


def _vector_columns(source: IntervalSource, part: Part) -> tuple[list[str], Iterator[list[int]]]:
    tally, vectors = VectorTally(), part.read(source)
    for _ in tally.counted(vectors.batches):
        if tally.dimensions > _MOST_DIMENSIONS:
            raise RunshapeError(
                f"{part} has over {_MOST_DIMENSIONS:,} dimensions, too many for a table. Use --format bbv."
            )
    used = tally.used
    labels = vectors.names
    if vectors.addresses:
        places = zip(labels, vectors.addresses, strict=True)
        labels = [f"{name}@{address:#x}" if address else name for name, address in places]
    names = [f"{part.name}:{labels[column] if labels else column + 1}" for column in used.tolist()]

    def rows() -> Iterator[list[int]]:
        for batch in part.read(source).batches:
            places = np.searchsorted(used, batch.columns)
            for row in range(len(batch)):
                pairs = slice(batch.offsets[row], batch.offsets[row + 1])
                yield np.bincount(places[pairs], batch.values[pairs], len(used)).astype(np.int64).tolist()

    return names, rows()

"""Saved phases of samples, and their table for spreadsheets."""

from typing import Any

from runshape.base.errors import RunshapeError
from runshape.io.compression import input_name
from runshape.io.csv_output import write_csv
from runshape.io.files import StrPath, write_text
from runshape.io.plain_json import from_json, json_text, public_fields
from runshape.phases.saved import CUT_BY_TIME, SCHEMA, holds_json, is_cut_by_time, read_document
from runshape.sampled_phases.result import NOT_FOR_SIMULATORS, SampledPhases


def sampled_phases_document(phases: SampledPhases) -> dict[str, Any]:
    """Fields that hold instructions in other phases are null, so that no script takes a time for one."""
    return {
        "schema": SCHEMA,
        "cut_by": CUT_BY_TIME,
        "note": NOT_FOR_SIMULATORS,
        "intervals": phases.intervals,
        "instructions": None,
        "slice_cpu_ns": phases.slice_cpu_ns,
        **public_fields(phases),
        "points": [public_fields(point) | {"start": None, "length": None} for point in phases.points],
    }


def save_sampled_phases(phases: SampledPhases, path: StrPath) -> None:
    """Write `phases` as JSON, for `load_sampled_phases`, `write_report` and `export`."""
    write_text(path, json_text(sampled_phases_document(phases)))


def load_sampled_phases(path: StrPath) -> SampledPhases:
    """Read the phases of samples, as this or any earlier version of Runshape saved them."""
    document = read_document(path)
    if not is_cut_by_time(document):
        raise RunshapeError(f"{input_name(path)} does not hold the phases of samples. Try load_phases.")
    return _phases_from(document, input_name(path))


def saved_sampled_phases(path: StrPath) -> SampledPhases | None:
    """None if the file holds something else."""
    if holds_json(path) and is_cut_by_time(document := read_document(path)):
        return _phases_from(document, input_name(path))
    return None


def write_slice_table(phases: SampledPhases, path: StrPath) -> None:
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


def _phases_from(document: object, name: str) -> SampledPhases:
    try:
        phases = from_json(SampledPhases, document)
        _check(phases)
    except ValueError as error:
        raise RunshapeError(
            f"{name} does not hold saved phases: {error}. Write it again with `runshape phases -o`."
        ) from error
    return phases


def _check(phases: SampledPhases) -> None:
    numbers = range(len(phases.phases))
    if not 0 < len(phases.labels) == len(phases.starts_ns) == len(phases.ends_ns):
        raise ValueError("labels and times do not match")
    if not all(
        0 <= start <= end < 2**63 for start, end in zip(phases.starts_ns, phases.ends_ns, strict=True)
    ):
        raise ValueError("the times are impossible")
    sizes = (phases.sample_period_ns, phases.slice_samples, *phases.samples_per_slice)
    if min(sizes) < 1 or max(phases.samples * phases.sample_period_ns, phases.slice_cpu_ns) >= 2**63:
        raise ValueError("the numbers of samples are impossible")
    if [phase.phase for phase in phases.phases] != list(numbers) or set(phases.labels) != set(numbers):
        raise ValueError("labels and phases do not match")
    if [point.phase for point in phases.points] != list(numbers) or not all(
        0 <= point.interval < phases.intervals and phases.labels[point.interval] == point.phase
        for point in phases.points
    ):
        raise ValueError("points and phases do not match")
    if not 0 <= phases.seed < 2**64:
        raise ValueError("the seed is impossible")

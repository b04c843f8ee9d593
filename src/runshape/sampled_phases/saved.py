"""Saved phases of samples."""

from typing import Any

from runshape.base.arguments import StrPath
from runshape.inputs import CUT_BY_TIME, Kind, open_input
from runshape.io.files import write_text
from runshape.io.plain_json import json_text, public_fields
from runshape.outputs import check_outputs
from runshape.phases.saved import SCHEMA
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
        "names": phases.names,
        "points": [public_fields(point) | {"start": None, "length": None} for point in phases.points],
    }


def save_sampled_phases(phases: SampledPhases, path: StrPath) -> None:
    """Write `phases` as JSON, for `load_sampled_phases`, `write_report` and `export`."""
    check_outputs([path])
    write_text(path, json_text(sampled_phases_document(phases)))


def load_sampled_phases(path: StrPath) -> SampledPhases:
    """Read the phases of samples, as this or any earlier version of Runshape saved them."""
    return open_input(path, Kind.SAMPLED_PHASES).saved(SampledPhases, _check)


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
    phases._check_stages()
    if [point.phase for point in phases.points] != list(numbers) or not all(
        0 <= point.interval < phases.intervals and phases.labels[point.interval] == point.phase
        for point in phases.points
    ):
        raise ValueError("points and phases do not match")
    if not 0 <= phases.seed < 2**64:
        raise ValueError("the seed is impossible")

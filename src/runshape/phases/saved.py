"""Saved phases: what `runshape phases` prints with --json and writes with -o."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from runshape.base.arguments import StrPath
from runshape.inputs import Kind, open_input
from runshape.io.files import write_text
from runshape.io.plain_json import json_text, public_fields
from runshape.outputs import check_outputs
from runshape.phases.result import Phases

SCHEMA = 1


def phases_document(phases: Phases) -> dict[str, Any]:
    totals = {"intervals": phases.intervals, "instructions": phases.instructions}
    return {"schema": SCHEMA, **totals, **public_fields(phases), "names": phases.names}


def save_phases(phases: Phases, path: StrPath) -> None:
    """Write `phases` as JSON, for `load_phases` and the commands that take saved phases."""
    check_outputs([path])
    write_text(path, json_text(phases_document(phases)))


def load_phases(path: StrPath) -> Phases:
    """Read phases that were saved by this or any earlier version of Runshape."""
    given = open_input(path, Kind.PHASES)
    return replace(given.saved(Phases, _check), _file=given.name if Path(given).is_file() else None)


def _check(phases: Phases) -> None:
    numbers = range(len(phases.phases))
    if len(phases.labels) != len(phases.lengths) or min(phases.lengths, default=-1) < 0:
        raise ValueError("labels and lengths do not match")
    if not 0 < phases.instructions < 2**63 or phases.interval_length < 1:
        raise ValueError("the lengths are impossible")
    if [phase.phase for phase in phases.phases] != list(numbers) or set(phases.labels) != set(numbers):
        raise ValueError("labels and phases do not match")
    phases._check_stages()
    for point in phases.points:
        if not 0 <= point.interval < phases.intervals or phases.labels[point.interval] != point.phase:
            raise ValueError(f"the point at interval {point.interval} is not in its phase")
        if point.length < 1 or min(point.start, point.repeats, point.repeats_before) < 0:
            raise ValueError(f"the point at interval {point.interval} has an impossible start or length")
        if point.process is not None and not 0 <= point.process < len(phases.processes):
            raise ValueError(f"the point at interval {point.interval} is in no process")
    if not all(each.command for each in phases.processes):
        raise ValueError("a process has no command")
    if len({point.interval for point in phases.points}) < len(phases.points):
        raise ValueError("two points have the same interval")
    if (sample := phases.sample) and not (
        len(sample.chances) == len(sample.gaps) == len(phases.points) > 0
        and all(0 < chance <= 1 for chance in sample.chances)
        and all(len(gaps) == len(sample.gaps[0]) <= 1000 for gaps in sample.gaps)
        and all(abs(gap) < 1e12 for gaps in sample.gaps for gap in gaps)
        and sample.ridge > 1e-9
    ):
        raise ValueError("the sample does not match the points")
    weights = [point.weight for point in phases.points]
    if min(weights, default=0) <= 0 or abs(sum(weights) - 1) > 1e-6:
        raise ValueError("the weights are not positive with a sum of 1")

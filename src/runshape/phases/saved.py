"""Saved phases: what `runshape phases` prints with --json and writes with -o."""

from pathlib import Path
from typing import Any

from runshape.base.errors import RunshapeError
from runshape.io.compression import input_name, start_of
from runshape.io.files import StrPath, write_text
from runshape.io.json_input import read_json
from runshape.io.plain_json import from_json, json_text, public_fields
from runshape.phases.result import Phases

SCHEMA = 1
MAX_BYTES = 128 << 20
CUT_BY_TIME = "cpu time"
_FIX = "Write it again with `runshape phases -o`."


def phases_document(phases: Phases) -> dict[str, Any]:
    totals = {"intervals": phases.intervals, "instructions": phases.instructions}
    return {"schema": SCHEMA, **totals, **public_fields(phases)}


def save_phases(phases: Phases, path: StrPath) -> None:
    """Write `phases` as JSON, for `load_phases` and the commands that take saved phases."""
    write_text(path, json_text(phases_document(phases)))


def holds_json(path: StrPath) -> bool:
    """Whether `path` is a file that starts like a JSON object. A pipe is left unread."""
    if not Path(path).is_file():
        return False
    return start_of(path).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{")


def read_document(path: StrPath) -> object:
    name, document = input_name(path), read_json(path, MAX_BYTES, _FIX)
    schema = document.get("schema") if isinstance(document, dict) else None
    if isinstance(schema, int) and schema > SCHEMA:
        raise RunshapeError(
            f"{name} has schema {schema}, and this Runshape reads up to {SCHEMA}. Upgrade Runshape."
        )
    return document


def is_cut_by_time(document: object) -> bool:
    return isinstance(document, dict) and document.get("cut_by") == CUT_BY_TIME


def slices_of_time(name: str) -> RunshapeError:
    """For whatever needs instruction counts, and was given samples or their phases."""
    return RunshapeError(
        f"{name} gives slices of time, not the instruction offsets that simulators and estimates need. "
        "Record the program with `runshape run`."
    )


def load_phases(path: StrPath) -> Phases:
    """Read phases that were saved by this or any earlier version of Runshape."""
    name, document = input_name(path), read_document(path)
    if is_cut_by_time(document):
        raise slices_of_time(name)
    try:
        phases = from_json(Phases, document)
        _check(phases)
    except ValueError as error:
        raise RunshapeError(f"{name} does not hold saved phases: {error}. {_FIX}") from error
    return phases


def _check(phases: Phases) -> None:
    numbers = range(len(phases.phases))
    if len(phases.labels) != len(phases.lengths) or min(phases.lengths, default=-1) < 0:
        raise ValueError("labels and lengths do not match")
    if not 0 < phases.instructions < 2**63 or phases.interval_length < 1:
        raise ValueError("the lengths are impossible")
    if [phase.phase for phase in phases.phases] != list(numbers) or set(phases.labels) != set(numbers):
        raise ValueError("labels and phases do not match")
    for point in phases.points:
        if not 0 <= point.interval < phases.intervals or phases.labels[point.interval] != point.phase:
            raise ValueError(f"the point at interval {point.interval} is not in its phase")
        if point.length < 1 or min(point.start, point.repeats, point.repeats_before) < 0:
            raise ValueError(f"the point at interval {point.interval} has an impossible start or length")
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

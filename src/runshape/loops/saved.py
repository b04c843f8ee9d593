"""Saved loops: what `runshape loops` prints with --json and writes with -o, and the same as CSV."""

from pathlib import Path
from typing import Any

from runshape.base.errors import RunshapeError
from runshape.io.compression import input_name
from runshape.io.csv_output import write_csv
from runshape.io.files import StrPath, write_text
from runshape.io.json_input import read_json
from runshape.io.plain_json import from_json, json_text, public_fields
from runshape.loops.query import FIELDS
from runshape.loops.result.features import FEATURES
from runshape.loops.result.loops import VERDICTS, Loop, Loops
from runshape.phases.saved import holds_json

SCHEMA = 1
MAX_BYTES = 512 << 20
_FIX = "Write it again with `runshape loops -o`."


def loops_document(loops: Loops) -> dict[str, Any]:
    return {"schema": SCHEMA, **public_fields(loops), "loops": list(map(_loop_document, loops.loops))}


def save_loops(loops: Loops, path: StrPath) -> None:
    """Write `loops` as JSON, for `load_loops` and the report; or as a table, if `path` ends in .csv."""
    if Path(path).suffix.lower() != ".csv":
        write_text(path, json_text(loops_document(loops)))
        return
    rows = list(map(_csv_row, loops.loops))
    write_csv(path, [*_CSV_COLUMNS, *FEATURES, *_GAIN_COLUMNS], rows)


def load_loops(path: StrPath) -> Loops:
    """Read loops that were saved as JSON by this or any earlier version of Runshape."""
    return loops_from(read_json(path, MAX_BYTES, _FIX), input_name(path))


def saved_loops(path: StrPath) -> Loops | None:
    """None if the file holds something else."""
    if not holds_json(path):
        return None
    document = read_json(path, MAX_BYTES, "Write it again.")
    return loops_from(document, input_name(path)) if holds_loops(document) else None


def holds_loops(document: object) -> bool:
    return isinstance(document, dict) and "loops" in document


def loops_from(document: object, name: str) -> Loops:
    schema = document.get("schema") if isinstance(document, dict) else None
    if isinstance(schema, int) and schema > SCHEMA:
        raise RunshapeError(
            f"{name} has schema {schema}, and this Runshape reads up to {SCHEMA}. Upgrade Runshape."
        )
    try:
        loops = from_json(Loops, document)
        for loop in loops.loops:
            _complete(loop)
    except ValueError as error:
        raise RunshapeError(f"{name} does not hold saved loops: {error}. {_FIX}") from error
    return loops


def _complete(loop: Loop) -> None:
    """Checks it, and adds the features that were not known when it was saved."""
    if loop.parallel.verdict not in VERDICTS or loop.parallel.simd not in VERDICTS:
        raise ValueError(f"the loop at line {loop.line} has no verdict")
    for name, (kind, _) in FEATURES.items():
        value = loop.features.setdefault(name, None)
        if value is not None and isinstance(value, str) != (kind is str):
            raise ValueError(f"{name} of the loop at line {loop.line} has the wrong type")


def _loop_document(loop: Loop) -> dict[str, Any]:
    words = {"assumes": loop.parallel.assumes, "blockers": loop.parallel.blockers}
    document = {**public_fields(loop), "parallel": {**public_fields(loop.parallel), **words}}
    if gain := loop.accelerator:
        predicted = loop.prediction and loop.prediction.predicted_class
        document["accelerator"] = {
            **public_fields(gain),
            "class": gain.speedup_class,
            "predicted_class": predicted,
        }
    return document


_CSV_COLUMNS = (
    "file",
    "line",
    "column",
    "function",
    "verdict",
    "simd",
    "pragma",
    "rewrite",
    "assumes",
    "blockers",
    "group",
)
_GAIN_COLUMNS = (
    *("time-share", "iterations", "entries", "bytes-in", "bytes-out"),
    *("speedup", "class", "limited-by", "program-speedup", "predicted-class"),
)


def _csv_row(loop: Loop) -> list[object]:
    parallel = loop.parallel
    place = (loop.file, loop.line, loop.column, loop.function)
    words = (parallel.pragma, parallel.rewrite, "; ".join(parallel.assumes), "; ".join(parallel.blockers))
    figures = (*map(loop.features.get, FEATURES), *(FIELDS[name].read(loop) for name in _GAIN_COLUMNS))
    return [*place, parallel.verdict, parallel.simd, *words, loop.group, *figures]

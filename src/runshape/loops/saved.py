"""Saved loops: what `runshape loops` prints with --json and writes with -o, and the same as CSV."""

from pathlib import Path
from typing import Any

from runshape.base.arguments import StrPath
from runshape.inputs import Kind, open_input
from runshape.io.csv_output import write_csv
from runshape.io.files import write_text
from runshape.io.plain_json import json_text, public_fields
from runshape.loops.query import FIELDS
from runshape.loops.result.features import FEATURES
from runshape.loops.result.listing import Loops
from runshape.loops.result.loops import VERDICTS, Loop
from runshape.outputs import check_outputs

SCHEMA = 1


def loops_document(loops: Loops) -> dict[str, Any]:
    return {"schema": SCHEMA, **public_fields(loops), "loops": list(map(_loop_document, loops.loops))}


def save_loops(loops: Loops, path: StrPath) -> None:
    """Write `loops` as JSON, for `load_loops` and the report; or as a table, if `path` ends in .csv."""
    check_outputs([path])
    if Path(path).suffix.lower() != ".csv":
        write_text(path, json_text(loops_document(loops)))
        return
    rows = list(map(_csv_row, loops.loops))
    write_csv(path, [*_CSV_COLUMNS, *FEATURES, *_GAIN_COLUMNS], rows)


def load_loops(path: StrPath) -> Loops:
    """Read loops that were saved as JSON by this or any earlier version of Runshape."""
    return open_input(path, Kind.LOOPS).saved(Loops, _complete)


def _complete(loops: Loops) -> None:
    """Checks them, and adds the features that were not known when they were saved."""
    for loop in loops.loops:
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
    *("file", "line", "column", "function"),
    *("verdict", "simd", "pragma", "rewrite", "assumes", "blockers", "group"),
)
_GAIN_COLUMNS = (
    *("time-share", "iterations", "entries", "bytes-in", "bytes-out"),
    *(
        "speedup",
        "class",
        "limited-by",
        "program-speedup",
        "predicted-class",
        "confidence",
        "area",
        "cost-note",
    ),
)


def _csv_row(loop: Loop) -> list[object]:
    parallel = loop.parallel
    place = (loop.file, loop.line, loop.column, loop.function)
    words = (parallel.pragma, parallel.rewrite, "; ".join(parallel.assumes), "; ".join(parallel.blockers))
    figures = (*map(loop.features.get, FEATURES), *(FIELDS[name].read(loop) for name in _GAIN_COLUMNS))
    return [*place, parallel.verdict, parallel.simd, *words, loop.group, *figures]

"""A user's table of speed-ups, measured on hardware or by another simulator."""

from dataclasses import replace
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.inputs import Kind, open_input
from runshape.io.table import Table, read_table
from runshape.io.table_numbers import TWO_WAYS
from runshape.loops.accelerator.design_toml import checked_setting
from runshape.loops.result.accelerator import CLASSES, MOST, Design, class_of

_SETTINGS = (*MOST, "clock_ns", "pipelining")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Label(NamedTuple):
    where: str
    """Its own place in the table, for messages."""
    file: str
    line: int
    family: str
    design: Design
    label: str


def read_labels(path: StrPath, base: Design) -> list[Label]:
    """Settings that have no column are those of `base`."""
    table = read_table(open_input(path, Kind.TABLE))
    files = [each.replace("\\", "/") for each in table.cells("file")]
    lines, classes = table.numbers("line"), _classes(table)
    if (wrong := np.flatnonzero((lines < 1) | (lines != np.rint(lines)))).size:
        raise table.error(int(wrong[0]), "line", "is not the number of a line. Correct the cell")
    families = list(table.cells("family")) if "family" in table.columns else files
    if "family" in table.columns and "" in families:
        raise table.error(families.index(""), "family", "names no family. Fill it in")
    _refuse_misspelled(table)
    settings: dict[str, list[Any]] = {
        name: [int(each) if name in MOST and each % 1 == 0 else each for each in table.numbers(name).tolist()]
        for name in (*MOST, "clock_ns")
        if name in table.columns
    }
    if "pipelining" in table.columns:
        settings["pipelining"] = [_TRUTHS.get(each.lower(), each) for each in table.cells("pipelining")]
    labels = []
    for row in range(len(table)):
        where = f"{table.name}, line {table.lines[row]}"
        own = {name: checked_setting(name, values[row], where) for name, values in settings.items()}
        design = replace(base, **own)
        labels.append(Label(where, files[row], int(lines[row]), families[row], design, label=classes[row]))
    return labels


def _refuse_misspelled(table: Table) -> None:
    """Other columns are passed over, so a setting under a wrong heading would be lost without a word."""
    known = (*_SETTINGS, "family")
    absent = [name for name in known if name not in table.columns]
    for column in (each for each in table.columns if each not in known):
        within = [name for name in absent if name.split("_")[0] in column.split("_")]
        if meant := within or get_close_matches(column, absent, cutoff=0.7):
            raise RunshapeError(
                f"{table.name}: column {column} would not be used. Call it {meant[0]}, or remove it."
            )


def _classes(table: Table) -> list[str]:
    if "class" not in table.columns:
        column = "speed_up" if "speed_up" in table.columns else "speedup"
        if column not in table.columns:
            raise RunshapeError(f"{table.name} needs a column called speedup or class. Add one.")
        speedups = table.numbers(column)
        if table.doubts(column) and table.find(column, r"\d+") is not None:
            row = table.find(column, TWO_WAYS) or 0
            raise table.error(
                row, column, "could have decimals or thousands. Give it fewer decimals, or more"
            )
        if speedups.min() <= 0:
            raise table.error(int(np.argmax(speedups <= 0)), column, "must be above zero. Correct the cell")
        return list(map(class_of, speedups))
    classes = [each.lower() for each in table.cells("class")]
    for row, each in enumerate(classes):
        if each not in CLASSES:
            raise table.error(row, "class", f"is no class. Choose from {', '.join(CLASSES)}")
    return classes

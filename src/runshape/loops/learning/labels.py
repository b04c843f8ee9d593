"""A user's table of speed-ups, measured on hardware or by another simulator."""

from dataclasses import replace
from typing import Any, NamedTuple

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.inputs import Kind, open_input
from runshape.io.table import Table, read_table
from runshape.loops.accelerator.design_toml import checked_setting
from runshape.loops.result.accelerator import CLASSES, MOST, Design, class_of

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
    files, lines, classes = table.cells("file"), table.numbers("line"), _classes(table)
    families = table.cells("family") if "family" in table.columns else files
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


def _classes(table: Table) -> list[str]:
    if "class" not in table.columns:
        column = "speed_up" if "speed_up" in table.columns else "speedup"
        if column not in table.columns:
            raise RunshapeError(f"{table.name} needs a column called speedup or class. Add one.")
        return list(map(class_of, table.numbers(column)))
    classes = [each.lower() for each in table.cells("class")]
    for row, each in enumerate(classes):
        if each not in CLASSES:
            raise table.error(row, "class", f"is no class. Choose from {', '.join(CLASSES)}")
    return classes

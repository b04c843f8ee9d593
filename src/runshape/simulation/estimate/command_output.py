"""Finds a region's result among what its run printed and left: a simulator's output, JSON or a table."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.inputs import Input, Kind, open_input
from runshape.io.table import LIMIT_BYTES, Table, parse_table
from runshape.io.table_columns import column_for
from runshape.io.table_headings import Heading, meaning_of
from runshape.io.text import read_text
from runshape.simulation.estimate.reading import parse_result, with_cache_size
from runshape.simulation.point_result import Result
from runshape.simulation.running.result import STDOUT_NAME

_TABLE_SUFFIXES = (".csv", ".tsv")
_TIMING = (Heading.CYCLES, Heading.CPI, Heading.IPC, Heading.TIME)


def result_in(folder: Path, files: Sequence[str], stats: Sequence[str]) -> Result | Table:
    """What gem5 or ChampSim printed or wrote; else figures that the command wrote, or else printed."""
    printed, written = Input(folder / STDOUT_NAME), [folder / name for name in files]
    if printed.kind is Kind.SIMULATED:
        return _parsed(printed, stats)
    found = list(filter(_is_simulators, written)) or list(filter(_has_figures, written))
    if found[1:]:
        raise RunshapeError(
            f"Both {found[0]} and {found[1]} may be the region's result. Have the command leave only one, "
            "or give the right file of each region in place of the folder."
        )
    source = Input(found[0]) if found else printed
    try:
        return _from_json(source) or _parsed(source, stats)
    except RunshapeError as error:
        if found:
            raise
        raise RunshapeError(
            f"{folder} has no result that can be read: {error}\nThe command must leave gem5's or ChampSim's "
            'output, JSON such as {"cycles": 5000}, or a CSV table with a header and one row.'
        ) from error


def joined(tables: Mapping[int, Table], lengths: Mapping[int, int], name: str) -> Table:
    """A row for each interval, since a column's kind is told from all of its cells."""
    first = tables[min(tables)]
    columns = [column for column in first.columns if column != "interval"]
    added = [] if column_for(first, Heading.INSTRUCTIONS) else ["instructions"]
    rows: list[list[object]] = [["interval", *(first.headings[column] for column in columns), *added]]
    for number, table in tables.items():
        if set(table.columns) != set(first.columns):
            raise RunshapeError(f"{table.name} has other columns than {first.name}. Simulate it again.")
        cells = [next(table.cells(column)) for column in columns]
        rows.append([number, *cells, *(lengths[number] for _ in added)])
    return _table(rows, "\t" if first.separator == " " else first.separator, name)


def _is_simulators(path: Path) -> bool:
    given = Input(path)
    is_champsims_json = given.kind is Kind.OTHER_JSON and b'"roi"' in given.head
    return given.kind is Kind.SIMULATED or is_champsims_json or path.name == "stats.txt"


def _has_figures(path: Path) -> bool:
    """JSON without cycles or a time may be a configuration."""
    suffix = path.suffix.lower()
    return suffix in _TABLE_SUFFIXES or (suffix == ".json" and _from_json(Input(path)) is not None)


def _parsed(given: Input, stats: Sequence[str]) -> Result | Table:
    text = read_text(open_input(given, Kind.TABLE, Kind.SIMULATED), LIMIT_BYTES)
    found = parse_result(text, given.name, stats)
    if isinstance(found, Result):
        return with_cache_size(found, Path(given))
    if len(found) != 1 or not found.has_header:
        raise RunshapeError(f"{given.name} is not a header and one row of figures.")
    return found


def _from_json(given: Input) -> Table | None:
    """The object with cycles or a time that ends the text, and begins a line. A log may precede it."""
    text = read_text(given, LIMIT_BYTES).rstrip()
    if not text.endswith("}"):
        return None
    try:
        numbers = list(_numbers(json.loads(text[text.rfind("\n{") + 1 :], object_pairs_hook=tuple), ""))
    except (ValueError, RecursionError):
        return None
    if not any(meaning_of(name) in _TIMING for name, _ in numbers):
        return None
    return _table(zip(*numbers, strict=True), ",", given.name)


def _numbers(value: object, name: str) -> Iterator[tuple[str, float]]:
    """An object is a tuple of pairs. One within another adds its key to the names; lists are left out."""
    if isinstance(value, tuple):
        for key, inner in value:
            yield from _numbers(inner, " ".join(f"{name} {key}".split()))
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield name, value


def _table(rows: Iterable[Sequence[object]], separator: str, name: str) -> Table:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return parse_table(text.getvalue(), name)

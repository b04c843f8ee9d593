"""The one place that decides what a table's column is, from its heading and its cells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from runshape.base.errors import RunshapeError
from runshape.io.table import Table
from runshape.io.table_headings import Heading, meaning_of
from runshape.io.table_numbers import NO_VALUE, has_unit, is_number

_SAMPLE_CELLS = 1000
_FEWEST_RISING_ROWS = 8
_DECIMALS = r".*[.,]0{1,2}|.*[.,]0{4,}"
_ORDERS_ROWS = re.compile(r"(?:time|timestamp|t|seconds|sample|index|interval|step|row|tick)_\w+")


class ColumnKind(StrEnum):
    COUNT = "count"
    """Of events in the row's instructions."""
    TIME = "time"
    """That the row's instructions took."""
    RATE = "rate"
    INVERSE = "inverted ratio"
    """Instructions per something, such as IPC. Only its inverse can be weighted by instructions."""
    PER_TIME = "rate over time"
    UNUSED = "not used"


@dataclass(frozen=True)
class Column:
    """How a column of a table was read."""

    name: str
    kind: ColumnKind
    reason: str


Decision = tuple[Column, tuple[str, ...]]
"""With warnings."""


def column_for(table: Table, *meanings: Heading) -> str | None:
    """The column that holds the first of these figures: the one of just that name, or the only one."""
    for meaning in meanings:
        if (name := meaning.name.lower()) in table.columns and holds_numbers(table, name):
            return name
    for meaning in meanings:
        named = [column for column, heading in table.headings.items() if meaning_of(heading) is meaning]
        if len(named) == 1 and holds_numbers(table, named[0]):
            return named[0]
    return None


def holds_numbers(table: Table, column: str) -> bool:
    """Whether it is meant to, though its cells may have units or mistakes. Names and notes are not."""
    meaning = meaning_of(table.headings[column])
    filled = list(islice(_filled(table, column), _SAMPLE_CELLS))
    if meaning is Heading.LABEL:
        return bool(filled) and all(map(is_number, filled))
    if any(map(is_number, filled)):
        return True
    if meaning is Heading.UNKNOWN and len(filled) > 1 and len(set(filled)) == 1:
        return False  # A setting, such as a cache's size.
    if meaning in (Heading.INSTRUCTIONS, Heading.CYCLES, Heading.CPI, Heading.IPC):
        return any(re.search(r"\d", cell) for cell in filled)
    return 2 * sum(map(has_unit, filled)) > len(filled)


def decide(table: Table, column: str, instructions: str | None) -> Decision:
    """For a table with a row per interval, whose `instructions` are in the column of that name, if any."""
    meaning = meaning_of(table.headings[column])
    if meaning is Heading.PLACE:
        reason = "it has no heading" if column.startswith(("column_", "unnamed")) else "it is no result"
        return Column(column, ColumnKind.UNUSED, reason), ()
    if not holds_numbers(table, column):
        return _without_numbers(table, column, meaning)
    values = table.numbers(column)
    kind, reason, warnings = _kind(table, column, meaning, values, instructions)
    if kind in (ColumnKind.COUNT, ColumnKind.TIME) and meaning is not Heading.UNKNOWN and values.min() < 0:
        raise table.error(int(np.argmax(values < 0)), column, f"cannot be a {kind}. Correct the cell")
    return Column(column, kind, reason), table.doubts(column) + warnings


def clock_columns(table: Table) -> list[str]:
    """In a table with a row per sample, the columns that only time or number the rows."""
    numeric = [column for column in table.columns if holds_numbers(table, column)]
    unheaded = [column for column in numeric if column.startswith("column_")]
    headed = (column for column in numeric if column not in unheaded and may_be_clock(table, column))
    clocks = [column for column in headed if _is_ordered(table, column)]
    if len(numeric) == 1:
        return clocks if len(table) >= _FEWEST_RISING_ROWS else []
    if numeric[:1] == ["column_1"] and _rises(table, "column_1"):
        return ["column_1", *clocks]
    if not clocks and len(table) >= _FEWEST_RISING_ROWS:
        unknown = [column for column in numeric if meaning_of(table.headings[column]) is Heading.UNKNOWN]
        return [column for column in (*unheaded, *unknown) if _rises_evenly(table, column)][:1]
    return clocks


def may_be_clock(table: Table, column: str) -> bool:
    meaning = meaning_of(table.headings[column])
    return meaning in (Heading.TIME, Heading.PLACE, Heading.INTERVAL) or bool(_ORDERS_ROWS.fullmatch(column))


def _kind(
    table: Table, column: str, meaning: Heading, values: NDArray[np.float64], instructions: str | None
) -> tuple[ColumnKind, str, tuple[str, ...]]:
    if meaning in (Heading.IPC, Heading.INVERSE):
        return ColumnKind.INVERSE, "by its name", ()
    if meaning is Heading.PER_TIME:
        return ColumnKind.PER_TIME, "by its name", ()
    if meaning in (Heading.CPI, Heading.OTHER_CPI, Heading.RATE):
        return ColumnKind.RATE, "by its name", ()
    if table.find(column, ".*%") is not None:
        return ColumnKind.RATE, "it is in per cent", ()
    if meaning is Heading.TIME and len(values) >= _FEWEST_RISING_ROWS and (np.diff(values) > 0).all():
        return ColumnKind.UNUSED, "it only rises, so it is a clock", ()
    if not instructions:
        return ColumnKind.RATE, "no column has the instructions", ()
    if meaning is Heading.TIME:
        return ColumnKind.TIME, "by its name", ()
    is_named_count = meaning in (Heading.COUNT, Heading.CYCLES, Heading.INSTRUCTIONS)
    if (fractions := np.flatnonzero(values != np.rint(values))).size:
        if not is_named_count:
            return ColumnKind.RATE, "it has fractions", ()
        row = int(fractions[0])
        if np.count_nonzero(values) > 2 * fractions.size:
            raise table.error(row, column, "cannot be a count. Correct it, or put `rate` in the heading")
        warning = table.remark(row, column, "is not whole, so the column is read as a rate, not as a count")
        return ColumnKind.RATE, "it has fractions", (warning,)
    if is_named_count:
        return ColumnKind.COUNT, "by its name", ()
    if table.find(column, _DECIMALS) is not None and table.find(instructions, _DECIMALS) is None:
        return ColumnKind.RATE, "it is written with decimals", ()
    return ColumnKind.COUNT, "it is whole", ()


def _without_numbers(table: Table, column: str, meaning: Heading) -> Decision:
    first = next(_filled(table, column), None)
    unused = Column(column, ColumnKind.UNUSED, "it is text" if first else "it is empty")
    if meaning is Heading.LABEL or (meaning is Heading.UNKNOWN and first and not has_unit(first)):
        return unused, ()
    return unused, (table.remark(0, column, "is not a number, nor is any other, so the column is left out"),)


def _filled(table: Table, column: str) -> Iterator[str]:
    return (cell for cell in table.cells(column) if not NO_VALUE.fullmatch(cell))


def _steps(table: Table, column: str) -> NDArray[np.float64]:
    """From row to row, wherever both have a number."""
    try:
        steps = np.diff(table.numbers(column, text_as_nan=True))
    except RunshapeError:  # Its marks are ambiguous. That is said if the column is asked for.
        return np.array([1.0, -1.0])
    return steps[~np.isnan(steps)]


def _is_ordered(table: Table, column: str) -> bool:
    """A few mistakes do not keep it from being a clock, nor do its units or a coarse tick."""
    steps = _steps(table, column)
    up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return not steps.size or bool(max(up, down) > 4 * min(up, down))


def _rises(table: Table, column: str) -> bool:
    return _is_ordered(table, column) and bool(_steps(table, column).sum() > 0)


def _rises_evenly(table: Table, column: str) -> bool:
    steps = _steps(table, column)
    if not steps.size or (usual := np.median(steps)) <= 0:
        return False
    return bool(np.mean(np.abs(steps - usual) < 0.05 * usual) > 0.9)

"""A user's own series: a table with a row per sample, or the output of `perf stat -I`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.wording import plural, shortened
from runshape.complexity.perf_stat import is_perf_stat, parse_perf_stat
from runshape.io.compression import input_name
from runshape.io.table import LIMIT_BYTES, Table, column_name, parse_table
from runshape.io.table_columns import clock_columns, holds_numbers, may_be_clock
from runshape.io.text import read_text

Values = NDArray[np.float64]

_SUMMARY = r"(?i:(?:grand )?totals?|sum|mean|average|avg|median|min|max):?"
_LARGEST_GAP_SHARE = 0.25
_LARGEST_VALUE = 1e100


@dataclass(frozen=True)
class Series:
    name: str
    """What messages call the file."""
    columns: tuple[str, ...]
    """The statistics. A column that only numbers or times the rows is not among them."""
    lines: Sequence[int]
    """Of each row in the file."""
    period_seconds: float | None
    warnings: tuple[str, ...]
    _read: Callable[[str], Values]
    _doubts: Callable[[str], tuple[str, ...]] = lambda _: ()

    def choose(self, column: str | None) -> str:
        """The column of this name; by default the only one, or else `ipc`."""
        names = shortened(", ".join(self.columns), 200)
        if column is not None:
            name = column_name(column)
            if name not in self.columns:
                name = column_name(column.removesuffix(":u").removesuffix(":k"))
            if name not in self.columns:
                raise RunshapeError(
                    f"{self.name} has no series called '{shortened(column, 40)}'. It has: {names}."
                )
            return name
        if len(self.columns) == 1 or "ipc" in self.columns:
            return self.columns[0] if len(self.columns) == 1 else "ipc"
        raise RunshapeError(f"{self.name} has several series: {names}. Choose one with --column.")

    def intervals(self, column: str, samples: int) -> tuple[Values, tuple[str, ...]]:
        """A row per whole interval, with gaps filled by straight lines; and warnings."""
        values = self._read(column)
        is_gap = np.isnan(values)
        if (huge := np.flatnonzero(np.abs(values) > _LARGEST_VALUE)).size:
            raise RunshapeError(f"{self.name}, line {self.lines[huge[0]]}: scale {column} to below 1e100.")
        used = len(values) // samples * samples
        gaps = np.flatnonzero(is_gap[:used])
        if not gaps.size:
            return values[:used].reshape(-1, samples), self._doubts(column)
        crowded = gaps[np.bincount(gaps // samples)[gaps // samples] > _LARGEST_GAP_SHARE * samples]
        if crowded.size:
            raise RunshapeError(
                f"{self.name}, line {self.lines[crowded[0]]}: over a quarter of this interval "
                f"has no {column}. Fill in those rows, or remove them."
            )
        filled = np.interp(np.arange(used), np.flatnonzero(~is_gap), values[~is_gap])
        return filled.reshape(-1, samples), (
            *self._doubts(column),
            f"{self.name} has no {column} in {plural(gaps.size, 'row')}, "
            f"first at line {self.lines[gaps[0]]}. Each gap is filled by a straight line.",
        )


def read_series(path: StrPath) -> Series:
    text, name = read_text(path, LIMIT_BYTES), input_name(path)
    if not is_perf_stat(text):
        return _table_series(parse_table(text, name))
    stat = parse_perf_stat(text, name)
    columns, read = _with_ipc(tuple(stat.counts), stat.counts.__getitem__)
    period = float(np.median(np.diff(stat.seconds, prepend=0)))
    return Series(name, columns, stat.lines, period, _jumps(name, stat.seconds, stat.lines), read)


def _table_series(table: Table) -> Series:
    clocks = clock_columns(table)
    statistics = tuple(each for each in table.columns if each not in clocks and holds_numbers(table, each))
    if not statistics:
        raise RunshapeError(f"{table.name} has no column of numbers but its time. Add one, such as ipc.")
    _refuse_summaries(table)
    warnings = _clock_warnings(table, clocks[0]) if clocks else ()
    if not clocks and len(statistics) > 1 and table.has_header:
        warnings += tuple(
            f"{table.name}: {column} does not rise, so it is a series. Rows are taken in the file's order."
            for column in statistics
            if may_be_clock(table, column)
        )
    steps = np.diff(table.lines)
    if len(table.columns) == 1 and (blank := np.flatnonzero(steps > steps.min(initial=2))).size:
        warnings += (
            f"{table.name} has no value at line {table.lines[blank[0]] + 1}. Such lines are left out.",
        )

    def doubts(column: str) -> tuple[str, ...]:
        sources = [column] if column in table.columns else ["instructions", "cycles"]
        return tuple(doubt for source in sources for doubt in table.doubts(source))

    columns, read = _with_ipc(statistics, lambda column: table.numbers(column, empty_as_nan=True))
    return Series(table.name, columns, table.lines, None, warnings, read, doubts)


def _refuse_summaries(table: Table) -> None:
    """A spreadsheet's row of totals would pass for a sample."""
    if (row := table.find(table.columns[0], _SUMMARY)) is not None:
        raise table.error(row, table.columns[0], "is not a sample. Remove the row")


def _clock_warnings(table: Table, column: str) -> tuple[str, ...]:
    times = table.numbers(column, text_as_nan=True)
    steps = np.diff(times)
    backward = np.flatnonzero(steps < 0)
    if backward.size > np.count_nonzero(steps > 0):
        raise table.error(int(backward[0]) + 1, column, "is before the row above. Sort the rows by it")
    taken = "The rows are taken in the file's order, as evenly spaced"
    warnings: tuple[str, ...] = ()
    if (unread := np.flatnonzero(np.isnan(times))).size:
        warnings += (table.remark(int(unread[0]), column, f"is not a number. {taken}"),)
    if backward.size:
        return (*warnings, table.remark(int(backward[0]) + 1, column, f"is before the row above. {taken}"))
    return warnings + _jumps(table.name, times, table.lines)


def _with_ipc(
    columns: tuple[str, ...], read: Callable[[str], Values]
) -> tuple[tuple[str, ...], Callable[[str], Values]]:
    if "ipc" in columns or not {"instructions", "cycles"} <= set(columns):
        return columns, read

    def read_more(column: str) -> Values:
        if column != "ipc":
            return read(column)
        cycles = read("cycles")
        return np.asarray(
            np.divide(read("instructions"), cycles, out=np.full(len(cycles), np.nan), where=cycles > 0)
        )

    return ("ipc", *columns), read_more


def _jumps(name: str, positions: Values, lines: Sequence[int]) -> tuple[str, ...]:
    steps = np.diff(positions)
    rises = steps[steps > 0]
    if not rises.size or not (jumps := np.flatnonzero(steps > 1.75 * np.median(rises))).size:
        return ()
    return (
        f"{name} seems to lack rows in {plural(jumps.size, 'place')}, "
        f"first before line {lines[jumps[0] + 1]}. The rows are taken as evenly spaced all the same.",
    )

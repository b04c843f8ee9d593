"""A user's own series: a table with a row per sample, or the output of `perf stat -I`."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.wording import plural, shortened
from runshape.complexity.perf_stat import is_perf_stat, parse_perf_stat
from runshape.io.compression import input_name
from runshape.io.table import LIMIT_BYTES, Table, column_name, parse_table
from runshape.io.text import read_text

Values = NDArray[np.float64]

_POSITION = re.compile(r"(?:time|timestamp|t|seconds|sample|index|interval|step|row|tick|unnamed)(?:_\w+)?")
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

    def choose(self, column: str | None) -> str:
        """The column of this name; by default the only one, or else `ipc`."""
        names = shortened(", ".join(self.columns), 200)
        if column is not None:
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
        """A row per whole interval, with gaps filled by straight lines; and a warning about those."""
        values = self._read(column)
        is_gap = np.isnan(values)
        if (huge := np.flatnonzero(np.abs(values) > _LARGEST_VALUE)).size:
            raise RunshapeError(f"{self.name}, line {self.lines[huge[0]]}: scale {column} to below 1e100.")
        used = len(values) // samples * samples
        gaps = np.flatnonzero(is_gap[:used])
        if not gaps.size:
            return values[:used].reshape(-1, samples), ()
        crowded = gaps[np.bincount(gaps // samples)[gaps // samples] > _LARGEST_GAP_SHARE * samples]
        if crowded.size:
            raise RunshapeError(
                f"{self.name}, line {self.lines[crowded[0]]}: over a quarter of this interval "
                f"has no {column}. Fill in those rows, or remove them."
            )
        filled = np.interp(np.arange(used), np.flatnonzero(~is_gap), values[~is_gap])
        return filled.reshape(-1, samples), (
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
    numeric = [column for column in table.columns if table.is_numeric(column)]
    positions: dict[str, Values] = {}
    for column in numeric[:-1]:
        with suppress(RunshapeError):
            if _POSITION.fullmatch(column) or column == "column_1":
                values = table.numbers(column)
                if np.all(np.diff(values) > 0):
                    positions[column] = values
    warnings = _jumps(table.name, next(iter(positions.values())), table.lines) if positions else ()
    steps = np.diff(table.lines)
    if len(table.columns) == 1 and (blank := np.flatnonzero(steps > steps.min(initial=2))).size:
        warnings += (
            f"{table.name} has no value at line {table.lines[blank[0]] + 1}. Such lines are left out.",
        )
    statistics = tuple(column for column in numeric if column not in positions)
    columns, read = _with_ipc(statistics, lambda column: table.numbers(column, empty_as_nan=True))
    return Series(table.name, columns, table.lines, None, warnings, read)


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
    if not steps.size or not (jumps := np.flatnonzero(steps > 1.75 * np.median(steps))).size:
        return ()
    return (
        f"{name} seems to lack rows in {plural(jumps.size, 'place')}, "
        f"first before line {lines[jumps[0] + 1]}. The rows are taken as evenly spaced all the same.",
    )

"""The one reader of users' tables: CSV and its relatives, however a spreadsheet or a script saved them."""

import csv
import re
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise

import numpy as np
from numpy.typing import NDArray

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.wording import plural, printable, shortened
from runshape.io.compression import input_name
from runshape.io.table_numbers import is_number, parse_number, proven_mark
from runshape.io.text import read_text

LIMIT_BYTES = 256 << 20
_LIMIT_COLUMNS = 10_000
_LIMIT_LINE_CHARACTERS = 1 << 20
_LIMIT_ABSENT_CELLS = 10_000_000
_SAMPLE_ROWS = 200
_SEPARATORS = "\t;|, "
_ONE_COLUMN = "\0"
_NO_VALUE = re.compile(r"|-+|n/?a|nan|null|none|[-+]?inf|#[a-z/0]+[!?]?", re.IGNORECASE)
_Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Table:
    name: str
    """What messages call the file."""
    columns: tuple[str, ...]
    """As `column_name` spells them. One without a heading is `column_N`, counting from 1."""
    has_header: bool
    lines: tuple[int, ...]
    """Each row's line in the file, from 1. Blank rows and comments are not rows."""
    _cells: tuple[tuple[str, ...], ...]
    _separator: str

    def __len__(self) -> int:
        return len(self.lines)

    def cells(self, column: str) -> tuple[str, ...]:
        """A column's text, without spaces around it."""
        if column_name(column) not in self.columns:
            has = f"It has: {', '.join(self.columns)}" if self.has_header else "It needs a header row"
            raise RunshapeError(f"{self.name} has no column {_quoted(column)}. {shortened(has, 200)}.")
        return self._cells[self.columns.index(column_name(column))]

    def is_numeric(self, column: str) -> bool:
        """Whether any cell holds a number. A column of names or notes has none."""
        return any(map(is_number, self.cells(column)))

    def numbers(self, column: str, *, empty_as_nan: bool = False) -> NDArray[np.float64]:
        """A column's values. With `empty_as_nan`, an empty cell or a mark such as `n/a` gives NaN."""
        cells = self.cells(column)
        mark = self._decimal_mark(column)
        if mark == "." and not re.search(r"[^-+.\deE]", "".join(cells), re.ASCII):
            try:
                values = np.array(cells, dtype=np.float64)
                if np.isfinite(values).all():
                    return values
            except ValueError:
                pass
        values = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            if (value := parse_number(cell, mark)) is not None:
                values[row] = value
            elif not (empty_as_nan and _NO_VALUE.fullmatch(cell)):
                if is_number(cell) and proven_mark([cell]):
                    raise self.error(row, column, "has another decimal mark than the rest. Use one only")
                raise self.error(row, column, "is not a number. Correct the cell, or remove the row")
        return values

    def error(self, row: int, column: str, problem: str) -> RunshapeError:
        """An error about one cell, which reads "FILE, line N: 'CELL' in column NAME PROBLEM."."""
        cell = self.cells(column)[row]
        subject = _quoted(cell) if cell else "the empty cell"
        return RunshapeError(f"{self.name}, line {self.lines[row]}: {subject} in column {column} {problem}.")

    def _decimal_mark(self, column: str) -> str:
        """From the column's own cells, or else the other columns', or else the separator's custom."""
        cells = self.cells(column)
        row = next((row for row, cell in enumerate(cells) if re.search("[.,]", cell) and is_number(cell)), -1)
        if row < 0:
            return "."
        if mark := proven_mark(cells):
            return mark
        written = "." if "." in cells[row] else ","
        if column_name(column) in ("cpi", "ipc"):
            return written
        if column_name(column) in ("interval", "instructions"):
            return "," if written == "." else "."
        marks = {proven_mark(other[:10_000]) for other in self._cells} - {None}
        if len(marks) == 1:
            return marks.pop() or written
        if (written == ",") == (self._separator == ";"):
            return written
        raise self.error(
            row, column, "could have decimals or thousands. Save the numbers without thousands separators"
        )


def column_name(heading: str) -> str:
    """A heading in lower case with its words joined by `_`: "L1 Misses" is `l1_misses`."""
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def read_table(path: StrPath) -> Table:
    """Read a table of at most 256 MiB. Titles above the header, blank rows and `#` comments are left out."""
    return parse_table(read_text(path, LIMIT_BYTES), input_name(path))


def parse_table(text: str, name: str) -> Table:
    """The table in `text`, which messages call `name`."""
    lines = re.split(r"\r\n|\r|\n", text.replace("\ufeff", "").rstrip("\x1a"))
    if max(map(len, lines)) > _LIMIT_LINE_CHARACTERS:
        raise RunshapeError(
            f"{name} has a line over the limit of {_LIMIT_LINE_CHARACTERS:,} characters. Is it a table?"
        )
    separator = _find_separator(lines, name)
    rows = _rows(lines, separator, name)
    head = list(islice(rows, _SAMPLE_ROWS))
    first, header = _find_header(head)
    if first is None:
        raise RunshapeError(f"{name} has no rows of numbers. Save the table as CSV, with a header row.")
    header = header or _commented_header(lines[: head[first][0] - 1], separator, head[first][1])
    body = [row for row in chain(head[first:], rows) if row[1] != header]
    width = len(header or body[0][1])
    if width > _LIMIT_COLUMNS:
        raise RunshapeError(f"{name} has more than {_LIMIT_COLUMNS:,} columns. Give a row per interval.")
    if width * len(body) - sum(len(cells) for _, cells in body) > _LIMIT_ABSENT_CELLS:
        raise RunshapeError(
            f"{name}: its rows lack over the limit of {_LIMIT_ABSENT_CELLS:,} cells. Is the header right?"
        )
    for line, cells in body:
        if any(cells[width:]):
            raise RunshapeError(
                f"{name}, line {line}: {len(cells)} cells, but the table has {plural(width, 'column')}. "
                "Put quotes around a cell that holds the separator."
            )
        cells[width:] = []
        cells += [""] * (width - len(cells))
    columns: dict[str, tuple[str, ...]] = {}
    for index, column in enumerate(zip(*(cells for _, cells in body), strict=True)):
        heading = column_name(header[index]) if header else ""
        if heading in columns:
            raise RunshapeError(f"{name} has two columns named {_quoted(heading)}. Rename or remove one.")
        if heading or any(column):
            columns[heading or f"column_{len(columns) + 1}"] = column
    numbers = tuple(line for line, _ in body)
    return Table(name, tuple(columns), bool(header), numbers, tuple(columns.values()), separator)


def _rows(lines: Sequence[str], separator: str, name: str) -> Iterator[_Row]:
    spaced = separator == " "
    reader = csv.reader(
        (
            "\n" if _is_comment(line) else (" ".join(line.split()) if spaced else line) + "\n"
            for line in lines
        ),
        delimiter=separator,
        skipinitialspace=True,
        strict=False,
    )
    line = 1
    try:
        for cells in reader:
            stripped = [cell.strip() for cell in cells]
            if reader.line_num > line and reader.line_num == len(lines) and "\n" in cells[-1][-1:]:
                raise csv.Error("a quote is never closed")
            if any(cell.strip("-=:+") for cell in stripped) or stripped == ["-"]:
                yield line, stripped
            line = reader.line_num + 1
    except csv.Error as error:
        raise RunshapeError(f"{name}, line {line}: {error}. Save the table again as CSV.") from error


def _is_comment(line: str) -> bool:
    # A spreadsheet's errors, such as #N/A, are cells.
    return line.startswith("#") and not re.match(r"#(N/A|[A-Z/0]+[!?])", line)


def _find_separator(lines: Sequence[str], name: str) -> str:
    sample = list(islice((line for line in lines if line.strip() and not _is_comment(line)), _SAMPLE_ROWS))
    for separator in _SEPARATORS:
        try:
            rows = [cells for _, cells in _rows([*sample, ""], separator, name)]
        except RunshapeError:
            if separator in sample[0]:
                return separator
            continue
        data = [cells for cells in rows if any(map(is_number, cells))]
        if not data or 2 * sum(len(cells) > 1 for cells in data) <= len(data):
            continue
        above = rows[: rows.index(data[0])]
        if separator in ", " and all(is_number(separator.join(cells)) for cells in data):
            # "1,5" is one number under one heading. With none, it is two if the first counts the rows.
            firsts = [parse_number(cells[0], ".") or 0 for cells in data]
            counts_rows = all(before < after for before, after in pairwise(firsts))
            if len(above[-1]) == 1 if above else not counts_rows:
                continue
        return separator
    return _ONE_COLUMN


def _find_header(rows: Sequence[_Row]) -> tuple[int | None, list[str] | None]:
    """The position of the first row of data, and the header if there is one."""
    numeric = [index for index, (_, cells) in enumerate(rows) if any(map(is_number, cells))]
    if not numeric:
        return None, None
    filled = [sum(map(bool, cells)) for _, cells in rows]
    usual = max(statistics.multimode(filled[index] for index in numeric))
    first_full = next(index for index in numeric if filled[index] >= usual)
    for index in reversed(range(first_full)):
        cells = rows[index][1]
        is_text = index not in numeric and not all(map(_NO_VALUE.fullmatch, cells))
        # A data frame's index has no heading.
        if is_text and filled[index] + (not cells[0]) >= usual:
            return index + 1, cells
    is_data = (all(is_number(cell) or _NO_VALUE.fullmatch(cell) for cell in cells) for _, cells in rows)
    return next(index for index, data in enumerate(is_data) if data or index == first_full), None


def _commented_header(above: Sequence[str], separator: str, first_row: Sequence[str]) -> list[str] | None:
    """The header as numpy.savetxt and gnuplot write it."""
    last = next((line for line in reversed(above) if line.strip()), "")
    cells = [cell.strip() for cell in last.lstrip("# ").split(None if separator == " " else separator)]
    fits = _is_comment(last) and len(cells) == len(first_row) and not any(map(is_number, cells))
    return cells if fits else None


def _quoted(text: str) -> str:
    return f"'{printable(shortened(text, 40))}'"

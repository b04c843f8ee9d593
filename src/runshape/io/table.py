"""The one reader of users' tables: CSV and its relatives, however a spreadsheet or a script saved them."""

import re
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.wording import plural, printable, shortened
from runshape.io.compression import input_name
from runshape.io.table_headings import Heading, meaning_of
from runshape.io.table_headings import column_name as column_name
from runshape.io.table_layout import (
    SAMPLE_ROWS,
    Row,
    commented_header,
    find_header,
    find_separator,
    read_rows,
)
from runshape.io.table_numbers import NO_VALUE, TWO_WAYS, has_unit, is_number, parse_number, proven_mark
from runshape.io.text import read_text

LIMIT_BYTES = 256 << 20
_LIMIT_COLUMNS = 10_000
_LIMIT_ABSENT_CELLS = 10_000_000
_BLOCK_CELLS = 1 << 12
_OTHER_MARK = {".": ",", ",": "."}
_NEVER_THOUSANDS = (Heading.CPI, Heading.IPC, Heading.OTHER_CPI)


@dataclass(frozen=True)
class Table:
    name: str
    """What messages call the file."""
    headings: Mapping[str, str]
    """As written, by column."""
    has_header: bool
    lines: Sequence[int]
    """Each row's line in the file, from 1. Blank rows and comments are not rows."""
    _blocks: Mapping[str, Sequence[str]]
    """By column. A block has a cell on each line, which takes far less memory than a string for each."""
    separator: str

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """As `column_name` spells them. One without a heading is `column_N`, counting from 1."""
        return tuple(self.headings)

    def cells(self, column: str) -> Iterator[str]:
        """A column's text, without spaces around it."""
        return chain.from_iterable(block.split("\n") for block in self._blocks_of(column))

    def find(self, column: str, pattern: str) -> int | None:
        """The first row whose whole cell matches."""
        row = 0
        for block in self._blocks_of(column):
            if found := re.search(f"^(?:{pattern})$", block, re.MULTILINE):
                return row + block.count("\n", 0, found.start())
            row += block.count("\n") + 1
        return None

    def numbers(
        self, column: str, *, empty_as_nan: bool = False, text_as_nan: bool = False
    ) -> NDArray[np.float64]:
        """A column's values. With `empty_as_nan`, an empty cell or a mark such as `n/a` gives NaN."""
        mark, values, first = self._decimal_mark(column)[0], np.full(len(self), np.nan), 0
        for block in self._blocks_of(column):
            cells = block.split("\n")
            if (plain := _plain_numbers(block, mark)) is not None:
                values[first : first + len(cells)] = plain
            else:
                for row, cell in enumerate(cells, first):
                    if (value := parse_number(cell, mark)) is not None:
                        values[row] = value
                    elif not (text_as_nan or (empty_as_nan and NO_VALUE.fullmatch(cell))):
                        raise self.error(row, column, _why_no_number(cell))
            first += len(cells)
        return values

    def doubts(self, column: str) -> tuple[str, ...]:
        """A warning that states how `numbers` reads the column, if another reading is possible."""
        mark, row = self._decimal_mark(column)
        if row is None:
            return ()
        cell = next(islice(self.cells(column), row, None))
        taken, other = (f"{parse_number(cell, each):g}" for each in (mark, _OTHER_MARK[mark]))
        return (self.remark(row, column, f"is read as {taken}, not as {other}, and the rest likewise"),)

    def remark(self, row: int, column: str, text: str) -> str:
        """A sentence about one cell, which reads "FILE, line N: 'CELL' in column NAME TEXT."."""
        cell = next(islice(self.cells(column), row, None))
        subject = _quoted(cell) if cell else "the empty cell"
        return f"{self.name}, line {self.lines[row]}: {subject} in column {column} {text}."

    def error(self, row: int, column: str, problem: str) -> RunshapeError:
        return RunshapeError(self.remark(row, column, problem))

    def _blocks_of(self, column: str) -> Sequence[str]:
        if column not in self._blocks:
            has = f"It has: {', '.join(self.columns)}" if self.has_header else "It needs a header row"
            raise RunshapeError(f"{self.name} has no column {_quoted(column)}. {shortened(has, 200)}.")
        return self._blocks[column]

    def _decimal_mark(self, column: str) -> tuple[str, int | None]:
        """The mark, and a row that could be read otherwise if it rests on the heading or on custom alone."""
        if mark := proven_mark(self._blocks_of(column)):
            return mark, None
        if (row := self.find(column, TWO_WAYS)) is None:
            return ".", None
        written = "." if "." in next(islice(self.cells(column), row, None)) else ","
        meaning = meaning_of(self.headings[column])
        if self._is_whole(column):
            return _OTHER_MARK[written], None if self._proven_marks == {_OTHER_MARK[written]} else row
        marks = self._proven_marks or self._implied_marks
        if (written, self.separator) == (".", ",") and marks != {","}:
            return written, None
        if meaning in _NEVER_THOUSANDS:
            return written, None if marks == {written} else row
        is_count = meaning in (Heading.COUNT, Heading.CYCLES)
        if len(marks) == 1 and not (is_count and written in marks):
            return next(iter(marks)), None
        # Among cells without a mark, the wrong reading would change more than the column's scale.
        is_mixed = meaning is not Heading.RATE and self.find(column, r"-?[1-9]\d*") is not None
        if (written == ",") == (self.separator == ";") and not (is_count or is_mixed):
            return written, row
        raise self.error(
            row, column, "could have decimals or thousands. Save it without separators, or with 4 decimals"
        )

    def _is_whole(self, column: str) -> bool:
        return column == "line" or meaning_of(self.headings[column]) in (
            Heading.INTERVAL,
            Heading.INSTRUCTIONS,
        )

    @cached_property
    def _proven_marks(self) -> set[str]:
        return {mark for blocks in self._blocks.values() if (mark := proven_mark(blocks[:8]))}

    @cached_property
    def _implied_marks(self) -> set[str]:
        """A mark in a column that must be whole separates thousands, so the other is the decimal one."""
        whole = (self._blocks[column][0] for column in self.columns if self._is_whole(column))
        return {_OTHER_MARK[mark] for block in whole for mark in _OTHER_MARK if mark in block}


def read_table(path: StrPath) -> Table:
    """Read a table of at most 256 MiB. Titles above the header, blank rows and `#` comments are left out."""
    return parse_table(read_text(path, LIMIT_BYTES), input_name(path))


def parse_table(text: str, name: str) -> Table:
    """The table in `text`, which messages call `name`."""
    text = text.replace("\ufeff", "").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    separator = find_separator(text, name)
    rows = read_rows(text, separator, name)
    head = list(islice(rows, SAMPLE_ROWS))
    first, header = find_header(head)
    if first is None:
        raise RunshapeError(f"{name} has no rows of numbers. Save the table as CSV, with a header row.")
    header = header or commented_header(text, name, separator, head[first])
    width = len(header or head[first][1])
    if width > _LIMIT_COLUMNS:
        raise RunshapeError(f"{name} has more than {_LIMIT_COLUMNS:,} columns. Give a row per interval.")
    if separator == " " and all(len(cells) < width for _, cells in head[first:]):
        raise RunshapeError(f"{name} has more headings than columns. Join the words of a heading with _.")
    lines, columns = _stored((row for row in chain(head[first:], rows) if row[1] != header), width, name)
    headings: dict[str, str] = {}
    blocks: dict[str, Sequence[str]] = {}
    for heading, own in zip(header or [""] * width, columns, strict=True):
        if (column := column_name(heading)) in headings:
            raise RunshapeError(f"{name} has two columns named {_quoted(column)}. Rename or remove one.")
        if column or any(block.strip() for block in own):
            if not column:
                column = heading = f"column_{len(headings) + 1}"
            headings[column], blocks[column] = heading, own
    return Table(name, headings, bool(header), lines, blocks, separator)


def _stored(rows: Iterable[Row], width: int, name: str) -> tuple[Sequence[int], list[list[str]]]:
    """The rows' lines, and each column's blocks."""
    lines, absent = array("i"), 0
    columns: list[list[str]] = [[] for _ in range(width)]
    rows = iter(rows)
    while batch := list(islice(rows, max(_BLOCK_CELLS // width, 50))):
        for line, cells in batch:
            lines.append(line)
            if len(cells) == width:
                continue
            if any(cells[width:]):
                raise RunshapeError(
                    f"{name}, line {line}: {len(cells)} cells, but the table has {plural(width, 'column')}. "
                    "Put quotes around a cell that holds the separator."
                )
            absent += max(width - len(cells), 0)
            cells[:] = (cells + [""] * width)[:width]
        if absent > _LIMIT_ABSENT_CELLS:
            raise RunshapeError(
                f"{name}: its rows lack over the limit of {_LIMIT_ABSENT_CELLS:,} cells. Is the header right?"
            )
        for blocks, column in zip(columns, zip(*(cells for _, cells in batch), strict=True), strict=True):
            blocks.append("\n".join(column))
    return lines, columns


def _plain_numbers(block: str, mark: str) -> NDArray[np.float64] | None:
    """All at once, if every cell is a finite number without grouped digits."""
    if re.search(rf"[^-+{mark}0-9eE\n]", block):
        return None
    try:
        values = np.array(block.replace(",", ".").split("\n"), dtype=np.float64)
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None


def _why_no_number(cell: str) -> str:
    if is_number(cell) and proven_mark([cell]):
        return "has another decimal mark than the rest. Use one only"
    if has_unit(cell):
        return "has a unit. Write the number in full, and any unit in the heading"
    return "is not a number. Correct the cell, or remove the row"


def _quoted(text: str) -> str:
    return f"'{printable(shortened(text, 40))}'"

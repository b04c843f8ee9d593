"""Where a table lies in its text: the separator, the header and the rows."""

import csv
import re
import statistics
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise

from runshape.base.errors import RunshapeError
from runshape.io.table_numbers import NO_VALUE, has_unit, is_number, parse_number

SAMPLE_ROWS = 200
ONE_COLUMN = "\0"
"""The separator of a table that has none."""
Row = tuple[int, list[str]]
"""Its line, from 1, and its cells."""

_LIMIT_LINE_CHARACTERS = 1 << 20
_BLOCK_CHARACTERS = 1 << 16
_SEPARATORS = "\t;|, "


def read_rows(text: str, separator: str, name: str) -> Iterator[Row]:
    """The rows that hold something, in a text whose lines end in a line feed. No cell keeps one."""
    lines = ("" if _is_comment(line) else line for line in _lines(text, name))
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    # Only a quote that is never closed takes in the line that is added at the end.
    ended = (line + "\n" for line in chain(lines, [""]))
    last_line = text.count("\n") + 2
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=False)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line:
                if reader.line_num == last_line:
                    raise csv.Error("a quote is never closed")
                cells = [cell.replace("\n", " ") for cell in cells]
            stripped = list(map(str.strip, cells))
            if "".join(stripped).strip("-=:+") or stripped == ["-"]:
                yield line, stripped
            line = reader.line_num + 1
    except csv.Error as error:
        raise RunshapeError(f"{name}, line {line}: {error}. Save the table again as CSV.") from error


def find_separator(text: str, name: str) -> str:
    lines = (line for line in _lines(text, name) if line.strip() and not _is_comment(line))
    sample = list(islice(lines, SAMPLE_ROWS))
    for separator in _SEPARATORS:
        try:
            rows = [cells for _, cells in read_rows("\n".join(sample), separator, name)]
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
    return ONE_COLUMN


def find_header(rows: Sequence[Row]) -> tuple[int | None, list[str] | None]:
    """The position of the first row of data, and the header if there is one."""
    numeric = [index for index, (_, cells) in enumerate(rows) if any(map(is_number, cells))]
    if not numeric:
        return None, None
    filled = [sum(map(bool, cells)) for _, cells in rows]
    usual = max(statistics.multimode(filled[index] for index in numeric))
    first_full = next(index for index in numeric if filled[index] >= usual)
    for index in reversed(range(first_full)):
        cells = rows[index][1]
        is_text = index not in numeric and not all(_is_bad_value(each, index > 0) for each in cells)
        # A data frame's index has no heading.
        if is_text and filled[index] + (not cells[0]) >= usual:
            return index + 1, cells
    is_data = (all(is_number(cell) or NO_VALUE.fullmatch(cell) for cell in cells) for _, cells in rows)
    return next(index for index, data in enumerate(is_data) if data or index == first_full), None


def _is_bad_value(cell: str, has_row_above: bool) -> bool:
    """Whether it is a value that cannot be read, such as "about 1.5", and so makes no heading."""
    if NO_VALUE.fullmatch(cell) or has_unit(cell):
        return True
    return has_row_above and bool(re.fullmatch(r"\d+|.*\d[.,\uff0e]\d+", cell))


def commented_header(text: str, name: str, separator: str, first_row: Row) -> list[str] | None:
    """The header as numpy.savetxt and gnuplot write it."""
    line, first_cells = first_row
    last = ""
    for above in islice(_lines(text, name), line - 1):
        last = above if above.strip() else last
    cells = [cell.strip() for cell in last.lstrip("# ").split(None if separator == " " else separator)]
    fits = _is_comment(last) and len(cells) == len(first_cells) and not any(map(is_number, cells))
    return cells if fits else None


def _lines(text: str, name: str) -> Iterator[str]:
    """A block at a time, since a list of all of them would take many times the text's memory."""
    start = 0
    while start <= len(text):
        end = text.find("\n", start + _BLOCK_CHARACTERS)
        end = len(text) if end < 0 else end
        lines = text[start:end].split("\n")
        if len(lines[-1]) > _LIMIT_LINE_CHARACTERS:
            raise RunshapeError(
                f"{name} has a line over the limit of {_LIMIT_LINE_CHARACTERS:,} characters. Is it a table?"
            )
        yield from lines
        start = end + 1


def _is_comment(line: str) -> bool:
    # A spreadsheet's errors, such as #N/A, are cells.
    return line.startswith("#") and not re.match(r"#(N/A|[A-Z/0]+[!?])", line)

"""A result in words and tables. The terminal, the notebook and the report all draw it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from runshape.base.wording import percent_text, shortened


class Cell(NamedTuple):
    text: str
    value: float | None = None
    """Of a number, to sort and to draw meters by."""
    most_characters: int | None = None
    """Where a long text cannot be clipped to fit."""
    colour: str | None = None

    @property
    def short(self) -> str:
        return shortened(self.text, self.most_characters or len(self.text))


NO_NUMBER = Cell("", -1)


def number(value: float, spec: str = ",") -> Cell:
    """`spec` is as for `format`."""
    return Cell(format(value, spec), value)


def percent(share: float) -> Cell:
    return Cell(percent_text(share), share)


class Table(NamedTuple):
    name: str
    rows: Sequence[Mapping[str, Cell]]
    """By the names of the columns. A row may hold further cells, which only the report has room for."""
    columns: Sequence[str]
    """Those that the terminal and the notebook show."""
    most_rows: int | None = None
    """That the terminal shows. It counts the rest, each as a `noun`."""
    noun: str = "row"

    @classmethod
    def of(cls, name: str, rows: Iterable[Mapping[str, Cell]]) -> "Table":
        """One that shows every cell."""
        rows = list(rows)
        return cls(name, rows, list(rows[0]) if rows else [])

    def is_numeric(self, column: str) -> bool:
        return any(row[column].value is not None for row in self.rows if column in row)

    def largest(self, column: str) -> float:
        """What fills a meter: never 0."""
        return max((row[column].value or 0 for row in self.rows), default=0) or 1


class Hint(NamedTuple):
    """A line about the command's flags, which only the terminal shows."""

    text: str


Facts = dict[str, str]
Part = str | Hint | Facts | Table
"""A string is a line of text, and an empty one a gap."""


class Summary(NamedTuple):
    parts: Sequence[Part]
    caption: str = ""
    """For a notebook, if the first part is not a line that can serve."""
    labels: Sequence[int] = ()
    """The phase of each interval, which a notebook draws as a strip."""
    lengths: Sequence[int] = ()

    def table(self, name: str) -> Table:
        """It has no rows if the result has nothing to put in it."""
        tables = (part for part in self.parts if isinstance(part, Table) and part.name == name)
        return next(tables, Table(name, [], []))

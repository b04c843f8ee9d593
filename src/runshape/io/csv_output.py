"""CSV files that spreadsheets open as they are meant."""

import csv
import io
import math
from collections.abc import Iterable, Sequence

from runshape.base.arguments import StrPath
from runshape.io.files import atomic_output

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(path: StrPath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """None and NaN are empty cells. Text that a spreadsheet would run as a formula gets a leading `'`."""
    with atomic_output(path) as file:
        text = io.TextIOWrapper(file, "utf-8", errors="backslashreplace", newline="")
        writer = csv.writer(text)
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)
        text.detach()


def _cell(value: object) -> object:
    if isinstance(value, str) and (value.startswith(_FORMULA_STARTS) or value.lstrip().startswith("=")):
        return "'" + value
    return None if isinstance(value, float) and math.isnan(value) else value

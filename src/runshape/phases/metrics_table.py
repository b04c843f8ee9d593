"""Users' own figures per interval: a table with an `interval` column and a column per metric."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.wording import plural
from runshape.inputs import Kind, open_input
from runshape.io.table import Table, read_table
from runshape.phases.metrics import IntervalMetrics

LENGTH_TOLERANCE = 0.1
"""How far a row's instructions may be from its interval's, as a share of the usual interval."""
_LARGEST_RATE = 1e30
_NOT_METRICS = re.compile(r"interval|instructions|start|length|phase|weight|point|column_\d+|unnamed_\d+")


def read_metrics(path: StrPath, lengths: NDArray[np.int64]) -> IntervalMetrics:
    """The metrics of a run whose intervals have these `lengths`. Rows may be in any order."""
    table = read_table(open_input(path, Kind.TABLE))
    intervals = interval_numbers(table)
    extra = np.flatnonzero(intervals >= len(lengths))
    if len(extra):
        fix = "Number them from 0" if intervals.min() == 1 else "Use the same run and interval length"
        problem = f"is past the end of the run, which has {plural(len(lengths), 'interval')}. {fix}"
        raise table.error(int(extra[0]), "interval", problem)
    missing = np.setdiff1d(np.flatnonzero(lengths > 0), intervals)
    if len(missing):
        raise RunshapeError(
            f"{table.name} has no row for {intervals_text(missing.tolist())}. "
            f"It needs one for each of the run's {plural(len(lengths), 'interval')}."
        )
    if "instructions" in table.columns:
        gaps = np.abs(table.numbers("instructions") - lengths[intervals])
        far = np.flatnonzero(gaps > LENGTH_TOLERANCE * np.maximum(lengths[intervals], np.median(lengths)))
        if len(far):
            row = int(far[0])
            problem = f"is far from the {lengths[intervals[row]]:,} of interval {intervals[row]}"
            raise table.error(row, "instructions", f"{problem}. Use the same run and interval length")
    rates = {}
    for name, values in read_rates(table, lengths[intervals])[0].items():
        rates[name] = np.zeros(len(lengths))
        rates[name][intervals] = values
    return IntervalMetrics("given", lengths, rates)


def interval_numbers(table: Table) -> NDArray[np.int64]:
    """The `interval` column, whose numbers must be whole and must not repeat."""
    values = table.numbers("interval")
    seen: dict[float, int] = {}
    for row, value in enumerate(values.tolist()):
        if not 0 <= value < 2**53 or value != int(value):
            raise table.error(row, "interval", "is not the number of an interval. They count from 0")
        if seen.setdefault(value, row) != row:
            problem = f"is a duplicate of line {table.lines[seen[value]]}. Keep one of the two rows"
            raise table.error(row, "interval", problem)
    return values.astype(np.int64)


def read_rates(
    table: Table, lengths: NDArray[np.int64]
) -> tuple[dict[str, NDArray[np.float64]], frozenset[str]]:
    """Each metric's rate per row, and the names of those that were event counts.

    With an `instructions` column, a column of whole numbers counts events, and is divided by it. `cycles`
    or `ipc` gives `cpi`. `lengths` are the rows' instructions, for `cycles` in a table that has none.
    """
    has_instructions = "instructions" in table.columns
    instructions = table.numbers("instructions") if has_instructions else lengths.astype(np.float64)
    ran = lengths > 0
    names = [name for name in table.columns if not _NOT_METRICS.fullmatch(name) and table.is_numeric(name)]
    timing = next((name for name in ("cycles", "cpi", "ipc") if name in names), None)
    _require_positive(table, "instructions", instructions, ran)
    rates, counts = {}, set()
    for name in names:
        if name in ("cycles", "cpi", "ipc") and name != timing:
            continue
        values = table.numbers(name)
        if name == timing:
            _require_positive(table, name, values, ran)
        whole = has_instructions and bool((values == np.rint(values)).all()) and not _is_rate(table, name)
        if name == "ipc":
            values = np.divide(1, values, out=np.zeros(len(values)), where=ran)
        elif name == "cycles" or whole:
            values = np.divide(values, instructions, out=np.zeros(len(values)), where=ran)
        if np.abs(values).max() > _LARGEST_RATE:
            raise table.error(int(np.abs(values).argmax()), name, "is out of range. Correct the cell")
        if whole and name != timing:
            counts.add(name)
        rates["cpi" if name == timing else name] = values
    if not rates:
        raise RunshapeError(f"{table.name} has no metric. Add a column such as cycles, cpi or misses.")
    return rates, frozenset(counts)


def intervals_text(intervals: Sequence[int]) -> str:
    """A few intervals by number: "interval 3", "intervals 3, 4, 9 and 20 more"."""
    more = f" and {len(intervals) - 8:,} more" if len(intervals) > 8 else ""
    return f"{'intervals' if len(intervals) > 1 else 'interval'} {', '.join(map(str, intervals[:8]))}{more}"


def _is_rate(table: Table, name: str) -> bool:
    """Whether the column says that it is a rate, though its values may happen to be whole."""
    words = {"cpi", "ipc", "mpki", "rate", "ratio", "per"}
    return not words.isdisjoint(name.split("_")) or table.cells(name)[0].endswith("%")


def _require_positive(table: Table, name: str, values: NDArray[np.float64], ran: NDArray[np.bool_]) -> None:
    wrong = np.flatnonzero(ran & (values < 1 / _LARGEST_RATE))
    if len(wrong):
        raise table.error(int(wrong[0]), name, "must be above zero. Measure that interval again")

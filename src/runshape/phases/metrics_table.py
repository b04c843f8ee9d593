"""Users' own figures per interval: a table with an `interval` column and a column per metric."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.wording import plural
from runshape.inputs import Kind, open_input
from runshape.io.table import Table, read_table
from runshape.io.table_columns import ColumnKind, column_for
from runshape.io.table_headings import Heading
from runshape.phases.metrics import IntervalMetrics
from runshape.phases.metrics_rates import read_rates

LENGTH_TOLERANCE = 0.1
"""How far a row's instructions may be from its interval's, as a share of the usual interval."""
_FEWEST_ROWS = 20


def read_metrics(path: StrPath, lengths: NDArray[np.int64], *, partial: bool = False) -> IntervalMetrics:
    """The metrics of a run whose intervals have these `lengths`. Rows may be in any order.

    With `partial`, the table may leave intervals out.
    """
    table = read_table(open_input(path, Kind.TABLE))
    intervals = interval_numbers(table)
    extra = np.flatnonzero(intervals >= len(lengths))
    if len(extra):
        fix = "Number them from 0" if intervals.min() == 1 else "Use the same run and interval length"
        problem = f"is past the end of the run, which has {plural(len(lengths), 'interval')}. {fix}"
        raise table.error(int(extra[0]), "interval", problem)
    missing = np.setdiff1d(np.flatnonzero(lengths > 0), intervals)
    covered = np.isin(np.arange(len(lengths)), intervals) & (lengths > 0)
    lack = f"{table.name} has no row for {intervals_text(missing.tolist())}."
    if len(missing) and not partial:
        raise RunshapeError(f"{lack} It needs one for each of the run's {plural(len(lengths), 'interval')}.")
    if len(missing) and covered.sum() < _FEWEST_ROWS:
        raise RunshapeError(f"{lack} Give one for each interval, or for a sample of at least {_FEWEST_ROWS}.")
    if instructions := column_for(table, Heading.INSTRUCTIONS):
        gaps = np.abs(table.numbers(instructions) - lengths[intervals])
        far = np.flatnonzero(gaps > LENGTH_TOLERANCE * np.maximum(lengths[intervals], np.median(lengths)))
        if len(far):
            row = int(far[0])
            problem = f"is far from the {lengths[intervals[row]]:,} of interval {intervals[row]}"
            raise table.error(row, instructions, f"{problem}. Use the same run and interval length")
    found = read_rates(table, lengths[intervals])
    rates = {}
    for name, values in found.rates.items():
        if name == found.timing and name != "cpi":
            continue  # It would count twice.
        shown = {ColumnKind.INVERSE: f"1/{name}", ColumnKind.PER_TIME: f"{name}*cpi"}.get(
            found.kinds[name], name
        )
        rates[shown] = np.zeros(len(lengths))
        rates[shown][intervals] = values
    if not len(missing):
        return IntervalMetrics("given", lengths, rates, found.warnings)
    warning = (
        f"{table.name} covers {covered.sum():,} of {plural(len(lengths), 'interval')}. "
        "The metrics of the others are estimated from those."
    )
    return IntervalMetrics("given", lengths, rates, (*found.warnings, warning), covered=covered)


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


def intervals_text(intervals: Sequence[int]) -> str:
    """A few intervals by number: "interval 3", "intervals 3, 4, 9 and 20 more"."""
    more = f" and {len(intervals) - 8:,} more" if len(intervals) > 8 else ""
    return f"{'intervals' if len(intervals) > 1 else 'interval'} {', '.join(map(str, intervals[:8]))}{more}"

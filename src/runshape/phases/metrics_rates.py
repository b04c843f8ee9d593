"""A table's columns as figures per instruction, which are the ones that can be weighted by instructions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from runshape.base.errors import RunshapeError
from runshape.io.table import Table
from runshape.io.table_columns import Column, ColumnKind, column_for, decide, holds_numbers
from runshape.io.table_headings import Heading, meaning_of

Values = NDArray[np.float64]

_LARGEST_RATE = 1e30
_TIMINGS = ("cycles", "cpi", "ipc")
_USUAL_CPI = (0.02, 1000)
_AGREEMENT = 0.05


@dataclass(frozen=True)
class Rates:
    rates: Mapping[str, Values]
    """By name, a value per row. A count or a time is per instruction, an inverted ratio is inverted, and a
    rate over time is multiplied by the CPI. `cpi` comes from cycles, CPI or IPC."""
    kinds: Mapping[str, ColumnKind]
    timing: str | None
    """The column that gave `cpi`."""
    instructions: Values | None
    """If a column has them."""
    columns: tuple[Column, ...]
    """All but `interval`."""
    warnings: tuple[str, ...]


def read_rates(table: Table, lengths: NDArray[np.int64]) -> Rates:
    """`lengths` are the rows' instructions, for cycles in a table that has none. Rows with 0 are not used."""
    ran = lengths > 0
    counted = column_for(table, Heading.INSTRUCTIONS)
    instructions = _instructions(table, counted, ran) if counted else lengths.astype(np.float64)
    timing = column_for(table, Heading.CYCLES, Heading.CPI, Heading.IPC)
    rates, kinds, columns, warnings = {}, {}, [], list(table.doubts("interval"))
    if timing:
        rates["cpi"], kinds["cpi"] = _cpi(table, timing, instructions, ran), ColumnKind.RATE
        warnings += _unusual_cpi(table, timing, rates["cpi"], ran)
    for name in table.columns:
        if name == "interval":
            continue
        if name in (counted, timing):
            column = _main_column(table, name)
            warnings += table.doubts(name)
        elif name in _TIMINGS and timing and holds_numbers(table, name):
            column = Column(name, ColumnKind.UNUSED, f"{timing} gives the CPI")
            warnings += _disagreement(table, name, _cpi(table, name, instructions, ran), rates["cpi"], timing)
        else:
            column, doubts = decide(table, name, counted)
            warnings += doubts
            if column.kind is ColumnKind.PER_TIME and not timing:
                column = replace(column, kind=ColumnKind.RATE, reason="no column has the cycles")
        columns.append(column)
        if column.kind is not ColumnKind.UNUSED and name not in (counted, *_TIMINGS):
            rates[name] = _per_instruction(table, column, instructions, ran, rates.get("cpi"))
            kinds[name] = column.kind
    if not rates:
        raise RunshapeError(f"{table.name} has no metric. Add a column such as cycles, cpi or misses.")
    return Rates(rates, kinds, timing, instructions if counted else None, tuple(columns), tuple(warnings))


def _main_column(table: Table, name: str) -> Column:
    meaning = meaning_of(table.headings[name])
    if meaning is Heading.INSTRUCTIONS:
        return Column(name, ColumnKind.COUNT, "it is the region's length")
    kinds = {Heading.CYCLES: ColumnKind.COUNT, Heading.IPC: ColumnKind.INVERSE}
    return Column(name, kinds.get(meaning, ColumnKind.RATE), "it gives the CPI")


def _instructions(table: Table, name: str, ran: NDArray[np.bool_]) -> Values:
    values = _positive(table, name, ran)
    if (fractions := np.flatnonzero(values != np.rint(values))).size:
        raise table.error(int(fractions[0]), name, "cannot be a count. Write the number in full")
    return values


def _cpi(table: Table, name: str, instructions: Values, ran: NDArray[np.bool_]) -> Values:
    _positive(table, name, ran)
    return _per_instruction(table, _main_column(table, name), instructions, ran, None)


def _per_instruction(
    table: Table, column: Column, instructions: Values, ran: NDArray[np.bool_], cpi: Values | None
) -> Values:
    values, zeros = table.numbers(column.name), np.zeros(len(table))
    _require_in_range(table, column.name, values)
    if column.kind is ColumnKind.INVERSE:
        values = np.divide(1, _positive(table, column.name, ran), out=zeros, where=ran)
    elif column.kind in (ColumnKind.COUNT, ColumnKind.TIME):
        values = np.divide(values, instructions, out=zeros, where=ran)
    elif column.kind is ColumnKind.PER_TIME and cpi is not None:
        values = values * cpi
    _require_in_range(table, column.name, values)
    return values


def _unusual_cpi(table: Table, name: str, cpi: Values, ran: NDArray[np.bool_]) -> list[str]:
    rows = np.flatnonzero(ran & ((cpi < _USUAL_CPI[0]) | (cpi > _USUAL_CPI[1])))[:1].tolist()
    return [table.remark(row, name, f"makes a CPI of {cpi[row]:.3g}. Check its scale") for row in rows]


def _disagreement(table: Table, name: str, own: Values, cpi: Values, timing: str) -> list[str]:
    rows = np.flatnonzero(np.abs(own - cpi) > _AGREEMENT * np.abs(cpi))[:1].tolist()
    return [
        table.remark(
            row, name, f"makes a CPI of {own[row]:.3g}, but the {cpi[row]:.3g} from {timing} is used"
        )
        for row in rows
    ]


def _positive(table: Table, name: str, ran: NDArray[np.bool_]) -> Values:
    values = table.numbers(name)
    if (wrong := np.flatnonzero(ran & (values < 1 / _LARGEST_RATE))).size:
        raise table.error(int(wrong[0]), name, "must be above zero. Measure that interval again")
    return values


def _require_in_range(table: Table, name: str, values: Values) -> None:
    if np.abs(values).max() > _LARGEST_RATE:
        raise table.error(int(np.abs(values).argmax()), name, "is out of range. Correct the cell")

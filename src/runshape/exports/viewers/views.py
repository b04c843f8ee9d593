"""What the views of recordings and of samples share."""

from collections.abc import Iterable, Sequence

import numpy as np

from runshape.base.arrays import Integers
from runshape.base.errors import RunshapeError
from runshape.binary.dwarf import files_and_lines
from runshape.binary.program import Program
from runshape.exports.viewers.run_costs import Span
from runshape.phases.result import Phase


def phase_names(phases: Sequence[Phase]) -> tuple[str, ...]:
    return tuple(f"{each.phase}: {each.name}" for each in phases)


def joined_spans(spans: Iterable[Span]) -> tuple[Span, ...]:
    """Spans of one name that touch become one."""
    joined: list[Span] = []
    for span in spans:
        continues = joined and (joined[-1].name, joined[-1].end) == (span.name, span.start)
        joined.append(Span(span.name, joined.pop().start, span.end) if continues else span)
    return tuple(joined)


def source_places(program: Program | None, addresses: Integers, warnings: list[str]) -> list[tuple[str, int]]:
    """A profile is of use without source lines, so a failure to get them only adds to `warnings`."""
    try:
        if program:
            return files_and_lines(program.debug, addresses)
    except RunshapeError as error:
        if str(error) not in warnings:
            warnings.append(str(error))
    return [("", 0)] * len(addresses)


def summed_rows(columns: Sequence[Integers], counts: Integers) -> tuple[Integers, ...]:
    """Each distinct row of `columns` once, and then the sums of their counts."""
    order = np.lexsort(columns[::-1])
    is_new = np.zeros(len(order), bool)
    is_new[0] = True
    for column in columns:
        is_new[1:] |= np.diff(column[order]) != 0
    return *(each[order[is_new]] for each in columns), np.add.reduceat(counts[order], np.flatnonzero(is_new))

"""The comparison of structures."""

from runshape.phases.structures.api import compare_on
from runshape.phases.structures.result import FEWEST_INTERVALS_PER_POINT
from runshape.report.context import Context
from runshape.report.page import Section, build_section


def section(context: Context) -> Section | None:
    if not (context.phases and context.source and context.timing):
        return None
    compared = compare_on(context.source, context.timing, seed=context.phases.seed)
    table = compared.summary().table("structures")
    variables = {
        "compared": compared,
        "table": table,
        "too_short": compared.intervals < FEWEST_INTERVALS_PER_POINT * compared.points,
        "meters": {column: table.largest(column) for column in ("CoV of CPI", "CPI error")},
    }
    return build_section(__name__, "Structures", variables)

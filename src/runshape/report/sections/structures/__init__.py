"""The comparison of structures."""

from runshape.phases.structures.result import FEWEST_INTERVALS_PER_POINT, StructureComparison
from runshape.report.page import Section, build_section


def structures_section(compared: StructureComparison) -> Section:
    rows = (*compared.structures, compared.random)
    return build_section(
        "structures",
        "Structures",
        {
            "compared": compared,
            "rows": rows,
            "too_short": compared.intervals < FEWEST_INTERVALS_PER_POINT * compared.points,
            "largest_cov": max(row.cov for row in rows) or 1,
            "largest_error": max(row.error for row in rows) or 1,
        },
    )

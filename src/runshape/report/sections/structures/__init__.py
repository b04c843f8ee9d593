"""The structures, ranked by how well their points estimate this run."""

from runshape.phases.structures.api import compare_on
from runshape.phases.structures.parts import STRUCTURES
from runshape.phases.structures.result import FEWEST_INTERVALS_PER_POINT
from runshape.report.context import Context
from runshape.report.page import Section, build_section

_MEANINGS = {name: each.meaning for name, each in STRUCTURES.items()} | {
    "default": "blocks and modelled misses, with balanced weights",
    "random": "points drawn blindly, for comparison",
}
_FLATTERED = ("default", "reuse")
"""They see the misses from which the CPI is modelled."""


def section(context: Context) -> Section | None:
    if not (context.phases and context.source and context.timing and (source := context.drawn)):
        return None
    compared = compare_on(source, source.timing() or context.timing, seed=context.phases.seed)
    table = compared.summary().table("structures")
    ranked = sorted(
        zip(compared._scores, table.rows, strict=True), key=lambda each: (each[0].error, each[0].cov)
    )
    usable = [score for score, _ in ranked if score is not compared.random]
    variables = {
        "compared": compared,
        "table": table,
        "ranked": ranked,
        "best": usable[0],
        "best_unflattered": next(score for score in usable if score.name not in _FLATTERED),
        "meanings": _MEANINGS,
        "of_intervals": None if source is context.source else len(context.source.lengths),
        "too_short": compared.intervals < FEWEST_INTERVALS_PER_POINT * compared.points,
        "meters": {column: table.largest(column) for column in ("CoV of CPI", "CPI error")},
        "command": ["runshape", "phases", *context.source_arguments],
    }
    return build_section(__name__, "Structures", variables)

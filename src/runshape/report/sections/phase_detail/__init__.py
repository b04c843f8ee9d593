"""All that is known of the selected phase: its functions, its complexity and its source loops."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from runshape.complexity.classes import coarsest_level
from runshape.complexity.result import Complexity
from runshape.phases.metrics import IntervalMetrics
from runshape.phases.result import Phases
from runshape.report.columns import phase_means
from runshape.report.context import Context
from runshape.report.page import Section, build_section
from runshape.report.sections.loop_table import MAX_ROWS
from runshape.report.sections.phase_detail.phase_loops import loops_of_phases

_MOST_LOOPS = 12
_SHOWN_LEVEL = 3


@dataclass(frozen=True)
class _Behaviour:
    cpi: float
    xcor: float
    period: float
    commonest_class: int


def section(context: Context) -> Section | None:
    phases, loops = context.phases, context.loops
    if not phases or not (context.timing or loops):
        return None
    behaviours = None
    if context.counted_phases and context.timing and context.complexity:
        behaviours = _behaviours(context.counted_phases, context.timing, context.complexity)
    shares = loops_of_phases(phases, context.source, loops, context.binary) if loops else []
    variables = {
        "phases": phases.phases,
        "largest": max(phases.phases, key=lambda phase: phase.share).phase,
        "behaviours": behaviours,
        "complexity": context.complexity,
        "shown_level": _SHOWN_LEVEL,
        "loops": loops,
        "loop_table": context.loop_table,
        "ranked": list(map(_ranked, shares)),
        "most_selectable": MAX_ROWS,
    }
    return build_section(__name__, "Selected phase", variables)


def _behaviours(phases: Phases, timing: IntervalMetrics, found: Complexity) -> list[_Behaviour]:
    xcor = np.column_stack([phase_means(phases, values) for values in np.array(found.xcor).T])
    labels = np.array(found.labels)
    classes = np.argmax([phase_means(phases, labels == each.label) for each in found.classes], axis=0)
    cpis, lengths = phase_means(phases, timing.rates["cpi"]), phase_means(phases, phases.lengths)
    scales = [found.scales[coarsest_level(row, found.target_xcor)] for row in xcor]
    return [
        _Behaviour(cpi=cpi, xcor=row[_SHOWN_LEVEL], period=length / scale, commonest_class=label)
        for cpi, row, length, scale, label in zip(cpis, xcor, lengths, scales, classes, strict=True)
    ]


def _ranked(shares: Mapping[int, float | None]) -> list[tuple[int, float | None]]:
    return sorted(shares.items(), key=lambda each: (-(each[1] or 0), each[0]))[:_MOST_LOOPS]

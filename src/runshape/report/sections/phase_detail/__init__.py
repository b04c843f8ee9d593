"""All that is known of the selected phase: its functions, its complexity and its source loops."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from runshape.base.colours import phase_colour
from runshape.complexity.classes import coarsest_level
from runshape.complexity.result import Complexity
from runshape.loops.result.gain_wording import prediction_text, times_text
from runshape.loops.result.listing import Loops
from runshape.loops.result.loops import Loop
from runshape.phases.metrics import IntervalMetrics
from runshape.phases.result import Phase, Phases
from runshape.report.columns import phase_means
from runshape.report.page import Section, build_section
from runshape.report.phase_style import phase_label
from runshape.report.sections.loop_table import MAX_ROWS

_MOST_LOOPS = 12
_SHOWN_LEVEL = 3


@dataclass(frozen=True)
class _Behaviour:
    cpi: float
    xcor: float
    period: float
    commonest_class: int


def phase_detail_section(
    phases: Sequence[Phase],
    modelled: tuple[Phases, IntervalMetrics, Complexity] | None,
    loops: Loops | None,
    shares: Sequence[Mapping[int, float | None]],
) -> Section:
    """`shares` gives each phase's loops, by their place in `loops`."""
    listed = loops.loops if loops else ()
    return build_section(
        "phase_detail",
        "Selected phase",
        {
            "phases": phases,
            "largest": max(phases, key=lambda phase: phase.share).phase,
            "colour": phase_colour,
            "label": phase_label,
            "behaviours": _behaviours(*modelled) if modelled else None,
            "complexity": modelled and modelled[2],
            "shown_level": _SHOWN_LEVEL,
            "loops": [_ranked(listed, own) for own in shares] if loops else None,
            "most_selectable": MAX_ROWS,
            "times": times_text,
            "prediction": prediction_text,
        },
    )


def _behaviours(phases: Phases, timing: IntervalMetrics, found: Complexity) -> list[_Behaviour]:
    xcor = np.column_stack([phase_means(phases, values) for values in np.array(found.xcor).T])
    labels = np.array(found.labels)
    classes = np.argmax([phase_means(phases, labels == each.label) for each in found.classes], axis=0)
    cpis, lengths = phase_means(phases, timing.rates["cpi"]), phase_means(phases, phases.lengths)
    return [
        _Behaviour(
            cpi, row[_SHOWN_LEVEL], length / found.scales[coarsest_level(row, found.target_xcor)], label
        )
        for cpi, row, length, label in zip(cpis, xcor, lengths, classes, strict=True)
    ]


def _ranked(
    loops: Sequence[Loop], shares: Mapping[int, float | None]
) -> list[tuple[int, Loop, float | None]]:
    order = sorted(shares, key=lambda index: (-(shares[index] or 0), index))
    return [(index, loops[index], shares[index]) for index in order[:_MOST_LOOPS]]

"""The table of phases, with their simulation points and hottest functions."""

from collections.abc import Sequence

from runshape.base.colours import phase_colour
from runshape.base.wording import percent_text
from runshape.phases.result import Phase, Phases, Point
from runshape.report.page import Bar, Finding, Section, build_section
from runshape.report.phase_style import phase_label

_DOMINANT_SHARE = 0.8
_MAX_DOMINANT_PHASES = 4


def phase_table_section(phases: Phases) -> Section:
    """A row per phase. Without function names, as from a BBV file, their column is left out."""
    points: dict[int, list[Point]] = {phase.phase: [] for phase in phases.phases}
    for point in sorted(phases.points, key=lambda point: point.interval):
        points[point.phase].append(point)
    return build_section(
        "phase_table",
        "Phases and points",
        {
            "phases": phases.phases,
            "points": points,
            "checks": phases.checks,
            "sampled": phases.sample is not None,
            "named": any(phase.name or phase.functions for phase in phases.phases),
            "colour": phase_colour,
            "label": phase_label,
        },
        findings=[dominant_phases(phases.phases, "instructions")],
    )


def dominant_phases(phases: Sequence[Phase], whole: str) -> Finding:
    bars: list[Bar] = []
    share = 0.0
    for phase in sorted(phases, key=lambda phase: -phase.share)[:_MAX_DOMINANT_PHASES]:
        bars.append(Bar(phase_label(phase), phase.share, phase_colour(phase.phase), ("phase", phase.phase)))
        share += phase.share
        if share >= _DOMINANT_SHARE:
            break
    headline = "The largest phase" if len(bars) == 1 else f"The {len(bars)} largest phases"
    verb = "holds" if len(bars) == 1 else "hold"
    return Finding(headline, f"{verb} {percent_text(share)} of the {whole}", tuple(bars))

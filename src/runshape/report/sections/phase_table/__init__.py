"""The table of phases, with their simulation points or typical slices, and their hottest functions."""

from collections.abc import Sequence

from runshape.base.colours import phase_colour
from runshape.base.summary import Table, number, percent
from runshape.base.wording import percent_text
from runshape.phases.result import Phase, Phases, Point, checks_table
from runshape.report.context import Context
from runshape.report.page import Bar, Finding, Section, build_section
from runshape.report.phase_style import phase_label
from runshape.sampled_phases.result import NOT_FOR_SIMULATORS, SampledPhases, bases_text

_DOMINANT_SHARE = 0.8
_MAX_DOMINANT_PHASES = 4


def section(context: Context) -> Section | None:
    """A row per phase. Without function names, as from a BBV file, their column is left out."""
    if not (phases := context.phases):
        return None
    if isinstance(phases, SampledPhases):
        title, whole, variables = "Phases", "CPU time", _of_slices(phases)
    else:
        title, whole, variables = "Phases and points", "instructions", _of_intervals(phases)
    variables |= {"run": phases, "named": any(phase.name or phase.functions for phase in phases.phases)}
    return build_section(__name__, title, variables, findings=[_dominant_phases(phases.phases, whole)])


def _of_slices(phases: SampledPhases) -> dict[str, object]:
    rows = sorted(phases.summary().table("points").rows, key=lambda row: row["Phase"].value or 0)
    return {
        "table": Table("phases", rows, ["CPU time", "Slices", "Typical", "Seen at"]),
        "points": None,
        "caveat": NOT_FOR_SIMULATORS,
        "bases": bases_text(phases),
    }


def _of_intervals(phases: Phases) -> dict[str, object]:
    """A phase may have several points, or none."""
    points: dict[int, list[Point]] = {phase.phase: [] for phase in phases.phases}
    for point in sorted(phases.points, key=lambda point: point.interval):
        points[point.phase].append(point)
    rows = ({"Share": percent(phase.share), "Intervals": number(phase.intervals)} for phase in phases.phases)
    checks = sorted(phases.checks, key=lambda check: check.used)
    return {"table": Table.of("phases", rows), "points": points, "checks": checks_table(checks)}


def _dominant_phases(phases: Sequence[Phase], whole: str) -> Finding:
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

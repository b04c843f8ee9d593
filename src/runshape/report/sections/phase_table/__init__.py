"""The table of phases, with their simulation points or typical slices, and their hottest functions."""

from collections.abc import Sequence

from runshape.base.summary import Table, number, percent
from runshape.base.wording import percent_text
from runshape.phases.result import Phases, Point, checks_table
from runshape.report.context import Context
from runshape.report.page import Bar, Finding, Section, build_section
from runshape.report.phase_groups import Group
from runshape.sampled_phases.result import NOT_FOR_SIMULATORS, SampledPhases, bases_text

_DOMINANT_SHARE = 0.8
_MAX_DOMINANT_PHASES = 4


def section(context: Context) -> Section | None:
    """A row per phase. Without function names, as from a BBV file, their column is left out."""
    phases, groups = context.phases, context.groups
    if not (phases and groups):
        return None
    if isinstance(phases, SampledPhases):
        title, whole, variables = "Phases", "CPU time", _of_slices(phases)
    else:
        title, whole, variables = (
            "Phases and points",
            "instructions",
            _of_intervals(phases) | {"commands": _commands(phases, context)},
        )
    variables |= {"run": phases, "named": any(phase.name or phase.functions for phase in phases.phases)}
    return build_section(
        __name__,
        title,
        variables | {"groups": groups},
        findings=[_dominant(groups.top, whole)],
        follows=["phase"],
    )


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
    return {
        "table": Table.of("phases", rows),
        "points": points,
        "checks": checks_table(checks),
        "simulated": phases._simulated_instructions,
    }


def _commands(phases: Phases, context: Context) -> list[tuple[str, list[str]]]:
    """Each with its purpose."""
    commands, saved = [], phases._file or "phases.json"
    if not (phases._file or context.given.phases):
        commands.append(("Save them:", ["runshape", "phases", *context.source_arguments, "-o", saved]))
    elif not phases._file:
        return []
    export = ["runshape", "export", saved, "--format"]
    if phases.processes:
        return [
            *commands,
            ("Write them for gem5's LoopPoint:", [*export, "looppoint", "-o", "looppoint.json"]),
        ]
    if not context.source:
        return [*commands, ("Write them as SimPoint's two files:", [*export, "simpoint", "-o", "points"])]
    cut = [
        "runshape",
        "cut",
        saved,
        "--recording",
        context.source.name,
        "--format",
        "champsim",
        "-o",
        "regions",
    ]
    return [*commands, ("Cut them for a simulator:", cut)]


def _dominant(groups: Sequence[Group], whole: str) -> Finding:
    bars: list[Bar] = []
    share = 0.0
    for group in sorted(groups, key=lambda group: -group.share)[:_MAX_DOMINANT_PHASES]:
        bars.append(Bar(group.label, group.share, group.colour, ("phase", group.key)))
        share += group.share
        if share >= _DOMINANT_SHARE:
            break
    noun = groups[0].noun
    headline = f"The largest {noun}" if len(bars) == 1 else f"The {len(bars)} largest {noun}s"
    verb = "holds" if len(bars) == 1 else "hold"
    return Finding(headline, f"{verb} {percent_text(share)} of the {whole}", tuple(bars))

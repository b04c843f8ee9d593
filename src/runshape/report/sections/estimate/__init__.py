"""A whole run's estimate with its bounds, and one design or two phase by phase."""

from dataclasses import asdict

from runshape.base.summary import NO_NUMBER, Cell, Table, number, percent
from runshape.base.wording import printable, shortened
from runshape.phases.result import Phases
from runshape.report.context import Context
from runshape.report.page import Finding, Section, build_section
from runshape.simulation.estimate.result import Estimate, Figure, PhaseEstimate

_CHARTED_PHASES, _NAME_CHARACTERS = 30, 60
_NOTABLE_SHARE = 0.02
_TITLES = {"speedup": "Speed-up", "cpi": "CPI", "seconds": "Seconds"}


def section(context: Context) -> Section | None:
    if not (estimate := context.given.estimate):
        return None
    name, figure = estimate._headline
    is_linked = _is_of(estimate, context.counted_phases)
    warnings = list(estimate.warnings)
    if estimate.phases and context.phases and not is_linked:
        warnings.append(
            "The estimate is of other points than this page's. Give the phases that it was made from too."
        )
    by_time = sorted(estimate.phases, key=lambda each: -each.time_share)
    compared = [
        each for each in by_time if each.speedup and max(each.time_share, each.weight) >= _NOTABLE_SHARE
    ]
    variables = {
        "estimate": estimate,
        "title": _TITLES.get(name, name),
        "value": f"{figure.estimate:.4g}",
        "bounds": _bounds_text(figure),
        "parts": [part for part in estimate.summary().parts if part not in estimate._comparison_lines()],
        "command": _command(estimate, figure),
        "by_time": by_time,
        "by_speedup": sorted(compared, key=lambda each: each.speedup or 0),
        "table": _table(by_time),
        "is_linked": is_linked,
    }
    charted = [
        asdict(each) | {"name": shortened(printable(each.name), _NAME_CHARACTERS)}
        for each in by_time[:_CHARTED_PHASES]
    ]
    return build_section(
        __name__,
        "Estimate",
        variables,
        data={"phases": charted, "isLinked": is_linked},
        findings=[
            Finding(
                f"{variables['title']} {figure.estimate:.4g}",
                f"estimated from the points, {_bounds_text(figure)}",
            )
        ],
        warnings=warnings,
        uses_plotly=bool(charted),
        follows=["phase"] if is_linked else [],
    )


def _is_of(estimate: Estimate, phases: Phases | None) -> bool:
    points = {(each.phase, interval) for each in estimate.phases for interval in each.intervals}
    return phases is not None and points == {(each.phase, each.interval) for each in phases.points}


def _bounds_text(figure: Figure) -> str:
    return (
        "with no bounds"
        if figure.high is None
        else f"with 95% bounds of {figure.low:.4g} and {figure.high:.4g}"
    )


def _command(estimate: Estimate, figure: Figure) -> tuple[str, list[str]] | None:
    if not estimate.source or (figure.high is not None and not figure.more_points):
        return None
    draw = ["runshape", "phases", estimate.source, "--error-bars", "-o", "drawn.json"]
    if not figure.more_points:
        return "For bounds, draw the points at random and simulate those:", draw
    purpose = f"For bounds of ±{100 * estimate.precision:g}%, draw more points and simulate those:"
    return purpose, [*draw, "--points", str(estimate.points + figure.more_points)]


def _table(phases: list[PhaseEstimate]) -> Table:
    def cell(value: float | None) -> Cell:
        return NO_NUMBER if value is None else number(value, ".3f")

    rows = [
        {
            "Weight": percent(each.weight),
            "Share of the time": percent(each.time_share),
            "CPI": cell(each.cpi),
            "Second design's CPI": cell(each.versus_cpi),
            "Speed-up": cell(each.speedup),
        }
        for each in phases
    ]
    table = Table.of("phases", rows)
    return table._replace(
        columns=[column for column in table.columns if any(row[column].text for row in rows)]
    )

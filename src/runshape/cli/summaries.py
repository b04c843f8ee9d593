"""Recordings and phases as the terminal shows them."""

from typing import TYPE_CHECKING

from runshape.base.wording import bytes_text, count_text, percent_text, plural, shortened
from runshape.cli.terminal import print_table, say

if TYPE_CHECKING:
    from collections.abc import Sequence

    from runshape import Phases, RecordingInfo
    from runshape.phases.result import MetricCheck


def print_recorded(info: "RecordingInfo") -> None:
    ending = f" The program's exit status was {info.exit_status}." if info.exit_status else ""
    say(
        f"Recorded {info.instructions:,} instructions in {plural(len(info.streams), 'stream')} "
        f"to {info.path} ({bytes_text(info.size_bytes)}).{ending}",
        err=True,
    )


def print_phases(phases: "Phases", *, err: bool = False) -> None:
    simulated = sum(point.length for point in phases.points) / phases.instructions
    say(
        f"{plural(len(phases.phases), 'phase')} in {plural(phases.intervals, 'interval')} of "
        f"{count_text(phases.interval_length)} instructions. "
        f"Simulate {plural(len(phases.points), 'point')}: {percent_text(simulated)} of the run"
        + (f", {1 / simulated:,.0f} times less." if simulated <= 0.5 else "."),
        err=err,
    )
    rows = [
        (
            point.phase,
            percent_text(point.weight),
            f"{phases.phases[point.phase].intervals:,}",
            point.interval,
            f"{point.start:,}",
            shortened(phases.phases[point.phase].name, 70),
        )
        for point in sorted(phases.points, key=lambda point: (-phases.phases[point.phase].share, point.phase))
    ]
    headers = [">Phase", ">Weight", ">Intervals", ">Point", ">Start", "Hottest functions"]
    columns = len(headers) if any(phase.name for phase in phases.phases) else -1
    print_table(headers[:columns], (row[:columns] for row in rows), err=err)
    _print_checks(phases.checks, err)


def _print_checks(checks: "Sequence[MetricCheck]", err: bool) -> None:
    """A row for each, except that a recording's miss curve gets one line."""
    curve = [check for check in checks if check.origin == "modelled" and check.used]
    rows = [
        (
            shortened(check.name, 50),
            f"{check.whole_run:.4g}",
            f"{check.from_points:.4g}",
            percent_text(check.error),
            check.origin + (", used to choose" if check.used else ", not used to choose"),
        )
        for check in checks
        if check not in curve
    ]
    if rows:
        say(err=err)
        print_table(
            ["Metric (counts per instruction)", ">Whole run", ">Points", ">Error", "Origin"], rows, err=err
        )
    if curve:
        worst = max(curve, key=lambda check: abs(check.from_points - check.whole_run))
        say(
            f"The points were chosen to reproduce {len(curve)} modelled miss rates. The largest gap is in "
            f"{worst.name}: {1000 * worst.from_points:.4g} per 1,000 instructions, "
            f"against the run's {1000 * worst.whole_run:.4g}.",
            err=err,
        )

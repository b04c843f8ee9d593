"""The phase timeline: a lane per phase over the run's instructions, with the points marked."""

from dataclasses import asdict

from runshape.base.colours import phase_colour
from runshape.base.wording import count_text, percent_text, plural
from runshape.phases.result import Phases
from runshape.report.page import Finding, Section, build_section
from runshape.report.phase_style import phase_label, phase_legend


def timeline_section(phases: Phases) -> Section:
    """Every interval goes into the page, and the script bins those in view, so zooming adds detail."""
    lane_pixels = lane_height_pixels(len(phases.phases))
    return build_section(
        "timeline",
        "Timeline",
        {"phases": phases, "lane_pixels": lane_pixels, "colour": phase_colour, "label": phase_label},
        data={
            "phases": phase_legend(phases),
            "labels": phases.labels,
            "start": phases.skipped_instructions,
            "intervalLength": phases.interval_length,
            # Most intervals are within a block of the nominal length, so this takes a digit or two each.
            "excess": [length - phases.interval_length for length in phases.lengths],
            "points": [asdict(point) | {"share": percent_text(point.weight)} for point in phases.points],
            "lanePixels": lane_pixels,
        },
        findings=_findings(phases),
        warnings=phases.warnings,
        uses_plotly=True,
    )


def lane_height_pixels(lanes: int) -> int:
    return max(15, min(30, 300 // max(1, lanes)))


def _findings(phases: Phases) -> list[Finding]:
    total = phases.instructions
    # An interval that was drawn twice is simulated once.
    simulated = sum({point.interval: point.length for point in phases.points}.values())
    return [
        Finding(
            plural(len(phases.phases), "phase"),
            f"in {count_text(total)} instructions, cut into {plural(phases.intervals, 'interval')} "
            f"of {count_text(phases.interval_length)}",
        ),
        Finding(
            plural(len(phases.points), "point"),
            f"to simulate: {count_text(simulated)} instructions in all",
        ),
        Finding(
            percent_text(simulated / max(1, total)),
            "of the instructions need simulating, plus any warm-up",
        ),
    ]

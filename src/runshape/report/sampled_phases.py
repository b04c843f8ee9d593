"""The sections that show the phases of samples, over CPU time."""

from dataclasses import replace

from runshape.base.colours import phase_colour
from runshape.base.wording import duration_text, plural
from runshape.report.page import Finding, Section, asset, build_section
from runshape.report.phase_style import phase_label, phase_legend
from runshape.report.sections.phase_table import dominant_phases
from runshape.report.sections.similarity import similarity_section
from runshape.report.sections.timeline import lane_height_pixels
from runshape.sampled_phases.result import NOT_FOR_SIMULATORS, SampledPhases


def sampled_phase_sections(phases: SampledPhases) -> list[Section]:
    """The timeline, the similarity matrix if the slices' vectors are at hand, and the table."""
    sections = (_timeline(phases), similarity_section(phases), _table(phases))
    return [section for section in sections if section is not None]


def _timeline(phases: SampledPhases) -> Section:
    lane_pixels, sample_seconds = lane_height_pixels(len(phases.phases)), phases.sample_period_ns / 1e9
    slice_seconds, sizes = phases.slice_cpu_ns / 1e9, phases.samples_per_slice
    points = [
        {
            "interval": point.interval,
            "phase": point.phase,
            "start": point.interval * slice_seconds,
            "length": sizes[point.interval] * sample_seconds,
        }
        for point in phases.points
    ]
    found = Finding(
        plural(len(phases.phases), "phase"),
        f"in {duration_text(phases.samples * phases.sample_period_ns)} of CPU time, cut into "
        f"{plural(phases.intervals, 'slice')} of {duration_text(phases.slice_cpu_ns)}",
    )
    return build_section(
        "timeline",
        "Timeline",
        {
            "phases": phases,
            "lane_pixels": lane_pixels,
            "colour": phase_colour,
            "label": phase_label,
            "marked": "its most typical slice of time",
        },
        data={
            "inSeconds": True,
            "phases": phase_legend(phases),
            "labels": phases.labels,
            "start": 0,
            "intervalLength": slice_seconds,
            "excess": [(size - phases.slice_samples) * sample_seconds for size in sizes],
            "points": points,
            "lanePixels": lane_pixels,
        },
        findings=[found, Finding("Slices of time", "from samples: a simulator cannot use them")],
        warnings=phases.warnings,
        uses_plotly=True,
    )


def _table(phases: SampledPhases) -> Section:
    context = {"run": phases, "note": NOT_FOR_SIMULATORS, "colour": phase_colour, "label": phase_label}
    section = build_section(
        "slice_table", "Phases", context, findings=[dominant_phases(phases.phases, "CPU time")]
    )
    return replace(section, anchor="phase-table", style=asset("phase_table.css") or "")

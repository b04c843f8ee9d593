"""A lane per stage or phase over the run's instructions or CPU time, with the points marked."""

from dataclasses import asdict

from runshape.base.wording import count_text, duration_text, percent_text, plural
from runshape.phases.result import Phases, Staged
from runshape.report.context import Context
from runshape.report.page import Finding, Section, build_section
from runshape.sampled_phases.result import SampledPhases


def section(context: Context) -> Section | None:
    """Every interval goes into the page, and the script bins those in view, so zooming adds detail."""
    phases, groups = context.phases, context.groups
    if not (phases and groups):
        return None
    data: dict[str, object] = {"labels": phases.labels, "phases": len(phases.phases)}
    if isinstance(phases, SampledPhases):
        data = {"inSeconds": True} | data | _time_axis(phases)
        marked, findings = "its most typical slice of time", _time_findings(phases)
    else:
        data |= _instruction_axis(phases)
        marked, findings = "a simulation point", _instruction_findings(phases)
    return build_section(
        __name__,
        "Timeline",
        {"groups": groups, "marked": marked, "is_sampled": isinstance(phases, SampledPhases)},
        data=data,
        findings=findings,
        warnings=phases.warnings,
        uses_plotly=True,
        follows=["phase"],
    )


def _instruction_axis(phases: Phases) -> dict[str, object]:
    return {
        "start": phases.skipped_instructions,
        "intervalLength": phases.interval_length,
        # Most intervals are within a block of the nominal length, so this takes a digit or two each.
        "excess": [length - phases.interval_length for length in phases.lengths],
        "points": [asdict(point) | {"share": percent_text(point.weight)} for point in phases.points],
    }


def _time_axis(phases: SampledPhases) -> dict[str, object]:
    sample_seconds, slice_seconds = phases.sample_period_ns / 1e9, phases.slice_cpu_ns / 1e9
    sizes = phases.samples_per_slice
    return {
        "start": 0,
        "intervalLength": slice_seconds,
        "excess": [(size - phases.slice_samples) * sample_seconds for size in sizes],
        "points": [
            {
                "interval": point.interval,
                "phase": point.phase,
                "start": point.interval * slice_seconds,
                "length": sizes[point.interval] * sample_seconds,
            }
            for point in phases.points
        ],
    }


def _counted(run: Staged, extent: str) -> Finding:
    phases = plural(len(run.phases), "phase")
    if run._shown_stages:
        return Finding(plural(len(run.stages), "stage"), f"of {phases}, {extent}")
    return Finding(phases, extent)


def _time_findings(phases: SampledPhases) -> list[Finding]:
    return [
        _counted(
            phases,
            f"in {duration_text(phases.samples * phases.sample_period_ns)} of CPU time, cut into "
            f"{plural(phases.intervals, 'slice')} of {duration_text(phases.slice_cpu_ns)}",
        ),
        Finding("Slices of time", "from samples: a simulator cannot use them"),
    ]


def _instruction_findings(phases: Phases) -> list[Finding]:
    total, simulated = phases.instructions, phases._simulated_instructions
    return [
        _counted(
            phases,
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

"""Results as a notebook shows them: a caption and a table, without scripts, so that any viewer draws them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch
from itertools import groupby

from runshape.base.wording import (
    bytes_text,
    command_text,
    count_text,
    duration_text,
    percent_text,
    plural,
    shortened,
)
from runshape.complexity.result import Complexity
from runshape.inference.result import Profile
from runshape.loops.result.gain_wording import times_text
from runshape.loops.result.loop_wording import headline_of
from runshape.loops.result.loops import Loops
from runshape.phases.result import Phases
from runshape.phases.structures.result import StructureComparison
from runshape.report.columns import Columns
from runshape.report.page import render_template
from runshape.report.phase_style import phase_colour
from runshape.runs.recording.info import RecordingInfo
from runshape.runs.samples.data import SamplesInfo
from runshape.sampled_phases.result import SampledPhases
from runshape.simulation.estimate.result import Estimate

_MOST_ROWS = 40
_MOST_STRIP_SLICES = 500


@dataclass(frozen=True)
class View:
    caption: str
    headers: Sequence[str]
    rows: Sequence[Sequence[object]]
    colours: Sequence[str] = ()
    """Of each row."""
    strip: Sequence[tuple[float, float, str]] = ()
    """A timeline: the start, width and colour of each stretch, as shares of the run."""


def result_html(result: object) -> str:
    context = {
        "view": result_view(result),
        "warnings": getattr(result, "warnings", ()),
        "most_rows": _MOST_ROWS,
    }
    return render_template("notebook", context)


@singledispatch
def result_view(result: object) -> View:
    raise TypeError(f"{type(result).__name__} has no view")


@result_view.register
def _phases(phases: Phases) -> View:
    layout = Columns(phases).layout
    edges = [(edge - layout["edges"][0]) / phases.instructions for edge in layout["edges"]]
    strip, first = [], 0
    for phase, columns in groupby(layout["phases"]):
        end = first + len(list(columns))
        strip.append((edges[first], edges[end] - edges[first], phase_colour(phase)))
        first = end
    points = sorted(phases.points, key=lambda point: -point.weight)
    return View(
        f"{plural(len(phases.phases), 'phase')} in {plural(phases.intervals, 'interval')} of "
        f"{count_text(phases.interval_length)} instructions",
        ("Phase", "Weight", "Point", "Start", "Hottest functions"),
        [
            (
                each.phase,
                percent_text(each.weight),
                each.interval,
                f"{each.start:,}",
                phases.phases[each.phase].name,
            )
            for each in points
        ],
        [phase_colour(point.phase) for point in points],
        strip,
    )


@result_view.register
def _sampled_phases(found: SampledPhases) -> View:
    shown = found.labels[:: -(-found.intervals // _MOST_STRIP_SLICES)]
    phases = sorted(found.phases, key=lambda phase: -phase.share)
    return View(
        f"{plural(len(phases), 'phase')} in {plural(found.intervals, 'slice')} of "
        f"{duration_text(found.slice_cpu_ns)} of CPU time, which a simulator cannot use",
        ("Phase", "CPU time", "Slices", "Hottest functions"),
        [(each.phase, percent_text(each.share), each.intervals, each.name) for each in phases],
        [phase_colour(each.phase) for each in phases],
        [(place / len(shown), 1 / len(shown), phase_colour(label)) for place, label in enumerate(shown)],
    )


@result_view.register
def _recording(info: RecordingInfo) -> View:
    return View(
        f"{shortened(command_text(info.command), 100)}: "
        f"{info.instructions:,} instructions, with {info.detail} detail",
        ("Stream", "Instructions", "Intervals", "Command"),
        [
            (each.index, f"{each.instructions:,}", each.intervals, shortened(command_text(each.command), 80))
            for each in sorted(info.streams, key=lambda stream: -stream.instructions)
        ],
    )


@result_view.register
def _samples(info: SamplesInfo) -> View:
    return View(
        f"{plural(info.samples, 'sample')} of {info.event} over {info.seconds:.3g} seconds",
        ("Samples", "Module"),
        [(f"{each.samples:,}", each.path or "no file") for each in info.modules],
    )


@result_view.register
def _structures(compared: StructureComparison) -> View:
    return View(
        f"{plural(compared.points, 'phase')} by each structure, scored by {compared.cpi_origin} CPI",
        ("Structure", "Dimensions", "Size", "CoV of CPI", "CPI error"),
        [
            (
                each.name,
                f"{each.dimensions:,}",
                bytes_text(each.bytes),
                percent_text(each.cov),
                percent_text(each.error),
            )
            for each in (*compared.structures, compared.random)
        ],
    )


@result_view.register
def _complexity(found: Complexity) -> View:
    return View(
        f"{plural(len(found.classes), 'class')} of {found.origin} {found.statistic}",
        ("Class", "Share", "Mean", "Variation", f"Period for XCOR {found.target_xcor:g}, in {found.unit}"),
        [
            (
                each.label,
                percent_text(each.share),
                f"{each.mean:.4g}",
                percent_text(each.variation),
                count_text(each.period),
            )
            for each in found.classes
        ],
    )


@result_view.register
def _estimate(estimate: Estimate) -> View:
    second = {f"{name}, second design": each for name, each in (estimate.versus or {}).items()}
    return View(
        f"Estimated from {plural(estimate.points, 'point')}. Bounds cover sampling alone",
        ("Metric", "Estimate", "95% bounds", "Unit"),
        [
            (
                name,
                f"{each.estimate:.5g}",
                "none" if each.low is None or each.high is None else f"{each.low:.5g} to {each.high:.5g}",
                each.unit,
            )
            for name, each in {**estimate.metrics, **second}.items()
        ],
    )


@result_view.register
def _profile(profile: Profile) -> View:
    return View(
        f"{plural(profile.function_count, 'function')}, inferred by {profile.method} from {profile.evidence}",
        ("Function", "Blocks", "Entry count", "Largest count"),
        [
            (
                shortened(each.name, 100),
                len(each.blocks),
                f"{each.blocks[0].count:,}",
                f"{max(block.count for block in each.blocks):,}",
            )
            for each in profile.functions
        ],
    )


@result_view.register
def _loops(loops: Loops) -> View:
    columns = 6 if loops.run else 4
    return View(
        f"{plural(len(loops.loops), 'loop')} in {plural(len(loops.files), 'file')}",
        ("Loop", "Function", "Parallel", "Pragma or blocker", "Share of the run", "Modelled speed-up")[
            :columns
        ],
        [
            (
                f"{each.file.rpartition('/')[2]}:{each.line}",
                each.function,
                each.parallel.verdict,
                headline_of(each.parallel),
                "" if each.time_share is None else percent_text(each.time_share),
                times_text(each.accelerator.speedup) if each.accelerator else "",
            )[:columns]
            for each in loops.loops
        ],
    )

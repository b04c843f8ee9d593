"""Exports for profile viewers, from a recording, samples, or the saved phases of either."""

from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress
from runshape.base.wording import command_text
from runshape.exports.viewers.callgrind import callgrind_profile, total_event
from runshape.exports.viewers.perfetto import perfetto_trace
from runshape.exports.viewers.pprof import pprof_profile
from runshape.exports.viewers.recorded_view import RecordedView
from runshape.exports.viewers.sampled_view import SampledView
from runshape.io.files import StrPath, atomic_output
from runshape.phases.result import Phases
from runshape.phases.sources.source import is_folder, open_recorded
from runshape.runs.samples.reading import holds_samples
from runshape.sampled_phases.api import SampledRun
from runshape.sampled_phases.result import SampledPhases
from runshape.sampled_phases.time_slices import obstacle_to_phases


@dataclass(frozen=True)
class Viewed:
    contents: str
    command: str
    warnings: tuple[str, ...]


def recorded_view(
    phases: Phases, given: StrPath | None, only_stream: bool, progress: Progress
) -> RecordedView:
    """`given` is the file that the phases came from, beside which a moved recording is sought."""
    if phases.stream is None:
        raise RunshapeError(
            f"Viewers need a recording or samples, and {phases.source} holds only block vectors."
        )
    path = _source_of(phases, given)
    source = open_recorded(path, stream=phases.stream, interval=phases.interval_length, progress=progress)
    return RecordedView(source, phases, only_stream, progress)


def saved_sampled_view(
    phases: SampledPhases, given: StrPath | None, binary: StrPath | None, progress: Progress
) -> SampledView:
    return SampledView(SampledRun(_source_of(phases, given), phases.stream, binary, progress), phases)


def sampled_view(run: SampledRun, interval: timedelta | None, format: str) -> SampledView:
    """A flat profile is of use even with too few samples for phases."""
    if format != "perfetto" and interval is None and (obstacle := obstacle_to_phases(run.ordered)):
        view = SampledView(run, None)
        view.warnings.append(f"The profile has no phases. {obstacle}")
        return view
    return SampledView(run, run.phases(interval))


def write_view(view: RecordedView | SampledView, format: str, output: Path) -> Viewed:
    is_sampled = isinstance(view, SampledView)
    contents = "samples, whose phases are slices of time" if is_sampled else "exact instruction counts"
    if format == "perfetto":
        data, command = perfetto_trace(view.tracks()), f"open {output} in Perfetto's UI"
        contents = "slices of time, by the wall clock" if is_sampled else "1 ns stands for 1 instruction"
    elif format == "pprof":
        data, command = (
            pprof_profile(view.costs()),
            command_text(["go", "tool", "pprof", "-top", str(output)]),
        )
    else:
        data = callgrind_profile(costs := view.costs())
        command = command_text(["callgrind_annotate", f"--show={total_event(costs)}", str(output)])
    with atomic_output(output) as file:
        file.write(data)
    return Viewed(contents, command, tuple(view.warnings))


def _source_of(phases: Phases | SampledPhases, given: StrPath | None) -> Path:
    places = [Path(phases.source), *([Path(given).parent / Path(phases.source).name] if given else [])]
    for place in filter(is_folder if isinstance(phases, Phases) else holds_samples, places):
        return place
    raise RunshapeError(
        f"Viewers need the run itself, and {phases.source} is not there. Put it beside the phases."
    )

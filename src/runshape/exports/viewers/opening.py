"""Opens a recording or samples, with their phases, for a viewer's format to draw from."""

from runshape.base.errors import RunshapeError
from runshape.exports.request import SAMPLED, Request
from runshape.exports.result import Exported
from runshape.exports.viewers.recorded_view import RecordedView
from runshape.exports.viewers.sampled_view import SampledView
from runshape.inputs import Input, Kind
from runshape.io.files import write_together
from runshape.phases.sources.recorded import open_recorded
from runshape.sampled_phases.time_slices import obstacle_to_phases

VIEWED = (Kind.RECORDING, Kind.PHASES, *SAMPLED)
View = RecordedView | SampledView


def open_view(request: Request, *, needs_phases: bool = False) -> View:
    """A flat profile is of use even with too few samples for phases."""
    request.check_outputs(request.output)
    if not request.is_sampled:
        return _recorded_view(request)
    run = request.sampled_run
    may_lack_phases = not needs_phases and isinstance(request.source, Input) and request.interval is None
    if may_lack_phases and (obstacle := obstacle_to_phases(run.ordered)):
        view = SampledView(run, None)
        view.warnings.append(f"The profile has no phases. {obstacle}")
        return view
    return SampledView(run, request.sampled_phases())


def write_view(request: Request, view: View, data: bytes, command: str, contents: str = "") -> Exported:
    write_together([(request.output, data)])
    files, warnings = (str(request.output),), tuple(view.warnings)
    return Exported(
        files, view.interval_length, warnings, command=command, contents=contents or view.contents
    )


def _recorded_view(request: Request) -> RecordedView:
    phases = request.phases()
    if phases.stream_choice is None:
        raise RunshapeError(
            f"Viewers need a recording or samples, and {phases.source} holds only block vectors."
        )
    run, progress = request.require_run(phases), request.progress
    source = open_recorded(
        run, stream=phases.stream_choice, interval=phases.interval_length, progress=progress
    )
    return RecordedView(source, phases, request.stream is not None, progress)

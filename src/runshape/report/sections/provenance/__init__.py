"""How the inputs were made: enough to repeat it, and to tell measured figures from estimated ones."""

from runshape.base.version import __version__
from runshape.report.context import Context
from runshape.report.origins import distinct_runs, origins_of
from runshape.report.page import Section, build_section
from runshape.runs.recording.info import RecordingInfo, StreamInfo

MAX_STREAMS = 20


def section(context: Context) -> Section | None:
    phases, origins = context.counted_phases, origins_of(context)
    if not (phases or origins):
        return None
    runs = distinct_runs(origins)
    variables: dict[str, object] = {
        "info": context.info,
        "phases": phases,
        "version": __version__,
        "origins": origins,
        "runs": runs,
    }
    warnings = []
    if runs > 1:
        each_run = " ".join(
            f"{each.what} is of {each.text}." for each in origins if each.arguments is not None
        )
        warnings.append(f"The inputs are of different runs, so their figures need not agree. {each_run}")
    if phases and (info := context.info):
        table = info.summary().table("streams")
        rows = {row["Stream"].value: row for row in table.rows}
        variables |= {"table": table, "rows": rows, "streams": _listed_streams(info, phases.stream)}
        warnings += _warnings(info)
    return build_section(__name__, "Inputs", variables, warnings=warnings)


def _listed_streams(info: RecordingInfo, analysed: int | None) -> list[StreamInfo]:
    """The analysed stream and the busiest others, in the order of their numbers."""
    ranked = sorted(info.streams, key=lambda stream: (stream.index != analysed, -stream.instructions))
    return sorted(ranked[:MAX_STREAMS], key=lambda stream: stream.index)


def _warnings(info: RecordingInfo) -> list[str]:
    warnings = list(info.warnings)
    if not info.complete and not any("incomplete" in warning for warning in warnings):
        warnings.insert(0, "The recording is incomplete, so this report covers only part of the run.")
    if info.exit_status:
        warnings.append(f"The program ended with status {info.exit_status}; it may not have done its work.")
    return warnings

"""How the run was made: enough to repeat it, and to tell measured figures from estimated ones."""

from runshape.base.version import __version__
from runshape.report.context import Context
from runshape.report.page import Section, build_section
from runshape.runs.recording.info import RecordingInfo, StreamInfo

MAX_STREAMS = 20


def section(context: Context) -> Section | None:
    if not (phases := context.counted_phases):
        return None
    variables: dict[str, object] = {"info": context.info, "phases": phases, "version": __version__}
    if info := context.info:
        table = info.summary().table("streams")
        rows = {row["Stream"].value: row for row in table.rows}
        variables |= {"table": table, "rows": rows, "streams": _listed_streams(info, phases.stream)}
    return build_section(
        __name__, "How the run was made", variables, warnings=_warnings(info) if info else ()
    )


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

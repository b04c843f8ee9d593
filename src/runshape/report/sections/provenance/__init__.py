"""How the run was made: enough to repeat it, and to tell measured figures from estimated ones."""

from importlib import metadata

from runshape.base.wording import count_text, plural
from runshape.phases.result import Phases
from runshape.report.page import Finding, Section, build_section
from runshape.runs.recording.info import RecordingInfo, StreamInfo

MAX_STREAMS = 20


def provenance_section(info: RecordingInfo | None, phases: Phases | None) -> Section:
    """`info` is None for an input that is not a recording, and `phases` if none were sought."""
    analysed = phases.stream if phases else None
    findings = []
    if info and not phases:
        streams = plural(len(info.streams), "stream")
        findings.append(Finding(count_text(info.instructions), f"instructions were recorded, in {streams}"))
    return build_section(
        "provenance",
        "How the run was made",
        {
            "info": info,
            "phases": phases,
            "analysed": analysed,
            "streams": _listed_streams(info, analysed) if info else [],
            "version": metadata.version("runshape"),
        },
        findings=findings,
        warnings=_warnings(info) if info else (),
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

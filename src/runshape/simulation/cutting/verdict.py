"""Decides whether the second run was the recorded one, and says how it was not."""

from collections.abc import Sequence
from dataclasses import dataclass

from runshape.base.errors import RunshapeError
from runshape.base.wording import listed, percent_text, shortened
from runshape.simulation.cutting.source import Source
from runshape.simulation.cutting.writers import Outcome, WentAnotherWay

_MOST_NAMED = 8


@dataclass(frozen=True)
class SecondRun:
    exit_status: int
    executed: int | None
    """By the thread. None if its process never started, or did not end in order."""
    last_error: str
    input_kind: str


def accepted(
    source: Source, outcomes: Sequence[Outcome | RunshapeError], run: SecondRun, tolerance: float
) -> tuple[list[Outcome], tuple[str, ...]]:
    """The outcomes and warnings, if every region was cut and the run as a whole was as recorded."""
    pairs = zip(source.spans, outcomes, strict=True)
    failed = {span.interval: each for span, each in pairs if isinstance(each, RunshapeError)}
    strayed = {interval: each for interval, each in failed.items() if isinstance(each, WentAnotherWay)}
    status_change, length_change = _status_change(source, run), _length_change(source, run, tolerance)
    if strayed or length_change:
        causes = [_named(strayed, len(outcomes)) if strayed else "", length_change, status_change]
        raise RunshapeError(
            f"The second run went another way than the recorded one. {' '.join(filter(None, causes))}\n"
            f"{_advice(source, run)}"
        )
    if failed:
        raise RunshapeError(f"Not every region can be cut. {_named(failed, len(outcomes))}")
    return [each for each in outcomes if isinstance(each, Outcome)], (status_change,) if status_change else ()


def _named(failed: dict[int, RunshapeError] | dict[int, WentAnotherWay], regions: int) -> str:
    first, *others = failed
    names = [str(each) for each in others[:_MOST_NAMED]]
    if len(others) > _MOST_NAMED:
        names.append(f"{len(others) - _MOST_NAMED} more")
    rest = f" {len(failed)} of the {regions} regions fail: also {listed(names)}." if others else ""
    return f"In interval {first}, {str(failed[first]).rstrip('.')}.{rest}"


def _status_change(source: Source, run: SecondRun) -> str:
    recorded = source.recording.info.exit_status
    if recorded in (None, run.exit_status) or not source.recording.info.complete:
        return ""
    said = f', after "{shortened(run.last_error, 160)}"' if run.last_error and run.exit_status else ""
    return f"The program's exit status was {run.exit_status} in place of {recorded}{said}."


def _length_change(source: Source, run: SecondRun, tolerance: float) -> str:
    """The weights hold only for a run of the recorded length. That is known if it was recorded to its end."""
    stream, manifest = source.stream.info, source.recording.manifest
    if run.executed is None or manifest.start.length_instructions or not source.recording.info.complete:
        return ""
    recorded = stream.skipped_instructions + stream.instructions
    gap = abs(run.executed - recorded) / max(run.executed, recorded)
    if gap <= tolerance:
        return ""
    return f"It took {run.executed:,} instructions in place of {recorded:,}, {percent_text(gap)} apart."


def _advice(source: Source, run: SecondRun) -> str:
    if source.recording.manifest.start.cpu == "host" and source.recording.info.engine == "native":
        return "The second run is under Valgrind, which shows another processor. Record without --cpu host."
    if len(source.stream.process.threads) > 1:
        return "Threads take turns differently in each run. Record with one thread, or raise --tolerance."
    piped = " Its standard input was a pipe: give the same to `cut`." if run.input_kind == "pipe" else ""
    again = " with --engine valgrind" if source.recording.info.engine == "native" else ""
    return f"Check that the program and its files are as they were, or record again{again}.{piped}"

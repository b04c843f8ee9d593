"""What a recording says about itself."""

from dataclasses import dataclass

from runshape.base.notebook import Shown
from runshape.runs.machine import Machine


@dataclass(frozen=True)
class StreamInfo:
    """One thread of one process, between its start (or an exec) and its end (or the next exec)."""

    index: int
    """The number that selects this stream."""
    pid: int
    thread: int
    """From 1, in the order in which the process started its threads."""
    command: tuple[str, ...]
    instructions: int
    """Measured, within the region of interest. A `rep` instruction counts once."""
    intervals: int
    skipped_instructions: int
    """Executed before the region of interest began."""
    complete: bool


@dataclass(frozen=True)
class RecordingInfo(Shown):
    """How a run was made and what it holds. All counts are measured."""

    path: str
    format_version: int
    command: tuple[str, ...]
    directory: str
    started: str
    """ISO 8601, in UTC."""
    architecture: str
    recorder: str
    """Such as "Runshape 0.1.0 on Valgrind 3.19.0"."""
    detail: str
    machine: Machine | None
    """The one that was modelled, if there is memory detail."""
    interval_length: int
    region: str | None
    """The region of interest in words, or None for the whole run."""
    instructions: int
    """Of all threads and processes."""
    intervals: int
    """Of the busiest stream, which analyses take by default."""
    complete: bool
    exit_status: int | None
    """128 plus the signal if one ended the program; None if its end was not seen."""
    size_bytes: int
    streams: tuple[StreamInfo, ...]
    warnings: tuple[str, ...]
    """Why the recording is incomplete, and anything else that a reader must know."""

"""What a recording says about itself."""

from dataclasses import dataclass

from runshape.base.notebook import Shown
from runshape.base.summary import Cell, Summary, Table, number, percent
from runshape.base.wording import (
    bytes_text,
    command_text,
    count_text,
    shortened,
)
from runshape.runs.machine import Machine

_MOST_STREAMS = 40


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
    engine: str = "valgrind"
    """`native` or `valgrind`."""

    def summary(self) -> Summary:
        facts = {
            "Command": command_text(self.command),
            "Directory": self.directory,
            "Recorded": f"{self.started} on {self.architecture}, by {self.recorder}",
            "Detail": self.detail,
            **({"Modelled": self.machine.summary} if self.machine else {}),
            "Region": self.region or "the whole run",
            "Instructions": f"{self.instructions:,}, measured",
            "Intervals": f"{self.intervals:,} of {count_text(self.interval_length)} in the busiest stream",
            "Exit status": "unknown" if self.exit_status is None else str(self.exit_status),
            "State": "complete" if self.complete else "incomplete",
            "Size": f"{bytes_text(self.size_bytes)}, format version {self.format_version}",
        }
        rows = [self._row(each) for each in sorted(self.streams, key=lambda stream: -stream.instructions)]
        columns = ["Stream", "PID", "Thread", "Instructions", "Share", "Intervals", "Command"]
        streams = Table("streams", rows, columns, most_rows=_MOST_STREAMS, noun="smaller stream")
        caption = f"{shortened(facts['Command'], 100)}: {self.instructions:,} instructions"
        return Summary([facts, "", streams], caption=f"{caption}, with {self.detail} detail")

    def _row(self, stream: StreamInfo) -> dict[str, Cell]:
        command = shortened(command_text(stream.command), 70)
        return {
            "Stream": number(stream.index, "d"),
            "PID": number(stream.pid, "d"),
            "Thread": number(stream.thread, "d"),
            "Instructions": number(stream.instructions),
            "Share": percent(stream.instructions / (self.instructions or 1)),
            "Intervals": number(stream.intervals),
            "Command": Cell(command if stream.complete else f"{command} (incomplete)"),
        }

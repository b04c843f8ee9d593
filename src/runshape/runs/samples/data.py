"""Where a program was when it was interrupted, whichever tool took the samples."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from runshape.base.notebook import Shown
from runshape.base.summary import Cell, Part, Summary, Table, number, percent
from runshape.base.wording import (
    command_text,
    plural,
)
from runshape.runs.code import Module
from runshape.runs.samples.mappings import NoFile

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from runshape.runs.samples.bursts import Bursts

_MOST_ROWS = 20


@dataclass(frozen=True)
class ThreadSamples:
    pid: int
    thread: int
    """The kernel's thread id."""
    name: str
    samples: int


@dataclass(frozen=True)
class ModuleSamples:
    path: str
    """Empty for code that is in no file: the kernel's, or generated code."""
    build_id: str
    samples: int


@dataclass(frozen=True)
class SamplesInfo(Shown):
    """How samples were taken and what they hold. What perf's text does not say is None or empty."""

    path: str
    format_version: int | None
    command: tuple[str, ...]
    started: str | None
    """ISO 8601, in UTC."""
    architecture: str | None
    event: str
    frequency_hz: int | None
    samples: int
    lost_samples: int
    seconds: float
    """From the first sample to the last."""
    complete: bool
    exit_status: int | None
    """None if the program's end was not seen, as when a service was sampled."""
    streams: tuple[ThreadSamples, ...]
    modules: tuple[ModuleSamples, ...]
    """Those with samples, the busiest first."""
    warnings: tuple[str, ...]
    bursts: int = 0

    def summary(self) -> Summary:
        rate = f" at {self.frequency_hz:,} Hz" if self.frequency_hz else ""
        facts = {
            "Command": command_text(self.command),
            "Sampled": f"{self.started} on {self.architecture}" if self.started else "",
            "Samples": f"{self.samples:,} of {self.event}{rate}, over {self.seconds:.2f} s",
            "Bursts": f"{self.bursts:,}" if self.bursts else "",
            "Lost": f"{self.lost_samples:,}",
            "Exit status": "unknown" if self.exit_status is None else str(self.exit_status),
            "State": "complete" if self.complete else "incomplete",
            "Format": f"version {self.format_version}" if self.format_version else "perf's",
        }
        parts: list[Part] = [{name: fact for name, fact in facts.items() if fact}]
        if self.samples:
            parts += ["", self._threads_table(), "", self._files_table()]
        return Summary(parts, caption=f"{plural(self.samples, 'sample')} of {self.event}")

    def _threads_table(self) -> Table:
        rows = [
            {
                "Samples": number(thread.samples),
                "Share": percent(thread.samples / self.samples),
                "Stream": number(stream, "d"),
                "PID": number(thread.pid, "d"),
                "Thread": number(thread.thread, "d"),
                "Name": Cell(thread.name),
            }
            for stream, thread in sorted(enumerate(self.streams), key=lambda each: -each[1].samples)
        ]
        return Table("threads", rows, list(rows[0]), most_rows=_MOST_ROWS, noun="smaller thread")

    def _files_table(self) -> Table:
        rows = [
            {
                "Samples": number(module.samples),
                "Share": percent(module.samples / self.samples),
                "Build id": Cell(module.build_id[:12]),
                "File": Cell(module.path or "(kernel or generated code)"),
            }
            for module in self.modules
        ]
        return Table("files", rows, list(rows[0]), most_rows=_MOST_ROWS, noun="smaller file")


@dataclass(frozen=True)
class Branches:
    """The taken branches of all branch stacks, each stack's newest first. Places are as in `Samples`."""

    sample: "NDArray[np.int64]"
    source_module: "NDArray[np.int64]"
    source_offset: "NDArray[np.int64]"
    target_module: "NDArray[np.int64]"
    target_offset: "NDArray[np.int64]"
    has_addresses: bool = field(kw_only=True)
    """If not, the newest target of each stack stands for its sample's address."""


@dataclass(frozen=True)
class Samples:
    """A row per sample, in no particular order."""

    info: SamplesInfo
    modules: tuple[Module, ...]
    module: "NDArray[np.int64]"
    """Module 0 has an empty path, and stands for all code that is in no file."""
    offset: "NDArray[np.int64]"
    """In the module's file, so that it is the same wherever a process loaded it."""
    time_ns: "NDArray[np.int64]"
    pid: "NDArray[np.int64]"
    thread: "NDArray[np.int64]"
    is_moved: "NDArray[np.bool_]"
    """Whether it is in memory that is assumed to hold a copy of the module's code."""
    in_no_file: Mapping[NoFile, int]
    """Where the samples of module 0 are."""
    loaded: frozenset[Module]
    """All files that are known to have been mapped, with or without samples."""
    branches: Branches | None = None
    bursts: "Bursts | None" = None

    def __len__(self) -> int:
        return len(self.module)

    def subset(self, rows: "NDArray[Any] | slice") -> "Samples":
        """Some of the samples, without stacks or bursts. `info` and `in_no_file` stay those of the file."""
        columns = {
            name: getattr(self, name)[rows]
            for name in ("module", "offset", "time_ns", "pid", "thread", "is_moved")
        }
        return replace(self, branches=None, bursts=None, **columns)

"""Where a program was when it was interrupted, whichever tool took the samples."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from runshape.base.notebook import Shown
from runshape.runs.code import Module

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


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


@dataclass(frozen=True)
class Branches:
    """The taken branches of all branch stacks, each stack's newest first. Places are as in `Samples`."""

    sample: "NDArray[np.int64]"
    source_module: "NDArray[np.int64]"
    source_offset: "NDArray[np.int64]"
    target_module: "NDArray[np.int64]"
    target_offset: "NDArray[np.int64]"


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
    branches: Branches | None = None

    def __len__(self) -> int:
        return len(self.module)

    def subset(self, rows: "NDArray[Any] | slice") -> "Samples":
        """Some of the samples, without branch stacks. `info` still describes the whole file."""
        columns = {
            name: getattr(self, name)[rows] for name in ("module", "offset", "time_ns", "pid", "thread")
        }
        return replace(self, branches=None, **columns)

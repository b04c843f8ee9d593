"""A suite of workloads, and what came of running it."""

from dataclasses import dataclass, field
from typing import Any

from runshape.base.summary import Cell, Summary, Table, number, percent
from runshape.base.wording import (
    count_text,
)
from runshape.runs.machine import Machine

EVENT_COLUMNS = {"l1d_misses": "L1D MPKI", "ll_misses": "LL MPKI", "mispredictions": "Branch MPKI"}


@dataclass(frozen=True)
class Workload:
    """One program to record. Its paths are absolute, except those within `command`."""

    name: str
    command: tuple[str, ...]
    cwd: str
    stdin: str | None = None
    env: dict[str, str] = field(default_factory=dict)
    timeout: float | None = None
    """Seconds that the recording may take."""
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    exit_statuses: tuple[int, ...] = (0,)
    interval: int = 10_000_000
    detail: str = "memory"
    machine: str | None = None
    from_function: str | None = None
    skip: int = 0
    length: int | None = None
    points: int | None = None
    max_points: int | None = None
    error_bars: bool = False
    seed: int = 0


@dataclass(frozen=True)
class BatchQueue:
    """How to ask a batch system for workers."""

    kind: str
    jobs: int
    settings: dict[str, Any]
    """For dask-jobqueue."""


@dataclass(frozen=True)
class SuitePlan:
    path: str
    workloads: tuple[Workload, ...]
    queue: BatchQueue | None


@dataclass(frozen=True)
class WorkloadFigures:
    instructions: int
    """Measured, of all threads and processes. The other figures are of the busiest stream."""
    intervals: int
    interval_length: int
    phases: int
    points: int
    simulated_share: float
    """The points' share of the stream's instructions."""
    architecture: str
    machine: Machine | None
    """The modelled one; None with code detail."""
    modelled: dict[str, float]
    """`cpi`, and misses and mispredictions per instruction."""


@dataclass(frozen=True)
class WorkloadResult:
    name: str
    status: str
    """`ok`, `cached` or `failed`."""
    command: tuple[str, ...]
    folder: str | None = None
    """Within the suite's folder. None if it failed without leaving one."""
    error: str | None = None
    exit_status: int | None = None
    seconds: float | None = None
    """Wall time of recording and analysis, whenever they were done."""
    host: str | None = None
    figures: WorkloadFigures | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Resemblance:
    """How much the finished workloads' whole-run vectors overlap, from 0 to 1."""

    names: tuple[str, ...]
    """Of the rows and columns. Workloads that are alike come together."""
    structures: tuple[str, ...]
    """Those that all of them have."""
    overall: tuple[tuple[float, ...], ...]
    """The mean over `structures`."""
    by_structure: dict[str, tuple[tuple[float | None, ...], ...]]
    """None where a workload lacks the structure."""

    def nearest(self, name: str) -> tuple[str, float]:
        """The other workload that is most like this one, and their overlap."""
        row = zip(self.names, self.overall[self.names.index(name)], strict=True)
        return max((pair for pair in row if pair[0] != name), key=lambda pair: pair[1])


@dataclass(frozen=True)
class Suite:
    """What `run_suite` did, and summary.json holds."""

    source: str
    workloads: tuple[WorkloadResult, ...]
    """In the file's order."""
    pending: tuple[str, ...]
    """The names of the others, while the suite runs or if it was stopped."""
    resemblance: Resemblance | None
    """None with fewer than two finished workloads."""

    @property
    def failed(self) -> tuple[WorkloadResult, ...]:
        return tuple(each for each in self.workloads if each.status == "failed")

    def summary(self) -> Summary:
        columns = ["Workload", "Status", "Instructions", "Points", "Modelled CPI", "Most like"]
        rows = [dict.fromkeys(columns, Cell("")) | self._row(each) for each in self.workloads]
        return Summary([Table("workloads", rows, columns)])

    def _row(self, workload: WorkloadResult) -> dict[str, Cell]:
        row = {"Workload": Cell(workload.name), "Status": Cell(workload.status)}
        if not (figures := workload.figures):
            return row
        row["Instructions"] = Cell(count_text(figures.instructions), figures.instructions)
        row["Phases"] = number(figures.phases, "d")
        row["Points"] = number(figures.points, "d")
        row["To simulate"] = percent(figures.simulated_share)
        if figures.modelled:
            row["Modelled CPI"] = number(figures.modelled["cpi"], ".2f")
            for event, column in EVENT_COLUMNS.items():
                row[column] = number(1000 * figures.modelled[event], ".2f")
        if self.resemblance:
            nearest, overlap = self.resemblance.nearest(workload.name)
            row["Most like"] = Cell(f"{nearest} ({overlap:.0%})")
        return row

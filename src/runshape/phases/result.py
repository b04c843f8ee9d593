"""The result of phase analysis."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from runshape.base.colours import phase_colour
from runshape.base.notebook import Shown
from runshape.base.summary import Cell, Part, Summary, Table, number, percent
from runshape.base.wording import (
    count_text,
    percent_text,
    plural,
)
from runshape.runs.code import GlobalMarker, Marker


@dataclass(frozen=True)
class Point:
    """A simulation point: one interval that stands for `weight` of the run's instructions."""

    interval: int
    phase: int
    weight: float
    start: int
    """Instructions that its thread executed before it."""
    length: int
    start_marker: Marker | None = None
    """Only a recording has markers."""
    end_marker: Marker | None = None
    """None also where the run ends."""
    repeats_before: int = 0
    """What `start` gains if each iteration of a `rep` instruction counts."""
    repeats: int = 0
    """What `length` gains."""
    process: int | None = None
    """Its place in `processes`. Only a slice of the whole program has this and the rest."""
    begin: GlobalMarker | None = None
    end: GlobalMarker | None = None
    """None if its process was killed, or became another program."""
    warmup_begin: GlobalMarker | None = None
    """Of the slice before, if its process has one."""


@dataclass(frozen=True)
class Process:
    """One of a whole program's. Its slices follow those of the one that started before."""

    pid: int
    command: tuple[str, ...]
    first_interval: int
    intervals: int


@dataclass(frozen=True)
class MetricCheck:
    """How well the weighted points reproduce a metric that is known for every interval."""

    name: str
    origin: str
    """One of "measured", "modelled", "given", and "partly given", for which `whole_run` is an estimate."""
    used: bool
    """Whether the points were chosen to reproduce it. If so, it flatters them."""
    whole_run: float
    from_points: float

    @property
    def error(self) -> float:
        """The gap, as a share of the whole run's value. It is not the error to expect of a simulation."""
        return abs(self.from_points / self.whole_run - 1) if self.whole_run else 0.0


@dataclass(frozen=True)
class Sample:
    """How the points were drawn at random, in their order. Error bars follow from it."""

    chances: tuple[float, ...]
    """Of being drawn."""
    gaps: tuple[tuple[float, ...], ...]
    """Each point's code vector and metrics, scaled, less the whole run's."""
    ridge: float
    """The penalty with which the weights were fitted to the gaps."""


@dataclass(frozen=True)
class FunctionShare:
    """A function's measured share of one phase's instructions."""

    name: str
    module: str
    share: float


@dataclass(frozen=True)
class Phase:
    """A group of intervals that behave alike. Phases are numbered from 0 by first appearance."""

    phase: int
    name: str
    """Made from its hottest functions; empty if the input names none."""
    share: float
    """Its measured share of the run's instructions."""
    intervals: int
    functions: tuple[FunctionShare, ...]
    """The hottest few, hottest first."""
    distinct_name: str = ""
    """With what sets it apart from the other phases. Empty if `name` is, or if they were saved without."""

    @property
    def _shown_name(self) -> str:
        return self.distinct_name or self.name


@dataclass(frozen=True)
class Stage:
    """Phases that run the same code: what a person would count. They are in the order of first appearance."""

    name: str
    phases: tuple[int, ...]
    share: float


class Staged(Shown):
    """What the phases of a recording and those of samples share."""

    labels: tuple[int, ...]
    phases: tuple[Phase, ...]
    stages: tuple[Stage, ...]

    @property
    def intervals(self) -> int:
        return len(self.labels)

    @property
    def names(self) -> tuple[str, ...]:
        """Of the phases. All differ, unless they were saved without stages."""
        return tuple(each._shown_name or f"Phase {each.phase}" for each in self.phases)

    @property
    def _shown_stages(self) -> tuple[Stage, ...]:
        """Empty if they tell no more than the phases."""
        return self.stages if len(self.stages) < len(self.phases) else ()

    def _stage_of(self) -> list[int]:
        """Of each phase. Phases that were saved without stages are each their own."""
        found = {phase: number for number, stage in enumerate(self.stages) for phase in stage.phases}
        return [found.get(phase, phase) for phase in range(len(self.phases))]

    def _stage_parts(self) -> list[Part]:
        if not self._shown_stages:
            return []
        rows = (
            {
                "Stage": Cell(stage.name, most_characters=70, colour=phase_colour(place)),
                "Share": percent(stage.share),
                "Phases": Cell(" ".join(map(str, stage.phases)), most_characters=50),
            }
            for place, stage in enumerate(self.stages)
        )
        return [Table.of("stages", rows), ""]

    def _check_stages(self) -> None:
        grouped = sorted(phase for stage in self.stages for phase in stage.phases)
        is_partition = grouped == list(range(len(self.phases))) and all(each.phases for each in self.stages)
        if self.stages and not is_partition:
            raise ValueError("stages and phases do not match")


@dataclass(frozen=True)
class Phases(Staged):
    """A run's phases and simulation points."""

    source: str
    """The input's path."""
    stream: int | None
    """Which stream of a recording was analysed."""
    structure: str
    seed: int
    method: str
    """How the number of phases and the points were chosen, in words."""
    interval_length: int
    """Nominal; `lengths` has the exact ones."""
    labels: tuple[int, ...]
    """The phase of each interval. An idle interval has no weight, and takes its neighbour's phase."""
    lengths: tuple[int, ...]
    """The instructions of each interval."""
    skipped_instructions: int
    """Executed before the first interval."""
    phases: tuple[Phase, ...]
    points: tuple[Point, ...]
    warnings: tuple[str, ...]
    checks: tuple[MetricCheck, ...] = ()
    sample: Sample | None = None
    """Only with error bars."""
    repeats: int | None = None
    """What the run and all before it gain if each iteration of `rep` counts. None for a BBV file."""
    coverage: float | None = None
    """The share of the run's work that the points stand for. A BBV file does not say."""
    processes: tuple[Process, ...] = ()
    """Only if the intervals are slices of the whole program. Their lengths then leave out waiting."""
    stages: tuple[Stage, ...] = ()
    _vectors: NDArray[np.floating] | None = field(default=None, repr=False, compare=False)
    """What was clustered of each interval, for the report's similarity matrix. Not saved."""
    _file: str | None = field(default=None, repr=False, compare=False)
    """Where they are saved, if that is known, for the commands that a report offers."""

    @property
    def _simulated_instructions(self) -> int:
        """An interval that was drawn twice is simulated once."""
        return sum({point.interval: point.length for point in self.points}.values())

    @property
    def _uses_miss_curve(self) -> bool:
        """As the default does with memory detail, though its `structure` is "blocks" too."""
        return any(each.used and each.origin == "modelled" for each in self.checks)

    @property
    def instructions(self) -> int:
        return sum(self.lengths)

    @property
    def stream_choice(self) -> int | Literal["all"] | None:
        """With which to open their recording again."""
        return "all" if self.processes else self.stream

    def summary(self) -> Summary:
        simulated = sum(point.length for point in self.points) / self.instructions
        saving = f", {1 / simulated:,.0f} times less" if simulated <= 0.5 else ""
        intervals = plural(self.intervals, "slice" if self.processes else "interval")
        whose = " of the whole program's work" if self.processes else ""
        headline = (
            f"{plural(len(self.phases), 'phase')} in {intervals} of "
            f"{count_text(self.interval_length)} instructions{whose}. "
            f"Simulate {plural(len(self.points), 'point')}: {percent_text(simulated)} of the run{saving}."
        )
        parts = [headline, *self._stage_parts(), self._points_table(), *self._check_parts()]
        stage_of = self._stage_of()
        return Summary(parts, labels=[stage_of[each] for each in self.labels], lengths=self.lengths)

    def _points_table(self) -> Table:
        stage_of = self._stage_of()
        rows = [
            {
                "Phase": Cell(str(point.phase), point.phase, colour=phase_colour(stage_of[point.phase])),
                "Weight": percent(point.weight),
                "Intervals": number(self.phases[point.phase].intervals),
                "Point": number(point.interval, "d"),
                **self._start_cells(point),
                "Name": Cell(self.phases[point.phase]._shown_name, most_characters=70),
            }
            for point in sorted(self.points, key=lambda point: (-self.phases[point.phase].share, point.phase))
        ]
        columns = list(rows[0])
        return Table("points", rows, columns if any(phase.name for phase in self.phases) else columns[:-1])

    def _start_cells(self, point: Point) -> dict[str, Cell]:
        if point.process is None or not point.begin:
            return {"Start": number(point.start)}
        name = self.processes[point.process].command[0].rpartition("/")[2]
        process = {"Process": Cell(f"{point.process}: {name}")} if len(self.processes) > 1 else {}
        return {**process, "Begins at": Cell(f"{point.begin.address:#x} #{point.begin.count:,}")}

    def _check_parts(self) -> list[Part]:
        """A row for each, except that what a recording gave the choice gets one line."""
        recorded = [check for check in self.checks if check.origin in ("measured", "modelled") and check.used]
        others = [check for check in self.checks if check not in recorded]
        parts: list[Part] = ["", checks_table(others)] if others else []
        if curve := [check for check in recorded if check.origin == "modelled"]:
            worst = max(curve, key=lambda check: abs(check.from_points - check.whole_run))
            parts.append(
                f"The points were chosen to reproduce {len(curve)} modelled miss rates. "
                f"The largest gap is in {worst.name}: {1000 * worst.from_points:.4g} per 1,000 instructions, "
                f"against the run's {1000 * worst.whole_run:.4g}."
            )
        if parts:
            parts.append(self._not_the_error())
        return parts

    def _not_the_error(self) -> str:
        way = "`estimate` gives its bounds" if self.sample else "for its bounds, use --error-bars"
        return f"These gaps are not the error to expect. A simulation's is often ten times as large: {way}."


def checks_table(checks: Iterable[MetricCheck]) -> Table:
    rows = (
        {
            "Metric (counts per instruction)": Cell(check.name, most_characters=50),
            "Whole run": number(check.whole_run, ".4g"),
            "Points": number(check.from_points, ".4g"),
            "Gap": percent(check.error),
            "Origin": Cell(f"{check.origin}, {'used' if check.used else 'not used'} to choose"),
        }
        for check in checks
    )
    return Table.of("checks", rows)

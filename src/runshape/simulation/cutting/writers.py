"""Writes each region as soon as the second run has passed it, and names those where it went another way."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress
from runshape.base.wording import percent_text
from runshape.runs.recording.counts import StreamCounts
from runshape.simulation.cutting.check import difference
from runshape.simulation.cutting.log import Code, Log, Logged
from runshape.simulation.cutting.plan import TAIL_INSTRUCTIONS, Cut, Plan, Site, Window
from runshape.simulation.cutting.region_file import Found, RegionFormat, Written
from runshape.simulation.cutting.steps import executions

_LEAST_TAIL = 512

Shifts = dict[Site | None, int]
"""By how many instructions to move what a marker places."""


class WentAnotherWay(RunshapeError):
    """Its text completes "In interval N, ..."."""


@dataclass(frozen=True)
class Outcome:
    file: str
    written: Written
    difference: float


@dataclass(frozen=True)
class Settings:
    format: RegionFormat
    warmup: int
    tolerance: float
    folder: Path


class RegionWriters:
    """Use it in a `with` block, whose end stops what is still being written."""

    def __init__(self, plan: Plan, log: Log, recorded: StreamCounts, settings: Settings) -> None:
        self._plan, self._log, self._recorded, self._settings = plan, log, recorded, settings
        self._pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
        self._cancelled = Event()
        self._futures: dict[int, Future[Outcome]] = {}

    def __enter__(self) -> "RegionWriters":
        return self

    def __exit__(self, *_: object) -> None:
        self._cancelled.set()
        self._pool.shutdown(cancel_futures=True)

    def start_passed(self) -> None:
        closed, code = self._log.closed, None
        for number, cut in enumerate(self._plan.cuts):
            if number not in self._futures and 2 * number in closed and 2 * number + 1 in closed:
                code = self._log.code() if code is None else code
                windows = closed[2 * number], closed[2 * number + 1]
                self._futures[number] = self._pool.submit(self._write, cut, code, *windows)

    def outcomes(self, progress: Progress) -> list[Outcome | RunshapeError]:
        """Once the run has ended. One for each of the plan's cuts."""
        self.start_passed()
        outcomes: list[Outcome | RunshapeError] = []
        for number in range(len(self._plan.cuts)):
            progress("Writing regions", number, len(self._plan.cuts))
            try:
                if number not in self._futures:
                    raise WentAnotherWay("it never came to the region")
                outcomes.append(self._futures[number].result())
            except RunshapeError as error:
                outcomes.append(error)
        return outcomes

    def _write(self, cut: Cut, code: Code, own: Logged, checked: Logged) -> Outcome:
        settings = self._settings
        differs, shifts = self._best_fit(cut, code, checked)
        if differs > settings.tolerance:
            raise WentAnotherWay(f"its block vector differs by {percent_text(differs)}")
        start, end = self._edges(cut.window, own, shifts)
        digits = len(str(self._plan.cuts[-1].span.interval))
        name = f"interval-{cut.span.interval:0{digits}}{settings.format.suffix}"
        found = Found(own, code, start, end, settings.warmup, self._cancelled)
        return Outcome(name, settings.format.write(found, settings.folder / name), differs)

    def _best_fit(self, cut: Cut, code: Code, checked: Logged) -> tuple[float, Shifts]:
        """A marker may be off by an execution in a run that is otherwise alike. Then the other counts."""
        window, intervals = cut.checked_window, cut.checked_intervals

        def fit(shifts: Shifts) -> tuple[float, Shifts]:
            ran = executions(checked, code, *self._edges(window, checked, shifts))
            return difference(self._recorded, intervals, code, ran), shifts

        fits = [fit({})]
        if fits[0][0] > self._settings.tolerance:
            start, end = self._edges(window, checked, {})
            excess = (
                end
                - start
                - sum(each.instructions for each in self._recorded.stream.thread.intervals[intervals])
            )
            if start + excess >= checked.opened_at:
                fits.append(fit({window.start.site: excess}))
            if -excess <= TAIL_INSTRUCTIONS - _LEAST_TAIL:
                fits.append(fit({window.end.site: -excess}))
        return min(fits, key=lambda each: each[0])

    def _edges(self, window: Window, logged: Logged, shifts: Shifts) -> tuple[int, int]:
        start, end = (
            self._log.position(each._replace(delay=each.delay + shifts.get(each.site, 0)))
            for each in (window.start, window.end)
        )
        if start is None or not logged.opened_at <= start < logged.closed_at:
            raise WentAnotherWay("the region's first marker did not come where it was due")
        # A thread may end a little sooner than it did. The block vector tells whether that matters.
        last = end if logged.closed_at == self._log.executed else logged.closed_at
        if end is None or last is None or not start < end <= last:
            raise WentAnotherWay("the region's last marker did not come where it was due")
        return start, min(end, logged.closed_at)

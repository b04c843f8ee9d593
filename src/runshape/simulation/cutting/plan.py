"""Says where regions lie in a way that holds in a second run, whose instruction counts may drift."""

import os
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from runshape.base.arrays import offsets_of
from runshape.base.progress import Progress
from runshape.engines.cutter import program_name
from runshape.runs.code import Module
from runshape.runs.recording.counts import StreamCounts
from runshape.runs.recording.folder import Recording
from runshape.runs.recording.markers import boundaries_at

TAIL_INSTRUCTIONS = 4096
"""Are logged after each region, since a simulator fetches ahead of what it retires."""
_BLOCK_INSTRUCTIONS = 127
"""A window opens at the start of a block, so up to this many late."""
_DRIFT = 0.02
"""The share of an interval by which a window opens early, in case the second run gets there sooner."""
_LEAST_DRIFT = 20_000
"""For the check, in instructions. One more probe of a hash table moves a marker there by an execution."""
_LONGEST = 3
"""A window whose last marker does not come is closed at this multiple of its length."""

# As in native/cutting/plan.h.
_HEADER = struct.Struct("256s4Q")
_MARKER = struct.Struct("Qq256s")
_WINDOW = struct.Struct("QqQqqQQ")


class Span(NamedTuple):
    """What to cut, in the recorded thread's instructions."""

    interval: int
    weight: float
    start: int
    length: int


class Site(NamedTuple):
    """A marker, with its module as `module_key` names it."""

    module: str
    address: int
    execution: int


class Moment(NamedTuple):
    site: Site | None
    """None for the thread's start."""
    delay: int
    """Instructions after it. Only those at which a window opens or closes are never negative."""


@dataclass(frozen=True)
class Window:
    """A stretch of the second run to log, and the part of it that is wanted."""

    opens: Moment
    start: Moment
    end: Moment
    most_instructions: int
    replayed_lines: int
    keeps_state: bool


@dataclass(frozen=True)
class Cut:
    span: Span
    window: Window
    checked_intervals: slice
    """The recorded intervals that hold the span."""
    checked_window: Window


@dataclass(frozen=True)
class Plan:
    program: str
    process: int
    """Among those of that program, from 0."""
    thread: int
    cuts: tuple[Cut, ...]

    @property
    def windows(self) -> list[Window]:
        """As the log numbers them: each cut's own, then the one by which it is checked."""
        return [window for cut in self.cuts for window in (cut.window, cut.checked_window)]

    @property
    def sites(self) -> list[Site | None]:
        """As the log numbers them."""
        moments = (moment for each in self.windows for moment in (each.opens, each.start, each.end))
        return [None, *sorted({moment.site for moment in moments if moment.site})]

    def encode(self) -> bytes:
        sites, windows = self.sites, self.windows
        numbers = {site: number for number, site in enumerate(sites)}
        parts = [
            _HEADER.pack(os.fsencode(self.program), self.process, self.thread, len(sites) - 1, len(windows))
        ]
        parts += (
            _MARKER.pack(each.address, each.execution, os.fsencode(each.module)) for each in sites if each
        )
        for each in windows:
            opens = numbers[each.opens.site], each.opens.delay
            closes = numbers[each.end.site], max(each.end.delay, 0) + TAIL_INSTRUCTIONS
            parts.append(
                _WINDOW.pack(*opens, *closes, each.most_instructions, each.replayed_lines, each.keeps_state)
            )
        return b"".join(parts)


def module_key(module: Module) -> str:
    """The same for a file that has moved, and another for one that was built anew."""
    return module.build_id or module.path.rpartition("/")[2]


def plan_cuts(
    recording: Recording,
    counts: StreamCounts,
    spans: Sequence[Span],
    *,
    warmup: int,
    replayed_lines: int,
    keeps_state: bool,
    progress: Progress,
) -> Plan:
    timeline = _Timeline(counts, progress)
    margin = _BLOCK_INSTRUCTIONS + int(_DRIFT * recording.info.interval_length)
    lead = max(warmup + _BLOCK_INSTRUCTIONS, margin)
    held = [timeline.intervals_around(span.start, span.start + span.length) for span in spans]
    own = [_Edges(span.start - lead, span.start, span.start + span.length) for span in spans]
    checked = [timeline.edges_of(intervals, max(margin, _LEAST_DRIFT)) for intervals in held]
    timeline.find_markers([position for edges in (*own, *checked) for position in edges])
    cuts = (
        Cut(span, timeline.window(own[i], replayed_lines, keeps_state), held[i], timeline.window(checked[i]))
        for i, span in enumerate(spans)
    )
    stream = counts.stream
    program = program_name(stream.process)
    namesakes = [each for each in recording.processes if program_name(each) == program]
    return Plan(program, namesakes.index(stream.process), stream.info.thread, tuple(cuts))


class _Edges(NamedTuple):
    opens: int
    start: int
    end: int


class _Timeline:
    """Turns positions in the recorded thread into moments, by the marker of the interval that holds each."""

    def __init__(self, counts: StreamCounts, progress: Progress) -> None:
        self._counts, self._progress = counts, progress
        parts = counts.stream.thread.intervals
        lengths = np.array([part.instructions for part in parts], np.int64)
        self.starts = counts.stream.info.skipped_instructions + offsets_of(lengths)
        self._marked = self.starts[:-1] + [part.marker_offset for part in parts]
        self._sites: dict[int, Site] = {}

    def intervals_around(self, start: int, end: int) -> slice:
        return slice(self._holding(start), self._holding(end - 1) + 1)

    def edges_of(self, intervals: slice, margin: int) -> _Edges:
        start = int(self.starts[intervals.start])
        return _Edges(start - margin, start, int(self.starts[intervals.stop]))

    def find_markers(self, positions: Sequence[int]) -> None:
        """In one pass over the recording."""
        intervals = sorted(
            {find(each) for each in positions for find in (self._holding, self._last_marked)} - {-1}
        )
        process, parts = self._counts.stream.process, self._counts.stream.thread.intervals
        for interval, found in zip(
            intervals, boundaries_at(self._counts, intervals, self._progress), strict=True
        ):
            assert found.marker
            module = process.modules[parts[interval].marker_module]
            self._sites[interval] = Site(module_key(module), found.marker.address, found.marker.count)

    def window(self, edges: _Edges, replayed_lines: int = 0, keeps_state: bool = False) -> Window:
        opens, start, end = edges
        return Window(
            opens=self._moment(max(opens, 0), self._last_marked(opens)),
            start=self._moment(start, self._holding(start)),
            end=self._moment(end, self._holding(end)),
            most_instructions=_LONGEST * (end - opens) + 16 * TAIL_INSTRUCTIONS,
            replayed_lines=replayed_lines,
            keeps_state=keeps_state,
        )

    def _moment(self, position: int, interval: int) -> Moment:
        if interval < 0 or position == 0:
            return Moment(None, position)
        return Moment(self._sites[interval], position - int(self._marked[interval]))

    def _holding(self, position: int) -> int:
        """The run's end counts to the last interval."""
        return int(np.searchsorted(self.starts[:-1], position, "right")) - 1

    def _last_marked(self, position: int) -> int:
        return int(np.searchsorted(self._marked, position, "right")) - 1

"""Samples and their phases, for other tools' viewers."""

import numpy as np

from runshape.base.arrays import Integers
from runshape.base.wording import command_text, plural
from runshape.exports.viewers.run_costs import NO_PHASE, RunCosts, RunTracks, Site, Span, Track
from runshape.exports.viewers.views import joined_spans, phase_names, source_places, summed_rows
from runshape.sampled_phases.api import source_for
from runshape.sampled_phases.result import SampledPhases
from runshape.sampled_phases.source import SampledRun
from runshape.sampled_phases.time_slices import stream_of

_MOST_THREAD_TRACKS = 64
_LEAST_IDLE_NS = 20_000_000
_LEAST_IDLE_PERIODS = 10


class SampledView:
    contents = "samples, whose phases are slices of time"
    interval_length = None

    def __init__(self, run: SampledRun, phases: SampledPhases | None) -> None:
        """Without `phases`, as when there are too few samples, there are costs but no tracks."""
        info = run.samples.info
        self._run, self._phases = run, phases
        self._slice_of = source_for(phases, run).slice_of if phases else np.zeros(len(run.samples), np.int64)
        self._stream_of = stream_of(run.samples)
        self._command = command_text(info.command) or info.path
        self._threads = tuple(f"{n}: {each.name} ({each.thread})" for n, each in enumerate(info.streams))
        self._idle_ns = max(_LEAST_IDLE_NS, _LEAST_IDLE_PERIODS * run.ordered.period_ns)
        self.warnings = list(dict.fromkeys(run.warnings + (phases.warnings if phases else ())))

    def costs(self) -> RunCosts:
        code, phases = self._run.code, self._phases
        sites: list[Site] = []
        for module in np.unique(code.module).tolist():  # Sites are in the order of their modules.
            addresses, functions = (each[code.module == module] for each in (code.address, code.function))
            places = source_places(code.programs.get(module), addresses, self.warnings)
            sites += (
                Site(code.functions[function], address, *place)
                for function, address, place in zip(
                    functions.tolist(), addresses.tolist(), places, strict=True
                )
            )
        phase_of = np.array(phases.labels if phases else [NO_PHASE])[self._slice_of]
        return RunCosts(
            self._command,
            self._run.ordered.period_ns,
            phase_names(phases.phases if phases else ()),
            self._threads,
            tuple(sites),
            *summed_rows((code.site, phase_of, self._stream_of), np.ones(len(phase_of), np.int64)),
        )

    def tracks(self) -> RunTracks:
        """By the wall clock. A stretch without samples is left empty."""
        assert self._phases
        names, labels = phase_names(self._phases.phases), self._phases.labels
        pieces = self._pieces(np.arange(len(self._slice_of)))
        spans = [Span(names[labels[self._slice_of[rows[0]]]], start, end) for rows, start, end in pieces]
        busy = {end: 0.0 for _, _, end in pieces}
        for rows, start, end in pieces:
            busy[start] = len(rows) * self._run.ordered.period_ns / max(end - start, 1)
        tracks = [Track("Phase", joined_spans(spans)), Track("Busy CPUs", values=tuple(sorted(busy.items())))]

        counts = np.bincount(self._stream_of)
        busiest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        for stream in sorted(busiest[:_MOST_THREAD_TRACKS].tolist()):
            own = self._pieces(np.flatnonzero(self._stream_of == stream))
            hottest = joined_spans(Span(self._hottest(rows), start, end) for rows, start, end in own)
            tracks.append(Track(f"Hottest function of stream {self._threads[stream]}", hottest))
        if left := len(busiest[_MOST_THREAD_TRACKS:]):
            self.warnings.append(f"There is no track for the {plural(left, 'least busy thread')}.")
        return RunTracks(f"Slices of time, from samples of {self._command}", tuple(tracks))

    def _pieces(self, rows: Integers) -> list[tuple[Integers, int, int]]:
        """These samples, cut where a slice ends or they are idle, with each piece's start and end."""
        times = self._run.samples.time_ns[rows]
        is_idle = np.diff(times) > self._idle_ns
        cuts = np.flatnonzero(is_idle | (np.diff(self._slice_of[rows]) != 0))
        last_ns = min(self._run.ordered.period_ns, self._idle_ns)
        ends = [
            *np.where(is_idle[cuts], times[cuts] + last_ns, times[cuts + 1]).tolist(),
            int(times[-1]) + last_ns,
        ]
        return list(zip(np.split(rows, cuts + 1), times[[0, *cuts + 1]].tolist(), ends, strict=True))

    def _hottest(self, rows: Integers) -> str:
        code = self._run.code
        return code.functions[np.bincount(code.function[code.site[rows]]).argmax()].name

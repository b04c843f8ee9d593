"""A recording and its phases, for other tools' viewers."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from runshape.base.arrays import Integers, offsets_of, ranges
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress
from runshape.base.wording import command_text, percent_text, shortened
from runshape.binary.program import Program
from runshape.exports.viewers.run_costs import NO_PHASE, RunCosts, RunTracks, Site, Span, Track
from runshape.exports.viewers.views import joined_spans, phase_names, source_places, summed_rows
from runshape.phases.result import Phases
from runshape.phases.sources.recorded import RecordedSource
from runshape.phases.threads import lanes_of
from runshape.runs.binaries import choose_binary
from runshape.runs.code import BasicBlocks, Module
from runshape.runs.recording.counts import StreamCounts
from runshape.runs.recording.info import StreamInfo
from runshape.runs.recording.whole.counts import ProgramCounts


class RecordedView:
    contents = "exact instruction counts"

    def __init__(self, source: RecordedSource, phases: Phases, only_stream: bool, progress: Progress) -> None:
        if tuple(source.lengths.tolist()) != phases.lengths:
            raise RunshapeError(
                f"These phases were not found in {source.name} as it is now. Find them again."
            )
        self._source, self._phases, self._only_stream, self._progress = source, phases, only_stream, progress
        self.interval_length = phases.interval_length
        self._command = command_text(source.recording.info.command)
        self._programs: dict[Module, Program | None] = {}
        self._places: dict[tuple[Module, int], tuple[str, int]] = {}
        self.warnings = list(source.recording.info.warnings)

    def costs(self) -> RunCosts:
        """Of every stream, though only the analysed one has phases."""
        source, streams = self._source, self._source.recording.streams
        sites: dict[Site, int] = {}
        rows = []
        if isinstance(source.counts, ProgramCounts):
            raise RunshapeError(
                "A profile has every thread as it is. Leave out --stream all, or give the recording."
            )
        for stream in streams:
            if stream.info.index == source.stream:
                counts, executions = source.counts, self._by_phase()
            elif stream.info.instructions and not self._only_stream:
                counts = StreamCounts(stream)
                executions = {NO_PHASE: counts.totals(self._progress).block_counts}
            else:
                continue
            ran = np.flatnonzero(np.sum(list(executions.values()), axis=0))
            site, block, instructions = self._lines_of(counts.blocks, ran, sites)
            for phase, times in executions.items():
                cost = times[block] * instructions
                keys = np.broadcast_arrays(site, phase, stream.info.index)
                rows.append(np.stack((*keys, cost))[:, cost > 0])
        if not self._only_stream and source.recording.other_work(source.counts.stream):
            share = percent_text(self._phases.instructions / source.recording.info.instructions)
            self.warnings.append(f"Only stream {source.stream} has phases: {share} of the instructions.")
        *columns, cost = np.hstack(rows)
        threads = tuple(map(_stream_name, source.recording.info.streams))
        names = phase_names(self._phases.phases)
        return RunCosts(self._command, None, names, threads, tuple(sites), *summed_rows(columns, cost))

    def tracks(self) -> RunTracks:
        """Of the analysed stream. A recording has no clock, so an instruction is drawn as a nanosecond."""
        source, phases = self._source, self._phases
        edges = (phases.skipped_instructions + offsets_of(source.lengths)).tolist()
        names = phase_names(phases.phases)
        points = tuple(
            Span(
                f"Phase {each.phase}, weight {percent_text(each.weight)}",
                each.start,
                each.start + each.length,
            )
            for each in sorted(phases.points, key=lambda point: point.start)
        )
        tracks = [
            Track(
                "Phase", joined_spans(map(Span, (names[each] for each in phases.labels), edges, edges[1:]))
            ),
            Track("Simulation points", points),
            Track("Hottest function", joined_spans(map(Span, self._hottest(), edges, edges[1:]))),
        ]
        timing = source.timing()
        for name, rates in timing.rates.items() if timing else ():
            title, values = (
                ("CPI", rates) if name == "cpi" else (f"{name} per 1,000 instructions", 1000 * rates)
            )
            tracks.append(Track(f"Modelled {title}", values=tuple(zip(edges, values.tolist(), strict=False))))
        if isinstance(source.counts, ProgramCounts):
            tracks += self._thread_tracks(source.counts, edges)
            return RunTracks(f"1 ns is 1 instruction of all threads' work, in {self._command}", tuple(tracks))
        self.warnings += source.recording.other_work(source.counts.stream)
        return RunTracks(
            f"1 ns is 1 instruction, in stream {source.stream} of {self._command}", tuple(tracks)
        )

    def _thread_tracks(self, counts: ProgramCounts, edges: list[int]) -> Iterator[Track]:
        """For each thread, the phases that it worked in, and its share of each slice."""
        lanes, names = lanes_of(self._source.recording, counts), phase_names(self._phases.phases)
        for stream, work in zip(lanes.streams, lanes.work, strict=True):
            worked = np.flatnonzero(work).tolist()
            spans = (Span(names[self._phases.labels[n]], edges[n], edges[n + 1]) for n in worked)
            yield Track(_stream_name(stream), joined_spans(spans))
            shares = work / counts.lengths
            changes = np.flatnonzero(np.diff(shares, prepend=-1)).tolist()
            yield Track(
                f"{stream.index}: share of the work", values=tuple((edges[n], shares[n]) for n in changes)
            )

    def _by_phase(self) -> dict[int, Integers]:
        """How often each block ran."""
        blocks, labels, done = self._source.counts.blocks, np.array(self._phases.labels), 0
        executed = np.zeros((len(self._phases.phases), len(blocks)), np.int64)
        for batch in self._source.blocks():
            phase = np.repeat(labels[done : done + len(batch)], np.diff(batch.offsets))
            np.add.at(executed.ravel(), phase * len(blocks) + batch.columns, batch.values.astype(np.int64))
            done += len(batch)
        return dict(enumerate(executed // blocks.instructions))

    def _hottest(self) -> Iterator[str]:
        blocks = self._source.counts.blocks
        for batch in self._source.blocks():
            for pairs in map(slice, batch.offsets, batch.offsets[1:]):
                totals = np.bincount(blocks.function[batch.columns[pairs]], batch.values[pairs], 1)
                yield blocks.functions[totals.argmax()].name

    def _lines_of(self, blocks: BasicBlocks, ran: Integers, sites: dict[Site, int]) -> Integers:
        """Three columns: a site, a block that ran, and how many of its instructions the site stands for."""
        block = np.repeat(ran, blocks.instructions[ran])
        offsets = blocks.instruction_offsets[ranges(blocks.first_instruction[ran], blocks.instructions[ran])]
        address = (
            blocks.address[block] + offsets - blocks.instruction_offsets[blocks.first_instruction[block]]
        )
        rows: list[list[int]] = []
        for number, module in enumerate(blocks.modules):
            inside, previous = blocks.module[block] == number, None
            addresses = address[inside].tolist()
            self._look_up(module, addresses)
            for each, at in zip(block[inside].tolist(), addresses, strict=True):
                if (each, place := self._places[module, at]) != previous:
                    site = Site(blocks.functions[blocks.function[each]], at, *place)
                    rows.append([sites.setdefault(site, len(sites)), each, 0])
                rows[-1][2] += 1
                previous = each, place
        return np.array(rows, np.int64).T

    def _look_up(self, module: Module, addresses: list[int]) -> None:
        """Threads and processes share code, which is looked up once."""
        if not (new := sorted({each for each in addresses if (module, each) not in self._places})):
            return
        if module not in self._programs:
            self._programs[module] = None
            with suppress(RunshapeError):  # The recording has the names of a file that is gone.
                self._programs[module] = Program(
                    choose_binary(Counter([module]), None, [self._source.name])[0]
                )
        places = source_places(self._programs[module], np.array(new), self.warnings)
        self._places.update(zip(((module, each) for each in new), places, strict=True))


def _stream_name(stream: StreamInfo) -> str:
    command = shortened(command_text(stream.command), 40)
    return f"{stream.index}: {command} ({stream.pid}, thread {stream.thread})"

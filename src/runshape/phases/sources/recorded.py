"""One stream of a recording, or its whole program, as a source of vectors and of modelled metrics."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runshape.base.arguments import StrPath, whole_number
from runshape.base.arrays import Floats
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress
from runshape.base.vectors import LinearMap, VectorBatch, merge_intervals
from runshape.inputs import Kind, open_input
from runshape.phases.clustering.grouping import Labels
from runshape.phases.metrics import IntervalMetrics, modelled_cycles
from runshape.phases.naming.code_mix import CodeMap, CodeMix, sums_by_label
from runshape.phases.naming.places import Places
from runshape.phases.sources.source import CountedSource, StreamChoice, merge_factor
from runshape.runs.calls import calls_of
from runshape.runs.machine import Machine
from runshape.runs.recording.counts import StreamCounts
from runshape.runs.recording.folder import Recording
from runshape.runs.recording.memory import StreamMemory
from runshape.runs.recording.whole.counts import ProgramCounts
from runshape.runs.recording.whole.memory import ProgramMemory

_MAY_DRIFT = (
    "These threads do not use OpenMP's barriers, so at the same markers another run may mix their work "
    "differently. An estimate can then be 10% off or more, which error bars do not cover."
)


def open_recorded(
    path: StrPath, *, stream: StreamChoice, interval: int | None, progress: Progress
) -> "RecordedSource":
    interval = None if interval is None else whole_number("interval", interval)
    recording = open_input(path, Kind.RECORDING, progress=progress).recording
    return RecordedSource(recording, stream, interval, progress)


class RecordedSource(CountedSource):
    counts: StreamCounts | ProgramCounts
    memory: StreamMemory | ProgramMemory

    def __init__(
        self, recording: Recording, stream: StreamChoice, interval: int | None, progress: Progress
    ) -> None:
        self.recording, self.name, self.machine = recording, recording.info.path, recording.info.machine
        self.recorded_length = recording.info.interval_length
        self.interval_length = interval or self.recorded_length
        self.factor = merge_factor(self.name, self.recorded_length, self.interval_length, tolerance=0)
        self._progress = progress
        if stream == "all":
            self.counts = ProgramCounts(recording, self.factor, progress)
            self.memory = ProgramMemory(recording, self.counts, progress)
            self.factor, self.lengths, self.may_drift = 1, self.counts.lengths, self.counts.has_free_threads()
            return
        chosen = recording.stream(None if stream is None else whole_number("stream", stream, least=0))
        self.stream, self.skipped_instructions = chosen.info.index, chosen.info.skipped_instructions
        self.counts, self.memory = StreamCounts(chosen), StreamMemory(chosen, progress)
        self.lengths = self._merged(
            np.array([part.instructions for part in chosen.thread.intervals], np.int64)
        )

    def exits(self) -> Iterator[VectorBatch]:
        """How often each way out of a superblock was taken. Every count of code follows from these."""
        return merge_intervals(self.counts.exit_batches(self._progress), self.factor)

    def blocks(self) -> Iterator[VectorBatch]:
        """A dimension per basic block: its executions times its instructions."""
        return self._to_blocks().apply(self.exits())

    def _to_blocks(self) -> LinearMap:
        blocks, exits = self.counts.blocks, self.counts.exits
        sizes = blocks.instructions[exits.path_blocks].astype(np.float64)
        return LinearMap(exits.path_offsets, exits.path_blocks, sizes, len(blocks))

    def drawn(self, most: int, seed: int) -> "RecordedSource":
        """At most so many intervals, at random and in their order. Of a whole program's slices, all."""
        if len(self.lengths) <= most or not isinstance(self.counts, StreamCounts):
            return self
        kept = np.sort(np.random.default_rng(seed).choice(len(self.lengths), most, replace=False))
        stream, step = self.counts.stream, self.factor
        parts = [
            part
            for each in kept.tolist()
            for part in stream.thread.intervals[each * step : (each + 1) * step]
        ]
        fewer = RecordedSource(self.recording, self.stream, self.interval_length, self._progress)
        stream = replace(stream, thread=replace(stream.thread, intervals=parts))
        assert isinstance(fewer.counts, StreamCounts)
        fewer.counts.stream, fewer.memory = stream, StreamMemory(stream, self._progress)
        fewer.lengths = self.lengths[kept]
        return fewer

    def code_mix(self, labels: Labels) -> CodeMix:
        blocks = self.counts.blocks
        calls = calls_of(blocks, self.counts.exits)
        code = CodeMap(
            functions=[(each.name, each.module.name) for each in blocks.functions],
            function_of=blocks.function,
            calls=calls,
            site_instructions=blocks.instructions[calls.site],
            places_of=Places(blocks, self.name).of,
        )
        by_exit = sums_by_label(self.exits(), labels, len(self.counts.exits))
        return CodeMix(code, by_exit @ self._to_blocks().matrix())

    def miss_curve(self) -> IntervalMetrics | None:
        if not self.machine:
            return None
        return self._modelled({**self.curve_misses, "mispredictions": self.totals["mispredictions"]})

    def behaviour(self) -> IntervalMetrics | None:
        if not (curve := self.miss_curve()):
            return None
        overlap = {name: self._merged(counts) for name, counts in self.memory.overlap().items()}
        measured = {"accesses": self.totals["accesses"]}
        if isinstance(self.counts, StreamCounts):
            repeats = [part.repeats for part in self.counts.stream.thread.intervals]
            measured["repeats"] = self._merged(np.array(repeats, np.float64))
        rates = {**curve.rates, **self._modelled(overlap | measured).rates}
        return replace(curve, rates=rates, measured=tuple(measured))

    def timing(self) -> IntervalMetrics | None:
        if not self.machine:
            return None
        events = {name: self.totals[name] for name in self.machine.event_cycles}
        return self._modelled({"cpi": modelled_cycles(self.machine, self.lengths, events), **events})

    def require_machine(self, what: str) -> Machine:
        if not self.machine:
            raise RunshapeError(
                f"{what} needs memory detail, and {self.name} has code detail only. "
                "Record again with `runshape record --detail memory`."
            )
        return self.machine

    @cached_property
    def totals(self) -> dict[str, Floats]:
        """Each interval's measured accesses and modelled events."""
        return {name: self._merged(counts) for name, counts in self.memory.totals().items()}

    @cached_property
    def curve_misses(self) -> dict[str, Floats]:
        """Each interval's modelled misses in each cache of the miss curve."""
        return {name: self._merged(counts) for name, counts in self.memory.miss_curve().items()}

    @property
    def warnings(self) -> tuple[str, ...]:
        if isinstance(self.counts, ProgramCounts):
            return self.recording.info.warnings + ((_MAY_DRIFT,) if self.may_drift else ())
        return self.recording.info.warnings + self.recording.other_work(self.counts.stream)

    def _merged(self, counts: NDArray[Any]) -> NDArray[Any]:
        return np.add.reduceat(counts, range(0, len(counts), self.factor))

    def _modelled(self, counts: dict[str, Floats]) -> IntervalMetrics:
        rates = {name: values / self.lengths for name, values in counts.items()}
        return IntervalMetrics("modelled", self.lengths, rates)

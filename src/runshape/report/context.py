"""What a report is made from. Each input is opened once, and what sections share is computed once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.base.summary import Table
from runshape.complexity.api import Settings as ComplexitySettings
from runshape.complexity.api import complexity_of
from runshape.complexity.result import Complexity
from runshape.inputs import Kind
from runshape.phases.api import open_source, phases_of
from runshape.phases.clustering.features import describe
from runshape.phases.metrics import IntervalMetrics
from runshape.phases.pipeline import Settings
from runshape.phases.result import Phases
from runshape.phases.sources.recorded import RecordedSource
from runshape.phases.sources.source import CountedSource
from runshape.phases.structures.embedding import described, embedded
from runshape.phases.structures.parts import Part, parse_structure
from runshape.report.given import Given, Result
from runshape.report.phase_groups import PhaseGroups
from runshape.runs.recording.info import RecordingInfo
from runshape.sampled_phases.result import SampledPhases

MOST_COMPARED_INTERVALS = 1000


class Context:
    """Whatever the inputs do not give is None."""

    def __init__(
        self,
        inputs: Sequence[StrPath | Result],
        binary: StrPath | None = None,
        progress: Progress = no_progress,
    ) -> None:
        self.given = given = Given(inputs, progress)
        self.run, self.samples, self.loops = given.run, given.samples, given.loops
        self.binary, self.progress = binary, progress
        self.warnings: list[str] = []
        """A section that has to be left out says why here."""

    @cached_property
    def phases(self) -> Phases | SampledPhases | None:
        """The given ones, or else the run's, or else the samples'."""
        return self.counted_phases or self._sampled_phases()

    @cached_property
    def counted_phases(self) -> Phases | None:
        """`phases`, if their intervals are of instructions."""
        phases, source = self.given.phases, self._source
        if not isinstance(phases, Phases):
            return phases_of(source, Settings(), self.progress) if source else None
        if not source or (phases._vectors is not None and phases.source == source.name):
            return phases
        parts = () if phases._uses_miss_curve else parse_structure(phases.structure)
        projection, metrics, vectors = described(source, parts, phases.seed)
        if tuple(projection.instructions.tolist()) != phases.lengths:
            raise RunshapeError(
                f"These phases were not found in {source.name}. Give their source, {phases.source}."
            )
        features = describe(vectors, projection.instructions, metrics)
        return replace(phases, _vectors=features.strata if phases.sample else features.rows)

    @cached_property
    def groups(self) -> PhaseGroups | None:
        return PhaseGroups(self.phases) if self.phases else None

    @property
    def source_arguments(self) -> list[str]:
        """For a command to read the same intervals as `counted_phases`."""
        phases, source = self.counted_phases, self.source
        assert phases
        if not source:
            return [self.run.name if self.run else phases.source]
        is_busiest = phases.stream == source.recording.stream(None).info.index
        stream = [] if is_busiest else ["--stream", str(phases.stream_choice)]
        is_merged = source.interval_length != source.recorded_length
        interval = ["--interval", str(source.interval_length)] if is_merged else []
        return [source.name, *stream, *interval]

    @property
    def source(self) -> RecordedSource | None:
        """The recording, cut into the intervals of `counted_phases`."""
        return self._source if isinstance(self._source, RecordedSource) else None

    @cached_property
    def info(self) -> RecordingInfo | None:
        return self.source.recording.info if self.source else None

    @cached_property
    def timing(self) -> IntervalMetrics | None:
        """It needs memory detail, as does `complexity`."""
        return self.source.timing() if self.source else None

    @cached_property
    def complexity(self) -> Complexity | None:
        if not (self.source and self.drawn and self.timing and self.phases):
            return None
        settings = ComplexitySettings(seed=self.phases.seed)
        if self.drawn is self.source:
            return complexity_of(self.source, settings)
        found = complexity_of(self.source, replace(settings, compares=False))
        compared = complexity_of(self.drawn, replace(settings, classes=len(found.classes)))
        return replace(found, comparison=compared.comparison)

    @cached_property
    def drawn(self) -> RecordedSource | None:
        """`source`, or a random part of a long one, on which to compare methods."""
        return (
            self.source.drawn(MOST_COMPARED_INTERVALS, self.phases.seed)
            if self.source and self.phases
            else None
        )

    @cached_property
    def loop_table(self) -> Table | None:
        """A row for each of `loops`, in their order."""
        return self.loops.summary().table("loops") if self.loops else None

    @cached_property
    def phase_loops(self) -> list[dict[int, float | None]]:
        """For each phase, its loops by their place in the list, with their share of it if that is known."""
        if not (self.phases and self.loops):
            return []
        from runshape.report.phase_loops import loops_of_phases  # It loads the readers of binaries.

        return loops_of_phases(self.phases, self.source, self.loops, self.binary)

    def phases_of_loop(self, place: int) -> list[int]:
        return [phase for phase, loops in enumerate(self.phase_loops) if place in loops]

    @cached_property
    def _source(self) -> CountedSource | None:
        phases = self.given.phases
        if not self.run or isinstance(phases, SampledPhases):
            return None
        stream = phases.stream_choice if phases and self.run.kind is Kind.RECORDING else None
        interval = phases.interval_length if phases else None
        return open_source(self.run, stream=stream, interval=interval, progress=self.progress)

    def _sampled_phases(self) -> SampledPhases | None:
        """None if the samples are too few, or of several runs."""
        phases = self.given.phases if isinstance(self.given.phases, SampledPhases) else None
        if phases and self.run and not self.samples:
            raise RunshapeError(
                f"These phases are slices of time, not of {self.run}. Give their source, {phases.source}."
            )
        if phases and len(self.samples) > 1:
            raise RunshapeError(f"These phases are of one run. Give only its samples, {phases.source}.")
        if len(self.samples) != 1:
            return phases
        # These load the disassembler and the solvers, which no other input needs.
        from runshape.sampled_phases.api import sampled_phases_of, source_for
        from runshape.sampled_phases.source import SampledRun
        from runshape.sampled_phases.time_slices import obstacle_to_phases

        run = SampledRun(self.samples[0], phases.stream if phases else None, self.binary, self.progress)
        if phases:
            projection = embedded(source_for(phases, run), [Part("blocks")], phases.seed)
            return replace(phases, _vectors=projection.vectors)
        return (
            None
            if obstacle_to_phases(run.ordered)
            else sampled_phases_of(run, None, Settings(), self.progress)
        )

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
from runshape.inputs import Input, Kind, open_input
from runshape.loops.result.listing import Loops
from runshape.loops.saved import load_loops
from runshape.phases.api import open_source, phases_of
from runshape.phases.metrics import IntervalMetrics
from runshape.phases.pipeline import Settings
from runshape.phases.result import Phases
from runshape.phases.saved import load_phases
from runshape.phases.sources.recorded import RecordedSource
from runshape.phases.sources.source import CountedSource
from runshape.phases.structures.embedding import embedded
from runshape.phases.structures.parts import Part, parse_structure
from runshape.runs.recording.info import RecordingInfo
from runshape.sampled_phases.result import SampledPhases
from runshape.sampled_phases.saved import load_sampled_phases

Result = Phases | SampledPhases | Loops
_LOADERS = {Kind.PHASES: load_phases, Kind.SAMPLED_PHASES: load_sampled_phases, Kind.LOOPS: load_loops}


class Context:
    """Whatever the inputs do not give is None."""

    def __init__(
        self,
        inputs: Sequence[StrPath | Result],
        binary: StrPath | None = None,
        progress: Progress = no_progress,
    ) -> None:
        opened = [_opened(each, progress) for each in inputs]
        runs = [each for each in opened if isinstance(each, Input) and each.kind is not Kind.SAMPLES]
        phases = [each for each in opened if isinstance(each, Phases | SampledPhases)]
        loops = [each for each in opened if isinstance(each, Loops)]
        if len(loops) > 1:
            raise RunshapeError("A report shows one set of loops. Analyse the sources together.")
        if len(phases) > 1 or len(runs) > 1 or not inputs:
            raise RunshapeError(
                "A report is about one run. Give one recording or BBV file, its phases, or both."
            )
        self.binary, self.progress = binary, progress
        self.run = runs[0] if runs else None
        """A recording or a BBV file."""
        self.samples = [each for each in opened if isinstance(each, Input) and each.kind is Kind.SAMPLES]
        self.given_phases = phases[0] if phases else None
        self.loops = loops[0] if loops else None
        self.warnings: list[str] = []
        """A section that has to be left out says why here."""

    @cached_property
    def phases(self) -> Phases | SampledPhases | None:
        """The given ones, or else the run's, or else the samples'."""
        return self.counted_phases or self._sampled_phases()

    @cached_property
    def counted_phases(self) -> Phases | None:
        """`phases`, if their intervals are of instructions."""
        phases, source = self.given_phases, self._source
        if not isinstance(phases, Phases):
            return phases_of(source, Settings(), self.progress) if source else None
        if not source or (phases._vectors is not None and phases.source == source.name):
            return phases
        projection = embedded(source, parse_structure(phases.structure), phases.seed)
        if tuple(projection.instructions.tolist()) != phases.lengths:
            raise RunshapeError(
                f"These phases were not found in {source.name}. Give their source, {phases.source}."
            )
        return replace(phases, _vectors=projection.vectors)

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
        if not (self.source and self.timing and self.phases):
            return None
        return complexity_of(self.source, ComplexitySettings(seed=self.phases.seed))

    @cached_property
    def loop_table(self) -> Table | None:
        """A row for each of `loops`, in their order."""
        return self.loops.summary().table("loops") if self.loops else None

    @cached_property
    def _source(self) -> CountedSource | None:
        phases = self.given_phases
        if not self.run or isinstance(phases, SampledPhases):
            return None
        stream = phases.stream_choice if phases and self.run.kind is Kind.RECORDING else None
        interval = phases.interval_length if phases else None
        return open_source(self.run, stream=stream, interval=interval, progress=self.progress)

    def _sampled_phases(self) -> SampledPhases | None:
        """None if the samples are too few, or of several runs."""
        phases = self.given_phases if isinstance(self.given_phases, SampledPhases) else None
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


def _opened(given: StrPath | Result, progress: Progress) -> object:
    """A result, or the Input of a run or of samples."""
    if isinstance(given, Result):
        return given
    opened = open_input(given, Kind.RECORDING, Kind.BBV, Kind.SAMPLES, *_LOADERS, progress=progress)
    return _LOADERS[opened.kind](opened) if opened.kind in _LOADERS else opened

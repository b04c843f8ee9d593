"""The arguments of `export`, and what a format can get from them: vectors, phases or the run."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

from runshape.base.arguments import StrPath, whole_number
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress
from runshape.inputs import Input, Kind, open_input, wrong_input
from runshape.io.text import loose_text
from runshape.outputs import check_outputs
from runshape.phases.api import open_source, phases_of
from runshape.phases.pipeline import Settings
from runshape.phases.result import Phases
from runshape.phases.saved import load_phases
from runshape.phases.simpoint.point_files import looks_like_points
from runshape.phases.sources.source import CountedSource, StreamChoice
from runshape.phases.structures.parts import Part, parse_structure
from runshape.sampled_phases.result import SampledPhases
from runshape.sampled_phases.saved import load_sampled_phases
from runshape.simulation.published import PublishedPoints, read_published

if TYPE_CHECKING:
    from runshape.sampled_phases.source import SampledRun

COUNTED = (Kind.RECORDING, Kind.BBV, Kind.PHASES)
"""The inputs whose intervals are in instructions."""
SAMPLED = (Kind.SAMPLES, Kind.SAMPLED_PHASES)

Source = Input | Phases | SampledPhases


class SimulatorOptions(NamedTuple):
    warmup: int | None = None
    rep: str | None = None
    instructions: int | None = None
    cache_bytes: int | None = None


def opened(source: StrPath | Phases | SampledPhases, wanted: Sequence[Kind], progress: Progress) -> Source:
    """A run, or phases."""
    if isinstance(source, Phases | SampledPhases):
        kind = Kind.PHASES if isinstance(source, Phases) else Kind.SAMPLED_PHASES
        if kind not in wanted:
            raise wrong_input("The source", kind, *wanted)
        return source
    given = open_input(source, *wanted, progress=progress)
    if given.kind is Kind.BBV and looks_like_points(loose_text(given.head)):
        raise RunshapeError(
            f"{given.name} holds SimPoint's points. "
            "For a simulator's format, add --weights FILE and --interval N."
        )
    if given.kind is Kind.PHASES:
        return load_phases(given)
    return load_sampled_phases(given) if given.kind is Kind.SAMPLED_PHASES else given


def opened_points(source: StrPath | Phases | SampledPhases) -> Input:
    """SimPoint's file of points."""
    if isinstance(source, Phases | SampledPhases):
        raise RunshapeError("Phases have their weights already. Leave out --weights.")
    return open_input(source, Kind.POINTS)


@dataclass(frozen=True)
class Request:
    source: Source
    source_path: Path | None
    output: Path
    interval: int | timedelta | None
    stream: StreamChoice
    structure: str | None
    binary: StrPath | None
    weights: StrPath | None
    """If the source is SimPoint's points."""
    simulator: SimulatorOptions
    progress: Progress

    def __post_init__(self) -> None:
        if self.is_sampled and self.structure not in (None, "blocks"):
            raise RunshapeError("Samples have only the structure blocks. For others, record the program.")
        if self.binary and not self.is_sampled:
            raise RunshapeError("--binary goes with samples. A recording has its names already.")
        structure = None if self.is_sampled else self.structure
        if not isinstance(self.source, Input) and (self.interval, self.stream, structure) != (None,) * 3:
            raise RunshapeError(
                "Saved phases have their interval, stream and structure already. "
                "Give these to `runshape phases`."
            )

    def check_outputs(self, *paths: Path, makes: Kind | None = None) -> None:
        """A format calls this with the files that it is going to write."""
        check_outputs(paths, [self.source_path, self.binary, self.weights], makes=makes)

    @property
    def is_sampled(self) -> bool:
        if isinstance(self.source, Input):
            return self.source.kind is Kind.SAMPLES
        return isinstance(self.source, SampledPhases)

    @property
    def parts(self) -> tuple[Part, ...]:
        return parse_structure(self.structure) if self.structure else ()

    @cached_property
    def counted_source(self) -> CountedSource:
        """Of a recording or a BBV file."""
        assert isinstance(self.source, Input)
        interval = cast(int | None, self.interval)  # A time is refused there.
        return open_source(self.source, stream=self.stream, interval=interval, progress=self.progress)

    def phases(self) -> Phases:
        """As saved, or else found with the defaults."""
        if isinstance(self.source, Phases):
            return self.source
        return phases_of(self.counted_source, Settings(parts=self.parts), self.progress)

    def points(self) -> Phases | PublishedPoints:
        if self.weights is None:
            return self.phases()
        assert isinstance(self.source, Input)
        if self.stream is not None or self.structure:
            raise RunshapeError("SimPoint's points are chosen already. Leave out --stream and --structure.")
        if self.interval is None:
            raise RunshapeError(
                f"{self.source.name} does not say how long its intervals are. Add --interval N."
            )
        return read_published(self.source, self.weights, whole_number("interval", cast(int, self.interval)))

    @cached_property
    def sampled_run(self) -> "SampledRun":
        # Samples are imported late, as they bring the disassembler with them.
        from runshape.sampled_phases.source import SampledRun

        if isinstance(self.source, Input):
            return SampledRun(
                self.source, None if self.stream == "all" else self.stream, self.binary, self.progress
            )
        return SampledRun(self.require_run(self.source), self.source.stream, self.binary, self.progress)

    def sampled_phases(self) -> SampledPhases:
        """As saved, or else found with the defaults."""
        from runshape.sampled_phases.api import sampled_phases_of

        if isinstance(self.source, SampledPhases):
            return self.source
        interval = cast(timedelta | None, self.interval)  # A count is refused there.
        return sampled_phases_of(self.sampled_run, interval, Settings(), self.progress)

    def require_run(self, phases: Phases | SampledPhases) -> Input:
        if run := self.find_run(phases):
            return run
        raise RunshapeError(
            f"Viewers need the run itself, and {phases.source} is not there. Put it beside the phases."
        )

    def find_run(self, phases: Phases | SampledPhases) -> Input | None:
        """What these phases were found in: where it was then, or else beside their file."""
        if isinstance(self.source, Input):
            return self.source
        kind = Kind.RECORDING if isinstance(phases, Phases) else Kind.SAMPLES
        places = [Path(phases.source)]
        if self.source_path:
            places.append(self.source_path.parent / places[0].name)
        found = (Input(place, self.progress) for place in places if place.is_dir() or place.is_file())
        return next((each for each in found if each.kind is kind), None)

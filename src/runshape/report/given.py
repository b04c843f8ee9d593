"""Opens a report's inputs, and sorts them by kind."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress
from runshape.inputs import PGO_NAME, Input, Kind, open_input
from runshape.loops.apply.result import Patch
from runshape.loops.apply.saved import load_patch
from runshape.loops.result.listing import Loops
from runshape.loops.saved import load_loops
from runshape.pgo.result import PgoBuild
from runshape.pgo.saved import load_pgo
from runshape.phases.result import Phases
from runshape.phases.saved import load_phases
from runshape.sampled_phases.result import SampledPhases
from runshape.sampled_phases.saved import load_sampled_phases
from runshape.simulation.estimate.result import Estimate
from runshape.simulation.estimate.saved import load_estimate

Result = Phases | SampledPhases | Loops | Estimate | PgoBuild | Patch
One = TypeVar("One")

_LOADERS: dict[Kind, Callable[[StrPath], Result]] = {
    Kind.PHASES: load_phases,
    Kind.SAMPLED_PHASES: load_sampled_phases,
    Kind.LOOPS: load_loops,
    Kind.ESTIMATE: load_estimate,
    Kind.PGO: load_pgo,
    Kind.PATCH: load_patch,
}
_ONE_RUN = "A report is about one run. Give one recording or BBV file, its phases, or both."


class Given:
    """Whatever was not given is None."""

    def __init__(self, inputs: Sequence[StrPath | Result], progress: Progress) -> None:
        if not inputs:
            raise RunshapeError(_ONE_RUN)
        opened = [_opened(each, progress) for each in inputs]
        paths = [each for each in opened if isinstance(each, Input)]
        self.samples = [each for each in paths if each.kind is Kind.SAMPLES]
        self.run = _only([each for each in paths if each.kind is not Kind.SAMPLES], _ONE_RUN)
        """A recording or a BBV file."""
        self.phases = _only([each for each in opened if isinstance(each, Phases | SampledPhases)], _ONE_RUN)

        def one(kind: type[One], refusal: str) -> One | None:
            return _only([each for each in opened if isinstance(each, kind)], f"A report shows one {refusal}")

        self.loops = one(Loops, "set of loops. Analyse the sources together.")
        self.estimate = one(Estimate, "estimate. Compare two designs with `runshape estimate --versus`.")
        self.pgo = one(PgoBuild, "result of pgo. Write a page for each.")
        self.patch = one(Patch, "result of parallelize. Write a page for each.")


def _only(found: Sequence[One], refusal: str) -> One | None:
    if len(found) > 1:
        raise RunshapeError(refusal)
    return found[0] if found else None


def _opened(given: StrPath | Result, progress: Progress) -> Result | Input:
    """The Input is of a run or of samples."""
    if isinstance(given, Result):
        return given
    if Path(given, PGO_NAME).is_file():
        given = Path(given, PGO_NAME)
    opened = open_input(given, Kind.RECORDING, Kind.BBV, Kind.SAMPLES, *_LOADERS, progress=progress)
    return _LOADERS[opened.kind](opened) if opened.kind in _LOADERS else opened

"""Writing other tools' files."""

import importlib
from datetime import timedelta
from pathlib import Path

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.exports import formats
from runshape.exports.formats import FORMATS
from runshape.exports.request import Request, SimulatorOptions, opened, opened_points
from runshape.exports.result import Exported
from runshape.inputs import Input
from runshape.phases.result import Phases
from runshape.phases.sources.source import StreamChoice
from runshape.sampled_phases.result import SampledPhases


def export(
    source: StrPath | Phases | SampledPhases,
    output: StrPath,
    *,
    format: str,
    interval: int | timedelta | None = None,
    stream: StreamChoice = None,
    structure: str | None = None,
    binary: StrPath | None = None,
    warmup: int | None = None,
    rep: str | None = None,
    simulator_instructions: int | None = None,
    weights: StrPath | None = None,
    cache_bytes: int | None = None,
    progress: Progress = no_progress,
) -> Exported:
    """Write a recording, a BBV file, samples or phases in another tool's format.

    A format that holds points takes them from phases; from any other source it finds them with the defaults.
    `structure` is as for `find_phases`. Samples go only to `csv` and to the viewers `pprof`, `callgrind` and
    `perfetto`; their `interval` and `binary` are as for `find_sampled_phases`.
    For `gem5`, `champsim` and `pinpoints`: `warmup` is in instructions. By default it is modelled to be
    enough for a last-level cache of `cache_bytes` (the recorded machine's), or without memory detail is one
    interval. `rep` says whether the simulator counts a rep instruction "once" or at "each" iteration; and
    `simulator_instructions`, its count of the whole run, is compared with ours. Those three and `simpoint`
    also take SimPoint's file of points, with that of their `weights` and their `interval`.
    """
    if format not in FORMATS:
        raise RunshapeError(f"There is no format called {format}. Choose from {', '.join(FORMATS)}.")
    writer = importlib.import_module(f"{formats.__name__}.{format}")
    simulator = SimulatorOptions(warmup, rep, simulator_instructions, cache_bytes)
    if simulator != SimulatorOptions() and not hasattr(writer, "REP"):
        raise RunshapeError(
            f"{format} has no warm-up or instruction counts. Use a simulator's format, such as gem5."
        )
    if weights is not None and not hasattr(writer, "TAKES_POINTS"):
        raise RunshapeError(f"{format} needs the run itself, and not only its points. Leave out --weights.")
    given = opened(source, writer.READS, progress) if weights is None else opened_points(source)
    if stream is None and isinstance(given, Input):
        stream = getattr(writer, "STREAM", None)
    request = Request(
        source=given,
        source_path=None if isinstance(source, Phases | SampledPhases) else Path(source),
        output=Path(output),
        interval=interval,
        stream=stream,
        structure=structure,
        binary=binary,
        weights=weights,
        simulator=simulator,
        progress=progress,
    )
    exported: Exported = writer.write(request)
    return exported

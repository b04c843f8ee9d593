"""Writing other tools' files."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import cast

from runshape.base.arguments import whole_number
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.exports.interval_table import write_interval_table
from runshape.io.files import StrPath, write_together
from runshape.phases.api import find_phases
from runshape.phases.result import Phases, Regions
from runshape.phases.saved import holds_json, load_phases, slices_of_time
from runshape.phases.simpoint.point_files import point_files
from runshape.phases.sources.source import IntervalSource, open_source
from runshape.phases.structures.parts import parse_structure
from runshape.phases.structures.vectors import write_vectors
from runshape.runs.samples.reading import holds_samples, keep_samples
from runshape.sampled_phases.result import SampledPhases
from runshape.sampled_phases.saved import saved_sampled_phases, write_slice_table
from runshape.simulation.champsim.scripts import champsim_files
from runshape.simulation.gem5.scripts import gem5_files
from runshape.simulation.pinpoints import pinpoints_files
from runshape.simulation.regions import compare_totals, plan_regions
from runshape.simulation.simulator_files import SimulatorFiles, write_markers


@dataclass(frozen=True)
class Exported:
    files: tuple[str, ...]
    interval_length: int | None
    """In instructions. None for samples, which are cut by time."""
    warnings: tuple[str, ...]
    warmup: int | None = None
    """Only for a simulator, like `comparison`."""
    command: str | None = None
    """How to give the files to the simulator or viewer."""
    comparison: str | None = None
    """Of its instruction total with ours."""
    contents: str | None = None
    """In words, where that is not intervals of instructions."""


@dataclass(frozen=True)
class _Request:
    """The arguments of `export`. A format takes from it either vectors or phases."""

    source: StrPath | Phases
    output: Path
    interval: int | None
    stream: int | None
    structure: str | None
    warmup: int | None
    rep: str | None
    simulator_instructions: int | None
    progress: Progress

    def opened(self) -> IntervalSource:
        if isinstance(self.source, Phases) or holds_json(self.source):
            raise RunshapeError(f"Saved phases hold no vectors. Export their source, {self.phases().source}.")
        return open_source(self.source, stream=self.stream, interval=self.interval, progress=self.progress)

    def phases(self) -> Phases:
        if not isinstance(self.source, Phases) and not holds_json(self.source):
            return find_phases(
                self.source,
                structure=self.structure,
                interval=self.interval,
                stream=self.stream,
                progress=self.progress,
            )
        if (self.interval, self.stream, self.structure) != (None,) * 3:
            raise RunshapeError(
                "Saved phases have their interval, stream and structure already. "
                "Give these to `runshape phases`."
            )
        return self.source if isinstance(self.source, Phases) else load_phases(self.source)


def export(
    source: StrPath | Phases | SampledPhases,
    output: StrPath,
    *,
    format: str,
    interval: int | timedelta | None = None,
    stream: int | None = None,
    structure: str | None = None,
    binary: StrPath | None = None,
    warmup: int | None = None,
    rep: str | None = None,
    simulator_instructions: int | None = None,
    progress: Progress = no_progress,
) -> Exported:
    """Write a recording, a BBV file, samples or phases in another tool's format.

    A format that holds points takes them from phases; from any other source it finds them with the defaults.
    `structure` is as for `find_phases`. Samples go only to `csv` and to the viewers `pprof`, `callgrind` and
    `perfetto`; their `interval` and `binary` are as for `find_sampled_phases`.
    For `gem5`, `champsim` and `pinpoints`: `warmup` is in instructions (one interval); `rep` says whether the
    simulator counts a rep instruction "once" or at "each" iteration; and `simulator_instructions`, its count
    of the whole run, is compared with ours.
    """
    if format not in _FORMATS:
        raise RunshapeError(f"There is no format called {format}. Choose from {', '.join(_FORMATS)}.")
    if format not in _SIMULATORS and (warmup, rep, simulator_instructions) != (None,) * 3:
        raise RunshapeError(f"{format} has no warm-up or instruction counts. Use {', '.join(_SIMULATORS)}.")
    saved = None if isinstance(source, Phases | SampledPhases) else saved_sampled_phases(source)
    if (
        isinstance(source, SampledPhases)
        or saved
        or (not isinstance(source, Phases) and holds_samples(source))
    ):
        if structure not in (None, "blocks"):
            raise RunshapeError("Samples have only the structure blocks. For others, record the program.")
        given = cast(StrPath | SampledPhases, source)
        return _of_samples(given, saved, Path(output), format, interval, stream, binary, progress)
    if binary:
        raise RunshapeError("--binary goes with samples. A recording has its names already.")
    length = None if interval is None else whole_number("interval", cast(int, interval))
    request = _Request(
        source, Path(output), length, stream, structure, warmup, rep, simulator_instructions, progress
    )
    return _FORMATS[format](request)


def _of_samples(
    source: StrPath | SampledPhases,
    saved: SampledPhases | None,
    output: Path,
    format: str,
    interval: int | timedelta | None,
    stream: int | None,
    binary: StrPath | None,
    progress: Progress,
) -> Exported:
    keep_samples(output)
    path, phases = (None, source) if isinstance(source, SampledPhases) else (source, saved)
    if format != "csv" and format not in _VIEWERS:
        raise slices_of_time(str(path or cast(SampledPhases, source).source))
    if phases and (interval, stream) != (None, None):
        raise RunshapeError(
            "Saved phases have their interval and stream already. Give these to `runshape phases`."
        )
    from runshape.exports.viewers import opening as viewers
    from runshape.sampled_phases.api import SampledRun

    time = cast(timedelta | None, interval)  # A count is refused, with advice that needs the samples.
    if format == "csv":
        phases = phases or SampledRun(cast(StrPath, path), stream, binary, progress).phases(time)
        write_slice_table(phases, output)
        return Exported((str(output),), None, phases.warnings, contents="slices of time")
    if phases:
        view = viewers.saved_sampled_view(phases, path, binary, progress)
    else:
        view = viewers.sampled_view(SampledRun(cast(StrPath, path), stream, binary, progress), time, format)
    done = viewers.write_view(view, format, output)
    return Exported((str(output),), None, done.warnings, command=done.command, contents=done.contents)


def _viewer(format: str, request: _Request) -> Exported:
    from runshape.exports.viewers import opening as viewers

    phases, path = request.phases(), None if isinstance(request.source, Phases) else request.source
    view = viewers.recorded_view(phases, path, request.stream is not None, request.progress)
    done = viewers.write_view(view, format, request.output)
    files = (str(request.output),)
    return Exported(
        files, phases.interval_length, done.warnings, command=done.command, contents=done.contents
    )


def _bbv(request: _Request) -> Exported:
    opened = request.opened()
    files = write_vectors(opened, parse_structure(request.structure or "blocks"), request.output)
    return Exported(tuple(map(str, files)), opened.interval_length, opened.warnings)


def _csv(request: _Request) -> Exported:
    phases = request.phases()
    is_saved = isinstance(request.source, Phases) or holds_json(request.source)
    needs_source = not is_saved and (request.structure or phases.stream is not None)
    parts = parse_structure(request.structure) if request.structure else ()
    write_interval_table(request.output, phases, request.opened() if needs_source else None, parts)
    return Exported((str(request.output),), phases.interval_length, phases.warnings)


def _simpoint(request: _Request) -> Exported:
    phases = request.phases()
    texts = point_files(phases.points, request.output)
    write_together(texts.items())
    warnings = phases.warnings
    if phases.skipped_instructions:
        warnings += (
            "These interval numbers count from the region of interest: "
            f"the simulator must first skip {phases.skipped_instructions:,} instructions.",
        )
    return Exported(tuple(map(str, texts)), phases.interval_length, warnings)


def _simulator(lay_out: Callable[[Regions, Path], SimulatorFiles], rep: str, request: _Request) -> Exported:
    if request.rep not in (None, "once", "each"):
        raise RunshapeError(f"rep must be once or each, not {request.rep!r}.")
    phases, each_rep = request.phases(), (request.rep or rep) == "each"
    if request.rep and phases.repeats is None:
        raise RunshapeError(f"{phases.source} keeps its producer's counts. --rep is only for a recording.")
    warmup = (
        phases.interval_length if request.warmup is None else whole_number("warmup", request.warmup, least=0)
    )
    places = [Path(phases.source)]
    if not isinstance(request.source, Phases):
        places.append(Path(request.source).parent / places[0].name)
    plan, warnings = plan_regions(phases, warmup, each_rep, places, request.progress)
    comparison = None
    if request.simulator_instructions is not None:
        theirs = whole_number("simulator_instructions", request.simulator_instructions)
        comparison, matters = compare_totals(phases, each_rep, theirs)
        warnings += (comparison,) * matters

    files = lay_out(plan, request.output)
    write_together(files.texts.items())
    paths = list(files.texts)
    if any(point.start_marker for point in phases.points) and paths[0].is_file():
        write_markers(plan, files.markers_path)
        paths.append(files.markers_path)
    warnings = phases.warnings + warnings + files.warnings
    return Exported(
        tuple(map(str, paths)), phases.interval_length, warnings, warmup, files.command, comparison
    )


_SIMULATORS: dict[str, Callable[[_Request], Exported]] = {
    "gem5": partial(_simulator, gem5_files, "once"),
    "champsim": partial(_simulator, champsim_files, "each"),
    "pinpoints": partial(_simulator, pinpoints_files, "each"),
}
_VIEWERS = ("pprof", "callgrind", "perfetto")
_FORMATS: dict[str, Callable[[_Request], Exported]] = {
    "bbv": _bbv,
    "csv": _csv,
    "simpoint": _simpoint,
    **_SIMULATORS,
    **{name: partial(_viewer, name) for name in _VIEWERS},
}
"""cli/verbs/export.py lists the same names, since it cannot import this module for --help."""

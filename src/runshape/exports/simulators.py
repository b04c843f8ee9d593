"""What the exports for simulators share."""

from collections.abc import Callable
from pathlib import Path

from runshape.base.arguments import whole_number
from runshape.base.errors import RunshapeError
from runshape.base.wording import count_text, percent_text
from runshape.exports.request import Request
from runshape.exports.result import Exported, ExportedWarmups
from runshape.inputs import Kind
from runshape.io.files import write_together
from runshape.phases.result import Phases
from runshape.runs.recording.folder import Stream
from runshape.simulation.published import PublishedPoints
from runshape.simulation.regions import (
    Regions,
    compare_totals,
    plan_regions,
    simulated_instructions,
    stream_in,
)
from runshape.simulation.simulator_files import SimulatorFiles, write_markers
from runshape.simulation.warming.choice import Warmups, modelled_warmups, unmodelled_warmups
from runshape.simulation.warming.need import SMALLEST_CACHE_BYTES


def write_regions(
    request: Request, lay_out: Callable[[Regions, Path], SimulatorFiles], usual_rep: str, *, one_warmup: bool
) -> Exported:
    """`one_warmup` says that the format has the same for all points."""
    rep, their_instructions = request.simulator.rep, request.simulator.instructions
    if rep not in (None, "once", "each"):
        raise RunshapeError(f"rep must be once or each, not {rep!r}.")
    phases, each_rep = request.points(), (rep or usual_rep) == "each"
    if isinstance(phases, Phases) and phases.processes:
        raise RunshapeError(
            "Slices of the whole program have markers, and this format counts one thread's instructions. "
            "Use --format looppoint."
        )
    if rep and phases.repeats is None:
        raise RunshapeError(f"{phases.source} keeps its producer's counts. --rep is only for a recording.")
    stream, warmups = _stream_and_warmups(request, phases)
    plan, warnings = plan_regions(phases, warmups, each_rep, stream, request.progress)
    simulated, notes = simulated_instructions(plan, one_warmup=one_warmup), [warmups.note]
    if isinstance(phases, Phases) and plan.is_modelled:
        notes.append(_cost(plan, phases, simulated, each_rep))
        if simulated > _whole_run(phases, each_rep):
            notes[-1] += " Simulate the whole run, or use `runshape cut`, whose replay is far shorter."
            warnings += (notes[-1],)
    comparison = None
    if their_instructions is not None:
        if not isinstance(phases, Phases):
            raise RunshapeError(
                "SimPoint's files do not have the run's total. Leave out --simulator-instructions."
            )
        theirs = whole_number("simulator_instructions", their_instructions)
        comparison, matters = compare_totals(phases, each_rep, theirs)
        if matters:
            warnings += (comparison,)
    files = lay_out(plan, request.output)
    request.check_outputs(*files.texts, files.markers_path, makes=Kind.SOURCE)  # Some are scripts.
    write_together(files.texts.items())
    paths = list(files.texts)
    if any(point.start_marker for point in phases.points) and paths[0].is_file():
        write_markers(plan, files.markers_path)
        paths.append(files.markers_path)
    lengths = tuple(region.warmup for region in plan.regions)
    return Exported(
        files=tuple(map(str, paths)),
        interval_length=phases.interval_length,
        warnings=phases.warnings + warmups.warnings + warnings + files.warnings,
        warmup=plan.warmup,
        command=files.command,
        comparison=comparison,
        warmups=ExportedWarmups(warmups.basis, warmups.cache_bytes, lengths, simulated, tuple(notes)),
    )


def _stream_and_warmups(request: Request, phases: Phases | PublishedPoints) -> tuple[Stream | None, Warmups]:
    asked, cache_bytes = request.simulator.warmup, request.simulator.cache_bytes
    asked = None if asked is None else whole_number("warmup", asked, least=0)
    if cache_bytes is not None:
        cache_bytes = whole_number("The cache's size in bytes", cache_bytes, least=SMALLEST_CACHE_BYTES)
    stream = None
    if isinstance(phases, Phases) and phases.repeats is not None and (run := request.find_run(phases)):
        stream = stream_in(run, phases)
        if stream and (machine := run.recording.info.machine):
            return stream, modelled_warmups(
                phases, stream, machine, asked=asked, cache_bytes=cache_bytes, progress=request.progress
            )
    intervals = [point.interval for point in phases.points]
    length = phases.interval_length if asked is None else asked
    return stream, unmodelled_warmups(intervals, length, asked is not None, cache_bytes)


def _cost(plan: Regions, phases: Phases, simulated: int, each_rep: bool) -> str:
    share = simulated / _whole_run(phases, each_rep)
    of_run = f"{share:.3g} times the run" if share > 1 else f"{percent_text(share)} of the run"
    text = f"With their warm-ups the points take {count_text(simulated)} instructions, {of_run}"
    own = simulated_instructions(plan, one_warmup=False)
    if count_text(own) == count_text(simulated):
        return f"{text}."
    return f"{text}, as all get the longest. Their own would take {count_text(own)}."


def _whole_run(phases: Phases, each_rep: bool) -> int:
    return phases.skipped_instructions + phases.instructions + ((phases.repeats or 0) if each_rep else 0)

"""What the exports for simulators share."""

from collections.abc import Callable
from pathlib import Path

from runshape.base.arguments import whole_number
from runshape.base.errors import RunshapeError
from runshape.exports.request import Request
from runshape.exports.result import Exported
from runshape.inputs import Kind
from runshape.io.files import write_together
from runshape.phases.result import Phases
from runshape.simulation.regions import Regions, compare_totals, plan_regions
from runshape.simulation.simulator_files import SimulatorFiles, write_markers


def write_regions(
    request: Request, lay_out: Callable[[Regions, Path], SimulatorFiles], usual_rep: str
) -> Exported:
    warmup, rep, their_instructions = request.simulator
    if rep not in (None, "once", "each"):
        raise RunshapeError(f"rep must be once or each, not {rep!r}.")
    phases, each_rep = request.points(), (rep or usual_rep) == "each"
    if rep and phases.repeats is None:
        raise RunshapeError(f"{phases.source} keeps its producer's counts. --rep is only for a recording.")
    warmup = phases.interval_length if warmup is None else whole_number("warmup", warmup, least=0)
    run = request.find_run(phases) if isinstance(phases, Phases) else None
    plan, warnings = plan_regions(phases, warmup, each_rep, run, request.progress)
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
    warnings = phases.warnings + warnings + files.warnings
    return Exported(
        tuple(map(str, paths)), phases.interval_length, warnings, warmup, files.command, comparison
    )

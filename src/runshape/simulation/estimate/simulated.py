"""One design's results from a folder that `runshape simulate` wrote, which pairs them with their regions."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median

from runshape.base.errors import RunshapeError
from runshape.io.table import Table
from runshape.io.table_columns import ColumnKind
from runshape.phases.metrics_table import intervals_text
from runshape.simulation.estimate.command_output import joined, result_in
from runshape.simulation.estimate.figures import SECONDS
from runshape.simulation.estimate.points import Points
from runshape.simulation.estimate.reading import Results, from_tables
from runshape.simulation.point_result import Result
from runshape.simulation.running.result import NATIVE, RegionResult, Simulation
from runshape.simulation.running.saved import results_of


def read_simulation(simulation: Simulation, points: Points, stats: Sequence[str]) -> Results:
    if points.regions is None:
        raise RunshapeError(
            f"{simulation.folder} holds results of regions. Give their folder first, as in "
            f"`runshape estimate {simulation.source} {simulation.folder}`."
        )
    _require_finished(simulation)
    finished = results_of(points.regions, simulation)
    if simulation.simulator.kind == NATIVE:
        return _timed(simulation, finished)
    outputs = {
        each.interval: result_in(Path(simulation.folder, each.runs[0].folder), each.runs[0].files, stats)
        for each in finished
    }
    files = {number: each for number, each in outputs.items() if isinstance(each, Result)}
    tables = {number: each for number, each in outputs.items() if isinstance(each, Table)}
    if files and tables:
        raise RunshapeError(
            f"{files[min(files)].where} is a simulator's output, and {tables[min(tables)].name} is not. "
            "Simulate that region again."
        )
    if files:
        return Results(files)
    lengths = {each.interval: each.length for each in finished}
    return from_tables([joined(tables, lengths, f"The regions' rows in {simulation.folder}")], points, [])


def _require_finished(simulation: Simulation) -> None:
    failed = [each.interval for each in simulation.failed]
    pending = [each.interval for each in simulation.results if each.status == "pending"]
    problems = [f"{intervals_text(failed)} failed"] if failed else []
    problems += [f"{intervals_text(pending)} did not finish"] if pending else []
    if problems:
        raise RunshapeError(
            f"{simulation.folder}: {' and '.join(problems)}. "
            "Run `runshape simulate` again, which keeps what is finished."
        )


def _timed(simulation: Simulation, finished: Sequence[RegionResult]) -> Results:
    """A counter is used if every run has it. The instructions are the recorded ones, which are exact."""
    runs = [run for each in finished for run in each.runs]
    counters = [name for name in runs[0].figures if all(name in run.figures for run in runs)]
    names = {name: name for name in counters if name not in ("instructions", "cycles", "nanoseconds")}
    kinds = dict.fromkeys(names, ColumnKind.COUNT) | {SECONDS: ColumnKind.TIME}
    if all(run.figures.get("cycles") for run in runs):
        names["cpi"], kinds["cpi"] = "cycles", ColumnKind.RATE
    results = {}
    for each in finished:
        repeats = {name: [run.figures[own] / each.length for run in each.runs] for name, own in names.items()}
        repeats[SECONDS] = [run.figures["nanoseconds"] / 1e9 / each.length for run in each.runs]
        results[each.interval] = Result(
            where=f"{simulation.folder}, interval {each.interval}",
            instructions=each.length,
            rates={name: median(values) for name, values in repeats.items()},
            kinds=kinds,
            timings={name: repeats[name] for name in repeats.keys() & {SECONDS, "cpi"}},
        )
    processors = sorted({run.processor for run in runs})
    mixed = f"{simulation.folder} mixes timings from {' and '.join(processors)}. Time all on one kind."
    return Results(results, warnings=(mixed,) if processors[1:] else ())

"""Combining the points' simulated results into figures for the whole run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from runshape.base.arguments import StrPath, path_list
from runshape.base.errors import RunshapeError
from runshape.inputs import RESULTS_NAME, Input, Kind, open_input
from runshape.outputs import check_outputs
from runshape.phases.result import Phases
from runshape.simulation.cutting.result import Regions
from runshape.simulation.estimate.by_phase import phase_estimates
from runshape.simulation.estimate.checks import Checked, check_results
from runshape.simulation.estimate.estimator import Estimator
from runshape.simulation.estimate.figures import (
    SECONDS,
    WHOLE_RUN,
    Design,
    ratios_of,
    require_matches,
    speedup,
    whole_run,
)
from runshape.simulation.estimate.point_table import write_point_table
from runshape.simulation.estimate.points import Points, open_points
from runshape.simulation.estimate.reading import Results, read_results
from runshape.simulation.estimate.result import Estimate, Figure, Simulated
from runshape.simulation.estimate.run_time import with_noise, with_run_time
from runshape.simulation.estimate.settings import Settings
from runshape.simulation.estimate.simulated import read_simulation
from runshape.simulation.estimate.warmth import check_warmth
from runshape.simulation.repeats import unrepresented_repeats
from runshape.simulation.running.result import Simulation
from runshape.simulation.running.saved import load_results

Paths = StrPath | Sequence[StrPath]


def estimate(
    points: StrPath | Phases | Regions,
    results: Paths | Simulation,
    *,
    weights: StrPath | None = None,
    versus: Paths | Simulation | None = None,
    ratios: Mapping[str, tuple[str, str]] | None = None,
    stats: Sequence[str] = (),
    precision: float = 0.01,
    interval: int | None = None,
    any_length: bool = False,
    clock: float | None = None,
    instructions: int | None = None,
    cache_bytes: int | None = None,
    table: StrPath | None = None,
) -> Estimate:
    """Estimate a whole run's CPI, IPC, time, counts and ratios from the simulation of its points.

    `points` are the regions that `cut` wrote, phases, or SimPoint's file of points with that of their
    `weights` and, for totals, the run's `instructions`. `results` is what `simulate` wrote, a table, or
    gem5's or ChampSim's output for each point, by start; `versus` is the same for a second design. `ratios`
    gives each new name its two counts, and `stats` are patterns of further gem5 counts. `precision` is the
    wanted half-width of the bounds, as a share. A region that is not whole, or whose length is far from its
    interval's or from `interval`, is an error, or with `any_length` a warning. A `clock`, in hertz, turns
    cycles into `seconds`. `cache_bytes` is the simulated last-level cache, for the check of the warm-up.
    `table` is a CSV file to write each point's CPI into, which `find_phases` takes as its `metrics`.
    """
    settings = Settings(ratios or {}, stats, precision, any_length, clock, cache_bytes)
    chosen = open_points(points, weights, interval, instructions)
    wanted = [*stats, *(name for pair in settings.ratios.values() for name in pair)]
    given = [results] if versus is None else [results, versus]
    paths = [path for each in (points, weights, *given) for path in _paths_in(each)]
    check_outputs([table], paths)
    return combine(chosen, [open_results(each, chosen, wanted) for each in given], settings, table)


def _paths_in(given: Paths | Phases | Regions | Simulation | None) -> Sequence[StrPath]:
    return () if given is None or isinstance(given, Phases | Regions | Simulation) else path_list(given)


def open_results(given: Paths | Simulation, points: Points, stats: Sequence[str]) -> Results:
    if isinstance(given, Simulation):
        return replace(read_simulation(given, points, stats), folder=given.folder)
    paths = path_list(given)
    listed = [path for path in paths if _is_simulation(Path(path))]
    if listed and paths[1:]:
        raise RunshapeError(
            f"{listed[0]} holds one design's results, so give it alone. For a second, use --versus."
        )
    if listed:
        return open_results(load_results(listed[0]), points, stats)
    return read_results(paths, points, stats)


def _is_simulation(path: Path) -> bool:
    """A pipe can be read only once, and has no runs beside it, so this looks into none."""
    if path.is_file() and (given := Input(path)).kind is Kind.OTHER_JSON and b'"simulator"' in given.head:
        return open_input(given, Kind.RESULTS, Kind.SIMULATED).kind is Kind.RESULTS
    return (path / RESULTS_NAME).is_file() and not (path / "stats.txt").exists()


def combine(
    points: Points, found: Sequence[Results], settings: Settings, table: StrPath | None = None
) -> Estimate:
    """Check and weight the results of one design or two, which are paired with their points already."""
    phases, warnings = points.phases, list(points.warnings)
    estimator = Estimator(
        np.array(list(points.weights.values())),
        phases.sample if phases else None,
        sum(map(bool, phases.lengths)) if phases else None,
        settings.precision,
    )
    checks = [check_results(each.by_interval, points, settings.any_length) for each in found]
    designs, figures = [], []
    subjects = ["The results"] if len(found) == 1 else ["The first results", "The results after --versus"]
    for results, checked, subject in zip(found, checks, subjects, strict=True):
        stretches = np.array([checked.stretches[number] for number in points.weights], np.float64)
        design = Design([results.by_interval[number] for number in points.weights], stretches)
        own, remarks = _figures_of(design, estimator, points, settings)
        designs.append(design)
        figures.append(own)
        warnings += [*results.warnings, *checked.warnings, *remarks]
        warnings += check_warmth(design, points, settings.cache_bytes, subject)
        if phases and (checked.counts_repeats or (points.regions and points.regions.format == "champsim")):
            warnings += unrepresented_repeats(phases)
    if len(designs) > 1:
        figures[0]["speedup"] = with_noise(speedup(estimator, *designs), *figures)
    if table is not None:
        write_point_table(table, list(points.weights), designs)
    return Estimate(
        metrics=figures[0],
        versus=figures[1] if len(designs) > 1 else None,
        points=len(points.weights),
        instructions=points.instructions,
        precision=settings.precision,
        warnings=tuple(dict.fromkeys(warnings)),
        columns=tuple(dict.fromkeys(column for each in found for column in each.columns)),
        regions=_simulated(points, found, checks),
        is_stretch=points.is_stretch,
        source=phases.source if phases else None,
        phases=phase_estimates(points, designs),
        _names=tuple(each.folder for each in found),
    )


def _figures_of(
    design: Design, estimator: Estimator, points: Points, settings: Settings
) -> tuple[dict[str, Figure], list[str]]:
    """With warnings."""
    require_matches(design, settings.stats)
    figures = whole_run(estimator, design, points.instructions, ratios_of(design, settings.ratios))
    figures, warnings = with_run_time(figures, estimator, design, points.instructions, settings.clock)
    if undefined := [name for name in settings.ratios if name not in figures]:
        warnings.append(f"There is no {', '.join(undefined)}: the divisor is zero at every point.")
    if points.is_stretch:
        for name, figure in figures.items():
            figures[name] = replace(figure, unit=figure.unit.replace(WHOLE_RUN, "in the stretch"))
    return figures, warnings


def _simulated(points: Points, found: Sequence[Results], checks: Sequence[Checked]) -> Simulated | None:
    results = [result for each in found for result in each.by_interval.values()]
    lengths = [round(length) for checked in checks for length in checked.lengths.values()]
    warmups = [
        round(each.origin.warmup) for each in results if each.origin and each.origin.warmup is not None
    ]
    if not lengths:
        return None
    return Simulated(
        lengths=(min(lengths), max(lengths)),
        warmups=(min(warmups), max(warmups)) if warmups else None,
        interval_is_known=all(points.lengths.values()),
        cores=max(len(each.cores) for each in results) or None,
        counts_repeats=any(checked.counts_repeats for checked in checks),
        timings=min((len(each.timings[SECONDS]) for each in results if each.timings), default=None),
    )

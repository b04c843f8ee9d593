"""Combining the points' simulated results into figures for the whole run."""

from collections.abc import Mapping, Sequence

import numpy as np

from runshape.base.arguments import StrPath, path_list, whole_number
from runshape.base.errors import RunshapeError
from runshape.phases.result import Phases
from runshape.simulation.estimate.checks import Checked, check_results
from runshape.simulation.estimate.estimator import Estimator
from runshape.simulation.estimate.figures import Design, ratios_of, require_matches, speedup, whole_run
from runshape.simulation.estimate.points import Points, open_points
from runshape.simulation.estimate.reading import Results, read_results
from runshape.simulation.estimate.result import Estimate, Simulated
from runshape.simulation.repeats import unrepresented_repeats

Paths = StrPath | Sequence[StrPath]


def estimate(
    points: StrPath | Phases,
    results: Paths,
    *,
    weights: StrPath | None = None,
    versus: Paths | None = None,
    ratios: Mapping[str, tuple[str, str]] | None = None,
    stats: Sequence[str] = (),
    precision: float = 0.01,
    interval: int | None = None,
    any_length: bool = False,
) -> Estimate:
    """Estimate a whole run's CPI, IPC, counts and ratios from the simulation of its points.

    `points` are phases, or SimPoint's file of points with that of their `weights`. `results` is a table, or
    gem5's or ChampSim's output for each point, by start; `versus` is the same for a second design. `ratios`
    gives each new name its two counts, and `stats` are patterns of further gem5 counts. `precision` is the
    wanted half-width of the bounds, as a share. A region that is not whole, or whose length is far from its
    interval's or from `interval`, is an error, or with `any_length` a warning.
    """
    if not 1e-9 <= precision < 1:
        raise RunshapeError(
            f"The precision must be a share between 0 and 1, such as 0.01, not {precision!r}."
        )
    interval = None if interval is None else whole_number("interval", interval)
    chosen = open_points(points, weights, interval)
    wanted = [*stats, *(name for pair in (ratios or {}).values() for name in pair)]
    given = [results] if versus is None else [results, versus]
    found = [read_results(path_list(paths), chosen, wanted) for paths in given]
    return combine(
        chosen, found, ratios=ratios or {}, stats=stats, precision=precision, any_length=any_length
    )


def combine(
    points: Points,
    found: Sequence[Results],
    *,
    ratios: Mapping[str, tuple[str, str]],
    stats: Sequence[str],
    precision: float,
    any_length: bool,
) -> Estimate:
    """Check and weight the results of one design or two, which are paired with their points already."""
    phases, warnings = points.phases, list(points.warnings)
    estimator = Estimator(
        np.array(list(points.weights.values())),
        phases.sample if phases else None,
        sum(map(bool, phases.lengths)) if phases else None,
        precision,
    )
    instructions = phases.instructions if phases else None
    checks = [check_results(each.by_interval, points, any_length) for each in found]
    designs, figures = [], []
    for results, checked in zip(found, checks, strict=True):
        warnings += [*results.warnings, *checked.warnings]
        stretches = np.array([checked.stretches[number] for number in points.weights], np.float64)
        design = Design([results.by_interval[number] for number in points.weights], stretches)
        require_matches(design, stats)
        designs.append(design)
        figures.append(whole_run(estimator, design, instructions, ratios_of(design, ratios)))
        if undefined := [name for name in ratios if name not in figures[-1]]:
            warnings.append(f"There is no {', '.join(undefined)}: the divisor is zero at every point.")
        if phases and checked.counts_repeats:
            warnings += unrepresented_repeats(phases)
    if len(designs) > 1:
        figures[0]["speedup"] = speedup(estimator, *designs)
    return Estimate(
        metrics=figures[0],
        versus=figures[1] if len(designs) > 1 else None,
        points=len(points.weights),
        instructions=instructions,
        precision=precision,
        warnings=tuple(dict.fromkeys(warnings)),
        columns=tuple(dict.fromkeys(column for each in found for column in each.columns)),
        regions=_simulated(points, found, checks),
    )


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
    )

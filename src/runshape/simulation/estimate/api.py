"""Combining the points' simulated results into figures for the whole run."""

import os
import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from runshape.base.arguments import StrPath, path_list, whole_number
from runshape.base.errors import RunshapeError
from runshape.base.wording import percent_text, shortened
from runshape.inputs import Kind, open_input, wrong_input
from runshape.io.compression import input_name
from runshape.io.table import column_name
from runshape.phases.metrics_table import LENGTH_TOLERANCE
from runshape.phases.result import Phases
from runshape.phases.saved import load_phases
from runshape.phases.simpoint.point_files import read_points
from runshape.simulation.estimate.estimator import Estimator, rates_of, whole_run
from runshape.simulation.estimate.pairing import read_results
from runshape.simulation.estimate.result import Estimate
from runshape.simulation.gem5.stats import TICKS
from runshape.simulation.point_result import Result

Paths = StrPath | Sequence[StrPath]

_WEIGHT_TOLERANCE = 0.005
_WIDEST_UNEVEN_RATIO = 4


@dataclass(frozen=True)
class _Points:
    weights: Mapping[int, float]
    """By interval."""
    lengths: Mapping[int, tuple[int, ...]]
    """What a result's instructions may be, likeliest first; empty if that is not known."""
    phases: Phases | None = None
    warnings: tuple[str, ...] = ()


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
    wanted half-width of the bounds, as a share. A region whose length is far from its interval's, or from
    `interval`, is an error, or with `any_length` a warning.
    """
    if not 1e-9 <= precision < 1:
        raise RunshapeError(
            f"The precision must be a share between 0 and 1, such as 0.01, not {precision!r}."
        )
    interval = None if interval is None else whole_number("interval", interval)
    chosen = _from_phases(points, interval) if weights is None else _from_simpoint(points, weights, interval)
    phases, warnings = chosen.phases, list(chosen.warnings)
    estimator = Estimator(
        np.array(list(chosen.weights.values())),
        phases.sample if phases else None,
        sum(map(bool, phases.lengths)) if phases else None,
        precision,
    )
    instructions = phases.instructions if phases else None
    wanted = [*stats, *(name for pair in (ratios or {}).values() for name in pair)]
    designs, figures = [], []
    for paths in [results] if versus is None else [results, versus]:
        designs.append(_read(paths, chosen, wanted, any_length, warnings))
        names = _names(designs[-1], stats)
        figures.append(whole_run(estimator, designs[-1], instructions, _ratios(names, ratios or {})))
        if undefined := [name for name in ratios or {} if name not in figures[-1]]:
            warnings.append(f"There is no {', '.join(undefined)}: the divisor is zero at every point.")
    if versus is not None:
        clock = next(
            (name for name in (TICKS, "cpi") if all(name in each[0].rates for each in designs)), None
        )
        unit = "by simulated time" if clock == TICKS else "by cycles"
        speedup = clock and estimator.ratio(rates_of(designs[0], clock), rates_of(designs[1], clock), unit)
        if not speedup:
            raise RunshapeError("A speed-up needs cycles, cpi or ipc for both designs. Add such a column.")
        figures[0]["speedup"] = speedup
    second = figures[1] if versus is not None else None
    return Estimate(figures[0], second, len(chosen.weights), instructions, precision, tuple(warnings))


def _from_phases(source: StrPath | Phases, interval: int | None) -> _Points:
    if isinstance(source, str | os.PathLike):
        given = open_input(source, Kind.PHASES, Kind.POINTS)
        if given.kind is Kind.POINTS:
            raise RunshapeError(f"{source} is not saved phases. For SimPoint's points, add --weights FILE.")
        source = load_phases(given)
    if not isinstance(phases := source, Phases):
        raise wrong_input(phases.source, Kind.SAMPLED_PHASES, Kind.PHASES)
    lengths: dict[int, tuple[int, ...]] = {
        each.interval: (interval,) if interval else (each.length, each.length + each.repeats)
        for each in phases.points
    }
    # gem5 gives the run's short tail a whole interval, if the program goes on.
    if not interval and phases.intervals - 1 in lengths:
        lengths[phases.intervals - 1] += (phases.interval_length,)
    return _Points({each.interval: each.weight for each in phases.points}, lengths, phases, phases.warnings)


def _from_simpoint(points: StrPath | Phases, weights: StrPath, interval: int | None) -> _Points:
    if (
        isinstance(points, Phases)
        or (given := open_input(points, Kind.POINTS, Kind.PHASES)).kind is Kind.PHASES
    ):
        name = points.source if isinstance(points, Phases) else given.name
        raise RunshapeError(f"{name}: saved phases have their weights already. Leave out --weights.")
    found = read_points(given, open_input(weights, Kind.POINTS))
    total = sum(found.values())
    summed = f"The weights in {input_name(weights)} add up to {total:.4g}"
    if not 0 < total < 1 + _WEIGHT_TOLERANCE:
        raise RunshapeError(f"{summed}, not 1. Is it the right file?")
    partial = f"{summed}. They were rescaled, so the figures stand for {percent_text(total)} of the run."
    return _Points(
        {number: weight / total for number, weight in found.items()},
        dict.fromkeys(found, (interval,) if interval else ()),
        warnings=(partial,) if total < 1 - _WEIGHT_TOLERANCE else (),
    )


def _read(
    paths: Paths, points: _Points, stats: Sequence[str], any_length: bool, warnings: list[str]
) -> list[Result]:
    lengths = {number: next(iter(own), None) for number, own in points.lengths.items()}
    results, from_tables, notes = read_results(path_list(paths), lengths, stats)
    warnings += notes
    ran = {number: each.instructions for number, each in results.items() if each.instructions}
    usual = statistics.median(ran.values()) if ran else 0
    for number, length in ran.items():
        expected = points.lengths[number] or (usual,)
        if any(abs(length - each) <= LENGTH_TOLERANCE * each for each in expected):
            continue
        whose = "the expected" if points.lengths[number] else "the points' median of"
        problem = (
            f"{results[number].where}: the region of interval {number} has a length of {length:,.0f} "
            f"instructions, far from {whose} {expected[0]:,.0f}."
        )
        # SimPoint's files do not say whether the intervals were of one length, and a table's may not be.
        may_vary = from_tables and not points.lengths[number]
        if not (any_length or (may_vary and max(length / usual, usual / length) < _WIDEST_UNEVEN_RATIO)):
            raise RunshapeError(f"{problem} Simulate it again, or accept it with --any-length.")
        warnings.append(problem)
    return [results[number] for number in points.weights]


def _names(results: Sequence[Result], stats: Sequence[str]) -> list[str]:
    names = list(dict.fromkeys(name for each in results for name in each.rates))
    for pattern in stats:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise RunshapeError(f"No count in the results matches {pattern}. Copy its name from stats.txt.")
    return names


def _ratios(names: Sequence[str], asked: Mapping[str, tuple[str, str]]) -> dict[str, Sequence[str]]:
    """Each cache's miss rate, and what was asked for."""
    ratios: dict[str, Sequence[str]] = {}
    for name in names:
        if (found := re.fullmatch(r"(.*)([mM])isses(.*)", name)) is None:
            continue
        accesses = f"{found[1]}{'a' if found[2] == 'm' else 'A'}ccesses{found[3]}"
        if accesses in names:
            ratios[f"{found[1]}{'miss_rate' if found[2] == 'm' else 'MissRate'}{found[3]}"] = name, accesses
    known = {name: name for name in (*names, "instructions")} | ({"cycles": "cpi"} if "cpi" in names else {})
    for name, pair in asked.items():
        found_pair = [known.get(each) or known.get(column_name(each), "") for each in pair]
        if "" in found_pair:
            listed = shortened(", ".join(known), 300)
            raise RunshapeError(f"The results have no {pair[found_pair.index('')]}. They have: {listed}.")
        ratios[name] = found_pair
    return ratios

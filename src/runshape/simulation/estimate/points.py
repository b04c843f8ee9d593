"""The points whose results are to be combined: from phases, or from SimPoint's two files."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.inputs import Kind, open_input, wrong_input
from runshape.phases.result import Phases, Point
from runshape.phases.saved import load_phases
from runshape.simulation.published import read_weights


@dataclass(frozen=True)
class Points:
    weights: Mapping[int, float]
    """By interval. They sum to 1."""
    lengths: Mapping[int, tuple[int, ...]]
    """What a result's instructions may be, likeliest first; empty if that is not known."""
    recorded: Mapping[int, Point] = field(default_factory=dict)
    """Only from phases."""
    phases: Phases | None = None
    warnings: tuple[str, ...] = ()


def open_points(points: StrPath | Phases, weights: StrPath | None, interval: int | None) -> Points:
    """`interval` is the instructions that every region should have."""
    return _from_phases(points, interval) if weights is None else _from_simpoint(points, weights, interval)


def _from_phases(source: StrPath | Phases, interval: int | None) -> Points:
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
    weights = {each.interval: each.weight for each in phases.points}
    return Points(weights, lengths, {each.interval: each for each in phases.points}, phases, phases.warnings)


def _from_simpoint(points: StrPath | Phases, weights: StrPath, interval: int | None) -> Points:
    if (
        isinstance(points, Phases)
        or (given := open_input(points, Kind.POINTS, Kind.PHASES)).kind is Kind.PHASES
    ):
        name = points.source if isinstance(points, Phases) else given.name
        raise RunshapeError(f"{name}: saved phases have their weights already. Leave out --weights.")
    found, partial = read_weights(given, weights)
    total = sum(found.values())
    return Points(
        {number: weight / total for number, weight in found.items()},
        dict.fromkeys(found, (interval,) if interval else ()),
        warnings=tuple(f"{warning} They were rescaled." for warning in partial),
    )

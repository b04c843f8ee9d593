"""The points whose results are to be combined: from regions, from phases, or from SimPoint's two files."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from runshape.base.arguments import StrPath, whole_number
from runshape.base.errors import RunshapeError
from runshape.inputs import Kind, open_input, wrong_input
from runshape.phases.result import Phases, Point
from runshape.phases.saved import load_phases
from runshape.simulation.cutting.result import Region, Regions
from runshape.simulation.cutting.saved import PHASES_NAME, load_regions
from runshape.simulation.published import read_weights
from runshape.simulation.repeats import repeat_stretches

Chosen = StrPath | Phases | Regions


@dataclass(frozen=True)
class Points:
    weights: Mapping[int, float]
    """By interval. They sum to 1."""
    lengths: Mapping[int, tuple[int, ...]]
    """What a result's instructions may be, likeliest first; empty if that is not known."""
    instructions: int | None
    """Of all that the points stand for, counted as the weights count them."""
    recorded: Mapping[int, Point] = field(default_factory=dict)
    """Only from phases."""
    phases: Phases | None = None
    regions: Regions | None = None
    stretches: Mapping[int, float] | None = None
    """The instructions that a region's file has for each that its weight counts."""
    beside: Path = Path()
    """Where the recording may lie, if it has moved."""
    warnings: tuple[str, ...] = ()

    @property
    def cut(self) -> dict[int, Region]:
        return {each.interval: each for each in self.regions.regions} if self.regions else {}

    @property
    def is_stretch(self) -> bool:
        """Whether the one region stands only for itself."""
        return len(self.cut) == 1 and self.phases is None


def open_points(
    points: Chosen, weights: StrPath | None, interval: int | None, instructions: int | None
) -> Points:
    """`interval` is the instructions that every region should have, and `instructions` are the run's."""
    interval = None if interval is None else whole_number("interval", interval)
    if weights is not None:
        total = None if instructions is None else whole_number("instructions", instructions)
        return _from_simpoint(points, weights, interval, total)
    found, beside = points, Path()
    if isinstance(points, str | os.PathLike):
        given, beside = open_input(points, Kind.PHASES, Kind.REGIONS, Kind.POINTS), Path(points).parent
        if given.kind is Kind.POINTS:
            raise RunshapeError(f"{points} is not saved phases. For SimPoint's points, add --weights FILE.")
        found = load_regions(given) if given.kind is Kind.REGIONS else load_phases(given)
    if instructions is not None:
        raise RunshapeError("Only SimPoint's files lack the run's length. Leave out --instructions.")
    if isinstance(found, Regions):
        if interval:
            raise RunshapeError(f"{found.folder} has the length of each region. Leave out --interval.")
        return _from_regions(found)
    if not isinstance(found, Phases):
        raise wrong_input("The source", Kind.SAMPLED_PHASES, Kind.PHASES)
    return _from_phases(found, interval, beside)


def _from_phases(phases: Phases, interval: int | None, beside: Path) -> Points:
    lengths: dict[int, tuple[int, ...]] = {
        each.interval: (interval,) if interval else (each.length, each.length + each.repeats)
        for each in phases.points
    }
    # gem5 gives the run's short tail a whole interval, if the program goes on.
    if not interval and phases.intervals - 1 in lengths:
        lengths[phases.intervals - 1] += (phases.interval_length,)
    return Points(
        {each.interval: each.weight for each in phases.points},
        lengths,
        phases.instructions,
        recorded={each.interval: each for each in phases.points},
        phases=phases,
        beside=beside,
        warnings=phases.warnings,
    )


def _from_regions(regions: Regions) -> Points:
    """Their weights have `rep` in them already. The phases' do not, and it is those that the sample fits."""
    saved = Path(regions.folder, PHASES_NAME)
    weights = {each.interval: each.weight for each in regions.regions}
    lengths = {each.interval: (each.length,) for each in regions.regions}
    if len(weights) < len(regions.regions):
        raise RunshapeError(f"{regions.folder} lists an interval twice. Cut the regions again.")
    if not saved.is_file():
        only = regions.regions[0] if len(weights) == 1 else None
        lost = f"{saved} is missing, so there are no totals and no bounds. Copy the whole folder."
        return Points(
            weights,
            lengths,
            only.instructions if only else None,
            regions=regions,
            stretches={only.interval: only.length / only.instructions} if only else dict.fromkeys(weights, 1),
            beside=saved.parent.parent,
            warnings=regions.warnings if only else (*regions.warnings, lost),
        )
    phases = load_phases(saved)
    if {(each.interval, each.start) for each in phases.points} != {
        (each.interval, each.start) for each in regions.regions
    }:
        raise RunshapeError(f"{saved} has other points than the regions beside it. Cut them again.")
    recorded = {each.interval: each for each in phases.points}
    gains = repeat_stretches(phases) if regions.format == "champsim" else dict.fromkeys(weights, 1.0)
    whole_gain = sum(point.weight * gains[number] for number, point in recorded.items())
    return Points(
        {number: point.weight for number, point in recorded.items()},
        lengths,
        phases.instructions,
        recorded=recorded,
        phases=phases,
        regions=regions,
        stretches={number: whole_gain * weights[number] / point.weight for number, point in recorded.items()},
        beside=saved.parent.parent,
        warnings=regions.warnings,
    )


def _from_simpoint(points: Chosen, weights: StrPath, interval: int | None, total: int | None) -> Points:
    if isinstance(points, Phases | Regions):
        raise RunshapeError("These points have their weights already. Leave out --weights.")
    given = open_input(points, Kind.POINTS, Kind.PHASES, Kind.REGIONS)
    if given.kind is not Kind.POINTS:
        raise RunshapeError(
            f"{given.name}: {given.kind.value} have their weights already. Leave out --weights."
        )
    found, partial = read_weights(given, weights)
    summed = sum(found.values())
    return Points(
        {number: weight / summed for number, weight in found.items()},
        dict.fromkeys(found, (interval,) if interval else ()),
        total,
        warnings=tuple(f"{warning} They were rescaled." for warning in partial),
    )

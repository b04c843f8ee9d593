"""Points that come as SimPoint's two files, without the run that they were chosen from."""

from dataclasses import dataclass

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.wording import percent_text
from runshape.inputs import Kind, open_input
from runshape.io.compression import input_name
from runshape.phases.result import Point
from runshape.phases.simpoint.point_files import read_points

_WEIGHT_TOLERANCE = 0.005


@dataclass(frozen=True)
class PublishedPoints:
    """What an export needs of `Phases`. The counts are their producer's."""

    source: str
    interval_length: int
    points: tuple[Point, ...]
    warnings: tuple[str, ...]
    skipped_instructions: int = 0
    repeats: None = None


def read_weights(points: StrPath, weights: StrPath) -> tuple[dict[int, float], tuple[str, ...]]:
    """Each interval's weight as it is written, and a warning if they cover only part of the run."""
    found = read_points(points, open_input(weights, Kind.POINTS))
    total = sum(found.values())
    summed = f"The weights in {input_name(weights)} add up to {total:.4g}"
    if not 0 < total < 1 + _WEIGHT_TOLERANCE:
        raise RunshapeError(f"{summed}, not 1. Is it the right file?")
    partial = f"{summed}, so the points stand for {percent_text(total)} of the run."
    return found, (partial,) if total < 1 - _WEIGHT_TOLERANCE else ()


def read_published(points: StrPath, weights: StrPath, interval_length: int) -> PublishedPoints:
    found, warnings = read_weights(points, weights)
    chosen = (
        Point(interval, phase, weight, start=interval * interval_length, length=interval_length)
        for phase, (interval, weight) in enumerate(found.items())
    )
    return PublishedPoints(input_name(points), interval_length, tuple(chosen), warnings)

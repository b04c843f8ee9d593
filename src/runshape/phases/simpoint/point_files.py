"""SimPoint's files of points, weights and labels: a line each, with a value and perhaps a second."""

import math
from collections.abc import Sequence
from pathlib import Path

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.wording import printable, shortened
from runshape.io.compression import input_name
from runshape.io.text import read_text
from runshape.phases.result import Point

MAX_BYTES = 256 << 20


def point_files(points: Sequence[Point], prefix: Path) -> dict[Path, str]:
    """PREFIX.simpoints and PREFIX.weights, or points.* inside `prefix` if it is a folder."""
    stem = prefix / "points" if prefix.is_dir() else str(prefix).removesuffix(".simpoints")
    return {
        Path(f"{stem}.simpoints"): "".join(f"{each.interval} {n}\n" for n, each in enumerate(points)),
        Path(f"{stem}.weights"): "".join(f"{each.weight:.12g} {n}\n" for n, each in enumerate(points)),
    }


def read_points(points_path: StrPath, weights_path: StrPath) -> dict[int, float]:
    """The weight of each interval. Lines are paired by cluster if both files give it, or else in order."""
    names = input_name(points_path), input_name(weights_path)
    files = (
        read_lines(points_path, "an interval and its cluster", whole=True),
        read_lines(weights_path, "a weight and its cluster", whole=False),
    )
    by_cluster = all(len(values) == 2 for lines in files for _, values in lines)
    intervals: dict[float, float] = {}
    weights: dict[float, float] = {}
    for name, lines, side in zip(names, files, (intervals, weights), strict=True):
        for position, (line, values) in enumerate(lines):
            if (key := values[1] if by_cluster else position) in side:
                raise RunshapeError(f"{name}, line {line}: cluster {key:g} is a duplicate. Keep one line.")
            side[key] = values[0]
    if odd := intervals.keys() ^ weights.keys():
        what = f"cluster {min(odd):g}" if by_cluster else f"entry {min(odd) + 1}"
        raise RunshapeError(f"{names[min(odd) in intervals]} lacks {what}. Give the two files of one run.")
    found: dict[int, float] = {}
    for (line, _), (key, interval) in zip(files[0], intervals.items(), strict=True):
        if int(interval) in found:
            raise RunshapeError(f"{names[0]}, line {line}: interval {interval:.0f} is a duplicate. Keep one.")
        found[int(interval)] = weights[key]
    return found


def read_lines(path: StrPath, what: str, *, whole: bool, most: int = 2) -> list[tuple[int, list[float]]]:
    """Each line's number and its values, up to `most`. None is negative; with `whole`, the first is whole."""
    rows = []
    for number, line in enumerate(read_text(path, MAX_BYTES).splitlines(), 1):
        if not (words := line.partition("#")[0].split()):
            continue
        try:
            values = [float(word) for word in words]
        except ValueError:
            values = [math.nan]
        if len(values) > most or not all(0 <= each < 2**63 for each in values) or (whole and values[0] % 1):
            raise RunshapeError(
                f"{input_name(path)}, line {number}: '{printable(shortened(line.strip(), 40))}' "
                f"is not {what}. Is it the right file?"
            )
        rows.append((number, values))
    if not rows:
        raise RunshapeError(f"{input_name(path)} is empty. Each line must be {what}.")
    return rows

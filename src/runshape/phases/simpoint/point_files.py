"""SimPoint's files of points, weights and labels: a line each, with a value and perhaps a second."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.wording import printable, shortened
from runshape.io.compression import input_name
from runshape.io.table_numbers import TWO_WAYS, parse_number
from runshape.io.text import read_text

if TYPE_CHECKING:
    from runshape.phases.result import Point

MAX_BYTES = 256 << 20

_Lines = list[tuple[int, list[float]]]


def point_files(points: Sequence["Point"], prefix: Path) -> dict[Path, str]:
    """PREFIX.simpoints and PREFIX.weights, or points.* inside `prefix` if it is a folder."""
    stem = prefix / "points" if prefix.is_dir() else str(prefix).removesuffix(".simpoints")
    return {
        Path(f"{stem}.simpoints"): "".join(f"{each.interval} {n}\n" for n, each in enumerate(points)),
        Path(f"{stem}.weights"): "".join(f"{each.weight:.12g} {n}\n" for n, each in enumerate(points)),
    }


def looks_like_points(start: str) -> bool:
    """Whether the start of a text has nothing but whole numbers."""
    return bool(re.fullmatch(r"\s*+\d[\d\s,;]*", start))


def read_points(points_path: StrPath, weights_path: StrPath) -> dict[int, float]:
    """The weight of each interval. Lines are paired by cluster if both files give it, or else in order."""
    names = input_name(points_path), input_name(weights_path)
    files = (
        _read_pairs(points_path, "an interval and its cluster", whole=True),
        _read_pairs(weights_path, "a weight and its cluster", whole=False),
    )
    by_cluster = all(len(lines[0][1]) == 2 for lines in files)
    for name, other, lines in zip(names, reversed(names), files, strict=True):
        clusters = [values[1:] for _, values in lines]
        if not by_cluster and clusters != sorted(clusters):
            raise RunshapeError(
                f"{name} is not in the order of its clusters, and {other} names none, so their lines could "
                "pair in two ways. Give both files a column of clusters, or neither."
            )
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


def _read_pairs(path: StrPath, what: str, *, whole: bool) -> _Lines:
    """As `read_lines`, but also as a spreadsheet saves them. Every line has a cluster, or none has."""
    name = input_name(path)
    numbered = enumerate(read_text(path, MAX_BYTES).replace("\ufeff", "").rstrip("\x1a").splitlines(), 1)
    stripped = ((number, line.partition("#")[0].replace('"', " ").strip()) for number, line in numbered)
    lines = [(number, line) for number, line in stripped if line.strip(",; \t")]
    # Titles and headings are passed over, unless they put the cluster first.
    first = next((at for at, (_, line) in enumerate(lines) if not _is_heading(line)), 0)
    lines = lines[first:]
    if not lines:
        raise RunshapeError(f"{name} is empty. Each line must be {what}.")
    # No interval has decimals, and weights with decimal points have no decimal commas.
    commas_separate = whole or any("." in line for _, line in lines)
    with_commas = [line for _, line in lines if "," in line]
    if whole and all(re.match(TWO_WAYS + r"(?![\d,])", line) for line in with_commas):
        commas_separate = False
    rows: _Lines = []
    for number, line in lines:
        words = re.findall(r"[^ \t;,]+" if commas_separate else r"[^ \t;]+", line)
        values = [_value(word, whole or at > 0) for at, word in enumerate(words)]
        if len(values) > 2 or not all(0 <= each < 2**63 for each in values):
            raise _wrong_line(name, number, line, what)
        if rows and len(values) != len(rows[0][1]):
            raise RunshapeError(
                f"{name}, line {number}: '{printable(shortened(line, 40))}' has other columns than line "
                f"{rows[0][0]}. Give every line its cluster, or none."
            )
        rows.append((number, values))
    return rows


def _is_heading(line: str) -> bool:
    return bool(re.match(r"(?!(cluster|phase|id|nan|inf)\b)[^\W\d]{2}", line, re.IGNORECASE))


def _value(word: str, whole: bool) -> float:
    """NaN if it is none, or could have decimals or thousands."""
    value = parse_number(word, "," if "," in word else ".")
    if value is None or (whole and (value % 1 or re.fullmatch(TWO_WAYS, word))):
        return math.nan
    return value


def _wrong_line(name: str, number: int, line: str, what: str) -> RunshapeError:
    return RunshapeError(
        f"{name}, line {number}: '{printable(shortened(line.strip(), 40))}' is not {what}. "
        "Is it the right file?"
    )


def read_lines(path: StrPath, what: str, *, whole: bool, most: int = 2) -> _Lines:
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
            raise _wrong_line(input_name(path), number, line, what)
        rows.append((number, values))
    if not rows:
        raise RunshapeError(f"{input_name(path)} is empty. Each line must be {what}.")
    return rows

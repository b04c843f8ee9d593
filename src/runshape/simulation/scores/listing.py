"""The user's table of workloads: where each one's points and results are, and its reference time."""

import glob
import re
from dataclasses import dataclass
from pathlib import Path

from runshape.base.arguments import StrPath
from runshape.base.counts import parse_count
from runshape.base.errors import RunshapeError
from runshape.inputs import Kind, open_input
from runshape.io.table import Table, read_table

_HEADINGS = {
    "workload": "workload|name|benchmark",
    "points": "points|regions|phases",
    "results": "results?",
    "reference": "ref(erence)?(_time)?(_(s|secs?|seconds))?",
    "weights": "weights",
    "instructions": "instructions",
}
_OPTIONAL = ("weights", "instructions")
_REFERENCE_SECONDS = 1e-12, 1e12


@dataclass(frozen=True)
class Listed:
    name: str
    where: str
    """Its file and line."""
    points: Path
    results: tuple[Path, ...]
    reference_seconds: float
    weights: Path | None
    instructions: int | None


def read_listing(path: StrPath) -> tuple[list[Listed], tuple[str, ...]]:
    """With warnings. Paths start at the table's folder."""
    table = read_table(open_input(path, Kind.TABLE))
    columns = {meaning: _column(table, meaning) for meaning in _HEADINGS}
    cells = {
        meaning: list(table.cells(name)) if name else [""] * len(table) for meaning, name in columns.items()
    }
    references, folder = table.numbers(columns["reference"]), Path(path).parent
    listing: dict[str, Listed] = {}
    for row, name in enumerate(cells["workload"]):
        for meaning in _HEADINGS:
            if not cells[meaning][row] and meaning not in _OPTIONAL:
                raise table.error(row, columns[meaning], "is needed. Fill it in, or remove the row")
        if name in listing:
            raise table.error(row, columns["workload"], f"is a duplicate of {listing[name].where}")
        if not _REFERENCE_SECONDS[0] <= references[row] <= _REFERENCE_SECONDS[1]:
            raise table.error(row, columns["reference"], "is no time in seconds. Correct the cell")
        try:
            total = parse_count(cells["instructions"][row], 1) if cells["instructions"][row] else None
        except ValueError as error:
            raise RunshapeError(f"{table.name}, line {table.lines[row]}: {error}") from error
        listing[name] = Listed(
            name=name,
            where=f"{table.name}, line {table.lines[row]}",
            points=folder / cells["points"][row],
            results=_matches(folder, cells["results"][row]),
            reference_seconds=float(references[row]),
            weights=folder / cells["weights"][row] if cells["weights"][row] else None,
            instructions=total,
        )
    return list(listing.values()), table.doubts(columns["reference"])


def _column(table: Table, meaning: str) -> str:
    """Empty if an optional one is not there."""
    found = [name for name in table.columns if re.fullmatch(_HEADINGS[meaning], name)]
    if found[1:]:
        raise RunshapeError(f"{table.name} has both {found[0]} and {found[1]}. Keep one, as {meaning}.")
    if not found and meaning not in _OPTIONAL:
        raise RunshapeError(
            f"{table.name} has no column {meaning}. It needs workload, points, results and reference."
        )
    return found[0] if found else ""


def _matches(folder: Path, pattern: str) -> tuple[Path, ...]:
    """As a shell would expand it."""
    if (folder / pattern).exists():
        return (folder / pattern,)
    names = sorted(glob.glob(pattern, root_dir=folder))  # noqa: PTH207, as it takes absolute patterns too.
    return tuple(folder / name for name in names or [pattern])

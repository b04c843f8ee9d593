"""Opens one design's results, which are tables or a simulator's files, and gives each point its own."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.inputs import Kind, open_input
from runshape.io.compression import input_name
from runshape.io.table import LIMIT_BYTES, Table, parse_table
from runshape.io.table_columns import Column, ColumnKind, column_for
from runshape.io.table_headings import Heading
from runshape.io.text import read_text
from runshape.phases.metrics_rates import read_rates
from runshape.phases.metrics_table import interval_numbers, intervals_text
from runshape.simulation.champsim.output import is_champsim, parse_output
from runshape.simulation.estimate.pairing import pair_files
from runshape.simulation.estimate.points import Points
from runshape.simulation.gem5.caches import last_level_bytes
from runshape.simulation.gem5.dumps import BEGIN
from runshape.simulation.gem5.stats import parse_stats
from runshape.simulation.point_result import LastLevel, Result


@dataclass(frozen=True)
class Results:
    by_interval: Mapping[int, Result]
    columns: tuple[Column, ...] = ()
    """How tables were read."""
    warnings: tuple[str, ...] = ()
    folder: str | None = None
    """If `simulate` wrote them."""


def read_results(paths: Sequence[StrPath], points: Points, stats: Sequence[str]) -> Results:
    """`stats` are patterns of further gem5 names."""
    tables: list[Table] = []
    files: list[Result] = []
    seen: dict[str, str] = {}
    texts: dict[int, str] = {}
    warnings = []
    for given in paths:
        path = _stats_in(Path(given)) if Path(given).is_dir() else given
        name = input_name(path)
        if (real := os.path.realpath(path)) in seen:
            raise RunshapeError(f"{name} is a duplicate of {seen[real]}. Give each file once.")
        seen[real] = name
        text = read_text(open_input(path, Kind.TABLE, Kind.SIMULATED), LIMIT_BYTES)
        if texts.setdefault(hash(text), name) != name:
            warnings.append(
                f"{name} is a duplicate of {texts[hash(text)]}, to the byte. Is one a stray copy?"
            )
        found = parse_result(text, name, stats)
        if isinstance(found, Table):
            tables.append(found)
        else:
            files.append(with_cache_size(found, Path(path)))
    if tables and files:
        raise RunshapeError(
            f"{files[0].where} is a simulator's output, and {tables[0].name} is not. Give only one kind."
        )
    if tables:
        return from_tables(tables, points, warnings)
    paired, notes = pair_files(files, sorted(points.weights))
    return Results(paired, warnings=(*warnings, *notes))


def _stats_in(folder: Path) -> Path:
    if not (folder / "stats.txt").exists():
        raise RunshapeError(
            f"{folder} has no stats.txt of gem5. Give the results' files, or what `runshape simulate` wrote."
        )
    return folder / "stats.txt"


def with_cache_size(result: Result, path: Path) -> Result:
    """gem5 writes its configuration beside its statistics."""
    if not (result.last_level and result.origin and result.origin.simulator == "gem5"):
        return result
    size_bytes = last_level_bytes(path.with_name("config.ini"), result.rates)
    return replace(result, last_level=result.last_level._replace(size_bytes=size_bytes))


def parse_result(text: str, name: str, stats: Sequence[str]) -> Result | Table:
    if BEGIN in text:
        return parse_stats(text, name, stats)
    return parse_output(text, name) if is_champsim(text) else parse_table(text, name)


def from_tables(tables: Sequence[Table], points: Points, warnings: list[str]) -> Results:
    lengths = {interval: own[0] if own else 1 for interval, own in points.lengths.items()}
    results: dict[int, Result] = {}
    columns: dict[str, Column] = {}
    for table in tables:
        intervals = interval_numbers(table).tolist()
        if not all(points.lengths.values()):
            _require_instructions(table)
        found = read_rates(table, np.array([lengths.get(each, 0) for each in intervals]))
        warnings += found.warnings
        columns |= {column.name: column for column in found.columns}
        for row, interval in enumerate(intervals):
            if interval in results:
                problem = f"is a duplicate of {results[interval].where}. For a second design, use --versus"
                raise table.error(row, "interval", problem)
            if interval in lengths:
                own = {name: float(values[row]) for name, values in found.rates.items()}
                ran = None if found.instructions is None else float(found.instructions[row])
                where, misses = f"{table.name}, line {table.lines[row]}", _last_level(own, found.kinds)
                results[interval] = Result(where, ran, own, found.kinds, last_level=misses)
        if others := [each for each in intervals if each not in lengths]:
            warnings.append(f"{table.name}: left out {intervals_text(others)}, since they are not points.")
    if missing := sorted(lengths.keys() - results.keys()):
        raise RunshapeError(
            f"{', '.join(table.name for table in tables[:3])}: the result is missing for "
            f"{intervals_text(missing)}. Every point needs a row; intervals count from 0."
        )
    first, *rest = results.values()
    for other in rest:
        if odd := first.kinds.items() ^ other.kinds.items():
            raise RunshapeError(
                f"{other.where} has other columns than {first.where}, or {min(odd)[0]} is of another kind. "
                "Put the rows in one table."
            )
    return Results(results, tuple(columns.values()), tuple(warnings))


def _last_level(rates: Mapping[str, float], kinds: Mapping[str, ColumnKind]) -> LastLevel | None:
    for cache in ("llc", "ll", "l3"):
        if kinds.get(f"{cache}_misses") is ColumnKind.COUNT:
            return LastLevel(rates[f"{cache}_misses"])
        if kinds.get(f"{cache}_mpki") is ColumnKind.RATE:
            return LastLevel(rates[f"{cache}_mpki"] / 1000)
    return None


def _require_instructions(table: Table) -> None:
    timing = column_for(table, Heading.CYCLES, Heading.CPI, Heading.IPC)
    if timing and timing == column_for(table, Heading.CYCLES) and not column_for(table, Heading.INSTRUCTIONS):
        raise RunshapeError(f"{table.name} has cycles but no instructions. Add that column, or --interval.")

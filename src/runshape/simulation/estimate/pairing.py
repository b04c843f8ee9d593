"""Matches simulated results to their points: tables by `interval`, and a simulator's files by their order."""

import os
import re
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.wording import plural
from runshape.inputs import Kind, open_input
from runshape.io.compression import input_name
from runshape.io.table import LIMIT_BYTES, Table, parse_table
from runshape.io.text import read_text
from runshape.phases.metrics_table import interval_numbers, intervals_text, read_rates
from runshape.simulation.champsim.output import is_champsim, parse_output
from runshape.simulation.gem5.stats import BEGIN, parse_stats
from runshape.simulation.point_result import Result


def read_results(
    paths: Sequence[StrPath], lengths: Mapping[int, int | None], stats: Sequence[str]
) -> tuple[dict[int, Result], bool, list[str]]:
    """Each point's result, whether they came from tables, and warnings.

    `lengths` has the points' intervals, with their instructions if known. `stats` are further gem5 names.
    """
    tables: list[Table] = []
    files: list[Result] = []
    dumps: dict[str, tuple[int, bool]] = {}
    seen: dict[str, str] = {}
    texts: dict[int, str] = {}
    warnings = []
    for given in paths:
        path = Path(given) / "stats.txt" if Path(given).is_dir() else given
        name = input_name(path)
        if (real := os.path.realpath(path)) in seen:
            raise RunshapeError(f"{name} is a duplicate of {seen[real]}. Give each file once.")
        seen[real] = name
        text = read_text(open_input(path, Kind.TABLE, Kind.SIMULATED), LIMIT_BYTES)
        if texts.setdefault(hash(text), name) != name:
            warnings.append(
                f"{name} is a duplicate of {texts[hash(text)]}, to the byte. Is one a stray copy?"
            )
        if BEGIN in text:
            result, earlier, warmed = parse_stats(text, name, stats)
            dumps[name] = earlier, warmed
            files.append(result)
        elif is_champsim(text):
            files.append(parse_output(text, name))
        else:
            tables.append(parse_table(text, name))
    if tables and files:
        raise RunshapeError(
            f"{files[0].where} is a simulator's output, and {tables[0].name} is not. Give only one kind."
        )
    if tables:
        return _from_tables(tables, lengths, warnings), True, warnings
    results = _by_order(files, sorted(lengths), warnings)
    # A run that ended after its warm-up looks whole if that is as long as the interval.
    usual = statistics.median_high([count for count, _ in dumps.values()] or [0])
    for interval, result in results.items():
        count, warmed = dumps.get(result.where, (usual, True))
        if interval and count < usual and not warmed:
            raise RunshapeError(
                f"{result.where} has fewer dumps than the others, so its last may be the warm-up. "
                "Simulate it again."
            )
    return results, False, warnings


def _from_tables(
    tables: Sequence[Table], lengths: Mapping[int, int | None], warnings: list[str]
) -> dict[int, Result]:
    results: dict[int, Result] = {}
    for table in tables:
        intervals = interval_numbers(table).tolist()
        if "cycles" in table.columns and "instructions" not in table.columns and None in lengths.values():
            raise RunshapeError(
                f"{table.name} has cycles but no instructions. Add that column, or --interval."
            )
        rates, counts = read_rates(
            table, np.array([lengths.get(each, 0) or int(each in lengths) for each in intervals])
        )
        ran = table.numbers("instructions").tolist() if "instructions" in table.columns else None
        for row, interval in enumerate(intervals):
            if interval in results:
                problem = f"is a duplicate of {results[interval].where}. For a second design, use --versus"
                raise table.error(row, "interval", problem)
            if interval in lengths:
                own = {name: float(values[row]) for name, values in rates.items()}
                where = f"{table.name}, line {table.lines[row]}"
                results[interval] = Result(where, ran[row] if ran else None, own, counts)
        if others := [each for each in intervals if each not in lengths]:
            warnings.append(f"{table.name}: left out {intervals_text(others)}, since they are not points.")
    if missing := sorted(lengths.keys() - results.keys()):
        raise RunshapeError(
            f"{', '.join(table.name for table in tables[:3])}: the result is missing for "
            f"{intervals_text(missing)}. Every point needs a row; intervals count from 0."
        )
    first, *rest = results.values()
    if other := next(
        (each for each in rest if (each.rates.keys(), each.counts) != (first.rates.keys(), first.counts)),
        None,
    ):
        raise RunshapeError(f"{other.where} has other columns than {first.where}. Give them the same.")
    return results


def _by_order(files: list[Result], intervals: list[int], warnings: list[str]) -> dict[int, Result]:
    numbers = _numbers_in([each.where for each in files])
    if len(files) != len(intervals):
        raise RunshapeError(
            f"There {'is' if len(files) == 1 else 'are'} {plural(len(files), 'result')} for "
            f"{plural(len(intervals), 'point')}{_which_are_missing(numbers, intervals)}. "
            f"Give one each, by start: {intervals_text(intervals)}."
        )
    if numbers != sorted(numbers):
        # A shell lists point10 before point2, and in some locales before point1.
        if any(numbers == sorted(numbers, key=(f"{{}}{end}").format) for end in ("", "~")):
            files = [each for _, each in sorted(zip(numbers, files, strict=True), key=lambda pair: pair[0])]
            warnings.append("The results were in alphabetical order, and were put in that of their numbers.")
        else:
            warnings.append(
                "The results' names are not in ascending order. They are taken as given, by start."
            )
    return dict(zip(intervals, files, strict=True))


def _numbers_in(names: Sequence[str]) -> list[int]:
    """The first number that tells these names apart, if there is one."""
    for column in zip(*(map(int, re.findall(r"\d{1,18}", name)) for name in names), strict=False):
        if len(set(column)) > 1:
            return list(column) if len(set(column)) == len(names) else []
    return []


def _which_are_missing(numbers: list[int], intervals: list[int]) -> str:
    """Names may be numbered by interval, from 0 or from 1. Each numbering that fits is given."""
    guesses = [
        [interval for interval, label in zip(intervals, labels, strict=True) if label not in numbers]
        for labels in (intervals, range(len(intervals)), range(1, len(intervals) + 1))
        if numbers and set(numbers) <= set(labels)
    ]
    if not guesses:
        return ", so some are missing" if len(numbers) < len(intervals) else ""
    texts = dict.fromkeys(map(intervals_text, guesses))
    return f": by their names, {' or '.join(texts)} would be missing"

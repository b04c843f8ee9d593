"""Pairs a simulator's files with their points: as given, unless they or their names say otherwise."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from runshape.base.errors import RunshapeError
from runshape.base.wording import plural, printable, shortened
from runshape.phases.metrics_table import intervals_text
from runshape.simulation.point_result import Origin, Result

_EXPORTED_TRACE = re.compile(r"(?:.*/)?point(\d{1,9})\.champsimtrace(?:\.\w+)?")
_CUT_TRACE = re.compile(r"(?:.*/)?interval-(\d{1,18})\.champsimtrace(?:\.\w+)?")
_MOST_IN_TEXT_ORDER = 100
"""gem5's -r N counts up to so many checkpoints by start."""

_Ordered = tuple[list[Result], list[str]]
"""With warnings."""


def pair_files(files: Sequence[Result], intervals: list[int]) -> tuple[dict[int, Result], list[str]]:
    """Each of the ascending `intervals` with its file, and warnings."""
    numbers = _numbers_in([each.where for each in files])
    if len(files) != len(intervals):
        raise RunshapeError(
            f"There {'is' if len(files) == 1 else 'are'} {plural(len(files), 'result')} for "
            f"{plural(len(intervals), 'point')}{_which_are_missing(numbers, intervals)}. "
            f"Give one each, by start: {intervals_text(intervals)}."
        )
    simulator = _origin(files[0]).simulator
    if other := next((each for each in files if _origin(each).simulator != simulator), None):
        raise RunshapeError(
            f"{files[0].where} is from {simulator}, and {other.where} is not. Give only one kind."
        )
    ordered, warnings = _by_names(files, numbers, intervals)
    if by_content := _by_clock(ordered) or _by_trace(ordered, intervals):
        # The files' own word settles what their names left in doubt.
        ordered, warnings = by_content[0], by_content[1] or (warnings if ordered != files else [])
    elif simulator == "gem5" and len(files) > _MOST_IN_TEXT_ORDER:
        warnings.append(
            "The results' ticks do not confirm their order. Past 100 checkpoints, gem5's -r N does not count "
            "by start: use the export's simulate.sh."
        )
    return dict(zip(intervals, ordered, strict=True)), warnings


def is_exported_trace(result: Result) -> bool:
    """Whether ChampSim ran a trace that `runshape export` named."""
    return bool(result.origin and _EXPORTED_TRACE.fullmatch(result.origin.trace or ""))


def cut_interval(result: Result) -> int | None:
    """If ChampSim ran a trace that `runshape cut` named."""
    found = _CUT_TRACE.fullmatch(result.origin.trace or "") if result.origin else None
    return int(found[1]) if found else None


def _origin(result: Result) -> Origin:
    assert result.origin
    return result.origin


def _sorted_by(keys: Sequence[float], files: Sequence[Result]) -> list[Result]:
    return [each for _, each in sorted(zip(keys, files, strict=True), key=lambda pair: pair[0])]


def _by_names(files: Sequence[Result], numbers: list[int], intervals: list[int]) -> _Ordered:
    if numbers == sorted(numbers):
        return list(files), []
    # A shell lists point10 before point2, and in some locales before point1.
    if any(numbers == sorted(numbers, key=(f"{{}}{end}").format) for end in ("", "~")):
        warning = "The results were in alphabetical order, and were put in that of their numbers."
        return _sorted_by(numbers, files), [warning]
    if sorted(numbers) == intervals != list(range(len(files))):
        return _sorted_by(numbers, files), ["The results were paired by the intervals in their names."]
    return list(files), ["The results' names are not in ascending order. They are taken as given, by start."]


def _by_clock(files: list[Result]) -> _Ordered | None:
    """gem5's checkpoints keep its clock. From one checkpoint, or from none, the longer warm-up is later."""
    ticks = [tick for each in files if (tick := _origin(each).first_tick) is not None]
    if len(ticks) < len(files):
        return None
    if any(_origin(each).unseen_ticks for each in files):
        return _checked_roughly(files, ticks)
    by_clock = sorted(files, key=lambda each: (_origin(each).first_tick, _origin(each).warmup))
    half = max(each.instructions or 0 for each in files) / 2
    tied = [(first, second) for first, second in pairwise(by_clock) if _starts_together(first, second, half)]
    if tied and len(set(ticks)) == 1:
        return None
    if tied:
        first, second = tied[0]
        raise RunshapeError(
            f"{second.where} is a duplicate of {first.where}: both start at tick "
            f"{_origin(first).first_tick:,.0f}, after the same warm-up. Restore each point's own checkpoint."
        )
    return _reordered(files, by_clock, "gem5's ticks and instruction counts")


def _starts_together(first: Result, second: Result, tolerance: float) -> bool:
    one, other = _origin(first), _origin(second)
    return one.first_tick == other.first_tick and abs((one.warmup or 0) - (other.warmup or 0)) < tolerance


def _checked_roughly(files: list[Result], ticks: list[float]) -> _Ordered | None:
    """A warm-up that was not dumped hides the checkpoint's tick, so near points may seem to swap."""
    warnings = []
    checked = list(files)
    for at, (tick, next_tick) in enumerate(pairwise(ticks)):
        if tick > next_tick:
            problem = (
                f"By gem5's ticks {files[at].where} starts after {files[at + 1].where}, but is given first."
            )
            if tick - _origin(files[at]).unseen_ticks > next_tick:
                checked[at] = replace(files[at], faults=(*files[at].faults, problem))
            else:
                warnings.append(f"{problem} Is that their order by start?")
    return (checked, warnings) if ticks != sorted(set(ticks)) and len(set(ticks)) > 1 else None


def _by_trace(files: list[Result], intervals: list[int]) -> _Ordered | None:
    """ChampSim names its trace. That tells the point if it has the export's number, or the interval."""
    traces = [trace for each in files if (trace := _origin(each).trace)]
    if len(traces) < len(files):
        return None
    _refuse_repeated_traces(files, all_alike=len(set(traces)) == 1)
    exported = [int(found[1]) for trace in traces if (found := _EXPORTED_TRACE.fullmatch(trace))]
    numbers = exported if len(set(exported)) == len(files) else _numbers_in(traces)
    if sorted(numbers) == intervals or (numbers is exported and sorted(numbers) == list(range(len(files)))):
        return _reordered(files, _sorted_by(numbers, files), "the names of their traces")
    if numbers is exported:
        return files, [f"The traces are not point0 to point{len(files) - 1}. Are they of these points?"]
    if numbers != sorted(numbers):
        return files, [
            "The traces' names are not in ascending order. The results are taken as given, by start."
        ]
    return None


def _refuse_repeated_traces(files: list[Result], all_alike: bool) -> None:
    """If all have one name, each may have been in a folder of its own, so the figures must be equal too."""
    seen: dict[object, Result] = {}
    for each in files:
        trace, warmup = _origin(each).trace or "", _origin(each).warmup
        figures = tuple(each.cores.values()) if all_alike or warmup is None else None
        if (first := seen.setdefault((trace, warmup, figures), each)) is not each:
            raise RunshapeError(
                f"{each.where} is a duplicate of {first.where}: both ran "
                f"{printable(shortened(trace, 100))}. Simulate each point's own trace."
            )


def _reordered(given: list[Result], ordered: list[Result], evidence: str) -> _Ordered:
    moved = [each for each, other in zip(given, ordered, strict=True) if each is not other]
    if not moved:
        return ordered, []
    return ordered, [
        f"{plural(len(moved), 'result')}, first {moved[0].where}, were not in the order of their starts. "
        f"They were paired by {evidence}."
    ]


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

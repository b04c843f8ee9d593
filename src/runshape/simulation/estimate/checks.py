"""Whether each result is a whole, measured region of its point, and how it counts that point."""

import statistics
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from runshape.base.errors import RunshapeError
from runshape.base.wording import plural
from runshape.phases.metrics_table import LENGTH_TOLERANCE, intervals_text
from runshape.simulation.cutting.result import Region
from runshape.simulation.estimate.pairing import cut_interval, is_exported_trace
from runshape.simulation.estimate.points import Points
from runshape.simulation.point_result import Result
from runshape.simulation.repeats import repeat_stretches

_WIDEST_UNEVEN_RATIO = 4
_LONGEST_USUAL_WARMUP = 100
"""Times the region."""
_NEGLIGIBLE_REPEATS = 0.01
_MISPLACED = 0.01
_OVERSHOOT = 256
"""ChampSim ends its warm-up with a whole cycle."""

Lengths = Mapping[int, float]
"""By interval, the instructions that a result has of its point. A table need not say."""


@dataclass(frozen=True)
class Checked:
    lengths: Lengths
    stretches: Mapping[int, float]
    """The instructions that the simulator counts for each that the point's weight does."""
    counts_repeats: bool
    """Whether that is in part because it counts each iteration of `rep`."""
    warnings: tuple[str, ...]


def check_results(results: Mapping[int, Result], points: Points, any_length: bool) -> Checked:
    """With `any_length`, a region that is not whole or not of its point's length is only a warning."""
    lengths = _lengths(results, points)
    _require_region_dumps(results)
    _require_own_traces(results, points)
    _require_run_length(points, lengths)
    warnings = []
    for problem, is_tolerable in _problems(results, points, lengths):
        if not (any_length or is_tolerable):
            raise RunshapeError(f"{problem} Simulate it again, or accept it with --any-length.")
        warnings.append(problem)
    warnings += _remarks(results, points, lengths)
    by_repeats = points.stretches or dict.fromkeys(results, 1.0) | _repeat_stretches(points, lengths)
    by_cores = {number: (results[number].instructions or 0) / length for number, length in lengths.items()}
    stretches = {number: stretch * by_cores.get(number, 1) for number, stretch in by_repeats.items()}
    counts_repeats = max(by_repeats.values()) > 1 + _NEGLIGIBLE_REPEATS
    return Checked(lengths, stretches, counts_repeats, tuple(warnings))


def _lengths(results: Mapping[int, Result], points: Points) -> Lengths:
    """With several cores, an interval may be of all their instructions, or of the busiest one's."""
    totals = {number: each.instructions for number, each in results.items() if each.instructions}
    if all(len(each.cores) < 2 for each in results.values()):
        return totals
    busiest = {
        number: max(core.instructions for core in each.cores.values()) for number, each in results.items()
    }

    def misfit(lengths: Lengths) -> float:
        usual = statistics.median(lengths.values())
        return sum(_gap(length, points.lengths[number] or (usual,)) for number, length in lengths.items())

    return min(totals, busiest, key=misfit)


def _gap(length: float, expected: tuple[float, ...]) -> float:
    return min(abs(length - each) / each for each in expected)


def _require_region_dumps(results: Mapping[int, Result]) -> None:
    """A run of gem5 that ended after its warm-up looks whole if that is as long as the interval."""
    origins = {number: each.origin for number, each in results.items() if each.origin}
    usual = statistics.median_high([origin.earlier_dumps for origin in origins.values()] or [0])
    for number, origin in origins.items():
        is_warmed = (origin.warmup or 0) > LENGTH_TOLERANCE * (results[number].instructions or 0)
        if number and origin.earlier_dumps < usual and not is_warmed:
            raise RunshapeError(
                f"{results[number].where} has fewer dumps than the others, so its last may be the warm-up. "
                "Simulate it again."
            )


def _require_own_traces(results: Mapping[int, Result], points: Points) -> None:
    for number, region in points.cut.items():
        if (ran := cut_interval(results[number])) not in (None, number):
            raise RunshapeError(
                f"{results[number].where} ran the trace of interval {ran}, not {region.file}. "
                "Give the results of these regions."
            )


def _require_run_length(points: Points, lengths: Lengths) -> None:
    """A total that the user gives may be in the wrong unit, or of another run."""
    if points.phases or points.regions or not points.instructions:
        return
    known = [*lengths.values(), *(own[0] for own in points.lengths.values() if own)]
    last, shortest = max(points.weights), min(known, default=1)
    if points.instructions < last * shortest / _WIDEST_UNEVEN_RATIO or points.instructions < shortest:
        raise RunshapeError(
            f"A run of {points.instructions:,} instructions is too short to have interval {last}. "
            "Give --instructions the whole run's count, such as 2.5e12."
        )


def _problems(results: Mapping[int, Result], points: Points, lengths: Lengths) -> Iterator[tuple[str, bool]]:
    """Each with whether it may be as the user meant."""
    usual = statistics.median(lengths.values()) if lengths else 0
    cut = points.cut
    unstretched = statistics.median_low(lengths.values()) if lengths else 0
    for number, length in lengths.items():
        result, known = results[number], points.lengths[number]
        yield from ((fault, False) for fault in result.faults)
        yield from ((fault, False) for fault in _misplacement(result, cut.get(number)))
        fits = _gap(length, known or (usual,)) <= LENGTH_TOLERANCE
        if result.origin and result.origin.is_cumulative and not (known and fits):
            problem = "the statistics were not reset after an earlier dump, so they may include the warm-up."
            yield f"{result.where}: {problem}", False
        if fits:
            continue
        whose = f"the expected {known[0]:,}" if known else f"the points' median of {usual:,.0f}"
        # SimPoint's files do not say whether the intervals were of one length. A table's may not be, and
        # the export for ChampSim lengthens a point by its iterations of `rep`.
        is_uneven = not result.origin and max(length / usual, usual / length) < _WIDEST_UNEVEN_RATIO
        is_stretched = is_exported_trace(result) and length >= (1 - LENGTH_TOLERANCE) * unstretched
        yield (
            f"{result.where}: the region of interval {number} has a length of {length:,.0f} instructions, "
            f"far from {whose}.",
            not known and (is_uneven or is_stretched),
        )


def _misplacement(result: Result, region: Region | None) -> Iterator[str]:
    """ChampSim measures whatever follows the warm-up that it is given."""
    if not region or not result.origin or result.origin.simulator != "ChampSim":
        return
    warmup = result.origin.warmup
    if warmup is not None and abs(warmup - region.warmup) > _OVERSHOOT + _MISPLACED * region.length:
        yield (
            f"{result.where}: ChampSim warmed up for {warmup:,.0f} instructions, but the region of "
            f"{region.file} starts after {region.warmup:,}."
        )


def _remarks(results: Mapping[int, Result], points: Points, lengths: Lengths) -> Iterator[str]:
    origins = {number: each.origin for number, each in results.items() if each.origin}
    warmups = {number: origin.warmup for number, origin in origins.items() if origin.warmup}
    if ended := [results[number].where for number, origin in origins.items() if origin.trace_ended]:
        yield (
            f"ChampSim reached the end of its trace in {plural(len(ended), 'result')}, first {ended[0]}. "
            "That is harmless if the trace holds the warm-up and the region. If not, it ran its start again."
        )
    for number, warmup in warmups.items():
        if not points.lengths[number] and warmup > _LONGEST_USUAL_WARMUP * lengths[number]:
            yield (
                f"{results[number].where}: the region has only {lengths[number]:,.0f} instructions, after "
                f"{warmup:,.0f}. The weights are assumed to be for intervals of that length: give --interval."
            )
            break
    for number, warmup in warmups.items():
        if points.regions or cut_interval(results[number]) == number:
            continue  # Its warm-up has a replay, which the run does not.
        point = points.recorded.get(number)
        start = point.start + point.repeats_before if point else number * lengths[number]
        if (point or not number) and warmup > start + lengths[number] / 2:
            yield (
                f"{results[number].where} ran {warmup:,.0f} instructions before its region, but interval "
                f"{number} starts after {start:,.0f}. Is it that point's result?"
            )
            break
    unsaid = [number for number in results if number not in lengths and not points.regions]
    if stretched := [number for number in unsaid if _repeat_share(points, number) > _NEGLIGIBLE_REPEATS]:
        yield (
            f"The results are assumed to count a rep instruction once, which matters in "
            f"{intervals_text(sorted(stretched))}. An instructions column would tell."
        )


def _repeat_share(points: Points, number: int) -> float:
    point = points.recorded.get(number)
    return point.repeats / point.length if point else 0


def _repeat_stretches(points: Points, lengths: Lengths) -> dict[int, float]:
    """Of the regions whose lengths show that the simulator counted each iteration."""
    stretches = repeat_stretches(points.phases) if points.phases else {}
    return {
        number: stretches[number]
        for number, point in points.recorded.items()
        if lengths.get(number, 0) > point.length + point.repeats / 2
    }

"""How much faster one program is than another, from timings that were taken in pairs."""

import math
import random
import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from runshape.base.progress import Progress

T = TypeVar("T")

LEAST_PAIRS = 6
"""With fewer, no bounds by ranks hold 95% of the time."""


class Speedup(NamedTuple):
    estimate: float
    low: float
    high: float


def turns_within(total_seconds: float, run_seconds: float, usual: range) -> int:
    """How many pairs of runs fit the time, but one of the `usual` numbers."""
    return min(max(round(total_seconds / (2 * run_seconds)), usual[0]), usual[-1])


def in_shuffled_turns(runs: Sequence[Callable[[], T]], turns: int, progress: Progress) -> list[list[T]]:
    """Each one's outcomes. A turn calls every one once, in an order of its own."""
    outcomes: list[list[T]] = [[] for _ in runs]
    shuffler = random.Random(0)
    for turn in range(turns):
        progress("Timing the builds", turn, turns)
        for each in shuffler.sample(range(len(runs)), len(runs)):
            outcomes[each].append(runs[each]())
    return outcomes


def paired_speedup(before: Sequence[float], after: Sequence[float]) -> Speedup:
    """Hodges and Lehmann's estimate of the ratio, with the 95% bounds of Wilcoxon's signed ranks.

    A turn that something else disturbed moves neither much.
    """
    logs = [math.log(one / other) for one, other in zip(before, after, strict=True)]
    means = sorted((one + other) / 2 for place, one in enumerate(logs) for other in logs[place:])
    outside = _ranks_outside(len(logs))
    return Speedup(
        *(math.exp(each) for each in (statistics.median(means), means[outside], means[-1 - outside]))
    )


def _ranks_outside(pairs: int) -> int:
    """The largest sum of ranks that chance stays at or below in at most 2.5% of trials."""
    ways = [1]  # by the sum of the ranks that are positive
    for rank in range(1, pairs + 1):
        ways = [
            without + within for without, within in zip(ways + [0] * rank, [0] * rank + ways, strict=True)
        ]
    total, below = 0, ways[0]
    while 40 * (below + ways[total + 1]) <= 2**pairs:
        total += 1
        below += ways[total]
    return total


def check_turns(before: Sequence[float], after: Sequence[float]) -> None:
    """Raises ValueError unless these saved times can be those of the same turns."""
    if not before or len(before) != len(after) or min(*before, *after) <= 0:
        raise ValueError("the times of its turns are impossible")

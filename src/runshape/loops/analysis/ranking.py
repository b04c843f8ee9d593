"""The order in which loops deserve attention, and groups of loops that are alike."""

import math
from collections.abc import Iterable
from dataclasses import replace

from runshape.loops.result.accelerator import CLASSES
from runshape.loops.result.loops import VERDICTS, Loop

_SHAPE = (
    *("loads", "stores", "integer-ops", "fp-ops", "long-latency-fp", "branches", "calls"),
    *("indirect-accesses", "reductions"),
)
# Loops differ by this if one count is about three times as large, or several are half as large again.
_GROUP_RADIUS = 1.1


def ranked(loops: Iterable[Loop]) -> list[Loop]:
    """The best verdict first, and then the most work."""

    def rank(loop: Loop) -> tuple[object, ...]:
        return VERDICTS.index(loop.parallel.verdict), -float(loop.features["estimated-work"] or 0), loop.id

    return sorted(loops, key=rank)


def ranked_by_prediction(loops: Iterable[Loop]) -> list[Loop]:
    """The best predicted class first, then the best verdict, then the most work times the confidence."""

    def rank(loop: Loop) -> tuple[int, int, float]:
        assert loop.prediction
        work = float(loop.features["estimated-work"] or 0)
        predicted, verdict = loop.prediction.predicted_class, loop.parallel.verdict
        return -CLASSES.index(predicted), VERDICTS.index(verdict), -work * loop.prediction.confidence

    return sorted(loops, key=rank)


def grouped(loops: Iterable[Loop]) -> list[Loop]:
    """Numbers the groups from 1, in the order of their first loops.

    By Hartigan's leader algorithm, on the logarithms of the operation counts. A loop joins the nearest group
    with its verdict and nesting, or else leads a new one.
    """
    leaders: dict[tuple[str, bool], dict[int, list[float]]] = {}
    result, count = [], 0
    for loop in loops:
        shape = [math.log1p(float(loop.features[name] or 0)) for name in _SHAPE]
        peers = leaders.setdefault((loop.parallel.verdict, bool(loop.features["innermost"])), {})
        distances = [(math.dist(shape, each), number) for number, each in peers.items()]
        distance, group = min(distances, default=(math.inf, 0))
        if distance > _GROUP_RADIUS:
            group = count = count + 1
            peers[group] = shape
        result.append(replace(loop, group=group))
    return result

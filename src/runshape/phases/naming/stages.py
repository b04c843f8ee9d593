"""Groups phases into the few stages that a person would count.

Phases are as fine as the points' accuracy needs: one loop on growing data may make five. A stage is the same
code, for the same callers, in any proportions and at any speed.
"""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Floats
from runshape.phases.clustering.grouping import Labels, by_first_appearance
from runshape.phases.naming.code_mix import CodeMix

MOST_STAGES = 8
_MOST_FOUNDERS = 32
_LEEWAY = 4
"""Code counts as another phase's too, up to this many times its share there."""
_NOVEL = 0.2
"""A phase founds a stage if this share of it is in none that is larger."""
_ALIKE_COSINE = 0.65
"""Of projected vectors. An even mixture of two phases has 0.71 with each."""
_SAME_FUNCTIONS, _SOME_FUNCTIONS = 0.75, 0.3
_MOST_OF_ONE_FUNCTION = 0.75
"""A function that is more of the run than this holds the stages, as `main` does, and is not one itself."""
_MINOR, _SLIGHT = 0.05, 0.015


class _Founder(NamedTuple):
    blocks: Floats
    callers: Floats


def find_stages(
    labels: Labels, lengths: NDArray[np.int64], vectors: NDArray[np.float32], mix: CodeMix | None
) -> Labels:
    """The stage of each phase, numbered by first appearance. Without `mix`, it goes by the vectors."""
    shares = np.bincount(labels, lengths) / lengths.sum()
    by_size = np.argsort(-shares, kind="stable").tolist()
    stages = _by_code(mix, by_size) if mix else _by_direction(labels, lengths, vectors, by_size)
    stages = by_first_appearance(stages)
    while stages.max():
        sizes = np.bincount(stages, shares).astype(np.float64)
        overlap = _function_overlap(mix.joined(stages)) if mix else lambda one, other: 0.0
        pair = _of_one_function(sizes, overlap) or _smallest_and_host(sizes, overlap, stages[labels])
        if not pair:
            break
        stages = by_first_appearance(np.where(stages == pair[0], pair[1], stages))
    return stages


def _by_code(mix: CodeMix, by_size: Sequence[int]) -> Labels:
    """A mixture of two stages, as where one ends, has nothing new, and joins the one that it has more of."""

    def described(phase: int) -> _Founder:
        return _Founder(blocks := mix.blocks(phase), mix.caller_shares(blocks))

    founders: list[_Founder] = []
    for own in map(described, by_size):
        if len(founders) == _MOST_FOUNDERS:
            break
        known = [_shared(mix, own, each, _LEEWAY) for each in founders]
        if not known or np.maximum.reduce(known).sum() < 1 - _NOVEL:
            founders.append(own)
    overlaps = (
        [_shared(mix, own, each, 1).sum() for each in founders] for own in map(described, range(len(mix)))
    )
    return np.array(list(map(np.argmax, overlaps)), np.int32)


def _shared(mix: CodeMix, own: _Founder, other: _Founder, leeway: float) -> Floats:
    """For each block that `own` runs: as much of its share as `other` has too, from the same callers."""
    callee, functions = mix.links[1], len(mix.code.functions)
    agreement = np.bincount(callee, np.minimum(own.callers, leeway * other.callers), functions)
    own_calls, other_calls = (np.bincount(callee, each.callers, functions) for each in (own, other))
    agreement = np.where((own_calls > 0) & (other_calls > 0), agreement, 1)
    ran = np.flatnonzero(own.blocks)
    shares = np.minimum(own.blocks[ran], leeway * other.blocks[ran])
    return np.asarray(shares * agreement[mix.code.function_of[ran]])


def _by_direction(
    labels: Labels, lengths: NDArray[np.int64], vectors: NDArray[np.float32], by_size: Sequence[int]
) -> Labels:
    centres = np.array([np.bincount(labels, lengths * column) for column in vectors.T], np.float64).T
    centres /= np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-300)
    founders = [by_size[0]]
    for phase in by_size[1:]:
        if len(founders) < _MOST_FOUNDERS and (centres[founders] @ centres[phase]).max() < _ALIKE_COSINE:
            founders.append(phase)
    return np.asarray((centres @ centres[founders].T).argmax(axis=1), np.int32)


def _function_overlap(mix: CodeMix) -> Callable[[int, int], float]:
    """Of two stages, by functions that have the same main caller. `main` is left out."""
    is_part = ~mix.code.are_mains
    blocks = [mix.blocks(stage) for stage in range(len(mix))]
    shares, callers = list(map(mix.by_function, blocks)), list(map(mix.main_links, blocks))

    def overlap(one: int, other: int) -> float:
        agree = (callers[one] == callers[other]) | (callers[one] < 0) | (callers[other] < 0)
        return float(np.minimum(shares[one], shares[other]) @ (is_part & agree))

    return overlap


def _of_one_function(sizes: Floats, overlap: Callable[[int, int], float]) -> tuple[int, int] | None:
    """Such as the loop that fills an array, and the one after it that sorts it."""
    stages = range(len(sizes))
    for one, other in combinations(stages, 2):
        if overlap(one, other) >= _SAME_FUNCTIONS:
            whole = sum(
                sizes[each] for each in stages if each == one or overlap(one, each) >= _SAME_FUNCTIONS
            )
            if whole <= _MOST_OF_ONE_FUNCTION or min(sizes[one], sizes[other]) < _SLIGHT:
                return one, other
    return None


def _smallest_and_host(
    sizes: Floats, overlap: Callable[[int, int], float], in_time: Labels
) -> tuple[int, int] | None:
    """A small stage joins one with much the same functions. A slight one joins its commonest neighbour."""
    is_crowded = len(sizes) > MOST_STAGES
    for stage in np.argsort(sizes, kind="stable").tolist():
        if sizes[stage] >= _MINOR and not is_crowded:
            break
        overlaps = [0 if each == stage else overlap(stage, each) for each in range(len(sizes))]
        if max(overlaps) >= _SOME_FUNCTIONS:
            return stage, int(np.argmax(overlaps))
        if sizes[stage] < _SLIGHT or is_crowded:
            beside = np.concatenate((in_time[1:][in_time[:-1] == stage], in_time[:-1][in_time[1:] == stage]))
            return stage, int(np.bincount(beside[beside != stage]).argmax())
    return None

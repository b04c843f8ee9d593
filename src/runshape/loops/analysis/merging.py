"""One row for each source loop, true of all its copies."""

from collections.abc import Iterable
from dataclasses import replace

from runshape.loops.parallel.wording import SETTLED
from runshape.loops.result.loops import VERDICTS, Loop, LoopId, Parallel

_DIFFERENT_CLAUSES = "its copies, such as template instances, need different clauses: separate them"


def merge_copies(rows: Iterable[Loop]) -> list[Loop]:
    """The verdict and the features are those of the worst copy, or of the largest among equals."""
    copies: dict[LoopId, list[Loop]] = {}
    for row in rows:
        copies.setdefault(row.id, []).append(row)
    return [_merged(group) if len(group) > 1 else group[0] for group in copies.values()]


def _merged(copies: list[Loop]) -> Loop:
    worst = max(
        copies, key=lambda each: (VERDICTS.index(each.parallel.verdict), each.features["instructions"] or 0)
    )
    return replace(
        worst,
        parallel=_agreed(worst.parallel, [each.parallel for each in copies]),
        copies=sum(each.copies for each in copies),
        _origins=tuple(dict.fromkeys(origin for each in copies for origin in each._origins)),
    )


def _agreed(worst: Parallel, copies: list[Parallel]) -> Parallel:
    pragma, rewrite = worst._pragma, worst._rewrite
    if not all(each._pragma or each._rewrite for each in copies):
        pragma = rewrite = None
    elif len({each._pragma for each in copies}) > 1:
        pragma, rewrite = None, next((each._rewrite for each in copies if each._rewrite), _DIFFERENT_CLAUSES)
    is_proven = worst.verdict == "proven"
    simd = max((each.simd for each in copies), key=VERDICTS.index)
    lanes = min((each.simd_max_lanes for each in copies if each.simd_max_lanes), default=None)
    assumptions = {each.text: each for copy in copies for each in copy.assumptions}
    options = dict.fromkeys(each for copy in copies for each in copy._options)
    shared = [
        each if all(each in copy._options for copy in copies) else each._replace(clause=None)
        for each in options
        if each.kind != SETTLED or all(each in copy._options for copy in copies)
    ]
    return replace(
        worst,
        pragma=pragma if is_proven else None,
        rewrite=rewrite if is_proven else None,
        assumptions=tuple(assumptions.values()) if worst.verdict != "no" or simd == "proven" else (),
        obstacles=tuple(dict.fromkeys(each for copy in (worst, *copies) for each in copy.obstacles)),
        simd=simd,
        simd_max_lanes=lanes if simd == "proven" else None,
        _pragma=pragma,
        _rewrite=rewrite,
        _options=tuple(shared),
    )

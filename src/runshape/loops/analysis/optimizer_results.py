"""What LLVM's optimiser adds to a row: whether it vectorises the loop, and the features of what it leaves."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from runshape.loops.analysis.one_module import describe_loop
from runshape.loops.clang.remarks import Remark
from runshape.loops.context import Context
from runshape.loops.result.loops import Loop

_OF_THE_SOURCE = ("annotated-parallel", "depth", "vectorizable", "vectorize-reason")
_OUTER = "LLVM vectorises only innermost loops"
_UNSEEN = "the vectoriser said nothing of this loop"


def with_remarks(rows: Sequence[Loop], remarks: Sequence[Remark]) -> list[Loop]:
    """Inlining makes copies of a loop. It is vectorisable if any of them is."""
    by_place: dict[tuple[int, int], list[Remark]] = {}
    for remark in remarks:
        by_place.setdefault((remark.line, remark.column), []).append(remark)
    result = []
    for row in rows:
        origin = row._origins[0]
        candidates = by_place.get((origin.line, origin.column), [])
        own = [
            each for each in candidates if origin.file == each.file or origin.file.endswith(f"/{each.file}")
        ]
        is_shared = row.via is not None and len({each.is_vectorized for each in own}) > 1
        # The loops from one macro share a place, and a remark there is about the innermost.
        is_misplaced = (
            not row.features["innermost"]
            and row.line == row.end_line
            and row.ordinal == 0
            and any(other.id[:4] == row.id[:4] and other.ordinal for other in rows)
        )
        verdict: bool | None
        if is_shared:
            verdict, reason = None, "LLVM vectorises it for some callers"
        elif own and not is_misplaced:
            best = max(own, key=lambda each: each.is_vectorized)
            verdict, reason = best.is_vectorized, best.message
        else:
            verdict, reason = (None, _UNSEEN) if row.features["innermost"] else (False, _OUTER)
        result.append(
            replace(row, features=row.features | {"vectorizable": verdict, "vectorize-reason": reason})
        )
    return result


def with_optimized_features(rows: Iterable[Loop], optimized: Context) -> list[Loop]:
    """The verdict stays that of the source, where a pragma goes. A loop that is gone keeps its features."""
    copies = [loop for each in optimized.views.plain.defined_functions for loop in optimized.loops(each)]
    copies.sort(key=lambda each: bool(each.location and not each.location.inlined_at))
    by_id = {loop.id: loop for loop in copies if loop.span}
    result = []
    for row in rows:
        loop = by_id.get(row._origins[0])
        if row.via:
            inlined = (each for each in copies if each.span and each.id == row._origins[0])
            loop = next((each for each in inlined if each.span[0].outermost[:3] == row.id[:3]), None)
        if loop:
            fresh = describe_loop(loop, loop, optimized)
            kept = {name: row.features[name] for name in _OF_THE_SOURCE}
            row = replace(row, features=fresh.features | kept | {"optimized": True}, callees=fresh.callees)
        result.append(row)
    return result

"""The loops that can take a directive and may pay for it, and the reason against each of the others."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from runshape.base.wording import percent_text
from runshape.loops.apply.choice import LEAST_GAIN, Work
from runshape.loops.apply.statements import SourceText, Span
from runshape.loops.payoff import too_little
from runshape.loops.result.loops import Loop, LoopId
from runshape.loops.source_text import pragma_lines

_ENOUGH_TRIPS_A_THREAD = 8
_OWN_DIRECTIVE = re.compile(
    r"(?im)^[ \t]*(?:#[ \t]*pragma[ \t]+omp|[!c*]\$omp)[ \t]+(?!simd|declare|threadprivate)"
)


@dataclass(frozen=True)
class Candidate:
    loop: Loop
    source: SourceText
    span: Span
    gain_cycles: float
    collapsed: Loop | None = None
    """The loop inside it whose iterations are shared out with its own."""
    schedule: str = ""

    @property
    def clauses(self) -> str:
        """All that follows `parallel for` or `parallel do`."""
        own = (self.loop.parallel.pragma or "").partition(" parallel ")[2].partition(" ")[2]
        words = [
            "collapse(2)" if self.collapsed else "",
            f"schedule({self.schedule})" if self.schedule else "",
            own,
        ]
        return "".join(f" {each}" for each in words if each)

    @property
    def pragma(self) -> str:
        return ("!$omp parallel do" if self.source.is_fortran else "#pragma omp parallel for") + self.clauses


def has_own_directives(text: str) -> bool:
    return bool(_OWN_DIRECTIVE.search(text))


def is_in_this_folder(path: str) -> bool:
    return not os.path.relpath(path).startswith(f"{os.pardir}{os.sep}")


def sort_out(
    loops: Sequence[Loop],
    sources: Mapping[str, SourceText],
    work: Mapping[LoopId, Work],
    threads: int,
    run_cycles: int,
) -> tuple[dict[LoopId, Candidate], dict[LoopId, str]]:
    candidates, reasons = {}, {}
    for loop in loops:
        source, own = sources.get(loop.file), work.get(loop.id)
        span = source.span_of(loop) if source and loop.parallel.pragma and own else None
        if reason := _against(loop, source, span, own, loops):
            reasons[loop.id] = reason
            continue
        assert source and span and own
        inner = _collapsible(loop, source, span, loops, work) if _is_uneven(own, threads) else None
        gain = own.gain(threads, work[inner.id] if inner else None)
        if gain >= LEAST_GAIN * run_cycles:
            candidates[loop.id] = Candidate(loop, source, span, gain, inner)
        elif own.iterations <= own.entries:
            reasons[loop.id] = "it has at most one iteration an entry"
        else:
            slight = f"it would save under {percent_text(LEAST_GAIN)} of the run, by the model"
            reasons[loop.id] = too_little(own.instructions / own.entries, "measured") or slight
    return candidates, reasons


def _against(
    loop: Loop, source: SourceText | None, span: Span | None, work: Work | None, loops: Sequence[Loop]
) -> str | None:
    parallel = loop.parallel
    if not work:
        return "it did not run"
    if parallel.rewrite:
        return f"it needs a change first: {parallel.rewrite}"
    if not parallel.pragma:
        verdict = "not parallel" if parallel.verdict == "no" else "not known to be parallel"
        return ": ".join((f"it is {verdict}", *parallel.blockers[:1]))
    if not source:
        return "its file is outside the current folder"
    if not span:
        return "its end is hidden by a macro or by conditional text"
    if loop.features["annotated-parallel"] or pragma_lines(source.text.splitlines(), loop.line):
        return "it has a pragma already"
    if has_own_directives(source.text[span.start : span.end]):
        return "it holds OpenMP of its own"
    if source.is_fortran and any(
        (each.file, each.end_line) == (loop.file, loop.end_line) and each.line < loop.line for each in loops
    ):
        return "it shares its last statement with the loop around it"
    return None


def _is_uneven(work: Work, threads: int) -> bool:
    trips = work.iterations / work.entries
    return trips < _ENOUGH_TRIPS_A_THREAD * threads and trips % threads != 0


def _collapsible(
    outer: Loop, source: SourceText, span: Span, loops: Sequence[Loop], work: Mapping[LoopId, Work]
) -> Loop | None:
    """Its only statement, if that is a parallel loop with fixed bounds that needs no other clause."""
    words = source.header_words(span)
    if "=" not in words or any(each.kind in ("linear", "lastprivate") for each in outer.parallel.clauses):
        return None
    changing = {words[words.index("=") - 1], "&", *(each.variable for each in outer.parallel.clauses)}
    shared_out = {(each.kind, each.variable, each.operator) for each in outer.parallel.clauses}
    for inner in (each for each in loops if each.id in work[outer.id].inner and each.file == outer.file):
        own = source.span_of(inner) if inner.parallel.pragma and inner.id in work else None
        if not own or not span.start < own.start < own.end <= span.end or not source.holds_only(span, own):
            continue
        header = source.header_words(own)
        if "=" not in header or changing & (set(header) - {header[header.index("=") - 1]}):
            continue
        if all((each.kind, each.variable, each.operator) in shared_out for each in inner.parallel.clauses):
            return inner
    return None

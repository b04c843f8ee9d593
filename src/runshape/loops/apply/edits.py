"""Puts directives into the text of the sources, and makes a patch of that. All else stays byte for byte."""

import difflib
import os
import textwrap
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from runshape.loops.apply.candidates import Candidate
from runshape.loops.apply.statements import SourceText, lines_of

Texts = dict[str, str]
"""Of the files that change, by path."""
_Insertion = tuple[int, str]

_COLUMNS, _FIXED_COLUMNS = 100, 72


def patched_texts(plan: Sequence[Candidate]) -> Texts:
    """Neighbouring loops share one parallel region."""
    return _edited(plan, lambda own: (edit for region in _regions(own) for edit in _region_edits(region)))


def timed_texts(plan: Sequence[Candidate], *, in_parallel: bool) -> Texts:
    """Each loop is timed by timers.c, under its place in the plan."""
    numbers = {each.loop.id: number for number, each in enumerate(plan)}

    def edits(own: list[Candidate]) -> Iterator[_Insertion]:
        for each in own:
            source, number = each.source, numbers[each.loop.id]
            directive = _directive(source, each.pragma, "") if in_parallel else []
            if source.is_fortran:
                first, last = f"      call runshape_enter({number})", "      call runshape_leave()"
            else:
                first, last = f"{{ runshape_enter({number});", "runshape_leave(); }"
            yield _lines_before(source, each.span.start, [first, *directive])
            yield _line_after(source, each.span.end, last)

    return _edited(plan, edits)


def unified_patch(plan: Sequence[Candidate]) -> bytes:
    """For `patch -p1` in the current folder."""
    sources = {each.source.path: each.source for each in plan}
    patch: list[str] = []
    for path, text in sorted(patched_texts(plan).items()):
        name = os.fsencode(os.path.relpath(path)).decode("latin-1")
        lines = difflib.unified_diff(
            lines_of(sources[path].text), lines_of(text), f"a/{name}\t", f"b/{name}\t"
        )
        patch += (
            each if each.endswith("\n") else f"{each}\n\\ No newline at end of file\n" for each in lines
        )
    return "".join(patch).encode("latin-1")


def _edited(plan: Sequence[Candidate], edits: Callable[[list[Candidate]], Iterator[_Insertion]]) -> Texts:
    texts = {}
    in_order = sorted(plan, key=lambda each: (each.source.path, each.span.start))
    for source, own in groupby(in_order, lambda each: each.source):
        pieces: list[str] = []
        done = 0
        for offset, added in sorted(edits(list(own)), key=lambda edit: edit[0]):
            pieces += source.text[done:offset], added.encode().decode("latin-1")
            done = offset
        texts[source.path] = "".join(pieces) + source.text[done:]
    return texts


def _regions(own: list[Candidate]) -> list[list[Candidate]]:
    regions: list[list[Candidate]] = []
    for each in own:
        if regions and each.source.are_neighbours(regions[-1][-1].span, each.span):
            regions[-1].append(each)
        else:
            regions.append([each])
    return regions


def _region_edits(region: list[Candidate]) -> Iterator[_Insertion]:
    source, is_shared = region[0].source, len(region) > 1
    indent = source.indent_at(region[0].span.start)
    if is_shared:
        opening = _directive(
            source, "!$omp parallel" if source.is_fortran else "#pragma omp parallel", indent
        )
        opening += [] if source.is_fortran else [f"{indent}{{"]
    for each in region:
        pragma = each.pragma.replace(" parallel ", " ", 1) if is_shared else each.pragma
        lines = [*_remarks(each, indent), *_directive(source, pragma, indent)]
        yield _lines_before(
            source, each.span.start, opening + lines if is_shared and each is region[0] else lines
        )
    if is_shared:
        closing = _directive(source, "!$omp end parallel", indent)[0] if source.is_fortran else f"{indent}}}"
        yield _line_after(source, region[-1].span.end, closing)


def _remarks(candidate: Candidate, indent: str) -> list[str]:
    judged = [each.parallel for each in (candidate.loop, candidate.collapsed) if each]
    remarks = (
        ["Observed, not proven: one run showed no dependence."]
        if any(each.verdict == "observed" for each in judged)
        else []
    )
    if assumed := list(dict.fromkeys(text for each in judged for text in each.assumes)):
        remarks.append(f"Assumes: {'; '.join(assumed)}.")
    text, source = " ".join(remarks), candidate.source
    if not text:
        return []
    if source.is_fortran:
        start, columns = ("! ", _FIXED_COLUMNS) if source.is_fixed_form else (f"{indent}! ", _COLUMNS)
        return _wrapped(text, start, start, columns)
    return _wrapped(
        text.replace("*/", "* /").replace("/*", "/ *") + " */", f"{indent}/* ", f"{indent} * ", _COLUMNS
    )


def _directive(source: SourceText, text: str, indent: str) -> list[str]:
    if source.is_fixed_form:
        return _wrapped(text, "", "!$omp& ", _FIXED_COLUMNS)
    goes_on, more = (" &", "!$omp& ") if source.is_fortran else (" \\", "    ")
    *firsts, last = _wrapped(text, indent, indent + more, _COLUMNS)
    return [*(line + goes_on for line in firsts), last]


def _wrapped(text: str, first: str, later: str, columns: int) -> list[str]:
    settings = {"initial_indent": first, "subsequent_indent": later}
    return textwrap.wrap(text, columns, break_long_words=False, break_on_hyphens=False, **settings)  # type: ignore[arg-type]


def _lines_before(source: SourceText, offset: int, lines: list[str]) -> _Insertion:
    """A statement in the middle of a line moves to one of its own."""
    before, added = source.before_on_line(offset), "".join(line + source.newline for line in lines)
    if not before.strip():
        return offset - len(before), added
    return offset, source.newline + added + source.indent_at(offset)


def _line_after(source: SourceText, offset: int, line: str) -> _Insertion:
    if source.is_fortran:
        return offset, line + source.newline
    return offset, source.newline + line

"""Source text with the suggested pragmas in it, to try on the compiler, and withdrawing those that fail."""

import re
from collections.abc import Sequence
from dataclasses import replace

from runshape.loops.parallel.wording import clause_texts
from runshape.loops.result.loops import Loop
from runshape.loops.source_text import SourceLines, pragma_lines

_OPENMP = re.compile(r"\s*#\s*pragma\s+omp\b")


def fullest_pragma(row: Loop) -> str:
    """With the clauses that a trace may add."""
    optional = clause_texts([each.clause for each in row.parallel._options if each.clause])
    return " ".join([row.parallel._pragma or "", *optional])


def texts_with_pragmas(rows: Sequence[Loop], source_lines: SourceLines) -> dict[str, bytes]:
    """Every line keeps its number. The user's own OpenMP pragmas are taken out, as ours stand in for them."""
    places: dict[str, dict[tuple[int, int], str]] = {}
    for row in rows:
        if row.parallel._pragma:
            places.setdefault(row.file, {})[row.line, row.column] = fullest_pragma(row)
    texts = {}
    for file, pragmas in places.items():
        lines = list(source_lines(file))
        starts = {number for number, line in enumerate(lines, 1) if _OPENMP.match(line)}
        for start in starts.union(*(pragma_lines(lines, line) for line, _ in pragmas)):
            for index in range(start - 1, len(lines)):
                goes_on, lines[index] = lines[index].rstrip().endswith("\\"), ""
                if not goes_on:
                    break
        for (line, column), pragma in sorted(pragmas.items(), reverse=True):
            words = pragma.removeprefix("#pragma ").encode(errors="replace").decode("latin-1")
            text = lines[line - 1]
            lines[line - 1] = f'{text[: column - 1]}_Pragma("{words}") {text[column - 1 :]}'
        texts[file] = "\n".join(lines).encode("latin-1")
    return texts


def without_refused_pragmas(
    rows: Sequence[Loop], errors: Sequence[tuple[str, int, str]], compiler: str = "clang"
) -> list[Loop]:
    """An error on a loop's first line is its own. One further in counts against every loop around it."""
    starts = {(row.file, row.line) for row in rows if row.parallel._pragma}
    result = []
    for row in rows:
        messages = [
            message
            for file, line, message in errors
            if file == row.file
            and row.line <= line <= row.end_line
            and (line == row.line or (file, line) not in starts)
        ]
        if messages and (pragma := row.parallel._pragma):
            rewrite = f'mend what {compiler} refuses ("{messages[0]}"); then: {pragma}'
            shown = rewrite if row.parallel.pragma else None
            parallel = replace(row.parallel, pragma=None, rewrite=shown, _pragma=None, _rewrite=rewrite)
            row = replace(row, parallel=parallel)
        result.append(row)
    return result

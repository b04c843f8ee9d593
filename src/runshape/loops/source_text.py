"""The little that is read from the source itself: pragmas, a `for` header, the target of an assignment."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from pathlib import Path, PurePath
from typing import NamedTuple

from runshape.loops.ir.debug import Location

SourceLines = Callable[[str], Sequence[str]]
"""A file's lines, with one character for each byte as compilers count columns. Empty if it cannot be read."""

FIXED_FORM_SUFFIXES = (".f", ".for", ".ftn", ".fpp", ".f77")
FREE_FORM_SUFFIXES = (".f90", ".f95", ".f03", ".f08", ".f18")
_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/|\\\n
    |( "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' | [\w$\x80-\xff]+ | <<=|>>=|->|\+\+|--|<<|>>|&&|\|\||::
     | [-+*/%&|^<>=!]= | \S )""",
    re.VERBOSE | re.DOTALL,
)
_PRAGMA = re.compile(r'\s*(?:#\s*pragma\s+|_Pragma\s*\(\s*")(.*)', re.DOTALL)
_ASSERTS_PARALLEL = re.compile(
    r"(?:omp|acc)\b.*\b(?:for|simd|loop|taskloop|distribute|kernels)\b|(?:GCC\s+)?ivdep|simd|.*assume_safety",
    re.DOTALL,
)
_FORTRAN_DIRECTIVE = re.compile(r"(?:\s*!|[c*])((?:\$omp|\$acc|dir\$|gcc\$).*)", re.IGNORECASE)
_ASSERTS_PARALLEL_DO = re.compile(
    r"(?!.*\bend\b).*\b(?:do|simd|loop|taskloop|distribute|ivdep)\b", re.IGNORECASE
)
_THREADPRIVATE = re.compile(r"omp\s+threadprivate\s*\(([^)]*)")
_CHANGES = frozenset({"++", "--", "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="})
_RELATIONS = frozenset({"<", "<=", ">", ">=", "!="})
_LOOSER_THAN_RELATIONS = frozenset({"==", "&", "|", "^", "&&", "||", "?", ",", "and", "or"})
_MAX_SOURCE_BYTES = 128 << 20
_MAX_HEADER_LINES = 40
_MAX_PRAGMA_LINES = 30


class ForHeader(NamedTuple):
    counter: str
    """Empty for a range-based loop."""
    words: frozenset[str]
    """The tokens of its start, bound and step."""
    needs_an_order: bool = False
    """It tests with `!=`, which GCC takes only with a step that is written as 1."""


def has_fortran_suffix(file: str) -> bool:
    return PurePath(file).suffix.lower() in FIXED_FORM_SUFFIXES + FREE_FORM_SUFFIXES


def read_source_lines(file: str) -> list[str]:
    path = Path(file)
    try:
        if not path.is_file() or path.stat().st_size > _MAX_SOURCE_BYTES:
            return []
        return [line.decode("latin-1") for line in path.read_bytes().splitlines()]
    except (OSError, ValueError):
        return []


def tokens_of(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if token]


def text_between(lines: Sequence[str], start: Location, end_line: int) -> str:
    text = "\n".join(lines[start.line - 1 : end_line])[start.column - 1 :]
    return text.lower() if has_fortran_suffix(start.file) else text


def pragma_lines(lines: Sequence[str], line: int) -> dict[int, str]:
    """The pragmas directly above a line, by the number of their first lines."""
    found: dict[int, str] = {}
    end = min(line - 1, len(lines))
    while end > max(line - _MAX_PRAGMA_LINES, 0):
        start = end
        while start > 1 and lines[start - 2].rstrip().endswith("\\"):
            start -= 1
        text = "\n".join(lines[start - 1 : end])
        if pragma := _PRAGMA.match(text):
            found[start] = pragma[1]
        elif tokens_of(text)[:1] not in ([], ["#"]):
            break
        end = start - 1
    return found


def is_annotated_parallel(lines: Sequence[str], line: int) -> bool:
    above = (_FORTRAN_DIRECTIVE.match(each) for each in reversed(lines[: max(line - 1, 0)]))
    if any(found and _ASSERTS_PARALLEL_DO.match(found[1]) for found in takewhile(bool, above)):
        return True
    return any(_ASSERTS_PARALLEL.match(each) for each in pragma_lines(lines, line).values())


def threadprivate_names(files: Iterable[Sequence[str]]) -> set[str]:
    """OpenMP's pragmas leave no sign in the IR that is analysed or traced."""
    lists = (names for lines in files for names in _THREADPRIVATE.findall("\n".join(lines)))
    return {name for names in lists for name in re.findall(r"\w+", names)}


def for_header(lines: Sequence[str], start: Location) -> ForHeader | None:
    """The header at `start`, if it has OpenMP's canonical form."""
    tokens = tokens_of(text_between(lines, start, start.line + _MAX_HEADER_LINES))
    if tokens[:2] != ["for", "("]:
        return None
    # The tokens between semicolons, and the same with those inside brackets blanked out.
    parts: list[list[str]] = [[]]
    tops: list[list[str]] = [[]]
    depth = 0
    for token in tokens[2:]:
        depth -= token in (")", "]", "}")
        if depth < 0:
            break
        if token == ";" and depth == 0:
            parts.append([])
            tops.append([])
            continue
        parts[-1].append(token)
        tops[-1].append(token if depth == 0 else "")
        depth += token in ("(", "[", "{")
    if len(parts) == 1 and ":" in tops[0]:
        container = parts[0][tops[0].index(":") + 1 :]
        return None if _CHANGES & set(container) else ForHeader("", frozenset(container))
    if len(parts) != 3 or "=" not in tops[0]:
        return None
    first, test, advance = parts
    equals = tops[0].index("=")
    counter, initial = first[equals - 1], first[equals + 1 :]
    if "," in tops[0][equals:] or "," in tops[2] or (equals > 1 and first[equals - 2] in (".", "->", ",")):
        return None
    if _LOOSER_THAN_RELATIONS & set(tops[1]) or len(test) < 3:
        return None
    if test[0] == counter and test[1] in _RELATIONS:
        relation, bound = test[1], test[2:]
    elif test[-1] == counter and test[-2] in _RELATIONS:
        relation, bound = test[-2], test[:-2]
    else:
        return None
    step = _step_of(advance, counter)
    words = frozenset([*initial, *bound, *(step or ())])
    if step is None or counter in words or _CHANGES & words:
        return None
    return ForHeader(counter, words, relation == "!=" and step not in ([], ["1"]))


def assigned_target(lines: Sequence[str], operator: Location) -> list[str] | None:
    """The tokens of `a[i][j]`, `sum` or `*p`, given the place of the operator that assigns to it."""
    if not 0 < operator.line <= len(lines):
        return None
    line = lines[operator.line - 1]
    if has_fortran_suffix(operator.file):
        # flang gives the place of the statement's start.
        tokens = tokens_of(line[operator.column - 1 :].lower())
        return tokens[: tokens.index("=")] if "=" in tokens[1:] else None
    before, after = tokens_of(line[: operator.column - 1]), tokens_of(line[operator.column - 1 :])
    if not after or after[0] not in _CHANGES:
        return None
    depth = 0
    for start in range(len(before), -1, -1):
        if start == 0 or (depth == 0 and before[start - 1] in (";", "{", "}", ")", "else", ":")):
            break
        depth += (before[start - 1] == "]") - (before[start - 1] == "[")
    target = before[start:]
    if not target and after[0] in ("++", "--") and ";" in after:
        target = after[1 : after.index(";")]
    return target or None


def _step_of(advance: list[str], counter: str) -> list[str] | None:
    if sorted(advance) in (sorted([counter, "++"]), sorted([counter, "--"])):
        return []
    if advance[:2] in ([counter, "+="], [counter, "-="]):
        return advance[2:]
    if advance[:4] in ([counter, "=", counter, "+"], [counter, "=", counter, "-"]):
        return advance[4:] if not {"+", "-", "<<", ">>", "?", "&", "|", "^"} & set(advance[4:]) else None
    return advance[2:-2] if advance[:2] == [counter, "="] and advance[-2:] == ["+", counter] else None

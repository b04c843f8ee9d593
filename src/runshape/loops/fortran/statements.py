"""A source file's statements, in free or fixed form."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_PIECE = re.compile(r"""'[^']*'?|"[^"]*"?|!.*|;|[^'"!;]+""")
_LABEL = re.compile(r"\d+")
_TAB_FORM = re.compile(r"( {0,5}\d* *)\t([1-9]?)")
_FREE_SENTINEL = re.compile(r"\s*!\$((?:omp|acc|\s).*)", re.IGNORECASE)
_FIXED_SENTINEL = re.compile(r"(?:\s*!|[c*])\$((?:omp|acc|[\s\d]).*)", re.IGNORECASE)


class Form(NamedTuple):
    is_fixed: bool = False
    columns: int | None = 72
    """Of a line in fixed form. None if all count."""


class Statement(NamedTuple):
    """Or a line for the preprocessor, whose text starts with `#`."""

    line: int
    end_line: int
    text: str
    """In lower case, without blanks, label and comments. Each string is `''`."""
    label: int | None = None
    starts_its_line: bool = True
    ends_its_line: bool = True


def read_statements(lines: Sequence[str], form: Form) -> list[Statement]:
    statements = []
    for group in _fixed_lines(lines, form) if form.is_fixed else _free_lines(lines):
        first, last = group[0][0], group[-1][0]
        if group[0][1].startswith("#"):
            statements.append(Statement(first, last, "".join(group[0][1].split()).lower()))
            continue
        parts: list[tuple[int, str]] = []
        is_open = False
        for number, code in group:
            for place, piece in enumerate(code.split(";")):
                is_open &= place == 0
                if piece := "".join(piece.split()).lower():
                    parts.append((number, piece) if not is_open else (parts[-1][0], parts.pop()[1] + piece))
                    is_open = True
        for place, (number, text) in enumerate(parts):
            label = _LABEL.match(text)
            text, value = (text[label.end() :], int(label[0])) if label else (text, None)
            statements.append(Statement(number, last, text, value, place == 0, place == len(parts) - 1))
    return statements


def _code(text: str, quote: str) -> tuple[str, str]:
    """A line without its comment and its strings' contents. `quote` is that of a string that goes on."""
    code, goes_on = [], ""
    for piece in _PIECE.findall(quote + text):
        if piece[0] in "'\"":
            is_closed = len(piece) > 1 and piece[-1] == piece[0]
            goes_on = "" if is_closed else piece[0]
            code.append("''" if is_closed else "&" if piece.rstrip().endswith("&") else "")
        elif piece[0] != "!":
            code.append(piece)
    return "".join(code), goes_on


def _numbered(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Without those that continue a line for the preprocessor."""
    is_macro = False
    for number, line in enumerate(lines, 1):
        if not is_macro:
            yield number, line
        is_macro = (is_macro or line.lstrip().startswith("#")) and line.endswith("\\")


def _free_lines(lines: Sequence[str]) -> Iterator[list[tuple[int, str]]]:
    """Each line with those that continue it."""
    group: list[tuple[int, str]] = []
    quote = ""
    for number, line in _numbered(lines):
        line = line.strip()
        if line.startswith("#"):
            yield [(number, line)]
        elif line and line[0] != "!":
            code, quote = _code(line.removeprefix("&"), quote)
            code = code.rstrip()
            group.append((number, code.removesuffix("&")))
            if not code.endswith("&"):
                yield group
                group, quote = [], ""
    if group:
        yield group


def _fixed_lines(lines: Sequence[str], form: Form) -> Iterator[list[tuple[int, str]]]:
    group: list[tuple[int, str]] = []
    quote = ""
    for number, line in _numbered(lines):
        if tab := _TAB_FORM.match(line):
            line = f"{tab[1].strip():5}{tab[2]:1}{line[tab.end() :]}"
        line = line[: form.columns]
        start = line.lstrip()
        is_continued = line[:5].isspace() and line[5:6].strip() not in ("", "0")
        if not is_continued and (not start or start[0] == "!" or line[0] in "cCdD*"):
            continue
        if not is_continued and group:
            yield group
            group, quote = [], ""
        if not is_continued and start[0] == "#":
            yield [(number, start)]
            continue
        code, quote = _code(line[6:], quote)
        group.append((number, line[:5] + code))
    if group:
        yield group


def directives_in(lines: Sequence[str], form: Form) -> dict[int, str]:
    """The lines that only OpenMP or OpenACC reads, in lower case and from after the `$`, by number."""
    sentinel = _FIXED_SENTINEL if form.is_fixed else _FREE_SENTINEL
    found = ((number, sentinel.match(line)) for number, line in enumerate(lines, 1))
    return {number: each[1].lower() for number, each in found if each}

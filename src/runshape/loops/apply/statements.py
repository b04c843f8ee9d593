"""Where a loop's statement lies in the text of its file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from runshape.loops.result.loops import Loop

_C_BLANK = r"\s|//[^\n]*|/\*.*?\*/"
_C_TOKEN = re.compile(
    rf"""(?m:^[ \t]*\#(?:\\\r?\n|[^\n])*) | {_C_BLANK}
    | ( "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' | \d[\w'.]* | \w+ | . )""",
    re.VERBOSE | re.DOTALL,
)
_C_GAP = re.compile(f"(?:{_C_BLANK})*+", re.DOTALL)
_FORTRAN_GAP = re.compile(r"(?:\s|![^$\n][^\n]*|!\n)*+")
_CONDITIONAL = re.compile(r"(?m)^[ \t]*#[ \t]*(if|el|endif)")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")


@dataclass(frozen=True)
class Span:
    start: int
    end: int


class SourceText:
    """A character for each byte, as compilers count columns, so that any encoding comes through unchanged."""

    def __init__(self, path: str, *, is_fortran: bool, is_fixed_form: bool) -> None:
        self.path, self.is_fortran, self.is_fixed_form = path, is_fortran, is_fixed_form
        self.text = Path(path).read_bytes().decode("latin-1")
        self.newline = "\r\n" if "\r\n" in self.text else "\n"
        self._starts = [0, *accumulate(map(len, lines_of(self.text)))]

    def span_of(self, loop: Loop) -> Span | None:
        """None where macros or conditional text hide its end. A Fortran loop's is of whole lines."""
        if not 0 < loop.line <= loop.end_line < len(self._starts):
            return None
        if self.is_fortran:
            return Span(self._starts[loop.line - 1], self._starts[loop.end_line])
        start = self._starts[loop.line - 1] + loop.column - 1
        try:
            end = _Statements(self._tokens(start)).skip()
        except (StopIteration, RecursionError):
            return None
        return (
            Span(start, end) if self._starts[loop.end_line - 1] < end <= self._starts[loop.end_line] else None
        )

    def before_on_line(self, offset: int) -> str:
        return self.text[self.text.rfind("\n", 0, offset) + 1 : offset]

    def indent_at(self, offset: int) -> str:
        line = self.text[offset - len(self.before_on_line(offset)) :].partition("\n")[0]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def are_neighbours(self, first: Span, second: Span) -> bool:
        """Whether they are statements of one block, with only comments between."""
        if first.end > second.start or _CONDITIONAL.search(self.text, first.start, second.end):
            return False
        if self.is_fortran:
            return bool(_FORTRAN_GAP.fullmatch(self.text, first.end, second.start))
        if not _C_GAP.fullmatch(self.text, first.end, second.start):
            return False
        *_, (previous, _end) = [("", 0), *self._tokens(0, first.start)]
        return previous in (";", "{", "}")

    def holds_only(self, outer: Span, inner: Span) -> bool:
        if self.is_fortran:
            rest = self.text[outer.start : inner.start] + self.text[inner.end : outer.end]
            return len([line for line in lines_of(rest) if not _FORTRAN_GAP.fullmatch(line)]) == 2
        before = _Statements(self._tokens(outer.start, inner.start))
        before.skip_header()
        around = [token for token, _ in (*before.rest(), *self._tokens(inner.end, outer.end))]
        return "".join(around) in ("", "{}")

    def header_words(self, loop: Span) -> list[str]:
        """The first of these that is assigned to is its counter."""
        if self.is_fortran:
            return re.findall(r"\w+|=|&", self.text[loop.start : loop.end].partition("\n")[0].lower())
        end = _Statements(self._tokens(loop.start)).skip_header()
        return [token for token, _ in self._tokens(loop.start, end)]

    def _tokens(self, start: int, end: int | None = None) -> Iterator[tuple[str, int]]:
        """Each with its end. Of conditional text, only the first branch that is met counts."""
        skipped_depth = 0
        for each in _C_TOKEN.finditer(self.text, start, len(self.text) if end is None else end):
            if each[1] and not skipped_depth:
                yield each[1], each.end()
            elif conditional := _CONDITIONAL.match(each[0]):
                steps = {"if": 1, "endif": -1} if skipped_depth else {"el": 1}
                skipped_depth += steps.get(conditional[1], 0)


def lines_of(text: str) -> list[str]:
    """With their ends. A form feed ends none."""
    return _LINE.findall(text)


class _Statements:
    """Raises StopIteration where the tokens run out."""

    def __init__(self, tokens: Iterator[tuple[str, int]]) -> None:
        self._tokens = tokens
        self._ahead: list[tuple[str, int]] = []

    def rest(self) -> list[tuple[str, int]]:
        return [*self._ahead, *self._tokens]

    def skip(self) -> int:
        """One statement. Returns its end."""
        word = self._peek()
        if word == "{":
            return self._skip_group()
        if word in ("for", "while", "switch", "if"):
            self.skip_header()
            end = self.skip()
            if word != "if" or self._peek() != "else":
                return end
            self._take()
            return self.skip()
        if word == "do":
            self._take()
            self.skip()
        while self._peek() != ";":
            self._skip_group()
        return self._take()[1]

    def skip_header(self) -> int:
        while self._peek() != "(":
            self._take()
        return self._skip_group()

    def _skip_group(self) -> int:
        """A token, or all from a bracket to its match."""
        depth = 0
        while True:
            token, end = self._take()
            depth += (token in _OPENING) - (token in _CLOSING)
            if depth <= 0:
                return end

    def _peek(self) -> str:
        self._ahead.append(self._take())
        return self._ahead[-1][0]

    def _take(self) -> tuple[str, int]:
        return self._ahead.pop() if self._ahead else next(self._tokens)

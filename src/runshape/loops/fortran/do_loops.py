"""The `do` loops of a source file, and what in their text keeps a directive from standing before them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from runshape.loops.fortran.statements import Form, Statement, directives_in, read_statements

COUNTED_FORM = "write it as `do i = start, end, step`, with an integer `i`"
_DO = re.compile(r"(?:[\w$]+:)?do(\d*),?(.*)")
_COUNTED = re.compile(r"([a-z_$][\w$]*)=(.*)")
_UNCOUNTED = re.compile(r"(while|concurrent)\(.*|")
_END_DO = re.compile(r"enddo[\w$]*")
_ASSOCIATION = re.compile(r"(?:[\w$]+:)?(?:associate|select(?:type|rank|case))\((.*)\)")
_END_ASSOCIATION = re.compile(r"end(?:associate|select)[\w$]*")
_NAME = re.compile(r"(?<![\w$%])[a-z_$][\w$]*")
_OPENS_A_REGION = re.compile(r"omp\s+parallel(?!\s*(?:do|loop))")
_CLOSES_A_REGION = re.compile(r"omp\s+end\s*parallel(?!\s*(?:do|loop))")
_ALLOWED_INSIDE = re.compile(r"acc|omp(?:\S|\s+(?:&|(?:end\s*)?(?:parallel|simd|atomic)))")


@dataclass(eq=False)
class DoLoop:
    statement: Statement
    kind: str
    """`counted`, `while`, `concurrent`, or empty for one without a test."""
    counter: str = ""
    bounds: str = ""
    """The text of its start, end and step."""
    end_label: int | None = None
    end_line: int = 0
    changes: list[str] = field(default_factory=list)
    """What must be rewritten before it can take a directive."""
    associated: set[str] = field(default_factory=set)
    """The variables to which a construct around it gives another name."""


def names_in(text: str) -> set[str]:
    return set(_NAME.findall(text))


def read_do_loops(lines: Sequence[str], form: Form) -> list[DoLoop]:
    loops = _Nesting(read_statements(lines, form)).loops
    directives = directives_in(lines, form)
    for loop in loops:
        loop.changes += _conflicts(loop, directives)
    return loops


class _Nesting:
    """The branches of an `#if` may each open a loop that one `end do` closes."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self.loops: list[DoLoop] = []
        self._open: list[list[DoLoop]] = []
        self._branches: list[list[list[list[DoLoop]]]] = []
        """For each open `#if`: the open loops before it, and at the end of each branch."""
        self._selectors: list[str] = []
        for statement in statements:
            if statement.text.startswith("#"):
                self._take_branch(statement.text)
            else:
                self._take(statement)

    def _take_branch(self, text: str) -> None:
        if text.startswith("#if"):
            self._branches.append([list(self._open)])
        elif text.startswith("#el") and self._branches:
            self._branches[-1].append(self._open)
            self._open = list(self._branches[-1][0])
        elif text.startswith("#endif") and self._branches:
            for other in self._branches.pop()[1:]:
                if len(other) == len(self._open):
                    pairs = zip(other, self._open, strict=True)
                    self._open = [list(dict.fromkeys(theirs + own)) for theirs, own in pairs]

    def _take(self, statement: Statement) -> None:
        if loop := _do_loop(statement):
            self._start(loop)
        elif found := _ASSOCIATION.fullmatch(statement.text):
            self._selectors.append(found[1] if "=>" in found[1] else "")
        elif _END_ASSOCIATION.fullmatch(statement.text) and self._selectors:
            self._selectors.pop()
        elif self._open and not self._open[-1][0].end_label and _END_DO.fullmatch(statement.text):
            self._end(statement)
        while self._open and statement.label and self._open[-1][0].end_label == statement.label:
            self._end(statement)

    def _start(self, loop: DoLoop) -> None:
        around = [each for group in self._open for each in group]
        if loop.kind != "counted":
            loop.changes.append(COUNTED_FORM)
        if not loop.statement.starts_its_line:
            loop.changes.append("start it on a line of its own")
        if loop.statement.label is not None:
            loop.changes.append(f"move the label {loop.statement.label} to a `continue` before it")
        if loop.end_label and any(each.end_label == loop.end_label for each in around):
            loop.changes.append("give it an `end do` of its own")
        if any(each.kind == "concurrent" for each in around):
            loop.changes.append("take it out of the `do concurrent` around it")
        if loop.counter in names_in(loop.bounds):
            loop.changes.append(f"keep `{loop.counter}` out of its own bounds")
        loop.associated = names_in(",".join(self._selectors))
        self.loops.append(loop)
        self._open.append([loop])

    def _end(self, statement: Statement) -> None:
        for loop in self._open.pop():
            loop.end_line = statement.end_line


def _do_loop(statement: Statement) -> DoLoop | None:
    found = _DO.fullmatch(statement.text)
    if found is None:
        return None
    label = int(found[1]) if found[1] else None
    outside = found[2]
    while (flatter := re.sub(r"\([^()]*\)|\[[^][]*\]", "", outside)) != outside:
        outside = flatter
    if (counted := _COUNTED.fullmatch(found[2])) and "," in outside:
        return DoLoop(statement, "counted", counted[1], counted[2], label)
    other = None if "=" in outside else _UNCOUNTED.fullmatch(found[2])
    return DoLoop(statement, other[1] or "", end_label=label) if other else None


def _conflicts(loop: DoLoop, directives: dict[int, str]) -> Iterator[str]:
    """With the OpenMP that the source has already."""
    earlier = [text for number, text in directives.items() if number < loop.statement.line]
    regions = sum(bool(_OPENS_A_REGION.match(each)) - bool(_CLOSES_A_REGION.match(each)) for each in earlier)
    above = loop.statement.line - 1
    while directives.get(above, "omp ")[3:].lstrip().startswith(("&", "+", ">")):
        above -= 1
    if regions > 0 or re.match(r"omp\s+(?:do|distribute|loop)\b", directives.get(above, "")):
        yield "take it out of its `omp parallel` region, where every thread would run all of it"
    for number, text in directives.items():
        if loop.statement.line < number <= loop.end_line and not _ALLOWED_INSIDE.match(text):
            yield f"remove line {number}, which only a build with OpenMP reads"
            return

"""A nest as a tree, and as C. Its integer expressions are text that means the same in C and in Python."""

from dataclasses import dataclass
from typing import NamedTuple

SIZE, MIDDLE, SIDE, DATA = 1024, 512, 32, 64
"""As in nests.h."""

# The number of elements of each variable that a clause can name. `p` points into the middle of the heap's.
GLOBALS = {
    "both": SIZE,
    "b": SIZE,
    "grid": SIDE * SIDE,
    "bins": DATA,
    "work": 4,
    "text": 5,
    "g": 1,
    "peak": 1,
}
LOCALS = {
    "s": 1,
    "t": 1,
    "k": 1,
    "top": 1,
    "small": 1,
    "seed": 1,
    "e": 1,
    "oi": 1,
    "oj": 1,
    "ol": 1,
    "tmp": 4,
}
SCRATCH = {"raw": 4, "vla": 64}
"""Locals that have no first value."""
FIRST_VALUES = {"s": [1], "t": [2], "tmp": [3, 4, 5, 6]}
"""Of the locals that an amount may read."""
_DECLARATIONS = (
    "unsigned s = 1, t = 2, top = 0, seed = 7, tmp[4] = {3, 4, 5, 6}, raw[4], vla[m + 1];"
    " int k = 0, e = 0, oi = 0, oj = 0, ol = 0; unsigned char small = 0;"
)


class Place(NamedTuple):
    text: str
    variable: str
    index: str = "0"
    """In elements of 4 bytes, or of 2 if `is_half`."""
    is_half: bool = False
    row: tuple[str, str] | None = None
    """For `row * length + column`: the row, and the name of the length."""
    limits: tuple[str, ...] = ()
    """The subscripts that must be below `SIDE`."""


class Effect(NamedTuple):
    kind: str
    """`read`, `write`, `+`, `^`, `max`; or `per-thread`, for a result that depends on the thread."""
    place: Place
    amount: str | None = None
    """What is stored, added or compared, if it is known. `AT(variable, index, is_half)` reads memory."""
    is_in_callee: bool = False
    """Whether a callee names the variable itself, where no clause reaches."""


class Statement(NamedTuple):
    text: str
    effects: tuple[Effect, ...]


class Branch(NamedTuple):
    condition: str
    body: list
    otherwise: list


class Jump(NamedTuple):
    keyword: str
    condition: str


@dataclass(eq=False)
class Loop:
    counter: str
    type: str
    """Empty if the counter is declared outside."""
    start: str
    relation: str
    bound: str
    step: int
    body: list
    line: int = 0

    @property
    def header(self) -> str:
        name, origin = self.counter, "b + MIDDLE + " if "*" in self.type else ""
        advance = {1: f"{name}++", -1: f"--{name}"}.get(self.step)
        advance = advance or f"{name} {'+' if self.step > 0 else '-'}= {abs(self.step)}"
        start, bound = f"{origin}({self.start})", f"{origin}({self.bound})"
        return f"for ({self.type} {name} = {start}; {name} {self.relation} {bound}; {advance})"


class Input(NamedTuple):
    n: int
    m: int
    lo: int
    w: int
    data: int


@dataclass(eq=False)
class Nest:
    name: str
    body: list
    returned: list[str]
    """The locals that its result depends on."""

    def text(self, first_line: int) -> list[str]:
        """Its lines. It notes in each loop the number that its own will have."""
        lines = [f"unsigned {self.name}(int n, int m, int lo, int w, unsigned *p) {{", _DECLARATIONS]
        _write(self.body, lines, first_line)
        results = (
            f"{name}[{index}]" if LOCALS[name] > 1 else name
            for name in self.returned
            for index in range(LOCALS[name])
        )
        terms = (f"{each} * {2 * place + 1}u" for place, each in enumerate(results))
        return [*lines, f"return {' + '.join(['0', *terms])}; }}"]


def walk(body: list, without: Loop | None = None):
    """Every node, but for one loop and what it holds."""
    for each in body:
        if each is not without:
            yield each
            yield from walk([*getattr(each, "body", ()), *getattr(each, "otherwise", ())], without)


def _write(body: list, lines: list[str], first_line: int) -> None:
    for each in body:
        if isinstance(each, Statement):
            lines.append(each.text)
        elif isinstance(each, Jump):
            lines.append(f"if ({each.condition}) {each.keyword};")
        elif isinstance(each, Loop):
            each.line = first_line + len(lines)
            lines.append(f"{each.header} {{")
            _write(each.body, lines, first_line)
            lines.append("}")
        else:
            lines.append(f"if ({each.condition}) {{")
            _write(each.body, lines, first_line)
            lines.append("} else {")
            _write(each.otherwise, lines, first_line)
            lines.append("}")

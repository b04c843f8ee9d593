"""Draws nests: symbolic bounds, counters of several types, scratch arrays, reductions, and calls."""

import random
from typing import NamedTuple

from random_nests.syntax import (
    LOCALS,
    MIDDLE,
    SIDE,
    Branch,
    Effect,
    Input,
    Jump,
    Loop,
    Nest,
    Place,
    Statement,
    walk,
)

_MAX_STATEMENTS = 5
_TYPES = ["int"] * 12 + ["", "", "long", "unsigned", "size_t", "short", "unsigned *"]
_TERMS = [
    "0",
    "{}",
    "{}",
    "{}",
    "{}",
    "{}",
    "2 * {}",
    "-{}",
    "QUOTIENT({}, 2)",
    "REMAINDER({}, 3)",
    "10 * {}",
]
_G, _STATE, _STREAM = Place("g", "g"), Place("", "library state"), Place("", "stream")


class Counter(NamedTuple):
    value: str
    """As an `int`."""
    pointer: str | None = None


class Value(NamedTuple):
    text: str
    effects: tuple[Effect, ...] = ()
    amount: str | None = None


def _named(name: str) -> Place:
    return Place(name, name)


def _element(name: str, index: str) -> Place:
    return Place(f"{name}[{index}]", name, index)


def _changed(place: Place, *, is_in_callee: bool) -> tuple[Effect, ...]:
    return tuple(Effect(kind, place, is_in_callee=is_in_callee) for kind in ("read", "write"))


class Generator:
    def __init__(self, seed: int) -> None:
        self._seed, self._random = seed, random.Random(seed)
        self._pick, self._flags = self._random.choice, 0
        # A nest that does a little of everything is never parallel.
        self._call_share, self._data_share = self._pick([0, 0, 0.2, 0.5]), self._pick([0, 0, 0.15, 0.5])

    def nest(self) -> Nest:
        body: list = []
        while not 0 < sum(isinstance(each, Statement) for each in walk(body)) <= _MAX_STATEMENTS:
            body = [self._loop([]) for _ in range(self._pick([1, 1, 1, 2]))]
        return Nest(f"nest{self._seed}", body, [name for name in LOCALS if self._chance(0.5)])

    def inputs(self) -> list[Input]:
        """Sizes at which loops run never, once and several times. Data 0 has no index twice."""
        data = self._pick([0, 0, 1])
        sizes = [(0, 1, 0), (1, 0, 1), (2, 3, 0), (5, 4, self._pick([-2, 1])), (7, 6, self._pick([0, 2]))]
        return [Input(n, m, lo, self._pick([40, 40, 40, 6]), data) for n, m, lo in sizes]

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _loop(self, outer: list[Counter]) -> Loop:
        pick, around, kind = self._pick, [each.value for each in outer], self._pick(_TYPES)
        name = ("" if kind else "o") + "ijl"[len(outer)]
        value = name if kind in ("int", "") else f"{'OFFSET' if '*' in kind else 'INT'}({name})"
        low = pick(["0", "0", "0", "1", "2", "lo", "lo - 1", *around])
        high = pick(["n", "n", "n", "m", "m", "n - 1", "4", "6", "1", *around])
        counters = [*outer, Counter(value, name if "*" in kind else None)]
        body = [node for _ in range(pick([1, 1, 1, 2, 2, 3])) for node in self._nodes(counters)]
        if self._chance(0.05):
            is_inner = not any(isinstance(each, Loop | Branch) for each in body) and not outer
            condition = self._condition(counters) if is_inner else self._flag(value)
            body.insert(pick([0, len(body)]), Jump(pick(["break", "continue"]), condition))
        if self._chance(0.2):
            return Loop(name, kind, high, pick([">", ">", ">=", "!="]), low, pick([-1, -1, -2]), body)
        return Loop(
            name, kind, low, pick(["<"] * 5 + ["<=", "<=", "!="]), high, pick([1, 1, 1, 1, 2, 3]), body
        )

    def _nodes(self, counters: list[Counter]) -> list:
        if len(counters) < 3 and self._chance(0.35 / len(counters)):
            return [self._loop(counters)]
        if self._chance(0.12):
            otherwise = [self._statement(counters)] if self._chance(0.25) else []
            return [Branch(self._condition(counters), self._nodes(counters), otherwise)]
        return self._idiom(counters) if self._chance(0.25) else [self._statement(counters)]

    def _condition(self, counters: list[Counter]) -> str:
        pick, values = self._pick, [each.value for each in counters]
        if self._chance(0.15 + self._data_share):
            return self._flag(pick(values))
        left = pick(["{}", "{}", "REMAINDER({}, 2)", "{} + 1"]).format(pick(values))
        return f"{left} {pick(['<', '==', '!=', '>='])} {pick(['0', '1', '3', 'n', *values])}"

    def _flag(self, value: str) -> str:
        """Each reads elements of its own, as the analysis takes conditions on data to be independent."""
        self._flags += 1
        return f"flag[{16 + self._flags % 24} + {value}]"

    def _idiom(self, counters: list[Counter]) -> list:
        pick, value, inner = self._pick, self._pick(counters).value, [*counters, Counter("q")]
        kind = pick(["fill", "fill", "indexed", "vla", "scalar", "count", "section", "extreme", "histogram"])

        def over(bound: str, statement: Statement) -> Loop:
            return Loop("q", "int", "0", "<", bound, 1, [statement])

        def use(place: Place, around: list[Counter] = counters) -> Statement:
            return self._assignment(self._array(around), pick(["=", "+="]), [self._read(place)], around)

        def assign(place: Place, around: list[Counter] = counters, operator: str = "=") -> Statement:
            return self._assignment(place, operator, [], around)

        if kind == "fill":
            name = pick(["raw", "tmp", "work"])
            bound = "4" if name == "raw" else pick(["4", "4", "2", f"1 + ({value} & 3)"])
            index = pick(["0", "1", "3", f"{value} & 3", f"pick[16 + {value}] & 3"])
            return [over(bound, assign(_element(name, "q"), inner)), use(_element(name, index))]
        if kind == "indexed":
            place = _element(pick(["raw", "tmp", "work"]), f"pick[16 + {value}] & 3")
            return [assign(place), use(place)]
        if kind == "vla":
            return [
                over("m", assign(_element("vla", "q"), inner)),
                over("m", use(_element("vla", "q"), inner)),
            ]
        if kind == "scalar":
            place = _named(pick(["t", "g"]))
            return [assign(place), use(place)]
        if kind == "count":
            amount = pick(["1", "2", "m", value])
            step = Statement(f"k += {amount};", (Effect("+", _named("k"), amount),))
            store = assign(_element("b", f"{MIDDLE} + k")._replace(row=("rows_in_k", "m")))
            return [store._replace(effects=(Effect("read", _named("k")), *store.effects)), step]
        if kind == "section":
            place = _element(pick(["p", "p", "tmp", "work"]), pick(["q", "q + 1"]))
            return [over("3", assign(place, inner, pick(["+=", "^="])))]
        if kind == "histogram":
            return [assign(_element("bins", f"pick[16 + {value}]"), operator="+=")]
        name, rival = pick(["top", "peak", "small"]), f"pick[16 + {value}]"
        text = pick(["if ({1} > {0}) {0} = {1};", "if ({0} < {1}) {0} = {1};"]).format(name, rival)
        return [Statement(text, (Effect("max", _named(name), rival),))]

    def _statement(self, counters: list[Counter]) -> Statement:
        pick, target = self._pick, self._place(counters)
        sources = [self._read(self._place(counters)) for _ in range(pick([0, 0, 1, 1, 2]))]
        if target.variable in ("b", "p") and "*" not in target.text[0] and self._chance(0.25):
            near = _element(target.variable, target.index + pick(["", " + 1", " - 1", " + 9"]))
            sources = [self._read(near._replace(row=target.row))]
        if not self._chance(self._call_share):
            return self._assignment(target, pick(["=", "=", "=", "+=", "^="]), sources, counters)
        if self._chance(0.5):
            return self._assignment(self._array(counters), "=", [self._called_value(counters)], counters)
        return self._call(self._array(counters) if target.is_half else target, self._mixed(sources, counters))

    def _called_value(self, counters: list[Counter]) -> Value:
        pick, place, value = self._pick, self._place(counters), self._pick(counters).value
        place = _named("t") if place.is_half else place
        letters = tuple(Effect("read", _element("text", str(index))) for index in range(5))
        return pick(
            [
                *(
                    Value(f"{name}(&{place.text})", (Effect("read", place),))
                    for name in ("get", "far_get", "library_get")
                ),
                *[Value(f"far_mix({value})")] * 3,
                Value("far_peek()", (Effect("read", _G, is_in_callee=True),)),
                Value("far_own()", (Effect("per-thread", _STATE),)),
                Value(pick(["library_next()", "rand()"]), _changed(_STATE, is_in_callee=True)),
                Value("rand_r(&seed)", _changed(_named("seed"), is_in_callee=False)),
                Value(f"(seed = {value}, rand_r(&seed))", (Effect("write", _named("seed")),)),
                Value(f"(frexp({value}, &e), e)", (Effect("write", _named("e")),)),
                Value("strlen(text)", letters),
                Value(
                    f"(text[pick[16 + {value}] & 3] = 'b' + ({value} == 1), strlen(text))",
                    (Effect("write", _element("text", f"pick[16 + {value}] & 3")), *letters),
                ),
            ]
        )

    def _call(self, place: Place, value: Value) -> Statement:
        write, names = Effect("write", place), ["put", "far_put", "far_put", "put_through", "library_put"]
        choices = [
            *((f"{name}(&{place.text}, {{}})", [write]) for name in names),
            (f"library_apply(far_put, &{place.text}, {{}})", [write]),
            (f"far_add(&{place.text}, {{}})", [Effect("+", place)]),
            (self._pick(["bump({})", "far_bump({})"]), [Effect("+", _G, is_in_callee=True)]),
            ("far_set({})", [Effect("write", _G, is_in_callee=True)]),
            ("fputc({}, sink)", _changed(_STREAM, is_in_callee=True)),
            ("__atomic_fetch_add(&hits, {}, __ATOMIC_RELAXED)", []),
        ]
        if place.variable in ("b", "p"):
            beside = Effect("write", place._replace(index=f"{place.index} + 1"))
            choices.append((f"memset(&{place.text}, {{}}, 8)", [write, beside]))
        text, effects = self._pick(choices)
        return Statement(text.format(value.text) + ";", (*value.effects, *effects))

    def _assignment(
        self, target: Place, operator: str, sources: list[Value], counters: list[Counter]
    ) -> Statement:
        value = self._mixed(sources, counters)
        kind = "write" if operator == "=" else operator[0]
        return Statement(
            f"{target.text} {operator} {value.text};", (*value.effects, Effect(kind, target, value.amount))
        )

    def _mixed(self, sources: list[Value], counters: list[Counter]) -> Value:
        """It both adds and multiplies, so that only `+=` and `^=` make reductions."""
        form = f"({' + '.join(['{}'] * len(sources) + self._some(counters) + ['1'])}) * 3 + 1"
        effects = tuple(effect for each in sources for effect in each.effects)
        amounts = [each.amount for each in sources]
        text = form.format(*(each.text for each in sources))
        return Value(text, effects, form.format(*amounts) if all(amounts) else None)

    def _some(self, counters: list[Counter]) -> list[str]:
        return [each.value for each in counters if self._chance(0.8)]

    def _read(self, place: Place) -> Value:
        amount = f"AT({place.variable!r}, {place.index}, {place.is_half})"
        return Value(place.text, (Effect("read", place),), amount)

    def _place(self, counters: list[Counter]) -> Place:
        if self._chance(0.7):
            return self._array(counters)
        if self._chance(0.65):
            return _named(self._pick(["s", "s", "t", "g"]))
        return _element(self._pick(["tmp", "work"]), self._pick(["0", "1", f"{counters[-1].value} & 1"]))

    def _array(self, counters: list[Counter]) -> Place:
        pick, values = self._pick, [each.value for each in counters]
        name = pick(["both.a", "both.a", "both.half", "b", "b", "b", "p", "p", "p", "grid"])
        if counters[-1].pointer and self._chance(0.6):
            return Place(f"*{counters[-1].pointer}", "b", f"{MIDDLE} + {values[-1]}")
        if name == "grid":
            row, column = (f"{pick([8, 8, 9])} + {each}" for each in (values[0], pick([values[-1], "0"])))
            return Place(f"grid[{row}][{column}]", name, f"({row}) * {SIDE} + {column}", limits=(row, column))
        terms, row = [pick(_TERMS).format(each) for each in values], None
        if self._chance(self._data_share):
            terms[pick(range(len(terms)))] = f"pick[16 + {pick(values)}]"
        elif self._chance(0.4 if len(values) > 1 else 0.1):
            row = values[0], pick(["w", "w", "m"])
            terms[0] = " * ".join(row)
        origin = 0 if name == "p" else MIDDLE * (2 if name == "both.half" else 1)
        index = " + ".join([str(origin + pick([0, 0, 0, 1, -1, 2])), *terms, *pick([[]] * 5 + [["n"]])])
        return Place(f"{name}[{index}]", name.partition(".")[0], index, name == "both.half", row)

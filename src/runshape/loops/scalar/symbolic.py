"""Integers as polynomials over unknowns, pointers as a base and an offset, and formulas over both."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from runshape.loops.ir.nests import IrLoop


@dataclass(eq=False)
class Symbol:
    """An unknown integer."""

    number: int
    scope: frozenset[int]
    """The headers of the loops in which it changes."""
    counts: IrLoop | None = None
    """The loop whose iteration number, from 0, it is."""
    value: str = ""
    """The IR value that it stands for."""
    slot: "Pointer | None" = None
    """Where it was loaded from, if the loop does not write there."""
    facts: "Formula | None" = None
    """What is known of it, in terms of itself and earlier symbols."""
    is_determined: bool = False
    """Whether its facts leave it just one value."""


Monomial = tuple[Symbol, ...]


_NUMBER = attrgetter("number")


class Polynomial:
    __slots__ = ("_hash", "_scope", "terms")

    def __init__(self, terms: dict[Monomial, int] | None = None) -> None:
        """No factor is 0."""
        self.terms = terms or {}
        self._hash: int | None = None
        self._scope: frozenset[int] | None = None

    @staticmethod
    def of(value: "Polynomial | Symbol | int") -> "Polynomial":
        if isinstance(value, Polynomial):
            return value
        if isinstance(value, int):
            return Polynomial({(): value}) if value else ZERO
        return Polynomial({(value,): 1})

    @staticmethod
    def sum_of(terms: Iterable[tuple[Monomial, int]]) -> "Polynomial":
        merged: dict[Monomial, int] = {}
        for monomial, factor in terms:
            merged[monomial] = merged.get(monomial, 0) + factor
        return Polynomial({monomial: factor for monomial, factor in merged.items() if factor})

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset(self.terms.items()))
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __add__(self, other: "Polynomial | Symbol | int") -> "Polynomial":
        return self._plus(Polynomial.of(other), 1)

    def __neg__(self) -> "Polynomial":
        return self * -1

    def __sub__(self, other: "Polynomial | Symbol | int") -> "Polynomial":
        return self._plus(Polynomial.of(other), -1)

    def _plus(self, other: "Polynomial", sign: int) -> "Polynomial":
        if not other.terms:
            return self
        terms = self.terms.copy()
        for monomial, factor in other.terms.items():
            if total := terms.get(monomial, 0) + sign * factor:
                terms[monomial] = total
            else:
                del terms[monomial]
        return Polynomial(terms)

    def __mul__(self, other: "Polynomial | Symbol | int") -> "Polynomial":
        if isinstance(other, int):
            return (
                Polynomial({each: factor * other for each, factor in self.terms.items()}) if other else ZERO
            )
        return Polynomial.sum_of(
            (tuple(sorted(left + right, key=_NUMBER)), left_factor * right_factor)
            for left, left_factor in self.terms.items()
            for right, right_factor in Polynomial.of(other).terms.items()
        )

    @property
    def constant(self) -> int | None:
        """Its value, if it has no unknown."""
        return None if any(self.terms) else self.terms.get((), 0)

    @property
    def constant_term(self) -> int:
        return self.terms.get((), 0)

    @property
    def symbols(self) -> list[Symbol]:
        return [symbol for monomial in self.terms for symbol in monomial]

    @property
    def scope(self) -> frozenset[int]:
        if self._scope is None:
            self._scope = frozenset().union(*[symbol.scope for each in self.terms for symbol in each])
        return self._scope

    def divided_by(self, symbol: Symbol) -> tuple["Polynomial", "Polynomial"]:
        """The quotient and the remainder."""
        quotient, remainder = {}, {}
        for monomial, factor in self.terms.items():
            if symbol in monomial:
                place = monomial.index(symbol)
                quotient[monomial[:place] + monomial[place + 1 :]] = factor
            else:
                remainder[monomial] = factor
        return Polynomial(quotient), Polynomial(remainder)

    def renamed(self, rename: Callable[[Symbol], Symbol]) -> "Polynomial":
        """`rename` keeps different symbols apart."""
        if not self.terms:
            return self
        terms = self.terms.items()
        return Polynomial({tuple(sorted(map(rename, each), key=_NUMBER)): factor for each, factor in terms})


ZERO = Polynomial()


class Formula(NamedTuple):
    operator: str
    """`>=` or `=` compares the polynomial with 0; `and` or `or` joins the parts.

    `divisible` occurs only in a symbol's facts and a test's premise, which are never negated.
    """
    polynomial: Polynomial = ZERO
    parts: "tuple[Formula, ...]" = ()
    divisor: int = 1

    def polynomials(self) -> Iterator[Polynomial]:
        if self.polynomial.terms:
            yield self.polynomial
        for part in self.parts:
            yield from part.polynomials()

    @property
    def symbols(self) -> list[Symbol]:
        found = self.polynomial.symbols
        for part in self.parts:
            found += part.symbols
        return found

    @property
    def conditions(self) -> "tuple[Formula, ...]":
        """Those that it joins with `and`."""
        return self.parts if self.operator == "and" else (self,)

    @property
    def products(self) -> list[Monomial]:
        """Its terms that are not affine, and those of its symbols' facts."""
        formulas = [self, *(each.facts for each in with_antecedents(self.symbols) if each.facts)]
        return [
            term for each in formulas for part in each.polynomials() for term in part.terms if len(term) > 1
        ]

    def negated(self) -> "Formula":
        if self.operator == ">=":
            return at_least(-self.polynomial, 1)
        if self.operator == "=":
            return any_of(at_least(self.polynomial, 1), at_least(-self.polynomial, 1))
        return (any_of if self.operator == "and" else all_of)(*(part.negated() for part in self.parts))

    def renamed(self, rename: Callable[[Symbol], Symbol]) -> "Formula":
        parts = tuple(part.renamed(rename) for part in self.parts)
        return Formula(self.operator, self.polynomial.renamed(rename), parts, self.divisor)


TRUE = Formula("and")
FALSE = Formula("or")


def at_least(left: Polynomial, right: Polynomial | int) -> Formula:
    difference = left - right
    if difference.constant is None:
        return Formula(">=", difference)
    return TRUE if difference.constant >= 0 else FALSE


def equal(left: Polynomial, right: Polynomial | int) -> Formula:
    difference = left - right
    if difference.constant is None:
        return Formula("=", difference)
    return TRUE if difference.constant == 0 else FALSE


def within(value: Polynomial, start: Polynomial | int, end: Polynomial | int) -> Formula:
    """start <= value < end."""
    return all_of(at_least(value, start), at_least(Polynomial.of(end), value + 1))


def all_of(*parts: Formula) -> Formula:
    return _joined(parts, TRUE, FALSE)


def any_of(*parts: Formula) -> Formula:
    return _joined(parts, FALSE, TRUE)


def _joined(parts: tuple[Formula, ...], neutral: Formula, decisive: Formula) -> Formula:
    flat = (each for part in parts for each in (part.parts if part.operator == neutral.operator else (part,)))
    kept = tuple(dict.fromkeys(flat))
    if decisive in kept:
        return decisive
    return kept[0] if len(kept) == 1 else Formula(neutral.operator, parts=kept)


def with_antecedents(symbols: Iterable[Symbol]) -> list[Symbol]:
    """The symbols, and all that their facts speak of, the nearest first."""
    found = list(dict.fromkeys(symbols))
    seen = set(found)
    for symbol in found:
        for each in symbol.facts.symbols if symbol.facts else ():
            if each not in seen:
                seen.add(each)
                found.append(each)
    return found


@dataclass(eq=False)
class Base:
    """Where a pointer starts from. Compared by identity."""

    value: str
    """The IR value: a global, an argument, an `alloca`, a call, a load or a phi."""
    scope: frozenset[int]
    slot: "Pointer | None" = None
    """Where it was loaded from, if the loop does not write there."""
    choices: "tuple[Pointer, ...]" = ()
    """What it is one of, if the loop chooses."""


class Row(NamedTuple):
    """An inner array of an array, which a subscript should stay in."""

    start: Polynomial
    size_bytes: int


@dataclass(frozen=True)
class Pointer:
    base: Base
    offset: Polynomial = ZERO
    """In bytes."""
    rows: tuple[Row, ...] = field(default=(), compare=False)

    @property
    def scope(self) -> frozenset[int]:
        return self.base.scope | self.offset.scope

    def moved(self, distance: Polynomial) -> "Pointer":
        return Pointer(self.base, self.offset + distance, self.rows)

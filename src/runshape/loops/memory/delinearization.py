"""When two ranges of bytes overlap, as an affine formula, even if rows have a run-time length.

`a[i * n + j]` is split into a row `i` and a column `j`, much as in Grosser et al., "Optimistic
Delinearization of Parametrically Sized Arrays" (2015). We depart from it in not needing the column to stay in
its row: the neighbouring rows are cases of their own.
"""

import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from runshape.loops.ir.fortran_names import EXTENT, STRIDE, UNASKED_EXTENT, is_own_extent
from runshape.loops.memory.solver import is_satisfiable
from runshape.loops.scalar.symbolic import (
    TRUE,
    ZERO,
    Formula,
    Polynomial,
    Symbol,
    all_of,
    any_of,
    at_least,
    with_antecedents,
    within,
)

ONE = Polynomial.of(1)
_SMALL, _LARGE = 1 << 10, 1 << 40


class Extent(NamedTuple):
    start: Polynomial
    size: Polynomial | None


class Overlaps:
    def __init__(self, varies: Callable[[Symbol], bool]) -> None:
        self._varies = varies

    def row_length(self, *polynomials: Polynomial) -> Symbol | None:
        """The invariant that multiplies the most changing terms."""
        products = [
            each for polynomial in polynomials for each in polynomial.terms if any(map(self._varies, each))
        ]
        factors = Counter(
            symbol for each in products for symbol in dict.fromkeys(each) if not self._varies(symbol)
        )
        return max(factors, key=lambda each: (factors[each], not each.counts), default=None)

    def formula(self, first: Extent, second: Extent, *, sufficient: bool = False) -> Formula:
        """Holds if they overlap. If `sufficient`, it is the other way round: they overlap if it holds."""
        difference = first.start - second.start

        def not_past(distance: Polynomial) -> Formula:
            return TRUE if second.size is None else at_least(second.size, distance + 1)

        def not_before(distance: Polynomial) -> Formula:
            return TRUE if first.size is None else at_least(first.size + distance, 1)

        length = self.row_length(difference)
        if length is None:
            return all_of(not_past(difference), not_before(difference))
        unit = _unit(length, difference)
        rows, columns = _split(difference, length, unit)
        row_bytes = Polynomial.of(length) * unit
        cases = []
        for apart in (-1, 0, 1):
            in_rows = Extent(rows, ONE), Extent(Polynomial.of(apart), ONE)
            in_columns = Extent(columns + row_bytes * apart, first.size), Extent(ZERO, second.size)
            both = (self.formula(*pair, sufficient=sufficient) for pair in (in_rows, in_columns))
            cases.append(all_of(*both))
        if sufficient:
            return all_of(at_least(row_bytes, 1), any_of(*cases))
        return any_of(
            *cases,
            all_of(at_least(rows, 2), not_past(columns + row_bytes * 2)),
            all_of(at_least(-rows, 2), not_before(columns - row_bytes * 2)),
            at_least(-row_bytes, 1),
        )

    def assuming_rows_fit(
        self, first: Extent, second: Extent, domain: Formula, lengths: list[Symbol]
    ) -> Formula:
        """As `formula`, if the columns are less than a row apart. The lengths so assumed are appended."""
        monomials = [*first.start.terms, *second.start.terms]
        if stride := _declared(STRIDE, monomials):
            lengths.append(stride)
            (one, one_rest), (other, other_rest) = (each.start.divided_by(stride) for each in (first, second))
            rests = Extent(one_rest, first.size), Extent(other_rest, second.size)
            pairs = (Extent(one, ONE), Extent(other, ONE)), rests
            return all_of(*(self.assuming_rows_fit(*pair, domain, lengths) for pair in pairs))
        length = (
            self.row_length(first.start - second.start)
            or _declared(EXTENT, [each for each in monomials if len(each) > 1])
            or _declared(UNASKED_EXTENT, monomials)
        )
        if length is None or first.size is None or second.size is None:
            return self.formula(first, second)
        unit = _unit(length, first.start, second.start)
        first_row, first_column = _split(first.start, length, unit)
        second_row, second_column = _split(second.start, length, unit)
        columns = Extent(first_column, first.size), Extent(second_column, second.size)
        are_alike = length.value.startswith(EXTENT) or self._count_alike(*columns, domain)
        is_declared = is_own_extent(length.value) and all(
            length in each.start.symbols for each in (first, second)
        )
        if not (is_declared or (are_alike and self._can_fit(*columns, length, unit, domain))):
            return self.formula(first, second)
        lengths.append(length)
        rows = self.assuming_rows_fit(Extent(first_row, ONE), Extent(second_row, ONE), domain, lengths)
        return all_of(rows, self.formula(*columns))

    def _count_alike(self, first: Extent, second: Extent, domain: Formula) -> bool:
        """Whether two columns count from the same end of a row, unlike `j` and `length - 1 - j`."""
        shared = Polynomial.sum_of(
            (monomial, factor)
            for monomial, factor in first.start.terms.items()
            if monomial
            and second.start.terms.get(monomial) == factor
            and not any(map(self._varies, monomial))
        )
        for origin in dict.fromkeys([ZERO, shared]):
            is_before = (at_least(origin - each.start, 1) for each in (first, second))
            if not is_satisfiable(all_of(domain, any_of(*is_before))):
                return True
        return is_satisfiable(all_of(domain, self.formula(first, second)))

    def _can_fit(self, first: Extent, second: Extent, length: Symbol, unit: int, domain: Formula) -> bool:
        """Whether a long enough row would hold both columns."""
        assert first.size is not None and second.size is not None
        spans = first.start + first.size - second.start, second.start + second.size - first.start
        own = with_antecedents([length]) if length.value.startswith(EXTENT) else [length]
        others = [
            within(Polynomial.of(each), -_SMALL, _SMALL)
            for each in with_antecedents([*domain.symbols, *spans[0].symbols, *spans[1].symbols])
            if each not in own and not (self._varies(each) or each.counts or each.facts)
        ]
        long_row = all_of(domain, *others, at_least(Polynomial.of(length), _LARGE))
        sticks_out = (at_least(each, Polynomial.of(length) * unit + 1) for each in spans)
        return is_satisfiable(long_row) and not any(
            is_satisfiable(all_of(long_row, each)) for each in sticks_out
        )


def _declared(prefix: str, monomials: list[tuple[Symbol, ...]]) -> Symbol | None:
    """The commonest of the symbols that a Fortran array gives as a dimension's extent, or its stride."""
    found = Counter(symbol for each in monomials for symbol in each if symbol.value.startswith(prefix))
    return max(found, key=lambda each: found[each], default=None)


def _unit(length: Symbol, *polynomials: Polynomial) -> int:
    return math.gcd(*(factor for each in polynomials for factor in each.divided_by(length)[0].terms.values()))


def _split(offset: Polynomial, length: Symbol, unit: int) -> tuple[Polynomial, Polynomial]:
    """The row and column for which `offset` is `row * length * unit + column`."""
    quotient, column = offset.divided_by(length)
    return Polynomial({monomial: factor // unit for monomial, factor in quotient.terms.items()}), column

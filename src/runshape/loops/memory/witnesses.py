"""Whether a formula with products has a real solution. The solver alone takes each for a new unknown."""

from collections import Counter, deque

from runshape.loops.memory.solver import extremes, solutions
from runshape.loops.scalar.symbolic import Formula, Monomial, Polynomial, Symbol, all_of, equal

_MAX_TRIES = 24
_STEPS = (1, 0, 2, 3, 8)


def has_witness(formula: Formula) -> bool:
    """It gives factors small values until the formula is affine. False may mean that none was found."""
    pending = deque([(formula, list(dict.fromkeys(formula.products)))])
    for _ in range(_MAX_TRIES):
        if not pending:
            break
        formula, products = pending.popleft()
        factor = _commonest(products)
        values = solutions(formula, [Polynomial.of(factor)] if factor else [])
        if values.is_empty():
            continue
        if factor is None:
            return True
        tries = [_pinned(formula, products, factor, each) for each in _candidates(*extremes(values, 0))]
        pending.extendleft(reversed(tries))
    return False


def _commonest(products: list[Monomial]) -> Symbol | None:
    """A loop's counter first, so that the sizes stay free."""
    factors = Counter(symbol for each in products for symbol in each)
    return max(factors, key=lambda each: (each.counts is not None, factors[each]), default=None)


def _candidates(low: int | None, high: int | None) -> list[int]:
    start = max(low or 0, 0) if high is None or high >= 0 else high
    values = (start + (step if start >= 0 else -step) for step in _STEPS)
    return [each for each in values if (low is None or each >= low) and (high is None or each <= high)]


def _pinned(
    formula: Formula, products: list[Monomial], factor: Symbol, value: int
) -> tuple[Formula, list[Monomial]]:
    """The formula with what follows from `factor` being `value`, and the products that are still free."""
    parts, left = [formula, equal(Polynomial.of(factor), value)], []
    for product in products:
        rest = tuple(each for each in product if each is not factor)
        parts.append(equal(Polynomial({product: 1}), Polynomial({rest: 1}) * value ** product.count(factor)))
        left += [rest] if len(rest) > 1 else []
    return all_of(*parts), list(dict.fromkeys(left))

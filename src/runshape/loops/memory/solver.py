"""Formulas as sets of integer points, by isl, within a budget of work."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import islpy

from runshape.loops.scalar.symbolic import Formula, Monomial, Polynomial, Symbol, all_of, with_antecedents

MAX_OPERATIONS = 2_000_000
"""For one loop, as isl counts them. Unlike a time limit, it gives the same result on every machine."""
MAX_STEP_OPERATIONS = 150_000
_MAX_CASES = 64
_MAX_FACTS = 12
_MAX_CASES_OF_FACTS = 16
_MAX_CONDITIONS = 600
_SET = islpy.dim_type.set

Answer = TypeVar("Answer")
Fallback = TypeVar("Fallback")


class _Condition(NamedTuple):
    """A formula with its unknowns numbered, so that it is equal for all loops that ask the same."""

    operator: str
    terms: tuple[tuple[int, int], ...] = ()
    """Each unknown's number and factor. The constant is number 0."""
    parts: "tuple[_Condition, ...]" = ()
    divisor: int = 1


class TooHardError(Exception):
    """The message says what the loop has too much of."""


@contextmanager
def limited_work() -> Iterator[None]:
    context = islpy.DEFAULT_CONTEXT
    context.reset_operations()
    context.set_max_operations(MAX_OPERATIONS)
    try:
        yield
    except islpy.Error as error:
        _solved.cache_clear()
        raise TooHardError("its subscripts take too long to compare") from error
    except RecursionError as error:
        raise TooHardError("its expressions are nested too deeply") from error
    finally:
        context.set_max_operations(0)


def attempt(work: Callable[[], Answer], otherwise: Fallback) -> Answer | Fallback:
    """Within `limited_work`, a step with a budget of its own: a hard array does not spoil its whole loop."""
    context = islpy.DEFAULT_CONTEXT
    context.reset_operations()
    context.set_max_operations(MAX_STEP_OPERATIONS)
    try:
        return work()
    except (islpy.Error, TooHardError):
        _solved.cache_clear()  # isl may have been stopped in the middle of simplifying one of them.
        return otherwise
    finally:
        context.reset_operations()
        context.set_max_operations(MAX_OPERATIONS)


def solutions(formula: Formula, outputs: Sequence[Polynomial] = ()) -> Any:
    """The values that `outputs` take where `formula` holds, as an isl set.

    The set may be too large, unless `is_solved_exactly`: a product of unknowns is treated as an unknown of
    its own, and once the cases or the facts are too many, the later ones are left out.
    """
    kept, _ = _affordable_parts(formula, outputs)
    numbers: dict[Monomial, int] = {(): 0}
    conditions = [_numbered(each, numbers) for each in sorted(kept, key=_cases)]
    values = tuple(_terms(each, numbers) for each in outputs)
    return _solved(_Condition("and", parts=tuple(conditions)), values, len(numbers) - 1)


def is_solved_exactly(formula: Formula) -> bool:
    return not formula.products and has_few_cases(formula)


def has_few_cases(formula: Formula) -> bool:
    return _affordable_parts(formula, ())[1]


def is_satisfiable(formula: Formula) -> bool:
    return not solutions(formula).is_empty()


def with_sign(points: Any, place: int, sign: str) -> Any:
    """The points whose coordinate is above 0 (`<`, as a direction), at it (`=`) or below it (`>`)."""
    if sign == "=":
        return points.fix_val(_SET, place, islpy.Val(0))
    if sign == "<":
        return points.lower_bound_val(_SET, place, islpy.Val(1))
    return points.upper_bound_val(_SET, place, islpy.Val(-1))


def dimensions(points: Any) -> int:
    return int(points.dim(_SET))


def extremes(points: Any, place: int) -> tuple[int | None, int | None]:
    """The least and greatest of a coordinate. None if there is no such bound."""
    low, high = points.dim_min_val(place), points.dim_max_val(place)
    return (low.to_python() if low.is_int() else None, high.to_python() if high.is_int() else None)


def as_outputs(symbols: Sequence[Symbol]) -> list[Polynomial]:
    return list(map(Polynomial.of, symbols))


def _affordable_parts(formula: Formula, outputs: Sequence[Polynomial]) -> tuple[list[Formula], bool]:
    """Of the formula and of its symbols' facts, the nearest first; and whether those are all."""
    own = with_antecedents(formula.symbols)
    symbols = with_antecedents([*own, *(symbol for each in outputs for symbol in each.symbols)])
    facts = [each.facts for each in symbols if each.facts]
    kept: list[Formula] = []
    is_whole = len(facts) <= _MAX_FACTS
    for group, limit in ((formula, _MAX_CASES), (all_of(*facts[:_MAX_FACTS]), _MAX_CASES_OF_FACTS)):
        cases = 1
        for part in group.conditions:
            if (more := cases * _cases(part)) <= limit:
                kept.append(part)
                cases = more
            else:
                is_whole = False
    return kept, is_whole


def _cases(formula: Formula) -> int:
    """How many convex pieces it has at most."""
    if not formula.parts:
        return 1
    pieces = map(_cases, formula.parts)
    return sum(pieces) if formula.operator == "or" else math.prod(pieces)


def _numbered(formula: Formula, numbers: dict[Monomial, int]) -> _Condition:
    if formula.parts:
        return _Condition(formula.operator, parts=tuple([_numbered(each, numbers) for each in formula.parts]))
    return _Condition(formula.operator, _terms(formula.polynomial, numbers), (), formula.divisor)


def _terms(polynomial: Polynomial, numbers: dict[Monomial, int]) -> tuple[tuple[int, int], ...]:
    terms = polynomial.terms.items()
    return tuple([(numbers.setdefault(monomial, len(numbers)), factor) for monomial, factor in terms])


def _size(condition: _Condition) -> int:
    return sum(map(_size, condition.parts)) or 1


@lru_cache(maxsize=4096)
def _solved(condition: _Condition, outputs: tuple[tuple[tuple[int, int], ...], ...], unknowns: int) -> Any:
    if _size(condition) > _MAX_CONDITIONS:
        raise TooHardError("its conditions are too long")
    named = (_Condition("=", (*each, (number, -1))) for number, each in enumerate(outputs, unknowns + 1))
    points = _points(condition._replace(parts=(*named, *condition.parts)), unknowns + len(outputs))
    return points.project_out(_SET, 0, unknowns) if outputs else points


def _points(condition: _Condition, unknowns: int) -> Any:
    """Built from matrices, as isl takes many times longer to read a formula from text."""
    if condition.operator == "divisible":
        multiple = _Condition("=", (*condition.terms, (unknowns + 1, condition.divisor)))
        return _points(multiple, unknowns + 1).project_out(_SET, unknowns, 1)
    space = islpy.Space.set_alloc(islpy.DEFAULT_CONTEXT, 0, unknowns)
    if condition.operator == "or":
        points = islpy.Set.empty(space)
        for part in condition.parts:
            points = points.union(_points(part, unknowns))
        return points
    parts = condition.parts if condition.operator == "and" else (condition,)
    equal, at_least = (
        _matrix([each for each in parts if each.operator == kind], unknowns) for kind in ("=", ">=")
    )
    columns = islpy.dim_type.cst, _SET, islpy.dim_type.param, islpy.dim_type.div
    points = islpy.Set.from_basic_set(
        islpy.BasicSet.from_constraint_matrices(space, equal, at_least, *columns)
    )
    for part in parts:
        if part.operator not in ("=", ">="):
            points = points.intersect(_points(part, unknowns))
    return points


def _matrix(rows: list[_Condition], unknowns: int) -> Any:
    matrix = islpy.Mat.alloc(islpy.DEFAULT_CONTEXT, 0, unknowns + 1).add_zero_rows(len(rows))
    for row, condition in enumerate(rows):
        for column, factor in condition.terms:
            matrix = matrix.set_element_val(row, column, _number(factor))
    return matrix


@lru_cache(maxsize=4096)
def _number(value: int) -> Any:
    return islpy.Val(str(value))

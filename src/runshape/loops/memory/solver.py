"""Formulas as sets of integer points, by isl, within a budget of work."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import islpy

from runshape.loops.scalar.symbolic import Formula, Monomial, Polynomial, Symbol, all_of, with_antecedents

MAX_OPERATIONS = 2_000_000
"""For one loop, as isl counts them. Unlike a time limit, it gives the same result on every machine."""
_MAX_CASES = 64
_MAX_FACTS = 12
_MAX_CASES_OF_FACTS = 16
_MAX_CHARACTERS = 20_000


class TooHardError(Exception):
    """The message says what the loop has too much of."""


@contextmanager
def limited_work() -> Iterator[None]:
    context = islpy.DEFAULT_CONTEXT
    context.reset_operations()
    _parsed.cache_clear()  # So that no loop's work depends on the loops before it.
    context.set_max_operations(MAX_OPERATIONS)
    try:
        yield
    except islpy.Error as error:
        raise TooHardError("its subscripts take too long to compare") from error
    except RecursionError as error:
        raise TooHardError("its expressions are nested too deeply") from error
    finally:
        context.set_max_operations(0)


def solutions(formula: Formula, outputs: Sequence[Polynomial] = ()) -> Any:
    """The values that `outputs` take where `formula` holds, as an isl set.

    The set may be too large, unless `is_solved_exactly`: a product of unknowns is treated as an unknown of
    its own, and once the cases or the facts are too many, the later ones are left out.
    """
    kept, _ = _affordable_parts(formula, outputs)
    names: dict[Monomial, str] = {}
    text = _formula_text(Formula("and", parts=tuple(sorted(kept, key=_cases))), names)
    text += "".join(f" and o{place} = {_sum_text(each, names)}" for place, each in enumerate(outputs))
    if len(text) > _MAX_CHARACTERS:
        raise TooHardError("its conditions are too long")
    unknowns = [*(f"o{place}" for place in range(len(outputs))), *names.values()]
    points = _parsed(f"{{ [{', '.join(unknowns)}] : {text} }}")
    return points.project_out(islpy.dim_type.set, len(outputs), len(names)) if outputs else points


def is_solved_exactly(formula: Formula) -> bool:
    return not formula.products and has_few_cases(formula)


def has_few_cases(formula: Formula) -> bool:
    return _affordable_parts(formula, ())[1]


def is_satisfiable(formula: Formula) -> bool:
    return not solutions(formula).is_empty()


def with_sign(points: Any, place: int, sign: str) -> Any:
    """The points whose coordinate is above 0 (`<`, as a direction), at it (`=`) or below it (`>`)."""
    kind = islpy.dim_type.set
    if sign == "=":
        return points.fix_val(kind, place, islpy.Val(0))
    if sign == "<":
        return points.lower_bound_val(kind, place, islpy.Val(1))
    return points.upper_bound_val(kind, place, islpy.Val(-1))


def dimensions(points: Any) -> int:
    return int(points.dim(islpy.dim_type.set))


def extremes(points: Any, place: int) -> tuple[int | None, int | None]:
    """The least and greatest of a coordinate. None if there is no such bound."""
    low, high = points.dim_min_val(place), points.dim_max_val(place)
    return (low.to_python() if low.is_int() else None, high.to_python() if high.is_int() else None)


def as_outputs(symbols: Sequence[Symbol]) -> list[Polynomial]:
    return list(map(Polynomial.of, symbols))


@lru_cache(maxsize=1024)
def _parsed(text: str) -> Any:
    return islpy.Set(text)


def _affordable_parts(formula: Formula, outputs: Sequence[Polynomial]) -> tuple[list[Formula], bool]:
    """Of the formula and of its symbols' facts, the nearest first; and whether those are all."""
    symbols = with_antecedents([*formula.symbols, *(symbol for each in outputs for symbol in each.symbols)])
    facts = [each.facts for each in symbols if each.facts]
    kept: list[Formula] = []
    is_whole = len(facts) <= _MAX_FACTS
    for group, limit in ((formula, _MAX_CASES), (all_of(*facts[:_MAX_FACTS]), _MAX_CASES_OF_FACTS)):
        cases = 1
        for part in group.parts if group.operator == "and" else (group,):
            if cases * _cases(part) <= limit:
                kept.append(part)
                cases *= _cases(part)
            else:
                is_whole = False
    return kept, is_whole


def _cases(formula: Formula) -> int:
    """How many convex pieces it has at most."""
    pieces = map(_cases, formula.parts)
    return max(sum(pieces), 1) if formula.operator == "or" else math.prod(pieces)


def _formula_text(formula: Formula, names: dict[Monomial, str]) -> str:
    if formula.operator == "divisible":
        return f"({_sum_text(formula.polynomial, names)}) mod {formula.divisor} = 0"
    if formula.operator in (">=", "="):
        return f"{_sum_text(formula.polynomial, names)} {formula.operator} 0"
    if not formula.parts:
        return "true" if formula.operator == "and" else "false"
    return "(" + f" {formula.operator} ".join(_formula_text(part, names) for part in formula.parts) + ")"


def _sum_text(polynomial: Polynomial, names: dict[Monomial, str]) -> str:
    terms = [
        f"{'-' if factor < 0 else '+'} {abs(factor)}{names.setdefault(monomial, f'x{len(names)}')}"
        for monomial, factor in polynomial.terms.items()
        if monomial
    ]
    return " ".join([str(polynomial.constant_term), *terms])

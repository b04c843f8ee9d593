"""How often a loop goes round, as far as the source tells, and else a guess."""

import math
from collections.abc import Callable

from runshape.loops.ir.calls import CallGraph
from runshape.loops.ir.instructions import CASTS, Value
from runshape.loops.ir.module import Function
from runshape.loops.ir.nests import IrLoop
from runshape.loops.scalar.evolution import Evolution
from runshape.loops.scalar.guards import Guards
from runshape.loops.scalar.symbolic import Polynomial, Symbol

UNKNOWN_SIZE = 100
_DATA_DEPENDENT_TRIPS = 8
"""Of an inner loop that searches, or whose bounds are data, as those of a sparse row are."""
_MOST_TRIPS = 1e9
_MOST_STEPS = 6
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "add": lambda left, right: left + right,
    "sub": lambda left, right: left - right,
    "mul": lambda left, right: left * right,
    "sdiv": lambda left, right: left // right if right else left,
    "udiv": lambda left, right: left // right if right else left,
}


class Sizes:
    """Likely values of integers, as seen from one loop."""

    def __init__(
        self, evolution: Evolution, calls: CallGraph, outer_trips: Callable[[IrLoop], float]
    ) -> None:
        self._evolution, self._calls, self._outer_trips = evolution, calls, outer_trips

    def trips(self) -> float:
        loop, guards = self._evolution.loop, Guards(self._evolution, set())
        test = guards.test(loop)
        guess = _DATA_DEPENDENT_TRIPS if loop.parent else UNKNOWN_SIZE
        if test is None:
            return guess
        start, step = self.value(test.start), self.value(test.step) or -1
        if start is None:
            is_data = any(each.scope and not each.counts and not each.slot for each in test.start.symbols)
            is_row = len({each for each in test.start.symbols if not each.counts}) > 1
            return guess if is_data or (is_row and test.start.scope) else UNKNOWN_SIZE
        trips = min(max(start // -step + 1 + (test.block in loop.latches), 1), _MOST_TRIPS)
        return min(trips, guess) if loop.parent and len(loop.exits) > 1 else trips

    def value(self, polynomial: Polynomial) -> float | None:
        """With the loops around it half way through."""
        total = 0.0
        for monomial, factor in polynomial.terms.items():
            values = [each for each in map(self._symbol, monomial) if each is not None]
            if len(values) < len(monomial):
                return None
            total += factor * math.prod(values)
        return total

    def _symbol(self, symbol: Symbol) -> float | None:
        loop = self._evolution.loop
        if symbol.counts:
            return (self._outer_trips(symbol.counts) - 1) / 2 if symbol.counts in loop.nest[:-1] else None
        return self._given(Value("i64", symbol.value), loop.function, _MOST_STEPS) if symbol.value else None

    def _given(self, value: Value, function: Function, steps: int) -> float | None:
        """A constant, or what the first of the module's callers to pass one makes of it."""
        if value.integer is not None or not steps:
            return value.integer
        if definition := function.definitions.get(value.text):
            if definition.opcode not in CASTS and definition.opcode not in _ARITHMETIC:
                return None
            left, right = (self._given(definition.operands[each], function, steps - 1) for each in (0, -1))
            if left is None or right is None:
                return None
            return left if definition.opcode in CASTS else _ARITHMETIC[definition.opcode](left, right)
        names = [each.name for each in function.parameters]
        plain = self._calls.module.functions.get(function.symbol)
        if value.text not in names or plain is None:
            return None
        place = names.index(value.text)
        passed = (
            self._given(call.operands[place], caller, steps - 1)
            for caller, call in self._calls.callers.get(plain, [])[:2]
            if place < len(call.operands)
        )
        return next((each for each in passed if each is not None), None)

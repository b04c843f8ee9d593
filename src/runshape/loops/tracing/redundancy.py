"""Accesses that cannot change what the shadow memory tells, and so need no call of the run-time library."""

from collections.abc import Sequence

from runshape.loops.ir.instructions import CASTS, INTEGER_ARITHMETIC, Instruction, Value
from runshape.loops.ir.module import Function
from runshape.loops.ir.nests import IrLoop

_MAX_STEPS = 64


class Redundancy:
    """Is asked about a function's accesses with each block before those that it dominates."""

    def __init__(self, function: Function, nests: Sequence[tuple[IrLoop, ...]]) -> None:
        self._function, self._nests = function, nests
        self._numbers: dict[object, int] = {}
        self._accesses: dict[tuple[int, int, tuple[IrLoop, ...]], int] = {}

    def is_redundant(self, access: Instruction, pointer: Value, size_bytes: int, *, is_read: bool) -> bool:
        nest = self._nests[access.block]
        key = self._number(pointer, _MAX_STEPS), size_bytes, nest
        earlier = self._accesses.get(key)
        if is_read and earlier is not None and self._function.graph.dominates(earlier, access.block):
            return True
        self._accesses[key] = access.block
        return self._is_born_in(pointer, nest)

    def _is_born_in(self, pointer: Value, nest: tuple[IrLoop, ...]) -> bool:
        """Whether it points into a variable whose life began in this very iteration."""
        definition = self._function.definitions.get(pointer.text)
        for _ in range(_MAX_STEPS):
            if definition and definition.opcode == "getelementptr":
                definition = self._function.definitions.get(definition.operands[0].text)
        if definition is None or definition.opcode != "alloca":
            return False
        births = self._function.lifetime_starts(definition.result) or [definition]
        return all(self._nests[each.block] == nest for each in births)

    def _number(self, value: Value, steps: int) -> int:
        """The same for values that are computed alike from the same others."""
        if value.text not in self._numbers:
            key: object = value.text
            found = self._function.definitions.get(value.text)
            if steps and found and found.opcode in {"getelementptr", *CASTS, *INTEGER_ARITHMETIC}:
                operands = ((each.type, self._number(each, steps - 1)) for each in found.operands)
                key = found.opcode, found.parts.type, found.parts.element_type, *operands
            self._numbers[value.text] = self._numbers.setdefault(key, len(self._numbers))
        return self._numbers[value.text]

"""Scalar evolution: each integer and pointer of a function, in terms of its loops' iteration numbers.

After Bachmann, Wang and Zima, "Chains of Recurrences" (1994), but only first-order recurrences are solved,
and the result is a polynomial, so that `i * n` can be told apart later. Integers are read as signed. Anything
else becomes a symbol of its own, which is always sound.
"""

from collections.abc import Hashable, Iterator, Set

from runshape.loops.ir.instructions import (
    CASTS,
    FLOAT_ARITHMETIC,
    INTEGER_ARITHMETIC,
    Instruction,
    Parts,
    Value,
)
from runshape.loops.ir.layout import integer_bits
from runshape.loops.ir.library import is_pure_call
from runshape.loops.ir.nests import IrLoop
from runshape.loops.scalar.relations import Relation, choice_of, compared, extreme_of, relation_of
from runshape.loops.scalar.symbolic import (
    FALSE,
    TRUE,
    ZERO,
    Base,
    Formula,
    Pointer,
    Polynomial,
    Row,
    Symbol,
    all_of,
    any_of,
    at_least,
    equal,
    with_antecedents,
)

_MAX_TERMS = 48
_MAX_DEGREE = 5
# Code that multiplies by more than this, without `nsw`, means to wrap around: it is a hash.
_MAX_WRAPPING_FACTOR = {32: 1 << 20, 64: 1 << 40}
_PURE = CASTS | INTEGER_ARITHMETIC | FLOAT_ARITHMETIC | {"icmp", "fcmp", "select", "extractvalue"}


class Evolution:
    """Values as seen from one loop. Its loads are taken to read memory that it does not write.

    The caller must check `trusted_loads`, and try again with those that fail as `distrusted`.
    """

    def __init__(self, loop: IrLoop, innermost: dict[int, IrLoop], distrusted: Set[Instruction]) -> None:
        self.loop = loop
        self.function = loop.function
        self.innermost = innermost
        """The loop directly around each block that is in one."""
        self.trusted_loads: dict[Instruction, None] = {}
        self.may_wrap = False
        """Whether 32-bit arithmetic without `nsw` was taken as exact."""
        self._distrusted = distrusted
        self._symbols: dict[Hashable, Symbol] = {}
        self._bases: dict[Hashable, Base] = {}
        self._integers: dict[str, Polynomial] = {}
        self._pointers: dict[str, Pointer] = {}
        self._elements: dict[Hashable, Pointer] = {}
        self._steps: dict[Instruction, Polynomial | None] = {}

    def counter(self, loop: IrLoop) -> Symbol:
        symbol = self._symbol(loop, self._scope_of(loop.header))
        symbol.counts = loop
        return symbol

    def varies(self, thing: Polynomial | Pointer | Symbol | Base) -> bool:
        return self.loop.header in thing.scope

    def is_data_dependent(self, symbols: list[Symbol]) -> bool:
        """Whether any changes in the loop in a way that is not known."""
        return any(
            self.varies(each) and not each.counts and not each.is_determined
            for each in with_antecedents(symbols)
        )

    def integer(self, value: Value) -> Polynomial:
        """A pointer gives its address, and a value that is no integer gives a symbol."""
        if value.text in self._integers and value.type != "ptr":
            return self._integers[value.text]
        if value.integer is not None:
            return Polynomial.of(value.integer)
        if value.type == "ptr":
            pointer = self.pointer(value)
            return pointer.offset + self._symbol(pointer.base, pointer.base.scope)
        if value.expression and value.expression.opcode == "ptrtoint" and value.type == "i64":
            return self.integer(value.expression.operands[0])
        instruction = self.function.definitions.get(value.text)
        # A cycle of phis that comes back here finds the value's own symbol.
        self._integers[value.text] = self._opaque(value.text, instruction)
        found = self._evaluate(instruction) if instruction else None
        if found is not None and _is_small(found):
            self._integers[value.text] = found
        return self._integers[value.text]

    def pointer(self, value: Value) -> Pointer:
        if value.text not in self._pointers:
            instruction = self.function.definitions.get(value.text)
            scope = self._scope_of(instruction.block) if instruction else frozenset()
            self._pointers[value.text] = Pointer(Base(value.text, scope))
            parts = instruction.parts if instruction else value.expression
            if parts and (found := self._evaluate_pointer(parts, instruction)):
                self._pointers[value.text] = found
        return self._pointers[value.text]

    def condition(self, value: Value) -> Formula:
        """When an `i1` is true."""
        if value.integer is not None:
            return TRUE if value.integer else FALSE
        instruction = self.function.definitions.get(value.text)
        if instruction and instruction.opcode == "icmp" and instruction.operands[0].type[0] != "<":
            return compared(instruction.parts.flags, *map(self.integer, instruction.operands))
        if instruction and instruction.opcode == "xor" and instruction.operands[1].integer == 1:
            return self.condition(instruction.operands[0]).negated()
        return equal(self.integer(value), 0).negated()

    def step(self, phi: Instruction) -> Polynomial | None:
        """What each iteration adds to a header's phi, if that is always the same. In bytes for a pointer."""
        if phi not in self._steps:
            self._steps[phi] = None
            loop = self.innermost[phi.block]
            if phi.parts.type in ("i32", "i64", "ptr"):
                steps = {self._increment(value, phi, {}) for value in loop.incoming(phi, from_inside=True)}
                step = steps.pop() if len(steps) == 1 else None
                if step is not None and loop.header not in step.scope:
                    self._steps[phi] = step
        return self._steps[phi]

    def _increment(
        self, value: Value, phi: Instruction, known: dict[str, Polynomial | None]
    ) -> Polynomial | None:
        """How much `value` is above `phi`, if it is `phi` plus something."""
        instruction = self.function.definitions.get(value.text)
        if instruction is phi:
            return ZERO
        if instruction is None or instruction.block not in self.innermost[phi.block].blocks:
            return None
        if value.text in known:
            return known[value.text]
        known[value.text] = None
        opcode, operands, found = instruction.opcode, instruction.operands, None
        if opcode == "phi" and not self._is_header_phi(instruction):
            steps = {self._increment(each, phi, known) for each in operands}
            found = steps.pop() if len(steps) == 1 else None
        elif opcode == "getelementptr" and (before := self._increment(operands[0], phi, known)) is not None:
            found = before + sum((distance for distance, _ in self._index_steps(instruction.parts)), ZERO)
        elif opcode in ("add", "sub"):
            for own, other in [operands, operands[::-1]] if opcode == "add" else [operands]:
                if (before := self._increment(own, phi, known)) is not None:
                    amount = self.integer(other) * (1 if opcode == "add" else -1)
                    found = self._unwrapped(before + amount, instruction.parts)
                    break
        known[value.text] = found
        return found

    def _is_header_phi(self, instruction: Instruction) -> bool:
        loop = self.innermost.get(instruction.block)
        return instruction.opcode == "phi" and loop is not None and loop.header == instruction.block

    def _recurrence(self, phi: Instruction) -> tuple[Value, Polynomial] | None:
        """Its first value, and how far it has come from there."""
        starts = self.innermost[phi.block].incoming(phi, from_inside=False)
        if len({each.text for each in starts}) > 1 or (step := self.step(phi)) is None:
            return None
        return starts[0], step * self.counter(self.innermost[phi.block])

    def _evaluate(self, instruction: Instruction) -> Polynomial | None:
        parts, opcode = instruction.parts, instruction.opcode
        if self._is_header_phi(instruction):
            recurrence = self._recurrence(instruction)
            return self.integer(recurrence[0]) + recurrence[1] if recurrence else None
        if opcode in ("phi", "select"):
            return self._chosen(instruction)
        if opcode == "load":
            slot = self._trusted_slot(instruction)
            if slot is None or self.varies(slot):
                return None
            self.trusted_loads[instruction] = None
            symbol = self._symbol((slot, parts.type), self._outer_scope(slot), instruction.result)
            symbol.slot = slot
            return Polynomial.of(symbol)
        if opcode not in _PURE and not self._is_pure_call(instruction):
            return None
        operands = list(map(self.integer, parts.operands))
        if (result := self._arithmetic(instruction, operands)) is not None:
            return result
        # Which field an `extractvalue` takes is not among its operands.
        kind = instruction.result if opcode == "extractvalue" else (opcode, instruction.callee)
        types = tuple(each.type for each in parts.operands)
        key = (kind, parts.flags, parts.type, types, *operands)
        return self._derived(key, operands, instruction, relation_of(instruction, operands))

    def _arithmetic(self, instruction: Instruction, operands: list[Polynomial]) -> Polynomial | None:
        parts, opcode = instruction.parts, instruction.opcode
        bits = integer_bits(parts.type)
        if bits is None or not operands:
            return None
        left, right = operands[0], operands[-1]
        source_bits = integer_bits(parts.operands[0].type)
        if (opcode == "sext" and source_bits != 1) or (instruction.callee or "").startswith("@llvm.expect."):
            return left
        if opcode in ("ptrtoint", "ptrtoaddr") and bits == 8 * self.function.module.layout.pointer_bytes:
            return left
        if opcode == "zext" and source_bits and left.constant is not None:
            return Polynomial.of(left.constant % (1 << source_bits))
        if opcode == "zext" and source_bits == 32 and not self.is_data_dependent(left.symbols):
            self.may_wrap |= "nneg" not in parts.flags
            return left
        if opcode == "trunc":
            return self._unwrapped(left, parts)
        if opcode == "add" or (opcode == "or" and "disjoint" in parts.flags):
            return self._unwrapped(left + right, parts)
        if opcode in ("sub", "mul"):
            return self._unwrapped(left - right if opcode == "sub" else left * right, parts)
        if opcode == "shl" and right.constant is not None and 0 <= right.constant < bits:
            return self._unwrapped(left * (1 << right.constant), parts)
        return None

    def _unwrapped(self, result: Polynomial, parts: Parts) -> Polynomial | None:
        """`result`, if it is right or fair to assume that the operation does not wrap around."""
        if "nsw" in parts.flags:
            return result
        bits = integer_bits(parts.type) or 0
        limit = _MAX_WRAPPING_FACTOR.get(bits)
        if limit is None or self.is_data_dependent(result.symbols):
            return None
        if any(abs(factor) > limit for factor in result.terms.values()):
            return None
        self.may_wrap |= bits == 32
        return result

    def _chosen(self, instruction: Instruction) -> Polynomial | None:
        if len({each.text for each in instruction.operands}) == 1:
            return self.integer(instruction.operands[0])
        choice = choice_of(instruction, self.function)
        if choice is None or choice[0].type != "i1":
            return None
        condition, first, second = self.condition(choice[0]), self.integer(choice[1]), self.integer(choice[2])
        if first == second or condition in (TRUE, FALSE):
            return second if condition == FALSE else first

        # Saying that a minimum is one lets the solver do without its two cases when there are too many.
        for sign in (1, -1):
            if condition in (at_least(first * sign, second * sign + strict) for strict in (0, 1)):
                key = (sign, frozenset((first, second)))
                return self._derived(key, [first, second], instruction, extreme_of(first, second, sign))

        def facts(result: Polynomial) -> Formula:
            otherwise = all_of(condition.negated(), equal(result, second))
            return any_of(all_of(condition, equal(result, first)), otherwise)

        inputs = [first, second, *condition.polynomials()]
        return self._derived(
            (condition, first, second), inputs, instruction, Relation(facts, is_function=True)
        )

    def _derived(
        self, key: Hashable, inputs: list[Polynomial], instruction: Instruction, relation: Relation | None
    ) -> Polynomial:
        """The symbol for a function of `inputs`, which is the same wherever it is computed."""
        symbol = self._symbol(key, frozenset().union(*(each.scope for each in inputs)), instruction.result)
        if relation and symbol.facts is None:
            symbol.facts, symbol.is_determined = relation.facts(Polynomial.of(symbol)), relation.is_function
        return Polynomial.of(symbol)

    def _evaluate_pointer(self, parts: Parts, instruction: Instruction | None) -> Pointer | None:
        if parts.opcode == "getelementptr" and all(each.type[0] != "<" for each in parts.operands):
            return self._subscripted(parts)
        if parts.opcode == "bitcast":
            return self.pointer(parts.operands[0])
        if instruction is None:
            return None
        if self._is_header_phi(instruction):
            recurrence = self._recurrence(instruction)
            return self.pointer(recurrence[0]).moved(recurrence[1]) if recurrence else None
        if parts.opcode == "load" and (slot := self._trusted_slot(instruction)):
            self.trusted_loads[instruction] = None
            base = Base(instruction.result, self._outer_scope(slot), slot)
            return Pointer(self._bases.setdefault(slot, base))
        if parts.opcode in ("phi", "select") and instruction.block in self.loop.blocks:
            pointers = (self.pointer(each) for each in parts.operands if each.type == "ptr")
            choices = tuple(dict.fromkeys(pointers))
            base = Base(instruction.result, self._scope_of(instruction.block), choices=choices)
            return choices[0] if len(choices) == 1 else Pointer(base)
        if self._is_pure_call(instruction) and not parts.operands:
            return Pointer(self._bases.setdefault(instruction.callee, Base(instruction.result, frozenset())))
        return None

    def _subscripted(self, parts: Parts) -> Pointer:
        """A struct's last array may be longer than declared, and `&a[0][0]` is often used for all of `a`."""
        pointer = self.pointer(parts.operands[0])
        before = self.function.definitions.get(parts.operands[0].text)
        types = [each.element_type for each in (parts, *([before.parts] if before else []))]
        is_field = any(each == "i8" or each.startswith(("%", "{")) for each in types)
        indexes = (each.text if each.text[0] != "%" else self.integer(each) for each in parts.operands[1:])
        key = (pointer.base, pointer.offset, pointer.rows, parts.element_type, is_field, *indexes)
        if key not in self._elements:
            self._elements[key] = self._element(pointer, parts, is_field=is_field)
        return self._elements[key]

    def _element(self, pointer: Pointer, parts: Parts, *, is_field: bool) -> Pointer:
        offset, rows = pointer.offset, pointer.rows
        for distance, array_bytes in self._index_steps(parts):
            if array_bytes and (self.varies(offset) or (distance.symbols and not is_field)):
                rows += (Row(offset, array_bytes),)
            offset += distance
        return Pointer(pointer.base, offset, rows)

    def _index_steps(self, parts: Parts) -> Iterator[tuple[Polynomial, int]]:
        """For each index of a `getelementptr`: the bytes that it adds, and the size of its array, or 0."""
        layout = self.function.module.layout
        shape = layout.shape(parts.element_type)
        for place, index in enumerate(parts.operands[1:]):
            if place == 0:
                yield self.integer(index) * shape.size_bytes, 0
            elif shape.fields:
                offset, field_type = shape.fields[index.integer or 0]
                yield Polynomial.of(offset), 0
                shape = layout.shape(field_type)
            else:
                array_bytes, shape = shape.size_bytes, layout.shape(shape.element)
                yield self.integer(index) * shape.size_bytes, array_bytes

    def _trusted_slot(self, load: Instruction) -> Pointer | None:
        if load.block not in self.loop.blocks or load in self._distrusted:
            return None
        if load.parts.flags & {"volatile", "atomic"}:
            return None
        slot = self.pointer(load.operands[0])
        return slot if slot.base.slot or not self.varies(slot.base) else None

    def _is_pure_call(self, instruction: Instruction) -> bool:
        return instruction.opcode == "call" and is_pure_call(instruction, self.function.module)

    def _opaque(self, text: str, instruction: Instruction | None) -> Polynomial:
        scope = self._scope_of(instruction.block) if instruction else frozenset()
        return Polynomial.of(self._symbol(text, scope, text))

    def _symbol(self, key: Hashable, scope: frozenset[int], value: str = "") -> Symbol:
        if key not in self._symbols:
            self._symbols[key] = Symbol(len(self._symbols) + 1, scope, value=value)
        return self._symbols[key]

    def _scope_of(self, block: int) -> frozenset[int]:
        loop = self.innermost.get(block)
        return loop.headers if loop else frozenset()

    def _outer_scope(self, slot: Pointer) -> frozenset[int]:
        """Memory that this loop leaves alone may still be written by the loops around it."""
        return slot.scope | (self._scope_of(self.loop.header) - {self.loop.header})


def _is_small(polynomial: Polynomial) -> bool:
    return len(polynomial.terms) <= _MAX_TERMS and all(len(each) <= _MAX_DEGREE for each in polynomial.terms)

"""Where pointers visibly come from. Two with a common origin are never assumed to be apart."""

from functools import cached_property
from typing import NamedTuple

from runshape.loops.ir.calls import CallGraph
from runshape.loops.ir.instructions import CALLS, Instruction, Parts, Value
from runshape.loops.ir.library import Effect, effect_of
from runshape.loops.ir.module import Function
from runshape.loops.ir.values import resembles

_CALL = "call "
_MAX_PATH = 4
_MAX_CALLER_DEPTH = 3
_MAX_CALLERS = 64


class Origin(NamedTuple):
    root: str
    """A global, or a local with its function's symbol after it."""
    path: tuple[int | None, ...] = ()
    """The offset of each pointer that was loaded on the way. None is any."""
    offset: int | None = 0

    @property
    def is_new(self) -> bool:
        return self.root.startswith(_CALL) and not self.path

    def is_in_object_of(self, other: "Origin") -> bool:
        if self.root != other.root or len(self.path) != len(other.path):
            return False
        return all(None in pair or pair[0] == pair[1] for pair in zip(self.path, other.path, strict=True))

    def followed(self, path: tuple[int | None, ...], offset: int | None) -> "Origin":
        """The origin of a pointer that is loaded from here along `path`, and then moved by `offset`."""
        first, *rest = (*path, offset)
        offsets = (*self.path, None if first is None or self.offset is None else first + self.offset, *rest)
        return Origin(self.root, offsets[:-1][:_MAX_PATH], offsets[-1])


class Origins:
    def __init__(self, call_graph: CallGraph) -> None:
        self._call_graph = call_graph
        self._known: dict[tuple[Function, str], frozenset[Origin]] = {}
        self._stores: dict[Function, dict[str, list[tuple[Origin, frozenset[Origin]]]]] = {}
        self._shared: dict[tuple[Function, frozenset[Origin], frozenset[Origin]], bool] = {}

    def may_share(self, function: Function, first: str, second: str) -> bool:
        """Whether the function, or a caller in this module, can make two pointers point into one object."""
        pairs, seen = [(Value("ptr", first), Value("ptr", second))], set()
        while pairs:
            pair = pairs.pop()
            if pair in seen:
                continue
            seen.add(pair)
            one, other = (function.definitions.get(each.text) for each in pair)
            if one and other and one is not other and (lockstep := _in_lockstep(one, other)):
                # Buffers that are swapped after each step are never the same one.
                pairs += lockstep
            elif self._share(function, self.of(function, pair[0]), self.of(function, pair[1]), 0):
                return True
        return False

    def is_seen_to_be_carved(self, function: Function, name: str) -> bool:
        """Whether a loaded pointer's slot is visibly given a pointer to something that exists already."""
        for origin in self.of_name(function, name):
            variable = function.module.global_variable(origin.root)
            if variable and variable.initial_symbols and len(origin.path) == 1:
                return True
            for loaded, values in self._stores_to(function, origin.root):
                are_all_new = all(each.is_new and each.offset == 0 for each in values)
                if origin.is_in_object_of(loaded) and not are_all_new:
                    return True
        return False

    def of_name(self, function: Function, name: str) -> frozenset[Origin]:
        return self.of(function, Value("ptr", name))

    def of(self, function: Function, value: Value) -> frozenset[Origin]:
        key = (function, value.text)
        if key not in self._known:
            self._known[key] = frozenset({Origin(f"{value.text} {function.symbol}")})
            self._known[key] = self._trace(function, value)
        return self._known[key]

    def _trace(self, function: Function, value: Value) -> frozenset[Origin]:
        found: set[Origin] = set()
        offsets: dict[str, int | None] = {}
        pending: list[tuple[Value, int | None]] = [(value, 0)]
        while pending:
            value, offset = pending.pop()
            if value.text in offsets:
                if offsets[value.text] in (offset, None):
                    continue
                offset = None
            offsets[value.text] = offset
            instruction = function.definitions.get(value.text)
            parts = instruction.parts if instruction else value.expression
            if parts is None:
                if value.text[0] in "%@":
                    root = value.text if value.text[0] == "@" else f"{value.text} {function.symbol}"
                    found.add(Origin(root, (), offset))
            elif parts.opcode == "getelementptr":
                step = _constant_offset(parts, function)
                pending.append((parts.operands[0], None if step is None or offset is None else step + offset))
            elif parts.opcode == "load":
                found.update(each.followed((0,), offset) for each in self.of(function, parts.operands[0]))
            elif instruction and parts.opcode in CALLS:
                found.add(Origin(_call_root(instruction, function), (), offset))
                if effect_of(instruction, function.module) is not Effect.DEFINED:
                    pending += [(each, None) for each in parts.operands if each.type == "ptr"]
            elif parts.opcode in ("alloca", "extractvalue"):
                found.add(Origin(f"{value.text} {function.symbol}", (), offset))
            else:
                is_choice = parts.opcode in ("phi", "select")
                operands = (each for each in parts.operands if each.type != "i1")
                pending += [(each, offset if is_choice else None) for each in operands]
        return frozenset(found)

    def _share(
        self, function: Function, first: frozenset[Origin], second: frozenset[Origin], depth: int
    ) -> bool:
        key = (function, first, second)
        if key not in self._shared:
            self._shared[key] = False
            first, second = self._with_stored(function, first), self._with_stored(function, second)
            self._shared[key] = any(one.is_in_object_of(other) for one in first for other in second) or (
                depth < _MAX_CALLER_DEPTH and self._share_in_a_caller(function, first, second, depth)
            )
        return self._shared[key]

    def _share_in_a_caller(
        self, function: Function, first: frozenset[Origin], second: frozenset[Origin], depth: int
    ) -> bool:
        places = {f"{each.name} {function.symbol}": index for index, each in enumerate(function.parameters)}
        if not any(each.root in places for each in first | second):
            return False

        def in_caller(origins: frozenset[Origin], caller: Function, call: Instruction) -> frozenset[Origin]:
            return frozenset(each for each in origins if each.root[0] == "@") | {
                actual.followed(each.path, each.offset)
                for each in origins
                if places.get(each.root, len(call.operands)) < len(call.operands)
                for actual in self.of(caller, call.operands[places[each.root]])
            }

        def are_given_apart(caller: Function, call: Instruction) -> bool:
            roots = [{each.root for each in origins} for origins in (first, second)]
            given = [places.get(min(each), len(call.operands)) for each in roots if len(each) == 1]
            if len(given) < 2 or max(given) >= len(call.operands):
                return False
            one, other = (call.operands[each] for each in given)
            return _are_other_entries(one, other, caller) and not self.is_seen_to_be_carved(caller, one.text)

        callers = self._call_graph.callers[self._call_graph.module.functions[function.symbol]]
        return any(
            self._share(caller, in_caller(first, caller, call), in_caller(second, caller, call), depth + 1)
            for caller, call in callers[:_MAX_CALLERS]
            if not are_given_apart(caller, call)
        )

    def _with_stored(self, function: Function, origins: frozenset[Origin]) -> frozenset[Origin]:
        """Adds what was put in the slots that these were loaded from."""
        found = set(origins)
        for _ in range(2):
            for origin in [each for each in found if each.path]:
                for loaded, values in self._stores_to(function, origin.root):
                    length = len(loaded.path)
                    if Origin(origin.root, origin.path[:length]).is_in_object_of(loaded):
                        found.update(each.followed(origin.path[length:], None) for each in values)
                if variable := function.module.global_variable(origin.root):
                    found.update(Origin(symbol, origin.path[1:]) for symbol in variable.initial_symbols)
        return frozenset(found)

    def _stores_to(self, function: Function, root: str) -> list[tuple[Origin, frozenset[Origin]]]:
        return [*self._stores_of(function).get(root, ()), *self._global_stores.get(root, ())]

    def _stores_of(self, function: Function) -> dict[str, list[tuple[Origin, frozenset[Origin]]]]:
        if function not in self._stores:
            stores = self._stores[function] = {}
            for each in function.instructions():
                if each.opcode == "store" and each.text.startswith("  store ptr"):
                    value, address = each.operands
                    for slot in self.of(function, address):
                        loaded = slot.followed((0,), 0)
                        stores.setdefault(slot.root, []).append((loaded, self.of(function, value)))
        return self._stores[function]

    @cached_property
    def _global_stores(self) -> dict[str, list[tuple[Origin, frozenset[Origin]]]]:
        found: dict[str, list[tuple[Origin, frozenset[Origin]]]] = {}
        for function in self._call_graph.calls:
            for root, stores in self._stores_of(function).items():
                if root[0] == "@":
                    found.setdefault(root, []).extend(stores)
        return found


def _in_lockstep(one: Instruction, other: Instruction) -> list[tuple[Value, Value]]:
    """The values that two phis of one block take together."""
    if not (one.opcode == other.opcode == "phi" and one.block == other.block):
        return []
    theirs = dict(zip(other.parts.incoming, other.operands, strict=True))
    return [(value, theirs[label]) for value, label in zip(one.operands, one.parts.incoming, strict=True)]


def _are_other_entries(one: Value, other: Value, function: Function) -> bool:
    """Whether they are `table[k]` and `table[k + c]`, for a constant that is not 0."""
    steps = []
    for value in (one, other):
        load = function.definitions.get(value.text)
        step = function.definitions.get(load.operands[0].text) if load and load.opcode == "load" else None
        if (
            not step
            or step.opcode != "getelementptr"
            or (step.parts.element_type, len(step.operands)) != ("ptr", 2)
        ):
            return False
        steps.append(step.operands)
    (table, index), (other_table, other_index) = steps
    (start, added), (other_start, other_added) = (
        _split_sum(index, function),
        _split_sum(other_index, function),
    )
    return (
        added != other_added
        and resembles(table, other_table, function)
        and resembles(start, other_start, function)
    )


def _split_sum(value: Value, function: Function) -> tuple[Value, int]:
    """An integer as another one plus a constant."""
    added = 0
    while step := function.definitions.get(value.text):
        if step.opcode in ("add", "sub") and (amount := step.operands[1].integer) is not None:
            added += amount if step.opcode == "add" else -amount
        elif step.opcode != "sext":
            break
        value = step.operands[0]
    return value, added


def _call_root(call: Instruction, function: Function) -> str:
    """Two calls like `v.data()` give the same pointer, and two of an allocator do not."""
    if any(each.type == "ptr" for each in call.operands):
        return f"{[each.text for each in call.operands]} {call.callee} {function.symbol}"
    return f"{_CALL}{call.result} {function.symbol}"


def _constant_offset(parts: Parts, function: Function) -> int | None:
    layout = function.module.layout
    shape, offset = layout.shape(parts.element_type), 0
    for place, operand in enumerate(parts.operands[1:]):
        if (index := operand.integer) is None:
            return None
        if place and shape.fields:
            offset, shape = offset + shape.fields[index][0], layout.shape(shape.fields[index][1])
        else:
            shape = layout.shape(shape.element) if place else shape
            offset += index * shape.size_bytes
    return offset

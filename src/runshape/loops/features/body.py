"""One pass through a loop's own blocks, from the source alone, by the rules of accelerator/graph.py.

Each way out of a branch is taken to be as likely as another, and different addresses never to meet.
"""

import math
from dataclasses import astuple
from typing import NamedTuple

from runshape.loops.accelerator.graph import INDEX_KINDS
from runshape.loops.features.paths import Node, Paths, longest_paths
from runshape.loops.features.trips import UNKNOWN_SIZE, Sizes
from runshape.loops.ir.instructions import CALLS, Instruction, Value
from runshape.loops.ir.library import Effect, effect_of
from runshape.loops.result.accelerator import MOST, Areas, Delays, Design
from runshape.loops.scalar.evolution import Evolution
from runshape.loops.scalar.symbolic import ZERO, Pointer
from runshape.loops.tracing.operations import Translator
from runshape.loops.tracing.trace import CPU_CYCLES, Kind

_DELAYS_NS, _AREAS = astuple(Delays()), astuple(Areas())
_BANKS = MOST["partitions"]
_CALLEE_CPU_CYCLES, _CALLEE_NS = 100, 25
"""Guesses, for a function of the program's own that was not inlined."""


class Body(NamedTuple):
    cpu_cycles: float
    paths: Paths
    traffic_bytes: float
    busiest_array: float
    busiest_bank: float
    arrays: frozenset[str]
    area: float
    chances: dict[int, float]
    """That it starts each inner loop, by that loop's header."""


def sketch_body(evolution: Evolution, sizes: Sizes) -> Body:
    return _Sketcher(evolution, sizes).body()


class _Sketcher:
    """A value that has no node is there before it is needed, as a constant or an index is."""

    def __init__(self, evolution: Evolution, sizes: Sizes) -> None:
        self._evolution, self._sizes = evolution, sizes
        self._loop, self._function = evolution.loop, evolution.function
        self._translator = Translator(self._function, [self._loop])
        self._nodes = [Node(0, [])]
        """The first stands for the last exit test of the iteration before."""
        self._values: dict[int, int] = {}
        self._exit = self._branch = 0
        self._chance = 1.0
        self._chances: dict[int, float] = {self._loop.header: 1.0}
        self._edges: dict[tuple[int, int], float] = {}
        self._cpu_cycles = self._traffic_bytes = 0.0
        self._area = Areas().control
        self._banks: dict[str, dict[tuple[int, int], float]] = {}
        """Of each array, its accesses by the distance between the banks that they use, and the first."""
        self._touched: dict[Pointer, int | None] = {}
        self._stored: dict[Pointer, int | None] = {}
        self._carried_loads: dict[int, Pointer] = {}
        self._own = [each for each in self._loop.ordered_blocks if evolution.innermost[each] is self._loop]
        self._written, self._read = set[Pointer](), set[Pointer]()
        for block in self._own:
            for each in self._function.blocks[block].instructions:
                if each.opcode in ("load", "store"):
                    places = self._read if each.opcode == "load" else self._written
                    places.add(evolution.pointer(each.operands[each.opcode == "store"]))

    def body(self) -> Body:
        loop, own = self._loop, set(self._own)
        children = {each.header: each for each in loop.children}
        for block in loop.ordered_blocks:
            self._chance = min(self._chances.get(block, 0), 1)
            if block in own:
                for instruction in self._function.blocks[block].instructions:
                    self._take(instruction)
                self._spread([(block, each) for each in self._function.graph.successors[block]])
            elif block in children:
                self._barrier(0)
                self._spread(children[block].exits)
        self._join_iterations()
        arrays = self._banks.values()
        return Body(
            self._cpu_cycles,
            longest_paths(self._nodes),
            self._traffic_bytes,
            busiest_array=max((sum(each.values()) for each in arrays), default=0),
            busiest_bank=max(map(_busiest_bank, arrays), default=0),
            arrays=frozenset(self._banks),
            area=self._area,
            chances={header: min(self._chances.get(header, 0), 1) for header in children},
        )

    def _spread(self, edges: list[tuple[int, int]]) -> None:
        staying = [each for each in edges if each[1] in self._loop.blocks]
        staying = [each for each in staying if not self._ends_the_loop(*each)] or staying
        for source, target in staying:
            self._edges[source, target] = self._chance / len(staying)
            if target != self._loop.header:
                self._chances[target] = self._chances.get(target, 0) + self._chance / len(staying)

    def _ends_the_loop(self, source: int, target: int) -> bool:
        """As when the first half of `while (a && b)` is false, though the edge stays in the loop."""
        blocks = self._function.blocks
        branch, arms = blocks[target].terminator, self._function.graph.successors[target]
        phi = self._function.definitions.get(branch.operands[0].text) if branch.operands else None
        if branch.opcode != "br" or phi is None or phi.opcode != "phi" or phi.block != target:
            return False
        value = dict(zip(phi.parts.incoming, phi.operands, strict=True))[blocks[source].label].integer
        return value is not None and arms[0 if value else -1] not in self._loop.blocks

    def _join_iterations(self) -> None:
        self._nodes[0].carried = self._exit or None
        for phi in self._function.blocks[self._loop.header].phis:
            if (node := self._values.get(self._translator.number(phi.result))) is not None:
                sources = self._nodes_of(self._loop.incoming(phi, from_inside=True))
                self._nodes[node].carried = max(sources, default=None)
        for node, pointer in self._carried_loads.items():
            self._nodes[node].carried = self._stored.get(pointer)

    def _take(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        if opcode == "phi":
            self._define(instruction, self._phi(instruction))
        elif opcode == "load":
            self._define(instruction, self._load(instruction))
        elif opcode == "store":
            self._store(instruction)
        elif opcode in ("br", "switch"):
            self._take_branch(instruction)
        elif opcode in CALLS:
            self._call(instruction)
        elif instruction.result:
            self._compute(instruction)

    def _phi(self, phi: Instruction) -> int | None:
        if phi.block == self._loop.header:
            return self._wire() if self._translator.phi(phi).kind == Kind.CARRY else None
        numbers = self._function.block_numbers
        ways = [
            (
                self._values.get(self._translator.number(value.text)),
                self._edges.get((numbers[label], phi.block), 0),
            )
            for value, label in zip(phi.operands, phi.parts.incoming, strict=True)
        ]
        total = sum(chance for _, chance in ways)
        if not total or not (self._branch or self._nodes_of(phi.operands)):
            return None
        node = self._node(Kind.SELECT, [self._branch]) if self._branch else self._wire()
        self._nodes[node].choices = [(each, chance / total) for each, chance in ways]
        return node

    def _take_branch(self, branch: Instruction) -> None:
        if not branch.operands:
            return
        self._cpu_cycles += self._chance
        if inputs := self._nodes_of(branch.operands[:1]):
            self._branch = self._node(Kind.BRANCH, [*inputs, self._branch])
            if not self._loop.blocks.issuperset(self._function.graph.successors[branch.block]):
                self._exit = self._branch

    def _compute(self, instruction: Instruction) -> None:
        for operation in self._translator.computation(instruction):
            kind = operation.kind
            inputs = [self._values[each] for each in operation.operands if each in self._values]
            self._cpu_cycles += self._chance * CPU_CYCLES[kind]
            if operation.result < 0:
                continue
            if kind == Kind.COPY and inputs:
                self._values[operation.result] = max(inputs)
            elif kind != Kind.COPY and (inputs or kind not in INDEX_KINDS):
                self._values[operation.result] = self._node(kind, inputs, operation.detail)

    def _call(self, call: Instruction) -> None:
        effect = effect_of(call, self._function.module)
        if effect in (Effect.PURE, Effect.MATH):
            self._compute(call)
        elif effect in (Effect.COPY, Effect.FILL):
            size_bytes = self._sizes.value(self._evolution.integer(call.operands[2]))
            words = math.ceil(max(size_bytes or UNKNOWN_SIZE, 1) / 8)
            for address in call.operands[: 2 if effect is Effect.COPY else 1]:
                self._cpu_cycles += self._chance * words * CPU_CYCLES[Kind.LOAD]
                self._count(self._evolution.pointer(address), 8, (1, 0), words)
                self._node(Kind.STORE, self._nodes_of([address]))
        elif effect is Effect.DEFINED:
            self._cpu_cycles += self._chance * _CALLEE_CPU_CYCLES
            self._barrier(_CALLEE_NS)
        elif effect is not Effect.MARKER:
            self._cpu_cycles += self._chance
            self._barrier(Design().launch_ns)

    def _load(self, load: Instruction) -> int | None:
        self._cpu_cycles += self._chance * CPU_CYCLES[Kind.LOAD]
        pointer, inputs = self._evolution.pointer(load.operands[0]), self._nodes_of(load.operands)
        if not inputs and pointer in self._touched:
            return self._touched[pointer]
        before = None if inputs or self._loop.children else self._one_iteration_on(pointer)
        node: int | None
        if before in self._written:
            node = self._wire()
            self._carried_loads[node] = before
        elif before in self._read:
            node = None if before == pointer else self._wire()
        else:
            stored = self._stored.get(pointer)
            node = self._node(Kind.LOAD, inputs if stored is None else [*inputs, stored])
            self._count_access(pointer, load.parts.type)
        self._touched[pointer] = node
        return node

    def _store(self, store: Instruction) -> None:
        self._cpu_cycles += self._chance * CPU_CYCLES[Kind.STORE]
        value, address = store.operands
        pointer, node = self._evolution.pointer(address), next(iter(self._nodes_of([value])), None)
        is_certain = not self._nodes_of([address]) and self._branch == self._exit
        if not is_certain or self._evolution.varies(pointer) or self._loop.children:
            stored = self._node(Kind.STORE, [*self._nodes_of(store.operands), self._branch])
            self._count_access(pointer, value.type)
            node = node if is_certain else stored
        self._touched[pointer] = self._stored[pointer] = node

    def _one_iteration_on(self, pointer: Pointer) -> Pointer | None:
        """An access there touched, in the iteration before, what `pointer` does in this one."""
        step, rest = pointer.offset.divided_by(self._evolution.counter(self._loop))
        is_affine = not any(self._loop.header in each.scope for each in (step, rest, pointer.base))
        return pointer.moved(step) if is_affine else None

    def _count_access(self, pointer: Pointer, value_type: str) -> None:
        size_bytes = max(self._function.module.layout.shape(value_type).stored_bytes, 1)
        step, rest = pointer.offset.divided_by(self._evolution.counter(self._loop))
        if self._evolution.varies(rest) or self._evolution.varies(pointer.base):
            distance = 1
        else:
            step_bytes = 0 if step == ZERO else self._sizes.value(step)
            distance = math.gcd(int(step_bytes) // size_bytes, _BANKS) if step_bytes is not None else 1
        self._count(pointer, size_bytes, (distance, rest.constant_term // size_bytes % distance), 1)

    def _count(self, pointer: Pointer, size_bytes: int, banks: tuple[int, int], accesses: int) -> None:
        self._traffic_bytes += self._chance * accesses * size_bytes
        array = self._banks.setdefault(pointer.base.value, {})
        array[banks] = array.get(banks, 0) + self._chance * accesses

    def _define(self, instruction: Instruction, node: int | None) -> None:
        if node is not None:
            self._values[self._translator.number(instruction.result)] = node

    def _nodes_of(self, values: list[Value]) -> list[int]:
        return [self._values[each] for each in self._translator.numbers(values) if each in self._values]

    def _node(self, kind: int, inputs: list[int], family: int = 0) -> int:
        self._area += _AREAS[kind]
        waits = [self._exit] if self._exit or not (family and inputs) else []
        self._nodes.append(Node(_DELAYS_NS[kind], [*inputs, *waits], self._chance, family))
        return len(self._nodes) - 1

    def _wire(self) -> int:
        self._nodes.append(Node(0, [], self._chance))
        return len(self._nodes) - 1

    def _barrier(self, delay_ns: float) -> None:
        self._nodes.append(Node(delay_ns, [], self._chance, is_barrier=True))
        self._touched.clear()


def _busiest_bank(accesses: dict[tuple[int, int], float]) -> float:
    return max(
        sum(
            count * distance / _BANKS
            for (distance, first), count in accesses.items()
            if bank % distance == first
        )
        for _, bank in accesses
    )

"""The loops of a function, and the source loop that each is a copy of."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from runshape.base.graph import ControlFlowGraph
from runshape.loops.ir.debug import Location
from runshape.loops.ir.instructions import CALLS, Instruction, Value
from runshape.loops.ir.module import Binding, Function
from runshape.loops.ir.tokens import unquoted
from runshape.loops.result.loops import LoopId

# The labels of loops that clang writes itself, to fill or destroy an array or to retry an atomic update.
_GENERATED_LABELS = ("arrayinit.", "arrayctor.", "arraydestroy.", "arraycopy.", "vla-init.", "atomic_")


@dataclass(eq=False)
class IrLoop:
    """A loop in one function of one module. It may have several latches, and no preheader."""

    function: Function
    header: int
    latches: tuple[int, ...]
    blocks: frozenset[int]
    is_irreducible: bool = False
    """It can be entered elsewhere than at its header. Such a loop is nobody's parent or child."""
    parent: "IrLoop | None" = None
    children: "list[IrLoop]" = field(default_factory=list)
    ordinal: int = 0
    _blocks_after: dict[int, set[int]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"{self.function.symbol}:{self.label}"

    @property
    def label(self) -> str:
        return self.function.blocks[self.header].label

    @cached_property
    def nest(self) -> "tuple[IrLoop, ...]":
        """The loops around it, outermost first, and itself."""
        return (*self.parent.nest, self) if self.parent else (self,)

    @cached_property
    def headers(self) -> frozenset[int]:
        """Of its nest."""
        return frozenset(each.header for each in self.nest)

    @cached_property
    def metadata(self) -> tuple[str, ...]:
        """The items of its `llvm.loop` node. A loop made with `goto` has none."""
        nodes = (self.function.blocks[latch].terminator.attachment("llvm.loop") for latch in self.latches)
        return self.function.module.debug.node(next(filter(None, nodes), None)).items[1:]

    @cached_property
    def span(self) -> tuple[Location, ...]:
        """Where the statement starts and ends, as far as that was recorded."""
        return tuple(filter(None, map(self.function.module.debug.location, self.metadata)))

    @cached_property
    def location(self) -> Location | None:
        """Its keyword, or else its first instruction."""
        places = map(self.function.location, self.instructions())
        return self.span[0] if self.span else next((each for each in places if each and each.line), None)

    @property
    def is_generated(self) -> bool:
        """Whether the compiler made it, so that it is no source loop."""
        return not self.metadata and unquoted(self.label).startswith(_GENERATED_LABELS)

    @property
    def id(self) -> LoopId:
        """The same for every copy: in each file that includes it, each template instance, and inlined."""
        module, place = self.function.module, self.location
        if place is None:
            return LoopId(module.source_filename, 0, 0, self.function.name, self.ordinal)
        function = module.debug.qualified_name(place.subprogram)
        return LoopId(place.file, place.line, place.column, function, self.ordinal)

    @cached_property
    def exits(self) -> list[tuple[int, int]]:
        """The edges that leave it, but for those that the compiler knows are never taken."""
        blocks, successors = self.function.blocks, self.function.graph.successors
        edges = {(source, target) for source in self.blocks for target in successors[source]}
        return sorted(
            (source, target)
            for source, target in edges
            if target not in self.blocks and blocks[target].instructions[0].opcode != "unreachable"
        )

    @cached_property
    def ordered_blocks(self) -> list[int]:
        """Each block comes before those that can follow it in the same iteration of its innermost loop."""
        return [block for block in self.function.graph.reverse_postorder if block in self.blocks]

    def instructions(self) -> Iterator[Instruction]:
        blocks = self.function.blocks
        return chain.from_iterable(blocks[block].instructions for block in self.ordered_blocks)

    @cached_property
    def calls(self) -> list[Instruction]:
        return [each for each in self.instructions() if each.opcode in CALLS]

    def bindings(self) -> Iterator[Binding]:
        for block in self.ordered_blocks:
            yield from self.function.blocks[block].bindings

    def incoming(self, phi: Instruction, *, from_inside: bool) -> list[Value]:
        """The values that a phi takes from this loop's blocks, or else those from the other blocks."""
        pairs = zip(phi.operands, phi.parts.incoming, strict=True)
        numbers = self.function.block_numbers
        return [value for value, label in pairs if (numbers[label] in self.blocks) == from_inside]

    def blocks_after(self, block: int) -> set[int]:
        """Those that can follow `block` before the next iteration starts."""
        if block not in self._blocks_after:
            successors = self.function.graph.successors
            self._blocks_after[block] = reachable(successors, successors[block], self.header) & self.blocks
        return self._blocks_after[block]

    def runs_every_iteration(self, block: int) -> bool:
        """Whether each iteration that goes on to another has passed through `block`."""
        return all(self.function.graph.dominates(block, latch) for latch in self.latches)


def find_loops(function: Function) -> list[IrLoop]:
    """Every loop of a defined function, each after those around it."""
    graph = function.graph
    loops: dict[int, IrLoop] = {}
    for natural in graph.loops:
        parent = None if natural.parent is None else loops[natural.parent]
        loop = IrLoop(function, natural.header, natural.latches, natural.blocks, parent=parent)
        loops[natural.header] = loop
        if parent:
            parent.children.append(loop)
    found = [*loops.values(), *_irreducible_loops(function, set(loops))]
    seen: Counter[Location | None] = Counter()
    for loop in sorted(found, key=lambda each: each.header):
        if not loop.is_generated:
            loop.ordinal = seen[loop.location]
            seen[loop.location] += 1
    return found


def reachable(neighbours: tuple[tuple[int, ...], ...], starts: Iterable[int], avoided: int = -1) -> set[int]:
    """The blocks that `starts` lead to, themselves included, without going through `avoided`."""
    found, pending = set(), list(starts)
    while pending:
        if (block := pending.pop()) not in found and block != avoided:
            found.add(block)
            pending += neighbours[block]
    return found


def _irreducible_loops(function: Function, natural_headers: set[int]) -> list[IrLoop]:
    """Loop statements that are jumped into, and cycles of `goto` with several entries."""
    graph = function.graph
    if not graph.irreducible_edges:
        return []
    loops: dict[int, IrLoop] = {}
    marked = [
        (source, min(graph.successors[source]))
        for source in graph.reverse_postorder
        if function.blocks[source].terminator.attachment("llvm.loop")
    ]
    for latch, header in [*marked, *graph.irreducible_edges]:
        is_covered = (latch, header) not in marked and any(header in each.blocks for each in loops.values())
        if header in loops or is_covered or (header in natural_headers and graph.dominates(header, latch)):
            continue
        if blocks := _cycle(graph, header, latch):
            loops[header] = IrLoop(function, header, (latch,), blocks, is_irreducible=True)
    return list(loops.values())


def _cycle(graph: ControlFlowGraph, header: int, latch: int) -> frozenset[int]:
    common = graph.immediate_dominators[header] or 0
    while not graph.dominates(common, latch):
        common = graph.immediate_dominators[common] or 0
    # Going round through a block that dominates both would take in the loops outside.
    for avoided in (common, -1):
        after_header = reachable(graph.successors, [header], avoided)
        if blocks := after_header & reachable(graph.predecessors, [latch], avoided):
            return frozenset(blocks)
    return frozenset()

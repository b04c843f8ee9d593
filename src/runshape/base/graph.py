"""The one control-flow graph, for machine code, LLVM IR and JSON alike: its dominators and natural loops."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from runshape.base.dominance import NONE, Dominance, dominance


@dataclass(frozen=True)
class NaturalLoop:
    header: int
    latches: tuple[int, ...]
    """The blocks that branch back to the header."""
    blocks: frozenset[int]
    parent: int | None
    """The header of the loop directly around it."""
    depth: int
    """1 for an outermost loop."""


@dataclass(frozen=True)
class ControlFlowGraph:
    """Blocks are numbered from 0, which is the entry. Edges may be parallel."""

    size: int
    edges: tuple[tuple[int, int], ...]

    @cached_property
    def successors(self) -> tuple[tuple[int, ...], ...]:
        return self._adjacent(self.edges)

    @cached_property
    def predecessors(self) -> tuple[tuple[int, ...], ...]:
        return self._adjacent((target, source) for source, target in self.edges)

    @cached_property
    def reverse_postorder(self) -> tuple[int, ...]:
        """The blocks that the entry reaches."""
        order = np.argsort(self._dominance.rank)
        return tuple(order[self._dominance.rank[order] != NONE].tolist())

    @cached_property
    def immediate_dominators(self) -> tuple[int | None, ...]:
        """None for the entry and for unreachable blocks."""
        return tuple(None if each == NONE else each for each in self._dominance.dominator.tolist())

    def dominates(self, upper: int, lower: int) -> bool:
        """Whether the entry reaches `lower`, and only through `upper`. A block dominates itself."""
        spans = self._dominator_spans
        return upper in spans and lower in spans and spans[lower].start in spans[upper]

    def reversed_from(self, exits: Iterable[int]) -> "ControlFlowGraph":
        """The graph whose dominators are post-dominators here. Block 0 is a common exit, and b + 1 is b."""
        backwards = ((target + 1, source + 1) for source, target in self.edges)
        return ControlFlowGraph(self.size + 1, (*((0, block + 1) for block in exits), *backwards))

    @cached_property
    def loops(self) -> tuple[NaturalLoop, ...]:
        """One per header, each after those around it. A cycle with several entries is not among them."""
        around, is_header = self._dominance.loop_around.tolist(), self._dominance.is_header.tolist()
        blocks = {block: {block} for block in self.reverse_postorder if is_header[block]}
        for block in reversed(self.reverse_postorder):
            if around[block] != NONE:
                blocks[around[block]].update(blocks.get(block, (block,)))
        loops: dict[int, NaturalLoop] = {}
        for header, held in blocks.items():
            outer = loops.get(around[header])
            parent, depth = (outer.header, outer.depth + 1) if outer else (None, 1)
            latches = tuple(sorted(held.intersection(self.predecessors[header])))
            loops[header] = NaturalLoop(header, latches, frozenset(held), parent, depth)
        return tuple(loops.values())

    @cached_property
    def irreducible_edges(self) -> tuple[tuple[int, int], ...]:
        """The edges that close a cycle with several entries."""
        rank = self._dominance.rank.tolist()
        return tuple(
            (source, target)
            for source, target in self.edges
            if NONE < rank[target] <= rank[source] and not self.dominates(target, source)
        )

    @cached_property
    def _dominance(self) -> Dominance:
        source, target = np.array(self.edges, np.int64).reshape(-1, 2).T
        return dominance(self.size, source, target, np.zeros(1, np.int64))

    @cached_property
    def _dominator_spans(self) -> dict[int, range]:
        first, end = self._dominance.first.tolist(), self._dominance.end.tolist()
        return {block: range(first[block], end[block]) for block in self.reverse_postorder}

    def _adjacent(self, pairs: Iterable[tuple[int, int]]) -> tuple[tuple[int, ...], ...]:
        found: list[list[int]] = [[] for _ in range(self.size)]
        for one, other in pairs:
            found[one].append(other)
        return tuple(map(tuple, found))

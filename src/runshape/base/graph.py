"""The one control-flow graph, for machine code, LLVM IR and JSON alike: its dominators and natural loops."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property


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
        finished: list[int] = []
        seen, stack = {0}, [(0, iter(self.successors[0]))]
        while stack:
            block = next((each for each in stack[-1][1] if each not in seen), None)
            if block is None:
                finished.append(stack.pop()[0])
            else:
                seen.add(block)
                stack.append((block, iter(self.successors[block])))
        return tuple(reversed(finished))

    @cached_property
    def immediate_dominators(self) -> tuple[int | None, ...]:
        """None for the entry and for unreachable blocks.

        By Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm" (2001).
        """
        rank = {block: place for place, block in enumerate(self.reverse_postorder)}
        parent, changed = {0: 0}, True
        while changed:
            changed = False
            for block in self.reverse_postorder[1:]:
                common, *others = (each for each in self.predecessors[block] if each in parent)
                for other in others:
                    while common != other:
                        if rank[common] > rank[other]:
                            common = parent[common]
                        else:
                            other = parent[other]
                changed |= parent.get(block) != common
                parent[block] = common
        return tuple(parent.get(block) if block else None for block in range(self.size))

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
        loops: list[NaturalLoop] = []
        innermost: dict[int, NaturalLoop] = {}
        for header in self.reverse_postorder:
            latches = sorted({each for each in self.predecessors[header] if self.dominates(header, each)})
            if not latches:
                continue
            blocks, pending = {header}, list(latches)
            while pending:
                if (block := pending.pop()) not in blocks and block in self._dominator_spans:
                    blocks.add(block)
                    pending += self.predecessors[block]
            outer = innermost.get(header)
            parent, depth = (outer.header, outer.depth + 1) if outer else (None, 1)
            loops.append(NaturalLoop(header, tuple(latches), frozenset(blocks), parent, depth))
            innermost.update(dict.fromkeys(blocks, loops[-1]))
        return tuple(loops)

    @cached_property
    def irreducible_edges(self) -> tuple[tuple[int, int], ...]:
        """The edges that close a cycle with several entries."""
        rank = {block: place for place, block in enumerate(self.reverse_postorder)}
        return tuple(
            (source, target)
            for source, target in self.edges
            if source in rank and rank[target] <= rank[source] and not self.dominates(target, source)
        )

    @cached_property
    def _dominator_spans(self) -> dict[int, range]:
        """The preorder numbers of each block's subtree in the dominator tree."""
        parents = [(block, self.immediate_dominators[block] or 0) for block in self.reverse_postorder[1:]]
        sizes = dict.fromkeys(self.reverse_postorder, 1)
        for block, parent in reversed(parents):
            sizes[parent] += sizes[block]
        spans, free = {0: range(sizes[0])}, {0: 1}
        for block, parent in parents:
            spans[block] = range(free[parent], free[parent] + sizes[block])
            free[parent], free[block] = spans[block].stop, spans[block].start + 1
        return spans

    def _adjacent(self, pairs: Iterable[tuple[int, int]]) -> tuple[tuple[int, ...], ...]:
        found: list[list[int]] = [[] for _ in range(self.size)]
        for one, other in pairs:
            found[one].append(other)
        return tuple(map(tuple, found))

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

    @property
    def reverse_postorder(self) -> tuple[int, ...]:
        """The blocks that the entry reaches."""
        return self._depth_first[1]

    @cached_property
    def immediate_dominators(self) -> tuple[int | None, ...]:
        """None for the entry and for unreachable blocks.

        By Lengauer and Tarjan, "A Fast Algorithm for Finding Dominators in a Flowgraph" (1979), in its simple
        form. Iterative algorithms take quadratic time where many blocks lead to one.
        """
        parent_of, predecessors = self._depth_first[0], self.predecessors
        blocks = list(parent_of)
        number = {block: place for place, block in enumerate(blocks)}  # The lists below go by these numbers.
        ancestor = [number[parent] for parent in parent_of.values()]
        semi, label, upper = list(range(len(blocks))), list(range(len(blocks))), [0] * len(blocks)
        bucket: dict[int, list[int]] = {}

        def lowest(node: int, first_linked: int) -> int:
            """The linked ancestor with the least semidominator. Compresses the path."""
            path = [node]
            while ancestor[path[-1]] >= first_linked:
                path.append(ancestor[path[-1]])
            above = path.pop()
            for below in reversed(path):
                if semi[label[above]] < semi[label[below]]:
                    label[below] = label[above]
                ancestor[below], above = ancestor[above], below
            return label[node]

        for node in range(len(blocks) - 1, 0, -1):
            for predecessor in predecessors[blocks[node]]:
                if (found := number.get(predecessor, node)) > node:
                    found = semi[lowest(found, node + 1)]
                if found < semi[node]:
                    semi[node] = found
            bucket.setdefault(semi[node], []).append(node)
            for waiting in bucket.pop(parent := ancestor[node], ()):
                found = lowest(waiting, node) if waiting != node else node
                upper[waiting] = found if semi[found] < semi[waiting] else parent
        dominators: list[int | None] = [None] * self.size
        for node in range(1, len(blocks)):
            if upper[node] != semi[node]:
                upper[node] = upper[upper[node]]
            dominators[blocks[node]] = blocks[upper[node]]
        return tuple(dominators)

    def dominates(self, upper: int, lower: int) -> bool:
        """Whether the entry reaches `lower`, and only through `upper`. A block dominates itself."""
        spans = self._dominator_spans
        return upper in spans and lower in spans and spans[lower].start in spans[upper]

    def reversed_from(self, exits: Iterable[int]) -> "ControlFlowGraph":
        """The graph whose dominators are post-dominators here. Block 0 is a common exit, and b + 1 is b."""
        backwards = ((target + 1, source + 1) for source, target in self.edges)
        return ControlFlowGraph(self.size + 1, (*((0, block + 1) for block in exits), *backwards))

    @cached_property
    def loop_around(self) -> tuple[int | None, ...]:
        """The header of the innermost loop that holds each block; for a header, of the next loop out."""
        around: list[int | None] = [None] * self.size
        outermost = list(range(self.size))  # Of the loops found so far, as a union-find forest.
        for header in reversed(self.latches):
            pending = list(self.latches[header])
            while pending:
                block = pending.pop()
                while outermost[block] != block:
                    outermost[block] = outermost[outermost[block]]
                    block = outermost[block]
                if block != header and block in self._dominator_spans:
                    around[block] = outermost[block] = header
                    pending += self.predecessors[block]
        return tuple(around)

    @cached_property
    def latches(self) -> dict[int, tuple[int, ...]]:
        """The blocks that branch back to each header. Headers come after those of the loops around them."""
        found: dict[int, set[int]] = {}
        for source, target in self._retreating_edges:
            if self.dominates(target, source):
                found.setdefault(target, set()).add(source)
        return {block: tuple(sorted(found[block])) for block in self.reverse_postorder if block in found}

    @cached_property
    def loops(self) -> tuple[NaturalLoop, ...]:
        """One per header, each after those around it. A cycle with several entries is not among them."""
        blocks = {header: {header} for header in self.latches}
        for block in reversed(self.reverse_postorder):
            if (header := self.loop_around[block]) is not None:
                blocks[header].update(blocks.get(block, (block,)))
        loops: dict[int, NaturalLoop] = {}
        for header, latches in self.latches.items():
            parent = self.loop_around[header]
            depth = 1 if parent is None else loops[parent].depth + 1
            loops[header] = NaturalLoop(header, latches, frozenset(blocks[header]), parent, depth)
        return tuple(loops.values())

    @cached_property
    def irreducible_edges(self) -> tuple[tuple[int, int], ...]:
        """The edges that close a cycle with several entries."""
        return tuple(edge for edge in self._retreating_edges if not self.dominates(edge[1], edge[0]))

    @cached_property
    def _retreating_edges(self) -> list[tuple[int, int]]:
        rank = {block: place for place, block in enumerate(self.reverse_postorder)}
        return [edge for edge in self.edges if edge[0] in rank and rank[edge[1]] <= rank[edge[0]]]

    @cached_property
    def _depth_first(self) -> tuple[dict[int, int], tuple[int, ...]]:
        """Each block's parent in a search from the entry, in preorder; and the reverse postorder."""
        finished, parent_of, successors = [], {0: 0}, self.successors
        stack = [(0, iter(successors[0]))]
        while stack:
            block, rest = stack[-1]
            for successor in rest:
                if successor not in parent_of:
                    parent_of[successor] = block
                    stack.append((successor, iter(successors[successor])))
                    break
            else:
                finished.append(stack.pop()[0])
        return parent_of, tuple(reversed(finished))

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

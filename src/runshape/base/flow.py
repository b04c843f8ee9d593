"""Many control-flow graphs side by side, with what was observed on them and what is inferred."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Flags, Integers, offsets_of, ranges, sums_by
from runshape.base.graph import ControlFlowGraph

UNKNOWN = -1
"""A weight that was not observed, which is not the same as 0."""


@dataclass(frozen=True)
class Graphs:
    """Function f has the blocks from `block_offsets[f]`, its entry first. Edges are in order of source."""

    block_offsets: Integers
    source: Integers
    target: Integers
    is_unlikely: Flags
    may_leave: Flags
    """Whether control can leave the function from each block, as it does from any without successors."""

    def __len__(self) -> int:
        return len(self.block_offsets) - 1

    @property
    def size(self) -> int:
        return len(self.may_leave)

    @property
    def entries(self) -> Integers:
        return self.block_offsets[:-1]

    @cached_property
    def function(self) -> Integers:
        """Of each block."""
        return np.repeat(np.arange(len(self)), np.diff(self.block_offsets))

    @cached_property
    def edge_offsets(self) -> Integers:
        """Where each block's edges start."""
        return offsets_of(np.bincount(self.source, minlength=self.size))

    def blocks_of(self, function: int) -> slice:
        return slice(*self.block_offsets[function : function + 2].tolist())

    def edges_of(self, function: int) -> slice:
        return slice(*self.edge_offsets[self.block_offsets[function : function + 2]].tolist())

    def graph(self, function: int) -> ControlFlowGraph:
        blocks, edges = self.blocks_of(function), self.edges_of(function)
        ends = ((column[edges] - blocks.start).tolist() for column in (self.source, self.target))
        return ControlFlowGraph(blocks.stop - blocks.start, tuple(zip(*ends, strict=True)))

    def subset(self, is_chosen: Flags) -> tuple["Graphs", Integers, Integers]:
        """Some of the functions, and where their blocks and edges are here."""
        has_block = is_chosen[self.function]
        blocks, edges = np.flatnonzero(has_block), np.flatnonzero(has_block[self.source])
        number, offsets = np.cumsum(has_block) - 1, offsets_of(np.diff(self.block_offsets)[is_chosen])
        ends = number[self.source[edges]], number[self.target[edges]]
        return Graphs(offsets, *ends, self.is_unlikely[edges], self.may_leave[blocks]), blocks, edges

    def reached(self, starts: Integers, *, through: Flags | None = None, backwards: bool = False) -> Flags:
        """The blocks that paths from `starts` reach, over all edges or only some."""
        source, target = (self.target, self.source) if backwards else (self.source, self.target)
        if through is not None:
            source, target = source[through], target[through]
        return Adjacency(self.size, source, target).reached(starts)

    def inflow(self, edge_values: Integers) -> Integers:
        return sums_by(self.target, edge_values, self.size)

    def outflow(self, edge_values: Integers) -> Integers:
        return sums_by(self.source, edge_values, self.size)


class Adjacency:
    """For walks over edges."""

    _WIDE_FRONT = 64

    def __init__(self, size: int, source: Integers, target: Integers) -> None:
        self._offsets = offsets_of(np.bincount(source, minlength=size))
        self._targets = target[np.argsort(source, kind="stable")]

    def reached(self, starts: Integers) -> Flags:
        """Many functions are walked a step at a time with arrays; the few deep ones are finished singly."""
        seen, front = np.zeros(len(self._offsets) - 1, bool), starts
        while len(front) >= self._WIDE_FRONT:
            seen[front] = True
            found = self._targets[
                ranges(self._offsets[front], self._offsets[front + 1] - self._offsets[front])
            ]
            found = np.sort(found[~seen[found]])
            front = found[np.diff(found, prepend=-1) > 0]
        marks = bytearray(seen.tobytes())
        self.mark(front.tolist(), marks)
        return np.frombuffer(marks, bool)

    def mark(self, starts: Iterable[int], marks: bytearray) -> None:
        """Mark all that `starts` reach, without walking on through blocks that were marked before."""
        offsets, targets, pending = self._offsets.data, self._targets.data, list(starts)
        while pending:
            if not marks[block := pending.pop()]:
                marks[block] = True
                pending += targets[offsets[block] : offsets[block + 1]]


@dataclass(frozen=True)
class Weights:
    """What was observed. A weight may be UNKNOWN."""

    block: Integers
    edge: Integers
    exposure: NDArray[np.float64] | None = None
    """For timer samples: how many samples one unit of each block's count stands for, relative to others."""


@dataclass(frozen=True)
class Counts:
    block: Integers
    edge: Integers

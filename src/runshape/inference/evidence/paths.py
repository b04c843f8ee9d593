"""Lays exact counts and branch stacks on machine code, as weights."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from runshape.base.arrays import Flags, Integers, sums_by
from runshape.base.flow import UNKNOWN, Weights
from runshape.binary.machine_code import AddressIndex, Calls, Kind, MachineCode
from runshape.runs.code import EdgeKind, ExactCounts
from runshape.runs.samples.data import Samples

_CALL_KINDS = (EdgeKind.CALL, EdgeKind.INDIRECT_CALL)
_JUMP_KINDS = (EdgeKind.TAKEN, EdgeKind.NOT_TAKEN, EdgeKind.JUMP, EdgeKind.INDIRECT_JUMP)


@dataclass(frozen=True)
class Paths:
    """Runs of straight code, and the transfers between them, at link-time addresses in one binary."""

    first: Integers
    last: Integers
    """The addresses of each run's first and last instructions."""
    run_counts: Integers
    source: Integers
    target: Integers
    transfer_counts: Integers

    @staticmethod
    def joined(parts: list["Paths"]) -> "Paths":
        return Paths(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


@dataclass(frozen=True)
class PlacedPaths:
    weights: Weights
    calls: Calls
    is_placed: Flags
    """For each run."""
    stray_jumps: int
    """Taken within a function, along no edge of its graph."""


def recorded_paths(counts: ExactCounts, module: int) -> Paths:
    blocks = counts.blocks
    last_size = np.diff(blocks.instruction_offsets)[blocks.first_instruction + blocks.instructions - 1]
    end = blocks.address + blocks.size_bytes
    last, is_ours = end - last_size, blocks.module == module
    source, target = counts.edge_source, counts.edge_target_address
    # Valgrind turns some conditions round, so only its target tells whether a branch was taken.
    is_taken = np.isin(counts.edge_kind, _JUMP_KINDS) & (target != end[source])
    is_taken |= np.isin(counts.edge_kind, (*_CALL_KINDS, EdgeKind.INDIRECT_JUMP))
    is_taken &= is_ours[source] & (counts.edge_target_module == module) & (target != last[source])
    is_ours &= counts.block_counts > 0
    runs = (blocks.address[is_ours], last[is_ours], counts.block_counts[is_ours])
    return Paths(*runs, last[source[is_taken]], target[is_taken], counts.edge_counts[is_taken])


def branch_paths(samples: Samples, is_ours: Flags, addresses_of: Callable[[Integers], Integers]) -> Paths:
    """Code ran straight from each branch's target to the source of the next. `is_ours` marks modules."""
    stacks = samples.branches
    assert stacks is not None
    source = addresses_of(np.where(is_ours[stacks.source_module], stacks.source_offset, -1))
    target = addresses_of(np.where(is_ours[stacks.target_module], stacks.target_offset, -1))
    is_same_stack = stacks.sample[1:] == stacks.sample[:-1]
    is_run = is_same_stack & (target[1:] >= 0)
    # The oldest branch of a stack ends no known run. Counting it would make edges outweigh their blocks.
    is_transfer = is_same_stack & (source[:-1] >= 0) & (target[:-1] >= 0)
    return Paths(
        *_count_pairs(target[1:][is_run], source[:-1][is_run]),
        *_count_pairs(source[:-1][is_transfer], target[:-1][is_transfer]),
    )


def _count_pairs(one: Integers, other: Integers) -> tuple[Integers, Integers, Integers]:
    order = np.lexsort((other, one))
    one, other = one[order], other[order]
    starts = np.flatnonzero(np.diff(one, prepend=-2) | np.diff(other, prepend=-2))
    return one[starts], other[starts], np.diff(starts, append=len(one))


def _barriers(code: MachineCode) -> Flags:
    """The instructions through which control cannot fall to the next row."""
    instructions = code.instructions
    is_barrier: Flags = instructions.kind >= Kind.JUMP
    is_barrier[:-1] |= instructions.address[1:] != instructions.address[:-1] + instructions.size_bytes[:-1]
    is_barrier[code.instruction_offsets[code.graphs.entries] - 1] = True
    return is_barrier


def block_executions(code: MachineCode, paths: Paths) -> tuple[Integers, Flags]:
    """Also gives the runs that count. One that is reversed, or passes a barrier, cannot have happened."""
    instructions, is_barrier = code.instructions, _barriers(code)
    first, last = instructions.index.find(paths.first), instructions.index.find(paths.last)
    stretch: Integers = np.cumsum(is_barrier) - is_barrier
    is_placed = (first >= 0) & (first <= last) & (stretch[first] == stretch[last])
    size, placed_counts = len(instructions) + 1, paths.run_counts[is_placed]
    starting = sums_by(first[is_placed], placed_counts, size)
    executed = np.cumsum(starting - sums_by(last[is_placed] + 1, placed_counts, size))  # per instruction
    return executed[code.instruction_offsets[:-1]], is_placed


def place_paths(code: MachineCode, paths: Paths) -> PlacedPaths:
    graphs, instructions, is_barrier = code.graphs, code.instructions, _barriers(code)
    block, is_placed = block_executions(code, paths)
    source, target = instructions.index.find(paths.source), instructions.index.find(paths.target)
    is_jump = (source >= 0) & np.isin(instructions.kind[source], (Kind.BRANCH, Kind.JUMP, Kind.INDIRECT_JUMP))
    function = graphs.function[code.block]
    is_local = is_jump & (target >= 0) & (function[source] == function[target])
    keys = code.last_instruction[graphs.source] << 32 | code.instruction_offsets[graphs.target]
    edges = np.where(is_local, AddressIndex(keys).find(source << 32 | target), -1)
    edge = sums_by(edges[edges >= 0], paths.transfer_counts[edges >= 0], len(keys))

    # What reached a block by no jump fell into it, or was unwound to it from one of several calls.
    ending = instructions.kind[code.last_instruction[graphs.source]]
    is_next = graphs.target == graphs.source + 1
    is_unwinding = graphs.is_unlikely & np.isin(ending, (Kind.CALL, Kind.INDIRECT_CALL))
    falls = is_next & (ending != Kind.INDIRECT_JUMP) & ~is_barrier[code.last_instruction[graphs.source]]
    falls |= is_next & (ending == Kind.JUMP) & (edge == 0)
    rest = np.minimum(block - graphs.inflow(edge), block[np.arange(graphs.size) - 1]).clip(0)
    edge[falls] += rest[graphs.target[falls]]
    edge[is_unwinding & ~is_next & (block[graphs.target] > 0)] = UNKNOWN

    is_call = (source >= 0) & (instructions.kind[source] != Kind.RETURN) & ~is_local
    calls = Calls(source[is_call], paths.target[is_call], paths.transfer_counts[is_call])
    stray_jumps = int(paths.transfer_counts[is_local & (edges < 0)].sum())
    return PlacedPaths(Weights(block, edge), calls, is_placed, stray_jumps)

"""The structures that depend only on code. Each is a linear function of how often each exit was taken."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runshape.base.sparse import LinearMap, offsets_of, ranges
from runshape.runs.code import BasicBlocks, EdgeKind, Exits

Integers = NDArray[np.int64]
Describe = Callable[[bytes], Sequence[str]]
"""Gives the dimensions in which a machine instruction counts."""


@dataclass(frozen=True)
class CodeStructure:
    from_exits: LinearMap
    addresses: Sequence[int]
    """Of each dimension, at link time; 0 where it is no place in the code."""
    names: Sequence[str]


def block_structure(blocks: BasicBlocks, exits: Exits) -> CodeStructure:
    """A dimension per basic block: its executions times its instructions."""
    path = exits.path_blocks
    matrix = LinearMap(exits.path_offsets, path, blocks.instructions[path].astype(np.float64), len(blocks))
    return CodeStructure(matrix, blocks.address.tolist(), _function_names(blocks, np.arange(len(blocks))))


def loop_structure(blocks: BasicBlocks, exits: Exits) -> CodeStructure:
    """A dimension per direct branch that goes backward within its procedure: the times that it is taken."""
    source, target = exits.last_block, _target_blocks(blocks, exits)
    is_loop = (
        np.isin(exits.kind, (EdgeKind.TAKEN, EdgeKind.JUMP))
        & (source >= 0)
        & (target >= 0)
        & (blocks.function[source] == blocks.function[target])
        & (blocks.address[target] <= blocks.address[source])
    )
    matrix, chosen = _counting(is_loop, source)
    offsets, end = blocks.instruction_offsets, (blocks.first_instruction + blocks.instructions)[chosen]
    addresses = blocks.address[chosen] + blocks.size_bytes[chosen] - (offsets[end] - offsets[end - 1])
    return CodeStructure(matrix, addresses.tolist(), _function_names(blocks, chosen))


def procedure_structure(blocks: BasicBlocks, exits: Exits) -> CodeStructure:
    """A dimension per procedure: the calls to it, and the jumps to its start from another (tail calls)."""
    source, target = exits.last_block, _target_blocks(blocks, exits)
    starts = np.array([-1 if each.address is None else each.address for each in blocks.functions], np.int64)
    is_tail_call = (
        np.isin(exits.kind, (EdgeKind.TAKEN, EdgeKind.JUMP, EdgeKind.INDIRECT_JUMP, EdgeKind.FALL))
        & (source >= 0)
        & (blocks.function[source] != blocks.function[target])
        & (starts[blocks.function[target]] == exits.target_address)
    )
    is_call = np.isin(exits.kind, (EdgeKind.CALL, EdgeKind.INDIRECT_CALL))
    matrix, chosen = _counting((target >= 0) & (is_call | is_tail_call), target)
    return CodeStructure(matrix, blocks.address[chosen].tolist(), _function_names(blocks, chosen))


CONTROL_STRUCTURES = {"blocks": block_structure, "loops": loop_structure, "procedures": procedure_structure}


def instruction_structure(blocks: BasicBlocks, exits: Exits, describe: Describe) -> CodeStructure:
    """A dimension per name that `describe` gives, in alphabetical order: the executions that have it."""
    instructions = ranges(blocks.first_instruction, blocks.instructions)
    bounds = blocks.instruction_offsets[instructions], blocks.instruction_offsets[instructions + 1]
    distinct: dict[bytes, int] = {}
    kinds = [
        distinct.setdefault(blocks.code[start:end], len(distinct))
        for start, end in zip(*(each.tolist() for each in bounds), strict=True)
    ]
    described = [describe(code) for code in distinct]
    names = sorted({name for some in described for name in some})
    columns = {name: column for column, name in enumerate(names)}
    by_kind = _ones(
        offsets_of(np.array([len(some) for some in described], np.int64)),
        [columns[name] for some in described for name in some],
        len(names),
    )
    by_block = _ones(offsets_of(blocks.instructions), kinds, len(distinct)) @ by_kind
    by_exit = _ones(exits.path_offsets, exits.path_blocks, len(blocks)) @ by_block
    matrix = LinearMap(by_exit.indptr, by_exit.indices, by_exit.data, max(len(names), 1))
    return CodeStructure(matrix, [0] * len(names), names)


def _ones(offsets: Integers, columns: Sequence[int] | Integers, width: int) -> Any:
    from scipy.sparse import csr_array

    arrays = np.ones(len(columns)), np.asarray(columns, np.int64), offsets
    return csr_array(arrays, (len(offsets) - 1, max(width, 1)))


def _counting(is_counted: NDArray[np.bool_], block: Integers) -> tuple[LinearMap, Integers]:
    """A dimension for each block that some counted exit names, and those blocks."""
    chosen, columns = np.unique(block[is_counted], return_inverse=True)
    offsets = offsets_of(is_counted.astype(np.int64))
    return LinearMap(offsets, columns.astype(np.int64), np.ones(len(columns)), max(len(chosen), 1)), chosen


def _target_blocks(blocks: BasicBlocks, exits: Exits) -> Integers:
    """The block to which each exit goes, or -1 if none ran there."""
    places, wanted = blocks.module << 48 | blocks.address, exits.target_module << 48 | exits.target_address
    order = np.argsort(places, kind="stable")
    found = order[np.minimum(np.searchsorted(places[order], wanted), len(order) - 1)]
    return np.where(places[found] == wanted, found, -1)


def _function_names(blocks: BasicBlocks, chosen: Integers) -> list[str]:
    names = [function.name for function in blocks.functions]
    return [names[function] for function in blocks.function[chosen].tolist()]

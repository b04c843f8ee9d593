"""The structures of control flow. Each is a linear function of how often each exit was taken."""

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Integers, offsets_of
from runshape.base.vectors import LinearMap
from runshape.phases.sources.recorded import RecordedSource
from runshape.phases.structures.structure import Vectors
from runshape.runs.calls import are_calls, target_blocks
from runshape.runs.code import BasicBlocks, EdgeKind


def block_vectors(recorded: RecordedSource) -> Vectors:
    blocks = recorded.counts.blocks
    return Vectors(
        recorded.blocks(), _function_names(blocks, np.arange(len(blocks))), blocks.address.tolist()
    )


def loop_vectors(recorded: RecordedSource) -> Vectors:
    """A dimension per direct branch that goes backward within its procedure: the times that it is taken."""
    blocks, exits = recorded.counts.blocks, recorded.counts.exits
    source, target = exits.last_block, target_blocks(blocks, exits)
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
    return Vectors(matrix.apply(recorded.exits()), _function_names(blocks, chosen), addresses.tolist())


def procedure_vectors(recorded: RecordedSource) -> Vectors:
    """A dimension per procedure: the calls to it, and the jumps to its start from another (tail calls)."""
    blocks, exits = recorded.counts.blocks, recorded.counts.exits
    target = target_blocks(blocks, exits)
    matrix, chosen = _counting(are_calls(blocks, exits, target), target)
    return Vectors(
        matrix.apply(recorded.exits()), _function_names(blocks, chosen), blocks.address[chosen].tolist()
    )


def _counting(is_counted: NDArray[np.bool_], block: Integers) -> tuple[LinearMap, Integers]:
    """A dimension for each block that some counted exit names, and those blocks."""
    chosen, columns = np.unique(block[is_counted], return_inverse=True)
    offsets = offsets_of(is_counted.astype(np.int64))
    return LinearMap(offsets, columns.astype(np.int64), np.ones(len(columns)), max(len(chosen), 1)), chosen


def _function_names(blocks: BasicBlocks, chosen: Integers) -> list[str]:
    names = [function.name for function in blocks.functions]
    return [names[function] for function in blocks.function[chosen].tolist()]

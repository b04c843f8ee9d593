"""Which of a recording's exits are calls, and what they call."""

from typing import NamedTuple

import numpy as np

from runshape.base.arrays import Flags, Integers
from runshape.runs.code import BasicBlocks, EdgeKind, Exits

_STUB_INSTRUCTIONS = 4


class Calls(NamedTuple):
    """A row for each block that calls, and each function that it called."""

    site: Integers
    callee: Integers


def target_blocks(blocks: BasicBlocks, exits: Exits) -> Integers:
    """The block to which each exit goes, or -1 if none ran there."""
    places, wanted = blocks.module << 48 | blocks.address, exits.target_module << 48 | exits.target_address
    order = np.argsort(places, kind="stable")
    found = order[np.minimum(np.searchsorted(places[order], wanted), len(order) - 1)]
    return np.where(places[found] == wanted, found, -1)


def are_calls(blocks: BasicBlocks, exits: Exits, target: Integers) -> Flags:
    """A jump to another function's start is one too: a tail call."""
    source = exits.last_block
    starts = np.array([-1 if each.address is None else each.address for each in blocks.functions], np.int64)
    is_tail_call = (
        np.isin(exits.kind, (EdgeKind.TAKEN, EdgeKind.JUMP, EdgeKind.INDIRECT_JUMP, EdgeKind.FALL))
        & (source >= 0)
        & (blocks.function[source] != blocks.function[target])
        & (starts[blocks.function[target]] == exits.target_address)
    )
    is_call = np.isin(exits.kind, (EdgeKind.CALL, EdgeKind.INDIRECT_CALL))
    return np.asarray((target >= 0) & (is_call | is_tail_call))


def calls_of(blocks: BasicBlocks, exits: Exits) -> Calls:
    """A call of a PLT stub is one of the library's function. Recursion is left out."""
    source, target = exits.last_block, target_blocks(blocks, exits)
    is_call = are_calls(blocks, exits, target) & (source >= 0)
    is_stub = (
        is_call
        & (exits.kind == EdgeKind.INDIRECT_JUMP)
        & (blocks.instructions[source] <= _STUB_INSTRUCTIONS)
        & np.isin(source, target[is_call])
    )
    reached = np.arange(len(blocks))
    reached[source[is_stub]] = target[is_stub]
    site, callee = source[is_call & ~is_stub], blocks.function[reached[target[is_call & ~is_stub]]]
    pairs = np.unique(np.column_stack((site, callee))[blocks.function[site] != callee], axis=0)
    return Calls(pairs[:, 0], pairs[:, 1])

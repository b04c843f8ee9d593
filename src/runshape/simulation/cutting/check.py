"""Compares the block vector of a region of the second run with the recorded one."""

import numpy as np

from runshape.base.arrays import Integers, ranges
from runshape.runs.recording.counts import StreamCounts
from runshape.simulation.cutting.log import Code
from runshape.simulation.cutting.plan import module_key


def difference(recorded: StreamCounts, intervals: slice, code: Code, executions: Integers) -> float:
    """The share of both runs' instructions there that the other did not execute: 0 if they ran the same code.

    It goes by single instructions, since two runs may cut their code into blocks at different places.
    """
    blocks, exits = recorded.blocks, recorded.exits
    taken = np.zeros(len(exits))
    for batch in recorded.exit_batches(parts=recorded.stream.thread.intervals[intervals]):
        taken += np.bincount(batch.columns, batch.values, len(exits))
    entries = np.bincount(exits.path_blocks, np.repeat(taken, np.diff(exits.path_offsets)), len(blocks))

    ran = np.flatnonzero(entries)
    owner = np.repeat(ran, blocks.instructions[ran])
    offsets = blocks.instruction_offsets[ranges(blocks.first_instruction[ran], blocks.instructions[ran])]
    addresses = blocks.address[owner] + offsets - blocks.instruction_offsets[blocks.first_instruction[owner]]

    names = [*map(module_key, blocks.modules), *code.modules]
    numbers = np.unique(names, return_inverse=True)[1]
    ran_again = np.flatnonzero(executions)
    modules = numbers[np.concatenate((blocks.module[owner], len(blocks.modules) + code.module[ran_again]))]
    keys = modules << 48 | np.concatenate((addresses, code.link_address[ran_again]))
    counts = np.concatenate((entries[owner], -executions[ran_again]))
    gaps = np.bincount(np.unique(keys, return_inverse=True)[1], counts)
    return float(np.abs(gaps).sum() / np.abs(counts).sum())

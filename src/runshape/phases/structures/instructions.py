"""The structures that count what the executed instructions are made of."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from runshape.base.arrays import Integers, offsets_of, ranges
from runshape.base.vectors import LinearMap
from runshape.phases.sources.recorded import RecordedSource
from runshape.phases.structures.structure import Vectors

if TYPE_CHECKING:
    from runshape.binary.operands import OperandDecoder, Operands


def opcode_vectors(recorded: RecordedSource) -> Vectors:
    return _counted(recorded, lambda instruction: [instruction.opcode])


def register_use_vectors(recorded: RecordedSource) -> Vectors:
    return _counted(recorded, lambda instruction: instruction.uses)


def register_definition_vectors(recorded: RecordedSource) -> Vectors:
    return _counted(recorded, lambda instruction: instruction.definitions)


@cache
def _decoder(architecture: str) -> "OperandDecoder":
    from runshape.binary.operands import OperandDecoder

    return OperandDecoder(architecture)


def _counted(recorded: RecordedSource, describe: Callable[["Operands"], Sequence[str]]) -> Vectors:
    """A dimension per name that `describe` gives, in alphabetical order: the executions that have it."""
    blocks, exits = recorded.counts.blocks, recorded.counts.exits
    decoder = _decoder(recorded.recording.info.architecture)
    instructions = ranges(blocks.first_instruction, blocks.instructions)
    bounds = blocks.instruction_offsets[instructions], blocks.instruction_offsets[instructions + 1]
    distinct: dict[bytes, int] = {}
    kinds = [
        distinct.setdefault(blocks.code[start:end], len(distinct))
        for start, end in zip(*(each.tolist() for each in bounds), strict=True)
    ]
    described = [describe(decoder.decode(code)) for code in distinct]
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
    return Vectors(matrix.apply(recorded.exits()), names)


def _ones(offsets: Integers, columns: Sequence[int] | Integers, width: int) -> Any:
    from scipy.sparse import csr_array

    arrays = np.ones(len(columns)), np.asarray(columns, np.int64), offsets
    return csr_array(arrays, (len(offsets) - 1, max(width, 1)))

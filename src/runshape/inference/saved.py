"""A profile as JSON, which `graphs_json` reads again."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from runshape.base.arrays import Flags, Integers
from runshape.base.flow import UNKNOWN, Counts, Graphs, Weights
from runshape.binary.machine_code import MachineCode
from runshape.inference.graphs_json import SCHEMA, BlockId, GivenGraphs
from runshape.inference.result import Profile
from runshape.io.plain_json import public_fields

Document = dict[str, Any]


def given_functions(given: GivenGraphs, counts: Counts, may_leave: Flags) -> list[Document]:
    """Blocks and edges keep their ids and their order."""
    blocks = _rows(id=given.ids, weight=_known(given.weights.block), count=counts.block, exit=may_leave)
    edges = _edges(given.graphs, given.ids, given.weights, counts)
    as_given = [edges[place] for place in given.edge_places.tolist()]
    return _functions(given.names, given.graphs, blocks, as_given, range(len(given.names)))


def machine_functions(
    code: MachineCode, weights: Weights, counts: Counts, may_leave: Flags, samples: Integers | None
) -> list[Document]:
    """A block's id is its place in its function. `samples` are each instruction's."""
    graphs, starts = code.graphs, code.instruction_offsets[:-1]
    ids = (np.arange(graphs.size) - graphs.entries[graphs.function]).tolist()
    blocks = _rows(
        id=ids,
        weight=_known(weights.block),
        count=counts.block,
        exit=may_leave,
        address=code.block_address,
        size=code.block_size_bytes,
        instructions=code.block_instructions,
        samples=[None] * graphs.size if samples is None else np.add.reduceat(samples, starts),
    )
    heat = np.bincount(graphs.function, counts.block.astype(float) * code.block_instructions)
    hottest_first = np.argsort(-heat, kind="stable").tolist()
    return _functions(code.names, graphs, blocks, _edges(graphs, ids, weights, counts), hottest_first)


def profile_document(profile: Profile) -> Document:
    return {"schema": SCHEMA, **public_fields(profile), "functions": profile._functions()}


def _known(weights: Integers) -> list[int | None]:
    return [None if weight == UNKNOWN else weight for weight in weights.tolist()]


def _rows(**columns: Sequence[Any] | np.ndarray) -> list[Document]:
    lists = (column.tolist() if isinstance(column, np.ndarray) else column for column in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def _edges(graphs: Graphs, ids: Sequence[BlockId], weights: Weights, counts: Counts) -> list[Document]:
    ends = {"from": graphs.source, "to": graphs.target}
    return _rows(
        **{name: [ids[block] for block in blocks.tolist()] for name, blocks in ends.items()},
        weight=_known(weights.edge),
        unlikely=graphs.is_unlikely,
        count=counts.edge,
    )


def _functions(
    names: Sequence[str], graphs: Graphs, blocks: list[Document], edges: list[Document], order: Iterable[int]
) -> list[Document]:
    return [
        {"name": names[f], "blocks": blocks[graphs.blocks_of(f)], "edges": edges[graphs.edges_of(f)]}
        for f in order
    ]

"""A profile as JSON, which `graphs_json` reads again."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from runshape.base.arrays import Flags, Integers
from runshape.base.flow import UNKNOWN, Counts, Graphs, Weights
from runshape.binary.machine_code import MachineCode
from runshape.inference.graphs_json import SCHEMA, BlockId, GivenGraphs
from runshape.inference.result import Profile
from runshape.io.plain_json import json_text, public_fields

Document = dict[str, Any]


def given_functions(given: GivenGraphs, counts: Counts, may_leave: Flags) -> Iterator[Document]:
    """Blocks and edges keep their ids and their order."""
    graphs = given.graphs
    for function, name in enumerate(given.names):
        rows, places = graphs.blocks_of(function), given.edge_places[graphs.edges_of(function)]
        weight, ids = _known(given.weights.block[rows]), given.ids[rows]
        blocks = _rows(id=ids, weight=weight, count=counts.block[rows], exit=may_leave[rows])
        yield {
            "name": name,
            "blocks": blocks,
            "edges": _edges(graphs, places, given.ids, given.weights, counts),
        }


def machine_functions(
    code: MachineCode, weights: Weights, counts: Counts, may_leave: Flags, samples: Integers | None
) -> Iterator[Document]:
    """A block's id is its place in its function. `samples` are each instruction's."""
    graphs, starts = code.graphs, code.instruction_offsets[:-1]
    ids = (np.arange(graphs.size) - graphs.entries[graphs.function]).tolist()
    block_samples = np.full(graphs.size, None) if samples is None else np.add.reduceat(samples, starts)
    heat = np.bincount(graphs.function, counts.block.astype(float) * code.block_instructions)
    for function in np.argsort(-heat, kind="stable").tolist():
        rows = graphs.blocks_of(function)
        blocks = _rows(
            id=ids[rows],
            weight=_known(weights.block[rows]),
            count=counts.block[rows],
            exit=may_leave[rows],
            address=code.block_address[rows],
            size=code.block_size_bytes[rows],
            instructions=code.block_instructions[rows],
            samples=block_samples[rows],
        )
        edges = _edges(graphs, graphs.edges_of(function), ids, weights, counts)
        yield {"name": code.names[function], "blocks": blocks, "edges": edges}


def profile_document(profile: Profile) -> Document:
    return {"schema": SCHEMA, **public_fields(profile), "functions": list(profile._functions())}


def profile_text(profile: Profile) -> Iterator[str]:
    """`profile_document` as JSON, a function at a time: all at once take more memory than inference does."""
    yield json_text({"schema": SCHEMA, **public_fields(profile), "functions": []}).removesuffix("]}\n")
    for place, function in enumerate(profile._functions()):
        yield (", " if place else "") + json_text(function).rstrip()
    yield "]}\n"


def _known(weights: Integers) -> list[int | None]:
    return [None if weight == UNKNOWN else weight for weight in weights.tolist()]


def _rows(**columns: Sequence[Any] | np.ndarray) -> list[Document]:
    lists = (column.tolist() if isinstance(column, np.ndarray) else column for column in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def _edges(
    graphs: Graphs, rows: Integers | slice, ids: Sequence[BlockId], weights: Weights, counts: Counts
) -> list[Document]:
    columns = (graphs.source, graphs.target, graphs.is_unlikely, counts.edge)
    edges = zip(_known(weights.edge[rows]), *(column[rows].tolist() for column in columns), strict=True)
    return [
        {"from": ids[source], "to": ids[target], "weight": weight, "unlikely": unlikely, "count": count}
        for weight, source, target, unlikely, count in edges
    ]

"""A profile as JSON, which `graphs_json` reads again."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from runshape.base.arrays import Flags, Integers
from runshape.base.flow import UNKNOWN, Counts, Graphs, Weights
from runshape.binary.machine_code import MachineCode
from runshape.inference.graphs_json import SCHEMA, BlockId, GivenGraphs
from runshape.inference.result import Columns, FunctionColumns, Profile
from runshape.io.plain_json import json_text, public_fields


def given_functions(given: GivenGraphs, counts: Counts, may_leave: Flags) -> Iterator[FunctionColumns]:
    """Blocks and edges keep their ids and their order."""
    graphs = given.graphs
    for function, name in enumerate(given.names):
        rows, places = graphs.blocks_of(function), given.edge_places[graphs.edges_of(function)]
        weight, ids = _known(given.weights.block[rows]), given.ids[rows]
        blocks = _columns(id=ids, weight=weight, count=counts.block[rows], exit=may_leave[rows])
        yield FunctionColumns(name, blocks, _edges(graphs, places, given.ids, given.weights, counts))


def machine_functions(
    code: MachineCode, weights: Weights, counts: Counts, may_leave: Flags, samples: Integers | None
) -> Iterator[FunctionColumns]:
    """A block's id is its place in its function. `samples` are each instruction's."""
    graphs, starts = code.graphs, code.instruction_offsets[:-1]
    ids = (np.arange(graphs.size) - graphs.entries[graphs.function]).data
    block_samples = np.full(graphs.size, None) if samples is None else np.add.reduceat(samples, starts)
    heat = np.bincount(graphs.function, counts.block.astype(float) * code.block_instructions)
    for function in np.argsort(-heat, kind="stable").tolist():
        rows = graphs.blocks_of(function)
        blocks = _columns(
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
        yield FunctionColumns(code.names[function], blocks, edges)


def profile_text(profile: Profile) -> Iterator[str]:
    """A function at a time: all at once take more memory than inference does."""
    yield json_text({"schema": SCHEMA, **public_fields(profile), "functions": []}).removesuffix("]}\n")
    for place, (name, blocks, edges) in enumerate(profile._functions()):
        members = f'"name": {json.dumps(name)}, "blocks": {_objects(blocks)}, "edges": {_objects(edges)}'
        yield (", " if place else "") + "{" + members + "}"
    yield "]}\n"


def _objects(columns: Columns) -> str:
    """A JSON object for each row. A dict for each would take three times as long."""
    template = "{" + ", ".join(f'"{key}": %s' for key in columns) + "}"
    # A line break within a string is escaped, so it can part the values.
    values = (json.dumps(each, separators=("\n", ":"))[1:-1].splitlines() for each in columns.values())
    return "[" + ", ".join([template % row for row in zip(*values, strict=True)]) + "]"


def _known(weights: Integers) -> list[int | None]:
    return [None if weight == UNKNOWN else weight for weight in weights.tolist()]


def _columns(**columns: Sequence[Any] | np.ndarray) -> Columns:
    return {
        key: each.tolist() if isinstance(each, np.ndarray) else list(each) for key, each in columns.items()
    }


def _edges(
    graphs: Graphs, rows: Integers | slice, ids: Sequence[BlockId], weights: Weights, counts: Counts
) -> Columns:
    source, target = (
        [ids[block] for block in each[rows].tolist()] for each in (graphs.source, graphs.target)
    )
    facts = _columns(
        weight=_known(weights.edge[rows]), unlikely=graphs.is_unlikely[rows], count=counts.edge[rows]
    )
    return {"from": source, "to": target, **facts}

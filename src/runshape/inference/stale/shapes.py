"""Describes blocks by what stays the same when the code around them changes."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from runshape.binary.machine_code import Kind, MachineCode
from runshape.binary.program import Program

_CLONE = re.compile(
    r"\.(llvm|specialized|isra|constprop|lto_priv|__uniq)\.\d+|(?<=\.part)\.\d+|17h[0-9a-f]{16}(?=E$)"
)
_ADDRESS = re.compile(rb"rip [+-] \w+|0x[0-9a-f]{5,}")
_IGNORED = (Kind.PADDING, Kind.JUMP)


def lasting_name(symbol: str) -> str:
    """Less the numbers of clones, and Rust's hash, which differ from build to build."""
    return _CLONE.sub("", symbol)


@dataclass(frozen=True)
class Shapes:
    """Of one function's blocks, from its entry. All but the last two are hashes, the strictest first."""

    exact: list[int]
    """Of the instructions with their operands, less addresses."""
    opcodes: list[int]
    calls: list[int | None]
    """Of the callees' names, if it has any."""
    loose: list[int]
    """Of the set of opcodes."""
    successors: list[list[int]]
    predecessors: list[list[int]]


def shapes_of(program: Program, code: MachineCode, function: int) -> Shapes:
    """Layout decides jumps, and which way round a condition is, so neither counts."""
    graphs, blocks = code.graphs, code.graphs.blocks_of(function)
    starts = code.instruction_offsets[blocks.start : blocks.stop + 1]
    own = code.instructions[starts[0] : starts[-1]]
    opcodes = np.where(own.kind == Kind.BRANCH, -1, own.opcode).tolist()
    is_kept = (~np.isin(own.kind, _IGNORED)).tolist()
    callees = [
        lasting_name(program.callee_name(target) or "") if is_call else ""
        for target, is_call in zip(own.target.tolist(), (own.kind == Kind.CALL).tolist(), strict=True)
    ]
    operands = [_ADDRESS.sub(b"", text) for text in own.operands.tolist()]

    shapes = Shapes([], [], [], [], [[] for _ in starts[1:]], [[] for _ in starts[1:]])
    bounds = (starts - starts[0]).tolist()
    for start, end in pairwise(bounds):
        rows = [row for row in range(start, end) if is_kept[row]]
        called = tuple(callees[row] for row in rows if callees[row])
        shapes.exact.append(hash(tuple((opcodes[row], operands[row], callees[row]) for row in rows)))
        shapes.opcodes.append(hash((*(opcodes[row] for row in rows), called)))
        shapes.calls.append(hash(called) if called else None)
        shapes.loose.append(hash(frozenset(opcodes[row] for row in rows)))
    edges = graphs.edges_of(function)
    for source, target in (
        np.column_stack((graphs.source[edges], graphs.target[edges])) - blocks.start
    ).tolist():
        shapes.successors[source].append(target)
        shapes.predecessors[target].append(source)
    return shapes

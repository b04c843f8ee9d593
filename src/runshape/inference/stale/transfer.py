"""Gives the counts of an older build to the blocks of a later one that match. Inference fills the rest."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from runshape.base.arguments import StrPath
from runshape.base.arrays import Integers
from runshape.base.errors import RunshapeError
from runshape.base.flow import UNKNOWN, Counts, Weights
from runshape.base.progress import Progress
from runshape.binary.control_flow import machine_code
from runshape.binary.elf import ElfFile
from runshape.binary.machine_code import AddressIndex, Calls, Kind, MachineCode
from runshape.binary.program import Program
from runshape.inference.costs import Costs
from runshape.inference.evidence.placed import Evidence
from runshape.inference.result import Matching
from runshape.inference.stale.matching import matched_blocks
from runshape.inference.stale.shapes import lasting_name, shapes_of

_LEAST_SHARE = 0.7
_MOST_NEW_FUNCTIONS = 2000
_LEAST_LIKENESS = 0.6


def carried_over(
    old: Evidence, method: str | None, costs: Costs | None, onto: StrPath, progress: Progress
) -> Evidence:
    counts = old.counts(method or old.default_method, costs)
    program = Program(ElfFile(onto))
    if program.elf.architecture != old.program.elf.architecture or program.symbols.is_stripped:
        raise RunshapeError(
            f"{onto} is stripped, or for another processor than {old.program.elf.path}. "
            "Give --onto an unstripped later build of that."
        )
    code, twins = _twin_functions(old, program)
    twin_block, is_unchanged = np.full(old.code.graphs.size, -1), np.zeros(old.code.graphs.size, bool)
    for done, (function, twin) in enumerate(twins.items()):
        progress("Matching functions", done, len(twins))
        before, after = shapes_of(old.program, old.code, function), shapes_of(program, code, twin)
        for block, match in matched_blocks(before, after).items():
            place = old.code.graphs.entries[function] + block
            twin_block[place] = code.graphs.entries[twin] + match
            is_unchanged[place] = before.opcodes[block] == after.opcodes[match]

    work = counts.block * old.code.block_instructions.astype(float)
    has_twin = np.isin(old.code.graphs.function, list(twins))
    shares = (
        float(work[rows].sum() / max(work.sum(), 1)) for rows in (has_twin, twin_block >= 0, is_unchanged)
    )
    matching = Matching(str(old.program.elf.path), *shares)
    poor = (
        f"Much of the profile matches nothing in {program.elf.path.name}. Sample that build for a true one."
    )
    return replace(
        old,
        program=program,
        code=code,
        weights=_weights(old.code, counts, code, twin_block),
        samples=None,
        calls=_indirect_calls(old, code, twins, twin_block),
        matching=matching,
        warnings=(*old.warnings, *([poor] if matching.blocks < _LEAST_SHARE else [])),
    )


def _functions_by_name(program: Program) -> dict[str, list[int]]:
    found = defaultdict(list)
    for piece in program.functions_at(program.symbols.start).tolist():
        found[lasting_name(program.symbols.name(piece))].append(piece)
    return found


def _twin_functions(old: Evidence, program: Program) -> tuple[MachineCode, dict[int, int]]:
    """The later build's code, and the place in that of each old function that has a twin.

    Namesakes, such as static functions, pair off in order. One that is gone may have been renamed.
    """
    before, after = _functions_by_name(old.program), _functions_by_name(program)
    old_pieces = old.program.symbols.piece_at(old.code.block_address[old.code.graphs.entries]).tolist()
    pieces = {}
    for function, (symbol, piece) in enumerate(zip(old.code.names, old_pieces, strict=True)):
        name = lasting_name(symbol)
        if namesakes := after.get(name, [])[before[name].index(piece) :]:
            pieces[function] = namesakes[0]
    if not pieces:
        raise RunshapeError(
            f"No function that ran in {old.program.elf.path} is in {program.elf.path}. "
            "Give --onto a later build of the same program, and --binary the unstripped one that ran."
        )
    if lost := [function for function in range(len(old_pieces)) if function not in pieces]:
        added = sorted(piece for name in after.keys() - before.keys() for piece in after[name])
        pieces |= _renamed(old, lost, program, added[:_MOST_NEW_FUNCTIONS])
    kept = sorted(pieces.values())
    place = {piece: number for number, piece in enumerate(kept)}
    return machine_code(program, np.array(kept)), {
        function: place[piece] for function, piece in pieces.items()
    }


def _renamed(old: Evidence, lost: list[int], program: Program, added: list[int]) -> dict[int, int]:
    """Each takes the new function that has most of its blocks, if that is most of both."""
    if not added:
        return {}
    code = machine_code(program, np.array(added))
    candidates = {piece: Counter(shapes_of(program, code, n).opcodes) for n, piece in enumerate(added)}
    found = {}
    for function in lost:
        own = Counter(shapes_of(old.program, old.code, function).opcodes)
        likeness = {piece: (own & each).total() / (own | each).total() for piece, each in candidates.items()}
        best = max(likeness, key=likeness.__getitem__, default=None)
        if best is not None and likeness[best] >= _LEAST_LIKENESS:
            found[function] = best
            del candidates[best]
    return found


def _weights(old: MachineCode, counts: Counts, code: MachineCode, twin_block: Integers) -> Weights:
    graphs, is_matched = code.graphs, twin_block >= 0
    block, edge = np.full(graphs.size, UNKNOWN), np.full(len(graphs.source), UNKNOWN)
    block[twin_block[is_matched]] = counts.block[is_matched]
    source, target = twin_block[old.graphs.source], twin_block[old.graphs.target]
    has_ends = (source >= 0) & (target >= 0)
    twin_edge = AddressIndex(graphs.source << 32 | graphs.target).find((source << 32 | target)[has_ends])
    edge[twin_edge[twin_edge >= 0]] = counts.edge[has_ends][twin_edge >= 0]
    return Weights(block, edge)


def _indirect_calls(old: Evidence, code: MachineCode, twins: dict[int, int], twin_block: Integers) -> Calls:
    """Each goes to the one of the same rank in its block's twin."""

    def sites(code: MachineCode, block: int) -> list[int]:
        start, end = code.instruction_offsets[block : block + 2]
        kinds = code.instructions.kind[start:end]
        rows: list[int] = (
            start + np.flatnonzero((kinds == Kind.INDIRECT_CALL) | (kinds == Kind.INDIRECT_JUMP))
        ).tolist()
        return rows

    old_entries, entries = (each.block_address[each.graphs.entries].tolist() for each in (old.code, code))
    moved = {old_entries[function]: entries[twin] for function, twin in twins.items()}
    calls = []
    for row, target, count in np.column_stack(list(vars(old.calls).values())).tolist() if old.calls else ():
        block = int(old.code.block[row])
        if old.code.instructions.target[row] < 0 and twin_block[block] >= 0 and target in moved:
            before, after = sites(old.code, block), sites(code, int(twin_block[block]))
            if row in before and len(before) == len(after):
                calls.append((after[before.index(row)], moved[target], count))
    return Calls(*np.array(calls, np.int64).reshape(-1, 3).T)

"""Builds the control-flow graphs of machine code, for many functions at once."""

import numpy as np

from runshape.base.arrays import Flags, Integers, offsets_of
from runshape.base.flow import Adjacency, Graphs
from runshape.binary.jump_tables import JumpTables
from runshape.binary.machine_code import Instructions, Kind, MachineCode
from runshape.binary.no_return import calls_without_return
from runshape.binary.program import Program
from runshape.binary.unwinding import call_sites

_MAX_GUESSED_EDGES = 100_000


def machine_code(program: Program, functions: Integers) -> MachineCode:
    """`functions` are sorted pieces of `program.symbols` that own themselves.

    A block ends at a jump, at a call that cannot return, and at a call that has a landing pad.
    """
    code, function, is_piece_start = program.decode(functions)
    direct = _direct_jumps(code, function)
    indirect, unresolved = _indirect_jumps(program, code, function)
    unwinding = _unwinding(program, code, function, is_piece_start)
    jumps = np.concatenate((direct, indirect, unwinding))

    is_label = is_piece_start.copy()
    is_label[jumps[:, 1]] = True
    is_stop = calls_without_return(program, code, is_label) | (code.kind == Kind.TRAP)
    is_last = np.roll(is_piece_start, -1)
    falls = (code.kind < Kind.JUMP) & ~is_stop & ~is_last
    is_stop |= is_last & (code.kind < Kind.BRANCH)
    leaves = np.isin(code.kind, (Kind.BRANCH, Kind.JUMP, Kind.INDIRECT_JUMP, Kind.RETURN))
    leaves[jumps[:, 0]] = False

    ends_block = ~falls | (code.kind == Kind.BRANCH) | _ends_dead_padding(code, falls)
    ends_block[unwinding[:, 0]] = True
    is_first = is_label | np.roll(ends_block, 1)
    block, first = np.cumsum(is_first) - 1, np.flatnonzero(is_first)
    last = np.flatnonzero(np.roll(is_first, -1))
    falling = np.flatnonzero(falls[last])
    edges = np.concatenate((np.column_stack((falling, falling + 1)), block[jumps]))
    entries = np.searchsorted(function[first], np.arange(len(functions)))

    is_real = np.bincount(block, ~np.isin(code.kind, (Kind.PADDING, Kind.TRAP))) > 0
    edges, is_reached = _with_orphans(edges, entries, block[unresolved], is_real, function[first])
    number = np.cumsum(is_reached) - 1

    def edge_keys(pairs: Integers) -> Integers:
        """Of the pairs of blocks that are reached: the source's new number above the target's."""
        source, target = number[pairs[is_reached[pairs[:, 0]]]].T
        return np.asarray(source << 32 | target)

    keys = np.sort(edge_keys(edges))
    keys = keys[np.diff(keys, prepend=-1) > 0]  # np.unique hashes, which takes many times as long.
    source, target = keys >> 32, keys & 0xFFFFFFFF
    size = int(is_reached.sum())
    returns, stops = leaves[last][is_reached], is_stop[last][is_reached]

    # A way into a dead end is only unlikely where there is another way out.
    can_return = Adjacency(size, target, source).reached(np.flatnonzero(returns))
    is_unlikely = can_return[source] & stops[target]
    is_unlikely[np.searchsorted(keys, edge_keys(block[unwinding]))] = True
    may_leave = returns | stops | (np.bincount(source, minlength=size) == 0)
    return MachineCode(
        names=tuple(program.symbols.name(piece) for piece in functions.tolist()),
        graphs=Graphs(np.append(number[entries], size), source, target, is_unlikely, may_leave),
        instructions=code[is_reached[block]],
        instruction_offsets=offsets_of((last + 1 - first)[is_reached]),
    )


def _within_functions(source: Integers, target: Integers, function: Integers) -> Integers:
    """Pairs of instructions, less those that leave a function: tail calls."""
    is_local: Flags = (target >= 0) & (function[target] == function[source])
    return np.column_stack((source, target))[is_local]


def _direct_jumps(code: Instructions, function: Integers) -> Integers:
    rows = np.flatnonzero(np.isin(code.kind, (Kind.BRANCH, Kind.JUMP)))
    return _within_functions(rows, code.index.find(code.target[rows]), function)


def _indirect_jumps(program: Program, code: Instructions, function: Integers) -> tuple[Integers, Integers]:
    """Pairs of instructions, and the jumps that are neither tail calls nor of any table."""
    pairs, unresolved = [np.empty((0, 2), np.int64)], []
    rows = np.flatnonzero(code.kind == Kind.INDIRECT_JUMP)
    for each in np.unique(function[rows]).tolist():
        start, end = np.searchsorted(function, (each, each + 1)).tolist()
        tables = JumpTables(program.elf, program.linking, program.disassembler.mnemonic, code[start:end])
        for row in rows[slice(*np.searchsorted(rows, (start, end)))].tolist():
            jump = tables.resolve(row - start)
            pairs.append(np.column_stack((np.full(len(jump.targets), row), start + jump.targets)))
            if not len(jump.targets) and not jump.is_tail_call:
                unresolved.append(row)
    return np.concatenate(pairs), np.array(unresolved, np.int64)


def _unwinding(program: Program, code: Instructions, function: Integers, is_piece_start: Flags) -> Integers:
    """Each call that has a landing pad, and that pad."""
    sites = sorted(call_sites(program.elf, set(code.address[is_piece_start].tolist())))
    start, end, pad = np.array([(-1, -1, -1), *sites], np.int64).T
    calls = np.flatnonzero(np.isin(code.kind, (Kind.CALL, Kind.INDIRECT_CALL)))
    site = np.searchsorted(start, code.address[calls], "right") - 1
    pads = np.where(code.address[calls] < end[site], code.index.find(pad[site]), -1)
    return _within_functions(calls, pads, function)


def _ends_dead_padding(code: Instructions, falls: Flags) -> Flags:
    """The last of each run of no-ops that nothing falls into. A label that no table names may follow it."""
    is_padding = code.kind == Kind.PADDING
    before = np.maximum.accumulate(np.where(is_padding, 0, np.arange(len(code))))
    is_last: Flags = is_padding & ~np.roll(is_padding, -1) & ~falls[before]
    return is_last


def _with_orphans(
    edges: Integers, entries: Integers, unresolved: Integers, is_real: Flags, function: Integers
) -> tuple[Integers, Flags]:
    """Lets unresolved jumps go to all code that nothing else leads to. Also gives the reachable blocks."""
    size = len(function)
    has_way_in = np.zeros(size, bool)
    source, target = edges.T
    has_way_in[entries] = has_way_in[target[is_real[source] & (source != target)]] = True
    is_reached = Adjacency(size, source, target).reached(entries)
    orphans = np.flatnonzero(is_real & ~has_way_in & ~is_reached)
    guessed = []
    for each in np.intersect1d(function[unresolved], function[orphans]).tolist():
        jumps, labels = unresolved[function[unresolved] == each], orphans[function[orphans] == each]
        if len(jumps) * len(labels) <= _MAX_GUESSED_EDGES:
            guessed.append(np.column_stack((np.repeat(jumps, len(labels)), np.tile(labels, len(jumps)))))
    if not guessed:
        return edges, is_reached
    edges = np.concatenate((edges, *guessed))
    return edges, Adjacency(size, edges[:, 0], edges[:, 1]).reached(entries)

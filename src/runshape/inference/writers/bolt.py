"""BOLT's .fdata: a line per branch, as if it came from branch stacks."""

import numpy as np

from runshape.base.arrays import Integers, sums_by
from runshape.binary.machine_code import AddressIndex, Calls, Kind, MachineCode
from runshape.binary.symbols import Symbols


def bolt_fdata(
    code: MachineCode, symbols: Symbols, edge_counts: Integers, call_counts: Integers, calls: Calls
) -> str:
    """Calls from unknown places make up each function's `call_counts`."""
    graphs, instructions = code.graphs, code.instructions
    last = code.last_instruction[graphs.source]
    # To BOLT a call ends no block, unless something else leads to the next instruction. A landing pad is no
    # successor of its call, but another entry. Over one edge that it lacks, BOLT drops a function's profile.
    is_call = np.isin(instructions.kind[last], (Kind.CALL, Kind.INDIRECT_CALL))
    is_unwinding = is_call & (graphs.target != graphs.source + 1)
    is_label = np.bincount(graphs.target, minlength=graphs.size) > 1
    is_branch = ~is_call | (~is_unwinding & is_label[graphs.target])
    source = np.concatenate((instructions.address[last[is_branch]], instructions.address[calls.instruction]))
    target = np.concatenate((code.block_address[graphs.target[is_branch]], calls.target))
    count = np.concatenate((edge_counts[is_branch], calls.count))
    source_piece, target_piece = symbols.piece_at(source), symbols.piece_at(target)
    is_named = (target_piece >= 0) & symbols.has_name(source_piece) & symbols.has_name(target_piece)
    entered = sums_by(graphs.target[is_unwinding], edge_counts[is_unwinding], graphs.size)
    callees = AddressIndex(code.block_address).find(calls.target)
    explained = sums_by(callees[callees >= 0], calls.count[callees >= 0], graphs.size)
    entered[graphs.entries] = call_counts - explained[graphs.entries]
    entries = code.block_address[entered > 0]
    entry_pieces = symbols.piece_at(entries)
    pieces = np.unique(np.concatenate((source_piece, target_piece, entry_pieces)))
    names = {piece: _name(symbols, piece) for piece in pieces.tolist()}
    from_offset, to_offset = source - symbols.start[source_piece], target - symbols.start[target_piece]
    rows = np.column_stack((source_piece, from_offset, target_piece, to_offset, count))
    lines = [
        f"1 {names[caller]} {offset:x} 1 {names[callee]} {target_offset:x} 0 {times}\n"
        for caller, offset, callee, target_offset, times in rows[is_named & (count > 0)].tolist()
    ]
    rows = np.column_stack((entry_pieces, entries - symbols.start[entry_pieces], entered[entered > 0]))
    lines += (f"0 [unknown] 0 1 {names[piece]} {at:x} 0 {times}\n" for piece, at, times in rows.tolist())
    return "".join(lines)


def _name(symbols: Symbols, piece: int) -> str:
    name, number = symbols.name(piece).replace("\\", "\\\\").replace(" ", "\\ "), symbols.local_number(piece)
    return f"{name}/{number}" if number else name

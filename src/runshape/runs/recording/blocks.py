"""Splits a process's overlapping superblocks into basic blocks, and maps its exits onto them."""

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Integers, offsets_of, ranges
from runshape.runs.code import BasicBlocks, Exits, Function
from runshape.runs.recording.process import ProcessFile
from runshape.runs.recording.varints import decode_numbers

_MAX_ID = 1 << 24
_MAX_INSTRUCTION_BYTES = 32


def split_blocks(process: ProcessFile) -> tuple[BasicBlocks, Exits]:
    """Raises ValueError if the definitions contradict one another."""
    rows, lengths_bytes, code = (b"".join(table[i] for table in process.block_tables) for i in range(3))
    ids, module_ids, addresses, function_ids, sizes = decode_numbers(rows).reshape(-1, 5).T
    exit_ids, block_ids, completed, kinds, target_ids, targets = (
        decode_numbers(b"".join(process.exit_tables)).reshape(-1, 6).T
    )
    lengths = np.frombuffer(lengths_bytes, np.uint8).astype(np.int64)
    has_bad_size = np.any((sizes < 0) | (sizes > len(lengths)))
    if has_bad_size or sizes.sum() != len(lengths) or lengths.sum() != len(code):
        raise ValueError("the blocks do not match their code")
    if np.any((lengths < 1) | (lengths > _MAX_INSTRUCTION_BYTES)):
        raise ValueError("an instruction has an impossible length")
    module_places = _places(np.array(list(process.modules), np.uint64).astype(np.int64))

    # An instruction is listed once for each superblock that holds it.
    offsets = offsets_of(lengths)
    firsts = offsets_of(sizes)
    owner = np.repeat(np.arange(len(sizes)), sizes)
    module = _look_up(module_places, module_ids)[owner]
    address = addresses[owner] + offsets[:-1] - offsets[firsts[owner]]
    place = module << 48 | address

    # An exit without a block has id 0, which stands for an empty one here.
    superblock = _look_up(_places(np.append(ids, 0)), block_ids)
    if np.any((completed < 0) | (completed > np.append(sizes, 0)[superblock])):
        raise ValueError("an exit lies outside its block")
    exit_starts, exit_ends = firsts[superblock], firsts[superblock] + completed
    last = exit_ends[completed > 0] - 1
    cuts = np.concatenate((place[firsts[:-1][sizes > 0]], place[last] + lengths[last]))
    bounds = np.append(np.flatnonzero(np.isin(place, cuts)), len(place))

    piece_starts, piece_ends = np.searchsorted(bounds, exit_starts), np.searchsorted(bounds, exit_ends)
    path_pieces = ranges(piece_starts, piece_ends - piece_starts)
    identity = _piece_hashes(place, code, offsets, bounds)[path_pieces]
    _, first_use, path_blocks = np.unique(identity, return_index=True, return_inverse=True)
    order = np.argsort(first_use)
    pieces = path_pieces[first_use[order]]
    begin, end = bounds[pieces], bounds[pieces + 1]

    modules = tuple(process.modules.values())
    functions = (*process.functions.values(), *(Function(each, None, "", "") for each in modules))
    function_places = _places(np.array([*process.functions, 0], np.uint64).astype(np.int64))
    function = _look_up(function_places, function_ids)[owner[begin]]
    blocks = BasicBlocks(
        modules=modules,
        functions=functions,
        module=module[begin],
        function=np.where(function < len(process.functions), function, function + module[begin]),
        address=address[begin],
        size_bytes=offsets[end] - offsets[begin],
        instructions=end - begin,
        first_instruction=begin,
        instruction_offsets=offsets,
        code=code,
    )
    exits = Exits(
        by_id=_places(exit_ids),
        instructions=completed.copy(),
        kind=kinds.copy(),
        target_module=_look_up(module_places, target_ids),
        target_address=targets.copy(),
        path_offsets=offsets_of(piece_ends - piece_starts),
        path_blocks=np.argsort(order)[path_blocks],
    )
    return blocks, exits


def exit_places(exits: Exits, ids: Integers) -> Integers:
    return _look_up(exits.by_id, ids)


def _places(ids: Integers) -> NDArray[np.int32]:
    if np.any((ids < 0) | (ids > _MAX_ID)):
        raise ValueError("an id is out of range")
    places = np.full(ids.max(initial=0) + 1, -1, np.int32)
    places[ids] = np.arange(len(ids))
    return places


def _look_up(places: NDArray[np.int32], ids: Integers) -> Integers:
    if len(ids) and (ids.min() < 0 or ids.max() >= len(places) or (found := places[ids]).min() < 0):
        raise ValueError("an id is not defined")
    return found.astype(np.int64) if len(ids) else ids


def _piece_hashes(place: Integers, code: bytes, offsets: Integers, bounds: Integers) -> NDArray[np.uint64]:
    """A 64-bit hash of each piece's address and bytes: generated code may put several at one address."""
    if not code:
        return np.empty(0, np.uint64)
    mixed = ranges(place, np.diff(offsets)).view(np.uint64)
    for addend in (np.uint64(1), np.frombuffer(code, np.uint8)):
        mixed += addend
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
        mixed *= np.uint64(0xBF58476D1CE4E5B9)
        mixed ^= mixed >> np.uint64(32)
    return np.add.reduceat(mixed, offsets[bounds[:-1]])

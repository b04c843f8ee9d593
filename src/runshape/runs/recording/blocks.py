"""Splits overlapping superblocks into basic blocks, and maps their exits onto them."""

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Integers, offsets_of, ranges
from runshape.runs.code import BasicBlocks, Exits
from runshape.runs.recording.definitions import Definitions


def split_blocks(definitions: Definitions) -> tuple[BasicBlocks, Exits]:
    modules, addresses, functions, sizes = definitions.superblocks.T
    superblock, completed, kinds, target_modules, targets, waits = definitions.exits.T.copy()
    lengths, code = definitions.lengths, definitions.code

    # An instruction is listed once for each superblock that holds it.
    offsets = offsets_of(lengths)
    firsts = offsets_of(sizes)
    owner = np.repeat(np.arange(len(sizes)), sizes)
    module = modules[owner]
    address = addresses[owner] + offsets[:-1] - offsets[firsts[owner]]
    place = module << 48 | address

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

    blocks = BasicBlocks(
        modules=definitions.modules,
        functions=definitions.functions,
        module=module[begin],
        function=functions[owner[begin]],
        address=address[begin],
        size_bytes=offsets[end] - offsets[begin],
        instructions=end - begin,
        first_instruction=begin,
        instruction_offsets=offsets,
        code=code,
    )
    exits = Exits(
        instructions=completed,
        kind=kinds,
        target_module=target_modules,
        target_address=targets,
        waits=waits > 0,
        path_offsets=offsets_of(piece_ends - piece_starts),
        path_blocks=np.argsort(order)[path_blocks],
    )
    return blocks, exits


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

"""The superblocks and exits that process files define, as arrays. Those of several can be joined."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Flags, Integers, offsets_of, ranges
from runshape.runs.code import EdgeKind, Function, Module
from runshape.runs.recording.process import ProcessFile
from runshape.runs.recording.varints import decode_numbers

Places = NDArray[np.int32]
"""Of each id, or -1."""
Key = TypeVar("Key", bound=Hashable)

_MAX_ID = 1 << 24
_MAX_INSTRUCTION_BYTES = 32
_PAUSES = 2


@dataclass(frozen=True)
class Definitions:
    modules: tuple[Module, ...]
    functions: tuple[Function, ...]
    superblocks: Integers
    """A row each: module, address, function, instructions."""
    lengths: Integers
    """Of their instructions, in bytes."""
    code: bytes
    exits: Integers
    """A row each: superblock or -1, instructions completed, kind, target module and address, if it waits."""


def read_definitions(process: ProcessFile) -> tuple[Definitions, Places]:
    """Also gives the place of each exit. Raises ValueError if they contradict one another."""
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

    modules = tuple(process.modules.values())
    module_places = _places(np.array(list(process.modules), np.uint64).astype(np.int64))
    module, target_module = look_up(module_places, module_ids), look_up(module_places, target_ids)
    functions = (*process.functions.values(), *(Function(each, None, "", "") for each in modules))
    function = look_up(_places(np.array([*process.functions, 0], np.uint64).astype(np.int64)), function_ids)
    function = np.where(function < len(process.functions), function, function + module)

    # An exit without a block has id 0, which stands for an empty one here.
    block_places = _places(np.append(ids, 0))
    superblock = look_up(block_places, block_ids)
    if np.any((completed < 0) | (completed > np.append(sizes, 0)[superblock])):
        raise ValueError("an exit lies outside its block")
    waiting_ids, reasons = decode_numbers(b"".join(process.waiting_tables)).reshape(-1, 2).T
    waiting = np.zeros(len(ids) + 1, np.int64)
    waiting[look_up(block_places, waiting_ids)] = reasons
    start, target = np.append(module << 48 | addresses, -1)[superblock], target_module << 48 | targets
    waits = _waiting_exits(waiting[superblock], start, target, kinds)
    superblock[superblock == len(ids)] = -1
    exits = np.column_stack((superblock, completed, kinds, target_module, targets, waits.astype(np.int64)))
    superblocks = np.column_stack((module, addresses, function, sizes))
    return Definitions(modules, functions, superblocks, lengths, code, exits), _places(exit_ids)


def _waiting_exits(waiting: Integers, start: Integers, target: Integers, kinds: Integers) -> Flags:
    """A spinning loop often has two blocks: the one that pauses, and the test that it goes back to."""
    pauses = (waiting == _PAUSES) & (kinds <= EdgeKind.JUMP)
    tests = np.isin(start, target[pauses]) & np.isin(target, start[pauses])
    return np.asarray((waiting > 0) | tests)


def joined_definitions(parts: Iterable[tuple[Definitions, Places]]) -> tuple[Definitions, list[Places]]:
    """What processes run from the same file comes once. Generated code stays each one's own."""
    modules: dict[Module, int] = {}
    functions: dict[Function, int] = {}
    superblocks: dict[tuple[int, ...], int] = {}
    exits: dict[tuple[int, ...], int] = {}
    lengths, code, places = [], [], []
    for process, (part, exit_places) in enumerate(parts):
        module, function = _numbered(modules, part.modules), _numbered(functions, part.functions)
        own_module, address, own_function, sizes = part.superblocks.T
        is_generated = np.array([not each.path for each in part.modules])[own_module]
        owner = np.where(is_generated, process << 32 | np.arange(len(sizes)), -1)
        rows = np.column_stack((module[own_module], address, function[own_function], sizes, owner))
        known = len(superblocks)
        superblock = _numbered(superblocks, map(tuple, rows.tolist()))
        numbers, firsts = np.unique(superblock, return_index=True)
        new = firsts[numbers >= known]
        instructions = ranges(offsets_of(sizes)[new], sizes[new])
        lengths.append(part.lengths[instructions])
        new_bytes = ranges(offsets_of(part.lengths)[instructions], lengths[-1])
        code.append(np.frombuffer(part.code, np.uint8)[new_bytes].tobytes())

        rows = part.exits.copy()
        rows[:, 0], rows[:, 3] = np.append(superblock, -1)[rows[:, 0]], module[rows[:, 3]]
        places.append(
            np.append(_numbered(exits, map(tuple, rows.tolist())), -1).astype(np.int32)[exit_places]
        )
    joined = Definitions(
        modules=tuple(modules),
        functions=tuple(functions),
        superblocks=np.array(list(superblocks), np.int64).reshape(-1, 5)[:, :4],
        lengths=np.concatenate(lengths),
        code=b"".join(code),
        exits=np.array(list(exits), np.int64).reshape(-1, 6),
    )
    return joined, places


def _numbered(numbers: dict[Key, int], keys: Iterable[Key]) -> Integers:
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


def _places(ids: Integers) -> Places:
    if np.any((ids < 0) | (ids > _MAX_ID)):
        raise ValueError("an id is out of range")
    places = np.full(ids.max(initial=0) + 1, -1, np.int32)
    places[ids] = np.arange(len(ids))
    return places


def look_up(places: Places, ids: Integers) -> Integers:
    if len(ids) and (ids.min() < 0 or ids.max() >= len(places) or (found := places[ids]).min() < 0):
        raise ValueError("an id is not defined")
    return found.astype(np.int64) if len(ids) else ids.copy()

"""Where a file was loaded, from the symbols that perf printed, for text that has no mappings."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from runshape.base.arrays import Integers
from runshape.binary.program import Program

_PAGE_BYTES = 4096


def offsets_by_symbols(
    program: Program, seen: Sequence[tuple[str, int]], symbol: Integers, address: Integers, *, is_sure: bool
) -> Integers:
    """Each address's offset in the file, or -1. `symbol` is its place in `seen`: a name and where it started.

    Each process may have another base. If it `is_sure` that the addresses are in this file, those without a
    known symbol take the only base that puts them in its code.
    """
    distinct, places = np.unique(symbol, return_inverse=True)
    name_of = functools.cache(program.symbols.name)
    options = [_bases(program, name_of, *seen[each]) for each in distinct.tolist()]
    votes = Counter(base for bases in options for base in bases)
    own = [_likeliest(bases, votes) for bases in options]
    is_told = np.array([base is not None for base in own])[places]
    base = np.array([base or 0 for base in own])[places]
    offsets = np.where(is_told, program.elf.code_offsets(address - base), -1)

    rest, rest_places = np.unique(address[~is_told], return_inverse=True)
    fitting, found = np.zeros(len(rest), np.int64), np.full(len(rest), -1)
    for each in {0} if program.elf.is_fixed else {base for base in own if base is not None and is_sure}:
        moved = program.elf.code_offsets(rest - each)
        fitting += moved >= 0
        found = np.maximum(found, moved)
    if is_sure:
        offsets[~is_told] = np.where(fitting == 1, found, -1)[rest_places]
    return offsets


def _bases(program: Program, name_of: Callable[[int], str], name: str, start: int) -> set[int]:
    """A file is moved by whole pages. perf demangles names, and gives a clone that of its origin."""
    if not name:
        return set()
    symbols = program.symbols
    if not len(linked := list(symbols.addresses_of(name))):
        words = re.findall(r"\w+", re.split(r"[(<\[]", name.replace("(anonymous namespace)", ""))[0])[-1:]
        pieces = np.flatnonzero((symbols.start - start) % _PAGE_BYTES == 0).tolist()
        linked = [
            int(symbols.start[piece])
            for word in words
            for piece in pieces
            if name_of(piece).startswith(f"{name}.") or f"{len(word)}{word}" in name_of(piece)
        ]
    return {start - each for each in linked if (start - each) % _PAGE_BYTES == 0}


def _likeliest(bases: set[int], votes: Counter[int]) -> int | None:
    best = [base for base in bases if votes[base] == max(votes[each] for each in bases)]
    return best[0] if len(best) == 1 else None

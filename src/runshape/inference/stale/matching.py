"""Pairs the blocks of two builds of a function.

Ayupov, Panchenko and Pupyrev, "Stale Profile Matching" (CC 2024), match by hashes of falling strictness, and
break ties by offset. Here a pair must be the only one of its hash, and its neighbours are then paired along
the edges.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from runshape.inference.stale.shapes import Shapes

Keys = Sequence[Hashable]


def matched_blocks(old: Shapes, new: Shapes) -> dict[int, int]:
    """The new block of each old one that has any."""
    if old.exact == new.exact and old.successors == new.successors:
        return {block: block for block in range(len(old.exact))}
    matcher = _Matcher(old, new)
    for level in range(len(matcher.levels[0])):
        matcher.pair_everywhere(level)
        matcher.grow(level + 1)
    matcher.grow(len(matcher.levels[0]), takes_last_ones=True)
    return matcher.new_of


def _with_neighbours(shapes: Shapes, keys: list[int]) -> list[int]:
    def around(neighbours: list[int]) -> tuple[int, ...]:
        return tuple(sorted(shapes.opcodes[each] for each in neighbours))

    columns = zip(keys, shapes.successors, shapes.predecessors, strict=True)
    return [hash((key, around(after), around(before))) for key, after, before in columns]


def _levels(shapes: Shapes) -> list[Keys]:
    exact, opcodes = _with_neighbours(shapes, shapes.exact), _with_neighbours(shapes, shapes.opcodes)
    return [exact, opcodes, shapes.exact, shapes.calls, shapes.opcodes, shapes.loose]


class _Matcher:
    def __init__(self, old: Shapes, new: Shapes) -> None:
        self._old, self._new = old, new
        self.levels = _levels(old), _levels(new)
        self.new_of, self._taken = {0: 0}, {0}

    def pair_everywhere(self, level: int) -> None:
        self._pair_unique(range(len(self._old.exact)), range(len(self._new.exact)), level)

    def grow(self, levels: int, *, takes_last_ones: bool = False) -> None:
        """With `takes_last_ones`, the last neighbour on each side makes a pair, whatever it holds."""
        pending = list(self.new_of)
        while pending:
            block = pending.pop()
            twin = self.new_of[block]
            for ours, theirs in (
                (self._old.successors[block], self._new.successors[twin]),
                (self._old.predecessors[block], self._new.predecessors[twin]),
            ):
                for level in range(levels):
                    pending += self._pair_unique(ours, theirs, level)
                if takes_last_ones and len(ours) == len(theirs):
                    pending += self._pair_unique(ours, theirs, None)

    def _pair_unique(self, ours: Iterable[int], theirs: Iterable[int], level: int | None) -> list[int]:
        """Returns the old blocks of the new pairs."""
        by_key: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, (blocks, paired) in enumerate(((ours, self.new_of), (theirs, self._taken))):
            for block in blocks:
                if block not in paired:
                    by_key[0 if level is None else self.levels[side][level][block]][side].append(block)
        pairs = {
            old[0]: new[0]
            for key, (old, new) in by_key.items()
            if key is not None and len(old) == len(new) == 1
        }
        self.new_of.update(pairs)
        self._taken.update(pairs.values())
        return list(pairs)

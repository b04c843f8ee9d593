"""Where recorded blocks are: by line if their binary's debug information is at hand, or else by address."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from runshape.base.arrays import Integers
from runshape.base.errors import RunshapeError
from runshape.phases.naming.symbols import short_name
from runshape.runs.code import BasicBlocks

if TYPE_CHECKING:
    from runshape.binary.program import Program


class Places:
    def __init__(self, blocks: BasicBlocks, recording: str) -> None:
        self._blocks, self._recording = blocks, recording
        self._program = cache(self._opened)

    def of(self, chosen: Sequence[int]) -> list[str]:
        places = {block: f"at {self._blocks.address[block]:#x}" for block in chosen}
        for module in {int(self._blocks.module[block]) for block in chosen}:
            own = [block for block in chosen if self._blocks.module[block] == module]
            if program := self._program(module):
                lines = _lines(program, self._blocks.address[own])
                places |= {block: line for block, line in zip(own, lines, strict=True) if line}
        return [places[block] for block in chosen]

    def _opened(self, module: int) -> "Program | None":
        from runshape.binary.program import Program
        from runshape.runs.binaries import choose_binary

        with suppress(RunshapeError):
            return Program(choose_binary(Counter([self._blocks.modules[module]]), None, [self._recording])[0])
        return None


def _lines(program: "Program", addresses: Integers) -> list[str]:
    from runshape.binary.demangling import demangled
    from runshape.binary.dwarf import source_lines

    distinct, rows = np.unique(addresses, return_inverse=True)
    try:
        lines = source_lines(program.debug, distinct)
    except RunshapeError:
        return [""] * len(addresses)
    texts = []
    for line, scope in zip(lines.line[rows].tolist(), lines.scope[rows].tolist(), strict=True):
        is_inlined = scope >= 0 and lines.scope_parent[scope] >= 0
        within = f" in {short_name(demangled(lines.scope_name[scope]))}" if is_inlined else ""
        texts.append(f"line {line}{within}" if line else "")
    return texts

"""Finds the source loops that machine instructions belong to, by function name and line."""

import re
from collections.abc import Sequence
from functools import cache

from runshape.binary.machine_code import SourceLines
from runshape.loops.result.loops import Loop

_CLONE_SUFFIX = re.compile(r"(?<=\w)\.[\w.]*$")


class LoopFinder:
    """Names are compared without templates or parameters. Loops are known by their place in `loops`."""

    def __init__(self, loops: Sequence[Loop]) -> None:
        self._loops = loops
        self._by_name: dict[str, list[int]] = {}
        for index, loop in enumerate(loops):
            self._by_name.setdefault(loop.function.rpartition("::")[2], []).append(index)

    def in_function(self, name: str) -> list[int]:
        """Debug information may leave out a name's namespaces, and a compiler may add a suffix."""
        name = _CLONE_SUFFIX.sub("", name)
        found = self._by_name.get(name.rpartition("::")[2], [])
        exact = [index for index in found if self._loops[index].function == name]
        return exact or ([] if "::" in name and not name.endswith("operator()") else found)

    def at_line(self, name: str, line: int) -> list[int]:
        """Empty if functions of that name in two files both have a loop there."""
        found = [i for i in self.in_function(name) if self._loops[i].line <= line <= self._loops[i].end_line]
        return found if len({self._loops[index].file for index in found}) == 1 else []

    def of_instructions(self, lines: SourceLines, scope_names: Sequence[str]) -> list[frozenset[int]]:
        """The loops around each instruction, and around the calls that were inlined to make it."""
        parents, call_lines = lines.scope_parent.tolist(), lines.scope_call_line.tolist()

        @cache
        def around(scope: int, line: int) -> frozenset[int]:
            found: set[int] = set()
            while scope >= 0:
                found.update(self.at_line(scope_names[scope], line))
                scope, line = parents[scope], call_lines[scope]
            return frozenset(found)

        return list(map(around, lines.scope.tolist(), lines.line.tolist()))

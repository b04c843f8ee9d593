"""The three forms in which a module is analysed."""

from collections.abc import Sequence
from functools import cached_property

from runshape.loops.ir.calls import CallGraph
from runshape.loops.ir.module import Module
from runshape.loops.ir.passes import Library, Pipeline


class Views:
    """A loop has the same function symbol and header label in all three."""

    def __init__(self, ir: bytes | str, libraries: Sequence[Library] = ()) -> None:
        self._pipeline = Pipeline(ir, libraries)
        self.plain = self._pipeline.promote()
        """With variables in registers, and every call and loop of the source."""
        self.is_linked = bool(libraries)
        self.call_graph = CallGraph(self.plain)

    @cached_property
    def written(self) -> Module:
        """With variables in memory, so that each use of one by name can be seen."""
        module = self._pipeline.as_written()
        module.promoted = self.plain
        return module

    @cached_property
    def inlined(self) -> Module:
        """With callees inlined, which shows what `v[i]` or a lambda touches. It is not fit to be linked."""
        symbols = self.call_graph.worth_inlining()
        return self._pipeline.inline(symbols) if symbols else self.plain

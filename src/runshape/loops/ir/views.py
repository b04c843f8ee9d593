"""The three forms in which a module is analysed."""

from functools import cached_property

from runshape.loops.ir.calls import CallGraph
from runshape.loops.ir.module import Module
from runshape.loops.ir.passes import Pipeline


class Views:
    """A loop has the same function symbol and header label in all three."""

    def __init__(self, ir: bytes | str) -> None:
        self._pipeline = Pipeline(ir)
        self.plain = self._pipeline.promote()
        """With variables in registers, and every call and loop of the source."""
        self.call_graph = CallGraph(self.plain)

    @cached_property
    def written(self) -> Module:
        """With variables in memory, so that each use of one by name can be seen."""
        return self._pipeline.as_written()

    @cached_property
    def inlined(self) -> Module:
        """With callees inlined, which shows what `v[i]` or a lambda touches. It is not fit to be linked."""
        symbols = self.call_graph.worth_inlining()
        return self._pipeline.inline(symbols) if symbols else self.plain

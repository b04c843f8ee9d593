"""What the analyses of a module's loops share."""

from functools import cache, cached_property

from runshape.loops.ir.demangling import readable_name
from runshape.loops.ir.instructions import Instruction
from runshape.loops.ir.module import Function
from runshape.loops.ir.nests import IrLoop, find_loops
from runshape.loops.ir.tokens import Tokens, unquoted
from runshape.loops.ir.views import Views
from runshape.loops.memory.aliasing import address_uses
from runshape.loops.memory.liveness import Liveness
from runshape.loops.memory.points_to import Origins
from runshape.loops.memory.privatization import size_of
from runshape.loops.memory.summaries import Summaries
from runshape.loops.scalar.names import Names
from runshape.loops.source_text import SourceLines, threadprivate_names


class Context:
    def __init__(self, views: Views, source_lines: SourceLines, system_folders: tuple[str, ...]) -> None:
        self.views = views
        self.source_lines = source_lines
        self.origins = Origins(views.call_graph)
        self.summaries = Summaries(views.call_graph, self.origins)
        self.liveness = Liveness(self.origins)
        self.frame_bytes = cache(_frame_bytes)
        self.is_used_only_by = cache(self._is_used_only_by)
        self.loops = cache(find_loops)
        self.innermost = cache(self._innermost_loops)
        self.names = cache(Names)
        self._system_folders = system_folders

    def is_system(self, file: str) -> bool:
        return file.startswith(self._system_folders)

    @cached_property
    def is_optimized(self) -> bool:
        """Whether the IR came with its variables in registers already."""
        return any(
            line.startswith(("    #dbg_value(", "    #dbg_assign(")) for line in self.views.written.lines
        )

    @cached_property
    def threadprivate(self) -> set[str]:
        files = (each for each in self.views.plain.debug.files() if not self.is_system(each))
        return threadprivate_names(map(self.source_lines, files))

    def has_loops(self, *, with_system: bool) -> bool:
        """Whether it may have a loop to show: one of the user's, or one that can call the user's code."""
        graph = self.views.call_graph
        return any(
            with_system or not self.is_system(each.file)
            for function in self.views.plain.defined_functions
            if self.loops(function)
            for each in (function, *graph.reached_from(function))
        )

    def _is_used_only_by(self, symbol: str, variable: str) -> bool:
        """Whether one function alone, which is not recursive, can get at a `static` variable."""
        module = self.views.plain
        function = module.functions[symbol]
        elsewhere = (line for index, line in enumerate(module.lines) if index not in function.lines)
        mentions = sum(variable in Tokens(line).items for line in elsewhere if variable in line)
        is_kept = any(captures for _, captures in address_uses(function, variable))
        return mentions == 1 and not is_kept and not self.summaries.is_recursive(function)

    def _innermost_loops(self, function: Function) -> dict[int, IrLoop]:
        natural = (loop for loop in self.loops(function) if not loop.is_irreducible)
        return {block: loop for loop in natural for block in loop.blocks}

    def counterpart(self, loop: IrLoop, function: Function | None) -> IrLoop | None:
        """The same loop in another view of its function."""
        loops = self.loops(function) if function and function.is_defined else []
        return next((each for each in loops if each.label == loop.label and each.id == loop.id), None)

    def callee_name(self, call: Instruction) -> str:
        function = self.views.plain.functions.get(call.callee or "")
        if function and function.is_defined and function.subprogram:
            return function.name
        is_fortran = function and self.views.plain.debug.is_fortran
        return readable_name(function.name if function and is_fortran else unquoted(call.callee or ""))


def _frame_bytes(function: Function) -> int | None:
    """None if it has an array whose size is set at run time."""
    sizes = [size_of(each.result, function) for each in function.instructions() if each.opcode == "alloca"]
    return None if None in sizes else sum(filter(None, sizes))

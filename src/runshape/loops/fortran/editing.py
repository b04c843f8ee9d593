"""Changing a module's text, one function at a time."""

import re
from collections.abc import Iterable

from runshape.loops.ir.instructions import Instruction
from runshape.loops.ir.module import Function, Module

_LOCAL = re.compile(r"%[-\w.$]+")
_LABEL = re.compile(r"[-\w.$]+(?=:)")


class ModuleEditor:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.lines = list(module.lines)
        """One may come to hold several."""
        self.added: list[str] = []
        numbers = (line[1 : line.find(" ")] for line in module.lines if line.startswith("!"))
        self._last_node = max((int(each) for each in numbers if each.isdigit()), default=0)
        self._node_lines = {
            line[: line.find(" ")]: at for at, line in enumerate(self.lines) if line[:1] == "!"
        }
        self._nodes: dict[str, str] = {}

    def node(self, text: str) -> str:
        """A metadata node, in whose text `SELF` stands for its name."""
        if text not in self._nodes or text.startswith("distinct"):
            self._last_node += 1
            name = self._nodes[text] = f"!{self._last_node}"
            self.added.append(f"{name} = {text.replace('{SELF', '{' + name)}")
        return self._nodes[text]

    def set_field(self, node: str, name: str, value: str) -> None:
        at = self._node_lines[node]
        self.lines[at] = re.sub(rf"\b{name}: [^,)]+", f"{name}: {value}", self.lines[at], count=1)

    def text(self) -> str:
        return "\n".join([*self.lines, *self.added, ""])


class FunctionEditor:
    """The function's own objects keep describing it as it was."""

    def __init__(self, function: Function, module: ModuleEditor) -> None:
        self.function, self.module = function, module
        self._before: dict[int, list[str]] = {}
        self._values: dict[str, str] = {}
        self._count = 0

    def fresh(self, stem: str) -> str:
        self._count += 1
        return f"%{stem.removeprefix('%')}.{self._count}"

    def insert(
        self,
        position: Instruction,
        lines: Iterable[str],
        *,
        like: Instruction | None = None,
        is_placed: bool = True,
        is_first: bool = False,
    ) -> None:
        """Before `position`, and after what was put there already unless it `is_first`.

        Its place in the source is that of `like`, or else of `position`.
        """
        place = (like or position).attachment("dbg") if is_placed else None
        earlier = self._before.setdefault(position.first_line, [])
        at = 0 if is_first else len(earlier)
        earlier[at:at] = [f"  {line}, !dbg {place}" if place else f"  {line}" for line in lines]

    def change_pointer(self, instruction: Instruction, old: str, new: str) -> None:
        operand = re.compile(rf"(?<= ){re.escape(old)}(?=[,)]|$)")
        self.rewrite(instruction, operand.sub(new, self.current(instruction)))

    def allocate(self, stem: str, value_type: str) -> str:
        name = self.fresh(stem)
        self.declare(f"  {name} = alloca {value_type}")
        return name

    def declare(self, line: str) -> None:
        """At the function's start."""
        self._before.setdefault(self.function.lines.start, []).append(line)

    def current(self, instruction: Instruction) -> str:
        return self.module.lines[instruction.first_line]

    def rewrite(self, instruction: Instruction, text: str) -> None:
        self.module.lines[instruction.first_line] = text

    def replace(self, instruction: Instruction, lines: Iterable[str] = ()) -> None:
        self.insert(instruction, lines)
        self.rewrite(instruction, "")

    def forward(self, instruction: Instruction, value: str) -> None:
        """Removes it, and gives its users `value`."""
        self._values[instruction.result] = value
        self.replace(instruction)

    def rename(self, name: str, stem: str) -> None:
        """A value or a block."""
        self._values[name] = self.fresh(stem)

    def finish(self) -> None:
        lines, first = self.module.lines, self.function.lines.start
        # The line after the header is the entry block's label.
        self._before.setdefault(first + 2, [])[:0] = self._before.pop(first, [])
        for at in self.function.lines[1:]:
            if (label := _LABEL.match(lines[at])) and f"%{label[0]}" in self._values:
                lines[at] = self._values[f"%{label[0]}"][1:] + ":"
            lines[at] = _LOCAL.sub(self._final, "\n".join([*self._before.get(at, ()), lines[at]]))

    def _final(self, found: re.Match[str]) -> str:
        name = found[0]
        while name in self._values:
            name = self._values[name]
        return name

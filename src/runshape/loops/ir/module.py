"""A module of LLVM IR, read from the text that llvmlite prints. Function bodies are read on first use.

Names keep their sigil and quotes, as in `@main`, `%i.0` and `%for.cond`, so they can be written back as IR.
"""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from runshape.base.graph import ControlFlowGraph
from runshape.loops.ir.debug import DebugInfo, Location, Node
from runshape.loops.ir.instructions import (
    CASTS,
    FLOAT_ARITHMETIC,
    INTEGER_ARITHMETIC,
    Instruction,
    Value,
    take_operand,
)
from runshape.loops.ir.layout import Layout
from runshape.loops.ir.tokens import Tokens, unquoted

_DEFINITION = re.compile(r'([%@](?:"[^"]*"|\S+)) = ')
_SYMBOL = re.compile(r'@(?:"[^"]*"|[-\w.$]+)')
_NAME = re.compile(r"[%@][-\w.$]+")
_SIMPLE_OPCODES = CASTS | INTEGER_ARITHMETIC | FLOAT_ARITHMETIC | {"load", "store", "getelementptr"}
_BLOCK_LABEL = re.compile(r'("[^"]*"|[-\w.$]+):')
_DEBUG_NODE = re.compile(r" !dbg (!\d+)")
_RECORD = re.compile(r"\s+#dbg_(value|declare|assign)\((.*?), (!\d+), !DIExpression\((.*?)\), .*?(!\d+)\)$")


class Binding(NamedTuple):
    """A debug record: from here on a source variable has this value, or lives at this address."""

    is_address: bool
    value: str
    """`%local`, or a constant with its type."""
    variable: str
    """Its `DILocalVariable` node."""
    expression: str
    """Empty if the value is the whole variable."""
    location: str


@dataclass(eq=False)
class Block:
    label: str
    instructions: list[Instruction] = field(default_factory=list)
    bindings: list[Binding] = field(default_factory=list)

    @property
    def terminator(self) -> Instruction:
        return self.instructions[-1]

    @property
    def is_landing_pad(self) -> bool:
        return any(each.opcode == "landingpad" for each in self.instructions)

    @property
    def phis(self) -> list[Instruction]:
        return [each for each in self.instructions if each.opcode == "phi"]


class Parameter(NamedTuple):
    name: str
    type: str
    attributes: frozenset[str]


class Global(NamedTuple):
    keywords: frozenset[str]
    """Such as `constant`, `alias`, `internal` and `thread_local`."""
    type: str
    initial_symbols: tuple[str, ...]
    """The globals that its initial value points to."""
    declaration: Node
    """Its `DIGlobalVariable`, which is empty without debug information."""


class Function:
    """A definition, or a declaration, which has no blocks."""

    def __init__(self, module: "Module", symbol: str, lines: range) -> None:
        self.module = module
        self.symbol = symbol
        self.lines = lines
        """Its indexes in `Module.lines`, from `define` up to the closing brace."""
        self.header = module.lines[lines.start]
        self.is_defined = self.header.startswith("define")
        found = _DEBUG_NODE.search(self.header)
        self.subprogram = found[1] if found else None
        self.address_uses: dict[str, list[tuple[Instruction, bool]]] = {}
        """What `aliasing.address_uses` has found so far."""

    def __repr__(self) -> str:
        return self.symbol

    @cached_property
    def name(self) -> str:
        """As in the source if that is known, or else the symbol."""
        return self.module.debug.qualified_name(self.subprogram) or unquoted(self.symbol)

    @cached_property
    def file(self) -> str:
        return self.module.debug.file(self.module.debug.node(self.subprogram))

    @cached_property
    def attributes(self) -> str:
        """The text of its attribute group, such as `nounwind memory(none)`."""
        groups = (token for token in Tokens(self.header).items if token[0] == "#")
        return self.module.attribute_groups.get(next(groups, ""), "")

    @cached_property
    def keywords(self) -> frozenset[str]:
        """Its linkage and the attributes of its result."""
        return Tokens(self.header).take_keywords()

    @cached_property
    def parameters(self) -> list[Parameter]:
        tokens, found = Tokens(self.header), []
        tokens.position = tokens.items.index(self.symbol) + 2
        while tokens.peek() not in (")", "...", ""):
            start = tokens.position
            value = take_operand(tokens)
            found.append(Parameter(value.text, value.type, frozenset(tokens.items[start : tokens.position])))
            tokens.accept(",")
        return found

    @cached_property
    def blocks(self) -> list[Block]:
        """The first is the entry. Their positions are the block numbers of `graph`."""
        blocks: list[Block] = []
        for index in self.lines[1:]:
            line = self.module.lines[index]
            if not line:
                continue
            if line[0] != " ":
                if label := _BLOCK_LABEL.match(line):
                    blocks.append(Block("%" + label[1]))
                continue
            if not blocks:
                blocks.append(Block(f"%{sum(each.name[1:].isdigit() for each in self.parameters)}"))
            if line[2] not in " ]":
                blocks[-1].instructions.append(Instruction(line, len(blocks) - 1, index))
            elif not line.startswith("    #dbg_"):
                blocks[-1].instructions[-1].text += "\n" + line
            elif record := _RECORD.match(line):
                kind, value, variable, expression, location = record.groups()
                value = value[value.rfind(" %") + 1 :]
                blocks[-1].bindings.append(Binding(kind == "declare", value, variable, expression, location))
        return blocks

    @cached_property
    def block_numbers(self) -> dict[str, int]:
        return {block.label: number for number, block in enumerate(self.blocks)}

    @cached_property
    def graph(self) -> ControlFlowGraph:
        edges = (
            (number, self.block_numbers[label])
            for number, block in enumerate(self.blocks)
            for label in block.terminator.targets
        )
        return ControlFlowGraph(len(self.blocks), tuple(edges))

    @cached_property
    def definitions(self) -> dict[str, Instruction]:
        return {each.result: each for each in self.instructions() if each.result}

    @cached_property
    def users(self) -> dict[str, list[Instruction]]:
        """The instructions that have a local or global as an operand, once for each time they do."""
        found: dict[str, list[Instruction]] = {}
        for instruction in self.instructions():
            for name in _used_names(instruction, self.module.type_names):
                found.setdefault(name, []).append(instruction)
        return found

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block.instructions

    def bindings(self) -> Iterator[Binding]:
        for block in self.blocks:
            yield from block.bindings

    def lifetime_starts(self, variable: str) -> list[Instruction]:
        users = self.users.get(variable, [])
        return [each for each in users if (each.callee or "").startswith("@llvm.lifetime.start")]

    def location(self, instruction: Instruction) -> Location | None:
        return self.module.debug.location(instruction.attachment("dbg"))


class Module:
    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        """To rewrite the module, change a copy of these and join them."""
        self.functions: dict[str, Function] = {}
        self.attribute_groups: dict[str, str] = {}
        self.source_filename = ""
        self.promoted: Module | None = None
        """Of the written view: the plain one, which shows what a callee does with a pointer."""
        self._global_lines: dict[str, str] = {}
        self._globals: dict[str, Global] = {}
        metadata: dict[str, str] = {}
        named_types: dict[str, str] = {}
        layout, start = "", 0
        for index, line in enumerate(self.lines):
            if not line or line[0] == " ":
                continue
            if line[0] == "!":
                metadata[line[: line.find(" ")]] = line
            elif line[0] in "%@" and (found := _DEFINITION.match(line)):
                table = named_types if line[0] == "%" else self._global_lines
                table[found[1]] = line[found.end() :].removeprefix("type ")
            elif line.startswith("define "):
                start = index
            elif line == "}":
                self._add_function(range(start, index))
            elif line.startswith("declare "):
                self._add_function(range(index, index + 1))
            elif line.startswith("attributes #"):
                name, _, body = line.removeprefix("attributes ").partition(" = ")
                self.attribute_groups[name] = body.strip("{}")
            elif line.startswith("target datalayout "):
                layout = unquoted(line)
            elif line.startswith("source_filename "):
                self.source_filename = unquoted(line)
        self.type_names = frozenset(named_types)
        self.debug = DebugInfo(metadata)
        self.layout = Layout(layout, named_types)

    @property
    def defined_functions(self) -> list[Function]:
        return [each for each in self.functions.values() if each.is_defined]

    def global_variable(self, symbol: str) -> Global | None:
        """A variable or an alias."""
        if symbol not in self._globals and (line := self._global_lines.get(symbol)):
            tokens, node = Tokens(line), _DEBUG_NODE.search(line)
            keywords, value_type = tokens.take_keywords(), tokens.take_type()
            symbols = tuple(token for token in tokens.items if token[0] == "@")
            variable = self.debug.node(node[1]).fields.get("var") if node else None
            self._globals[symbol] = Global(keywords, value_type, symbols, self.debug.node(variable))
        return self._globals.get(symbol)

    def _add_function(self, lines: range) -> None:
        symbol = _SYMBOL.search(self.lines[lines.start])
        assert symbol
        self.functions[symbol[0]] = Function(self, symbol[0], lines)


def _used_names(instruction: Instruction, types: Set[str]) -> list[str]:
    """Those of a simple instruction are found without reading its parts."""
    text = instruction.text
    if instruction.opcode in _SIMPLE_OPCODES and '"' not in text and "(" not in text:
        names = _NAME.findall(text, len(instruction.result) + 2)
        if types.isdisjoint(names):
            return names
    parts = instruction.parts
    operands = [*parts.operands, parts.callee] if parts.callee else parts.operands
    return [name for each in operands for name in _names_in(each)]


def _names_in(value: Value) -> list[str]:
    if value.text[0] in "%@":
        return [value.text]
    return _SYMBOL.findall(value.text) if "@" in value.text else []

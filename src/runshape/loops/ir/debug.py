"""Metadata: source locations, variables and their types. Each node is read on first use."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from runshape.loops.ir.tokens import Tokens, unquoted

_ALIAS_TAGS = ("typedef", "const_type", "volatile_type", "restrict_type", "atomic_type")
_OPERATOR = re.compile(r"operator(?:<=>|<<=?|>>=?|->\*?|[<>]=?)")


class Node(NamedTuple):
    kind: str
    """Such as `DILocation`. Empty for a plain list."""
    fields: dict[str, str]
    items: tuple[str, ...] = ()

    def text(self, name: str) -> str:
        return unquoted(self.fields.get(name, '""'))

    def number(self, name: str) -> int:
        value = self.fields.get(name, "")
        return int(value) if value.isdigit() else 0

    @property
    def tag(self) -> str:
        return self.fields.get("tag", "").removeprefix("DW_TAG_")


NO_NODE = Node("", {})


class Location(NamedTuple):
    file: str
    """Absolute, if the compiler recorded its folder."""
    line: int
    column: int
    subprogram: str
    """The node of the function whose source holds it."""
    inlined_at: "Location | None"

    @property
    def outermost(self) -> "Location":
        """The place in the function that it was inlined into."""
        return self.inlined_at.outermost if self.inlined_at else self


class DebugInfo:
    def __init__(self, texts: dict[str, str]) -> None:
        """`texts` has the line that defines each node."""
        self._texts = texts
        self._nodes: dict[str, Node] = {}
        self._locations: dict[str, Location | None] = {}
        self._scopes: dict[str, tuple[str, str]] = {}

    def node(self, name: str | None) -> Node:
        """The node called `!N`, or an empty one."""
        if name is None or name not in self._texts:
            return NO_NODE
        if name not in self._nodes:
            self._nodes[name] = _read_node(self._texts[name].partition(" = ")[2])
        return self._nodes[name]

    def location(self, name: str | None) -> Location | None:
        if name is None:
            return None
        if name not in self._locations:
            node, found = self.node(name), None
            if node.kind == "DILocation":
                file, subprogram = self._scope(node.fields["scope"])
                caller = self.location(node.fields.get("inlinedAt"))
                found = Location(file, node.number("line"), node.number("column"), subprogram, caller)
            self._locations[name] = found
        return self._locations[name]

    def file(self, node: Node) -> str:
        """The path of the file that declares `node`."""
        return _path(self.node(node.fields.get("file")))

    def files(self) -> set[str]:
        return {_path(self.node(name)) for name, text in self._texts.items() if " = !DIFile(" in text}

    @cached_property
    def is_cxx(self) -> bool:
        return any("!DICompileUnit(language: DW_LANG_C_plus_plus" in text for text in self._texts.values())

    @cached_property
    def is_fortran(self) -> bool:
        return any("!DICompileUnit(language: DW_LANG_Fortran" in text for text in self._texts.values())

    def qualified_name(self, name: str | None) -> str:
        """As `Mesh::step`, without template arguments, so that all instances share it."""
        names: list[str] = []
        while (node := self.node(name)).kind not in ("", "DIFile", "DICompileUnit"):
            if own := _without_template_arguments(node.text("name")):
                names.append(own)
            name = node.fields.get("scope")
        return "::".join(reversed(names))

    def plain_type(self, owner: Node, field: str = "baseType") -> Node:
        """The type of a pointer's target, an element or a member, without its typedefs and qualifiers."""
        node = self.node(owner.fields.get(field))
        while node.tag in _ALIAS_TAGS:
            node = self.node(node.fields.get("baseType"))
        return node

    def _scope(self, name: str) -> tuple[str, str]:
        if name not in self._scopes:
            subprogram = name
            while (node := self.node(subprogram)).kind.startswith("DILexicalBlock"):
                subprogram = node.fields["scope"]
            self._scopes[name] = (self.file(self.node(name)), subprogram)
        return self._scopes[name]


def _path(file: Node) -> str:
    name = file.text("filename")
    return os.path.normpath(Path(file.text("directory"), name)) if name else ""


def _read_node(text: str) -> Node:
    tokens = Tokens(text)
    tokens.accept("distinct")
    kind = tokens.take()[1:]
    tokens.take()
    fields, items = {}, []
    while tokens.peek(1):
        name = ""
        if tokens.peek(1) == ":":
            name = tokens.take()
            tokens.take()
        start = tokens.position
        while tokens.peek() != "," and tokens.peek(1):
            tokens.skip_item()
        if name:
            fields[name] = tokens.since(start)
        else:
            items.append(tokens.since(start))
        tokens.accept(",")
    return Node(kind, fields, tuple(items))


def _without_template_arguments(name: str) -> str:
    operator = _OPERATOR.match(name)
    start = name.find("<", operator.end() if operator else 0)
    return name if start < 0 else name[:start].rstrip()

"""The source's names for IR values, from debug information."""

import re
from functools import cached_property
from typing import NamedTuple

from runshape.loops.ir.debug import NO_NODE, DebugInfo, Node
from runshape.loops.ir.demangling import readable_name
from runshape.loops.ir.fortran_names import COLUMN, EXTENT, STRIDE
from runshape.loops.ir.instructions import Instruction
from runshape.loops.ir.module import Binding, Function
from runshape.loops.ir.tokens import unquoted
from runshape.loops.ir.values import source_of
from runshape.loops.scalar.symbolic import Base, Pointer, Symbol

_FRAGMENT = re.compile(r"DW_OP_LLVM_fragment, (\d+)")
_MAX_STEPS = 64
_POINTER_TAGS = ("pointer_type", "reference_type", "rvalue_reference_type")


class Variable(NamedTuple):
    """A local variable. It is equal in every view of a module."""

    name: str
    line: int
    scope: tuple[str, int, int]


class Described(NamedTuple):
    text: str
    type: Node
    """Of what is at that address."""
    is_pointer: bool = False
    """Whether the text names a pointer to it."""


def variable_of(binding: Binding, debug: DebugInfo) -> Variable:
    node = debug.node(binding.variable)
    scope = debug.node(node.fields.get("scope"))
    scope_key = scope.text("name"), scope.number("line"), scope.number("column")
    return Variable(node.text("name"), node.number("line"), scope_key)


def type_of(binding: Binding, debug: DebugInfo) -> Node:
    return debug.plain_type(debug.node(binding.variable), "type")


def is_own(binding: Binding, debug: DebugInfo) -> bool:
    """Whether it is of the function's own variable, and not of inlined code's."""
    return "inlinedAt" not in debug.node(binding.location).fields


def line_of(instruction: Instruction, function: Function) -> int:
    """In the function's own source: for inlined code, the line of the call."""
    place = function.location(instruction)
    return place.outermost.line if place else 0


class Names:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._debug = function.module.debug
        self._field_lists: dict[str | None, list[tuple[str, Node, range]]] = {}
        self._texts: dict[Pointer, str] = {}
        self._being_named: set[str] = set()

    def of_binding(self, binding: Binding) -> str:
        return self._bound(binding).text

    def of_pointer(self, pointer: Pointer) -> str:
        if pointer not in self._texts:
            self._texts[pointer] = self._at(pointer).text
        return self._texts[pointer]

    def type_at(self, pointer: Pointer) -> Node:
        return self._at(pointer).type

    def of_base(self, base: Base) -> str:
        return self.described(base).text

    def of_owner(self, pointer: Pointer) -> str:
        """What a clause would name: the whole variable, or a member of `this`."""
        name = self.of_base(pointer.base)
        return re.split(r"[.[]|->", self.of_pointer(pointer))[0] if name == "this" else name

    def may_be_owned(self, base: Base) -> bool:
        """Whether it may belong to a C++ reference, member or container, which a clause can copy.

        In Fortran a clause can also copy a dummy or an allocatable array.
        """
        if not self._debug.is_cxx:
            return self._debug.is_fortran
        if base.slot and self.described(base.slot.base).type.tag == "pointer_type":
            return False
        binding = self._bindings.get(base.value)
        if binding is None or not is_own(binding, self._debug):
            return True
        name = self._debug.node(binding.variable).text("name")
        return name == "this" or name.startswith("__") or type_of(binding, self._debug).tag != "pointer_type"

    def of_symbol(self, symbol: Symbol) -> str:
        if symbol.value.startswith((EXTENT, STRIDE)):
            return "extent"
        if symbol.value.startswith(COLUMN):
            return "column"
        if symbol.slot:
            return self.of_pointer(symbol.slot)
        if symbol.counts:
            return f"the counter of the loop at line {symbol.counts.id.line}"
        binding = self._bindings.get(symbol.value)
        return self.of_binding(binding) if binding else self._plain(symbol.value)

    def described(self, base: Base) -> Described:
        debug = self._debug
        if variable := self._function.module.global_variable(base.value):
            if debug.is_fortran and (member := self._bindings.get(f"ptr {base.value}")):
                return self._bound(member)  # Each procedure has its own names for a COMMON block's variables.
            name = variable.declaration.text("name") or unquoted(base.value)
            return Described(name, debug.plain_type(variable.declaration, "type"))
        binding = self._bindings.get(base.value)
        if binding and binding.is_address:
            return self._bound(binding)
        if base.slot:
            holder = self._at(base.slot)
        elif binding and not debug.node(binding.variable).text("name").startswith("__"):
            holder = self._bound(binding)
        else:
            holder = self._loaded(base.value) or self._derived(base.value)
        target = debug.plain_type(holder.type) if holder.type.tag in _POINTER_TAGS else NO_NODE
        return Described(holder.text, target, holder.type.tag == "pointer_type")

    def _derived(self, value: str) -> Described:
        """A pointer without a name, as one inside an iterator, goes by that of what it came from."""
        definitions, origin = self._function.definitions, value
        for _ in range(_MAX_STEPS):
            source = source_of(definitions[origin], self._function) if origin in definitions else None
            if source is None or source.text[0] not in "%@":
                return Described(self._plain(value) if origin == value else self._root_name(origin), NO_NODE)
            origin = source.text
        return Described(self._plain(value), NO_NODE)

    def _root_name(self, value: str) -> str:
        if value in self._being_named:
            return self._plain(value)
        self._being_named.add(value)  # A list's node is loaded from the node before.
        name = self.of_base(Base(value, frozenset()))
        self._being_named.remove(value)
        return name

    def _loaded(self, value: str) -> Described | None:
        """A pointer that was read, before the loop or in it, from something with a name."""
        definitions = self._function.definitions
        load = definitions.get(value)
        if load is None or load.opcode != "load":
            return None
        address = load.operands[0].text
        while (step := definitions.get(address)) and step.opcode == "getelementptr":
            address = step.operands[0].text
        holder = self.described(Base(address, frozenset()))
        if address == load.operands[0].text or not holder.type.tag.endswith(("class_type", "structure_type")):
            return holder
        binding = self._bindings.get(value)
        is_named = binding and not self._debug.node(binding.variable).text("name").startswith("__")
        return self._bound(binding) if binding and is_named else Described(holder.text, NO_NODE)

    def _at(self, pointer: Pointer) -> Described:
        holder = self.described(pointer.base)
        size_bytes = holder.type.number("size") // 8
        offset, text = pointer.offset.constant_term, holder.text
        is_indexed = holder.is_pointer and (pointer.offset.constant is None or not 0 <= offset < size_bytes)
        if is_indexed and size_bytes:
            offset %= size_bytes
        joint = "->" if holder.is_pointer else "."
        return self._member(text, "[]." if is_indexed else joint, holder.type, offset)

    def _bound(self, binding: Binding) -> Described:
        name, whole = self._debug.node(binding.variable).text("name"), type_of(binding, self._debug)
        fragment = _FRAGMENT.search(binding.expression)
        return self._member(name, ".", whole, int(fragment[1]) // 8) if fragment else Described(name, whole)

    def _member(self, text: str, joint: str, whole: Node, offset: int) -> Described:
        """The innermost field at an offset. The library's own fields, such as `_M_start`, are not named."""
        debug, is_hidden = self._debug, False
        while True:
            if whole.tag == "array_type":
                whole, joint = debug.plain_type(whole), "[]."
                offset %= max(whole.number("size") // 8, 1)
                continue
            found = next((each for each in self._fields(whole) if offset in each[2]), None)
            if found is None:
                return Described(text, whole)
            name, whole, offset = found[0], found[1], offset - found[2].start
            is_hidden |= name.startswith(("_M_", "__"))
            if name and not is_hidden:
                joint = "%" if debug.is_fortran else joint
                text, joint = name if text == "this" and joint != "%" else text + joint + name, "."

    def _fields(self, whole: Node) -> list[tuple[str, Node, range]]:
        """Each one's name, type and bytes. The last comes first, so that an empty base class hides none."""
        debug, elements = self._debug, whole.fields.get("elements")
        if elements not in self._field_lists:
            fields = self._field_lists[elements] = []
            for member in map(debug.node, reversed(debug.node(elements).items)):
                if member.tag in ("member", "inheritance") and "Static" not in member.fields.get("flags", ""):
                    inner, start = debug.plain_type(member), member.number("offset") // 8
                    size_bytes = (member.number("size") or inner.number("size")) // 8
                    fields.append((member.text("name"), inner, range(start, start + size_bytes)))
        return self._field_lists[elements]

    @cached_property
    def _bindings(self) -> dict[str, Binding]:
        """The first name of each value, the function's own before those of inlined code."""
        bindings = sorted(self._function.bindings(), key=lambda each: not is_own(each, self._debug))
        return {
            each.value: each for each in reversed(bindings) if self._debug.node(each.variable).text("name")
        }

    def _plain(self, value: str) -> str:
        definition = self._function.definitions.get(value)
        if definition and definition.callee:
            callee = self._function.module.functions.get(definition.callee)
            is_named = callee and callee.subprogram
            return f"{callee.name if callee and is_named else readable_name(unquoted(definition.callee))}()"
        if definition and definition.opcode in ("sext", "zext", "trunc", "load"):
            return self.of_base(Base(definition.operands[0].text, frozenset()))
        return unquoted(value).partition(".")[0]

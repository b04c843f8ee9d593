"""Debug information for Fortran's variables, in the form that clang gives C's."""

import re
from collections.abc import Collection, Mapping

from runshape.loops.fortran.descriptors import is_descriptor
from runshape.loops.fortran.editing import FunctionEditor, ModuleEditor
from runshape.loops.fortran.symbols import Scope, Symbol
from runshape.loops.ir.debug import Node
from runshape.loops.ir.fortran_names import EQUIVALENCE, SCALAR, TARGET, TEMPORARY, TEMPORARY_DESCRIPTOR
from runshape.loops.ir.instructions import Value
from runshape.loops.ir.module import Function

KEEP = "@runshape.keep"
"""A call of it holds a variable in memory."""

_DECLARATION = re.compile(r"    #dbg_declare\(ptr (.*), (!\d+), !DIExpression\(.*\), (!\d+)\)")
_GLOBAL = re.compile(r"(@[\w$.]+) = .*, !dbg (!\d+)")
_ENCODINGS = {"INTEGER": "signed", "LOGICAL": "signed", "REAL": "float", "COMPLEX": "complex_float"}


class Types:
    """flang 19 describes a derived type and a string as an integer."""

    def __init__(self, editor: ModuleEditor) -> None:
        self._node = editor.node
        self._derived: dict[Scope, str] = {}

    def of(self, symbol: Symbol, home: Scope, *, has_descriptor: bool = False) -> str:
        element = self._element(symbol, home)
        if has_descriptor or symbol.is_indirect:
            member = self._node(
                f'!DIDerivedType(tag: DW_TAG_member, name: "__data", '
                f"baseType: {self.pointer(element)}, size: 64)"
            )
            return self._node(f"!DICompositeType(tag: DW_TAG_structure_type, elements: !{{{member}}})")
        if symbol.is_array:
            return self._node(
                f"!DICompositeType(tag: DW_TAG_array_type, baseType: {element}, elements: !{{!DISubrange()}})"
            )
        return element

    def pointer(self, target: str, tag: str = "pointer_type") -> str:
        return self._node(f"!DIDerivedType(tag: DW_TAG_{tag}, baseType: {target}, size: 64)")

    def _element(self, symbol: Symbol, home: Scope) -> str:
        category, kind = symbol.type
        if category in _ENCODINGS and kind.isdigit():
            bits = {"3": 16, "10": 128}.get(kind, 8 * int(kind)) * (2 if category == "COMPLEX" else 1)
            encoding = _ENCODINGS[category]
            return self._node(
                f'!DIBasicType(name: "{category.lower()}", size: {bits}, encoding: DW_ATE_{encoding})'
            )
        opaque = self._node("!DICompositeType(tag: DW_TAG_structure_type, elements: !{})")
        derived = home.derived_type(kind) if category in ("TYPE", "CLASS") else None
        if derived is None:
            return opaque
        if derived not in self._derived:
            self._derived[derived] = opaque  # A list's node points to its own type.
            members = ", ".join(
                self._node(
                    f'!DIDerivedType(tag: DW_TAG_member, name: "{each.name}", '
                    f"baseType: {self.of(each, derived)}, "
                    f"size: {8 * each.size_bytes}, offset: {8 * each.offset_bytes})"
                )
                for each in derived.symbols.values()
                if each.kind == "ObjectEntity"
            )
            self._derived[derived] = self._node(
                f"!DICompositeType(tag: DW_TAG_structure_type, size: {8 * derived.size_bytes}, "
                f"elements: !{{{members}}})"
            )
        return self._derived[derived]


def scope_of(subprogram: str | None, editor: ModuleEditor, root: Scope) -> Scope:
    """Of a procedure or a module, from its node."""
    debug, path = editor.module.debug, list[str]()
    program = next((each for each in root.children if each.kind == "MainProgram"), root)
    node = first = debug.node(subprogram)
    while node.kind in ("DISubprogram", "DIModule"):
        is_main = node.text("linkageName") == "_QQmain"
        if is_main and node is first:
            return program
        path.insert(0, program.name if is_main else node.text("name"))
        node = debug.node(node.fields.get("scope"))
    if first.kind == "DIModule":
        return next((each for each in root.children if (each.kind, each.name) == ("Module", path[-1])), root)
    return root.procedure(path) if path else root


def describe_globals(editor: ModuleEditor, root: Scope, types: Types) -> dict[str, Symbol]:
    """A module's variables are named without the module, so they move to the file's scope."""
    debug, symbols = editor.module.debug, {}
    for found in filter(None, map(_GLOBAL.match, editor.module.lines)):
        name = debug.node(found[2]).fields.get("var")
        variable = debug.node(name)
        owner = variable.fields.get("scope")
        if name and (declared := _declared(variable, scope_of(owner, editor, root))):
            symbols[found[1]] = declared[1]
            editor.set_field(name, "type", types.of(declared[1], declared[0]))
            if debug.node(owner).kind == "DIModule":
                editor.set_field(name, "scope", variable.fields["file"])
    return symbols


def describe_locals(editor: FunctionEditor, scope: Scope, types: Types) -> dict[str, Symbol]:
    """Gives the symbol at each address, which is written without blanks.

    What lives elsewhere, as a dummy does, becomes a C++ reference. Otherwise a caller's variable would seem
    to be declared in its loop, once the callee is inlined there.
    """
    function, module = editor.function, editor.module
    debug, symbols, declared_allocas = function.module.debug, dict[str, Symbol](), set[str]()
    entry_end = function.blocks[0].terminator.first_line
    for at in function.lines:
        if not module.lines[at].startswith("    #dbg_"):
            continue
        record, module.lines[at] = _DECLARATION.fullmatch(module.lines[at]), ""
        if record is None:
            continue
        address, name, place = record.groups()
        variable, definition = debug.node(name), function.definitions.get(address)
        if not variable.text("name")[:1].isalpha() or address in declared_allocas:
            continue
        own_type = variable.fields["type"]
        if declared := _declared(variable, scope):
            symbols.setdefault(address.replace(" ", ""), declared[1])
            has_descriptor = "dataLocation" in debug.node(own_type).fields
            own_type = types.of(declared[1], declared[0], has_descriptor=has_descriptor)
        lines = []
        if definition and definition.opcode == "alloca":
            declared_allocas.add(address)
            if declared is None or "TARGET" in declared[1].attributes:
                editor.rename(address, TARGET)
        elif address[0] == "%" and (at < entry_end or (declared and declared[1].kind == "ObjectEntity")):
            slot = editor.allocate(SCALAR if declared and _is_plain_scalar(*declared) else "reference", "ptr")
            lines.append(f"  store ptr {address}, ptr {slot}")
            address, own_type = slot, types.pointer(own_type, "reference_type")
        elif address[0] == "%":
            continue
        module.set_field(name, "type", own_type)
        if address[0] == "%":
            lines.append(f"  call void {KEEP}(ptr {address})")
        module.lines[at] = "\n".join(
            [*lines, f"    #dbg_declare(ptr {address}, {name}, !DIExpression(), {place})"]
        )
    _name_temporaries(editor, declared_allocas)
    return symbols


def describe_renamed(
    editor: FunctionEditor, scope: Scope, symbols: Mapping[str, Symbol], types: Types
) -> None:
    """Gives the names that `use m, a => b` has made. `symbols` are those of the globals."""
    function, node = editor.function, editor.module.node
    for name in sorted(
        {name for each in scope.chain for name, one in each.symbols.items() if one.kind == "Use"}
    ):
        home, symbol = scope.find(name) or (scope, None)
        for address in (
            each for each in symbols if symbol and symbol.name != name and symbols[each] is symbol
        ):
            own_type = types.of(symbols[address], home)
            variable = node(
                f'!DILocalVariable(name: "{name}", scope: {function.subprogram}, type: {own_type})'
            )
            place = node(f"!DILocation(line: 0, scope: {function.subprogram})")
            editor.declare(f"    #dbg_declare(ptr {address}, {variable}, !DIExpression(), {place})")


def name_components(editor: FunctionEditor, root: Scope) -> None:
    """The tracer reads a component's name off its address."""
    function = editor.function
    for each in function.instructions():
        if each.opcode == "getelementptr" and len(each.operands) == 3 and each.parts.element_type[0] == "%":
            name = _component(each.parts.element_type, each.operands[2], function, root)
            editor.rename(each.result, name or "_field")


def _component(whole: str, index: Value, function: Function, root: Scope) -> str | None:
    fields, derived = function.module.layout.shape(whole).fields, root.derived_type(whole.rpartition("T")[2])
    if derived is None or index.integer is None:
        return None
    offset = fields[index.integer][0]
    return next(
        (name for name, each in derived.symbols.items() if each.size_bytes and each.offset_bytes == offset),
        None,
    )


def _is_plain_scalar(home: Scope, symbol: Symbol) -> bool:
    is_special = symbol.attributes & {"OPTIONAL", "TARGET", "VOLATILE", "ASYNCHRONOUS"}
    is_plain = not (is_special or symbol.is_array or symbol.is_indirect or symbol.name in home.equivalenced)
    return is_plain and symbol.kind == "ObjectEntity" and symbol.type[0] in ("INTEGER", "REAL", "LOGICAL")


def _declared(variable: Node, scope: Scope) -> tuple[Scope, Symbol] | None:
    """A `block` and the like have scopes of their own, which flang's debug information leaves out."""
    name = variable.text("name")
    inner = (each for each in scope.descendants() if each.kind not in ("Subprogram", "DerivedType", "Module"))
    found = [each for each in (scope.find(name), *((one, one.symbols.get(name)) for one in inner)) if each]
    declared = [(home, symbol) for home, symbol in found if symbol]
    return declared[0] if len({each.details for _, each in declared}) == 1 else None


def _name_temporaries(editor: FunctionEditor, declared: Collection[str]) -> None:
    """Bytes without a type hold the variables of an `equivalence`, which are no temporaries."""
    for each in editor.function.instructions():
        if each.opcode == "alloca" and each.result not in declared:
            if is_descriptor(each.parts.element_type):
                editor.rename(each.result, TEMPORARY_DESCRIPTOR)
            elif any(
                user.opcode == "getelementptr" for user in editor.function.users.get(each.result, ())
            ) and (each.parts.element_type.endswith("x i8 ]")):
                editor.rename(each.result, EQUIVALENCE)
                editor.insert(
                    editor.function.blocks[each.block].terminator, [f"call void {KEEP}(ptr {each.result})"]
                )
            else:
                editor.rename(each.result, TEMPORARY)

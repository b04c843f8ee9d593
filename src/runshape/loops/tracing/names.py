"""The source's name for what an access touches."""

import re

from runshape.loops.ir.debug import Location
from runshape.loops.ir.instructions import Value
from runshape.loops.ir.module import Function
from runshape.loops.ir.tokens import unquoted
from runshape.loops.ir.values import source_of

_MAX_STEPS = 32
# What clang and the inliner add to a name: `.addr`, `.i12`, `.0`, or digits that make it unique.
_SUFFIX = re.compile(r"\d*(\..*)?$")


class Names:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._variables: dict[Location | None, dict[str, str]] = {}
        """By the call through which their function was inlined, and then by value."""
        debug = function.module.debug
        for binding in function.bindings():
            name, place = debug.node(binding.variable).text("name"), debug.location(binding.location)
            is_plain = not binding.expression or binding.expression.startswith("DW_OP_LLVM_fragment")
            if place and name not in ("", "this") and not name.startswith("__") and is_plain:
                value = binding.value.removeprefix("ptr ").replace(" ", "")
                self._variables.setdefault(place.inlined_at, {}).setdefault(value, name)

    def of(self, pointer: Value, place: Location | None) -> tuple[str, ...]:
        """As the code at `place` calls it, and then as each function into which that was inlined does."""
        scopes = [place.inlined_at if place else None]
        while scopes[-1]:
            scopes.append(scopes[-1].inlined_at)
        names = [self._name(pointer, self._variables.get(scope, {})) for scope in scopes]
        outermost_known = next((name for name, is_known in reversed(names) if is_known), "")
        return tuple(name if is_known else outermost_known or name for name, is_known in names)

    def _name(self, pointer: Value, variables: dict[str, str]) -> tuple[str, bool]:
        """With the fields on the way, as `mesh.x`, and whether it starts from a variable of the source."""
        fields: list[str] = []
        function = self._function
        joint = "%" if function.module.debug.is_fortran else "."
        for _ in range(_MAX_STEPS):
            definition = function.definitions.get(pointer.text)
            parts = definition.parts if definition else pointer.expression
            is_step = parts is not None and parts.opcode == "getelementptr"
            if name := variables.get(pointer.text.replace(" ", "")):
                return joint.join([name, *fields]), True
            if (
                definition
                and definition.opcode == "extractvalue"
                and (packed := source_of(definition, function))
            ):
                pointer = packed
                continue
            if parts is None or parts.opcode not in ("getelementptr", "load", "phi", "select"):
                break
            if is_step and definition and parts.element_type[0] == "%" and parts.operands[1].text == "0":
                field = _SUFFIX.sub("", unquoted(pointer.text), count=1)
                if field and not field.startswith("_") and len(parts.operands) == 3:
                    fields.insert(0, field)
            pointer = parts.operands[1 if parts.opcode == "select" else 0]
        if variable := function.module.global_variable(pointer.text):
            root = variable.declaration.text("name") or unquoted(pointer.text)
        else:
            root = "" if fields else _SUFFIX.sub("", unquoted(pointer.text), count=1)
            root = "" if root in ("call", "i") else root
        return joint.join(filter(None, [root, *fields])) or "memory", variable is not None

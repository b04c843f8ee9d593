"""Array descriptors, which flang copies whole at each use, taken apart into their fields."""

from collections.abc import Iterator, Sequence

from runshape.loops.fortran.editing import FunctionEditor
from runshape.loops.ir.fortran_names import EXTENT, STRIDE
from runshape.loops.ir.instructions import Instruction, Value, take_operand
from runshape.loops.ir.layout import Layout
from runshape.loops.ir.tokens import Tokens

_Path = tuple[int, ...]
_UNSET = ("undef", "poison")


def is_descriptor(type_text: str) -> bool:
    return type_text.replace(" ", "").startswith("{ptr,i64,i32,i8,i8,i8,i8")


def split_descriptors(editor: FunctionEditor) -> None:
    """Each store of one becomes a store of each field. What is then unused is left for LLVM to remove."""
    function = editor.function
    layout = function.module.layout
    known: dict[str, dict[_Path, Value]] = {}

    def fields_of(value: Value) -> dict[_Path, Value] | None:
        return known.get(value.text) if value.text[0] == "%" else dict(_constant_fields(value, layout))

    for block in function.graph.reverse_postorder:
        for each in function.blocks[block].instructions:
            if (each.callee or "").startswith("@llvm.memcpy."):
                _split_copy(each, editor)
            if "{ ptr, i64, i32, i8" not in each.text:
                continue
            if each.opcode == "load" and is_descriptor(each.parts.type):
                known[each.result] = _load_fields(each, each.parts.type, each.operands[0], editor)
            elif each.opcode == "getelementptr" and is_descriptor(each.parts.element_type):
                for user in function.users.get(each.result, ()):
                    if user.opcode == "load" and user.parts.type == "i64":
                        editor.rename(user.result, _stem([one.integer for one in each.operands[2:]]))
            elif each.opcode in ("insertvalue", "store") and is_descriptor(each.operands[0].type):
                if (fields := fields_of(each.operands[0])) is None:
                    continue
                if each.opcode == "store":
                    editor.replace(each, _stores(fields, each.operands[0].type, each.operands[1], editor))
                elif (path := _indexes(each)) in fields:
                    known[each.result] = fields | {path: each.operands[1]}


def _stem(path: Sequence[int | None]) -> str:
    """Each dimension has a lower bound, an extent and a stride."""
    return {1: EXTENT, 2: STRIDE}.get(path[2] or 0, "bound") if len(path) == 3 else "descriptor"


def _split_copy(copy: Instruction, editor: FunctionEditor) -> None:
    """Newer flangs copy one to a temporary with `memcpy`."""
    target, source, size = copy.operands[:3]
    temporary = editor.function.definitions.get(target.text)
    whole = temporary.parts.element_type if temporary and temporary.opcode == "alloca" else ""
    if is_descriptor(whole) and size.integer == editor.function.module.layout.shape(whole).size_bytes:
        editor.replace(copy, _stores(_load_fields(copy, whole, source, editor), whole, target, editor))


def _load_fields(load: Instruction, whole: str, source: Value, editor: FunctionEditor) -> dict[_Path, Value]:
    fields = {}
    for path, field_type in _leaves(whole, editor.function.module.layout):
        address, value = editor.fresh("_field"), editor.fresh(_stem(path))
        lines = [_address(address, whole, source, path)]
        editor.insert(load, [*lines, f"{value} = load {field_type}, ptr {address}"])
        fields[path] = Value(field_type, value)
    return fields


def _stores(fields: dict[_Path, Value], whole: str, target: Value, editor: FunctionEditor) -> Iterator[str]:
    for path, value in fields.items():
        if value.text not in _UNSET:
            address = editor.fresh("_field")
            yield _address(address, whole, target, path)
            yield f"store {value.type} {value.text}, ptr {address}"


def _address(name: str, whole_type: str, pointer: Value, path: _Path) -> str:
    steps = "".join(f", i32 {each}" for each in (0, *path))
    return f"{name} = getelementptr {whole_type}, ptr {pointer.text}{steps}"


def _indexes(insertion: Instruction) -> _Path:
    words = insertion.text.partition(", !")[0].split(", ")
    count = next(place for place, word in enumerate(reversed(words)) if not word.isdigit())
    return tuple(map(int, words[len(words) - count :]))


def _leaves(type_text: str, layout: Layout) -> Iterator[tuple[_Path, str]]:
    shape = layout.shape(type_text)
    parts = [each for _, each in shape.fields]
    if shape.element:
        parts = [shape.element] * (shape.size_bytes // layout.shape(shape.element).size_bytes)
    elif not parts:
        yield (), type_text
    for place, part in enumerate(parts):
        yield from (((place, *path), leaf) for path, leaf in _leaves(part, layout))


def _constant_fields(value: Value, layout: Layout) -> Iterator[tuple[_Path, Value]]:
    if value.text[0] not in "{[":
        for path, leaf in _leaves(value.type, layout):
            yield path, Value(leaf, value.text)
        return
    tokens, place = Tokens(value.text), 0
    tokens.take()
    while tokens.peek(1):
        yield from (((place, *path), leaf) for path, leaf in _constant_fields(take_operand(tokens), layout))
        tokens.accept(",")
        place += 1

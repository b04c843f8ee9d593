"""Local copies of scalar dummies and of a host's scalars, which a clause can name as it does a local.

The standard lets no other name lead to a dummy that is changed, unless that is a pointer or a target.
"""

from runshape.loops.fortran.editing import FunctionEditor
from runshape.loops.ir.fortran_names import SCALAR, TEMPORARY
from runshape.loops.ir.instructions import Instruction
from runshape.loops.ir.library import Effect, effect_of
from runshape.loops.ir.module import Binding, Function
from runshape.loops.ir.nests import IrLoop, find_loops

_MAX_DEPTH = 2


def localise_scalars(editor: FunctionEditor) -> None:
    """A dummy that is only read is read once. One that a loop sets is copied in before it, and out after."""
    function = editor.function
    outermost = [each for each in find_loops(function) if not (each.parent or each.is_irreducible)]
    for binding in (each for each in function.bindings() if each.value.startswith(SCALAR)):
        noted = next(each for each in function.users[binding.value] if each.opcode == "store")
        address = noted.operands[0].text
        uses = [each for each in function.users[address] if each is not noted]
        is_dummy = address not in function.definitions
        if is_dummy and _is_only_read(function, address):
            _read_once(address, noted, uses, editor)
        elif all(each.opcode in ("load", "store", "call") for each in uses):
            is_shared = not is_dummy or any(each.operands[0].text == address for each in _stores(uses))
            loops = _loops_that_set(outermost, uses, is_shared=is_shared)
            _copy_around(loops, address, uses, binding, editor)


def _stores(uses: list[Instruction]) -> list[Instruction]:
    return [each for each in uses if each.opcode == "store"]


def _is_only_read(function: Function, address: str, depth: int = 0) -> bool:
    """By the function, and by the callees that it gives the address to."""
    for use in function.users.get(address, ()):
        if use.opcode == "load" or (use.opcode == "store" and use.operands[1].text.startswith(SCALAR)):
            continue
        callee = function.module.functions.get(use.callee or "")
        if (
            depth == _MAX_DEPTH
            or not callee
            or not callee.is_defined
            or len(callee.parameters) != len(use.operands)
        ):
            return False
        given = (
            own.name
            for own, each in zip(callee.parameters, use.operands, strict=True)
            if each.text == address
        )
        if not all(_is_only_read(callee, each, depth + 1) for each in given):
            return False
    return True


def _read_once(address: str, start: Instruction, uses: list[Instruction], editor: FunctionEditor) -> None:
    """So that a loop's bound, and the extent of an array, are seen to be the same number."""
    loads = [each for each in uses if each.opcode == "load"]
    if len({each.parts.type for each in loads}) != 1:
        return
    value, value_type = editor.fresh("value"), loads[0].parts.type
    editor.insert(start, [f"{value} = load {value_type}, ptr {address}"], like=loads[0])
    for each in dict.fromkeys(uses):
        if each.opcode == "load":
            editor.forward(each, value)
        else:
            copy = editor.allocate(f"{TEMPORARY}.copy", value_type)
            editor.insert(each, [f"store {value_type} {value}, ptr {copy}"])
            editor.change_pointer(each, address, copy)


def _loops_that_set(loops: list[IrLoop], uses: list[Instruction], *, is_shared: bool) -> list[IrLoop]:
    """The outermost in which nothing else can get at it. `is_shared` says that other procedures can."""
    found = []
    for loop in loops:
        function = loop.function
        stores = [each for each in _stores(uses) if each.block in loop.blocks]
        sources = (source for _, target in loop.exits for source in function.graph.predecessors[target])
        is_plain = (
            len(function.graph.predecessors[loop.header]) == len(loop.latches) + 1
            and loop.blocks.issuperset(sources)
            and all(each.operands[0].type != "ptr" for each in stores)
        )
        if stores and is_plain and not (is_shared and _has_calls(loop, function)):
            found.append(loop)
        elif stores:
            found += _loops_that_set(loop.children, uses, is_shared=is_shared)
    return found


def _has_calls(loop: IrLoop, function: Function) -> bool:
    return any(
        effect_of(each, function.module) in (Effect.DEFINED, Effect.UNKNOWN) for each in loop.instructions()
    )


def _copy_around(
    loops: list[IrLoop], address: str, uses: list[Instruction], binding: Binding, editor: FunctionEditor
) -> None:
    if not loops:
        return
    function, debug = editor.function, editor.function.module.debug
    value_type = next(each.operands[0].type for each in _stores(uses) if each.block in loops[0].blocks)
    fields = debug.node(binding.variable).fields
    variable = editor.module.node(
        f"!DILocalVariable(name: {fields['name']}, scope: {fields['scope']}, "
        f"type: {debug.node(fields['type']).fields['baseType']})"
    )
    local = editor.allocate("local", value_type)
    editor.declare(f"    #dbg_declare(ptr {local}, {variable}, !DIExpression(), {binding.location})")

    def copying(source: str, target: str) -> list[str]:
        value = editor.fresh("value")
        return [f"{value} = load {value_type}, ptr {source}", f"store {value_type} {value}, ptr {target}"]

    for loop in loops:
        entry = next(each for each in function.graph.predecessors[loop.header] if each not in loop.blocks)
        editor.insert(function.blocks[entry].terminator, copying(address, local), is_placed=False)
        for target in sorted({target for _, target in loop.exits}):
            first = next(each for each in function.blocks[target].instructions if each.opcode != "phi")
            editor.insert(first, copying(local, address), is_placed=False, is_first=True)
        for each in (each for each in uses if each.block in loop.blocks):
            editor.change_pointer(each, address, local)

"""Subscripts and other arithmetic, in the forms that the analysis knows from C."""

from collections.abc import Callable
from itertools import pairwise

from runshape.loops.fortran.descriptors import is_descriptor
from runshape.loops.fortran.editing import FunctionEditor
from runshape.loops.ir.fortran_names import EXTENT
from runshape.loops.ir.instructions import Instruction, Value
from runshape.loops.ir.module import Function

_MAX_PLAIN_FACTOR = 1 << 16
"""Code that multiplies by more may mean to wrap around, as a generator of random numbers does."""


def restore_dimensions(editor: FunctionEditor, strides_at: Callable[[Value], list[int]]) -> None:
    """flang adds the subscripts of `a(i, j)` up. Without the rows, `i` would seem to run into the next.

    An element that is passed on is left alone, as it stands for all that follow it.
    """
    function = editor.function
    for each in function.instructions():
        if each.opcode != "getelementptr" or len(each.operands) != 2 or each.parts.element_type == "i8":
            continue
        if _is_only_accessed(each, function) and (terms := _terms(each.operands[1], function)):
            constant = {stride for stride, _ in terms if stride}
            strides = sorted({1, *constant, *strides_at(each.operands[0])})
            if len(strides) > 1 and all(low > 0 and high % low == 0 for low, high in pairwise(strides)):
                editor.replace(each, _with_rows(each, terms, strides, editor))


def passes_an_element(function: Function) -> bool:
    """Of an array whose extents are set at run time."""
    for call in (each for each in function.instructions() if each.opcode == "call"):
        for address in filter(None, (function.definitions.get(each.text) for each in call.operands)):
            if address.opcode == "getelementptr" and len(address.operands) == 2:
                terms = _terms(address.operands[1], function) or []
                if any(stride is None and term.integer is None for stride, term in terms):
                    return True
    return False


def simplify(editor: FunctionEditor) -> None:
    """Drops what does nothing, and says that integers do not overflow, which the standard forbids."""
    function = editor.function
    for each in function.instructions():
        if not editor.current(each):
            continue
        if each.opcode in ("add", "sub", "mul", "sdiv") and each.parts.type in ("i32", "i64"):
            _simplify_integer(each, editor)
        elif each.opcode == "select" and each.parts.type == "i64" and each.operands[2].integer == 0:
            editor.rename(each.result, EXTENT)
        elif each.opcode == "trunc" and each.parts.type == "i32" and _is_extent(each.operands[0], function):
            editor.rewrite(each, editor.current(each).replace("= trunc i64", "= trunc nsw i64", 1))
        elif each.opcode == "zext" and each.operands[0].type == "i1":
            _widen_logic(each, editor)


def _is_extent(value: Value, function: Function) -> bool:
    """Or a number that was widened from 32 bits."""
    load = function.definitions.get(value.text)
    if load and load.opcode == "sext":
        return True
    address = function.definitions.get(load.operands[0].text) if load and load.opcode == "load" else None
    return address is not None and is_descriptor(address.parts.element_type)


def _simplify_integer(instruction: Instruction, editor: FunctionEditor) -> None:
    opcode, value_type, (left, right) = instruction.opcode, instruction.parts.type, instruction.operands
    neutral = 1 if opcode in ("mul", "sdiv") else 0
    factor = max(abs(left.integer or 0), abs(right.integer or 0)) if opcode == "mul" else 0
    if right.integer == neutral:
        editor.forward(instruction, left.text)
    elif left.integer == neutral and opcode in ("add", "mul"):
        editor.forward(instruction, right.text)
    elif opcode == "sdiv" and right.integer == -1:
        editor.replace(instruction, [f"{instruction.result} = sub nsw {value_type} 0, {left.text}"])
    elif opcode == "sdiv" and right.integer and -_MAX_PLAIN_FACTOR < right.integer < 0:
        negated = editor.fresh("negated")
        lines = [f"{negated} = sub nsw {value_type} 0, {left.text}"]
        lines.append(f"{instruction.result} = sdiv {value_type} {negated}, {-right.integer}")
        editor.replace(instruction, lines)
    elif opcode != "sdiv" and "nsw" not in instruction.parts.flags and factor <= _MAX_PLAIN_FACTOR:
        editor.rewrite(
            instruction, editor.current(instruction).replace(f"= {opcode} ", f"= {opcode} nsw ", 1)
        )


def _widen_logic(widening: Instruction, editor: FunctionEditor) -> None:
    """`ok .and. x` is done on the stored logicals, which are 0 or 1, so that it is seen as a reduction."""
    definitions, wide = editor.function.definitions, widening.parts.type
    operation = definitions.get(widening.operands[0].text)
    if operation is None or operation.opcode not in ("and", "or"):
        return
    lines, operands = [], []
    for operand in operation.operands:
        test = definitions.get(operand.text)
        is_test = (
            test and test.opcode == "icmp" and "ne" in test.parts.flags and test.operands[1].integer == 0
        )
        load = definitions.get(test.operands[0].text) if test and is_test else None
        if (
            load
            and load.opcode == "load"
            and load.parts.type == wide
            and _is_stored_back(load, widening, editor)
        ):
            operands.append(load.result)
        else:
            operands.append(editor.fresh("logical"))
            lines.append(f"{operands[-1]} = zext i1 {operand.text} to {wide}")
    if len(lines) == 1:
        editor.replace(
            widening, [*lines, f"{widening.result} = {operation.opcode} {wide} {', '.join(operands)}"]
        )


def _is_stored_back(load: Instruction, result: Instruction, editor: FunctionEditor) -> bool:
    users = editor.function.users.get(result.result, ())
    return any(each.opcode == "store" and each.operands[1].text == load.operands[0].text for each in users)


def _is_only_accessed(address: Instruction, function: Function) -> bool:
    return all(
        each.opcode == "load"
        or (each.opcode == "store" and each.operands[0].text != address.result)
        or (each.opcode == "getelementptr" and each.parts.element_type[0] == "%" and len(each.operands) > 2)
        for each in function.users.get(address.result, ())
    )


def _terms(offset: Value, function: Function) -> list[tuple[int | None, Value]] | None:
    """Each dimension's stride and subscript from 0. Where either is no constant: None and their product."""
    terms = []
    while (total := function.definitions.get(offset.text)) and total.opcode == "add":
        if "nsw" not in total.parts.flags:
            return None
        term, offset = total.operands
        product = function.definitions.get(term.text)
        if product and product.opcode != "mul":
            return None
        stride = product.operands[1].integer if product else None
        stepped = function.definitions.get(product.operands[0].text) if product and stride else None
        if stride and not (stepped and stepped.opcode == "mul" and stepped.operands[1].integer == 1):
            return None
        terms.append((stride, stepped.operands[0]) if stepped else (None, term))
    return [*terms, (None, offset)] if offset.integer is not None else None


def _with_rows(
    address: Instruction, terms: list[tuple[int | None, Value]], strides: list[int], editor: FunctionEditor
) -> list[str]:
    element, base, lines = address.parts.element_type, address.operands[0].text, []
    for stride, term in terms:
        if stride is None and term.integer is None:
            lines.append(
                f"{(moved := editor.fresh('rows'))} = getelementptr {element}, ptr {base}, i64 {term.text}"
            )
            base = moved
    rest, indexes = sum(term.integer or 0 for stride, term in terms if stride is None), []
    for stride in reversed(strides):
        fixed, rest = divmod(rest, stride)
        index = str(fixed)
        for term in (term for own, term in terms if own == stride):
            if index == "0":
                index = term.text
            else:
                lines.append(f"{(total := editor.fresh('index'))} = add nsw i64 {index}, {term.text}")
                index = total
        indexes.append(f"i64 {index}")
    for low, high in pairwise(strides):
        element = f"[{high // low} x {element}]"
    return [*lines, f"{address.result} = getelementptr {element}, ptr {base}, {', '.join(indexes)}"]

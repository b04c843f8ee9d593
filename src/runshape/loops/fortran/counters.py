"""Gives a counted loop one induction, from which its header computes and sets the `do` variable.

flang counts the trips down beside the variable, and reads that back from memory. Nothing may change it in the
loop, so each read takes the header's value, and each callee gets a copy.
"""

from typing import NamedTuple

from runshape.loops.fortran.editing import FunctionEditor
from runshape.loops.ir.fortran_names import TEMPORARY
from runshape.loops.ir.instructions import CALLS, Instruction, Value
from runshape.loops.ir.layout import integer_bits
from runshape.loops.ir.nests import IrLoop


class Counting(NamedTuple):
    test: Instruction
    trips: Value
    start: Value
    step: Value
    variable: Value | None
    """Its address. None for `do concurrent`, whose body sets it."""
    phi: Instruction | None
    """What holds the variable's value, where flang does not keep that in memory alone."""
    unneeded: list[Instruction]


def counting_of(loop: IrLoop) -> Counting | None:
    function = loop.function
    branch = function.blocks[loop.header].terminator
    test = function.definitions.get(branch.operands[0].text) if branch.operands else None
    is_simple = len(loop.latches) == 1 and len(function.graph.predecessors[loop.header]) == 2
    if not (is_simple and test and test.opcode == "icmp" and "sgt" in test.parts.flags):
        return None
    left = function.definitions.get(test.operands[0].text)
    if left is None or left.block != loop.header or test.operands[1].integer != 0:
        return None
    return _in_registers(loop, test, left) if left.opcode == "phi" else _in_memory(loop, test, left)


def rewrite_counting(loop: IrLoop, counting: Counting, editor: FunctionEditor) -> None:
    function, (test, trips, start, step, variable, phi, unneeded) = loop.function, counting
    header, latch = function.blocks[loop.header], function.blocks[loop.latches[0]]
    done, following, moved, value = (editor.fresh(each) for each in ("trip", "trip", "moved", "counter"))
    entry = function.blocks[_preheader(loop)].label
    for each in unneeded:
        editor.replace(each)
    choices = f"[ 0, {entry} ], [ {following}, {latch.label} ]"
    editor.insert(header.instructions[0], [f"{done} = phi {trips.type} {choices}"], like=test)
    editor.insert(latch.terminator, [f"{following} = add nsw {trips.type} {done}, 1"], like=test)

    lines, count = [], done
    if trips.type != start.type:
        is_wider = (integer_bits(start.type) or 0) > (integer_bits(trips.type) or 0)
        count = editor.fresh("trip")
        lines.append(f"{count} = {'sext' if is_wider else 'trunc nsw'} {trips.type} {done} to {start.type}")
    if step.type != start.type:
        lines.append(
            f"{(narrow := editor.fresh('step'))} = trunc nsw {step.type} {step.text} to {start.type}"
        )
        step = Value(start.type, narrow)
    if step.integer != 1:
        lines.append(f"{moved} = mul nsw {start.type} {count}, {step.text}")
    lines.append(f"{value} = add nsw {start.type} {start.text}, {count if step.integer == 1 else moved}")
    if variable:
        lines.append(f"store {start.type} {value}, ptr {variable.text}")
        _forward(loop, variable, Value(start.type, value), editor)
    editor.replace(test, [*lines, f"{test.result} = icmp slt {trips.type} {done}, {trips.text}"])
    if phi:
        editor.forward(phi, value)


def _preheader(loop: IrLoop) -> int:
    return next(each for each in loop.function.graph.predecessors[loop.header] if each not in loop.blocks)


def _in_registers(loop: IrLoop, test: Instruction, left: Instruction) -> Counting | None:
    function = loop.function
    others = [each for each in function.blocks[loop.header].phis if each is not left]
    decrement = function.definitions.get(loop.incoming(left, from_inside=True)[0].text)
    if len(others) != 1 or decrement is None or not integer_bits(others[0].parts.type):
        return None
    phi = others[0]
    advance = function.definitions.get(loop.incoming(phi, from_inside=True)[0].text)
    step = _step_of(advance, loop)
    if step is None:
        return None
    stores = [each for each in function.users.get(phi.result, ()) if each.opcode == "store"]
    first = next((each for each in stores if each.block in loop.blocks), None)
    variable = first.operands[1] if first and _is_from_before(first.operands[1], loop) else None
    own = [each for each in stores if variable and each.operands[1].text == variable.text]
    trips, start = (loop.incoming(each, from_inside=False)[0] for each in (left, phi))
    return Counting(test, trips, start, step, variable, phi, [left, decrement, *own])


def _in_memory(loop: IrLoop, test: Instruction, left: Instruction) -> Counting | None:
    """As flang has a loop with `exit`, `cycle` or `goto`. Its last block ends by storing the two."""
    function = loop.function
    before, after = (
        [each for each in function.blocks[block].instructions if each.opcode == "store"][-2:]
        for block in (_preheader(loop), loop.latches[0])
    )
    addresses = [[each.operands[1].text for each in stores] for stores in (before, after)]
    if left.opcode != "load" or len(before) != 2 or addresses[0] != addresses[1]:
        return None
    advance = function.definitions.get(after[1].operands[0].text)
    if addresses[0][0] != left.operands[0].text or (step := _step_of(advance, loop)) is None:
        return None
    start, variable = before[1].operands
    return Counting(test, before[0].operands[0], start, step, variable, None, [*before, *after])


def _step_of(advance: Instruction | None, loop: IrLoop) -> Value | None:
    """It may be wider than the variable."""
    if advance is None or advance.opcode != "add":
        return None
    step = advance.operands[1]
    if (cast := loop.function.definitions.get(step.text)) and cast.opcode == "trunc":
        step = cast.operands[0]
    return step if _is_from_before(step, loop) else None


def _is_from_before(value: Value, loop: IrLoop) -> bool:
    definition = loop.function.definitions.get(value.text)
    return definition is None or definition.block not in loop.blocks


def _forward(loop: IrLoop, variable: Value, value: Value, editor: FunctionEditor) -> None:
    for each in loop.instructions():
        if each.opcode == "load" and each.operands[0].text == variable.text and each.parts.type == value.type:
            editor.forward(each, value.text)
        elif each.opcode in CALLS and any(operand.text == variable.text for operand in each.operands):
            copy = editor.allocate(TEMPORARY, value.type)
            editor.insert(each, [f"store {value.type} {value.text}, ptr {copy}"])
            editor.change_pointer(each, variable.text, copy)

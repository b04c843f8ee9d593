"""From an instruction to the operations that the CPU and accelerator models know."""

import re

from runshape.loops.ir.instructions import CALLS, Instruction, Value
from runshape.loops.ir.module import Function
from runshape.loops.ir.nests import IrLoop
from runshape.loops.ir.tokens import unquoted
from runshape.loops.tracing.trace import Kind, Operation

_OPCODES = {
    Kind.INTEGER_ADD: "add sub",
    Kind.INTEGER_MULTIPLY: "mul",
    Kind.INTEGER_DIVIDE: "udiv sdiv urem srem",
    Kind.LOGIC: "shl lshr ashr and or xor fneg",
    Kind.COMPARE: "icmp fcmp",
    Kind.SELECT: "select",
    Kind.CONVERT: "fptrunc fpext fptoui fptosi uitofp sitofp",
    Kind.FLOAT_ADD: "fadd fsub",
    Kind.FLOAT_MULTIPLY: "fmul",
    Kind.FLOAT_DIVIDE: "fdiv frem",
}
_KINDS = {opcode: kind for kind, opcodes in _OPCODES.items() for opcode in opcodes.split()}
_FUNCTIONS = {
    Kind.FLOAT_DIVIDE: "sqrt|fmod",
    Kind.COMPARE: "[suf]m(?:in|ax)|m(?:in|ax)(?:num|imum)|is",
    Kind.CONVERT: "floor|ceil|trunc|l{0,2}round|l{0,2}rint|nearbyint",
    Kind.LOGIC: "f?abs|l{1,2}abs|copysign|ct(?:pop|lz|tz)|bswap|bitreverse|fsh[lr]",
    Kind.INTEGER_ADD: "[su](?:add|sub)",
    Kind.INTEGER_MULTIPLY: "[su]mul",
    Kind.COPY: "expect|objectsize|threadlocal|eh|va_.*|ptrmask|launder",
}
_FUNCTION = re.compile("|".join(f"(?P<{kind.name}>{names})[fl]?" for kind, names in _FUNCTIONS.items()))
_REGROUPED = (
    "add sub",
    "mul",
    "and",
    "or",
    "xor",
    "fadd fsub",
    "fmul",
    "fmin minnum smin",
    "fmax maxnum smax",
)
_FAMILIES = {name: number for number, names in enumerate(_REGROUPED, 1) for name in names.split()}


class Translator:
    """Numbers the values of one function as it meets them."""

    def __init__(self, function: Function, loops: list[IrLoop]) -> None:
        self._function = function
        self._loops_by_header = {loop.header: loop for loop in loops}
        self._exiting_blocks = {source for loop in loops for source, _ in loop.exits}
        self._numbers: dict[str, int] = {}

    def number(self, name: str) -> int:
        return self._numbers.setdefault(name, len(self._numbers)) if name.startswith("%") else -1

    def numbers(self, values: list[Value]) -> tuple[int, ...]:
        return tuple(self.number(value.text) for value in values)

    def arguments(self) -> list[Operation]:
        parameters = enumerate(self._function.parameters)
        return [Operation(Kind.ARGUMENT, self.number(each.name), (), place) for place, each in parameters]

    def phi(self, phi: Instruction) -> Operation:
        loop = self._loops_by_header.get(phi.block)
        if loop and self._is_induction(phi, loop):
            return Operation(Kind.COPY, self.number(phi.result), ())
        kind = Kind.CARRY if loop else Kind.MERGE
        return Operation(kind, self.number(phi.result), (self.number(f"{phi.result} incoming"),))

    def terminator(self, instruction: Instruction) -> list[Operation]:
        """It hands each phi that may come next its value, so that a replay need not know the edge."""
        function = self._function
        label = function.blocks[instruction.block].label
        found = [
            Operation(Kind.COPY, self.number(f"{phi.result} incoming"), (self.number(value.text),))
            for successor in dict.fromkeys(function.graph.successors[instruction.block])
            for phi in function.blocks[successor].phis
            for value, source in zip(phi.operands, phi.parts.incoming, strict=True)
            if source == label
        ]
        if instruction.opcode == "ret":
            found.append(Operation(Kind.RETURN, -1, self.numbers(instruction.operands)))
        elif instruction.opcode in ("br", "switch", "indirectbr") and instruction.operands:
            leaves = int(instruction.block in self._exiting_blocks)
            found.append(Operation(Kind.BRANCH, -1, self.numbers(instruction.operands[:1]), leaves))
        return found

    def computation(self, instruction: Instruction) -> list[Operation]:
        """For what touches no memory, pure library functions included."""
        name, result = instruction.opcode, self.number(instruction.result)
        operands = self.numbers(instruction.operands)
        kind = _KINDS.get(name, Kind.COPY)
        if name == "getelementptr" and max(operands[1:], default=-1) >= 0:
            kind = Kind.ADDRESS
        elif name in CALLS:
            name = unquoted(instruction.callee or "").removeprefix("llvm.").partition(".")[0]
            if name in ("fmuladd", "fma", "fmaf"):
                product = self.number(f"{instruction.result} product")
                return [
                    Operation(Kind.FLOAT_MULTIPLY, product, operands[:2], _FAMILIES["fmul"]),
                    Operation(Kind.FLOAT_ADD, result, (operands[2], product), _FAMILIES["fadd"]),
                ]
            known = _FUNCTION.fullmatch(name)
            kind = Kind[known.lastgroup] if known and known.lastgroup else Kind.MATH
        variables = tuple(each for each in operands if each >= 0)
        return [Operation(kind, result, variables, _FAMILIES.get(name, 0))]

    def _is_induction(self, phi: Instruction, loop: IrLoop) -> bool:
        latest = loop.incoming(phi, from_inside=True)
        return all(self._steps_from(value.text, phi.result, loop) for value in latest)

    def _steps_from(self, name: str, start: str, loop: IrLoop) -> bool:
        """Whether `name` is `start` plus amounts that the loop does not compute."""
        definitions = self._function.definitions
        while name != start:
            step = definitions.get(name)
            if step is None or step.opcode not in ("add", "sub", "getelementptr", "sext", "zext", "trunc"):
                return False
            varying = [
                each.text
                for each in step.operands
                if each.text in definitions and definitions[each.text].block in loop.blocks
            ]
            if len(varying) != 1:
                return False
            name = varying[0]
        return True

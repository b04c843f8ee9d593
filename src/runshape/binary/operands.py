"""Each machine instruction's opcode, and the architectural registers that it reads and writes.

A register stands for all its parts: `rax` for `al`, `ymm0` for `xmm0`, `x0` for `w0`, `v0` for `d0`.
The flags are one register, and so is the x87 stack. The program counter and zero register do not count.
"""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import capstone

from runshape.base.errors import RunshapeError
from runshape.binary import riscv
from runshape.binary.disassembly import capstone_engine


class Operands(NamedTuple):
    opcode: str
    uses: tuple[str, ...]
    definitions: tuple[str, ...]


_UNKNOWN = Operands("(unknown)", (), ())
_NUMBER = re.compile(r"\b(?:0x[0-9a-f]+|\d+)\b")
_Registers = tuple[set[str], set[str]]


class OperandDecoder:
    def __init__(self, architecture: str) -> None:
        if architecture not in ("x86_64", "aarch64", "riscv64"):
            raise RunshapeError(f"Cannot disassemble {architecture} code. Use a structure such as blocks.")
        self._is_x86, self._is_riscv = architecture == "x86_64", architecture == "riscv64"
        self._plain, self._detailed = capstone_engine(architecture), capstone_engine(architecture)
        self._detailed.detail = True
        self._by_code: dict[bytes, Operands] = {}
        # Details are slow, and most instructions differ from another only in their numbers.
        self._by_text: dict[tuple[str, str], Operands] = {}

    def decode(self, code: bytes) -> Operands:
        if code not in self._by_code:
            self._by_code[code] = self._decode(code)
        return self._by_code[code]

    def _decode(self, code: bytes) -> Operands:
        if self._is_riscv:
            found = riscv.decode(code)
            return Operands(found[0], tuple(sorted(found[1])), tuple(sorted(found[2]))) if found else _UNKNOWN
        for _, _, mnemonic, text in self._plain.disasm_lite(code, 0, 1):
            key = mnemonic, _NUMBER.sub("", text)
            if key not in self._by_text:
                opcode = re.sub(r"^(?:notrack |bnd |repz (?=ret))+", "", mnemonic)
                if self._is_x86:
                    registers = _x86_registers(opcode.split()[-1], next(self._detailed.disasm(code, 0, 1)))
                else:
                    registers = _arm64_registers(opcode, text)
                self._by_text[key] = Operands(opcode, *(tuple(sorted(some)) for some in registers))
            return self._by_text[key]
        return _UNKNOWN


_X86_WHOLE = {
    **{part: f"r{x}x" for x in "abcd" for part in (f"{x}l", f"{x}h", f"{x}x", f"e{x}x")},
    **{part: f"r{x}" for x in ("si", "di", "bp", "sp") for part in (f"{x}l", x, f"e{x}")},
    **{f"r{number}{size}": f"r{number}" for number in range(8, 16) for size in "bwd"},
    **{f"xmm{number}": f"ymm{number}" for number in range(16)},
}
_X86_UNCOUNTED = re.compile(r"[re]i[pz]|fp\w+|st\(\d\)")
_X86_OMITTED: dict[str, _Registers] = {
    "cmpxchg": ({"rax"}, {"rax", "rflags"}),
    "xadd": (set(), {"rflags"}),
    "test": (set(), {"rflags"}),
    "syscall": ({"rax"}, {"rax", "rcx", "r11"}),
}
"""What Capstone 5 leaves out."""


def _x86_registers(opcode: str, instruction: Any) -> _Registers:
    def whole(numbers: Iterable[int]) -> set[str]:
        names = map(instruction.reg_name, numbers)
        return {_X86_WHOLE.get(name, name) for name in names if not _X86_UNCOUNTED.fullmatch(name)}

    if opcode == "nop":
        return set(), set()
    uses, definitions = map(whole, instruction.regs_access())
    if opcode in ("test", "cmpxchg") or opcode.startswith("cmov"):
        uses |= whole(each.reg for each in instruction.operands if each.type == capstone.CS_OP_REG)
    if opcode in ("cwd", "cdq", "cqo"):
        definitions = {"rdx"}
    if opcode.startswith("f"):
        uses, definitions = uses | {"st"}, definitions | {"st"}
    more_uses, more_definitions = _X86_OMITTED.get(opcode, (set(), set()))
    return uses | more_uses, definitions | more_definitions


_ARM_REGISTER = re.compile(r"\b(?:([xw])(\d+|zr)|[bhsdqv](\d+)|w?(sp)|(fp|lr))\b")
_ARM_COMPARES = r"cm[pn]|tst|ccm[pn]|fcc?mpe?"
_ARM_NO_RESULT = re.compile(rf"{_ARM_COMPARES}|[ct]bn?z|bl?r\w*|ret\w*|msr|prfu?m|dc|ic|sys|st(?!l?x[rp])\w+")
_ARM_SETS_FLAGS = re.compile(rf"{_ARM_COMPARES}|(?:add|sub|and|bic|adc|sbc|neg|ngc)s")
_ARM_READS_FLAGS = re.compile(
    r"b\..+|cs(?:el|et|etm|inc|inv|neg)|cin[cv]|cneg|f?ccm\w+|fcsel|(?:adc|sbc|ngc)s?"
)
_ARM_UPDATES = re.compile(
    r"(?!trn)(?:movk|bf(?:i|c|m|xil)|bsl|bi[tf]|tbx|s[lr]i|\w*ml[as]l?2?|\w*(?:[thr]n2|sra|aba|abal2?|adalp|dot)|cas\w*"
    r"|aes[de]|sha\d+(?:[cpm]|h2|su\d)|sha256h)"
)
_ARM_SWAPS = re.compile(r"(?:ld(?:add|clr|eor|set|[su]m(?:ax|in))|swp)\w*")


def _arm64_registers(opcode: str, text: str) -> _Registers:
    """From the text, since Capstone 5 gets the operands of most aliases wrong, such as `cmp` and `lsl`."""
    data_text, address_text = [*re.split(r"\[(?=[xs])", text, maxsplit=1), ""][:2]
    data, address = _arm64_names(data_text), _arm64_names(address_text)
    if _ARM_NO_RESULT.fullmatch(opcode):
        results = slice(0)
    elif _ARM_SWAPS.fullmatch(opcode):
        results = slice(1, 2)
    else:
        results = slice(None if opcode.startswith("ld") else 2 if opcode.startswith("casp") else 1)
    definitions = set(data[results])
    writes_lane = "[" in (data_text if opcode.startswith("ld") else data_text.partition(",")[0])
    has_mask = opcode in ("orr", "bic") and len(data) == 1
    if not (writes_lane or has_mask or _ARM_UPDATES.fullmatch(opcode)):
        del data[results]
    uses = {*data, *address}
    if re.search(r"\][!,]", address_text):
        definitions.add(address[0])
    if opcode.startswith("bl"):
        definitions.add("x30")
    if opcode.startswith("ret") and not data:
        uses.add("x30")
    if _ARM_READS_FLAGS.fullmatch(opcode):
        uses.add("nzcv")
    if _ARM_SETS_FLAGS.fullmatch(opcode):
        definitions.add("nzcv")
    return uses - {"xzr"}, definitions - {"xzr"}


def _arm64_names(text: str) -> list[str]:
    aliases = {"fp": "x29", "lr": "x30"}
    return [
        f"x{number}" if size else f"v{vector}" if vector else stack or aliases[alias]
        for size, number, vector, stack, alias in _ARM_REGISTER.findall(text)
    ]

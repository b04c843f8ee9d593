"""What ChampSim's record says about an instruction whenever it runs: its registers, and if it branches.

ChampSim ignores `is_branch`. It infers the kind of branch from which of the stack pointer, the flags and the
instruction pointer are read and written, so each kind gets exactly the registers that it expects.
"""

import re
import threading
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from runshape.binary.disassembly import capstone_engine
from runshape.binary.operands import OperandDecoder

_STACK, _FLAGS, _POINTER = 6, 25, 26
_TARGET = 27
"""Nothing writes it. Without a source, `jmp *table(%rip)` would pass for a direct jump."""
_NUMBERS = {
    # Pin's numbers, as in published traces.
    **dict(zip(("rdi", "rsi", "rbp", "rsp", "rbx", "rdx", "rcx", "rax"), range(3, 11), strict=True)),
    **{f"r{number}": number + 3 for number in range(8, 16)},
    **{f"ymm{number}": 32 + number for number in range(16)},
    **{f"mm{number}": 48 + number for number in range(8)},
    **{"st": 56, "rflags": _FLAGS},
    **{f"x{number}": 32 + number for number in range(32)},
    **{f"f{number}": 96 + number for number in range(32)},
    **{f"v{number}": 64 + number for number in range(32)},
    **{"sp": _STACK, "nzcv": _FLAGS, "vl": 128},
}


class _Branch(Enum):
    CONDITIONAL = auto()
    JUMP = auto()
    INDIRECT_JUMP = auto()
    CALL = auto()
    INDIRECT_CALL = auto()
    RETURN = auto()


_BRANCHES = {
    "x86_64": {
        "jmp": _Branch.JUMP,
        "j.*|loop.*": _Branch.CONDITIONAL,
        "call": _Branch.CALL,
        "ret": _Branch.RETURN,
    },
    "aarch64": {
        "b": _Branch.JUMP,
        r"bc?\..*|[ct]bn?z": _Branch.CONDITIONAL,
        "br(a[ab]z?)?": _Branch.INDIRECT_JUMP,
        "bl": _Branch.CALL,
        "blr.*": _Branch.INDIRECT_CALL,
        "ret.*": _Branch.RETURN,
    },
    "riscv64": {
        r"(c\.)?b(eq|ne|lt|ge)[uz]?": _Branch.CONDITIONAL,
        r"jal|c\.j": _Branch.JUMP,
        r"jalr|c\.j(al)?r": _Branch.INDIRECT_JUMP,
    },
}
_X86_INDIRECT = re.compile(rb"[\x26\x2e\x36\x3e\x40-\x4f\x64-\x67\xf2\xf3]*\xff")
_X86_MAY_CLEAR = re.compile(r"xor|sub|v?pxor|v?xorp[sd]|v?psub[bwdq]")
_X86_BIT_TEST = re.compile(r"bt[src]?")


class Instruction(NamedTuple):
    is_branch: bool
    is_conditional: bool
    destinations: tuple[int, ...]
    sources: tuple[int, ...]
    """Two and four, filled up with zeros."""
    may_access: bool
    """Valgrind carries out a few instructions on registers by way of the stack."""


class InstructionReader:
    """Several threads may use it."""

    def __init__(self, architecture: str) -> None:
        self._is_x86, self._is_riscv = architecture == "x86_64", architecture == "riscv64"
        self._decoder, self._engine = OperandDecoder(architecture), capstone_engine(architecture)
        self._branches = [(re.compile(names), kind) for names, kind in _BRANCHES[architecture].items()]
        self._known: dict[bytes, Instruction] = {}
        self._lock = threading.Lock()

    def read(self, codes: Iterable[bytes]) -> list[Instruction]:
        with self._lock:
            return [self._known.get(code) or self._known.setdefault(code, self._read(code)) for code in codes]

    def _read(self, code: bytes) -> Instruction:
        opcode, uses, definitions = self._decoder.decode(code)
        sources, destinations = _numbered(uses), _numbered(definitions)
        branch = next((kind for names, kind in self._branches if names.fullmatch(opcode)), None)
        if branch and self._is_x86 and _X86_INDIRECT.match(code):
            branch = _Branch.INDIRECT_CALL if branch is _Branch.CALL else _Branch.INDIRECT_JUMP
        if branch and self._is_riscv:
            branch = _linked(branch, uses, definitions)
        may_access = True
        if branch:
            sources, destinations = _branch_registers(branch, sources, destinations)
        elif opcode == "vzeroupper":
            destinations = []  # It leaves the lower halves, which is all that follows it reads.
        elif self._is_x86 and _X86_MAY_CLEAR.fullmatch(opcode) and len(sources) == 1:
            *_, left, right = self._operands(code)
            sources = [] if left == right else sources
        elif self._is_x86 and _X86_BIT_TEST.fullmatch(opcode):
            may_access = "[" in self._operands(code)[0]
        return Instruction(
            is_branch=branch is not None,
            is_conditional=branch is _Branch.CONDITIONAL,
            destinations=(*destinations, 0, 0)[:2],
            sources=(*sources, 0, 0, 0, 0)[:4],
            may_access=may_access,
        )

    def _operands(self, code: bytes) -> list[str]:
        text: str = next(self._engine.disasm_lite(code, 0, 1))[3]
        return text.split(", ")


def _linked(branch: _Branch, uses: tuple[str, ...], definitions: tuple[str, ...]) -> _Branch:
    """RISC-V has only jumps. One that writes a register is a call, and one to a link register a return."""
    if definitions:
        return _Branch.CALL if branch is _Branch.JUMP else _Branch.INDIRECT_CALL
    return _Branch.RETURN if branch is _Branch.INDIRECT_JUMP and uses in (("x1",), ("x5",)) else branch


def _numbered(names: Iterable[str]) -> list[int]:
    """The flags come last, so that they are the first to go where a record has no room."""
    return sorted((_NUMBERS[name] for name in names if name in _NUMBERS), key=lambda number: number == _FLAGS)


def _branch_registers(
    branch: _Branch, sources: list[int], destinations: list[int]
) -> tuple[list[int], list[int]]:
    others = [each for each in sources if each not in (_STACK, _FLAGS)]
    match branch:
        case _Branch.CONDITIONAL:
            return [_POINTER, *(others or [_FLAGS])], [_POINTER, *destinations]
        case _Branch.JUMP:
            return [], [_POINTER]
        case _Branch.INDIRECT_JUMP:
            return others or [_TARGET], [_POINTER]
        case _Branch.CALL:
            return [_POINTER, _STACK], [_POINTER, _STACK]
        case _Branch.INDIRECT_CALL:
            return [_POINTER, _STACK, *(others or [_TARGET])], [_POINTER, _STACK]
        case _Branch.RETURN:
            return [_STACK, *others], [_POINTER, _STACK]

"""Decodes code into arrays of instructions."""

import ctypes
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from runshape.base.arrays import Integers, offsets_of
from runshape.base.errors import RunshapeError
from runshape.binary.elf import ElfFile
from runshape.binary.machine_code import Instructions, Kind

_OPERAND_BYTES = 40
_ROW = np.dtype([("id", "<u4"), ("size", "<u2"), ("op_str", f"S{_OPERAND_BYTES}")])
_MOST_PER_CALL = 4096
_BATCH_BYTES = 1 << 18
_UNNAMED = 0
"""The opcode of an instruction that is newer than capstone."""

_KINDS = {
    "x86_64": {
        Kind.CALL: "call",
        Kind.JUMP: "jmp",
        Kind.BRANCH: "j.*|loop.*|xbegin",
        Kind.RETURN: "ret.*",
        Kind.TRAP: "ud[012].*|hlt|int3",
        Kind.PADDING: "nop",
        Kind.SLOW: r"v?[if]?div.*|v?sqrt.*|cmpxchg.*|xadd|xchg|.fence|syscall|rdtscp?|(movs|stos)[bwq]",
    },
    "aarch64": {
        Kind.CALL: "bl",
        Kind.INDIRECT_CALL: "blr.*",
        Kind.JUMP: "b",
        Kind.BRANCH: "[ct]bn?z|bc",
        Kind.TRAP: "brk|udf|hlt",
        Kind.INDIRECT_JUMP: "br.*",
        Kind.RETURN: "ret.*",
        Kind.SLOW: r"[suf]div|fsqrt|cas.*|swp.*|ldadd.*|lda?x.*|[di][sm]b|svc",
        Kind.LOAD: "ld.*",
        Kind.STORE: "st.*",
    },
}
_X86_VECTOR = re.compile(rb"[\x26\x2e\x36\x3e\x64\x65\x67]*(\x62...|\xc4..|\xc5.)(.)(.)(.?)", re.DOTALL)
_ARM64_NOP = 0xD503201F


def capstone_engine(architecture: str) -> Any:
    import capstone

    if architecture == "x86_64":
        return capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
    return capstone.Cs(getattr(capstone, "CS_ARCH_AARCH64", None) or capstone.CS_ARCH_ARM64, 0)


class Disassembler:
    def __init__(self, elf: ElfFile) -> None:
        import capstone

        if elf.architecture not in _KINDS:
            raise RunshapeError(f"{elf.path} is for RISC-V, and profiles are for x86-64 and arm64 alone.")
        self._elf, self._is_x86 = elf, elf.architecture == "x86_64"
        self._engine = capstone_engine(elf.architecture)
        # capstone's own loop makes a Python object per instruction, which takes five times as long.
        self._library, self._record = capstone._cs, capstone._cs_insn
        self._layout = np.dtype(
            {
                "names": list(_ROW.names or ()),
                "formats": [_ROW[name] for name in _ROW.names or ()],
                "offsets": [getattr(self._record, name).offset for name in _ROW.names or ()],
                "itemsize": ctypes.sizeof(self._record),
            }
        )

    def mnemonic(self, opcode: int) -> str:
        return str(self._engine.insn_name(opcode) or "") if opcode != _UNNAMED else ""

    def decode(self, starts: Sequence[int], ends: Sequence[int]) -> tuple[Instructions, Integers]:
        """The instructions of these pieces of code, end to end, and where each piece's begin."""
        batch = offsets_of(np.subtract(ends, starts).astype(np.int64))[:-1] // _BATCH_BYTES
        bounds = [0, *(np.flatnonzero(np.diff(batch)) + 1).tolist(), len(batch)]
        batches = (self._decode_batch(starts[first:end], ends[first:end]) for first, end in pairwise(bounds))
        parts, sizes = zip(*batches, strict=True)
        return Instructions.joined(list(parts)), offsets_of(np.concatenate(sizes))

    def _decode_batch(self, starts: Sequence[int], ends: Sequence[int]) -> tuple[Instructions, Integers]:
        """Also gives how many each piece has."""
        codes = [self._elf.read(start, end - start) for start, end in zip(starts, ends, strict=True)]
        stored, offsets = bytearray(), [0]
        for piece, start in zip(codes, starts, strict=True):
            stored += b"".join(self._rows(piece, start))
            offsets.append(len(stored) // _ROW.itemsize)
        rows, counts = np.frombuffer(stored, _ROW), np.diff(offsets)
        size, opcode = rows["size"].astype(np.int64), rows["id"].astype(np.int64)
        at = offsets_of(size)
        piece_at = offsets_of(np.array([len(code) for code in codes], np.int64))[:-1]
        shifts = np.array(starts, np.int64) - piece_at
        address = at[:-1] + np.repeat(shifts, counts)

        # What follows a text's NUL is left over from other texts.
        operands = rows["op_str"].copy()
        del rows, stored
        text = operands.view(np.uint8).reshape(-1, _OPERAND_BYTES)
        for first in range(0, len(text), _MOST_PER_CALL):
            some = text[first : first + _MOST_PER_CALL]
            some *= np.arange(_OPERAND_BYTES, dtype=np.uint8) < _text_lengths(some)[:, None]
        code, kind = np.frombuffer(b"".join(codes) + bytes(4), np.uint8), self._kinds(opcode)
        if self._is_x86:
            self._mark_x86_memory_use(kind, opcode, operands)
            distance = _x86_transfers(kind, code, at, text[:, 0])
        else:
            distance = _arm64_transfers(kind, _words(code, at[:-1]))
        target = np.where(np.isin(kind, (Kind.CALL, Kind.JUMP, Kind.BRANCH)), address + distance, -1)
        operands[target >= 0] = b"#"
        numbers: dict[bytes, int] = {}
        number = np.array([numbers.setdefault(each, len(numbers)) for each in operands.tolist()], np.int32)
        narrow = (size.astype(np.int8), kind.astype(np.int8), target, opcode.astype(np.int16))
        return Instructions(address, *narrow, number, np.array(list(numbers), operands.dtype)), counts

    def _rows(self, code: bytes, address: int) -> Iterator[bytes]:
        """Rows of _ROW that cover every byte."""
        done, found = 0, ctypes.POINTER(self._record)()
        while done < len(code):
            part = code[done : done + 15 * _MOST_PER_CALL]
            count = self._library.cs_disasm(
                self._engine.csh, part, len(part), address + done, _MOST_PER_CALL, ctypes.byref(found)
            )
            if count:
                records = ctypes.c_char * (count * self._layout.itemsize)
                memory = records.from_address(ctypes.addressof(found[0]))
                rows = np.frombuffer(memory, self._layout).astype(_ROW)
                self._library.cs_free(found, count)
            else:
                size_bytes = min(_x86_vector_length(part) if self._is_x86 else 4, len(part))
                rows = np.array([(_UNNAMED, size_bytes, b"")], _ROW)
            done += int(rows["size"].sum())
            yield rows.tobytes()

    def _kinds(self, opcode: Integers) -> Integers:
        table = np.zeros(opcode.max(initial=0) + 1, np.int64)
        patterns = _KINDS[self._elf.architecture].items()
        for each in np.flatnonzero(np.bincount(opcode)).tolist():
            name = self.mnemonic(each)
            table[each] = next((kind for kind, names in patterns if re.fullmatch(names, name)), Kind.PLAIN)
        return table[opcode]

    def _mark_x86_memory_use(self, kind: Integers, opcode: Integers, operands: np.ndarray) -> None:
        names = np.array([self.mnemonic(each) for each in range(opcode.max(initial=0) + 1)])
        is_plain, bracket = kind == Kind.PLAIN, np.char.find(operands, b"[")
        is_move = (np.char.find(names, "mov") >= 0)[opcode]
        is_written = is_move & (bracket >= 0)
        is_written[is_written] = bracket[is_written] < np.char.find(operands[is_written], b",")
        kind[is_plain & ((bracket >= 0) & (names != "lea")[opcode] | (names == "pop")[opcode])] = Kind.LOAD
        kind[is_plain & (is_written | (names == "push")[opcode])] = Kind.STORE


def _text_lengths(text: np.ndarray) -> np.ndarray:
    first_nul = (text == 0).argmax(axis=1).astype(np.uint8)
    return np.where(text[np.arange(len(text)), first_nul] == 0, first_nul, np.uint8(_OPERAND_BYTES))


def _words(code: np.ndarray, at: Integers) -> Integers:
    return np.asarray(code[at[:, None] + np.arange(4)].view("<i4").ravel(), np.int64)


def _x86_transfers(kind: Integers, code: np.ndarray, at: Integers, first_letter: np.ndarray) -> Integers:
    """Tells indirect calls and jumps from direct ones, and gives how far the latter go."""
    is_number = (first_letter >= ord("0")) & (first_letter <= ord("9"))
    kind[(kind == Kind.CALL) & ~is_number] = Kind.INDIRECT_CALL
    kind[(kind == Kind.JUMP) & ~is_number] = Kind.INDIRECT_JUMP
    distance, rows = np.diff(at), np.flatnonzero(kind >= Kind.CALL)
    ends = at[rows + 1]
    distance[rows] += np.where(distance[rows] < 5, code[ends - 1].view(np.int8), _words(code, ends - 4))
    return distance


def _arm64_transfers(kind: Integers, word: Integers) -> Integers:
    def signed_field(low: int, bits: int) -> Integers:
        field, sign_bit = (word >> low) & ((1 << bits) - 1), 1 << (bits - 1)
        return (field ^ sign_bit) - sign_bit

    kind[word & 0xFF000000 == 0x54000000] = Kind.BRANCH
    kind[word & 0xFFFFFFFF == _ARM64_NOP] = Kind.PADDING
    conditional = np.where(word & 0x7E000000 == 0x36000000, signed_field(5, 14), signed_field(5, 19))
    return 4 * np.where(kind == Kind.BRANCH, conditional, signed_field(0, 26))


def _x86_vector_length(code: bytes) -> int:
    """Of a VEX or EVEX instruction, of which capstone lacks many. Anything else is skipped by a byte."""
    found = _X86_VECTOR.match(code)
    if not found:
        return 1
    prefix, opcode, mode, base = found[1], found[2][0], found[3][0] >> 6, found[3][0] & 7
    has_index = mode < 3 and base == 4
    base = int.from_bytes(found[4]) & 7 if has_index else base
    displacement = (4 if base == 5 else 0, 1, 4, 0)[mode]
    table = 1 if len(prefix) == 2 else prefix[1] & 7
    has_immediate = table == 3 or (table == 1 and opcode in b"\x70\x71\x72\x73\xc2\xc4\xc5\xc6")
    return found.end(3) + has_index + displacement + has_immediate

"""Where a function's indirect jumps can go: the cases of a `switch`, and the labels of a computed `goto`."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from runshape.base.arrays import Flags, Integers
from runshape.binary.elf import ElfFile
from runshape.binary.linking import Linking
from runshape.binary.machine_code import Instructions, Kind

MAX_ENTRIES = 1 << 16
_LOOK_BACK = 16
_NUMBER = r"(0x[0-9a-f]+|\d+)"
_TEARDOWN = re.compile(r"pop |leave|add r?sp, |ldp x(19|2\d), |ldr x(19|2\d|30), \[sp|autiasp")


@dataclass(frozen=True)
class Jump:
    targets: Integers
    """Places among the function's instructions."""
    is_tail_call: bool


@dataclass(frozen=True)
class _Table:
    """Entries of `dtype`, shifted left and added to `base`; or pointers, if there is no base."""

    address: int
    base: int | None = None
    dtype: str = "<i4"
    shift: int = 0


class JumpTables:
    """Matches the sequences that GCC and clang emit.

    A table ends at its bounds check, at the next address that the function uses, or at the first entry that
    is no instruction of the function. A jump of no known form may go to the labels of any table of pointers.
    """

    def __init__(
        self, elf: ElfFile, linking: Linking, mnemonic: Callable[[int], str], code: Instructions
    ) -> None:
        self._elf, self._linking, self._mnemonic, self._code = elf, linking, mnemonic, code
        self._is_x86 = elf.architecture == "x86_64"
        self._constants = self._x86_constants() if self._is_x86 else self._arm64_constants()
        """The row, register and value of each instruction that makes an address."""
        self._addresses = np.array(sorted({value for _, _, value in self._constants} | {1 << 62}))
        self._read: dict[tuple[_Table, int], Integers] = {}

    def resolve(self, row: int) -> Jump:
        first = row
        while first > max(0, row - _LOOK_BACK) and self._code.kind[first - 1] < Kind.JUMP:
            first -= 1
        lines = [self._text(each) for each in range(first, row + 1)]
        text = "\n".join(lines)
        for table in self._x86_tables(row, text) if self._is_x86 else self._arm64_tables(row, text):
            if len(targets := self._targets(table, self._bound(text))):
                return Jump(targets, False)
        branches = np.flatnonzero(self._code.kind[first:row] >= Kind.CALL)
        if any(map(_TEARDOWN.match, lines[branches.max(initial=0) :])) or "rip" in lines[-1]:
            return Jump(np.empty(0, np.int64), True)
        found = [self._targets(_Table(address), MAX_ENTRIES) for address in self._addresses[:-1].tolist()]
        return Jump(np.unique(np.concatenate([np.empty(0, np.int64), *found])), False)

    def _text(self, row: int) -> str:
        return f"{self._mnemonic(int(self._code.opcode[row]))} {self._code.operands[row].decode()}"

    def _targets(self, table: _Table, most: int) -> Integers:
        if (table, most) not in self._read:
            after = np.searchsorted(self._addresses[:-1], table.address, "right")
            room = int(self._addresses[after]) - table.address
            rows = self._code.index.find(self._entries(table, min(most, 64), room))
            if rows.min(initial=1) > 0:  # Most data is no table, and is not read far.
                rows = self._code.index.find(self._entries(table, most, room))
            # A pointer to the entry is a function pointer. An unreachable case may point at the end.
            is_valid = rows > 0 if table.base is None else rows >= 0
            if most == MAX_ENTRIES or not is_valid[:1].all():
                is_end = self._is_end(table, len(rows), room)
                is_valid &= np.logical_and.accumulate(is_valid | is_end)
            self._read[table, most] = np.unique(rows[is_valid])
        return self._read[table, most]

    def _is_end(self, table: _Table, count: int, room_bytes: int) -> Flags:
        return np.isin(self._entries(table, count, room_bytes), self._code.address + self._code.size_bytes)

    def _entries(self, table: _Table, most: int, room_bytes: int) -> Integers:
        if table.base is None:
            return self._linking.pointers(table.address, min(most, room_bytes // 8))
        width = np.dtype(table.dtype).itemsize
        data = self._elf.read(table.address, min(most * width, room_bytes))
        stored = np.frombuffer(data, table.dtype, len(data) // width).astype(np.int64)
        return table.base + (stored << table.shift)

    def _bound(self, text: str) -> int:
        """From a comparison with a constant, if the last branch before the jump depends on it."""
        above = r"ja " if self._is_x86 else r"b #"
        found = re.search(
            rf"^cmp [^\n]*, #?{_NUMBER}\n(?:(?:mov|lea|adr|st|ld).*\n)*{above}.*(?:\n(?!j|b #).*|\njmp.*)*\Z",
            text,
            re.M,
        )
        return min(int(found[1], 0) + 1, MAX_ENTRIES) if found else MAX_ENTRIES

    def _values(self, register: str, row: int) -> list[int]:
        """What the register may hold, the nearest assignment before the row first."""
        rows = [(at > row, abs(at - row), value) for at, name, value in self._constants if name == register]
        return list(dict.fromkeys(value for _, _, value in sorted(rows)))

    def _x86_constants(self) -> list[tuple[int, str, int]]:
        code, found = self._code, []
        pattern = re.compile(rf"(?:(\w+), )?(?:\[rip ([+-]) {_NUMBER}\]|.*\*8 \+ (0x[0-9a-f]{{5,}})\])")
        is_relative = np.char.find(code.operands, b", [rip") >= 0
        is_indexed = np.char.find(code.operands, b"*8 + 0x") >= 0
        for row in np.flatnonzero(is_relative | is_indexed).tolist():
            if (match := pattern.match(code.operands[row].decode())) and match[2]:
                end = int(code.address[row] + code.size_bytes[row])
                found.append((row, match[1], end + int(match[2] + match[3], 0)))
            elif match:
                found.append((row, "", int(match[4], 0)))
        return found

    def _x86_tables(self, row: int, text: str) -> list[_Table]:
        if found := re.search(r"^add (\w+), (\w+)\n(?:(?!j|call).*\n)*jmp \1\Z", text, re.M):
            nearest = [value for register in (found[2], found[1]) for value in self._values(register, row)]
            # The table's address may have been copied, or kept on the stack.
            return [_Table(value, value) for value in (*nearest, *self._addresses[:-1].tolist())]
        entry = rf"qword ptr \[(?:(\w+) \+ )?\w+\*8(?: \+ {_NUMBER})?\]"
        direct = re.search(rf"^jmp (){entry}\Z", text, re.M)
        if found := direct or re.search(rf"^mov (\w+), {entry}\n(?:(?!j|call).*\n)*jmp \1\Z", text, re.M):
            bases = self._values(found[2], row) if found[2] else [0]
            return [_Table(base + int(found[3] or "0", 0)) for base in bases]
        return []

    def _arm64_constants(self) -> list[tuple[int, str, int]]:
        found: list[tuple[int, str, int]] = []
        pages: dict[str, int] = {}
        for row in np.flatnonzero(np.char.find(self._code.operands, b"#") >= 0).tolist():
            text = self._text(row)
            if match := re.fullmatch(rf"(adrp?) (\w+), #{_NUMBER}", text):
                pages[match[2]] = int(match[3], 0)
                if match[1] == "adr":
                    found.append((row, match[2], pages.pop(match[2])))
            elif (match := re.fullmatch(rf"add (x\w+), (\w+), #{_NUMBER}", text)) and match[2] in pages:
                found.append((row, match[1], pages[match[2]] + int(match[3], 0)))
                if match[1] == match[2]:
                    del pages[match[2]]
        return found

    def _arm64_tables(self, row: int, text: str) -> list[_Table]:
        found = re.search(
            r"^ldr(b|h|sw|) [wx](\d+), \[(x\d+), [wx].*\n((?:.*\n)*?)"
            r"add (x\d+), (x\d+), [wx]\2(?:, (lsl|sxt[bhw])(?: #(\d))?)?\n(?:.*\n)*br \5\Z",
            text,
            re.M,
        )
        if not found:
            pointer = re.search(r"^ldr (x\d+), \[(x\d+), [wx].* #3\]\n(?:.*\n)*br \1\Z", text, re.M)
            return [_Table(value) for value in self._values(pointer[2], row)] if pointer else []
        width = {"b": 1, "h": 2}.get(found[1], 4)
        is_signed = width == 4 or (found[7] or "").startswith("sxt")
        load = row - text.count("\n", found.start())
        return [
            _Table(address, base, f"<{'i' if is_signed else 'u'}{width}", int(found[8] or 0))
            for address in self._values(found[3], load)
            for base in self._values(found[6], row)[:1]
        ]

"""What the dynamic linker would fill in: pointers in data, and the functions behind stubs."""

import re
import struct
from functools import cached_property

import numpy as np

from runshape.base.arrays import Integers
from runshape.binary.elf import ElfFile, string_at
from runshape.binary.machine_code import AddressIndex
from runshape.binary.symbols import SYMBOL

_RELOCATION = np.dtype([("address", "<i8"), ("kind", "<u4"), ("symbol", "<u4"), ("addend", "<i8")])
_X86_STUB = re.compile(rb"(?:\xf3\x0f\x1e\xfa)?\xf2?\xff\x25(....)", re.DOTALL)
_ARM64_BTI = bytes.fromhex("5f2403d5")


class Linking:
    def __init__(self, elf: ElfFile) -> None:
        self._elf = elf
        with elf.reading():
            self._relocations = np.frombuffer(
                b"".join(elf.section(name) for name in (".rela.dyn", ".rela.plt")), _RELOCATION
            )
        self._index = AddressIndex(self._relocations["address"])
        self._addends = np.append(self._relocations["addend"], 0)

    def pointers(self, address: int, most: int) -> Integers:
        """lld leaves zeros where a pointer will be, and puts its value in the relocation alone."""
        data = self._elf.read(address, 8 * most)
        stored = np.frombuffer(data, np.int64, len(data) // 8)
        rows = self._index.find(address + 8 * np.arange(len(stored)))
        return np.where(rows >= 0, self._addends[rows], stored)

    @property
    def relocated_addresses(self) -> Integers:
        """Those of the binary's own that its data points at."""
        return np.asarray(self._relocations["addend"][self._relocations["symbol"] == 0])

    def slot_name(self, address: int) -> str | None:
        """The symbol whose address goes into this slot of the global offset table."""
        return self._slot_names.get(address)

    def stub_name(self, address: int) -> str | None:
        """The function that the procedure linkage table's stub at this address jumps to."""
        code = self._elf.read(address, 16)
        if self._elf.architecture == "x86_64":
            found = _X86_STUB.match(code)
            return found and self.slot_name(address + found.end() + struct.unpack("<i", found[1])[0])
        if len(code) < 16:
            return None
        skipped = 4 if code.startswith(_ARM64_BTI) else 0
        adrp, load = struct.unpack_from("<II", code, skipped)
        if adrp & 0x9F00001F != 0x90000010 or load & 0xFFC003FF != 0xF9400211:
            return None
        pages = (adrp >> 3 & 0x1FFFFC | adrp >> 29 & 3) - (adrp >> 2 & 0x200000)
        page = ((address + skipped) >> 12) + pages
        return self.slot_name((page << 12) + 8 * (load >> 10 & 0xFFF))

    @cached_property
    def _slot_names(self) -> dict[int, str]:
        named = self._relocations[self._relocations["symbol"] > 0]
        strings = bytes(self._elf.section(".dynstr"))
        with self._elf.reading():
            starts = np.frombuffer(self._elf.section(".dynsym"), SYMBOL)["name"][named["symbol"]]
        return {
            slot: string_at(strings, start)
            for slot, start in zip(named["address"].tolist(), starts.tolist(), strict=True)
        }

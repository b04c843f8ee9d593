"""A binary with its debug information, wherever that is kept."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from runshape.base.arguments import StrPath
from runshape.base.arrays import Flags, Integers
from runshape.base.errors import RunshapeError
from runshape.binary.disassembly import Disassembler
from runshape.binary.elf import ElfFile
from runshape.binary.linking import Linking
from runshape.binary.machine_code import Instructions
from runshape.binary.symbols import Symbols

SYSTEM_DEBUG_FOLDER = Path("/usr/lib/debug")


class Program:
    def __init__(self, elf: ElfFile, debug_file: StrPath | None = None) -> None:
        if ".text" in elf.sections and not elf.has(".text"):
            raise RunshapeError(
                f"{elf.path} holds debug information but no code. "
                "Give the program with --binary, and this file with --debug-file."
            )
        self.elf = elf
        self.debug = _given_debug_file(elf, debug_file) if debug_file else _find_debug_file(elf)
        """The binary itself, unless a separate file has its debug information."""
        self.symbols = Symbols(elf, self.debug)
        self._callee_names: dict[int, str | None] = {}

    @cached_property
    def linking(self) -> Linking:
        return Linking(self.elf)

    @cached_property
    def disassembler(self) -> Disassembler:
        return Disassembler(self.elf)

    def functions_at(self, addresses: Integers) -> Integers:
        """The functions that hold any of these addresses, sorted."""
        pieces = self.symbols.piece_at(addresses)
        functions = np.unique(self.symbols.owner[pieces[pieces >= 0]])
        return functions[self.symbols.end[functions] > self.symbols.start[functions]]

    def decode(self, functions: Integers) -> tuple[Instructions, Integers, Flags]:
        """Their instructions, cold parts last; each one's place in `functions`; and which start a piece."""
        symbols = self.symbols
        pieces = np.flatnonzero(np.isin(symbols.owner, functions) & (symbols.end > symbols.start))
        pieces = pieces[np.lexsort((symbols.owner[pieces] != pieces, symbols.owner[pieces]))]
        code, offsets = self.disassembler.decode(symbols.start[pieces].tolist(), symbols.end[pieces].tolist())
        if np.any(np.diff(offsets) == 0):
            raise RunshapeError(f"{self.elf.path} is cut short or damaged. Copy or build it again.")
        is_piece_start = np.zeros(len(code), bool)
        is_piece_start[offsets[:-1]] = True
        function = np.repeat(np.searchsorted(functions, symbols.owner[pieces]), np.diff(offsets))
        return code, function, is_piece_start

    def callee_name(self, address: int) -> str | None:
        """Of the function that starts here, or that the stub here leads to."""
        if address not in self._callee_names:
            piece = int(self.symbols.start.searchsorted(address))
            is_entry = piece < len(self.symbols.start) and self.symbols.start[piece] == address
            self._callee_names[address] = (
                self.symbols.name(piece) if is_entry else self.linking.stub_name(address)
            )
        return self._callee_names[address]


def _given_debug_file(elf: ElfFile, path: StrPath) -> ElfFile:
    debug = ElfFile(path)
    if debug.build_id != elf.build_id:
        raise RunshapeError(
            f"{path} has the build id {debug.build_id or 'none'}, and {elf.path} has "
            f"{elf.build_id or 'none'}. Give the debug file of this very build."
        )
    return debug


def _find_debug_file(elf: ElfFile) -> ElfFile:
    if elf.has(".debug_info"):
        return elf
    link = bytes(elf.section(".gnu_debuglink"))
    for path in _debug_places(elf, link.partition(b"\0")[0].decode(errors="surrogateescape")):
        with suppress(RunshapeError):
            debug = ElfFile(path)
            is_ours = debug.build_id == elf.build_id and (
                elf.build_id or zlib.crc32(debug.data).to_bytes(4, "little") == link[-4:]
            )
            if is_ours and (debug.has(".debug_info") or debug.has(".symtab")) and not path.samefile(elf.path):
                return debug
    return elf


def _debug_places(elf: ElfFile, linked_name: str) -> Iterator[Path]:
    """Where GDB looks."""
    folder = elf.path.resolve().parent
    if elf.build_id:
        yield by_build_id(elf.build_id)
    for name in filter(None, (linked_name, f"{elf.path.name}.debug")):
        for place in (folder, folder / ".debug", SYSTEM_DEBUG_FOLDER / folder.relative_to("/")):
            yield place / name


def by_build_id(build_id: str) -> Path:
    return SYSTEM_DEBUG_FOLDER / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug"

"""Which function of which source file each instruction came from, as its compiler would name it."""

import os
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from runshape.base.arrays import Flags, Integers
from runshape.binary.debug_info.cxx_entries import describes_types
from runshape.binary.debug_info.first_lines import first_lines, with_rust_functions
from runshape.binary.debug_info.libdw import At, Die, Entry
from runshape.binary.debug_info.located import Located, lines_of, located, roots, strings
from runshape.binary.debug_info.mangling import mangled
from runshape.binary.machine_code import MachineCode, SourceLines
from runshape.binary.program import Program

_GCC = re.compile(r"GNU (?!AS )(\S+) (\d+)\.")
_OTHERS = {"rustc": "rustc", "Go cmd/compile": "Go", "clang": "clang", "flang": "clang", "LLVM": "clang"}
_C_LANGUAGES = (0x01, 0x02, 0x0C, 0x1D, 0x2C, 0x3E)


class Compiler(NamedTuple):
    name: str = ""
    """GCC, clang, rustc or Go; empty for an assembler or any other."""
    version: int = 0
    """GCC's major one."""
    language: str = ""
    """As GCC calls it: C17, C++20, or GIMPLE for link-time optimisation."""

    def __str__(self) -> str:
        return f"{self.name} {self.version}" if self.version else self.name


class Declaration(NamedTuple):
    name: str
    symbol: str
    """Empty if it is not known."""
    file: str
    line: int
    """0 if it is not known."""
    compiler: Compiler
    is_guess: bool = False
    """Whether `symbol` was worked out from the function's name and parameters."""
    lacks_parameters: bool = False
    """Whether that could not be tried, since the build had -g1."""


@dataclass(frozen=True)
class Origins:
    lines: SourceLines
    declarations: tuple[Declaration, ...]
    """Of each scope."""
    scope_is_part: Flags
    """Whether it is no call, but the rest of the function around it, which GCC split off and put back."""
    scope_entry_address: Integers
    """Of an inlined call, or 0."""
    row_address: Integers
    """Of each instruction, from where on the line table gives the same line and column."""
    compilers: tuple[Compiler, ...]
    """Of each function."""
    missing_files: tuple[str, ...]


def compiler_of(producer: str) -> Compiler:
    if found := _GCC.match(producer):
        return Compiler("GCC", int(found[2]), found[1])
    return Compiler(next((name for sign, name in _OTHERS.items() if sign in producer), ""))


def origins_of(program: Program, code: MachineCode) -> Origins:
    entries = code.instruction_offsets[code.graphs.entries]
    with located(program.debug, code.instructions.address, program.elf) as found:
        by_unit = [*(compiler_of(each) for each in _texts(found.units["producer"])), Compiler()]
        compilers = tuple(by_unit[unit] for unit in found.places["unit"][entries].tolist())
        found = with_rust_functions(found, code, np.array([each.name == "rustc" for each in compilers]))
        lines = lines_of(found)
        declarations = _declarations(found, by_unit, _own_symbols(program, code, lines))
        for scope, line in first_lines(found, code, [each.name for each in compilers]).items():
            if not declarations[scope].line:
                declarations[scope] = declarations[scope]._replace(line=line)
    return Origins(
        lines=replace(lines, scope_line=np.array([each.line for each in declarations], np.int64)),
        declarations=tuple(declarations),
        scope_is_part=found.scopes["is_part"] > 0,
        scope_entry_address=found.scopes["entry_address"],
        row_address=found.places["row_address"],
        compilers=compilers,
        missing_files=found.missing_files,
    )


def _texts(pointers: Integers) -> list[str]:
    return [each.decode(errors="replace") for each in strings(pointers)]


def _own_symbols(program: Program, code: MachineCode, lines: SourceLines) -> dict[int, str]:
    """Of the scopes that are whole functions. Code that has several symbols takes the one like its name."""
    entries = code.instruction_offsets[code.graphs.entries]
    symbols = {}
    for function, scope in enumerate(roots(lines.scope_parent)[lines.scope[entries]].tolist()):
        if scope >= 0:
            name, address = lines.scope_name[scope], int(code.instructions.address[entries[function]])
            alike = (each for each in program.symbols.names_at(address) if _is_symbol_of(name, each))
            symbols[scope] = next(alike, code.names[function])
    return symbols


def _is_symbol_of(name: str, symbol: str) -> bool:
    return name == symbol.partition(".")[0] or (symbol.startswith("_Z") and f"{len(name)}{name}" in symbol)


def _declarations(found: Located, by_unit: list[Compiler], own_symbols: dict[int, str]) -> list[Declaration]:
    scopes, declarations = found.scopes, []
    keys, children = scopes["declaration"][:, 0].tolist(), dict[int, list[Entry]]()
    symbols = {keys[scope]: symbol for scope, symbol in own_symbols.items() if keys[scope]}
    known: dict[tuple[int, str], Declaration] = {}
    texts = (_texts(scopes[field]) for field in ("name", "linkage_name", "file"))
    columns = zip(keys, scopes["unit"].tolist(), scopes["line"].tolist(), *texts, strict=True)
    for scope, (key, unit, line, name, linkage_name, file) in enumerate(columns):
        is_gccs = by_unit[unit].name == "GCC"
        symbol = linkage_name or own_symbols.get(scope) or (symbols.get(key, "") if is_gccs else "")
        if not key or (key, symbol) not in known:
            declaration = Declaration(
                name, symbol, os.path.normpath(file) if file else "", line, by_unit[unit]
            )
            if is_gccs and not (symbol and line):
                entry = Entry(Die(*scopes["declaration"][scope].tolist()), children)
                declaration = _completed(declaration, entry)
            known[key, symbol] = declaration
        declarations.append(known[key, symbol])
    return declarations


def _completed(declaration: Declaration, entry: Entry) -> Declaration:
    """GCC gives no symbol to what is private to a file, and no line to a lambda, though its class has one."""
    if not declaration.line and entry.has(At.ARTIFICIAL) and (around := entry.ancestors()):
        is_lambda = not around[-1].text(At.NAME)
        declaration = declaration._replace(line=around[-1].number(At.LINE) or 0 if is_lambda else 0)
    if declaration.symbol:
        return declaration
    # After link-time optimisation only the declaration's unit has a language, and after dwz only the code's.
    language = entry.unit().number(At.LANGUAGE)
    is_c = language in _C_LANGUAGES if language else "++" not in declaration.compiler.language
    if is_c or (entry.has(At.EXTERNAL) and not entry.ancestors()):
        return declaration._replace(symbol=declaration.name)
    if not describes_types(entry.unit()):
        return declaration._replace(lacks_parameters=True)
    symbol = mangled(entry, declaration.compiler.version)
    return declaration._replace(symbol=symbol, is_guess=bool(symbol))

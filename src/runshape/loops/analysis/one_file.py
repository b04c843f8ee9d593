"""The loops of one file: compiling it, analysing it, and asking clang about the results."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache

from runshape.base.errors import RunshapeError
from runshape.inputs import Kind, open_input
from runshape.io.compression import read_bytes
from runshape.io.text import read_text
from runshape.loops.analysis.linking import Interface, interface_of
from runshape.loops.analysis.one_module import describe_module, describe_some
from runshape.loops.analysis.optimizer_results import with_optimized_features, with_remarks
from runshape.loops.clang.checks import openmp_errors, optimized_ir, vectorizer_records
from runshape.loops.clang.compilation import Compilation
from runshape.loops.clang.driver import Clang, compile_to_ir, system_folders
from runshape.loops.clang.remarks import read_remarks
from runshape.loops.context import Context
from runshape.loops.ir.passes import Library, is_bitcode
from runshape.loops.ir.tokens import unquoted
from runshape.loops.ir.views import Views
from runshape.loops.parallel.pragma_check import texts_with_pragmas, without_refused_pragmas
from runshape.loops.result.loops import Loop, LoopId
from runshape.loops.source_text import read_source_lines

MAX_IR_BYTES = 512 << 20
_USUAL_SYSTEM_FOLDERS = ("/usr/include/", "/usr/lib/", "/usr/local/include/")


@dataclass(frozen=True)
class FileJob:
    compilation: Compilation
    is_ir: bool
    clang: Clang | None
    """IR can be analysed without one."""
    system_headers: bool
    optimize: bool
    has_siblings: bool = False
    """Whether other sources are analysed too, which it may call or be called from."""


@dataclass(frozen=True)
class LinkJob:
    own: FileJob
    others: tuple[tuple[Compilation, frozenset[str]], ...]
    """Each with the functions to take from it."""
    loops: frozenset[LoopId]


@dataclass
class FileResult:
    rows: list[Loop] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    dropped_flags: tuple[str, ...] = ()
    interface: Interface = field(default_factory=Interface)


def analyse_file(job: FileJob) -> FileResult:
    clang, compilation, result = job.clang, job.compilation, FileResult()
    folders: tuple[str, ...] = _USUAL_SYSTEM_FOLDERS
    ir: bytes | str
    if job.is_ir or clang is None:
        # On some broken modules LLVM prints pages and aborts. That ends only this process, and is reported.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        ir = _read_ir(compilation.source)
    else:
        compiled = compile_to_ir(clang, compilation)
        ir, compilation, result.dropped_flags = compiled.bitcode, compiled.compilation, compiled.dropped_flags
        folders = _system_folders(clang, compilation)
    data = ir if isinstance(ir, bytes) else ir.encode()
    source_lines = cache(read_source_lines)
    with ThreadPoolExecutor(1) as background:
        context = Context(Views(ir), source_lines, folders)
        if not context.has_loops(with_system=job.system_headers):
            result.interface = interface_of(context, []) if job.has_siblings else Interface()
            return result
        records = background.submit(vectorizer_records, clang, data, compilation) if clang else None
        rows = describe_module(context, system_headers=job.system_headers)
        result.interface = interface_of(context, rows) if job.has_siblings else Interface()
        del context
        if any(row.line == 0 for row in rows):
            result.warnings.append(
                f"{compilation.source} has loops without debug information. Compile it with -g."
            )
        if clang and not job.is_ir and (texts := texts_with_pragmas(rows, source_lines)):
            rows = without_refused_pragmas(rows, openmp_errors(clang, compilation, texts))
        try:
            if records:
                rows = with_remarks(rows, read_remarks(records.result()))
        except RunshapeError as error:
            result.warnings.append(f"It is not known what LLVM vectorises in {compilation.source}: {error}.")
    if job.optimize and clang:
        optimized = Views(optimized_ir(clang, data, compilation))
        rows = with_optimized_features(rows, Context(optimized, source_lines, folders))
    result.rows = rows
    return result


def analyse_linked(job: LinkJob) -> list[Loop]:
    """Some of a source file's loops again, with what they call in other files."""
    clang = job.own.clang
    assert clang
    compiled, source_lines = compile_to_ir(clang, job.own.compilation), cache(read_source_lines)
    libraries = [
        Library(compile_to_ir(clang, other).bitcode, frozenset(map(unquoted, symbols)))
        for other, symbols in job.others
    ]
    folders = _system_folders(clang, compiled.compilation)
    rows = describe_some(Context(Views(compiled.bitcode, libraries), source_lines, folders), job.loops)
    if texts := texts_with_pragmas(rows, source_lines):
        return without_refused_pragmas(rows, openmp_errors(clang, compiled.compilation, texts))
    return rows


def _system_folders(clang: Clang, compilation: Compilation) -> tuple[str, ...]:
    return tuple(
        each for each in system_folders(clang, compilation) if not compilation.source.startswith(each)
    )


def _read_ir(path: str) -> bytes | str:
    given = open_input(path, Kind.IR)
    if is_bitcode(given.head):
        return read_bytes(given, MAX_IR_BYTES)
    return read_text(given, MAX_IR_BYTES).replace("\r\n", "\n")

"""What the analysis of a file asks of its compiler, which is flang for Fortran and clang for the rest."""

from collections.abc import Sequence

from runshape.base.errors import RunshapeError
from runshape.loops.clang import checks, driver
from runshape.loops.clang.compilation import Compilation
from runshape.loops.clang.driver import Clang, Compiled
from runshape.loops.fortran import checks as fortran_checks
from runshape.loops.fortran.commons import are_divided_alike
from runshape.loops.fortran.flang import unknown_flags
from runshape.loops.fortran.normal_form import ir_to_analyse
from runshape.loops.fortran.sources import is_fortran
from runshape.loops.parallel.pragma_check import fullest_pragma, texts_with_pragmas, without_refused_pragmas
from runshape.loops.result.loops import Loop
from runshape.loops.source_text import SourceLines


def compile_to_ir(clang: Clang, compilation: Compilation) -> Compiled:
    if is_fortran(compilation.source):
        return Compiled(ir_to_analyse(compilation), compilation, unknown_flags(compilation))
    return driver.compile_to_ir(clang, compilation)


def check_linkable(sources: Sequence[Compilation], modules: Sequence[bytes]) -> None:
    """Whether the sources' modules, as `compile_to_ir` gave them, can be analysed as one."""
    languages = {is_fortran(each.source) for each in sources}
    if len(languages) > 1 or (True in languages and not are_divided_alike(modules)):
        raise RunshapeError("The files differ in their language, or in how they divide a COMMON block.")


def system_folders(clang: Clang, compilation: Compilation) -> tuple[str, ...]:
    return () if is_fortran(compilation.source) else driver.system_folders(clang, compilation)


def vectorizer_records(clang: Clang, ir: bytes, compilation: Compilation) -> bytes:
    if is_fortran(compilation.source):
        return fortran_checks.vectorizer_records(compilation, checks.MAX_OPTIMIZER_SECONDS)
    return checks.vectorizer_records(clang, ir, compilation)


def optimized_ir(clang: Clang, ir: bytes, compilation: Compilation) -> bytes:
    """Empty for Fortran, since flang leaves no mark by which to find a source loop in it."""
    return b"" if is_fortran(compilation.source) else checks.optimized_ir(clang, ir, compilation)


def with_checked_pragmas(
    rows: Sequence[Loop], clang: Clang, compilation: Compilation, source_lines: SourceLines
) -> list[Loop]:
    """Those that the compiler refuses are withdrawn."""
    if is_fortran(compilation.source):
        own = (row for row in rows if row.parallel._pragma and row.file == compilation.source)
        errors = fortran_checks.directive_errors(compilation, {row.line: fullest_pragma(row) for row in own})
        return without_refused_pragmas(rows, errors, "flang")
    texts = texts_with_pragmas(rows, source_lines)
    return without_refused_pragmas(rows, checks.openmp_errors(clang, compilation, texts) if texts else [])

"""Standing in for the compiler, so that the program that is built writes a trace of its loops."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.base.extras import require_extra
from runshape.base.native import find_native
from runshape.inputs import Kind
from runshape.io.files import write_together
from runshape.loops.clang.command_line import Argument, CompilerCommand
from runshape.loops.clang.compilation import Compilation, CompileError
from runshape.loops.clang.driver import Clang, compile_to_ir, find_clang, refused_flags
from runshape.loops.fortran.flang import find_flang
from runshape.loops.tracing.descriptors import CodeWriter
from runshape.outputs import check_outputs

# Traced objects are plain machine code, whatever the build asks for.
_NOT_FOR_LINKING = ("-flto", "-fsanitize", "-fprofile", "--coverage", "-fwhole-program", "-M")


def compile_traced(arguments: Sequence[str], *, cxx: bool = False, clang: str | None = None) -> None:
    """Do what `clang` or `clang++` would with these arguments, but with the loops of C and C++ traced.

    A failure raises `RunshapeError` with the compiler's message.
    """
    command = CompilerCommand(arguments)
    if command.makes_code:
        check_outputs([command.output], [each.words[0] for each in command.inputs], makes=Kind.PROGRAM)
        require_extra("loops", "llvmlite")
    compiler = find_clang(clang)
    mode = ["--driver-mode=g++"] if cxx else []
    if not command.makes_code:
        status = subprocess.run([compiler.path, *mode, *arguments]).returncode
        if status:
            raise CompileError(f"clang ended with status {status}.")
    elif not command.has("-c"):
        with tempfile.TemporaryDirectory(prefix="runshape-") as folder:
            words = list(mode)
            for number, argument in enumerate(command.arguments):
                if argument.is_source:
                    words.append(f"{folder}/{number}.o")
                    Path(words[-1]).write_bytes(_object(compiler, command, argument, cxx))
                elif not argument.words[0].startswith(_NOT_FOR_LINKING):
                    words += argument.spelled
            _drive(compiler, [*words, *_libraries(command), "-o", command.output or "a.out"])
    elif command.output and len(command.inputs) > 1:
        raise CompileError("-o names one file, and -c would make several. Compile each source by itself.")
    else:
        for argument in command.inputs:
            if argument.is_source:
                write_together([(_target(command, argument), _object(compiler, command, argument, cxx))])
            else:
                _drive(compiler, [*mode, *command.flags, *argument.spelled, "-o", _target(command, argument)])


def traced_fortran_object(compilation: Compilation) -> bytes:
    from runshape.loops.fortran.normal_form import normal_form
    from runshape.loops.tracing.build import traced_object

    ir, threadprivate = normal_form(compilation, is_to_run=True)
    try:
        return traced_object(ir, CodeWriter(), keep_debug_info=False, threadprivate=threadprivate)
    except (RuntimeError, RunshapeError) as error:
        raise RunshapeError(
            f"Cannot trace {compilation.source}: {' '.join(str(error).split())[:300]}"
        ) from error


def link_with_flang(arguments: Sequence[str], *, cxx: bool) -> None:
    """It knows where Fortran's library is. Only the flags that concern linking are passed on."""
    command = CompilerCommand(arguments)
    words = [
        word
        for each in command.arguments
        if each.is_input or each.words[0].startswith(("-l", "-L", "-Wl,", "-static"))
        for word in each.words
    ]
    libraries = [each for each in _libraries(command) if not each.startswith("-Wno-")]
    flang = [find_flang().path, *words, *libraries, *(["-lstdc++"] if cxx else [])]
    done = subprocess.run([*flang, "-o", command.output or "a.out"], input=b"", capture_output=True)
    if done.returncode:
        raise CompileError(done.stderr.decode(errors="replace").strip())


def _target(command: CompilerCommand, source: Argument) -> str:
    return command.output or Path(source.words[0]).stem + ".o"


def _object(compiler: Clang, command: CompilerCommand, source: Argument, cxx: bool) -> bytes:
    from runshape.loops.tracing.build import traced_object

    language = ["-x", source.language] if source.language else []
    with tempfile.NamedTemporaryFile(prefix="runshape-stdin-") as piped:
        path = source.words[0]
        if path == "-":
            path = piped.name
            Path(path).write_bytes(sys.stdin.buffer.read())
        compilation = Compilation(path, (*language, *command.flags), str(Path.cwd()), cxx)
        compiled = compile_to_ir(compiler, compilation, command.dependency_flags(_target(command, source)))
    try:
        return traced_object(compiled.bitcode, CodeWriter(), keep_debug_info=command.wants_debug_info)
    except (RuntimeError, RunshapeError) as error:
        cause = " ".join(str(error).split())[:300]
        raise RunshapeError(f"Cannot trace {path}: {cause}\nCompile this file with clang itself.") from error


def _libraries(command: CompilerCommand) -> list[str]:
    if command.has("-r", "-Wl,-r"):
        return []
    tracer, heap = find_native("librunshape_looptrace.a"), find_native("librunshape_loopheap.a")
    if tracer is None or heap is None:
        raise RunshapeError("Runshape's tracer is not built. Run `pip install .` in its source folder.")
    libraries = [str(tracer), "-pthread", "-Wno-unused-command-line-argument"]
    if command.has("-shared"):
        return [*libraries, "-Wl,-z,nodelete"]
    if command.has("-static", "-static-pie"):
        return libraries
    # A library that is loaded later finds the program's tracer, and shares its stack of loops.
    exports = ["-Wl,-u,runshape_heap", "-Wl,--export-dynamic-symbol=runshape_*"]
    return [*exports, str(heap), *libraries, "-ldl"]


def _drive(compiler: Clang, words: list[str]) -> None:
    """Flags that only GCC knows are left out, and so is OpenMP's library if it is not installed."""
    while True:
        done = compiler.run(words)
        message = done.stderr.decode(errors="replace")
        if done.returncode == 0:
            sys.stdout.write(done.stdout.decode(errors="replace"))
            sys.stderr.write(message)
            return
        refused = refused_flags(message, words)
        if "-lomp" in message:
            refused += [each for each in words if each.startswith("-fopenmp")]
        if not refused:
            raise CompileError(message.strip() or f"clang ended with status {done.returncode}.")
        words = [each for each in words if each not in refused]

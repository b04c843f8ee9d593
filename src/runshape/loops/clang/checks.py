"""Asking clang itself: what its vectoriser says, what its optimiser leaves, and if pragmas compile."""

import os
import re
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.loops.clang.compilation import Compilation
from runshape.loops.clang.driver import Clang

MAX_OPTIMIZER_SECONDS = 900
_ERROR = re.compile(r"^(.+?):(\d+):\d+: (?:fatal )?error: (.*)", re.MULTILINE)


def vectorizer_records(clang: Clang, ir: bytes, compilation: Compilation) -> bytes:
    """As YAML. The code generator is not run."""
    with tempfile.TemporaryDirectory(prefix="runshape-") as folder:
        records = Path(folder, "records.yaml")
        options = [f"-foptimization-record-file={records}", "-foptimization-record-passes=loop-vectorize"]
        _optimize(clang, ir, compilation, [*options, "-fno-slp-vectorize", "-o", os.devnull])
        return records.read_bytes() if records.exists() else b""


def optimized_ir(clang: Clang, ir: bytes, compilation: Compilation) -> bytes:
    """Without unrolling and vectorisation, so that one pass through a body is still one iteration."""
    return _optimize(
        clang, ir, compilation, ["-fno-unroll-loops", "-fno-vectorize", "-fno-slp-vectorize", "-o", "-"]
    )


def openmp_errors(
    clang: Clang, compilation: Compilation, texts: Mapping[str, bytes]
) -> list[tuple[str, int, str]]:
    """The file, line and message of each error, with OpenMP on and `texts` in place of some files."""
    with tempfile.TemporaryDirectory(prefix="runshape-") as folder:
        options = ["-fopenmp", "-fsyntax-only", "-ferror-limit=0", "-fno-caret-diagnostics"]
        if "-D_OPENMP" not in " ".join(compilation.flags):
            options.append("-U_OPENMP")
        for number, (file, text) in enumerate(texts.items()):
            copy = Path(folder, str(number))
            copy.write_bytes(text)
            options += ["-Xclang", "-remap-file", "-Xclang", f"{file};{copy}"]
        done = clang.run([*compilation.flags, *options, compilation.source], compilation.directory)
    errors = _ERROR.findall(os.fsdecode(done.stderr))
    return [
        (os.path.normpath(Path(compilation.directory, file)), int(line), text) for file, line, text in errors
    ]


def _optimize(clang: Clang, ir: bytes, compilation: Compilation, options: list[str]) -> bytes:
    flags = [
        each for each in compilation.flags if each.startswith(("-O", "-f", "-march", "-mcpu", "--target="))
    ]
    form = "-S" if clang.is_too_new and "-" in options else "-c"
    arguments = ["-O2", *flags, "-w", "-Qunused-arguments", "-emit-llvm", form, *options, "-x", "ir", "-"]
    try:
        done = clang.run(arguments, compilation.directory, stdin=ir, seconds=MAX_OPTIMIZER_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise RunshapeError(f"clang's optimiser took more than {MAX_OPTIMIZER_SECONDS} seconds") from error
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise RunshapeError(f"clang's optimiser failed ({cause[:200]})")
    return done.stdout

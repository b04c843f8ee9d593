"""Asking flang itself: what its vectoriser says, and whether directives compile."""

import os
import re
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.loops.clang.compilation import Compilation
from runshape.loops.fortran.flang import run_flang
from runshape.loops.fortran.sources import form_of
from runshape.loops.fortran.statements import directives_in
from runshape.loops.source_text import read_source_lines

_ERROR = re.compile(r"^(.+?):(\d+):\d+: error: (.*)", re.MULTILINE)


def vectorizer_records(compilation: Compilation, seconds: float) -> bytes:
    with tempfile.TemporaryDirectory(prefix="runshape-") as folder:
        records = Path(folder, "records.yaml")
        options = [f"-foptimization-record-file={records}", "-foptimization-record-passes=loop-vectorize"]
        options += [each for each in compilation.flags if each == "-ffast-math"]
        level = next((each for each in reversed(compilation.flags) if each in ("-O3", "-Ofast")), "-O2")
        try:
            done = run_flang(
                compilation,
                [level, "-gline-tables-only", *options, "-S", "-emit-llvm", "-o", os.devnull],
                seconds=seconds,
            )
        except subprocess.TimeoutExpired as error:
            raise RunshapeError(f"flang's optimiser took more than {seconds} seconds") from error
        if done.returncode:
            raise RunshapeError("flang's optimiser failed")
        return records.read_bytes() if records.exists() else b""


def directive_errors(compilation: Compilation, directives: Mapping[int, str]) -> list[tuple[str, int, str]]:
    """The file, line and message of each error, with these directives, by line, for the source's own."""
    if not directives:
        return []
    lines, form = read_source_lines(compilation.source), form_of(compilation.source, compilation.flags)
    own, written = directives_in(lines, form), []
    for number, line in enumerate(lines, 1):
        if number in directives:
            first, *rest = re.findall(r"[^ ]+", directives[number].removeprefix("!$omp parallel "))
            parts = [f"!$omp parallel {first}", *(f"!$omp& {each}" for each in rest)]
            written += [(number, each if form.is_fixed else f"{each} &") for each in parts[:-1]]
            written.append((number, parts[-1]))
        written.append((number, "" if number in own else line))
    text = "".join(f"{line}\n" for _, line in written).encode("latin-1")
    done = run_flang(compilation, ["-fopenmp", "-U_OPENMP", "-fsyntax-only"], text=text)
    return [
        (compilation.source, written[int(line) - 1][0], message)
        for file, line, message in _ERROR.findall(os.fsdecode(done.stderr))
        if Path(file).name == Path(compilation.source).name and int(line) <= len(written)
    ]

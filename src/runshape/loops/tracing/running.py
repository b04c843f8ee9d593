"""Reads the traces that are given, or builds and runs the sources for one."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from runshape.base.arguments import StrPath, path_list
from runshape.base.errors import RunshapeError
from runshape.base.isolation import run_isolated
from runshape.base.wording import command_text
from runshape.loops.clang.command_line import CompilerCommand
from runshape.loops.clang.compilation import Compilation
from runshape.loops.clang.flags import language_of
from runshape.loops.fortran.sources import is_fortran
from runshape.loops.project_files import Inputs, Tools
from runshape.loops.tracing.compiler import compile_traced, link_with_flang, traced_fortran_object
from runshape.loops.tracing.trace import Trace
from runshape.loops.tracing.trace_file import FOLDER_SETTING, read_traces

_NOT_FOR_A_RUN = ("-c", "-S", "-E", "-M")


def get_trace(
    inputs: Inputs,
    tools: Tools,
    *,
    trace: StrPath | Sequence[StrPath],
    run: Sequence[str] | None,
    flags: Sequence[str],
    trial_threads: int | None = None,
) -> Trace | None:
    """A trial has no input, hides its output, and `omp_get_max_threads` tells it `trial_threads`."""
    paths = path_list(trace)
    if isinstance(run, str):
        raise RunshapeError(f"run must be a list of arguments, such as {run.split()!r}.")
    if paths and run is not None:
        raise RunshapeError("Give either a trace or the arguments of a run, not both.")
    if run is not None and (inputs.modules or not inputs.sources):
        raise RunshapeError(
            "Only C, C++ and Fortran sources can be built and run. Name those, and not their IR."
        )
    if run is not None:
        return _build_and_run(inputs.sources, run, flags, tools, trial_threads)
    return read_traces(paths) if paths else None


def _build_and_run(
    sources: Sequence[Compilation],
    arguments: Sequence[str],
    flags: Sequence[str],
    tools: Tools,
    trial_threads: int | None,
) -> Trace:
    clang, processes, progress = tools
    with tempfile.TemporaryDirectory(prefix="runshape-") as folder:
        jobs = [(each, f"{folder}/{number}.o", clang) for number, each in enumerate(sources)]
        for done, (index, outcome) in enumerate(run_isolated(_compile, jobs, processes), 1):
            if isinstance(outcome, RunshapeError):
                raise RunshapeError(f"{sources[index].source} could not be built:\n{outcome}")
            progress("Building with traces", done, len(jobs))
        program, traces = Path(folder, "bin", Path(sources[0].source).stem), Path(folder, "traces")
        program.parent.mkdir()
        is_cxx = any(language_of(each) == "c++" for each in sources)
        openmp = ["-fopenmp"] if any("-fopenmp" in each.flags for each in sources) else []
        libraries = [
            word for each in CompilerCommand(flags).arguments if not each.is_source for word in each.words
        ]
        try:
            objects = [output for _, output, _ in jobs]
            words = [*objects, *libraries, *openmp, "-lm", "-o", str(program)]
            if any(is_fortran(each.source) for each in sources):
                link_with_flang(words, cxx=is_cxx)
            else:
                compile_traced(words, cxx=is_cxx, clang=clang)
        except RunshapeError as error:
            fix = "Name all its sources and put its libraries after `--`, or build it with `runshape cc`."
            raise RunshapeError(f"The program could not be linked:\n{error}\n{fix}") from error
        sys.stderr.flush()
        environment = {
            **os.environ,
            FOLDER_SETTING: str(traces),
            "RUNSHAPE_TRACE_THREADS": str(trial_threads or 1),
        }
        command = [program.name, *arguments]
        stdin, stdout = (subprocess.DEVNULL, subprocess.DEVNULL) if trial_threads else (None, 2)
        status = subprocess.run(
            command, executable=program, stdin=stdin, stdout=stdout, env=environment
        ).returncode
        try:
            return read_traces([traces])
        except RunshapeError as error:
            ending = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
            raise RunshapeError(
                f"`{command_text(command)}` {ending} and left no trace. Make it run to its end."
            ) from error


def _compile(job: tuple[Compilation, str, str | None]) -> None:
    """In a process of its own."""
    source, output, clang = job
    if is_fortran(source.source):
        Path(output).write_bytes(traced_fortran_object(source))
        return
    os.chdir(source.directory)
    given = CompilerCommand(source.flags).arguments
    flags = [
        word
        for each in given
        if not each.is_input and not each.words[0].startswith(_NOT_FOR_A_RUN)
        for word in each.words
    ]
    compile_traced([*flags, "-c", "-x", language_of(source), source.source, "-o", output], clang=clang)

"""Finding a project's loops."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from runshape.base.arguments import StrPath, path_list, whole_number
from runshape.base.errors import RunshapeError
from runshape.base.extras import require_extra
from runshape.base.isolation import run_isolated
from runshape.base.progress import Progress, no_progress
from runshape.inputs import Kind, open_input
from runshape.io.text import loose_text
from runshape.loops.accelerator.design_toml import read_accelerator
from runshape.loops.analysis.merging import merge_copies
from runshape.loops.analysis.ranking import grouped, ranked
from runshape.loops.clang.driver import find_clang
from runshape.loops.learning.saved import load_model
from runshape.loops.project_files import Inputs, Tools, gather_inputs
from runshape.loops.query import PRESETS, Query, known_name, parse_query
from runshape.loops.result.listing import Loops
from runshape.loops.result.loops import FailedFile, Loop
from runshape.loops.source_text import read_source_lines

QuerySource = Mapping[str, Any] | StrPath

_MAX_EXCERPT_LINES = 80
_MAX_EXCERPT_COLUMNS = 240


def find_loops(
    sources: StrPath | Sequence[StrPath] = (),
    *,
    build: StrPath | None = None,
    flags: Sequence[str] = (),
    query: QuerySource | Sequence[QuerySource] = (),
    preset: str | None = None,
    trace: StrPath | Sequence[StrPath] = (),
    run: Sequence[str] | None = None,
    accelerator: StrPath | None = None,
    model: StrPath | None = None,
    system_headers: bool = False,
    optimize: bool = False,
    clang: str | None = None,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Loops:
    """What each loop of a C, C++ or Fortran project does, and whether it can run in parallel.

    `sources` are source files, .ll or .bc files, a compile_commands.json, or one file of saved loops.
    `build` is a folder with a compile_commands.json; `sources` then choose among its files.
    `query` is a dict or a JSON file, or several of them, which all apply after `preset`.
    `trace` names the traces of a build by `compile_traced`, or folders of them. Or else `run` gives the
    arguments with which to build and run the sources. Either ranks the loops by the program's gain on
    `accelerator`, a TOML file. `model` is one from `train_model`.
    A file that fails is listed in the result's `failures`, and the others are still analysed.
    """
    if isinstance(flags, str):
        raise RunshapeError(f"flags must be a list of strings, such as {flags.split()!r}.")
    processes = len(os.sched_getaffinity(0)) if jobs is None else whole_number("jobs", jobs, most=4096)
    selection = _combined_query(query, preset)
    inputs = gather_inputs(path_list(sources), build, flags)
    if inputs.saved and (trace or run is not None or accelerator or model):
        raise RunshapeError("Saved loops cannot be traced or modelled again. Name the sources, or the build.")
    if not (found := inputs.saved):
        require_extra("loops")
        from runshape.loops.traced_run import with_models
        from runshape.loops.tracing.running import get_trace

        design, learned = read_accelerator(accelerator), load_model(model)
        tools = Tools(clang, processes, progress)
        recorded = get_trace(inputs, tools, trace=trace, run=run, flags=flags)
        found = analyse(inputs, tools, system_headers=system_headers, optimize=optimize)
        found = with_models(found, recorded, design, learned, progress)
        found = replace(found, build=None if build is None else os.fspath(build), flags=tuple(flags))
        if found.run and run is not None:
            found = replace(found, run=replace(found.run, arguments=tuple(run)))
    found = replace(found, warnings=(*found.warnings, *selection.warnings))
    chosen = tuple(selection.select(found.loops))
    files = {loop.file for loop in chosen}
    excerpts = {file: lines for file, lines in found.excerpts.items() if file in files}
    return replace(found, loops=chosen, excerpts=excerpts if inputs.saved else _excerpts(chosen))


def _combined_query(sources: QuerySource | Sequence[QuerySource], preset: str | None) -> Query:
    query = parse_query(PRESETS[known_name(preset, PRESETS, "preset")]) if preset else Query()
    for source in [sources] if isinstance(sources, str | os.PathLike | Mapping) else sources:
        if isinstance(source, Mapping):
            query = query.then(parse_query(source))
            continue
        given = open_input(source, Kind.QUERY)
        try:
            query = query.then(parse_query(given.document))
        except RunshapeError as error:
            raise RunshapeError(f"{given.name}: {error}") from error
    return query


def analyse(inputs: Inputs, tools: Tools, *, system_headers: bool = False, optimize: bool = False) -> Loops:
    """Every loop as the source alone shows it. Each file is analysed in a process of its own."""
    from runshape.loops.analysis.across_files import follow_calls
    from runshape.loops.analysis.one_file import FileJob, analyse_file

    warnings, clang = list(inputs.warnings), None
    try:
        clang = find_clang(tools.clang)
    except RunshapeError as error:
        if inputs.sources or optimize or tools.clang:
            raise
        warnings.append(f"It is not known what LLVM vectorises. {error}")
    jobs = [
        FileJob(
            each, is_ir, clang, system_headers, optimize, has_siblings=not is_ir and len(compilations) > 1
        )
        for is_ir, compilations in ((False, inputs.sources), (True, inputs.modules))
        for each in compilations
    ]
    # The largest go first, so that none is left running alone at the end.
    jobs.sort(key=lambda each: (-_size_bytes(each.compilation.source), each.compilation.source))
    outcomes = {}
    tools.progress("Analysing files", 0, len(jobs))
    for index, outcome in run_isolated(analyse_file, jobs, tools.processes):
        outcomes[index] = outcome
        tools.progress("Analysing files", len(outcomes), len(jobs))
    follow_calls(jobs, outcomes, tools)

    rows: list[Loop] = []
    files, failures = set(), set()
    dropped: set[str] = set()
    for index, job in enumerate(jobs):
        if isinstance(outcome := outcomes[index], RunshapeError):
            failures.add(FailedFile(job.compilation.source, str(outcome)))
        else:
            files.add(job.compilation.source)
            rows += outcome.rows
            warnings += outcome.warnings
            dropped.update(outcome.dropped_flags)
    if dropped:
        warnings.append(f"clang does not know these flags, which were left out: {' '.join(sorted(dropped))}")
    loops = tuple(grouped(ranked(merge_copies(rows))))
    return Loops(
        loops,
        total=len(loops),
        files=tuple(sorted(files)),
        compiler=f"clang {clang.version}" if clang else None,
        failures=tuple(sorted(failures, key=lambda each: (each.file, each.message))),
        warnings=tuple(dict.fromkeys(warnings)),
    )


def _size_bytes(file: str) -> int:
    return Path(file).stat().st_size if os.access(file, os.R_OK) else 0


def _excerpts(loops: Sequence[Loop]) -> dict[str, dict[str, str]]:
    wanted: dict[str, set[int]] = {}
    for loop in loops:
        numbers = wanted.setdefault(loop.file, set())
        numbers.update(range(loop.line, min(loop.end_line + 1, loop.line + _MAX_EXCERPT_LINES)))
        numbers.update(line for each in loop.parallel.obstacles for line in each.lines)
    excerpts = {}
    for file, numbers in wanted.items():
        lines = [line.encode("latin-1") for line in read_source_lines(file)]
        excerpts[file] = {
            str(number): loose_text(lines[number - 1])[:_MAX_EXCERPT_COLUMNS]
            for number in sorted(numbers)
            if 0 < number <= len(lines)
        }
    return excerpts

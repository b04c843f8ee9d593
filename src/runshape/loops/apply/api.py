"""From sources and the arguments of a run to a patch that makes it faster."""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

from runshape.base.arguments import StrPath, path_list, whole_number
from runshape.base.errors import RunshapeError
from runshape.base.extras import require_extra
from runshape.base.progress import Progress, no_progress
from runshape.base.speedup import LEAST_PAIRS, Speedup, paired_speedup, turns_within
from runshape.base.wording import duration_text
from runshape.io.files import write_together
from runshape.io.plain_json import json_text, public_fields
from runshape.loops.api import analyse
from runshape.loops.apply.builds import Builder, BuildError
from runshape.loops.apply.candidates import Candidate, has_own_directives, is_in_this_folder, sort_out
from runshape.loops.apply.choice import Nesting, Work, traced_work
from runshape.loops.apply.edits import patched_texts, unified_patch
from runshape.loops.apply.outputs import Expected
from runshape.loops.apply.races import RaceCheck
from runshape.loops.apply.result import Patch, PatchedLoop
from runshape.loops.apply.statements import SourceText
from runshape.loops.apply.trials import Run, Trials
from runshape.loops.apply.tuning import Tuner
from runshape.loops.clang.compilation import Compilation
from runshape.loops.clang.driver import find_clang
from runshape.loops.fortran.sources import is_fixed_form, is_fortran
from runshape.loops.project_files import Inputs, Tools, gather_inputs
from runshape.loops.result.loops import Loop, LoopId
from runshape.outputs import check_outputs

_TIMING_SECONDS, _USUAL_TURNS, _MOST_TURNS = 20, range(LEAST_PAIRS, 21), 500
_UNDEFINE = "-U_OPENMP"
_PATIENCE, _LEAST_PATIENCE_SECONDS = 20, 10


def parallelize(
    sources: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    run: Sequence[str],
    build: StrPath | None = None,
    flags: Sequence[str] = (),
    threads: int | None = None,
    trace_run: Sequence[str] | None = None,
    tolerance: float = 1e-6,
    turns: int | None = None,
    clang: str | None = None,
    save: StrPath | None = None,
    notify: Callable[[str], None] = lambda line: None,
    progress: Progress = no_progress,
) -> Patch:
    """Write a patch with the OpenMP directives that are right and that pay, and measure its gain.

    `sources`, `build` and `flags` are as for `find_loops`. The program is built from copies, by $CC, $CXX or
    $FC, and runs many times in the current folder with the arguments `run`, on `threads` threads: by default
    one for each CPU. The slow traced run may have the smaller `trace_run`. The exit status and the output
    must stay the same, but a reduction may change a number by the share `tolerance`. `save` is a file for the
    result as JSON, which `write_report` takes.
    """
    require_extra("loops")
    if isinstance(run, str) or isinstance(trace_run, str) or isinstance(flags, str):
        raise RunshapeError("run, trace_run and flags must each be a list of strings.")
    if not 0 <= tolerance < 1:
        raise RunshapeError(f"The tolerance is a share from 0 to 1, such as 1e-6, and not {tolerance}.")
    cpus = len(os.sched_getaffinity(0))
    threads = max(cpus, 2) if threads is None else whole_number("threads", threads, least=2, most=4096)
    turns = turns and whole_number("turns", turns, least=LEAST_PAIRS, most=_MOST_TURNS)
    check_outputs([output, save], path_list(sources))
    if save and Path(save).resolve() == Path(output).resolve():
        raise RunshapeError(f"The patch and the saved result would both be {output}. Name two files.")
    for path in filter(None, (output, save)):
        if not os.path.lexists(path):  # A place that cannot be written is refused before minutes of work.
            write_together([(Path(path), b"")])
            Path(path).unlink()
    inputs = _gathered(path_list(sources), build, flags)
    stays_off = _has_dormant_openmp(inputs.sources)
    inputs = gather_inputs(path_list(sources), build, [*flags, _UNDEFINE if stays_off else "-fopenmp"])
    notify("Tracing a run, and analysing its loops.")
    tools = Tools(clang, cpus, progress)
    loops, work, run_cycles, warnings = _traced(
        inputs, tools, run if trace_run is None else trace_run, flags, threads
    )
    texts = _source_texts(loops, inputs.sources)
    candidates, reasons = sort_out(loops, texts, work, threads, run_cycles)
    nesting = Nesting(work)

    with tempfile.TemporaryDirectory(prefix="runshape-") as name:
        folder = Path(name)
        builder, trials = Builder(inputs.sources, flags, list(texts), folder), Trials(run, threads, folder)
        notify("Running it serially.")
        serial, first, expected = _serial_runs(builder, trials, tolerance)
        has_fortran = any(is_fortran(each.source) for each in inputs.sources)
        races = RaceCheck(None if has_fortran else find_clang(clang).path, builder, trials, folder)
        tuner = Tuner(builder, trials, races, expected, threads, notify)
        plan = tuner.tuned(candidates, nesting)
        turns = turns or turns_within(_TIMING_SECONDS, first.seconds, _USUAL_TURNS)
        before, after = _timed(plan, serial, tuner, turns, progress) if plan else ((), ())
    speedup = paired_speedup(before, after) if plan else Speedup(1, 1, 1)
    if plan and speedup.estimate <= 1:
        slower = f"with all the directives, the program was {speedup.estimate:.2f} times as fast"
        tuner.dropped.update({each.loop.id: slower for each in plan})
        plan, speedup = [], Speedup(1, 1, 1)
    write_together([(Path(output), unified_patch(plan))])

    kept = {each.loop.id: each for each in plan}
    reasons = {**_passed_over(candidates, kept, nesting), **reasons, **tuner.dropped}
    if any(has_own_directives(each.text) for each in texts.values()):
        warnings.append(
            "The sources have OpenMP of their own. It is on in both builds, so the gain is over that."
        )
    if plan and expected.compared_numbers <= 0:
        warnings.append("The program prints no number that could be compared. Make it print its results.")
    if plan and stays_off:
        warnings.append(f"The sources' code under _OPENMP was off, and is unchecked. Build with {_UNDEFINE}.")
    if threads > cpus:
        warnings.append(f"{threads} threads were timed on {cpus} CPUs, which understates the gain.")
    has_reduction = any(clause.kind == "reduction" for each in plan for clause in each.loop.parallel.clauses)
    result = Patch(
        os.fspath(output),
        *speedup,
        threads=threads,
        flags=f"-fopenmp {_UNDEFINE}" if stays_off else "-fopenmp",
        serial_seconds=before,
        seconds=after,
        tolerance=tolerance if has_reduction else 0,
        uncompared_lines=tuple(expected.uncompared_lines),
        races=races.outcome if plan else "not checked: the patch is empty",
        loops=tuple(
            _row(
                each,
                kept.get(each.id),
                reasons,
                tuner,
                work[each.id].cycles / run_cycles if each.id in work else 0,
            )
            for each in sorted(loops, key=lambda each: each.id)
        ),
        warnings=tuple(warnings),
        arguments=tuple(run),
    )
    if save:
        write_together([(Path(save), json_text({"schema": 1, **public_fields(result)}))])
    return result


def _gathered(sources: Sequence[StrPath], build: StrPath | None, flags: Sequence[str]) -> Inputs:
    inputs = gather_inputs(sources, build, flags)
    if inputs.saved or inputs.modules:
        raise RunshapeError("Only sources can be patched. Name those, or their build with -p.")
    if not any(is_in_this_folder(each.source) for each in inputs.sources):
        raise RunshapeError(
            "The sources are outside the current folder, which the patch is for. Change to theirs."
        )
    return inputs


def _has_dormant_openmp(sources: Sequence[Compilation]) -> bool:
    """Whether -fopenmp would switch on code for directives that are not there, and so change the program."""
    texts = [Path(each.source).read_text("latin-1") for each in sources if Path(each.source).is_file()]
    is_on = any("-fopenmp" in each.flags for each in sources) or any(map(has_own_directives, texts))
    return not is_on and any("_OPENMP" in each for each in texts)


def _traced(
    inputs: Inputs, tools: Tools, run: Sequence[str], flags: Sequence[str], threads: int
) -> tuple[list[Loop], dict[LoopId, Work], int, list[str]]:
    """The loops with what the run showed; their work, and the whole run's cycles; and warnings."""
    from runshape.loops.tracing.descriptors import source_digest
    from runshape.loops.tracing.matching import match
    from runshape.loops.tracing.running import get_trace
    from runshape.loops.tracing.verdicts import with_observations

    trace = get_trace(inputs, tools, trace=(), run=run, flags=flags, trial_threads=threads)
    found = analyse(inputs, tools)
    if found.failures:
        raise RunshapeError(f"{found.failures[0].file} was not analysed: {found.failures[0].message}")
    assert trace
    matching = match(found.loops, trace, cache(source_digest))
    loops = [
        with_observations(each, [trace.loops[site] for site in matching.copies[each.id]], matching.paths)
        if each.id in matching.copies
        else each
        for each in found.loops
    ]
    return loops, traced_work(trace, matching), max(trace.cpu_cycles, 1), [*found.warnings, *trace.warnings]


def _source_texts(loops: Sequence[Loop], sources: Sequence[Compilation]) -> dict[str, SourceText]:
    """An included file has the language of the sources."""
    texts = {}
    for file in sorted(
        {each.file for each in loops if is_in_this_folder(each.file) and Path(each.file).is_file()}
    ):
        unit = next((each for each in sources if each.source == file), sources[0])
        in_fortran = is_fortran(unit.source)
        texts[file] = SourceText(
            file, is_fortran=in_fortran, is_fixed_form=in_fortran and is_fixed_form(unit.source, unit.flags)
        )
    return texts


def _serial_runs(builder: Builder, trials: Trials, tolerance: float) -> tuple[Path, Run, Expected]:
    """An unoptimised build is slow, and so shows which of the output is times and rates."""
    try:
        serial, slow = builder.build({}), builder.build({}, flags=["-O0"])
    except BuildError as error:
        raise RunshapeError(
            f"The program does not build with -fopenmp: {error}\nGive its flags after `--`."
        ) from error
    first = trials.run(serial)
    trials.most_seconds = max(_PATIENCE * first.seconds, _LEAST_PATIENCE_SECONDS)
    if first.status:
        said = first.errors.strip().rpartition("\n")[2]
        raise RunshapeError(
            f"The serial program ends with status {first.status}. {said}\n"
            "Give --run arguments with which it succeeds."
        )
    others = [each.output for each in (trials.run(serial), trials.run(slow)) if each.status == 0]
    expected = Expected([first.output, *others], tolerance)
    if not expected.is_repeatable:
        raise RunshapeError(
            "The serial program prints another number of lines each time. Make its output repeatable."
        )
    return serial, first, expected


def _timed(
    plan: Sequence[Candidate], serial: Path, tuner: Tuner, turns: int, progress: Progress
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Every run of the final patch is checked too."""
    tuner.notify("Timing the patch.")
    before, after = tuner.trials.in_turns([serial, tuner.builder.build(patched_texts(plan))], turns, progress)
    if change := next(filter(None, (tuner.changed_by(each, plan) for each in after)), None):
        raise RunshapeError(
            f"In a later run with the directives, {change}. No patch is written.\n"
            "If that is a time, stop printing it. If it is a sum that rounds differently, raise --tolerance."
        )
    return tuple(each.seconds for each in before), tuple(each.seconds for each in after)


def _passed_over(
    candidates: Mapping[LoopId, Candidate], kept: Mapping[LoopId, Candidate], nesting: Nesting
) -> dict[LoopId, str]:
    within = nesting.shares_within(kept)
    inside, other = (
        "it runs inside a loop that is parallel already",
        "loops inside it gain more",
    )
    return {key: inside if within[key] >= 0.5 else other for key in candidates}


def _row(
    loop: Loop, kept: Candidate | None, reasons: Mapping[LoopId, str], tuner: Tuner, share: float
) -> PatchedLoop:
    before, after = tuner.seconds.get(loop.id, (None, None))
    reason = loop.parallel.verdict if kept else reasons[loop.id]
    if kept and before is not None and after is not None:
        reason += f"; it took {duration_text(1e9 * after)}, against {duration_text(1e9 * before)}"
    return PatchedLoop(
        file=loop.file,
        line=loop.line,
        function=loop.function,
        verdict=loop.parallel.verdict,
        pragma=kept.pragma if kept else loop.parallel.pragma,
        kept=kept is not None,
        reason=reason,
        assumes=loop.parallel.assumes,
        time_share=min(share, 1),
        serial_seconds=before,
        parallel_seconds=after,
    )

"""Training the learned model: on the corpus that comes with Runshape, or on a user's loops and labels."""

import os
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

from runshape.base.arguments import StrPath, path_list
from runshape.base.errors import RunshapeError
from runshape.base.extras import require_extra
from runshape.base.progress import Progress, no_progress
from runshape.io.compression import input_name
from runshape.loops.accelerator.design_toml import read_accelerator
from runshape.loops.accelerator.nests import Nest
from runshape.loops.api import analyse
from runshape.loops.clang.compile_commands import find_database
from runshape.loops.learning.features import (
    explored_features,
    parallel_widths,
    static_features,
    traced_features,
)
from runshape.loops.learning.labels import Label, read_labels
from runshape.loops.learning.model import Model
from runshape.loops.learning.saved import save_model
from runshape.loops.learning.training import Example, train
from runshape.loops.project_files import Tools, gather_inputs
from runshape.loops.result.accelerator import Design, budget_designs, class_of, sweep_designs
from runshape.loops.result.loops import Loop, LoopId
from runshape.loops.traced_run import joined
from runshape.loops.tracing.running import get_trace
from runshape.outputs import check_outputs

_OWN_LABELS = "Runshape's scheduler, not hardware"


def train_model(
    output: StrPath,
    sources: StrPath | Sequence[StrPath] = (),
    *,
    build: StrPath | None = None,
    flags: Sequence[str] = (),
    trace: StrPath | Sequence[StrPath] = (),
    run: Sequence[str] | None = None,
    labels: StrPath | None = None,
    accelerator: StrPath | None = None,
    evaluate: bool = True,
    clang: str | None = None,
    progress: Progress = no_progress,
) -> Model:
    """Train the trees that predict a loop's class of speed-up, and save them for `find_loops(model=...)`.

    With no `sources` or `build` it learns from Runshape's own corpus. The labels come from the scheduler,
    over 24 designs and 8 budgets around `accelerator`, unless `labels` names a table of them.
    `evaluate` also scores the trees on families of loops that were left out.
    """
    require_extra("loops")
    check_outputs([output], [*path_list(sources), labels, accelerator, build and find_database(Path(build))])
    base = read_accelerator(accelerator)
    given = read_labels(labels, base) if labels else None
    names = path_list(sources)
    if names or build:
        loops, nests = traced_program(
            names, build=build, flags=flags, trace=trace, run=run, clang=clang, progress=progress
        )
        if given is None and not nests:
            raise RunshapeError("There is nothing to learn from. Give labels, a trace or a run.")
        examples = scheduled_examples(loops, nests, base) if given is None else _labelled(loops, nests, given)
    elif trace or run is not None or labels:
        raise RunshapeError(
            "A trace, a run or labels need the program's sources too. Name them, or its build."
        )
    else:
        examples = corpus_examples(base, clang, progress)
    if not examples:
        raise RunshapeError(f"{input_name(labels or output)} has no rows. Add one for each loop and design.")
    model = train(
        examples, Path(labels).name if labels else _OWN_LABELS, evaluate=evaluate, progress=progress
    )
    save_model(model, output)
    return model


def corpus_files() -> list[Path]:
    return sorted(Path(str(resources.files("runshape.loops.learning") / "corpus")).glob("*.c"))


def corpus_examples(
    base: Design, clang: str | None = None, progress: Progress = no_progress
) -> list[Example]:
    files, examples = corpus_files(), []
    for done, file in enumerate(files):
        progress("Tracing the corpus", done, len(files))
        loops, nests = traced_program([file], run=[], clang=clang)
        examples += scheduled_examples([each for each in loops if each.file.endswith(".c")], nests, base)
    return examples


def traced_program(
    sources: Sequence[StrPath],
    *,
    build: StrPath | None = None,
    flags: Sequence[str] = (),
    trace: StrPath | Sequence[StrPath] = (),
    run: Sequence[str] | None = None,
    clang: str | None = None,
    progress: Progress = no_progress,
) -> tuple[list[Loop], dict[LoopId, Nest]]:
    """Its loops in order, as the source alone shows them, and the nests of those that ran."""
    inputs = gather_inputs(sources, build, flags)
    tools = Tools(clang, len(os.sched_getaffinity(0)), progress)
    recorded = get_trace(inputs, tools, trace=trace, run=run, flags=flags)
    found = analyse(inputs, tools)
    if found.failures:
        raise RunshapeError(f"{found.failures[0].file} was not analysed:\n{found.failures[0].message}")
    traced = joined(found, recorded) if recorded else None
    if traced and (problems := traced.trace.warnings + traced.matching.warnings):
        raise RunshapeError(problems[0])
    return sorted(found.loops, key=lambda each: each.id), traced.nests if traced else {}


def scheduled_examples(loops: Sequence[Loop], nests: dict[LoopId, Nest], base: Design) -> list[Example]:
    examples, widths = [], parallel_widths(loops)
    for loop in loops:
        if nest := nests.get(loop.id):
            for design in sweep_designs(base):
                features = traced_features(loop, nest, design)
                examples.append(Example(loop.id, loop.file, features, class_of(nest.speedup(design))))
            for design in budget_designs(base):
                features, label = (
                    explored_features(loop, design, widths[loop.id]),
                    class_of(nest.speedup(design)),
                )
                examples.append(Example(loop.id, loop.file, features, label, is_explored=True))
    return examples


def _labelled(loops: Sequence[Loop], nests: dict[LoopId, Nest], labels: Sequence[Label]) -> list[Example]:
    by_line: dict[int, list[Loop]] = {}
    for loop in loops:
        by_line.setdefault(loop.line, []).append(loop)
    examples = []
    for label in labels:
        ending = "/" + os.path.normpath(label.file).lstrip("/")
        named = [each for each in by_line.get(label.line, ()) if ("/" + each.file).endswith(ending)]
        place = f"{label.where}: {label.file}:{label.line}"
        if not named:
            raise RunshapeError(f"{place} is no loop. Give the line of its keyword.")
        if len({each.file for each in named}) > 1:
            raise RunshapeError(f"{place} is in several folders. Give more of its path.")
        loop, nest = named[0], nests.get(named[0].id)
        features = traced_features(loop, nest, label.design) if nest else static_features(loop, label.design)
        examples.append(Example(loop.id, label.family, features, label.label))
    return examples

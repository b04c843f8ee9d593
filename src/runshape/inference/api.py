"""Inferring profiles."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runshape.base.arguments import StrPath, path_list
from runshape.base.errors import RunshapeError
from runshape.base.flow import Counts
from runshape.base.progress import Progress, no_progress
from runshape.base.wording import plural
from runshape.inference.costs import METHODS, Costs
from runshape.inference.graphs_json import GivenGraphs, graphs_from
from runshape.inference.methods.dispatch import infer_counts
from runshape.inference.methods.network import Network
from runshape.inference.result import Accuracy, Profile
from runshape.inference.saved import given_functions, machine_functions, profile_text
from runshape.inputs import Kind, open_input
from runshape.io.files import atomic_output
from runshape.outputs import check_outputs

if TYPE_CHECKING:
    from runshape.inference.evidence.placed import Evidence
    from runshape.runs.recording.folder import Recording
    from runshape.runs.samples.data import Samples

FORMATS = ("json", "llvm", "gcc", "bolt", "go")
_FIRST_GCC_WITH_PROFILES = 5
_FORMAT_BY_SUFFIX = {".prof": "llvm", ".afdo": "gcc", ".fdata": "bolt", ".pgo": "go"}


def infer(
    inputs: StrPath | Sequence[StrPath] | Mapping[str, Any],
    output: StrPath | None = None,
    *,
    format: str | None = None,
    method: str | None = None,
    costs: Costs | None = None,
    binary: StrPath | None = None,
    debug_file: StrPath | None = None,
    onto: StrPath | None = None,
    truth: StrPath | None = None,
    gcc_version: int | None = None,
    progress: Progress = no_progress,
) -> Profile:
    """Infer how often each block and edge ran, and write the profile to `output` if one is given.

    `inputs` are samples (ours, perf.data or `perf script` text) or recordings, which add up; or graphs with
    weights, as a JSON file or the same shapes in Python. `format` is json, llvm, gcc, bolt or go; by default
    that of the suffix .prof, .afdo, .fdata or .pgo, and else json. `method` is by default `likelihood` for
    timer samples, and else `profi`, whose settings are `costs`. `binary` is the program or library to
    profile, by default the busiest that is not the system's. With a recording as `truth`, every method is
    scored. `gcc_version` is the major version of the GCC that will read the profile, by default that of the
    one that built the binary. `onto` is a later build of that binary, to which the profile is carried over;
    `truth` is then a recording of that.
    """
    format = format or _FORMAT_BY_SUFFIX.get(Path(output or "").suffix, "json")
    for kind, name, choices in (("format", format, FORMATS), ("method", method or "profi", METHODS)):
        if name not in choices:
            raise RunshapeError(f"There is no {kind} called {name}. Choose one of {', '.join(choices)}.")
    if output is None and format != "json":
        raise RunshapeError(f"The format {format} needs a file to write. Give one with -o.")
    _check_gcc_version(gcc_version, format)
    if isinstance(inputs, Mapping):
        check_outputs([output])
        opened: list[GivenGraphs | Samples | Recording] = [graphs_from(inputs, "The graphs")]
    else:
        paths = path_list(inputs)
        check_outputs([output], [*paths, binary, debug_file, onto])
        opened = [_open(path, binary, progress) for path in paths]
    if len({type(each) for each in opened}) != 1 or (len(opened) > 1 and isinstance(opened[0], GivenGraphs)):
        raise RunshapeError(
            "Give samples, or recordings, or one file of graphs. Different kinds do not add up."
        )

    if not isinstance(opened[0], GivenGraphs):
        evidence = _evidence(opened, binary, debug_file, progress)
        if onto:
            from runshape.inference.stale.transfer import carried_over

            evidence, method = carried_over(evidence, method, costs, onto, progress), None
        profile = _profile_of_binary(evidence, method, costs, format, output, truth, gcc_version, progress)
    elif format != "json" or binary or debug_file or truth or onto:
        raise RunshapeError("Graphs have no binary, so they give JSON only. For anything else, give samples.")
    else:
        profile = _profile_of_graphs(opened[0], method or "profi", costs)
    if costs and profile.method != "profi" and not truth:
        profile = replace(profile, warnings=(*profile.warnings, "Costs only change the method profi."))
    if output is not None and format == "json":
        with atomic_output(output) as file:
            file.writelines(piece.encode() for piece in profile_text(profile))
    return profile


def _check_gcc_version(version: object, format: str) -> None:
    if version is None:
        return
    if format != "gcc":
        raise RunshapeError(f"A version of GCC has no bearing on the format {format}. Add --format gcc.")
    if not isinstance(version, int) or version < _FIRST_GCC_WITH_PROFILES:
        raise RunshapeError(
            f"{version!r} is not a major version of GCC. "
            "Give 12 to 15 for version 2 of its format, or 16 for 3."
        )


def _open(path: StrPath, binary: StrPath | None, progress: Progress) -> "GivenGraphs | Samples | Recording":
    given = open_input(path, Kind.SAMPLES, Kind.RECORDING, Kind.GRAPHS, progress=progress)
    if given.kind is Kind.GRAPHS:
        return graphs_from(given.document, given.name)
    return given.recording if given.kind is Kind.RECORDING else given.samples(binary)


def _evidence(
    opened: list[Any], binary: StrPath | None, debug_file: StrPath | None, progress: Progress
) -> "Evidence":
    from runshape.inference.evidence.exact import exact_evidence
    from runshape.inference.evidence.sampled import sampled_evidence
    from runshape.runs.samples.data import Samples

    progress("Reading machine code", 0, None)
    if isinstance(opened[0], Samples):
        return sampled_evidence(opened, binary, debug_file)
    return exact_evidence(opened, binary, debug_file, progress)


def _profile_of_graphs(given: GivenGraphs, method: str, costs: Costs | None) -> Profile:
    network = Network(given.graphs)
    counts = infer_counts(network, given.weights, method, costs)
    warnings = list(given.warnings)
    if len(lost := ((given.weights.block > 0) & ~network.is_reached).nonzero()[0]):
        warnings.append(
            f"No path from the entry leads to {plural(len(lost), 'weighted block')}, such as "
            f"{given.ids[lost[0]]} in {given.names[given.graphs.function[lost[0]]]}. "
            "Add the missing edges, or put the entry first."
        )
    return Profile(
        method=method,
        evidence="given weights",
        _functions=lambda: given_functions(given, counts, network.graphs.may_leave),
        function_count=len(given.names),
        warnings=tuple(warnings),
    )


def _profile_of_binary(
    evidence: "Evidence",
    method: str | None,
    costs: Costs | None,
    format: str,
    output: StrPath | None,
    truth: StrPath | None,
    gcc_version: int | None,
    progress: Progress,
) -> Profile:
    from runshape.inference.truth import exact_counts, score_methods
    from runshape.inference.writers.compiler_profiles import compiler_profile

    progress("Inferring counts", 0, None)
    method = method or evidence.default_method
    counts = evidence.counts(method, costs)
    if not counts.block.any():
        raise RunshapeError(
            f"The method {method} found no counts in these samples. Take more, or use likelihood."
        )
    profile = described_profile(evidence, method, counts, ())
    if truth:
        recording = open_input(truth, Kind.RECORDING, progress=progress).recording
        accuracy = score_methods(evidence, exact_counts(evidence, recording, progress), costs, progress)
        profile = replace(profile, accuracy=accuracy, warnings=profile.warnings + recording.info.warnings)
    if output is None or format == "json":
        return profile
    written = compiler_profile(evidence, counts, format, os.fspath(output), gcc_version)
    with atomic_output(output) as file:
        file.write(written.data)
    return replace(
        profile,
        placed_samples=evidence.placed - sum(each.samples for each in written.unplaced),
        unplaced=tuple(sorted(profile.unplaced + written.unplaced, key=lambda each: -each.samples)),
        format=format,
        next_step=written.next_step,
        _consumer=written.consumer,
        warnings=profile.warnings + written.warnings,
    )


def described_profile(
    evidence: "Evidence", method: str, counts: Counts, accuracy: tuple[Accuracy, ...]
) -> Profile:
    elf = evidence.program.elf
    return Profile(
        method=method,
        evidence=evidence.kind,
        _functions=lambda: machine_functions(
            evidence.code, evidence.weights, counts, evidence.network.graphs.may_leave, evidence.samples
        ),
        function_count=len(evidence.code.names),
        binary=str(elf.path),
        build_id=elf.build_id or None,
        samples=evidence.total,
        placed_samples=evidence.placed,
        unplaced=evidence.unplaced,
        accuracy=accuracy,
        warnings=evidence.warnings,
        coverage=evidence.coverage,
        matching=evidence.matching,
    )

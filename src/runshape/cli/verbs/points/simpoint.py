"""`runshape simpoint`."""

import os
import re
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click
from click.core import ParameterSource

from runshape.cli.options import Callback, json_option, options
from runshape.cli.terminal import print_json, progress_bar, show, warn

_MAX_K = 10_000
_INT = click.IntRange(-(2**31), 2**31 - 1)
_LOADS = {
    "-loadFVFile": ("bbv", "Basic block vectors; - is standard input."),
    "-loadVectorsTxtFmt": ("text_vectors", "Projected vectors, as text."),
    "-loadVectorsBinFmt": ("binary_vectors", "Projected vectors, binary."),
    "-loadVectorWeights": ("weights", "A weight per interval."),
    "-loadInitCtrs": ("initial_centres", "Start from these centres."),
    "-loadInitLabels": ("initial_labels", "Start from these labels."),
    "-loadProjMatrixTxtFmt": ("text_projection", "The projection, as text."),
    "-loadProjMatrixBinFmt": ("binary_projection", "The projection, binary."),
}
_SAVES = {
    "-saveSimpoints": ("save_points", "Each cluster's interval."),
    "-saveSimpointWeights": ("save_weights", "Each cluster's weight."),
    "-saveLabels": ("save_labels", "Each interval's cluster and distance."),
    "-saveVectorWeights": ("save_vector_weights", "Each interval's weight."),
    "-saveInitCtrs": ("save_initial_centres", "The first centres."),
    "-saveFinalCtrs": ("save_final_centres", "The last centres."),
    "-saveVectorsTxtFmt": ("save_text_vectors", "The projected vectors, as text."),
    "-saveVectorsBinFmt": ("save_binary_vectors", "The projected vectors, binary."),
    "-saveProjMatrixTxtFmt": ("save_text_projection", "The projection, as text."),
    "-saveProjMatrixBinFmt": ("save_binary_projection", "The projection, binary."),
}


class _Flags(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Click would read a mistyped -maxk as the short options -m, -a, -x and -k.
        known = {name: param for param in self.get_params(ctx) for name in param.opts}
        words = iter(args)
        for word in words:
            if word not in known:
                close = [name for name in known if word.lower().lstrip("-") in name.lower()]
                raise click.NoSuchOption(word, possibilities=close[:3], ctx=ctx)
            if not getattr(known[word], "is_flag", False):
                next(words, None)
        return super().parse_args(ctx, args)


def _k_values(text: str) -> tuple[int, ...]:
    ks: list[int] = []
    for part in text.split(",") if text != "search" else ():
        if not (found := re.fullmatch(r"(\d{1,9})(?:(?::-?(\d{1,9}))?:(\d{1,9}))?", part.strip())):
            raise click.BadParameter(f"{part!r} is not search, K, FIRST:LAST or FIRST:STEP:LAST.")
        first, step, last = int(found[1]), int(found[2] or 1), int(found[3] or found[1])
        if not (step and 1 <= first <= _MAX_K and 1 <= last <= _MAX_K):
            raise click.BadParameter(f"in {part!r}, each k must be from 1 to {_MAX_K}, and a step not 0.")
        ks += range(first, last + 1, step) if first <= last else range(first, last - 1, -step)
    return tuple(ks)


def _count_or(word: str, meaning: int | None) -> Any:
    def convert(text: str) -> int | None:
        if text != word and not (re.fullmatch(r"\d{1,9}", text) and int(text)):
            raise click.BadParameter(f"{text!r} is neither {word} nor a whole number above 0.")
        return meaning if text == word else int(text)

    return convert


def _share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise click.BadParameter(f"{text} is not a fraction from 0 to 1.")
    return float(text)


def _flag(
    flag: str, name: str, kind: Any, default: object, metavar: str, text: str
) -> Callable[[Callback], Callback]:
    shown = {} if default is None else {"default": str(default), "show_default": True}
    return click.option(flag, name, type=kind, metavar=metavar, help=text, **shown)  # type: ignore[arg-type]


@click.command("simpoint", cls=_Flags, no_args_is_help=True)
@options(*(_flag(flag, name, str, None, "FILE", text) for flag, (name, text) in _LOADS.items()))
@_flag("-k", "ks", _k_values, "search", "LIST", "Such as 5, 2:10 or 4,8:4:20.")
@_flag("-maxK", "max_k", click.IntRange(1, _MAX_K), None, "N", "The largest k of a search.")
@_flag("-iters", "iterations", _count_or("off", 2**62), 100, "N|off", "Iterations of k-means, at most.")
@_flag("-dim", "dimensions", _count_or("noProject", None), 15, "N|noProject", "Dimensions to project to.")
@_flag("-numInitSeeds", "trials", click.IntRange(1, 10_000), 5, "N", "Trials per k.")
@_flag("-initkm", "seeding", click.Choice(["samp", "ff"]), "samp", "samp|ff", "Sampled, or farthest first.")
@_flag("-bicThreshold", "bic_threshold", _share, 0.9, "SHARE", "Of the range of scores, to be reached.")
@_flag("-coveragePct", "coverage", _share, 1, "SHARE", "Also save the heaviest points, up to this weight.")
@_flag("-fixedLength", "fixed", click.Choice(["on", "off"]), "on", "on|off", "Off weights by instructions.")
@_flag("-sampleSize", "sample_size", _INT, None, "N", "Cluster a sample of the intervals.")
@_flag("-numFVs", "stated_rows", click.IntRange(1), None, "N", "The number of intervals. Not needed.")
@_flag("-FVDim", "stated_ids", click.IntRange(1), None, "N", "The largest id. Not needed.")
@_flag("-seedkm", "kmeans_seed", _INT, 493575226, "N", "For the first centres.")
@_flag("-seedproj", "projection_seed", _INT, 2042712918, "N", "For the projection.")
@_flag("-seedsample", "sample_seed", _INT, 385089224, "N", "For the sample.")
@options(*(_flag(flag, name, str, None, "FILE", text) for flag, (name, text) in _SAVES.items()))
@click.option("-saveAll", "save_all", is_flag=True, help="Also save every run, as FILE.run_R_k_K.")
@click.option("-inputVectorsGzipped", is_flag=True, expose_value=False, help="Not needed.")
@_flag("-verbose", "verbose", int, 0, "N", "Above 0, also print the points.")
@json_option
def command(**flags: Any) -> None:
    """SimPoint 3.2's flags, files and answer.

    For new work use `runshape phases`, whose points are more accurate.
    """
    os.environ.setdefault(
        "OPENBLAS_NUM_THREADS", "1"
    )  # numpy would start a thread per core, and none is used.
    from runshape.phases.simpoint.api import Outputs, run_simpoint
    from runshape.phases.simpoint.driver import Settings
    from runshape.phases.simpoint.vectors import Inputs

    _check(flags)
    flags["fixed_length"], flags["farthest_first"] = flags["fixed"] == "on", flags["seeding"] == "ff"
    flags["sample_size"] = max(flags["sample_size"] or 0, 0) or None
    flags["max_k"] = flags["max_k"] or 1
    inputs, settings, outputs = (_filled(kind, flags) for kind in (Inputs, Settings, Outputs))
    starts = {name: flags[name] for name in ("initial_centres", "initial_labels")}
    with progress_bar() as progress:
        outcome = run_simpoint(inputs, settings, outputs, progress=progress, **starts)
    warn(outcome.warnings)
    if flags["as_json"]:
        print_json(outcome)
    else:
        show(outcome.summary(points=flags["verbose"] > 0 or not outcome.files))


def _filled(kind: Any, flags: dict[str, Any]) -> Any:
    return kind(**{field.name: flags[field.name] for field in fields(kind)})


def _check(flags: dict[str, Any]) -> None:
    def count(*names: str) -> int:
        return sum(bool(flags[name]) for name in names)

    starts = count("initial_centres", "initial_labels")
    projections = count("text_projection", "binary_projection")
    uses_projection = projections + count("save_text_projection", "save_binary_projection")
    states_length = click.get_current_context().get_parameter_source("fixed") != ParameterSource.DEFAULT
    if count("bbv", "text_vectors", "binary_vectors") != 1:
        raise click.UsageError("Give one of -loadFVFile, -loadVectorsTxtFmt and -loadVectorsBinFmt.")
    if not (flags["bbv"] or flags["weights"] or states_length):
        raise click.UsageError("Projected vectors need -fixedLength on or -fixedLength off.")
    if not (flags["ks"] or flags["max_k"] or starts):
        raise click.UsageError("Give -maxK for a search, or the values to try as -k.")
    if starts > 1 or projections > 1:
        raise click.UsageError("Give only one -loadInit flag, and only one -loadProjMatrix flag.")
    if uses_projection and not (flags["bbv"] and flags["dimensions"]):
        raise click.UsageError("A projection matrix needs -loadFVFile, and no -dim noProject.")

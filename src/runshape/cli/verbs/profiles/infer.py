"""`runshape infer`."""

from dataclasses import fields
from typing import Any

import click

import runshape
from runshape.base.wording import percent_text, plural
from runshape.cli.options import Count, json_option
from runshape.cli.terminal import print_json, print_table, progress_bar, say, warn
from runshape.inference.costs import METHODS, Costs
from runshape.inference.result import Profile

_COST_NAMES = [field.name for field in fields(Costs)]
_MOST_REASONS_SHOWN = 4
_NEXT = {"llvm": "add to the same clang command:", "gcc": "add to the same gcc command:", "bolt": "run"}


def _read_costs(ctx: click.Context, param: click.Parameter, settings: tuple[str, ...]) -> Costs | None:
    costs = {}
    for setting in settings:
        name, _, value = setting.partition("=")
        if (name := name.replace("-", "_")) not in _COST_NAMES:
            raise click.BadParameter(f"{setting!r} is not NAME=N, with one of {', '.join(_COST_NAMES)}.")
        costs[name] = Count(0).convert(value, param, ctx)
    return Costs(**costs) if costs else None


@click.command("infer")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("-o", "--output", metavar="FILE", help="The profile to write.")
@click.option(
    "--format",
    type=click.Choice(["json", "llvm", "gcc", "bolt"]),
    help="[default: llvm for .prof, gcc for .afdo, bolt for .fdata, else json]",
)
@click.option(
    "--binary", metavar="EXE", help="The program or library to profile.  [default: the busiest of yours]"
)
@click.option("--debug-file", metavar="FILE", help="Its debug information, if that is kept elsewhere.")
@click.option(
    "--method", type=click.Choice(METHODS), help="[default: likelihood for timer samples, else profi]"
)
@click.option(
    "--cost",
    "costs",
    multiple=True,
    metavar="NAME=N",
    callback=_read_costs,
    help=f"Set one of profi's costs: {', '.join(_COST_NAMES)}.",
)
@click.option("--truth", metavar="RECORDING", help="Score every method against these exact counts.")
@json_option
def command(inputs: tuple[str, ...], output: str | None, as_json: bool, **settings: Any) -> None:
    """Infer how often each block ran, as a profile for clang, GCC or BOLT.

    INPUT is samples, perf.data, the text of `perf script`, a recording, or graphs in JSON. Runs add up.
    """
    if not (output or as_json or settings["truth"]):
        raise click.UsageError("Give -o FILE to write the profile, or --json to print it.")
    with progress_bar() as progress:
        profile = runshape.infer(inputs, output, progress=progress, **settings)
    warn(profile.warnings)
    if as_json:
        from runshape.inference.saved import profile_document

        print_json(profile_document(profile))
        return

    _print_summary(profile, output)
    if profile.accuracy:
        print_table(
            ["Method", ">Block overlap", ">Edge overlap"],
            (
                (each.method, f"{each.block_overlap:.3f}", f"{each.edge_overlap:.3f}")
                for each in profile.accuracy
            ),
        )
    if profile.next_step:
        say(f"Next: {_NEXT[profile.format]} {profile.next_step}", err=True)


def _print_summary(profile: Profile, output: str | None) -> None:
    if profile.samples and profile.placed_samples is not None:
        total = plural(profile.samples, "instruction" if profile.evidence == "exact counts" else "sample")
        share = percent_text(profile.placed_samples / profile.samples)
        say(f"Placed {profile.placed_samples:,} of {total} ({share}) in {profile.binary}.", err=True)
        for each in profile.unplaced[:_MOST_REASONS_SHOWN]:
            say(f"{percent_text(each.samples / profile.samples):>9} {each.reason}", err=True)
    written = f", and wrote {output}" if output else ""
    functions = plural(profile.function_count, "function")
    say(f"Inferred the counts of {functions} from {profile.evidence} by {profile.method}{written}.", err=True)

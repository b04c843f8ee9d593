"""`runshape infer`."""

from dataclasses import fields
from typing import Any

import click

import runshape
from runshape.cli.options import Count, json_option
from runshape.cli.terminal import progress_bar, say, show, warn
from runshape.inference.costs import METHODS, Costs

_COST_NAMES = [field.name for field in fields(Costs)]
_NEXT = {
    "BOLT": "run",
    "Go": "add to the same go build command:",
    "rustc": "add to the same nightly rustc command:",
}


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
    type=click.Choice(["json", "llvm", "gcc", "bolt", "go"]),
    help="[default: llvm for .prof, gcc for .afdo, bolt for .fdata, go for .pgo, else json]",
)
@click.option(
    "--gcc-version",
    type=Count(1),
    metavar="N",
    help="The GCC that will read the profile, such as 14.  [default: the one that built the binary]",
)
@click.option(
    "--binary", metavar="EXE", help="The program or library to profile.  [default: the busiest of yours]"
)
@click.option("--debug-file", metavar="FILE", help="Its debug information, if that is kept elsewhere.")
@click.option("--onto", metavar="EXE", help="Carry the profile over to this later build of the binary.")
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
    """Infer how often each block ran, as a profile for clang, GCC, rustc, Go or BOLT.

    INPUT is samples, perf.data, the text of `perf script`, a recording, or graphs in JSON. Runs add up.
    """
    if not (output or as_json or settings["truth"]):
        raise click.UsageError("Give -o FILE to write the profile, or --json to print it.")
    with progress_bar() as progress:
        profile = runshape.infer(inputs, output, progress=progress, **settings)
    warn(profile.warnings)
    if as_json:
        from runshape.inference.saved import profile_text

        for piece in profile_text(profile):
            click.echo(piece, nl=False)
        return

    summary = profile.summary(functions=False, written_to=output)
    for part in summary.parts:
        show(summary._replace(parts=[part]), err=isinstance(part, str))  # The scores alone are a result.
    if profile.next_step:
        action = _NEXT.get(profile._consumer, f"add to the same {profile._consumer} command:")
        say(f"Next: {action} {profile.next_step}", err=True)

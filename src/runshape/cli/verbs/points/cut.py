"""`runshape cut`."""

from typing import Any

import click

import runshape
from runshape.cli.options import Count, Share, Size, json_option
from runshape.cli.terminal import print_result, progress_bar, suggest


@click.command("cut")
@click.argument("run", metavar="RUN")
@click.option(
    "--format",
    required=True,
    type=click.Choice(["champsim", "elf"]),
    help="ChampSim traces, or checkpoints as x86-64 executables.",
)
@click.option("-o", "--output", required=True, metavar="DIR", help="The folder for the regions.")
@click.option("--recording", metavar="PATH", help="The recording, if RUN is a file of phases.")
@click.option(
    "--warmup",
    type=Count(0),
    help="Real instructions before each region. 0 also drops the replay.  "
    "[default: an interval, within 500k and 2M]",
)
@click.option(
    "--cache-size",
    "cache_bytes",
    type=Size(),
    default="32MiB",
    show_default=True,
    help="The largest cache that the replay must fill.",
)
@click.option("--start", type=Count(0), help="Cut one stretch from here, in place of the points.")
@click.option("--length", type=Count(), help="Of that stretch.  [default: to the end]")
@click.option(
    "--tolerance",
    type=Share(),
    default="1%",
    show_default=True,
    help="By how much the second run may differ from the recorded one.",
)
@click.option("--force", is_flag=True, help="Replace existing regions.")
@json_option
@click.argument("command", nargs=-1, metavar="[-- CMD...]")
def command(as_json: bool, **settings: Any) -> None:
    """Run the program again, and write its points as files that a simulator runs.

    RUN is a folder that `run` wrote, a recording, or saved phases. The program's output is dropped, but it
    does all else that it did. CMD is only for a recording that is old, or someone else's.
    """
    with progress_bar() as progress:
        regions = runshape.cut(progress=progress, **settings)
    print_result(regions, as_json)
    simulator = ["--native"] if regions.format == "elf" else ["--champsim", "bin/champsim"]
    suggest("simulate", settings["output"], *simulator, "-o", "results")

"""`runshape simulate`."""

import sys
from typing import Any

import click

import runshape
from runshape.base.wording import listed, plural
from runshape.cli.interrupt import unwind_at_any_stop
from runshape.cli.options import json_option
from runshape.cli.terminal import print_result, say, suggest

_MOST_NAMED = 20


@click.command("simulate")
@click.argument("regions", metavar="DIR")
@click.option("--champsim", metavar="EXE", help="Run traces in this build of ChampSim.")
@click.option("--native", is_flag=True, help="Time checkpoints on this machine.")
@click.option(
    "--command",
    metavar="TEMPLATE",
    help="Run any command, with {file}, {warmup}, {length}, {interval}, {start} and {out} filled in.",
)
@click.option("-o", "--output", required=True, metavar="RESULTS", help="The folder for the results.")
@click.option(
    "--repeats", type=click.IntRange(1, 1000), metavar="N", help="Native timings of each.  [default: 5]"
)
@click.option(
    "--depends",
    multiple=True,
    metavar="PATH",
    help="A file or folder that the simulator reads, though the command does not name it.",
)
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="Runs at once.  [default: one per core; 1 with --native]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, such as tcp://node1:8786.")
@click.option(
    "--wait",
    type=click.FloatRange(0),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="Give up on a cluster without workers.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Fail a run after this long.",
)
@click.option("--force", is_flag=True, help="Run finished regions again too.")
@json_option
def command(regions: str, output: str, as_json: bool, **settings: Any) -> None:
    """Run the regions that `cut` wrote into DIR, side by side, here or on a cluster.

    Give one of --champsim, --native and --command. Finished regions are skipped, unless they or the
    simulator have changed. Their old results then move to RESULTS/earlier.
    """
    if (settings["champsim"] is not None) + settings["native"] + (settings["command"] is not None) != 1:
        raise click.UsageError("Give one of --champsim, --native and --command.")
    if settings["repeats"] and not settings["native"]:
        raise click.UsageError("--repeats is only for --native.")
    unwind_at_any_stop()
    result = runshape.simulate(regions, output, notify=lambda line: say(line, err=True), **settings)
    print_result(result, as_json)
    if failed := [str(each.interval) for each in result.failed]:
        named = failed[:_MOST_NAMED] + (["more"] if failed[_MOST_NAMED:] else [])
        intervals = f"{'intervals' if failed[1:] else 'interval'} {listed(named)}"
        say(f"{plural(len(failed), 'region')} failed: {intervals}. The same command tries again.", err=True)
        sys.exit(1)
    suggest("estimate", regions, output)

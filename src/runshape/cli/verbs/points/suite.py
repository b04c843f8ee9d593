"""`runshape suite`."""

import sys
from pathlib import Path
from typing import Any

import click

import runshape
from runshape.cli.interrupt import unwind_at_any_stop
from runshape.cli.options import json_option
from runshape.cli.terminal import print_result, say, warn


@click.command("suite")
@click.argument("suite", metavar="SUITE.toml")
@click.option("-o", "--output", required=True, metavar="DIR", help="The folder for all results.")
@click.option(
    "-j", "--jobs", type=click.IntRange(1), metavar="N", help="Workloads at once.  [default: one per core]"
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, such as tcp://node1:8786.")
@click.option("--local", is_flag=True, help="Run here, even if the file has a [cluster].")
@click.option(
    "--wait",
    type=click.FloatRange(0),
    metavar="SECONDS",
    help="Give up on a cluster without workers.  [default: 60; never for a batch queue]",
)
@click.option("--force", is_flag=True, help="Run finished workloads again too.")
@json_option
def command(suite: str, output: str, as_json: bool, **settings: Any) -> None:
    """Run many workloads, here or on a cluster, and compare them.

    \b
    SUITE.toml has a table for each:
        [[workload]]
        name = "xz"
        command = ["xz", "-c", "input.txt"]
    """
    if settings["local"] and settings["scheduler"]:
        raise click.UsageError("Give either --scheduler or --local, not both.")
    unwind_at_any_stop()
    result = runshape.run_suite(suite, output, notify=lambda line: say(line, err=True), **settings)
    print_result(result, as_json)
    warn(f"{each.name}: {warning}" for each in result.workloads for warning in each.warnings)
    for each in result.failed:
        logs = f" Its logs are in {Path(output, each.folder)}." if each.folder else ""
        say(f"{each.name} failed.{logs}", err=True)
    say(f"Next: open {Path(output, 'index.html')}", err=True)
    sys.exit(1 if result.failed else 0)

"""`runshape export`."""

from typing import Any

import click

import runshape
from runshape.cli.options import Count, Size, json_option, sample_options, structure_option
from runshape.cli.terminal import print_result, progress_bar
from runshape.exports.formats import FORMATS


@click.command("export")
@click.argument("source", metavar="INPUT")
@click.option("--format", required=True, type=click.Choice(FORMATS), help="What to write.")
@click.option("-o", "--output", required=True, metavar="PATH", help="The file, prefix or folder.")
@click.option(
    "--warmup",
    type=Count(0),
    help="Instructions before each point.  [default: what the cache needs; else one interval]",
)
@click.option(
    "--cache-size",
    "cache_bytes",
    type=Size(),
    help="The last-level cache that the warm-up must fill.  [default: the recorded machine's, 2MiB]",
)
@click.option(
    "--rep",
    type=click.Choice(["once", "each"]),
    help="How the simulator counts a rep instruction.  [default: once for gem5, else each iteration]",
)
@click.option("--simulator-instructions", type=Count(), help="Its count of the whole run, to compare.")
@click.option("--weights", metavar="FILE", help="SimPoint's weights, if INPUT is its file of points.")
@structure_option
@sample_options
@json_option
def command(source: str, output: str, as_json: bool, **settings: Any) -> None:
    """Write vectors, points or a profile in another tool's format.

    INPUT is a recording, a BBV file, samples, saved phases, or SimPoint's points with --weights
    and --interval.
    Samples are cut by time, so they go only to csv, pprof, callgrind and perfetto.
    """
    with progress_bar() as progress:
        exported = runshape.export(source, output, progress=progress, **settings)
    print_result(exported, as_json, err=True)

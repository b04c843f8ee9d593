"""`runshape complexity`."""

from typing import Any

import click

import runshape
from runshape.cli.options import Count, json_option, merge_option, seed_option, stream_option
from runshape.cli.terminal import print_result, progress_bar


@click.command("complexity")
@click.argument("source", metavar="INPUT")
@click.option(
    "--column",
    metavar="NAME",
    help="The statistic. A recording has ipc, cpi, l1i_misses, l1d_misses, ll_misses, mispredictions, "
    "and code, which depends on no model.  [default: ipc]",
)
@click.option("--samples-per-interval", type=Count(), help="A power of two.  [default: 1024]")
@click.option("--wavelet", default="haar", show_default=True, metavar="NAME", help="As PyWavelets calls it.")
@click.option("--classes", type=click.IntRange(1, 1000), metavar="N", help="[default: by BIC, up to 8]")
@click.option(
    "--by",
    type=click.Choice(["xcor", "coefficients"]),
    default="xcor",
    show_default=True,
    help="What to cluster.",
)
@click.option(
    "--xcor",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.9,
    show_default=True,
    metavar="X",
    help="What a sampling period must keep.",
)
@merge_option
@stream_option
@seed_option
@json_option
def command(source: str, as_json: bool, **settings: Any) -> None:
    """Group intervals by their wavelet complexity.

    INPUT is a recording, a table with a row per sample, or the output of `perf stat -I`.
    """
    with progress_bar() as progress:
        found = runshape.find_complexity(source, progress=progress, **settings)
    print_result(found, as_json)

"""`runshape structures`."""

from typing import Any

import click

import runshape
from runshape.cli.options import json_option, merge_option, seed_option, stream_option
from runshape.cli.terminal import print_result, progress_bar, suggest


@click.command("structures")
@click.argument("recording", metavar="RECORDING")
@click.option("--metrics", metavar="CSV", help="Your own cycles, CPI or IPC per interval, to score by.")
@click.option("--points", type=click.IntRange(1, 10_000), metavar="N", help="Phases of each.  [default: 10]")
@click.option(
    "--structure",
    "structures",
    multiple=True,
    metavar="NAME",
    help="Compare only these, such as loops+reuse or blocks:bits. Repeat it for more.",
)
@merge_option
@stream_option
@seed_option
@json_option
def command(recording: str, as_json: bool, **settings: Any) -> None:
    """Compare the structures by which phases can be found."""
    with progress_bar() as progress:
        compared = runshape.compare_structures(recording, progress=progress, **settings)
    print_result(compared, as_json)
    if not as_json:
        best = min(compared.structures, key=lambda each: each.cov)
        suggest("phases", recording, "--structure", best.name)

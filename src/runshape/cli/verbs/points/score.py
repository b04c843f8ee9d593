"""`runshape score`."""

from typing import Any

import click

import runshape
from runshape.cli.options import json_option, result_options
from runshape.cli.terminal import print_result, progress_bar


@click.command("score")
@click.argument("table", metavar="TABLE")
@result_options
@json_option
def command(as_json: bool, **settings: Any) -> None:
    """Rate a suite's estimated run times against reference times.

    TABLE is a CSV file with the columns workload, points, results and reference, in seconds. The points and
    the results are what `estimate` takes. The score is the geometric mean of reference over estimate.
    """
    with progress_bar() as progress:
        found = runshape.score(progress=progress, **settings)
    print_result(found, as_json)

"""`runshape info`."""

import click

import runshape
from runshape.cli.options import json_option
from runshape.cli.terminal import print_result, progress_bar, suggest


@click.command("info")
@click.argument("path")
@json_option
def command(path: str, as_json: bool) -> None:
    """Describe a recording or samples, and list its streams."""
    with progress_bar() as progress:
        info = runshape.info(path, progress=progress)
    print_result(info, as_json)
    if as_json:
        return
    if isinstance(info, runshape.SamplesInfo):
        suggest("infer", path, "--format", "llvm", "-o", "app.prof")
    else:
        suggest("phases", path)

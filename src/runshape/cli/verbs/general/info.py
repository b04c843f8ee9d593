"""`runshape info`."""

import click

import runshape
from runshape.cli.options import json_option
from runshape.cli.terminal import print_json, progress_bar, show, suggest, warn


@click.command("info")
@click.argument("path")
@json_option
def command(path: str, as_json: bool) -> None:
    """Describe a recording or samples, and list its streams."""
    with progress_bar() as progress:
        info = runshape.info(path, progress=progress)
    warn(info.warnings)
    if as_json:
        print_json(info)
        return
    show(info.summary())
    if isinstance(info, runshape.SamplesInfo):
        suggest("infer", path, "--format", "llvm", "-o", "app.prof")
    else:
        suggest("phases", path)

"""`runshape record`."""

import sys
from functools import partial
from typing import Any

import click

import runshape
from runshape.cli.options import ProgramCommand, json_option, recording_options
from runshape.cli.terminal import print_json, progress_bar, say, say_recorded, suggest, warn


@click.command("record", cls=ProgramCommand)
@click.option("-o", "--output", required=True, metavar="PATH", help="The folder to record into.")
@recording_options
@json_option
@click.argument("program", nargs=-1, required=True, metavar="-- CMD...")
def command(output: str, as_json: bool, program: tuple[str, ...], **settings: Any) -> None:
    """Record a program's run, to analyse later."""
    with progress_bar() as progress:
        stdout = sys.stderr if as_json else None
        info = runshape.record(
            program, output, stdout=stdout, notify=partial(say, err=True), progress=progress, **settings
        )
    warn(info.warnings)
    if as_json:
        print_json(info)
    else:
        say_recorded(info)
        suggest("phases", output)
    sys.exit(info.exit_status)

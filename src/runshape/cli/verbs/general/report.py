"""`runshape report`."""

import click

import runshape
from runshape.cli.options import json_option
from runshape.cli.terminal import print_json, progress_bar, say


@click.command("report")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("-o", "--output", required=True, metavar="FILE.html", help="The page to write.")
@click.option("--binary", metavar="EXE", help="The program or library to show, or a copy of it.")
@json_option
def command(inputs: tuple[str, ...], output: str, binary: str | None, as_json: bool) -> None:
    """Write one offline HTML page about a run.

    INPUT is any mix of a recording or BBV file, its saved phases, samples, and the loops that
    `runshape loops -o` saved.
    """
    with progress_bar() as progress:
        runshape.write_report(inputs, output, binary=binary, progress=progress)
    if as_json:
        print_json({"files": [output]})
    else:
        say(f"Next: open {output}", err=True)

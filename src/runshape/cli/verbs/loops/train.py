"""`runshape train`."""

from typing import Any

import click

import runshape
from runshape.cli.loop_options import FLAGS, WithCompilerFlags, build_option, clang_option, trace_options
from runshape.cli.options import json_option
from runshape.cli.terminal import print_result, progress_bar, suggest


@click.command("train", cls=WithCompilerFlags)
@click.argument("sources", nargs=-1, metavar="[SOURCE...]")
@click.option("-o", "--output", required=True, metavar="FILE.json", help="Where to save the model.")
@build_option
@click.option("--labels", metavar="CSV", help="Your own speed-ups or classes, by file and line.")
@trace_options
@click.option("--evaluate/--no-evaluate", default=True, help="Score it on families that were left out.")
@clang_option
@json_option
@click.pass_context
def command(ctx: click.Context, /, output: str, as_json: bool, **settings: Any) -> None:
    """Train the model that predicts a loop's class of speed-up.

    Without SOURCE or -p it learns from Runshape's own corpus, which gives the model that it comes with.
    """
    with progress_bar() as progress:
        model = runshape.train_model(output, flags=ctx.meta[FLAGS], progress=progress, **settings)
    print_result(model, as_json)
    if not as_json:
        suggest("loops", *settings["sources"] or ["SOURCE"], "--model", output)

"""`runshape parallelize`."""

import shlex
from typing import Any

import click

import runshape
from runshape.cli.loop_options import FLAGS, WithCompilerFlags, build_option, clang_option
from runshape.cli.options import Count, json_option, split_words
from runshape.cli.terminal import print_result, progress_bar, say


@click.command("parallelize", cls=WithCompilerFlags)
@click.argument("sources", nargs=-1, metavar="[SOURCE...]")
@build_option
@click.option(
    "--run",
    required=True,
    metavar="'ARGS'",
    callback=split_words,
    help="The arguments to check and time with.",
)
@click.option("-o", "--output", required=True, metavar="FILE.patch", help="The patch to write.")
@click.option("--save", metavar="FILE.json", help="Also write the result, for `report`.")
@click.option("--threads", type=Count(2), help="How many to time.  [default: all CPUs]")
@click.option(
    "--trace-run", metavar="'ARGS'", callback=split_words, help="Smaller arguments, for the slow traced run."
)
@click.option(
    "--tolerance",
    type=float,
    default=1e-6,
    metavar="SHARE",
    help="By which a reduction may change a number.  [default: 1e-6]",
)
@click.option("--turns", type=Count(6), help="Timings of each build.  [default: 6 to 20]")
@clang_option
@json_option
@click.pass_context
def command(
    ctx: click.Context, /, sources: tuple[str, ...], output: str, as_json: bool, **settings: Any
) -> None:
    """Write a patch with the OpenMP directives that pay, and measure its gain.

    SOURCE is a C, C++ or Fortran file. Copies are edited and built, by $CC, $CXX or $FC; yours never change.
    """
    with progress_bar() as progress:
        patch = runshape.parallelize(
            sources,
            output,
            flags=ctx.meta[FLAGS],
            notify=lambda line: say(line, err=True),
            progress=progress,
            **settings,
        )
    print_result(patch, as_json)
    if not as_json and any(each.kept for each in patch.loops):
        say(f"Next: patch -p1 < {shlex.quote(output)}, and build with {patch.flags}", err=True)

"""`runshape pgo`."""

from typing import Any

import click

import runshape
from runshape.cli.interrupt import unwind_at_any_stop
from runshape.cli.options import Count, json_option, split_words
from runshape.cli.terminal import print_result, progress_bar, say


@click.command("pgo", context_settings={"allow_interspersed_args": False})
@click.option(
    "--build", required=True, metavar="COMMAND", help="A shell command, with {flags} for the compiler."
)
@click.option("--binary", required=True, metavar="PATH", help="The program or library that it builds.")
@click.option(
    "-o", "--output", required=True, metavar="DIR", help="The folder for the profile and the builds."
)
@click.option(
    "--test", metavar="COMMAND", callback=split_words, help="Time this.  [default: the training command]"
)
@click.option("--bolt", is_flag=True, help="Then lay the code out with BOLT.")
@click.option("--turns", type=Count(6), metavar="N", help="Timings of each build.  [default: 10 to 40]")
@click.option("--stdin", metavar="FILE", help="The commands' input.  [default: none]")
@click.option(
    "--compare", multiple=True, metavar="FILE", help="A file that they write, which must not change."
)
@json_option
@click.argument("program", nargs=-1, required=True, metavar="-- CMD...")
def command(program: tuple[str, ...], output: str, as_json: bool, **settings: Any) -> None:
    """Build a program with its own profile, and measure the gain.

    CMD is the training command. It runs many times. It works with clang, GCC, rustc and Go:

    \b
      --build 'make CFLAGS="-O2 {flags}"'
      --build 'cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS="{flags}" && cmake --build build'
      --build 'RUSTFLAGS="{flags}" cargo build --release'
      --build 'go build {flags} -o app'
    """
    unwind_at_any_stop()
    with progress_bar() as progress:
        result = runshape.build_with_pgo(
            program, output, notify=lambda line: say(line, err=True), progress=progress, **settings
        )
    print_result(result, as_json)

"""What `loops` and `train` share."""

from pathlib import Path

import click

from runshape.cli.options import Callback, options, split_words, spread

FLAGS = "runshape.compiler_flags"


class WithCompilerFlags(click.Command):
    """Keeps what follows `--` apart from the sources."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta[FLAGS] = args[end + 1 :]
        return super().parse_args(ctx, spread(args[:end], "--trace", _is_trace))

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMPILER FLAGS]"]


build_option = click.option(
    "-p", "--build", metavar="BUILD_DIR", help="The folder with compile_commands.json."
)
clang_option = click.option(
    "--clang", metavar="PROGRAM", help="The clang to use.  [default: $RUNSHAPE_CLANG, or from PATH]"
)


def trace_options(callback: Callback) -> Callback:
    return options(
        click.option(
            "--trace",
            multiple=True,
            metavar="PATH...",
            help="Traces, or folders of them, from `runshape cc`.",
        ),
        click.option(
            "--run",
            metavar="'ARGS'",
            callback=split_words,
            help="Build the sources with traces, and run them so.",
        ),
        click.option("--accelerator", metavar="FILE.toml", help="The accelerator to model."),
    )(callback)


def _is_trace(word: str) -> bool:
    """Sources may follow the traces."""
    from runshape.inputs import Input, Kind

    return Path(word).exists() and Input(word).kind is Kind.TRACE

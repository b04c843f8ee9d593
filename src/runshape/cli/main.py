"""The `runshape` command: finds the verb, and turns every expected failure into a message and a status."""

import importlib
import os
import pkgutil
import sys
from typing import NoReturn

import click

from runshape.base.errors import LaunchError, RunshapeError
from runshape.base.version import __version__
from runshape.base.wording import printable
from runshape.cli import verbs
from runshape.cli.interrupt import exiting_if_interrupted, release_orphans
from runshape.cli.options import ProgramCommand

_OWN_FAILURE = 125


def _verb_modules() -> dict[str, str]:
    """Each module in a folder of `verbs` is a verb. One that is no Python name has x for +, as in cxx."""
    modules = pkgutil.walk_packages(verbs.__path__, f"{verbs.__name__}.")
    return {each.name.rpartition(".")[2].replace("xx", "++"): each.name for each in modules if not each.ispkg}


class _Verbs(click.Group):
    modules = _verb_modules()

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.modules:
            return None
        command: click.Command = importlib.import_module(self.modules[cmd_name]).command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if isinstance(command, ProgramCommand):
            release_orphans()
        return name, command, rest

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with exiting_if_interrupted():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            with exiting_if_interrupted():
                return super().invoke(ctx)
        except LaunchError as error:
            _fail(str(error), error.exit_status)
        except RunshapeError as error:
            _fail(str(error), self._failure_status(ctx))
        except OSError as error:
            if not error.filename:
                raise
            _fail(
                f"Cannot use {error.filename}: {error.strerror}. Check the path.", self._failure_status(ctx)
            )
        except KeyboardInterrupt:
            _fail("Interrupted.", 130)

    def _failure_status(self, ctx: click.Context) -> int:
        runs_program = isinstance(self.get_command(ctx, ctx.invoked_subcommand or ""), ProgramCommand)
        return _OWN_FAILURE if runs_program else 1


@click.group(cls=_Verbs, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="runshape")
def verb_group() -> None:
    """Record a Linux program, and see the shape of its run.

    \b
    Start with:  runshape run -o out -- PROGRAM ARGS...
    """


def _fail(message: str, exit_status: int) -> NoReturn:
    click.echo("runshape: " + "\n".join(map(printable, message.split("\n"))), err=True)
    sys.exit(exit_status)


def main() -> None:
    try:
        verb_group(prog_name="runshape")
    except MemoryError:
        _fail("Out of memory. Give it more, or a smaller input.", 1)
    except OSError as error:
        # Standard output may be what failed, and Python would try to flush it again on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        _fail(f"Cannot use {error.filename or 'the output'}: {error.strerror}.", 1)

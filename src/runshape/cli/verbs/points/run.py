"""`runshape run`."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

import runshape
from runshape.base.errors import LaunchError
from runshape.cli.interrupt import restore_deadline
from runshape.cli.options import (
    ProgramCommand,
    check_point_options,
    json_option,
    point_options,
    recording_options,
    stream_option,
)
from runshape.cli.terminal import print_json, progress_bar, say, say_recorded, show, warn


@click.command("run", cls=ProgramCommand)
@click.option(
    "-o", "--output", required=True, metavar="DIR", help="The folder for the recording and results."
)
@recording_options
@point_options
@stream_option
@json_option
@click.argument("program", nargs=-1, required=True, metavar="-- CMD...")
def command(output: str, as_json: bool, program: tuple[str, ...], **settings: Any) -> None:
    """Record a program; write its phases, points and report."""
    from runshape.run import WHOLE_PROGRAM_NAME, analyse_into, destination_in
    from runshape.runs.recording.folder import has_recorders, phases_command

    check_point_options(settings["points"], settings["max_points"])
    choice = {name: settings.pop(name) for name in ("points", "max_points", "error_bars", "seed", "stream")}
    folder = Path(output)
    inputs = (*program, settings["machine"], "-")
    with destination_in(folder, inputs) as destination, progress_bar() as progress:
        stdout, notify = sys.stderr if as_json else None, partial(say, err=True)
        info = runshape.record(
            program, destination, stdout=stdout, notify=notify, progress=progress, **settings
        )
        if has_recorders(destination.folder):
            raise LaunchError(
                f"{destination.folder} is still being written, by processes that the program left running. "
                f"When they have ended, run `{phases_command(folder)}`.",
                info.exit_status or 125,
            )
        restore_deadline()
        if info.instructions or not info.exit_status:
            phases, whole = analyse_into(folder, progress=progress, **choice)
    if not info.instructions:
        warn((*info.warnings, "No whole interval was recorded, so there is nothing to analyse."))
        sys.exit(info.exit_status)

    if as_json:
        from runshape.phases.saved import phases_document

        ending = {"exit_status": info.exit_status, "complete": info.complete}
        path = str(folder / WHOLE_PROGRAM_NAME) if whole else None
        print_json({**phases_document(phases), **ending, "whole_program": path})
    else:
        # Standard output is the program's own.
        say_recorded(info)
        show((whole or phases).summary(), err=True)
        if whole:
            say(f"Wrote these regions to {folder / WHOLE_PROGRAM_NAME}.", err=True)
        own = f", for stream {phases.stream} alone" if whole and phases.stream is not None else ""
        say(f"Wrote phases.json, points.simpoints and points.weights in {folder}{own}.", err=True)
        say(f"Next: open {folder / 'report.html'}", err=True)
    warn(whole.warnings if whole and not as_json else phases.warnings)
    sys.exit(info.exit_status)

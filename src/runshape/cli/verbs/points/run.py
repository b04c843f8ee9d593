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
)
from runshape.cli.terminal import print_json, progress_bar, say, say_recorded, show, warn


@click.command("run", cls=ProgramCommand)
@click.option(
    "-o", "--output", required=True, metavar="DIR", help="The folder for the recording and results."
)
@recording_options
@point_options
@json_option
@click.argument("program", nargs=-1, required=True, metavar="-- CMD...")
def command(output: str, as_json: bool, program: tuple[str, ...], **settings: Any) -> None:
    """Record a program; write its phases, points and report."""
    from runshape.run import analyse_into, destination_in
    from runshape.runs.recording.folder import has_recorders, phases_command

    check_point_options(settings["points"], settings["max_points"])
    choice = {name: settings.pop(name) for name in ("points", "max_points", "error_bars", "seed")}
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
            phases = analyse_into(folder, progress=progress, **choice)
    if not info.instructions:
        warn((*info.warnings, "No whole interval was recorded, so there is nothing to analyse."))
        sys.exit(info.exit_status)

    if as_json:
        from runshape.phases.saved import phases_document

        print_json({**phases_document(phases), "exit_status": info.exit_status, "complete": info.complete})
    else:
        # Standard output is the program's own.
        say_recorded(info)
        show(phases.summary(), err=True)
        say(f"Wrote phases.json, points.simpoints and points.weights in {folder}.", err=True)
        say(f"Next: open {folder / 'report.html'}", err=True)
    warn(phases.warnings)
    sys.exit(info.exit_status)

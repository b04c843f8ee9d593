"""`runshape phases`."""

from typing import TYPE_CHECKING, Any

import click

import runshape
from runshape.cli.options import (
    check_point_options,
    json_option,
    point_options,
    sample_options,
    structure_option,
)
from runshape.cli.terminal import print_json, progress_bar, show, suggest, warn

if TYPE_CHECKING:
    from runshape.inputs import Input


@click.command("phases")
@click.argument("source", metavar="INPUT")
@click.option("-o", "--output", metavar="FILE.json", help="Save the phases.")
@point_options
@structure_option
@click.option("--metrics", metavar="CSV", help="Figures per interval that the points should reproduce.")
@sample_options
@json_option
def command(source: str, output: str | None, as_json: bool, **settings: Any) -> None:
    """Find phases and simulation points.

    INPUT is a recording, samples or a BBV file; `-` reads a BBV file from standard input.
    Samples give slices of time, which a simulator cannot use.
    """
    from runshape.inputs import Kind, open_input
    from runshape.outputs import check_outputs
    from runshape.phases.saved import phases_document

    check_point_options(settings["points"], settings["max_points"])
    check_outputs([output], [source, settings["metrics"], settings["binary"]])
    given = open_input(source, Kind.RECORDING, Kind.BBV, Kind.SAMPLES)
    if given.kind is Kind.SAMPLES:
        _of_samples(given, output, as_json, **settings)
        return
    if settings.pop("binary"):
        raise click.UsageError("--binary goes with samples.")
    with progress_bar() as progress:
        phases = runshape.find_phases(given, progress=progress, **settings)
    if output:
        runshape.save_phases(phases, output)
    if as_json:
        print_json(phases_document(phases))
    else:
        show(phases.summary())
    warn(phases.warnings)
    if output and not as_json and phases.processes:
        suggest("export", output, "--format", "looppoint", "-o", "looppoint.json")
    elif output and not as_json and phases.stream is None:
        suggest("export", output, "--format", "simpoint", "-o", "points")
    elif output and not as_json:
        suggest("cut", output, "--format", "champsim", "-o", "regions")


def _of_samples(source: "Input", output: str | None, as_json: bool, **settings: Any) -> None:
    from runshape.sampled_phases.saved import sampled_phases_document

    for name in ("structure", "metrics", "error_bars"):
        if (value := settings.pop(name)) and (name, value) != ("structure", "blocks"):
            raise runshape.RunshapeError(
                f"--{name.replace('_', '-')} needs intervals of instructions, "
                f"and {source} gives slices of time. Leave it out, or record the program."
            )
    if settings["stream"] == "all":
        settings["stream"] = None
    with progress_bar() as progress:
        phases = runshape.find_sampled_phases(source, progress=progress, **settings)
    if output:
        runshape.save_sampled_phases(phases, output)
    if as_json:
        print_json(sampled_phases_document(phases))
    else:
        show(phases.summary())
    warn(phases.warnings)
    if output and not as_json:
        suggest("report", source, output, "-o", "report.html")

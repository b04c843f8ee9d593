"""`runshape info`."""

import click

import runshape
from runshape.base.wording import bytes_text, command_text, count_text, percent_text, plural, shortened
from runshape.cli.options import json_option
from runshape.cli.samples_info import print_samples_info
from runshape.cli.terminal import print_json, print_table, progress_bar, say, suggest, warn
from runshape.runs.samples.data import SamplesInfo

_MOST_STREAMS_SHOWN = 40


@click.command("info")
@click.argument("path")
@json_option
def command(path: str, as_json: bool) -> None:
    """Describe a recording or samples, and list its streams."""
    with progress_bar() as progress:
        info = runshape.info(path, progress=progress)
    warn(info.warnings)
    if as_json:
        print_json(info)
        return
    if isinstance(info, SamplesInfo):
        print_samples_info(info)
        suggest("infer", path, "--format", "llvm", "-o", "app.prof")
        return

    facts = {
        "Command": command_text(info.command),
        "Directory": info.directory,
        "Recorded": f"{info.started} on {info.architecture}, by {info.recorder}",
        "Detail": info.detail,
        **({"Modelled": info.machine.summary} if info.machine else {}),
        "Region": info.region or "the whole run",
        "Instructions": f"{info.instructions:,}, measured",
        "Intervals": f"{info.intervals:,} of {count_text(info.interval_length)} in the busiest stream",
        "Exit status": "unknown" if info.exit_status is None else info.exit_status,
        "State": "complete" if info.complete else "incomplete",
        "Size": f"{bytes_text(info.size_bytes)}, format version {info.format_version}",
    }
    for name, fact in facts.items():
        say(f"{name:<14}{fact}")
    say()
    shown = sorted(info.streams, key=lambda stream: -stream.instructions)[:_MOST_STREAMS_SHOWN]
    print_table(
        [">Stream", ">PID", ">Thread", ">Instructions", ">Share", ">Intervals", "Command"],
        (
            (
                stream.index,
                stream.pid,
                stream.thread,
                f"{stream.instructions:,}",
                percent_text(stream.instructions / (info.instructions or 1)),
                f"{stream.intervals:,}",
                shortened(command_text(stream.command), 70) + ("" if stream.complete else " (incomplete)"),
            )
            for stream in shown
        ),
    )
    if len(shown) < len(info.streams):
        say(f"and {plural(len(info.streams) - len(shown), 'smaller stream')}; --json lists all.")
    suggest("phases", path)

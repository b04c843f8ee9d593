"""`runshape sample`."""

import sys
from typing import Any

import click

import runshape
from runshape.base.wording import plural
from runshape.cli.options import Count, ProgramCommand, json_option
from runshape.cli.terminal import print_json, progress_bar, say, suggest, warn


@click.command("sample", cls=ProgramCommand)
@click.option("-o", "--output", required=True, metavar="PATH", help="The file to write.")
@click.option(
    "--frequency",
    type=Count(),
    metavar="HZ",
    default=499,
    show_default=True,
    help="Samples per CPU second. With --bursts, 499 stands for 99.",
)
@click.option("--bursts", is_flag=True, help="Also trace short bursts of branches, for far better profiles.")
@click.option(
    "--burst-frequency",
    type=Count(1),
    metavar="HZ",
    help="Bursts per CPU second.  [default: what 1% of the time pays for, or a raised --frequency]",
)
@click.option("--pid", type=click.IntRange(1), metavar="PID", help="Sample this running process instead.")
@click.option(
    "--duration",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="With --pid, stop after this long.  [default: at its end, or at Ctrl-C]",
)
@click.option(
    "--event",
    type=click.Choice(["cycles", "cpu-clock"]),
    help="What paces the samples.  [default: cycles if the machine counts them]",
)
@click.option("--force", is_flag=True, help="Replace an existing samples file.")
@json_option
@click.argument("program", nargs=-1, metavar="[-- CMD...]")
def command(output: str, pid: int | None, as_json: bool, program: tuple[str, ...], **settings: Any) -> None:
    """Sample where a program spends its time, at nearly full speed."""
    if bool(program) == bool(pid):
        raise click.UsageError("Give either a command after --, or --pid.")
    if program and settings["duration"]:
        raise click.UsageError("--duration goes with --pid. To limit a command, put `timeout` before it.")
    with progress_bar() as progress:
        stdout = sys.stderr if as_json else None
        info = runshape.sample(pid or program, output, stdout=stdout, progress=progress, **settings)
    warn(info.warnings)
    if as_json:
        print_json(info)
    else:
        taken, threads = plural(info.samples, "sample"), plural(len(info.streams), "thread")
        bursts = f" and {plural(info.bursts, 'burst')}" if info.bursts else ""
        say(
            f"Took {taken} of {info.event}{bursts} in {threads} to {output}; {info.lost_samples:,} lost.",
            err=True,
        )
        if info.samples:
            suggest("infer", output, "--format", "llvm", "-o", "app.prof")
    sys.exit(info.exit_status or 0)

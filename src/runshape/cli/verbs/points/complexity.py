"""`runshape complexity`."""

from typing import Any

import click

import runshape
from runshape.base.wording import count_text, percent_text, plural
from runshape.cli.options import Count, json_option, merge_option, seed_option, stream_option
from runshape.cli.terminal import print_json, print_table, progress_bar, say, warn


@click.command("complexity")
@click.argument("source", metavar="INPUT")
@click.option(
    "--column",
    metavar="NAME",
    help="The statistic. A recording has ipc, cpi, l1i_misses, l1d_misses, ll_misses, mispredictions, "
    "and code, which depends on no model.  [default: ipc]",
)
@click.option("--samples-per-interval", type=Count(), help="A power of two.  [default: 1024]")
@click.option("--wavelet", default="haar", show_default=True, metavar="NAME", help="As PyWavelets calls it.")
@click.option("--classes", type=click.IntRange(1, 1000), metavar="N", help="[default: by BIC, up to 8]")
@click.option(
    "--by",
    type=click.Choice(["xcor", "coefficients"]),
    default="xcor",
    show_default=True,
    help="What to cluster.",
)
@click.option(
    "--xcor",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.9,
    show_default=True,
    metavar="X",
    help="What a sampling period must keep.",
)
@merge_option
@stream_option
@seed_option
@json_option
def command(source: str, as_json: bool, **settings: Any) -> None:
    """Group intervals by their wavelet complexity.

    INPUT is a recording, a table with a row per sample, or the output of `perf stat -I`.
    """
    with progress_bar() as progress:
        found = runshape.find_complexity(source, progress=progress, **settings)
    warn(found.warnings)
    if as_json:
        print_json(found)
        return
    _print_classes(found)
    say()
    _print_comparison(found)


def _print_classes(found: "runshape.Complexity") -> None:
    say(
        f"{plural(len(found.classes), 'class')} of {found.origin} {found.statistic} in "
        f"{plural(len(found.labels), 'interval')} of {found.samples_per_interval:,} samples, by the "
        f"{found.wavelet} wavelet. Sampling once per period keeps a mean XCOR of {found.target_xcor:g}."
    )
    shown = range(0, len(found.scales) - 1, 2 if len(found.scales) > 6 else 1)
    headers = [
        ">Class",
        ">Share",
        ">Mean",
        ">Variation",
        *(f">XCOR {found.scales[level]}" for level in shown),
    ]
    rows = [
        (
            each.label,
            percent_text(each.share),
            f"{each.mean:.4g}",
            percent_text(each.variation),
            *(f"{each.xcor[level]:.2f}" for level in shown),
            count_text(each.period),
            percent_text(each.kept_share),
        )
        for each in found.classes
    ]
    print_table([*headers, f">Period, {found.unit}", ">Intervals that keep it"], rows)


def _print_comparison(found: "runshape.Complexity") -> None:
    say(
        f"CoV of XCOR within {plural(len(found.classes), 'class')}; lower is better. "
        f"Clustering on the XCOR of {found.statistic} wins its own column by construction."
    )
    print_table(
        ["Clustered on", *(f">{name}" for name in found.comparison[0].cov)],
        ((each.method, *map(percent_text, each.cov.values())) for each in found.comparison),
    )

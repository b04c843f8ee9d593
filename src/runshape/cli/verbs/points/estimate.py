"""`runshape estimate`."""

import re
from typing import Any

import click

import runshape
from runshape.cli.options import Count, json_option, result_options, spread
from runshape.cli.terminal import print_result


class _Estimate(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, spread(args, "--versus"))


def _ratio(text: str) -> tuple[str, tuple[str, str]]:
    if not (found := re.fullmatch(r"(?:([^=/]+)=)?([^=/]+)/([^=/]+)", text)):
        raise ValueError(f"{text!r} does not read NAME=COUNT/COUNT.")
    return found[1] or text, (found[2].strip(), found[3].strip())


def _precision(text: str) -> float:
    share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 1e-9 <= share < (1 if text.endswith("%") else 0.5):
        raise ValueError(f"{text!r} is not a precision such as 1% or 0.01.")
    return share


@click.command("estimate", cls=_Estimate)
@click.argument("points", metavar="POINTS")
@click.argument("results", nargs=-1, required=True)
@click.option("--weights", metavar="FILE", help="SimPoint's weights, if POINTS is its file of points.")
@click.option("--versus", multiple=True, metavar="RESULTS...", help="A second design's, for the speed-up.")
@click.option("--instructions", type=Count(), help="Of the whole run, for totals from SimPoint's files.")
@click.option("--ratio", multiple=True, type=_ratio, metavar="NAME=A/B", help="Add a ratio of two counts.")
@click.option("--stat", "stats", multiple=True, metavar="PATTERN", help="Add these counts of gem5.")
@click.option(
    "--precision", type=_precision, default="1%", metavar="SHARE", show_default=True, help="To aim for."
)
@click.option("--interval", type=Count(), help="The instructions that each region should have.")
@click.option("--table", metavar="FILE.csv", help="Write each point's CPI, for `phases --metrics`.")
@result_options
@json_option
def command(as_json: bool, versus: tuple[str, ...], ratio: Any, **settings: Any) -> None:
    """Combine simulated points into whole-run figures.

    POINTS is the folder that `cut` wrote, phases.json, or SimPoint's points with --weights. RESULTS is the
    folder that `simulate` wrote, a CSV file with an `interval` column, or gem5's stats.txt or ChampSim's
    output for each point, in the order in which they start.
    """
    found = runshape.estimate(versus=versus or None, ratios=dict(ratio), **settings)
    print_result(found, as_json)

"""Options and argument types that several verbs share."""

import re
import shlex
from collections.abc import Callable
from datetime import timedelta
from typing import Any, TypeVar

import click

from runshape.base.counts import parse_count

Callback = TypeVar("Callback", bound=Callable[..., Any])

_TIME = re.compile(r"(\d{1,9}(?:\.\d+)?|\.\d+) ?(us|µs|ms|s|min)")
_SECONDS = {"us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "min": 60}
_SIZE = re.compile(r"(\d{1,12}(?:\.\d+)?) ?([kmg]?)(?:i?b)?", re.IGNORECASE)
_BYTES = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
_SHARE = re.compile(r"(\d{1,3}(?:\.\d+)?|\.\d+) ?(%?)")


class Count(click.ParamType):  # type: ignore[type-arg, unused-ignore]  # Generic only in newer clicks.
    """A whole number, typed as 10M, 1e7 or 10,000,000."""

    name = "N"

    def __init__(self, least: int = 1) -> None:
        self.least = least

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            return parse_count(value, self.least)
        except ValueError as error:
            self.fail(str(error), param, ctx)


class Stream(Count):
    name = "N|all"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return "all" if value == "all" else super().convert(value, param, ctx)


class CountOrTime(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """A count, or a time such as 50ms."""

    name = "N|TIME"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> int | timedelta:
        if found := _TIME.fullmatch(str(value).strip()):
            return timedelta(seconds=float(found[1]) * _SECONDS[found[2]])
        try:
            return parse_count(value, 1)
        except ValueError as error:
            self.fail(f"{error} For samples, give a time such as 50ms.", param, ctx)


class Size(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """The bytes of a cache, in which 2M, 2MB and 2MiB are all 2,097,152."""

    name = "SIZE"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        if not (found := _SIZE.fullmatch(str(value).strip())):
            self.fail(f"{value!r} is not a size. Write it like 512KiB or 32MiB.", param, ctx)
        return round(float(found[1]) * _BYTES[found[2].lower()])


class Clock(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """In hertz, typed as 3GHz, 3200MHz or 3e9."""

    name = "HZ"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        text = re.sub(r"(?i) ?hz$", "", str(value).strip())
        try:
            return float(parse_count(text, 1000))
        except ValueError:
            self.fail(f"{value!r} is not a clock. Write it like 3GHz, 3200MHz or 3e9.", param, ctx)


class Share(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """From 0 to 1, typed as 5% or 0.05."""

    name = "SHARE"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        found = _SHARE.fullmatch(str(value).strip())
        if not found or (share := float(found[1]) / (100 if found[2] else 1)) > 1:
            self.fail(f"{value!r} is not a share. Write it like 5% or 0.05.", param, ctx)
        return share


class ProgramCommand(click.Command):
    """A verb that runs the user's program and passes on its status. Its own failures give 125."""

    allow_interspersed_args = False


def split_words(ctx: click.Context, param: click.Parameter, text: str | None) -> list[str] | None:
    try:
        return None if text is None else shlex.split(text)
    except ValueError as error:
        raise click.BadParameter(f"{error}.") from error


def spread(arguments: list[str], flag: str, is_value: Callable[[str], bool] = lambda _: True) -> list[str]:
    """Repeats `flag` before its further values: a shell's pattern gives many, and an option takes one."""
    words: list[str] = []
    for word in arguments:
        follows_flag = words[-2:-1] == [flag] or (words and words[-1].startswith(f"{flag}="))
        if follows_flag and not word.startswith("-") and is_value(word):
            words.append(flag)
        words.append(word)
    return words


def options(*decorators: Callable[[Callback], Callback]) -> Callable[[Callback], Callback]:
    """Several options as one, in the order given."""

    def apply(callback: Callback) -> Callback:
        for decorator in reversed(decorators):
            callback = decorator(callback)
        return callback

    return apply


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead.")
seed_option = click.option("--seed", type=Count(0), default=0, help="For random choices.  [default: 0]")
stream_option = click.option(
    "--stream",
    type=Stream(0),
    help="Which thread, as `info` numbers them, or the whole program.  [default: the busiest]",
)
structure_option = click.option(
    "--structure",
    metavar="NAME",
    help="What an interval's vector counts, such as loops or blocks+working-set:bits.  [default: blocks]",
)
merge_option = click.option("--interval", type=Count(), help="Merge intervals to this many instructions.")


def sample_options(callback: Callback) -> Callback:
    """For a verb that takes samples as well as recordings."""
    return options(
        click.option(
            "--interval",
            type=CountOrTime(),
            help="Merge intervals to this many instructions. For samples, a slice's CPU time, such as 50ms.",
        ),
        click.option(
            "--stream",
            type=Stream(0),
            help="Which thread, as `info` numbers them, or the whole program.  [default: the busiest; for "
            "samples, all]",
        ),
        click.option("--binary", metavar="EXE", help="For samples, a copy of a program that has moved."),
    )(callback)


def recording_options(callback: Callback) -> Callback:
    """Named as the arguments of `runshape.record`."""
    return options(
        click.option(
            "--interval", type=Count(), default="10M", show_default=True, help="Instructions per interval."
        ),
        click.option(
            "--detail",
            type=click.Choice(["code", "memory"]),
            default="memory",
            show_default=True,
            help="`memory` adds strides, the working set, and modelled misses and CPI.",
        ),
        click.option("--machine", metavar="FILE.toml", help="The caches and branch predictor to model."),
        click.option(
            "--engine",
            type=click.Choice(["auto", "native", "valgrind", "qemu"]),
            default="auto",
            show_default=True,
            help="`auto` takes the faster, native one wherever that runs, and QEMU for RISC-V or Arm "
            "programs.",
        ),
        click.option(
            "--cpu",
            type=click.Choice(["valgrind", "baseline", "host"]),
            default="valgrind",
            show_default=True,
            help="What the program is told that it runs on. `baseline` has only SSE2, as gem5 needs. "
            "`host` is the real one.",
        ),
        click.option("--sysroot", metavar="DIR", help="Under QEMU, the folder with the program's libraries."),
        click.option("--from-function", metavar="NAME", help="Start at this function's first call."),
        click.option(
            "--skip", type=Count(0), default=0, help="Leave out each thread's first N instructions."
        ),
        click.option("--length", type=Count(), help="Record only N instructions of each thread."),
        click.option("--one-core", is_flag=True, help="Do not run the models on a second core."),
        click.option("--force", is_flag=True, help="Replace an existing recording."),
    )(callback)


def point_options(callback: Callback) -> Callback:
    return options(
        click.option(
            "--points", type=click.IntRange(1, 10_000), metavar="N", help="Choose this many points."
        ),
        click.option(
            "--max-points",
            type=click.IntRange(1, 10_000),
            metavar="N",
            help="Choose at most this many.  [default: 30]",
        ),
        click.option("--error-bars", is_flag=True, help="Draw 40 points, or N, at random, to get bounds."),
        seed_option,
    )(callback)


def result_options(callback: Callback) -> Callback:
    """For a verb that reads the results of simulated points."""
    return options(
        click.option("--clock", type=Clock(), help="Turn cycles into seconds at this rate, such as 3GHz."),
        click.option(
            "--cache-size",
            "cache_bytes",
            type=Size(),
            help="The simulated last level, to check the warm-up.  [default: from gem5's config.ini]",
        ),
        click.option(
            "--any-length",
            is_flag=True,
            help="Only warn of a region that is not whole, or not of its length.",
        ),
    )(callback)


def check_point_options(points: int | None, max_points: int | None) -> None:
    if points and max_points:
        raise click.UsageError("Give either --points or --max-points, not both.")

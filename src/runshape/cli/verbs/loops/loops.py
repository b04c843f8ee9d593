"""`runshape loops`."""

import re
from pathlib import Path
from typing import Any

import click

import runshape
from runshape.cli.loop_options import FLAGS, WithCompilerFlags, build_option, clang_option, trace_options
from runshape.cli.options import Count, json_option
from runshape.cli.terminal import print_json, progress_bar, say, show, suggest, warn

_TABLE_ROWS = 30


@click.command("loops", cls=WithCompilerFlags)
@click.argument("sources", nargs=-1, metavar="[SOURCE...]")
@build_option
@trace_options
@click.option("--model", metavar="FILE.json", help="A learned model from `runshape train`.")
@click.option(
    "-o", "--output", "outputs", multiple=True, metavar="FILE", help="Save as .json, .csv or .html."
)
@click.option("--details", is_flag=True, help="Print each loop's dependences, blockers and assumptions.")
@click.option("--groups", is_flag=True, help="Print one row for each group of similar loops.")
@click.option("--query", "query_file", metavar="FILE", help="A query in JSON.")
@click.option("--preset", metavar="NAME", help="A ready query: simd, threads, gpu or fixed-function.")
@click.option("--be-true", multiple=True, metavar="FIELD", help="Keep loops where it is true, or not 0.")
@click.option("--be-false", multiple=True, metavar="FIELD", help="Keep loops where it is false, or 0.")
@click.option("--where", multiple=True, metavar="TEST", help="Such as 'fp-ops>=8' or 'function=solve*'.")
@click.option("--order-by", multiple=True, metavar="FIELD[:asc]", help="Largest first, unless :asc.")
@click.option("--limit", type=Count(0), help="Keep the first N.  [default: all; the table shows 30]")
@click.option("--system-headers", is_flag=True, help="Include the loops of system headers.")
@click.option("--optimize", is_flag=True, help="Take the features from optimised code.")
@clang_option
@click.option(
    "-j", "--jobs", type=click.IntRange(1, 4096), metavar="N", help="Files at a time.  [default: all CPUs]"
)
@json_option
@click.pass_context
def command(
    ctx: click.Context,
    /,
    outputs: tuple[str, ...],
    details: bool,
    groups: bool,
    query_file: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """List loops: what each does, and whether it can run in parallel.

    SOURCE is a C, C++ or Fortran file, a .ll or .bc file, or loops that were saved with -o.
    With -p, SOURCE chooses among the build's files and folders.
    With --run or --trace, the loops are ranked by what the program gains if they are accelerated.
    Without, they are ranked by the class of speed-up that a learned model predicts from the source.
    """
    from runshape.loops.query import FIELDS, known_name
    from runshape.loops.saved import loops_document
    from runshape.outputs import check_outputs

    check_outputs(outputs, _files_read(query_file, **settings))
    query_flags = ("be_true", "be_false", "where", "order_by", "limit")
    typed = _typed_query(**{name: settings.pop(name) for name in query_flags})
    with progress_bar() as progress:
        queries: list[Any] = [query_file, typed] if query_file else [typed]
        loops = runshape.find_loops(flags=ctx.meta[FLAGS], query=queries, progress=progress, **settings)
    for output in outputs if loops.files else ():
        if output.lower().endswith(".html"):
            runshape.write_report(loops, output)
        else:
            runshape.save_loops(loops, output)
    if as_json:
        print_json(loops_document(loops))
    elif loops.files:
        tests = (*typed["where"], *typed["order-by"])
        names = [known_name(name, FIELDS, "field") for test in tests for name in test]
        view = "details" if details else "table"
        summary = loops.summary(
            view="groups" if groups else view,
            limit=_TABLE_ROWS if typed["limit"] is None else None,
            fields={name: FIELDS[name].read for name in names},
        )
        show(summary)
    warn(loops.warnings)
    _print_failures(loops)
    if loops.failures:
        ctx.exit(1)
    saved = [each for each in outputs if each.lower().endswith(".json")]
    if saved and not as_json:
        suggest("report", saved[0], "-o", "loops.html")


def _files_read(query_file: str | None, **settings: Any) -> list[object]:
    from runshape.loops.clang.compile_commands import find_database

    commands = settings["build"] and find_database(Path(settings["build"]))
    return [*settings["sources"], query_file, settings["model"], settings["accelerator"], commands]


def _print_failures(loops: "runshape.Loops") -> None:
    from runshape.loops.result.loop_wording import short_path

    for failure in loops.failures:
        separator = "\n" if "\n" in failure.message else " "
        message = f"runshape: {short_path(failure.file)} was not analysed:{separator}{failure.message}"
        for line in message.split("\n"):
            say(line.expandtabs(), err=True)


def _typed_query(
    be_true: tuple[str, ...],
    be_false: tuple[str, ...],
    where: tuple[str, ...],
    order_by: tuple[str, ...],
    limit: int | None,
) -> dict[str, Any]:
    """The flags as the query that they stand for."""
    tests = []
    for test in where:
        if not (found := re.fullmatch(r"([^<>=!]+)([<>=]=?|!=)\s*(.*)", test)):
            raise click.UsageError(
                f"--where {test!r} compares nothing. Write it like 'fp-ops>=8', in quotes."
            )
        tests.append({found[1]: {found[2]: found[3]}})
    order = [name.partition(":") for name in _names(order_by)]
    return {
        "be-true": _names(be_true),
        "be-false": _names(be_false),
        "where": tests,
        "order-by": [{name: direction or True} for name, _, direction in order],
        "limit": limit,
    }


def _names(lists: tuple[str, ...]) -> list[str]:
    return [name for each in lists for name in each.split(",")]

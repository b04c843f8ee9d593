"""Results go to stdout; messages and progress to stderr. Users' text is never read as markup."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import click

from runshape.base.progress import Progress, no_progress
from runshape.base.wording import bytes_text, command_text, count_text, plural, printable

if TYPE_CHECKING:
    import rich.progress

    from runshape import RecordingInfo
    from runshape.base.summary import Summary, Table

_QUIET_SECONDS = 0.7
_REDRAW_SECONDS = 0.1
_UNLIMITED_WIDTH = 10_000


def say(line: str = "", *, err: bool = False) -> None:
    click.echo(printable(line), err=err)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"warning: {warning}", err=True)


def suggest(*arguments: object) -> None:
    """Name the command to run next."""
    say(f"Next: runshape {command_text(map(str, arguments))}", err=True)


def say_recorded(info: "RecordingInfo") -> None:
    ending = f" The program's exit status was {info.exit_status}." if info.exit_status else ""
    say(
        f"Recorded {info.instructions:,} instructions in {plural(len(info.streams), 'stream')} "
        f"to {info.path} ({bytes_text(info.size_bytes)}), with the {info.engine} engine.{ending}",
        err=True,
    )


def print_json(document: Any) -> None:
    """A dataclass or a dict, with schema 1 unless it has its own."""
    from runshape.io.plain_json import json_text, public_fields

    fields = document if isinstance(document, dict) else public_fields(document)
    click.echo(json_text({"schema": 1, **fields}), nl=False)


def print_result(result: Any, as_json: bool, *, err: bool = False) -> None:
    """Its warnings, then its fields or its summary."""
    warn(getattr(result, "warnings", ()))
    if as_json:
        print_json(result)
    else:
        show(result.summary(), err=err)


def show(summary: "Summary", *, err: bool = False) -> None:
    from runshape.base.summary import Hint, Table

    for part in summary.parts:
        if isinstance(part, Table):
            _print_table(part, err)
        elif isinstance(part, dict):
            for name, fact in part.items():
                say(f"{name:<14}{fact}", err=err)
        else:
            say(part.text if isinstance(part, Hint) else part, err=err)


def _print_table(table: "Table", err: bool) -> None:
    rows = [
        [printable(row[column].short) for column in table.columns] for row in table.rows[: table.most_rows]
    ]
    is_ascii = all(cell.isascii() for row in (table.columns, *rows) for cell in row)
    if rows and is_ascii and all(map(table.is_numeric, table.columns)):
        lines = _number_lines(table.columns, rows)
    else:
        lines = _folded_lines(table, rows, err)
    click.echo("\n".join(line.rstrip() for line in lines), err=err)
    if left_out := len(table.rows) - len(rows):
        say(f"and {plural(left_out, table.noun)}; --json lists all.", err=err)


def _number_lines(columns: Sequence[str], rows: list[list[str]]) -> list[str]:
    """Numbers are never folded, so they can do without rich, which is slow to import."""
    widths = [max(map(len, cells)) for cells in zip(columns, *rows, strict=True)]
    header, *lines = ("  ".join(map(str.rjust, row, widths)) for row in (columns, *rows))
    return [click.style(header, bold=True), *lines]


def _folded_lines(table: "Table", rows: list[list[str]], err: bool) -> list[str]:
    """On a narrow terminal only text is folded."""
    from rich.console import Console
    from rich.table import Table as Grid

    is_terminal = (sys.stderr if err else sys.stdout).isatty()
    console = Console(
        stderr=err,
        markup=False,
        emoji=False,
        highlight=False,
        width=None if is_terminal else _UNLIMITED_WIDTH,
    )
    grid = Grid(box=None, pad_edge=False, header_style="bold")
    for column in table.columns:
        if table.is_numeric(column):
            grid.add_column(column, justify="right", no_wrap=True)
        else:
            grid.add_column(column, overflow="fold")
    for row in rows:
        grid.add_row(*row)
    with console.capture() as captured:
        console.print(grid)
    return captured.get().splitlines()


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A callback that draws one line on a terminal, once the work has proved to be long."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    next_draw = time.monotonic() + _QUIET_SECONDS
    bar: rich.progress.Progress | None = None

    def draw(task: str, done: int, total: int | None) -> None:
        nonlocal next_draw, bar
        if time.monotonic() < next_draw:
            return
        next_draw = time.monotonic() + _REDRAW_SECONDS
        bar = bar or stack.enter_context(_new_bar())
        task = printable(task)
        if not bar.tasks or bar.tasks[0].description != task:
            for old in bar.task_ids:
                bar.remove_task(old)
            bar.add_task(task, total=total, amount="")
        amount = f"{min(done / total, 1):.0%}" if total else count_text(done)
        bar.update(bar.task_ids[0], completed=done, total=total, amount=amount, refresh=True)

    with ExitStack() as stack:
        yield draw


def _new_bar() -> "rich.progress.Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[amount]}"),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )

"""Loops as the terminal shows them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from runshape.base.wording import plural, shortened
from runshape.cli.gain_summaries import print_gain_details, print_ranking
from runshape.cli.terminal import print_table, say
from runshape.loops.query import FIELDS, known_name
from runshape.loops.result.loop_wording import dependence_text, headline_of, simd_text, value_text
from runshape.loops.result.loops import VERDICTS, Loop, Loops

_TABLE_ROWS = 30
_IN_EVERY_TABLE = ("file", "line", "function", "verdict", "assumptions")


def print_loops(loops: Loops, *, details: bool, groups: bool, show_all: bool, fields: Sequence[str]) -> None:
    """`fields` get columns of their own."""
    counts = Counter(each.parallel.verdict for each in loops.loops)
    chosen = f"{len(loops.loops):,} of " if len(loops.loops) < loops.total else ""
    verdicts = ", ".join(f"{counts[each]:,} {each}" for each in VERDICTS if counts[each])
    say(
        f"{chosen}{plural(loops.total, 'loop')} in {plural(len(loops.files), 'file')}"
        + (f". Parallel: {verdicts}." if counts else ".")
    )
    if not loops.loops:
        return
    say()
    if groups:
        _print_groups(loops.loops)
    elif details:
        for loop in loops.loops:
            _print_details(loop)
    else:
        shown = loops.loops if show_all else loops.loops[:_TABLE_ROWS]
        if loops.run:
            print_ranking(loops, shown, _own_columns(fields), _place)
        else:
            _print_table(shown, _own_columns(fields))
        say()
        if len(shown) < len(loops.loops):
            say(f"{len(loops.loops) - len(shown):,} more: use --limit N, or a query.")
        say("--details lists each loop's assumptions, blockers and dependences.")


def print_failures(loops: Loops) -> None:
    for failure in loops.failures:
        first, *rest = failure.message.split("\n")
        head = f"runshape: {_short_path(failure.file)} was not analysed:"
        for line in (head, first, *rest) if rest else (f"{head} {first}",):
            say(line.expandtabs(), err=True)


def _own_columns(fields: Sequence[str]) -> list[str]:
    return [
        each
        for each in dict.fromkeys(known_name(name, FIELDS, "field") for name in fields)
        if each not in _IN_EVERY_TABLE
    ]


def _print_table(loops: Sequence[Loop], names: Sequence[str]) -> None:
    rows = (
        (
            _place(loop),
            shortened(loop.function, 32),
            *(value_text(FIELDS[name].read(loop)) for name in names),
            loop.parallel.verdict,
            simd_text(loop.parallel),
            len(loop.parallel.assumptions) or "",
            shortened(headline_of(loop.parallel), 200),
        )
        for loop in loops
    )
    print_table(
        [
            "Loop",
            "Function",
            *(f">{name}" for name in names),
            "Parallel",
            "SIMD",
            ">Assumes",
            "Pragma or blocker",
        ],
        rows,
    )


def _print_groups(loops: Sequence[Loop]) -> None:
    groups: dict[int | None, list[Loop]] = {}
    for loop in loops:
        groups.setdefault(loop.group, []).append(loop)
    counts = ("loads", "stores", "integer-ops", "fp-ops", "branches", "calls")
    rows = (
        (
            group,
            len(members),
            members[0].parallel.verdict,
            *(value_text(members[0].features[name]) for name in counts),
            _place(members[0]),
        )
        for group, members in sorted(groups.items(), key=lambda each: -len(each[1]))
    )
    print_table([">Group", ">Loops", "Parallel", *(f">{name}" for name in counts), "First"], rows)
    say()
    say("The counts are those of each group's first loop. --where group=N lists a group.")


def _print_details(loop: Loop) -> None:
    parallel = loop.parallel
    via = f", through {loop.via}" if loop.via else ""
    say(f"{_place(loop)} in {loop.function}{via}: {parallel.verdict}; SIMD {simd_text(parallel)}")
    items = [("pragma", parallel.pragma), ("first", parallel.rewrite)]
    items += [("blocker", each) for each in parallel.blockers]
    items += [("assumes", each) for each in parallel.assumes]
    items += [("dependence", dependence_text(each)) for each in loop.dependences]
    items.append(("LLVM", value_text(loop.features.get("vectorize-reason"))))
    for label, text in items:
        if text:
            say(f"  {label:<11}{text}")
    print_gain_details(loop)
    say()


def _place(loop: Loop) -> str:
    return f"{_short_path(loop.file)}:{loop.line}"


def _short_path(file: str) -> str:
    path = Path(file)
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else file

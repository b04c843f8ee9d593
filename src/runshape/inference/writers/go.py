"""A pprof profile for `go build -pgo`, which weighs each call by the time spent in the callee's own code."""

import gzip
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from runshape.base.arrays import Integers
from runshape.inference.writers.counted_code import CountedCode
from runshape.io.protobuf import StringTable, message, number, numbers

Place = tuple[int, int]
"""A scope and a line."""


def go_profile(counted: CountedCode, amounts: Integers) -> bytes:
    """`amounts` are each instruction's samples or executions. A function's are shared among its callers.

    The stacks are two calls deep, with what was inlined there: Go reads no further.
    """
    code, lines, calls = counted.code, counted.origins.lines, counted.calls
    function, is_placed = code.graphs.function[code.block], counted.in_described_function & (lines.line > 0)
    spent: dict[int, Counter[Place]] = defaultdict(Counter)
    rows = np.flatnonzero(is_placed & (amounts > 0))
    for owner, scope, line, amount in np.column_stack((function, lines.scope, lines.line, amounts))[
        rows
    ].tolist():
        spent[owner][scope, line] += amount

    callers: dict[int, Counter[Place]] = defaultdict(Counter)
    entry = code.instructions.index.find(calls.target)
    columns = (function[entry], lines.scope[calls.instruction], lines.line[calls.instruction], calls.count)
    rows = np.flatnonzero((entry >= 0) & is_placed[calls.instruction] & (calls.count > 0))
    for callee, scope, line, made in np.column_stack(columns)[rows].tolist():
        callers[callee][scope, line] += made

    ids: dict[Place, int] = {}
    samples = [
        message(2, numbers(1, [ids.setdefault(each, len(ids) + 1) for each in stack]), numbers(2, [amount]))
        for owner, places in spent.items()
        for stack, amount in _stacks(places, callers[owner], int(counted.call_counts[owner]))
    ]
    strings = StringTable()
    kind = message(1, number(1, strings["samples"]), number(2, strings["count"]))
    fields = [kind, *samples, *_places(counted, ids, strings)]
    return gzip.compress(b"".join((*fields, strings.field(6))), 4, mtime=0)


def _stacks(
    spent: Counter[Place], callers: Counter[Place], entries: int
) -> Iterator[tuple[list[Place], int]]:
    """Pairs them off, so that each place has its amount and each caller its share, with few samples."""
    total, entries, before, made = spent.total(), max(entries, callers.total()), 0, 0
    shares: list[tuple[list[Place], int]] = []
    for caller, count in callers.items():
        made += count
        shares.append(([caller], total * made // entries - before))
        before += shares[-1][1]
    shares.append(([], total - before))
    for place, amount in spent.items():
        while amount:
            stack, share = shares.pop()
            if taken := min(amount, share):
                yield [place, *stack], taken
            if share > taken:
                shares.append((stack, share - taken))
            amount -= taken


def _places(counted: CountedCode, ids: dict[Place, int], strings: StringTable) -> Iterator[bytes]:
    declarations, lines = counted.origins.declarations, counted.origins.lines
    parents, call_lines = lines.scope_parent.tolist(), lines.scope_call_line.tolist()
    functions: dict[tuple[str, str, int], int] = {}
    for (scope, line), id_ in ids.items():
        frames = []
        while scope >= 0:
            each = declarations[scope]
            function = functions.setdefault((each.name, each.file, each.line), len(functions) + 1)
            frames.append(message(4, number(1, function), number(2, line)))
            scope, line = parents[scope], call_lines[scope]
        yield message(4, number(1, id_), *frames)
    for (name, file, start), id_ in functions.items():
        texts = number(2, strings[name]), number(3, strings[name]), number(4, strings[file])
        yield message(5, number(1, id_), *texts, number(5, start))

"""pprof's profile.proto, gzipped. The numbers in the calls are its fields'."""

import gzip
from collections import defaultdict
from collections.abc import Iterator

from runshape.base.wording import command_text
from runshape.exports.request import Request
from runshape.exports.result import Exported
from runshape.exports.viewers.opening import VIEWED, open_view, write_view
from runshape.exports.viewers.run_costs import NO_PHASE, RunCosts
from runshape.io.protobuf import StringTable, message, number, numbers
from runshape.runs.code import Function, Module

READS = VIEWED


def write(request: Request) -> Exported:
    view = open_view(request)
    command = command_text(["go", "tool", "pprof", "-top", str(request.output)])
    return write_view(request, view, pprof_profile(view.costs()), command)


def pprof_profile(costs: RunCosts) -> bytes:
    """Tagged with `phase` (its number), `phase_name` and `thread`."""
    strings = StringTable()
    fields = [*_kinds(costs, strings), *_samples(costs, strings), *_places(costs, strings)]
    fields.append(numbers(13, (strings[costs.command], strings[costs.note])))
    return gzip.compress(b"".join((*fields, strings.field(6))), 4, mtime=0)


def _kinds(costs: RunCosts, strings: StringTable) -> Iterator[bytes]:
    def kind(field: int, name: str, unit: str) -> bytes:
        return message(field, number(1, strings[name]), number(2, strings[unit]))

    if costs.sample_period_ns is None:
        yield kind(1, "instructions", "count")
        yield kind(11, "instructions", "count") + number(12, 1)
        return
    yield kind(1, "samples", "count")
    if costs.sample_period_ns:
        yield kind(1, "cpu", "nanoseconds")
        yield kind(11, "cpu", "nanoseconds") + number(12, costs.sample_period_ns)


def _samples(costs: RunCosts, strings: StringTable) -> Iterator[bytes]:
    def tag(key: str, value: str) -> bytes:
        return message(3, number(1, strings[key]), number(2, strings[value]))

    def numbered(phase: int) -> bytes:
        """pprof's filters read "3" as a number, and it drops a 0 that has no unit."""
        return message(3, number(1, strings["phase"]), number(3, phase), number(4, strings["count"]))

    phases = {n: numbered(n) + tag("phase_name", name) for n, name in enumerate(costs.phases)}
    phases[NO_PHASE] = b""
    threads = [tag("thread", name) for name in costs.threads]
    columns = (costs.site, costs.phase, costs.thread, costs.count)
    for site, phase, thread, count in zip(*(each.tolist() for each in columns), strict=True):
        values = (count, count * costs.sample_period_ns) if costs.sample_period_ns else (count,)
        yield message(2, number(1, site + 1), numbers(2, values), phases[phase], threads[thread])


def _places(costs: RunCosts, strings: StringTable) -> Iterator[bytes]:
    ends: dict[Module, int] = defaultdict(int)
    # pprof takes the first mapping for the program.
    for site in sorted(costs.sites, key=lambda site: ".so" in site.function.module.name):
        ends[site.function.module] = max(ends[site.function.module], site.address + 1)
    mappings = {module: id_ for id_, module in enumerate(ends, 1)}
    for module, id_ in mappings.items():
        names = number(5, strings[module.path]), number(6, strings[module.build_id])
        # These flags say that it has names and lines already, which keeps pprof from looking for others.
        yield message(3, number(1, id_), number(3, ends[module]), *names, *(number(n, 1) for n in (7, 8, 9)))

    functions: dict[tuple[Function, str], int] = {}
    for id_, site in enumerate(costs.sites, 1):
        function = functions.setdefault((site.function, site.file), len(functions) + 1)
        line = message(4, number(1, function), number(2, site.line))
        yield message(
            4, number(1, id_), number(2, mappings[site.function.module]), number(3, site.address), line
        )
    for (each, file), id_ in functions.items():
        names = number(2, strings[each.name]), number(3, strings[each.symbol])
        yield message(5, number(1, id_), *names, number(4, strings[file]))

"""The Callgrind format, for KCachegrind and callgrind_annotate. Each phase is an event of its own."""

from collections.abc import Iterator

import numpy as np

from runshape.base.version import __version__
from runshape.base.wording import command_text, printable
from runshape.exports.request import Request
from runshape.exports.result import Exported
from runshape.exports.viewers.opening import VIEWED, open_view, write_view
from runshape.exports.viewers.run_costs import NO_PHASE, RunCosts

_UNKNOWN = "???"
READS = VIEWED


def write(request: Request) -> Exported:
    view = open_view(request)
    costs = view.costs()
    command = command_text(["callgrind_annotate", f"--show={total_event(costs)}", str(request.output)])
    return write_view(request, view, callgrind_profile(costs), command)


def total_event(costs: RunCosts) -> str:
    return "Ir" if costs.sample_period_ns is None else "Samples"


def callgrind_profile(costs: RunCosts) -> bytes:
    table = np.zeros((len(costs.sites), 1 + len(costs.phases)), np.int64)
    in_phase = costs.phase != NO_PHASE
    np.add.at(table[:, 0], costs.site, costs.count)
    np.add.at(table, (costs.site[in_phase], 1 + costs.phase[in_phase]), costs.count[in_phase])
    totals = " ".join(map(str, table.sum(axis=0).tolist()))
    events = {f"Phase{phase}": f"Phase {printable(name)}" for phase, name in enumerate(costs.phases)}
    lines = [
        "# callgrind format",
        "version: 1",
        f"creator: runshape-{__version__}",
        f"cmd: {printable(costs.command)}",
        f"desc: Note: {costs.note}",
        f"positions: {'line' if costs.sample_period_ns is None else 'instr line'}",
        *(f"event: {event} : {name}" for event, name in events.items()),
        f"events: {' '.join([total_event(costs), *events])}",
        f"summary: {totals}",
        "",
        *_body(costs, table),
        "",
        f"totals: {totals}\n",
    ]
    return "\n".join(lines).encode()


def _body(costs: RunCosts, table: np.ndarray) -> Iterator[str]:
    """A function's own file is that of its first address. Lines from others were inlined."""
    ids: dict[tuple[str, str], int] = {}

    def named(kind: str, name: str) -> str:
        """Always with an id, or a name that starts with "(1)" would be read as one."""
        is_new, id_ = (kind, name) not in ids, ids.setdefault((kind, name), len(ids) + 1)
        return f"({id_}) {printable(name).strip() or _UNKNOWN}" if is_new else f"({id_})"

    sites, function, file = costs.sites, None, None
    keys = [(each.function.module.path, each.function.address or 0, each.address) for each in sites]
    for row in sorted(range(len(sites)), key=keys.__getitem__):
        site = sites[row]
        if site.function != function:
            yield f"ob={named('object', site.function.module.path)}"
            yield f"fl={named('file', site.file)}"
            yield f"fn={named('function', site.function.name)}"
        elif site.file != file:
            yield f"fi={named('file', site.file)}"
        function, file = site.function, site.file
        address = "" if costs.sample_period_ns is None else f"{site.address:#x} "
        yield f"{address}{site.line} {' '.join(map(str, table[row].tolist()))}"

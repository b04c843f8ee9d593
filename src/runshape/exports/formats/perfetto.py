"""Perfetto's trace format: track descriptors and track events. The numbers in the calls are its fields'."""

from runshape.exports.request import Request
from runshape.exports.result import Exported
from runshape.exports.viewers.opening import VIEWED, open_view, write_view
from runshape.exports.viewers.run_costs import RunTracks
from runshape.io.protobuf import double, message, number, text

_BEGIN, _END, _COUNTER = 1, 2, 4
_EXPLICIT_ORDER = 3
_ROOT = 1
READS = VIEWED


def write(request: Request) -> Exported:
    view = open_view(request, needs_phases=True)
    contents = "slices of time, by the wall clock" if request.is_sampled else "1 ns stands for 1 instruction"
    command = f"open {request.output} in Perfetto's UI"
    return write_view(request, view, perfetto_trace(view.tracks()), command, contents)


def perfetto_trace(run: RunTracks) -> bytes:
    packets = [_packet(message(60, number(1, _ROOT), text(2, run.title), number(11, _EXPLICIT_ORDER)))]
    events: list[tuple[int, bytes]] = []
    for uuid, track in enumerate(run.tracks, _ROOT + 1):
        counter = message(8) if track.values else b""
        described = number(1, uuid), text(2, track.name), number(5, _ROOT), number(12, uuid), counter
        packets.append(_packet(message(60, *described)))
        for span in track.spans:
            events.append((span.start, _event(uuid, _BEGIN, text(23, span.name))))
            events.append((span.end, _event(uuid, _END)))
        events += ((time, _event(uuid, _COUNTER, double(44, value))) for time, value in track.values)
    # The sort is stable, so a span ends before the next one begins at the same time.
    events.sort(key=lambda event: event[0])
    return b"".join([*packets, *(_packet(number(8, time), event) for time, event in events)])


def _packet(*fields: bytes) -> bytes:
    return message(1, *fields, number(10, 1))


def _event(uuid: int, kind: int, *fields: bytes) -> bytes:
    return message(11, number(9, kind), number(11, uuid), *fields)

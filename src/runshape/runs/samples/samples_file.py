"""Reads the file that `runshape sample` writes."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from runshape.base.arguments import StrPath
from runshape.base.arrays import Integers
from runshape.base.errors import RunshapeError
from runshape.base.wording import percent_text
from runshape.io.chunks import ChunkReader
from runshape.io.plain_json import from_json
from runshape.runs.recording.manifest import RunEnd
from runshape.runs.samples.address_spaces import AddressSpaces, Located
from runshape.runs.samples.bursts import BURST_TAGS, BurstChunks, Bursts
from runshape.runs.samples.chunks import SAMPLES, Notes, SamplingStart
from runshape.runs.samples.data import ModuleSamples, Samples, SamplesInfo, ThreadSamples
from runshape.runs.samples.mappings import NoFile

SAMPLE_ROW = np.dtype([("address", "<i8"), ("pid", "<i4"), ("thread", "<i4"), ("time_ns", "<i8")])


class Places(NamedTuple):
    spaces: AddressSpaces
    located: Located
    time_ns: Integers
    pid: Integers
    thread: Integers


def read_samples_file(path: StrPath, name: str | None = None, binary: StrPath | None = None) -> Samples:
    """All whole chunks. If any are missing, the result says so in its warnings."""
    reader, name = ChunkReader(Path(path), SAMPLES), name or str(path)
    start, end, has_ended = None, None, False
    notes: list[Notes] = []
    batches = [np.empty(0, SAMPLE_ROW)]
    traced = BurstChunks()
    for chunk in reader:
        try:
            if chunk.tag == b"SMPL":
                batches.append(np.frombuffer(chunk.payload, SAMPLE_ROW))
            elif chunk.tag in BURST_TAGS:
                traced.add(chunk.tag, chunk.payload)
            elif chunk.tag == b"NOTE":
                notes.append(from_json(Notes, json.loads(chunk.payload)))
            elif chunk.tag == b"RUN ":
                start = from_json(SamplingStart, json.loads(chunk.payload))
            elif chunk.tag == b"DONE":
                stored = json.loads(chunk.payload)
                end, has_ended = stored and from_json(RunEnd, stored), True
        except (ValueError, RecursionError):
            reader.mark_damaged("malformed")
            break
    if start is None:
        raise RunshapeError(f"{reader.damage or f'{name} is cut short'}. Copy it again, or sample again.")

    cut = (
        f"{name} is incomplete: sampling is still going, `runshape` was killed, or it is cut short. "
        "Its whole chunks are used."
    )
    damaged = f"{reader.damage}. What follows it is left out; copy the file again, or sample again."
    faults = () if has_ended and not reader.damage else (damaged if reader.damage else cut,)
    rows = np.concatenate(batches)
    places = _places(rows[~traced.are_tracers(rows["pid"], rows["address"])], notes, binary)
    samples = described_samples(name, start.event, places, notes, faults)
    info = replace(
        samples.info,
        format_version=reader.version,
        command=start.command,
        started=start.started,
        architecture=start.architecture,
        frequency_hz=start.frequency_hz,
        exit_status=end.exit_status if end else None,
        bursts=traced.count,
    )
    bursts = Bursts(name, traced, places.spaces) if traced.count and traced.runs else None
    return replace(samples, info=info, bursts=bursts)


def located_samples(
    name: str,
    event: str,
    rows: np.ndarray,
    notes: Sequence[Notes],
    faults: tuple[str, ...],
    binary: StrPath | None,
) -> Samples:
    """Rows of SAMPLE_ROW, with the module that each one fell into."""
    return described_samples(name, event, _places(rows, notes, binary), notes, faults)


def _places(rows: np.ndarray, notes: Sequence[Notes], binary: StrPath | None) -> Places:
    address, pid, thread, time_ns = (rows[column].astype(np.int64) for column in SAMPLE_ROW.names or ())
    spaces = AddressSpaces((change for each in notes for change in each.changes), binary)
    return Places(spaces, spaces.locate(pid, time_ns, address), time_ns, pid, thread)


def described_samples(
    name: str, event: str, places: Places, notes: Sequence[Notes], faults: tuple[str, ...]
) -> Samples:
    """The samples, with the `info` that every kind of file can give."""
    spaces, located, time_ns, pid, thread = places
    modules, module = spaces.modules, located.module.clip(0)
    names = {named.thread: named.name for each in notes for named in each.named}
    for fork in sorted((fork for each in notes for fork in each.forked), key=lambda fork: fork.time_ns):
        names.setdefault(fork.pid, names.get(fork.parent, ""))
    keys, counts = np.unique(pid << 32 | thread & 0xFFFFFFFF, return_counts=True)
    threads = zip((keys >> 32).tolist(), keys.astype(np.int32).tolist(), counts.tolist(), strict=True)
    by_module = Counter(dict(zip(modules, np.bincount(module).tolist(), strict=False))).most_common()
    warnings = list(faults)
    if lost := sum(each.lost for each in notes):
        share = percent_text(lost / (lost + len(pid)))
        warnings.append(
            f"The kernel lost {lost:,} samples ({share}), its buffer being full. Lower the frequency."
        )
    if any(each.throttled for each in notes):
        warnings.append("The kernel paused sampling at times, as it took too long. Lower the frequency.")
    is_moved = located.is_moved & (module > 0)
    if is_moved.any():
        moved = modules[np.bincount(module[is_moved]).argmax()]
        warnings.append(
            f"{percent_text(is_moved.mean())} of the samples are in other memory where the code of "
            f"{moved.name} belongs, such as huge pages. It is assumed to hold a copy of that code."
        )
    info = SamplesInfo(
        path=name,
        format_version=None,
        command=(),
        started=None,
        architecture=None,
        event=event,
        frequency_hz=None,
        samples=len(pid),
        lost_samples=lost,
        seconds=(int(time_ns.max()) - int(time_ns.min())) / 1e9 if len(pid) else 0.0,
        complete=not faults,
        exit_status=None,
        streams=tuple(ThreadSamples(p, t, names.get(t) or names.get(p, ""), n) for p, t, n in threads),
        modules=tuple(ModuleSamples(each.path, each.build_id, n) for each, n in by_module if n),
        warnings=tuple(warnings),
    )
    causes = enumerate(np.bincount(-located.module[module == 0]).tolist())
    in_no_file = {NoFile(-cause): count for cause, count in causes if count}
    return Samples(
        info, modules, module, located.offset, time_ns, pid, thread, is_moved, in_no_file, spaces.loaded
    )

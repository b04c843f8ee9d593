"""perf.data files.

The plain kind, of one event, is read here, as printing it would take perf longer than all of inference takes.
Every other kind is read through `perf script`.
"""

import mmap
import re
import shutil
import struct
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.runs.samples.data import Samples
from runshape.runs.samples.perf_records import Layout, read_records, text_at
from runshape.runs.samples.perf_script import read_perf_script
from runshape.runs.samples.samples_file import located_samples

MAGIC = b"PERFILE2"

_HEADER = struct.Struct("<8xQQQQQQ16xQ24x")
_ATTRIBUTES = struct.Struct("<I4xQQQ8xQ24xQ")
_ADDRESS_THREAD_TIME, _BRANCH_STACK, _IDENTIFIER = 0b111, 1 << 11, 1 << 16
_AFTER_TIME = 1 << 6 | 1 << 7 | 1 << 9 | _IDENTIFIER
_IS_FREQUENCY, _IS_ALL_TIMED = 1 << 10, 1 << 18
_BUILD_IDS, _TRACES, _FOLDER, _COMPRESSED = 1 << 2, 1 << 18, 1 << 24, 1 << 27
_ANY_BRANCH, _CALL_STACK = 1 << 3, 1 << 11
_PMU_SHIFT = 32
_HAS_SIZE = 1 << 15
_EVENTS = {(0, 0): "cycles", (0, 1): "instructions", (1, 0): "cpu-clock", (1, 1): "task-clock"}
_DUMMY = (1, 9)


def read_perf_data(path: Path, name: str, binary: StrPath | None = None) -> Samples:
    with path.open("rb") as file:
        data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    try:
        plain = _read_plain(data, name, binary)
    except (struct.error, ValueError, IndexError, OverflowError):
        plain = None  # perf says what is wrong with it.
    return read_through_perf(path, name, binary) if plain is None else plain


def _read_plain(data: memoryview, name: str, binary: StrPath | None) -> Samples | None:
    size, item_bytes, items_at, items_bytes, start, length, features = _HEADER.unpack_from(data)
    if size != _HEADER.size or not length or features & (_TRACES | _FOLDER | _COMPRESSED):
        return None
    items = [_ATTRIBUTES.unpack_from(data, at) for at in range(items_at, items_at + items_bytes, item_bytes)]
    sampled = [item for item in items if item[:2] != _DUMMY]
    # A hybrid processor has the same event once for each kind of core, whose PMU is in its upper bits.
    ((kind, event, rate),) = {(item[0], item[1] % (1 << _PMU_SHIFT), item[2]) for item in sampled}
    fields, flags, branch_kinds = sampled[0][3:]
    if (
        (kind, event) not in _EVENTS
        or len({item[1] >> _PMU_SHIFT for item in sampled}) < len(sampled)
        or fields & _ADDRESS_THREAD_TIME != _ADDRESS_THREAD_TIME
        or (fields & _BRANCH_STACK and branch_kinds & (_ANY_BRANCH | _CALL_STACK) == _ANY_BRANCH)
        or any((item[3] ^ fields) & (_AFTER_TIME | _ADDRESS_THREAD_TIME) for item in items)
        or not flags & _IS_ALL_TIMED
    ):
        return None
    build_ids = _build_ids(data, start + length, features)
    layout = Layout(2 if fields & _IDENTIFIER else 1, (fields & _AFTER_TIME).bit_count())
    notes, rows, done = read_records(
        data[start : start + length], layout, lambda _, path: build_ids.get(path, "")
    )
    if done < length:
        return None
    samples = located_samples(name, _EVENTS[kind, event], rows, [notes], (), binary)
    return replace(samples, info=replace(samples.info, frequency_hz=rate if flags & _IS_FREQUENCY else None))


def _build_ids(data: memoryview, features_at: int, features: int) -> dict[str, str]:
    if not features & _BUILD_IDS:
        return {}
    earlier_features = (features & (_BUILD_IDS - 1)).bit_count()
    start, length = struct.unpack_from("<QQ", data, features_at + 16 * earlier_features)
    table, found = bytes(data[start : start + length]), {}
    while table:
        flags, size = struct.unpack_from("<4xHH", table)
        found[text_at(table[:size], 36)] = table[12:][: table[32] if flags & _HAS_SIZE else 20].hex()
        table = table[max(size, 36) :]
    return found


def read_through_perf(path: Path, name: str, binary: StrPath | None = None) -> Samples:
    if not (perf := shutil.which("perf")):
        raise RunshapeError(f"Reading {name} needs perf. Run: sudo apt install linux-perf")
    if path.name == "data" and path.with_name("data.0").exists():
        path = path.parent
    source = ["--force", "--input", str(path.absolute())]

    def listing(*arguments: str) -> str:
        done = subprocess.run([perf, *arguments, *source], stdin=subprocess.DEVNULL, capture_output=True)
        return done.stdout.decode(errors="surrogateescape")

    build_ids = {
        file: build_id for build_id, file in re.findall(r"(?m)^(\w+) +(.*)$", listing("buildid-list"))
    }
    events = [line for line in listing("evlist", "-v").splitlines() if "sample_type:" in line]
    fields = "comm,pid,tid,event,ip"
    if all(re.search(r" sample_type: \S*\bTIME\b", line) for line in events):
        fields += ",time"
    # Other filters, and `--call-graph lbr`, keep only some branches, between which code did not run straight.
    if any(re.search(r"branch_sample_type: (?!\S*CALL_STACK)\S*\bANY\b", line) for line in events):
        fields += ",brstack"
    shown = ["--show-mmap-events", "--show-task-events", "--show-lost-events", "--hide-call-graph", "--ns"]
    with tempfile.TemporaryFile() as text:
        command = [perf, "script", *source, *shown, "--fields", fields]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=text, stderr=subprocess.PIPE)
        if done.returncode or not text.tell():
            complaint = " ".join(done.stderr.decode(errors="replace").split())[:200] or "it finds no samples"
            raise RunshapeError(f"perf cannot read {name}: {complaint}. Copy it again, or record again.")
        text.seek(0)
        return read_perf_script(text, name, build_ids=build_ids, binary=binary)

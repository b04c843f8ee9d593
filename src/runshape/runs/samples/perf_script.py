"""The text that `perf script` prints, with whichever fields were asked for."""

import io
import re
from array import array
from collections.abc import Mapping
from dataclasses import replace
from typing import IO

import numpy as np

from runshape.base.arguments import StrPath
from runshape.base.arrays import Flags
from runshape.base.errors import RunshapeError
from runshape.base.wording import listed, plural, shortened
from runshape.runs.samples.address_spaces import ANY_PROCESS, KERNEL_START, AddressSpaces
from runshape.runs.samples.chunks import Named, Notes
from runshape.runs.samples.data import Branches, Samples
from runshape.runs.samples.mappings import NO_PARENT, Forked, Mapped, NoFile, is_library
from runshape.runs.samples.perf_events import UNNAMED, chosen_events
from runshape.runs.samples.perf_lines import Head, Place, branches_in, is_source, place_at, split_line
from runshape.runs.samples.perf_places import LARGEST_OFFSET, ROW, TextPlaces
from runshape.runs.samples.samples_file import Places, described_samples

MAX_LINE_CHARACTERS = 1 << 16
MAX_SAMPLES = 1 << 26
_MAX_LINES_WITHOUT_SAMPLE = 2_000_000
_MAX_STRAY_LINES_AT_START = 1000
_WIDTH = len(ROW.names or ())
_NO_HEAD = Head(None, None, None, 0, "")

_MAPPING = re.compile(
    r"MMAP2? (-?\d{1,9})/(-?\d{1,9}): \[(0x[0-9a-f]+|0)\((0x[0-9a-f]+|0)\) @ (0x[0-9a-f]+|0)"
    r"(?: <(\w+)>)?[^\]]*\]: (\S+) (.*)"
)
_FORK = re.compile(r"FORK\((\d{1,9}):(\d{1,9})\):\((\d{1,9}):")
_NAME = re.compile(r"COMM( exec)?.*:(\d{1,9})/(\d{1,9})$")
_BEFORE_START = re.compile(r" 0[.,]0+: +$")
_INDENTED_FRAME = re.compile(r"\t|(?=[ 0-9a-f]{18}) {2,}+[0-9a-f]++(?<=.{18})(?: |$)")


def read_perf_script(
    file: IO[bytes],
    name: str,
    *,
    encoding: str = "utf-8",
    build_ids: Mapping[str, str] | None = None,
    binary: StrPath | None = None,
) -> Samples:
    """Of a call graph only the first frame is used. `binary` helps where the text has no mappings."""
    parser = _Parser(name, build_ids or {})
    text = io.TextIOWrapper(file, encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS), ""), 1):
        if len(line) == MAX_LINE_CHARACTERS or "\0" in line:
            raise RunshapeError(f"{name}, line {number:,}, is not perf's text. {_KINDS_OF_INPUT}")
        parser.take(number, line.rstrip())
    return parser.finish(binary)


_KINDS_OF_INPUT = "Give samples, perf.data, the text of `perf script`, a recording or JSON graphs."


class _Parser:
    """Mappings and samples are put in order by their line numbers, as times may be missing."""

    def __init__(self, name: str, build_ids: Mapping[str, str]) -> None:
        self._name, self._build_ids = name, build_ids
        self._changes: list[Mapped | Forked] = []
        self._process_of: dict[int, int] = {}
        self._thread_names: dict[int, str] = {}
        self._events: dict[str, int] = {}
        self._files = {"": 0}
        self._symbols = {("", 0): 0}
        self._rows, self._count = array("q"), 0
        """A ROW per sample."""
        self._branches = array("q")
        self._head: Head | None = None
        """Of a sample whose address is still to come, or may yet be replaced by that of a frame."""
        self._is_placed = self._is_in_frames = False
        self._inlined_at: int | None = None
        """The address of a first frame that names no file. The frames of its callers may."""
        self._has_heads = self._has_records = self._has_addresses = self._frames_are_offsets = False
        self._lost, self._last_sample_line = 0, 0
        self._stray_count, self._first_stray, self._last_stray_line = 0, "", -1

    def take(self, number: int, line: str) -> None:
        if number - self._last_sample_line > _MAX_LINES_WITHOUT_SAMPLE or self._count > MAX_SAMPLES:
            raise RunshapeError(
                f"{self._name}, line {number:,}: past the limit of {MAX_SAMPLES:,} samples, or of "
                f"{_MAX_LINES_WITHOUT_SAMPLE:,} lines without one. Is it the right file?"
            )
        if not line or line[0] == "#":
            self._is_in_frames = False
        elif "PERF_RECORD_" in line:
            self._take_record(number, *line.partition("PERF_RECORD_")[::2])
        elif line[0] == "\t" or (_INDENTED_FRAME.match(line) and self._expects_frames(number)):
            self._take_frame(number, line)
        elif is_source(line) or (line.lstrip().startswith(("0x", "ABI:")) and self._is_in_frames):
            self._take_branches(number, line)
        else:
            self._take_sample(number, line)

    def _expects_frames(self, number: int) -> bool:
        """Whether an indented address is a frame whose tab became spaces, and not a sample of its own."""
        return self._has_heads or self._is_in_frames or number > self._last_sample_line + 1

    def _take_sample(self, number: int, line: str) -> None:
        head, place = split_line(line)
        self._head, self._is_placed, self._is_in_frames = head, False, False
        self._has_heads = self._has_heads or head is not None
        if place and (head or (place.address > 0xFF and not self._has_heads)):
            self._add(number, place, is_frame=False)
        elif not head and "/0x" not in line:
            self._note_stray(number, line)
        self._take_branches(number, line)

    def _take_frame(self, number: int, line: str) -> None:
        if not self._is_in_frames and (self._head or not self._has_heads):
            if place := place_at(line):
                self._add(number, place, is_frame=True)
                self._stray_count -= self._last_stray_line == number - 1  # It was the field comm, alone.
                self._head, self._inlined_at = None, None if place.file else place.address
        elif self._inlined_at is not None:
            if (place := place_at(line)) and place.address == self._inlined_at:
                self._rows[-3:-1] = array("q", self._numbers(place))
            else:
                self._inlined_at = None
        if ".so" in line and not self._frames_are_offsets and (place := place_at(line)):
            self._frames_are_offsets = is_library(place.file) and place.address < LARGEST_OFFSET
        self._is_in_frames = True
        self._take_branches(number, line)

    def _add(self, number: int, place: Place, *, is_frame: bool, is_address: bool = True) -> None:
        name, pid, thread, time_ns, event = self._head or _NO_HEAD
        if pid is None:
            pid = thread = ANY_PROCESS
        elif thread is None:
            pid, thread = self._process_of.get(pid, pid), pid
        else:
            self._process_of[thread] = pid
        if name and thread != ANY_PROCESS:
            self._thread_names[thread] = name
        if self._head and self._is_placed:  # What stood before its frames was the field addr.
            del self._rows[-_WIDTH:]
            self._count -= 1
        event_number = self._events.setdefault(event or UNNAMED, len(self._events))
        self._rows.extend(
            (number, pid, thread, time_ns, event_number, place.address, *self._numbers(place), is_frame)
        )
        self._count += 1
        self._is_placed, self._last_sample_line, self._inlined_at = True, number, None
        self._has_addresses = self._has_addresses or is_address

    def _numbers(self, place: Place) -> tuple[int, int]:
        return (
            self._files.setdefault(place.file, len(self._files)),
            self._symbols.setdefault((place.symbol, place.symbol_start), len(self._symbols)),
        )

    def _take_branches(self, number: int, line: str) -> None:
        for source, target in branches_in(line):
            if not self._is_placed:  # There is only a stack, whose newest target stands for the sample.
                self._add(number, Place(target, "", "", 0), is_frame=False, is_address=False)
            self._branches.extend((self._count - 1, source, target))

    def _take_record(self, number: int, head: str, record: str) -> None:
        self._has_records = True
        if found := _MAPPING.match(record):
            pid, thread = map(int, found.group(1, 2))
            start, size, offset = (int(each, 16) for each in found.group(3, 4, 5))
            self._process_of[thread] = pid
            if "x" in found[7]:
                build_id = found[6] or self._build_ids.get(found[8], "")
                self._changes.append(Mapped(number, pid, start, size, offset, found[8], build_id))
        elif found := _FORK.match(record):
            pid, thread, parent = map(int, found.groups())
            self._process_of[thread] = pid
            if pid != parent and not _BEFORE_START.search(head):  # It may have run another program since.
                self._changes.append(Forked(number, pid, parent))
        elif found := _NAME.match(record):
            self._process_of[int(found[3])] = int(found[2])
            if found[1]:
                self._changes.append(Forked(number, int(found[2]), NO_PARENT))
        elif found := re.match(r"LOST lost (\d{1,18})", record):
            self._lost += int(found[1])

    def _note_stray(self, number: int, line: str) -> None:
        if not self._stray_count:
            self._first_stray = f"line {number:,} ({shortened(line.strip(), 40)})"
        self._stray_count, self._last_stray_line = self._stray_count + 1, number
        if not self._rows and self._stray_count > _MAX_STRAY_LINES_AT_START:
            raise self._without_samples()

    def _without_samples(self) -> RunshapeError:
        if self._first_stray:
            return RunshapeError(
                f"Cannot read {self._name}: {self._first_stray} is not perf's text. {_KINDS_OF_INPUT}"
            )
        if self._has_heads:
            return RunshapeError(
                f"{self._name} has no addresses. If perf printed it, add the field: `perf script -F +ip`."
            )
        fix = "Sample a run that computes for longer." if self._has_records else _KINDS_OF_INPUT
        return RunshapeError(f"Cannot read {self._name}: it holds no samples. {fix}")

    def finish(self, binary: StrPath | None) -> Samples:
        if not self._count or self._stray_count > self._count:
            raise self._without_samples()
        rows = np.frombuffer(self._rows, ROW)
        in_user_space = np.bincount(rows["event"], rows["address"] < KERNEL_START, len(self._events))
        events = chosen_events(dict(zip(self._events, in_user_space.astype(int).tolist(), strict=True)))
        is_kept = np.isin(rows["event"], [self._events[each] for each in events])
        kept, spaces = rows[is_kept], AddressSpaces(self._changes, binary)
        text = TextPlaces(spaces, list(self._files), list(self._symbols), self._frames_are_offsets, binary)
        found = text.locate(kept)

        faults = []
        is_unplaced = np.isin(found.module, (NoFile.UNMAPPED, NoFile.UNKNOWN_BASE))
        if not spaces.loaded and is_unplaced.mean() > 0.5:
            if not (found.module > 0).any():
                raise RunshapeError(
                    f"{self._name} does not say where the program was loaded. {NoFile.UNKNOWN_BASE.fix}"
                )
            faults.append(
                f"{self._name} has no mappings, and most of its samples cannot be placed without. "
                f"{NoFile.UNKNOWN_BASE.fix}"
            )
        if self._stray_count:
            faults.append(
                f"{self._name}: skipped {plural(self._stray_count, 'line')}, from {self._first_stray}."
            )
        branches = self._located_branches(text, rows, is_kept) if self._branches else None
        notes = Notes(named=tuple(Named(*each) for each in self._thread_names.items()), lost=self._lost)
        places = Places(spaces, found, kept["time_ns"], kept["pid"], kept["thread"])
        samples = described_samples(self._name, listed(events, "and"), places, [notes], tuple(faults))
        warnings = samples.info.warnings
        if len(events) < len(self._events):
            warnings += (f"{self._name} has several events. Only {samples.info.event} is used.",)
        return replace(samples, info=replace(samples.info, warnings=warnings), branches=branches)

    def _located_branches(self, text: TextPlaces, rows: np.ndarray, is_kept: Flags) -> Branches | None:
        stacks = np.frombuffer(self._branches, np.int64).reshape(-1, 3)
        sample, *addresses = stacks[is_kept[stacks[:, 0]]].T
        source, target = (
            text.by_mappings(rows["pid"][sample], rows["line"][sample], each) for each in addresses
        )
        if not (source.module > 0).any():
            return None
        ends = (source.module.clip(0), source.offset, target.module.clip(0), target.offset)
        return Branches((np.cumsum(is_kept) - 1)[sample], *ends, has_addresses=self._has_addresses)

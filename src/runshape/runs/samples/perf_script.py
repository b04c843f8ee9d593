"""The text that `perf script` prints, with whichever fields were asked for."""

import io
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from runshape.base.arguments import StrPath
from runshape.base.arrays import Integers
from runshape.base.errors import RunshapeError
from runshape.base.wording import plural, shortened
from runshape.binary.elf import ElfFile
from runshape.binary.program import Program
from runshape.runs.samples.address_spaces import ANY_PROCESS, AddressSpaces, Forked, Mapped
from runshape.runs.samples.data import Branches, Samples
from runshape.runs.samples.samples_file import Named, Notes, Places, described_samples

MAX_LINE_CHARACTERS = 1 << 16
MAX_SAMPLES = 1 << 26
_MAX_LINES_WITHOUT_SAMPLE = 2_000_000
_MAX_STRAY_LINES_AT_START = 1000
_UNRESOLVED = 0
_COLUMNS = ("line", "pid", "thread", "time_ns", "event", "address", "file", "is_frame")
_ROW = np.dtype([(name, np.int64) for name in _COLUMNS])

_HEAD = re.compile(
    r" *(?:(?P<name>\S.{0,63}?) +)??(?P<pid>-?\d{1,9})(?:/(?P<thread>-?\d{1,9}))? +(?:\[\d+\] +)?"
    r"(?:(?P<time>\d{1,9}\.\d{1,9}): *(?:\d+ +(?=\S+:(?:\s|$)))?|(?:\d+ +)?(?=\S+:(?:\s|$)|PERF_RECORD))"
    r"(?:(?P<event>(?!PERF_RECORD)\S+):(?: +|$))?"
)
_BARE_PID = re.compile(r" *(?P<pid>\d{1,9})(?:/(?P<thread>\d{1,9}))? +(?=[0-9a-f]{4,16}(?: |$))")
_PLACE = re.compile(r"\s*([0-9a-f]{1,16})(?: +(.*?)(?:\+0x([0-9a-f]+))? *\(([/\[].*?)\)(?= +0x|$)| |$)")
_BRANCH = re.compile(r"(?<!\S)0x([0-9a-f]{1,16})(?:\(.*?\))?/0x([0-9a-f]{1,16})(?:\(.*?\))?/")
_MAPPING = re.compile(
    r"MMAP2? (-?\d{1,9})/(-?\d{1,9}): \[(0x[0-9a-f]+|0)\((0x[0-9a-f]+|0)\) @ (0x[0-9a-f]+|0)"
    r"(?: <(\w+)>)?[^\]]*\]: (\S+) (.*)"
)
_FORK = re.compile(r"FORK\((\d{1,9}):(\d{1,9})\):\((\d{1,9}):")
_NAME = re.compile(r"COMM.*:(\d{1,9})/(\d{1,9})$")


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
        self._rows = array("q")
        """A _ROW per sample."""
        self._branches = array("q")
        self._symbol_addresses: dict[tuple[int, int], dict[str, int]] = defaultdict(dict)
        """Where symbols were, by thread and file."""
        self._head: tuple[int, ...] | None = None
        """Of a sample whose address is still to come."""
        self._is_in_frames = False
        self._lost, self._last_sample_line = 0, 0
        self._stray_count, self._first_stray = 0, ""

    def take(self, number: int, line: str) -> None:
        if number - self._last_sample_line > _MAX_LINES_WITHOUT_SAMPLE or len(self._rows) > 8 * MAX_SAMPLES:
            raise RunshapeError(
                f"{self._name}, line {number:,}: past the limit of {MAX_SAMPLES:,} samples, or of "
                f"{_MAX_LINES_WITHOUT_SAMPLE:,} lines without one. Is it the right file?"
            )
        if not line or line[0] == "#":
            self._is_in_frames = False
        elif "PERF_RECORD_" in line:
            self._take_record(number, line.partition("PERF_RECORD_")[2])
        elif line[0] == "\t":
            if not self._is_in_frames:
                self._take_place(number, line, 0, is_frame=True)
            self._is_in_frames = True
            self._take_branches(line)
        elif line.lstrip().startswith("0x") and _BRANCH.search(line):
            if not self._is_in_frames:  # There is only a stack, whose newest target stands for the sample.
                self._take_place(number, _BRANCH.findall(line)[0][1], 0, is_frame=False)
            self._take_branches(line)
        else:
            head = _HEAD.match(line) or _BARE_PID.match(line)
            self._head, self._is_in_frames = head and self._read_head(head.groupdict()), False
            if not head or head.end() < len(line):
                self._take_place(number, line, head.end() if head else 0, is_frame=False)
                self._take_branches(line)

    def _read_head(self, head: dict[str, str | None]) -> tuple[int, ...]:
        thread = int(head["thread"] or head["pid"] or 0)
        if head["thread"]:
            self._process_of[thread] = int(head["pid"] or 0)
        if name := head.get("name"):
            self._thread_names[thread] = name
        seconds, _, fraction = (head.get("time") or "0").partition(".")
        event = self._events.setdefault(head.get("event") or "", len(self._events))
        return self._process_of.get(thread, thread), thread, int(seconds + fraction.ljust(9, "0")), event

    def _take_place(self, number: int, line: str, start: int, *, is_frame: bool) -> None:
        head, self._head = self._head, None
        if not (place := _PLACE.match(line, start)) or (not head and len(place[1]) < 3):
            self._note_stray(number, line)
            return
        head = head or (ANY_PROCESS, ANY_PROCESS, 0, self._events.setdefault("", len(self._events)))
        address, file = _address(place[1]), self._files.setdefault(place[4] or "", len(self._files))
        self._rows.extend((number, *head, address, file, is_frame))
        self._last_sample_line = number
        if place[3]:
            self._symbol_addresses[head[1], file][place[2]] = address - _address(place[3][:16])

    def _take_branches(self, line: str) -> None:
        for source, target in _BRANCH.findall(line) if "/0x" in line and self._rows else ():
            self._branches.extend((len(self._rows) // 8 - 1, _address(source), _address(target)))

    def _take_record(self, number: int, record: str) -> None:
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
            if pid != parent:
                self._changes.append(Forked(number, pid, parent))
        elif found := _NAME.match(record):
            self._process_of[int(found[2])] = int(found[1])
        elif found := re.match(r"LOST lost (\d{1,18})", record):
            self._lost += int(found[1])

    def _note_stray(self, number: int, line: str) -> None:
        self._stray_count += 1
        self._first_stray = self._first_stray or f"line {number:,} ({shortened(line.strip(), 40)})"
        if not self._rows and self._stray_count > _MAX_STRAY_LINES_AT_START:
            raise self._without_samples()

    def _without_samples(self) -> RunshapeError:
        cause = f"{self._first_stray} is not perf's text" if self._first_stray else "it holds no samples"
        return RunshapeError(f"Cannot read {self._name}: {cause}. {_KINDS_OF_INPUT}")

    def finish(self, binary: StrPath | None) -> Samples:
        if not self._rows or self._stray_count > len(self._rows):
            raise self._without_samples()
        rows = np.frombuffer(self._rows, _ROW)
        event = int(np.bincount(rows["event"]).argmax())
        is_kept = rows["event"] == event
        kept = rows[is_kept]
        line, pid = kept["line"], kept["pid"]
        spaces = AddressSpaces(self._changes)
        known_pids = [each for each in np.unique(pid).tolist() if spaces.knows(each)]
        owner = np.where(np.isin(pid, known_pids), pid, ANY_PROCESS)
        module, offset = spaces.locate(owner, line, kept["address"])
        faults = list(self._place_by_file(spaces, binary, kept, module, offset))
        if len(self._events) > 1:
            faults.append(f"{self._name} has several events. Only {list(self._events)[event]} is used.")
        if self._stray_count:
            faults.append(
                f"{self._name}: skipped {plural(self._stray_count, 'line')}, from {self._first_stray}."
            )

        branches = None
        if self._branches:
            stacks = np.frombuffer(self._branches, np.int64).reshape(-1, 3)
            sample, source, target = stacks[is_kept[stacks[:, 0]]].T
            sample = (np.cumsum(is_kept) - 1)[sample]
            ends = [spaces.locate(owner[sample], line[sample], each) for each in (source, target)]
            branches = Branches(sample, *ends[0], *ends[1]) if ends[0][0].any() else None
        notes = Notes(named=tuple(Named(*each) for each in self._thread_names.items()), lost=self._lost)
        event_name = list(self._events)[event] or "an unnamed event"
        places = Places(spaces.modules, module, offset, kept["time_ns"], pid, kept["thread"])
        samples = described_samples(self._name, event_name, places, [notes], tuple(faults))
        return replace(samples, branches=branches)

    def _place_by_file(
        self,
        spaces: AddressSpaces,
        binary: StrPath | None,
        kept: np.ndarray,
        module: Integers,
        offset: Integers,
    ) -> Iterator[str]:
        """Places the samples whose lines name another file than the mappings do, in `module` and `offset`."""
        thread, address, is_frame = kept["thread"], kept["address"], kept["is_frame"] > 0
        known_ids = {each.path: each.build_id for each in self._changes if isinstance(each, Mapped)}
        for path, number in self._files.items():
            agreeing = [
                n for each, n in spaces.numbers.items() if each.path == path.removesuffix(" (deleted)")
            ]
            rows = np.flatnonzero((kept["file"] == number) & ~np.isin(module, agreeing))
            if not path or not len(rows):
                continue
            module[rows], offset[rows] = spaces.number(path, known_ids.get(path, "")), address[rows]
            if path.startswith("/"):
                readable = binary if binary and Path(binary).name == Path(path).name else path
                found = self._offsets(readable, number, thread[rows], address[rows])
                # In a call graph, perf 6.1 prints offsets in the file, and perf 6.12 addresses.
                is_offset = (found < 0) & is_frame[rows] & (address[rows] < 1 << 32)
                offset[rows] = np.where(is_offset, address[rows], found)
                module[rows[offset[rows] < 0]] = _UNRESOLVED
        if not self._changes and np.mean(module == _UNRESOLVED) > 0.5:
            fix = "Print it again with `perf script --show-mmap-events`."
            if not module.any():
                raise RunshapeError(f"{self._name} does not say where the program was loaded. {fix}")
            yield f"{self._name} has no mappings, and most of its samples cannot be placed without. {fix}"

    def _offsets(self, path: StrPath, file: int, thread: Integers, address: Integers) -> Integers:
        """Without a mapping, the symbols on a thread's lines tell how far the file was moved. -1 if not."""
        offsets = np.full(len(address), -1)
        with suppress(RunshapeError):
            program = Program(ElfFile(path))
            for each in np.unique(thread).tolist():
                shifts = Counter(
                    seen - linked
                    for symbol, seen in self._symbol_addresses[each, file].items()
                    for linked in program.symbols.addresses_of(symbol)
                    if (seen - linked) % 4096 == 0
                )
                if program.elf.is_fixed or shifts:
                    shift = shifts.most_common(1)[0][0] if shifts else 0
                    offsets[thread == each] = program.elf.code_offsets(address[thread == each] - shift)
        return offsets


def _address(digits: str) -> int:
    """The kernel's addresses lose their top bit, and still match nothing."""
    return int(digits, 16) & (1 << 63) - 1

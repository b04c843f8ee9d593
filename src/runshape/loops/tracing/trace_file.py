"""Reads the trace files of any number of processes into one trace. native/looptrace/output.c writes them."""

import os
import signal
import struct
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.wording import command_text, plural, shortened
from runshape.inputs import Kind, open_input
from runshape.io.chunks import ChunkReader, FileKind
from runshape.loops.tracing.descriptors import read_code
from runshape.loops.tracing.trace import (
    COUNTED_KINDS,
    DEPENDENCE_KINDS,
    KIND_NAMES,
    FunctionCode,
    LoopRecord,
    LoopSite,
    Sample,
    Site,
    Trace,
)

TRACE = FileKind("a loop trace", b"RSLOOPS\n", 1)
FOLDER_SETTING = "RUNSHAPE_TRACE"

_LOOP = struct.Struct(f"<{8 + COUNTED_KINDS + 1}Q")
_NESTED, _UNTRACED, _UNTRACED_NS, _REPEATED = 3, 4, 5, 6
_EXITED, _SIGNALLED = 0, 1
_SAMPLE_HEADER_WORDS = 3
_KEPT_WINDOWS = 2
_NAMED_PROBLEMS = 3

T = TypeVar("T")


def read_traces(paths: Iterable[StrPath]) -> Trace:
    """Each path is a trace file, or a folder of them."""
    files = {os.path.realpath(file): file for path in paths for file in _files_of(Path(path))}
    merger = _Merger()
    for file in files.values():
        merger.add(file)
    trace, problems = merger.trace, merger.problems
    if not trace.processes:
        raise RunshapeError(problems[0] if problems else "No trace was given.")
    trace.warnings += problems[:_NAMED_PROBLEMS]
    if others := problems[_NAMED_PROBLEMS:]:
        trace.warnings.append(f"{plural(len(others), 'more process')} did not end well either.")
    return trace


def _files_of(path: Path) -> list[Path]:
    try:
        open_input(path, Kind.TRACE)
    except RunshapeError as error:
        raise RunshapeError(
            f"{error} A program that `runshape cc` or `runshape c++` has built writes one "
            f"into ${FOLDER_SETTING}, or else into runshape-trace."
        ) from error
    return sorted(path.glob("*.trace")) if path.is_dir() else [path]


class _Merger:
    def __init__(self) -> None:
        self.trace = Trace()
        self.problems: list[str] = []
        self._read_code = cache(read_code)
        self._code: dict[int, tuple[FunctionCode, int]] = {}
        self._notes_hazards = True

    def add(self, path: Path) -> None:
        reader = ChunkReader(path, TRACE)
        chunks = list(reader)
        if reader.damage:
            raise RunshapeError(f"{reader.damage}. Remove it, or run the program again.")
        if not chunks or chunks[-1].tag != b"END ":
            self.problems.append(
                f"{path} is unfinished and tells nothing: its process is still running, was killed, "
                "or ran out of disk space. Run the program to its end."
            )
            return
        self._code, self._notes_hazards = {}, True
        try:
            for chunk in chunks:
                if chunk.tag == b"FUNC":
                    self._add_function(struct.unpack_from("<Q", chunk.payload)[0], chunk.payload[8:])
            for chunk in chunks:
                if chunk.tag == b"THRD":
                    self.trace.cpu_cycles += struct.unpack_from("<Q", chunk.payload, 8 * COUNTED_KINDS)[0]
                elif chunk.tag == b"LOOP":
                    self._add_loop(chunk.payload)
                elif chunk.tag == b"TALY":
                    for tally in struct.iter_unpack("<5Q", chunk.payload):
                        self._add_tally(*tally)
            ending, code = struct.unpack("<2Q", chunks[-1].payload)
        except (ValueError, KeyError, struct.error) as error:
            raise RunshapeError(f"{path} is malformed. Remove it, or run the program again.") from error
        self.trace.processes += 1
        words = chunks[0].payload[8:].rstrip(b"\0").decode(errors="surrogateescape").split("\0")
        command = shortened(command_text(words), 80)
        if ending == _SIGNALLED:
            name = signal.Signals(code).name if code in list(signal.Signals) else f"signal {code}"
            self.problems.append(
                f"`{command}` was ended by {name}, so its trace covers only a part of the run."
            )
        elif ending == _EXITED and code:
            self.problems.append(f"`{command}` exited with status {code}: its trace may be of a failed run.")

    def _add_function(self, first_point: int, description: bytes) -> None:
        code = self._read_code(description)
        self._code.update((first_point + place, (code, place)) for place in range(len(code.points)))
        self._notes_hazards &= code.notes_hazards
        for file, digest in code.digests.items():
            self.trace.digests.setdefault(file, set()).add(digest)

    def _add_loop(self, payload: bytes) -> None:
        point, entries, iterations, most, own_cycles, *rest = _LOOP.unpack_from(payload)
        bytes_in, bytes_out, is_too_deep, *counts, cycles = rest
        record = self._record(point)
        record.entries += entries
        record.iterations += iterations
        record.most_iterations = max(record.most_iterations, most)
        record.cpu_cycles += cycles
        record.own_cpu_cycles += own_cycles
        record.bytes_in += bytes_in
        record.bytes_out += bytes_out
        record.is_too_deep |= bool(is_too_deep)
        record.may_hide_hazards |= not self._notes_hazards
        record.instructions.update(dict(zip(KIND_NAMES, counts, strict=True)))

        words, samples = np.frombuffer(payload, "<u8", offset=_LOOP.size), []
        while len(words):
            _, size, passes = words[:_SAMPLE_HEADER_WORDS].tolist()
            events, words = np.split(words[_SAMPLE_HEADER_WORDS:], [min(size, len(words))])
            samples.append(Sample(events, passes, self._code))
        if samples:
            record.windows.append((own_cycles, tuple(samples)))
            record.windows = sorted(record.windows, key=lambda each: -each[0])[:_KEPT_WINDOWS]

    def _add_tally(self, kind: int, loop: int, source: int, sink: int, amount: int) -> None:
        if kind < len(DEPENDENCE_KINDS):
            key = DEPENDENCE_KINDS[kind], self._point(source, Site), self._point(sink, Site)
            self._record(loop).dependences.add(key)
        elif kind == _NESTED and loop:
            self._record(loop).inner_cpu_cycles[self._point(sink, LoopSite)] += amount
        elif kind == _UNTRACED:
            self._record(loop).untraced_calls.add(self._point(sink, Site))
        elif kind == _REPEATED:
            self._record(loop).repeated_calls.add(self._point(sink, Site))
        elif kind == _UNTRACED_NS:
            self.trace.untraced_ns[self._point(sink, Site).name] += amount

    def _record(self, point: int) -> LoopRecord:
        site = self._point(point, LoopSite)
        if site not in self.trace.loops:
            self.trace.loops[site] = LoopRecord()
        return self.trace.loops[site]

    def _point(self, number: int, kind: type[T]) -> T:
        code, place = self._code[number]
        point = code.points[place]
        if not isinstance(point, kind):
            raise ValueError("a point is of the wrong kind")
        return point

"""The one place that tells what a path holds. It goes by content, never by name."""

import re
from collections.abc import Callable
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.base.wording import listed
from runshape.io.compression import HEAD_BYTES, Peekable, input_name
from runshape.io.plain_json import check_schema, from_json, read_json
from runshape.io.text import loose_text

if TYPE_CHECKING:
    from runshape.runs.recording.folder import Recording
    from runshape.runs.recording.info import RecordingInfo
    from runshape.runs.samples.data import Samples, SamplesInfo

Saved = TypeVar("Saved")

REGIONS_NAME = "regions.json"
RESULTS_NAME = "results.json"
PGO_NAME = "pgo.json"
CUT_BY_TIME = "cpu time"
"""The value of `cut_by` in the saved phases of samples."""


class Kind(Enum):
    """Each value is what messages call it."""

    RECORDING = "a recording"
    RECORDING_PART = "one file of a recording"
    SAMPLES = "samples"
    BBV = "a BBV file"
    PHASES = "saved phases"
    SAMPLED_PHASES = "saved phases of samples"
    REGIONS = "regions"
    RESULTS = "results of regions"
    ESTIMATE = "an estimate"
    PGO = "the result of pgo"
    LOOPS = "saved loops"
    PATCH = "the result of parallelize"
    MODEL = "a learned model"
    QUERY = "a query in JSON"
    GRAPHS = "graphs in JSON"
    COMPILE_COMMANDS = "a build's compile commands"
    TRACE = "a loop trace"
    IR = "LLVM IR"
    PROGRAM = "a program"
    SIMULATED = "a simulator's output"
    TABLE = "a table"
    POINTS = "SimPoint's points or weights"
    SETTINGS = "settings in TOML"
    SOURCE = "C or C++ source"
    OTHER_JSON = "JSON of an unknown kind"
    OTHER_TEXT = "text of an unknown kind"
    OTHER_DATA = "data of an unknown kind"
    OTHER_FOLDER = "neither a recording nor traces"
    EMPTY = "nothing"


class _Json(NamedTuple):
    limit_bytes: int
    fix: str
    newest_schema: int = 1


_JSON = {
    Kind.PHASES: _Json(128 << 20, "Write it again with `runshape phases -o`."),
    Kind.SAMPLED_PHASES: _Json(128 << 20, "Write it again with `runshape phases -o`."),
    Kind.REGIONS: _Json(32 << 20, "Cut them again with `runshape cut`."),
    Kind.RESULTS: _Json(128 << 20, "Run `runshape simulate` again, which keeps what is finished."),
    Kind.LOOPS: _Json(512 << 20, "Write it again with `runshape loops -o`."),
    Kind.ESTIMATE: _Json(32 << 20, "Write it again with `runshape estimate --json`."),
    Kind.PGO: _Json(4 << 20, "Run `runshape pgo` again."),
    Kind.PATCH: _Json(128 << 20, "Write it again with `runshape parallelize --save`."),
    Kind.MODEL: _Json(4 << 20, "Write it again with `runshape train -o`."),
    Kind.QUERY: _Json(1 << 20, 'A query looks like {"be-true": ["innermost"]}.'),
    Kind.GRAPHS: _Json(256 << 20, "Correct it."),
    Kind.COMPILE_COMMANDS: _Json(512 << 20, "Have the tool that made it write it again."),
    Kind.SIMULATED: _Json(256 << 20, "Let its simulation finish."),
}
_UNWANTED_JSON = _Json(128 << 20, "Is it the right file?")
_UNMARKED_TEXT = (Kind.BBV, Kind.SAMPLES, Kind.TABLE, Kind.POINTS, Kind.SETTINGS, Kind.SOURCE, Kind.IR)
"""These need not have a mark near their start. Their readers name the first line that does not fit."""

_MAGIC = {
    b"\x89RUNREC\n": Kind.RECORDING_PART,
    b"\x89RUNSMP\n": Kind.SAMPLES,
    b"PERFILE2": Kind.SAMPLES,
    b"RSLOOPS\n": Kind.TRACE,
    b"BC\xc0\xde": Kind.IR,
    b"\xde\xc0\x17\x0b": Kind.IR,
    b"\x7fELF": Kind.PROGRAM,
}
_MARKS = {
    r'\A(?:#.*|\s)*+\{.*"counter-value"': Kind.TABLE,  # perf stat -j has an object on each line.
    r"\A\s*(\{|\[\s*[]{])": Kind.OTHER_JSON,
    r"\A\s*(; ModuleID|source_filename|target datalayout)": Kind.IR,
    r"^-+ Begin Simulation Statistics|cumulative IPC: |^\*\*\* ChampSim": Kind.SIMULATED,
    r"^T:\d+:\d": Kind.BBV,
    r"PERF_RECORD_|^# captured on| (cpu-clock|task-clock|cycles)(:\w+)?:\s": Kind.SAMPLES,
    r"\x00": Kind.OTHER_DATA,
}
"""The first that is found near a text's start decides."""
_JSON_START = r"(?:^|\*/)[^\w\n{#/]*+\{\s*+[^\w\s]?[\w-]++[^\w\s:]?\s*+:"


class Input(Peekable):
    """A path that keeps what has been read from it, so that it can be handed on and is opened only once."""

    def __init__(self, path: StrPath, progress: Progress = no_progress) -> None:
        super().__init__(path, progress)
        self.name = input_name(path)
        self.kind = self._kind_of_folder() if Path(path).is_dir() else self._kind_of_file()
        self.document: Any = None
        """If it is JSON."""
        self._samples: Samples | None = None

    @cached_property
    def recording(self) -> "Recording":
        from runshape.runs.recording.folder import Recording

        return Recording(self, self.progress)

    def samples(self, binary: StrPath | None = None) -> "Samples":
        """`binary` places the addresses of a `perf script` text that does not say where files were loaded."""
        from runshape.runs.samples.reading import read_samples

        if self._samples is None:
            self._samples = read_samples(self, binary)
        return self._samples

    def saved(self, result_type: type[Saved], check: Callable[[Saved], None]) -> Saved:
        """The result that was saved here as JSON. `check` raises ValueError if it contradicts itself."""
        try:
            result = from_json(result_type, self.document)
            check(result)
        except ValueError as error:
            raise RunshapeError(
                f"{self.name} does not hold {self.kind.value}: {error}. {_JSON[self.kind].fix}"
            ) from error
        return result

    def _kind_of_folder(self) -> Kind:
        from runshape.runs.recording.folder import find_recording

        if find_recording(self):
            return Kind.RECORDING
        if (Path(self) / REGIONS_NAME).is_file():
            return Kind.REGIONS
        header = Path(self, "data")  # As `perf record --threads` leaves it.
        if header.is_file() and Peekable(header).head.startswith(b"PERFILE2"):
            return Kind.SAMPLES
        if (Path(self) / RESULTS_NAME).is_file():
            return Kind.RESULTS
        return Kind.TRACE if any(Path(self).glob("*.trace")) else Kind.OTHER_FOLDER

    def _kind_of_file(self) -> Kind:
        for magic, kind in _MAGIC.items():
            if self.head.startswith(magic):
                return kind
        text = loose_text(self.head)
        if not text.strip() and len(self.head) < HEAD_BYTES:
            return Kind.EMPTY
        marked = (kind for mark, kind in _MARKS.items() if re.search(mark, text, re.MULTILINE))
        return next(marked, Kind.OTHER_TEXT)


def open_input(path: StrPath, *wanted: Kind, progress: Progress = no_progress) -> Input:
    """A folder, a file, a pipe or `-`, which must be of one of the `wanted` kinds.

    Text or JSON with no mark of its kind is taken for the first of `wanted` that it could be.
    """
    given = path if isinstance(path, Input) else Input(path, progress)
    if progress is not no_progress:
        given.progress = progress
    if given.kind is Kind.OTHER_JSON or _is_json_after_text(given, wanted):
        _read_document(given, [kind for kind in wanted if kind in _JSON])
    elif given.kind is Kind.OTHER_TEXT:
        given.kind = next((kind for kind in wanted if kind in _UNMARKED_TEXT), given.kind)
    if given.kind not in wanted:
        raise wrong_input(given.name, given.kind, *wanted)
    return given


def info(recording: StrPath, *, progress: Progress = no_progress) -> "RecordingInfo | SamplesInfo":
    """Check every chunk of a recording, or of a file of samples, and describe it."""
    given = open_input(recording, Kind.RECORDING, Kind.SAMPLES, progress=progress)
    return given.recording.info if given.kind is Kind.RECORDING else given.samples().info


def wrong_input(name: str, found: Kind, *wanted: Kind) -> RunshapeError:
    holds = "is empty" if found is Kind.EMPTY else f"holds {found.value}"
    message = f"{name} {holds}. Give {listed([kind.value for kind in wanted], 'or')}."
    if found in (Kind.SAMPLES, Kind.SAMPLED_PHASES) and {Kind.RECORDING, Kind.PHASES} & set(wanted):
        message += " Samples give slices of time, not instruction offsets: record with `runshape run`."
    return RunshapeError(message)


def _is_json_after_text(given: Input, wanted: tuple[Kind, ...]) -> bool:
    """With a comment or a title above it, or another kind of space. The JSON reader says what is wrong."""
    return (
        given.kind is Kind.OTHER_TEXT
        and not _JSON.keys().isdisjoint(wanted)
        and Kind.SOURCE not in wanted
        and re.search(_JSON_START, loose_text(given.head), re.MULTILINE) is not None
    )


def _read_document(given: Input, wanted: list[Kind]) -> None:
    formats = [_JSON[kind] for kind in wanted] or [_UNWANTED_JSON]
    fix = formats[0].fix if len({each.fix for each in formats}) == 1 else "Write it again."
    limit_bytes = max(each.limit_bytes for each in formats)
    given.document = document = read_json(given, limit_bytes, fix, raw_paths=Kind.COMPILE_COMMANDS in wanted)
    given.kind = _kind_of_document(document) or next(iter(wanted), Kind.OTHER_JSON)
    if given.kind in wanted:
        check_schema(document, given.name, _JSON[given.kind].newest_schema)


def _kind_of_document(document: object) -> Kind | None:
    match document:
        case {"cut_by": cut_by} if cut_by == CUT_BY_TIME:
            return Kind.SAMPLED_PHASES
        case {"labels": list(), "points": list()}:
            return Kind.PHASES
        case {"regions": list()}:
            return Kind.REGIONS
        case {"simulator": dict(), "results": list()}:
            return Kind.RESULTS
        case {"metrics": dict(), "points": int()}:
            return Kind.ESTIMATE
        case {"plain_binary": _}:
            return Kind.PGO
        case {"patch": _, "loops": list()}:
            return Kind.PATCH
        case {"loops": list()}:
            return Kind.LOOPS
        case {"static": dict(), "families": _}:
            return Kind.MODEL
        case {"functions": _}:
            return Kind.GRAPHS
        case [{"file": _}, *_]:
            return Kind.COMPILE_COMMANDS
        case [{"roi": _}, *_]:
            return Kind.SIMULATED
    return None

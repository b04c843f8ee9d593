"""Opens a recording: a folder with a `run` file and a file per process."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.base.wording import command_text, count_text, percent_text, plural, shortened
from runshape.io.locks import is_locked
from runshape.runs.recording.faults import find_faults
from runshape.runs.recording.files import FAILED_WRITES, JOURNAL_NAME, LOCK_NAME, MANIFEST_NAME, PROCESS_FILES
from runshape.runs.recording.info import RecordingInfo, StreamInfo
from runshape.runs.recording.manifest import RunStart, is_recording, read_manifest
from runshape.runs.recording.process import ProcessFile, Thread
from runshape.runs.recording.roster import Roster, read_journal
from runshape.runs.recording.undecoded import explain_undecoded

_REAL_WORK_SHARE = 0.05


@dataclass(frozen=True)
class Stream:
    info: StreamInfo
    process: ProcessFile
    thread: Thread


def find_recording(path: StrPath) -> Path | None:
    """The recording at `path`, or the one that `runshape run` left inside it."""
    folder = Path(path)
    for candidate in (folder, folder / "recording"):
        if is_recording(candidate) or (candidate.is_dir() and any(candidate.glob("*.process"))):
            return candidate
    return None


def has_recorders(folder: Path) -> bool:
    """Whether any process of its run still lives."""
    return is_locked(folder / JOURNAL_NAME)


def phases_command(folder: StrPath) -> str:
    """For advice, which must work as it is printed."""
    path = str(Path(folder))
    return command_text(["runshape", "phases", f"./{path}" if path.startswith("-") else path])


class Recording:
    def __init__(self, path: StrPath, progress: Progress = no_progress) -> None:
        self.folder = find_recording(path) or _refuse(Path(path))
        # The locks come first: what is read after they were found free does not change.
        has_writer, is_running = is_locked(self.folder / LOCK_NAME), has_recorders(self.folder)
        self.manifest = read_manifest(self.folder)
        self.is_being_written = is_running or (has_writer and not self.manifest.end)
        self.roster = self._read_roster()
        self.strays: list[Path] = []
        """Process files of other runs, and second copies."""
        self.processes, size_bytes = self._read_processes(progress)
        self.streams = tuple(self._streams())
        self.unsupported = list(dict.fromkeys(self._unsupported_instructions()))
        self.failed_writes = sorted(self.folder.glob(FAILED_WRITES))

        start, end = self.manifest.start, self.manifest.end
        faults = find_faults(self)
        busiest = self._busiest()
        self.info = RecordingInfo(
            path=str(self.folder),
            format_version=self.manifest.version,
            command=tuple(start.command),
            directory=start.directory,
            started=start.started,
            architecture=start.architecture,
            recorder=start.recorder,
            engine=start.engine,
            detail=start.detail,
            machine=start.machine,
            interval_length=start.interval_length,
            region=_region_text(start),
            instructions=sum(stream.info.instructions for stream in self.streams),
            intervals=busiest.info.intervals if busiest else 0,
            complete=not faults,
            exit_status=end.exit_status if end else None,
            size_bytes=size_bytes,
            streams=tuple(stream.info for stream in self.streams),
            warnings=(*self.manifest.limits, *faults, *self._empty_region()),
        )

    def stream(self, index: int | None = None) -> Stream:
        """The stream of this number, or else the busiest."""
        if index is not None and not 0 <= index < len(self.streams):
            raise RunshapeError(
                f"{self.folder} has no stream {index}: it has {plural(len(self.streams), 'stream')}, "
                "numbered from 0. `runshape info` lists them."
            )
        chosen = self._busiest() if index is None else self.streams[index]
        if chosen is None or not chosen.info.instructions:
            whose = f"{self.folder}" if index is None else f"Stream {index} of {self.folder}"
            raise RunshapeError(" ".join((f"{whose} holds no interval.", *self.info.warnings[:1])))
        return chosen

    def other_work(self, chosen: Stream) -> tuple[str, ...]:
        """A warning if an analysis of `chosen` alone leaves out real work."""
        share = chosen.info.instructions / self.info.instructions
        if 1 - share < _REAL_WORK_SHARE:
            return ()
        others = [stream.info for stream in self.streams if stream is not chosen and stream.info.instructions]
        return (
            f"This covers stream {chosen.info.index} alone ({_stream_text(chosen.info)}), "
            f"{percent_text(share)} of the instructions. "
            f"The rest is in {plural(len(others), 'other stream')}; "
            f"`{phases_command(self.folder)} --stream all` covers the whole program.",
        )

    def _read_roster(self) -> Roster | None:
        if self.is_being_written:
            return None
        roster, journal = self.manifest.roster, self.folder / JOURNAL_NAME
        if roster and not (roster.programs and self.manifest.end):
            return read_journal(journal)
        return roster

    def _read_processes(self, progress: Progress) -> tuple[list[ProcessFile], int]:
        paths = sorted(path for path in self.folder.glob(PROCESS_FILES) if path.is_file())
        total = sum(path.stat().st_size for path in (*paths, self.folder / MANIFEST_NAME))
        done = 0

        def on_bytes(size: int) -> None:
            nonlocal done
            done += size
            progress("Opening the recording", done, total)

        processes = []
        awaited = set(self.roster.programs) if self.roster and not self.roster.damage else None
        for process in (ProcessFile(path, on_bytes) for path in paths):
            # One without a pid is cut or damaged before it says whose it is.
            if awaited is None or not process.pid:
                processes.append(process)
            elif process.id in awaited:
                awaited.remove(process.id)
                processes.append(process)
            else:
                self.strays.append(process.path)
        return sorted(processes, key=lambda process: (process.started_us, process.pid)), total

    def _streams(self) -> Iterator[Stream]:
        threads = (
            (process, *entry) for process in self.processes for entry in sorted(process.threads.items())
        )
        for index, (process, number, thread) in enumerate(threads):
            info = StreamInfo(
                index=index,
                pid=process.pid,
                thread=number,
                command=process.command,
                instructions=sum(part.instructions for part in thread.intervals),
                intervals=len(thread.intervals),
                skipped_instructions=thread.skipped.instructions if thread.skipped else 0,
                complete=process.has_ended,
            )
            yield Stream(info, process, thread)

    def _busiest(self) -> Stream | None:
        return max(self.streams, key=lambda stream: stream.info.instructions, default=None)

    def _unsupported_instructions(self) -> Iterator[str]:
        for process in self.processes:
            for instruction in process.undecoded:
                if text := explain_undecoded(instruction, self.manifest.start.architecture):
                    yield text

    def _empty_region(self) -> Iterator[str]:
        start = self.manifest.start
        if not self.streams or any(stream.info.instructions for stream in self.streams):
            return
        longest = max(stream.info.skipped_instructions for stream in self.streams)
        if start.from_function:
            skip = start.skip_instructions
            after = f", or fewer than {skip:,} instructions followed" if skip else ""
            yield (
                f"The region of interest never began: "
                f"no function named {start.from_function} was called{after}. "
                "Check the name, and that the function is neither stripped nor inlined."
            )
        else:
            yield f"The region of interest never began: the run has {longest:,} instructions. Skip fewer."


def _refuse(path: Path) -> NoReturn:
    if not path.exists():
        raise RunshapeError(f"Cannot read {path}: No such file or directory. Check the path.")
    raise RunshapeError(f"{path} is not a recording. Name the folder that `runshape record` or `run` wrote.")


def _stream_text(stream: StreamInfo) -> str:
    return f"{shortened(command_text(stream.command), 40)}, thread {stream.thread}"


def _region_text(start: RunStart) -> str | None:
    parts = [
        start.from_function and f"from the first call of {start.from_function}",
        start.skip_instructions and f"after {count_text(start.skip_instructions)} instructions",
        start.length_instructions and f"for {count_text(start.length_instructions)} instructions",
    ]
    return ", ".join(part for part in parts if part) or None

"""Opens a recording: a folder with a `run` file and a file per process."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.base.wording import command_text, count_text, percent_text, plural, shortened
from runshape.runs.recording.info import RecordingInfo, StreamInfo
from runshape.runs.recording.manifest import MANIFEST_NAME, RunStart, is_recording, read_manifest
from runshape.runs.recording.process import ProcessFile, Thread
from runshape.runs.recording.undecoded import explain_undecoded

_REAL_WORK_SHARE = 0.05
_MAX_NAMED_FAULTS = 5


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


class Recording:
    def __init__(self, path: StrPath, progress: Progress = no_progress) -> None:
        self.folder = find_recording(path) or _refuse(Path(path))
        self.manifest = read_manifest(self.folder)
        self.processes, size_bytes = self._read_processes(progress)
        self.streams = tuple(self._streams())
        self.unsupported = list(dict.fromkeys(self._unsupported_instructions()))
        self.failed_writes = sorted(self.folder.glob("*.failed"))

        start, end = self.manifest.start, self.manifest.end
        faults = list(self._faults())
        if len(faults) > _MAX_NAMED_FAULTS:
            faults[_MAX_NAMED_FAULTS:] = [f"There are {len(faults) - _MAX_NAMED_FAULTS:,} more such faults."]
        busiest = self._busiest()
        self.info = RecordingInfo(
            path=str(self.folder),
            format_version=self.manifest.version,
            command=tuple(start.command),
            directory=start.directory,
            started=start.started,
            architecture=start.architecture,
            recorder=start.recorder,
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
            warnings=(*faults, *self._empty_region()),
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
        largest = max(others, key=lambda other: other.instructions)
        return (
            f"This covers stream {chosen.info.index} alone ({_stream_text(chosen.info)}), "
            f"{percent_text(share)} of the instructions. "
            f"The rest is in {plural(len(others), 'other stream')}; "
            f"--stream {largest.index} takes the largest ({_stream_text(largest)}).",
        )

    def _read_processes(self, progress: Progress) -> tuple[list[ProcessFile], int]:
        paths = sorted(path for path in self.folder.glob("[0-9]*.process") if path.is_file())
        total = sum(path.stat().st_size for path in (*paths, self.folder / MANIFEST_NAME))
        done = 0

        def on_bytes(size: int) -> None:
            nonlocal done
            done += size
            progress("Opening the recording", done, total)

        processes = [ProcessFile(path, on_bytes) for path in paths]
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

    def _faults(self) -> Iterator[str]:
        """Every reason to think that the recording lacks part of the run."""
        end = self.manifest.end
        for damage in (self.manifest.damage, *(process.damage for process in self.processes)):
            if damage:
                yield f"{damage}. What follows it is left out; copy the recording again, or record again."
        yield from self.unsupported
        if self.failed_writes:
            yield (
                "The recording is incomplete: the disk or a file size limit filled up while it was written. "
                "Make room, or use a longer --interval, and record again."
            )
        if end and end.interrupted_by:
            yield f"The recording is incomplete: the run was interrupted by {end.interrupted_by}."
        elif not end and not self.manifest.damage and not self.failed_writes:
            yield "The recording is incomplete: the run is still going, or `runshape` was killed."
        if not self.processes and not self.failed_writes:
            yield "The recording is incomplete: it has no process file."

        images = Counter(process.pid for process in self.processes)
        for process in self.processes:
            images[process.pid] -= 1
            who = f"process {process.pid} ({shortened(command_text(process.command), 60)})"
            if not process.has_ended and not process.damage and not self.failed_writes:
                yield (
                    f"The recording of {who} is incomplete: it was killed or is still running, "
                    f"or {process.path.name} is cut short. Its whole intervals are kept."
                )
            elif process.has_ended and process.ended_by_exec and not images[process.pid]:
                yield (
                    f"The recording is incomplete: {who} went on as a program that it does not hold, "
                    "such as a 32-bit one."
                )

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

"""Taking samples."""

import os
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from runshape.base.arguments import StrPath, command_words, whole_number, working_folder
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.engines.launch import Launch, Redirect, program_environment
from runshape.engines.perf.sampler import sample_command, sample_process
from runshape.inputs import Input
from runshape.io.locks import locked
from runshape.runs.samples.data import SamplesInfo
from runshape.runs.samples.samples_file import SAMPLES, read_samples_file


def sample(
    command: Sequence[StrPath] | int,
    output: StrPath,
    *,
    frequency: int = 499,
    duration: float | None = None,
    event: str | None = None,
    force: bool = False,
    cwd: StrPath | None = None,
    env: Mapping[str, str] | None = None,
    stdin: Redirect = None,
    stdout: Redirect = None,
    stderr: Redirect = None,
    progress: Progress = no_progress,
) -> SamplesInfo:
    """Run `command` and sample its threads and children `frequency` times a CPU second, into `output`.

    In place of a command, a pid samples that running process, for `duration` seconds or until it ends.
    `event` is "cycles" or "cpu-clock"; by default the first that the machine has. `cwd`, `env` and the three
    streams are as for `subprocess.run`. A program that fails is no error: see the result's `exit_status`.
    """
    path, frequency = Path(output), whole_number("frequency", frequency, most=100_000)
    if event not in (None, "cycles", "cpu-clock"):
        raise RunshapeError(f"There is no event called {event}. Choose cycles or cpu-clock.")
    if duration is not None and not (isinstance(command, int) and duration > 0):
        raise RunshapeError("A duration is a positive number of seconds, and goes with a pid.")
    with _claimed(path, force):
        if isinstance(command, int):
            pid = whole_number("pid", command, most=2**31 - 1)
            sample_process(
                pid, path, event=event, frequency_hz=frequency, seconds=duration, progress=progress
            )
        else:
            words, environment = command_words(command), program_environment() if env is None else env
            launch = Launch(working_folder(cwd), environment, stdin, stdout, stderr)
            sample_command(words, path, launch, event=event, frequency_hz=frequency, progress=progress)
        info = read_samples_file(path).info
    if info.samples:
        return info
    idle = "No sample was taken: the program used almost no CPU time in user space. Give it more work."
    return replace(info, warnings=(*info.warnings, idle))


@contextmanager
def _claimed(path: Path, force: bool) -> Iterator[None]:
    """The lock is a file beside it, since the samples' own file is replaced when sampling starts."""
    _holds_samples(path)
    target = Path(os.path.realpath(path))
    with ExitStack() as stack:
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            lock_path = target.with_name(f".runshape-{zlib.crc32(os.fsencode(target.name)):08x}.lock")
            stack.enter_context(locked(lock_path, path))
        except OSError as error:
            raise RunshapeError(
                f"Cannot write {path}: {error.strerror}. Choose a place that is writable and has room."
            ) from error
        if _holds_samples(path) and not force:
            raise RunshapeError(f"{path} already holds samples. Name another file, or add --force.")
        yield


def _holds_samples(path: Path) -> bool:
    """Anything else but an empty file is refused."""
    holds_samples = path.is_file() and Input(path).head.startswith(SAMPLES.magic)
    if path.exists() and not holds_samples and (not path.is_file() or path.stat().st_size):
        raise RunshapeError(f"{path} exists and is not a samples file. Name a new file.")
    return holds_samples

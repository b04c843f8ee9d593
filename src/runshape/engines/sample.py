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
from runshape.engines.native.bursts import why_no_bursts
from runshape.engines.perf.sampler import sample_command, sample_process
from runshape.inputs import Input
from runshape.io.locks import locked
from runshape.runs.samples.chunks import SAMPLES
from runshape.runs.samples.data import SamplesInfo

_USUAL_HZ, _BESIDE_BURSTS_HZ, _MOST_FOLLOWING_HZ = 499, 99, 2000
_SAMPLES_FOR_A_BURST = 50
_NO_BURSTS = (
    "No burst was taken. None starts in generated code, in a file with restartable sequences, or in a "
    "process with its own seccomp filter or a shadow stack. The timer samples still give a profile."
)


def sample(
    command: Sequence[StrPath] | int,
    output: StrPath,
    *,
    frequency: int = _USUAL_HZ,
    duration: float | None = None,
    event: str | None = None,
    bursts: bool = False,
    burst_frequency: int | None = None,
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

    With `bursts`, each thread also traces its branches for a moment, `burst_frequency` times a CPU second.
    By default that is as often as 1% of its time pays for, or a raised `frequency` up to 2,000; the default
    `frequency` falls to 99. Bursts need a command, and x86-64.
    """
    path, frequency = Path(output), whole_number("frequency", frequency, most=100_000)
    if event not in (None, "cycles", "cpu-clock"):
        raise RunshapeError(f"There is no event called {event}. Choose cycles or cpu-clock.")
    if duration is not None and not (isinstance(command, int) and duration > 0):
        raise RunshapeError("A duration is a positive number of seconds, and goes with a pid.")
    if burst_frequency is not None:
        bursts, burst_frequency = True, whole_number("burst_frequency", burst_frequency, most=10_000)
    elif frequency > _USUAL_HZ:
        burst_frequency = min(frequency, _MOST_FOLLOWING_HZ)
    if bursts and frequency == _USUAL_HZ:  # A burst tells far more than the samples that cost as much.
        frequency = _BESIDE_BURSTS_HZ
    if bursts and isinstance(command, int):
        raise RunshapeError(
            "Bursts cannot be taken of a running process. Give its command, or leave out --bursts."
        )
    if bursts and (reason := why_no_bursts()):
        raise RunshapeError(f"Cannot take bursts here: {reason}. Leave out --bursts for timer samples.")
    with _claimed(path, force):
        if isinstance(command, int):
            pid = whole_number("pid", command, most=2**31 - 1)
            sample_process(
                pid, path, event=event, frequency_hz=frequency, seconds=duration, progress=progress
            )
        else:
            words, environment = command_words(command), program_environment() if env is None else env
            launch = Launch(working_folder(cwd), environment, stdin, stdout, stderr)
            sample_command(
                words,
                path,
                launch,
                event=event,
                frequency_hz=frequency,
                bursts=bursts,
                burst_frequency_hz=burst_frequency,
                progress=progress,
            )
        info = Input(path).samples().info
    if info.samples >= _SAMPLES_FOR_A_BURST and bursts and not info.bursts:
        return replace(info, warnings=(*info.warnings, _NO_BURSTS))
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

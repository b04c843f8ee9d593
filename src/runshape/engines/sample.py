"""Taking samples."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from runshape.base.arguments import StrPath, command_words, whole_number, working_folder
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.engines.launch import Launch, Redirect, program_environment
from runshape.engines.perf.sampler import sample_command, sample_process
from runshape.inputs import Input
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
    holds_samples = path.is_file() and Input(path).head.startswith(SAMPLES.magic)
    if path.exists() and not holds_samples and (not path.is_file() or path.stat().st_size):
        raise RunshapeError(f"{path} exists and is not a samples file. Name a new file.")
    if holds_samples and not force:
        raise RunshapeError(f"{path} already holds samples. Name another file, or add --force.")

    if isinstance(command, int):
        pid = whole_number("pid", command, most=2**31 - 1)
        sample_process(pid, path, event=event, frequency_hz=frequency, seconds=duration, progress=progress)
    else:
        words, environment = command_words(command), program_environment() if env is None else env
        launch = Launch(working_folder(cwd), environment, stdin, stdout, stderr)
        sample_command(words, path, launch, event=event, frequency_hz=frequency, progress=progress)
    info = read_samples_file(path).info
    if info.samples:
        return info
    idle = "No sample was taken: the program used almost no CPU time in user space. Give it more work."
    return replace(info, warnings=(*info.warnings, idle))

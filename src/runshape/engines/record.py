"""Making a recording."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path

from runshape.base.arguments import StrPath, command_words, whole_number, working_folder
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.base.version import __version__
from runshape.engines.destination import Destination
from runshape.engines.launch import Launch, Redirect, program_environment
from runshape.engines.valgrind.recorder import run_recorder
from runshape.engines.valgrind.tool import valgrind_version
from runshape.runs.machine_toml import read_machine
from runshape.runs.recording.info import RecordingInfo
from runshape.runs.recording.manifest import CPUS, RunStart


def record(
    command: Sequence[StrPath],
    output: StrPath,
    *,
    interval: int = 10_000_000,
    detail: str = "memory",
    machine: StrPath | None = None,
    cpu: str = "valgrind",
    skip: int = 0,
    length: int | None = None,
    from_function: str | None = None,
    force: bool = False,
    one_core: bool = False,
    cwd: StrPath | None = None,
    env: Mapping[str, str] | None = None,
    stdin: Redirect = None,
    stdout: Redirect = None,
    stderr: Redirect = None,
    notify: Callable[[str], None] = lambda line: None,
    progress: Progress = no_progress,
) -> RecordingInfo:
    """Run `command` and record it into the folder `output`, in intervals of `interval` instructions.

    `detail` is `memory`, or `code` for block and edge counts alone. `machine` is a TOML file that describes
    the modelled caches and branch predictor. Unless `one_core` is set, the models may use a second core.
    With `cpu="baseline"` the program is told that the processor has only SSE2, as gem5 needs.

    The region of interest starts at the first call of `from_function`, if given. From there each thread
    skips `skip` instructions and records `length`. `cwd`, `env` and the three streams are as for
    `subprocess.run`. A program that fails is no error here: see the result's `exit_status`.

    Processes that outlive the program are waited for while they work, and `notify` is called to say so.
    """
    if detail not in ("code", "memory"):
        raise RunshapeError(f"There is no detail called {detail}. Choose code or memory.")
    if detail == "code" and machine is not None:
        raise RunshapeError("A machine is only modelled with --detail memory. Leave out one of the two.")
    if cpu not in CPUS:
        raise RunshapeError(f"There is no CPU called {cpu}. Choose {' or '.join(CPUS)}.")
    if cpu == "baseline" and os.uname().machine != "x86_64":
        raise RunshapeError("--cpu baseline is for x86-64. Leave it out.")
    start = RunStart(
        command=command_words(command),
        directory=str(working_folder(cwd)),
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        architecture=os.uname().machine,
        recorder=f"Runshape {__version__} on Valgrind {valgrind_version()}",
        detail=detail,
        interval_length=whole_number("interval", interval),
        skip_instructions=whole_number("skip", skip, least=0),
        length_instructions=None if length is None else whole_number("length", length),
        from_function=from_function or None,
        machine=read_machine(machine) if detail == "memory" else None,
        cpu=cpu,
    )
    environment = program_environment() if env is None else env
    launch = Launch(Path(start.directory), environment, stdin, stdout, stderr)
    with nullcontext(output) if isinstance(output, Destination) else Destination(output) as destination:
        return run_recorder(
            start, launch, destination, force=force, one_core=one_core, notify=notify, progress=progress
        ).info

"""Making a recording."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime

from runshape.base.arguments import StrPath, command_words, whole_number, working_folder
from runshape.base.errors import LaunchError, RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.base.version import __version__
from runshape.engines.destination import Destination
from runshape.engines.launch import Launch, Redirect, program_environment
from runshape.engines.native.translator import NativeRecorder, why_unavailable
from runshape.engines.private_file import invocation_of
from runshape.engines.program import program_architecture
from runshape.engines.qemu.emulator import GUESTS
from runshape.engines.qemu.recorder import QemuRecorder
from runshape.engines.recorder import Recorder, run_recorder
from runshape.engines.valgrind.recorder import ValgrindRecorder
from runshape.engines.valgrind.tool import lasting_options, users_options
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
    engine: str = "auto",
    cpu: str = "valgrind",
    sysroot: StrPath | None = None,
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
    the modelled caches and branch predictor. Unless `one_core` is set, Valgrind may use a second core.

    `engine` is `native`, `valgrind`, or `auto` for the first wherever it runs. Either shows the program
    Valgrind's processor; with `cpu="baseline"` one with only SSE2, as gem5 needs; and with `cpu="host"`,
    which needs the native engine, the real one. `auto` takes `qemu` for a riscv64 or aarch64 program of
    another architecture than this machine's. Its libraries are looked for in `sysroot`.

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
        raise RunshapeError(f"There is no CPU called {cpu}. Choose valgrind, baseline or host.")
    if cpu == "baseline" and os.uname().machine != "x86_64":
        raise RunshapeError("--cpu baseline is for x86-64. Leave it out.")
    words = command_words(command)
    launch = Launch(working_folder(cwd), program_environment() if env is None else env, stdin, stdout, stderr)
    recorder: Recorder
    if guest := _guest(words[0], launch, engine, cpu):
        recorder = emulated = QemuRecorder(
            words, launch, guest=guest, cpu=cpu, detail=detail, sysroot=sysroot
        )
        options = emulated.lasting_options
    elif sysroot:
        raise RunshapeError(f"--sysroot is for a program under QEMU, and {words[0]} is not. Leave it out.")
    else:
        recorder, options = _chosen_engine(engine, cpu, notify)(words, launch, cpu), lasting_options()
    start = RunStart(
        command=words,
        directory=str(launch.directory),
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        architecture=guest or os.uname().machine,
        engine=recorder.name,
        recorder=f"Runshape {__version__} {recorder.description}",
        detail=detail,
        interval_length=whole_number("interval", interval),
        skip_instructions=whole_number("skip", skip, least=0),
        length_instructions=None if length is None else whole_number("length", length),
        from_function=from_function or None,
        machine=read_machine(machine) if detail == "memory" else None,
        cpu=cpu,
        layout="common",
    )
    with nullcontext(output) if isinstance(output, Destination) else Destination(output) as destination:
        destination.begin(start, invocation_of(words, launch, options), force=force)
        return run_recorder(
            recorder, start, destination, one_core=one_core, notify=notify, progress=progress
        ).info


def _guest(name: str, launch: Launch, engine: str, cpu: str) -> str | None:
    """The program's architecture, if it is to run under QEMU."""
    if engine not in ("auto", "native", "valgrind", "qemu"):
        raise RunshapeError(f"There is no engine called {engine}. Choose auto, native, valgrind or qemu.")
    architecture = program_architecture(name, launch)
    is_foreign = architecture in GUESTS and architecture != os.uname().machine
    if engine == "qemu" and architecture not in GUESTS:
        raise RunshapeError(
            f"QEMU records riscv64 and aarch64 executables, and {name} is neither. Leave out --engine."
        )
    if is_foreign and engine in ("native", "valgrind"):
        raise LaunchError(
            f"Cannot record {name} with that engine: it is for {architecture}. Leave out --engine.", 126
        )
    if is_foreign and cpu == "baseline":
        raise RunshapeError("--cpu baseline is for x86-64 programs. Leave it out, or set QEMU_CPU.")
    return architecture if is_foreign or engine == "qemu" else None


def _chosen_engine(
    engine: str, cpu: str, notify: Callable[[str], None]
) -> Callable[[Sequence[str], Launch, str], Recorder]:
    if engine == "valgrind" and cpu == "host":
        raise RunshapeError(
            "Valgrind cannot show the real processor. Leave out --cpu host or --engine valgrind."
        )
    must_be_native = engine == "native" or cpu == "host"
    if engine == "valgrind" or (users_options() and not must_be_native):
        return ValgrindRecorder
    if not (reason := why_unavailable()):
        return NativeRecorder
    if must_be_native:
        option = "--engine native" if engine == "native" else "--cpu host"
        raise RunshapeError(
            f"The native engine cannot run here: {reason}. Leave out {option} to use Valgrind."
        )
    if os.uname().machine == "x86_64":
        notify(f"Recording under Valgrind, since the faster native engine cannot run here: {reason}.")
    return ValgrindRecorder

"""Runs a recorded command again, under Valgrind's cutter or QEMU's."""

import struct
import subprocess
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.engines.launch import Launch
from runshape.engines.private_file import MOST_CHANCE_BYTES, RANDOM_KINDS, Chance, Invocation
from runshape.engines.qemu.emulator import find_qemu, start_guest
from runshape.engines.valgrind.limits import read_messages
from runshape.engines.valgrind.tool import Tool, common_options
from runshape.runs.recording.folder import Recording
from runshape.runs.recording.manifest import RunStart
from runshape.runs.recording.process import ProcessFile

LOG_NAME = "log"
_TICK_SECONDS = 0.1


def program_name(process: ProcessFile) -> str:
    """With its turn among those of that name, this finds a process in another run."""
    return process.command[0].rpartition("/")[2] if process.command else ""


def prepare_folder(
    folder: Path,
    plan: bytes,
    recording: Recording,
    followed: ProcessFile,
    chance: Mapping[tuple[int, int], Chance],
) -> None:
    """As native/cutting/folder.h describes it."""
    (folder / "plan").write_bytes(plan)
    (folder / LOG_NAME).touch()
    turns: Counter[str] = Counter()
    for process in recording.processes:
        name = program_name(process)
        own = folder / "programs" / name
        own.mkdir(parents=True, exist_ok=True)
        # A process that waits for others must see the real time. So must one whose readings would run out.
        gets_clocks = process is followed and len(process.threads) == 1
        sequences = (
            each if kind < RANDOM_KINDS or (gets_clocks and len(each) < MOST_CHANCE_BYTES) else b""
            for kind, each in enumerate(chance.get((process.pid, process.started_us), ()))
        )
        (own / str(turns[name])).write_bytes(
            b"".join(struct.pack("Q", len(each)) + each for each in sequences)
        )
        turns[name] += 1


def run_cutter(
    invocation: Invocation, launch: Launch, folder: Path, *, first: RunStart, on_tick: Callable[[], None]
) -> int:
    """The program's exit status. It is killed if `on_tick` raises."""
    messages = folder / "messages"
    options = [f"--folder={folder}"]
    started: AbstractContextManager[subprocess.Popen[bytes]]
    if first.engine == "qemu":
        qemu, own = find_qemu(first.architecture), invocation.engine_options
        started = start_guest(qemu, "cutter", invocation.command, launch, own=own, options=options)
    else:
        options = common_options("runshape-cut", folder, "valgrind" if first.cpu == "host" else first.cpu)
        options.append(f"--layout={first.layout}")
        options += (f"--log-file={str(messages).replace('%', '%%')}", *invocation.engine_options)
        started = Tool(invocation.command, launch).started(options)
    with started as process:
        try:
            while process.poll() is None:
                on_tick()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_TICK_SECONDS)
        finally:
            process.kill()
            process.wait()
    if process.returncode and messages.exists():
        found = read_messages(messages, options, program_failed=True)
        if cause := next(iter(found.fatal), found.failure):
            raise RunshapeError(f"The second run failed: {cause.partition(' (see ')[0]}")
    return 128 - process.returncode if process.returncode < 0 else process.returncode

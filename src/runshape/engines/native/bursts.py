"""Starts a program under the tracer, which takes its bursts."""

import fcntl
import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from runshape.base.native import find_native
from runshape.engines.launch import Launch
from runshape.engines.native.translator import NOT_BUILT, shielded_environment

_TRACER = "runshape-bursts"


def why_no_bursts() -> str | None:
    if os.uname().machine != "x86_64":
        return "they are for x86-64 alone"
    return None if find_native(_TRACER) else f"their tracer {NOT_BUILT}"


def start_traced(
    program: Path, command: Sequence[str], launch: Launch, samples: Path, frequency_hz: int | None
) -> "subprocess.Popen[bytes]":
    """The process becomes the program. The tracer appends to `samples`."""
    tracer = find_native(_TRACER)
    assert tracer, "why_no_bursts is asked first"
    path = command[0] if "/" in command[0] else str(program)
    words = [str(tracer), str(samples.absolute()), str(frequency_hz or 0), path, *command]
    return replace(launch, environment=shielded_environment(launch.environment)).start(tracer, words)


def wait_for_tracer(samples: Path) -> None:
    """It holds a lock on the file, and ends just after the program."""
    with suppress(OSError), samples.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)

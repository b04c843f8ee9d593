"""Starts a program under the translator."""

import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from runshape.base.errors import LaunchError
from runshape.base.native import find_native
from runshape.base.wording import bytes_text
from runshape.engines.journal import stop_reasons
from runshape.engines.launch import Launch
from runshape.engines.native.cpuid import valgrinds_answers
from runshape.engines.program import ENGINES_ADDRESS, find_recordable, size_over_engine
from runshape.engines.recorder import Findings

NOT_BUILT = "was not built. Run `sudo apt install libzydis-dev`, and install Runshape again"

# As in native/translator/translator.h and system/exec.c.
_PASSED_ON = "RUNSHAPE_PASS_"
_ACT_ON_TRANSLATOR = ("LD_", "GLIBC_TUNABLES=", "MALLOC_", _PASSED_ON)


def why_unavailable() -> str | None:
    """Why the native engine cannot run here, with the fix if there is one."""
    if os.uname().machine != "x86_64":
        return "it is for x86-64 alone"
    if (translator := find_native("runshape-translator")) is None:
        return f"it {NOT_BUILT}"
    done = subprocess.run(
        [translator, "--check"], env={}, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode < 0:
        return "it needs a processor with AVX2"
    return done.stderr.strip().partition(": ")[2] if done.returncode else None


class NativeRecorder:
    name = "native"
    description = "with the native engine"

    def __init__(self, command: Sequence[str], launch: Launch, cpu: str) -> None:
        translator, probe = find_native("runshape-translator"), find_native("runshape-cpuid")
        assert translator and probe, "why_unavailable is asked first"
        program = find_recordable(command[0], launch)
        if size_bytes := size_over_engine(program, only_if_fixed=True):
            raise LaunchError(
                f"Cannot record {command[0]}: its code and static data take {bytes_text(size_bytes)}, and "
                f"the limit is {bytes_text(ENGINES_ADDRESS)}. Link it with -pie, or allocate its large "
                "arrays at run time.",
                126,
            )
        self._translator, self._command = translator, command
        self._options = [f"--program={command[0] if '/' in command[0] else program}"]
        if cpu != "host":
            self._options.append(f"--cpuid={valgrinds_answers(probe, cpu)}")
        self._launch = replace(launch, environment=shielded_environment(launch.environment))

    @contextmanager
    def started(self, folder: Path, options: Sequence[str]) -> Iterator["subprocess.Popen[bytes]"]:
        words = [str(self._translator), f"--folder={folder}", *options, *self._options, "--", *self._command]
        yield self._launch.start(self._translator, words)

    def findings(self, folder: Path, *, program_failed: bool, have_ended: bool) -> Findings:
        advice = "The native engine stopped it. Record it with --engine valgrind."
        return Findings([f"The program {reason}. {advice}" for reason in stop_reasons(folder)], [], None)


def shielded_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """Variables that would act on our own programs get a prefix, which those take off again."""
    named = {os.fsdecode(name): value for name, value in environment.items()}
    return {
        _PASSED_ON + name if f"{name}=".startswith(_ACT_ON_TRANSLATOR) else name: value
        for name, value in named.items()
    }

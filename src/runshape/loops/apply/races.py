"""Looks for races with clang's ThreadSanitizer, where that understands OpenMP."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from runshape.loops.apply.builds import Builder, BuildError, Compilers
from runshape.loops.apply.candidates import Candidate
from runshape.loops.apply.edits import patched_texts
from runshape.loops.apply.trials import Trials

MOST_SECONDS = 10
_FLAGS = ("-fsanitize=thread", "-g", "-O1")
_PROBE = """int cells[64];
int main(void) {
    for (int turn = 0; turn < 2; turn++)
#pragma omp parallel for num_threads(2)
        for (int i = 0; i < 64; i++) cells[(i + 32 * turn) % SIZE]++;
}"""


class RaceCheck:
    def __init__(self, clang: str | None, builder: Builder, trials: Trials, folder: Path) -> None:
        """`clang` is None for a program that it cannot build."""
        self._builder, self._trials = builder, trials
        self._compilers = Compilers([clang], [clang, "--driver-mode=g++"], []) if clang else None
        self.outcome = "not checked: there is no sanitizer for Fortran"
        self._archer = _archer_of(clang) if clang else ""
        if clang and not _tells_races(clang, self._archer, folder):
            self._compilers = None
            self.outcome = "not checked: clang lacks ThreadSanitizer or Archer (libclang-rt-dev, libomp-dev)"

    def fault(self, plan: Sequence[Candidate]) -> str | None:
        if not self._compilers:
            return None
        try:
            program = self._builder.build(patched_texts(plan), flags=_FLAGS, compilers=self._compilers)
        except BuildError as error:
            self.outcome = f"not checked: clang cannot build it ({error})"
            return None
        run, race = self._trials.sanitized(program, MOST_SECONDS, self._archer)
        extent = "the whole run" if run.status is not None else f"its first {MOST_SECONDS} s"
        self.outcome = f"none, by ThreadSanitizer in {extent}"
        if "ThreadSanitizer" in run.errors and not race:
            self.outcome = "not checked: ThreadSanitizer failed on this program"
        return race and f"ThreadSanitizer finds a race at {race}"


def _archer_of(clang: str) -> str:
    command = [clang, "-print-file-name=libarcher.so"]
    return os.fsdecode(subprocess.run(command, capture_output=True).stdout.strip())


def _tells_races(clang: str, archer: str, folder: Path) -> bool:
    """It must find one in a loop that has one, and none in a loop that has not."""
    found = []
    for size in (1, 64):
        command = [clang, *_FLAGS, "-fopenmp", f"-DSIZE={size}", "-xc", "-", "-o", str(folder / "probe")]
        if subprocess.run(command, input=_PROBE.encode(), capture_output=True).returncode:
            return False
        run, race = Trials([], 2, folder).sanitized(folder / "probe", MOST_SECONDS, archer)
        found.append(bool(race or run.status))
    return found == [True, False]

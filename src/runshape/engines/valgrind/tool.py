"""Starts a program under one of our Valgrind tools: the recorder or the cutter."""

import os
import re
import resource
import shlex
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from runshape.base.errors import LaunchError, RunshapeError
from runshape.base.native import find_native
from runshape.base.wording import bytes_text
from runshape.engines.launch import Launch
from runshape.engines.program import ENGINES_ADDRESS, find_recordable, size_over_engine

MISSING_RECORDER = (
    "The recorder is not built: Valgrind's development files were missing when Runshape was installed. "
    "Run `sudo apt install valgrind pkg-config`, then `pip install --force-reinstall --no-cache-dir .` "
    "in Runshape's source folder."
)

_MAX_STACK_BYTES = 1 << 30
_RECORDERS_OWN = ("--compact=", "--second-core=", "--shortcuts=", "--wide=")


def valgrind_version() -> str | None:
    """Of the core that the recorder was linked with; None if there is no recorder."""
    path = find_native("valgrind-version")
    return path.read_text().strip() if path else None


class Tool:
    """A command that has been found fit to run under Valgrind."""

    def __init__(self, command: Sequence[str], launch: Launch) -> None:
        launcher = find_native("runshape-launcher")
        if launcher is None:
            raise RunshapeError(MISSING_RECORDER)
        program = find_recordable(command[0], launch)
        if size_bytes := size_over_engine(program):
            raise LaunchError(
                f"Cannot record {command[0]}: its code and static data take {bytes_text(size_bytes)}, and "
                f"Valgrind's limit is {bytes_text(ENGINES_ADDRESS)}. Allocate its large arrays at run time.",
                126,
            )
        self._launcher, self._launch = launcher, launch
        # Valgrind would take a name that starts with a dash for an option.
        self._command = [str(program), *command[1:]] if command[0].startswith("-") else command

    @contextmanager
    def started(self, options: Sequence[str]) -> Iterator["subprocess.Popen[bytes]"]:
        words = [str(self._launcher), "--die-with-parent", *options, *self._command]
        with _library_folder(self._launcher.parent) as library:
            yield self._launch.start(self._launcher, words, VALGRIND_LIB=str(library))


def common_options(tool: str, folder: Path, cpu: str) -> list[str]:
    return [
        f"--tool={tool}",
        "--command-line-only=yes",
        "--quiet",
        "--vgdb=no",
        "--trace-children=yes",
        # Without fair turns, a thread that spins on a lock can keep its holder from running.
        "--fair-sched=try",
        _stack_option(),
        f"--folder={folder}",
        f"--cpu={cpu}",
    ]


def users_options() -> list[str]:
    return shlex.split(os.environ.get("RUNSHAPE_VALGRIND_OPTIONS", ""))


def lasting_options() -> list[str]:
    """Those that come from the shell, and that a second run needs again."""
    return [_stack_option(), *(each for each in users_options() if not each.startswith(_RECORDERS_OWN))]


def _stack_option() -> str:
    stack_bytes = resource.getrlimit(resource.RLIMIT_STACK)[0]
    return f"--main-stacksize={stack_bytes if 0 < stack_bytes < _MAX_STACK_BYTES else _MAX_STACK_BYTES}"


@contextmanager
def _library_folder(installed: Path) -> Iterator[Path]:
    """Valgrind puts this folder into LD_PRELOAD, where a space or colon would split it."""
    if not re.search(r"[\s:]", str(installed)):
        yield installed
        return
    with tempfile.TemporaryDirectory(prefix="runshape-") as temporary:
        link = Path(temporary) / "lib"
        link.symlink_to(installed)
        yield link

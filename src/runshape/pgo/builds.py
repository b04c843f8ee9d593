"""Runs the user's build command, and keeps a copy of each binary that it makes."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.base.wording import shortened
from runshape.binary.elf import ElfFile
from runshape.pgo.toolchains import Toolchain

PLACEHOLDER = "{flags}"
_MAKE = re.compile(r"(?<![\w.-])g?make\b")
_FAULT = re.compile(r"error\b|not defined|not found|No rule|No such", re.IGNORECASE)


@dataclass(frozen=True)
class Builder:
    command: str
    binary: Path
    directory: Path
    environment: Mapping[str, str]
    log: Path

    def build(self, toolchain: Toolchain, flags: Sequence[str]) -> None:
        """The flags go in as they are, perhaps within quotes, so none may need any."""
        environment = {**self.environment, **toolchain.variables}
        if _MAKE.search(self.command):  # It does not notice other flags.
            environment["MAKEFLAGS"] = f"{environment.get('MAKEFLAGS', '')} --always-make".strip()
        self.run(self.command.replace(PLACEHOLDER, " ".join(flags)), environment, "The build")
        if not self.binary.is_file():
            raise RunshapeError(
                f"The build made no file {self.binary}. Give the one that it makes with --binary."
            )
        ElfFile(self.binary)

    def run(self, command: str, environment: Mapping[str, str], subject: str) -> None:
        with self.log.open("ab+") as log:
            log.write(os.fsencode(f"$ {command}\n"))
            log.flush()
            start = log.tell()
            streams = {"stdin": subprocess.DEVNULL, "stdout": log.fileno(), "stderr": subprocess.STDOUT}
            status = subprocess.call(command, shell=True, cwd=self.directory, env=environment, **streams)  # type: ignore[arg-type]
            log.seek(start)
            lines = log.read().decode(errors="replace").splitlines() if status else []
        if not status:
            return
        said = next((line for line in lines if _FAULT.search(line)), lines[-1] if lines else "no message")
        advice = (
            "Go takes profiles from version 1.20 on." if "not defined: -pgo" in said else f"See {self.log}."
        )
        raise RunshapeError(
            f"{subject} failed with status {status}: {shortened(said.strip(), 200)}\n{advice}"
        )

    def keep(self, folder: Path) -> Path:
        put_in_place(self.binary, folder / self.binary.name)
        return folder / self.binary.name


def put_in_place(source: Path, target: Path) -> None:
    """As a new file, since the old one may be running, or be linked from a build's cache."""
    target.parent.mkdir(exist_ok=True)
    partial = target.with_name(f".runshape-{os.urandom(6).hex()}.partial")
    try:
        shutil.copy(source, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def needs_no_quotes(path: Path) -> bool:
    return shlex.quote(str(path)) == str(path) and not re.search("[,:=%]", str(path))

"""Finds a QEMU that loads plugins, and starts a program under it."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from runshape.base.arguments import StrPath
from runshape.base.errors import LaunchError, RunshapeError
from runshape.base.native import find_native
from runshape.binary.elf import ElfFile
from runshape.engines.launch import Launch, find_program

GUESTS = ("aarch64", "riscv64")
FIRST_WITH_SVE_ACCESSES = 8
_CPUS = {"aarch64": "max,pauth=off", "riscv64": "rv64,v=true,vext_spec=v1.0"}
"""Checking pointers makes Debian's arm64 programs five times as slow."""
_WITHOUT_SVE = ",sve=off,sme=off"
_ACT_ON_QEMU = ("LD_", "GLIBC_TUNABLES", "MALLOC_", "G_")
_HOW_TO_GET = {
    "aarch64": "On Debian 12, run `sudo apt install qemu-user`. Debian 13's loads none, but conda-forge's "
    "qemu-execve-aarch64 does",
    "riscv64": "On Debian 12, run `sudo apt install qemu-user`. Debian 13's loads none: build QEMU with "
    "--target-list=riscv64-linux-user --enable-plugins",
}


class Qemu(NamedTuple):
    path: Path
    version: str


def find_qemu(guest: str) -> Qemu:
    folders = (folder for folder in os.get_exec_path() if folder)
    for found in (shutil.which(f"qemu-{kind}{guest}", path=f) for f in folders for kind in ("", "execve-")):
        if not found:
            continue
        usage, about = (
            subprocess.run([found, flag], capture_output=True, text=True) for flag in ("-h", "-version")
        )
        if "-plugin" in usage.stdout and (version := re.search(r"\d+(\.\d+)+", about.stdout)):
            return Qemu(Path(found).absolute(), version[0])
    raise RunshapeError(f"No qemu-{guest} that loads plugins is on PATH. {_HOW_TO_GET[guest]}.")


def guest_options(program: Path, launch: Launch, cpu: str, sysroot: StrPath | None) -> list[str]:
    """QEMU's own, with which a second run is like the first."""
    elf, options = ElfFile(program), ["-seed", "1"]
    if "QEMU_CPU" not in launch.environment:
        lacks_sve = elf.architecture == "aarch64" and cpu != "host"
        options += ["-cpu", _CPUS[elf.architecture] + (_WITHOUT_SVE if lacks_sve else "")]
    if sysroot and not Path(sysroot).is_dir():
        raise RunshapeError(
            f"The sysroot {sysroot} is not a folder. Name the one that holds the guest's lib."
        )
    if not (loader := os.fsdecode(bytes(elf.section(".interp")).rstrip(b"\0/")).lstrip("/")):
        return [*options, "-L", str(Path(sysroot).absolute())] if sysroot else options
    usual = [launch.environment.get("QEMU_LD_PREFIX"), "/", f"/usr/{elf.architecture}-linux-gnu"]
    for root in map(Path, filter(None, [sysroot] if sysroot else usual)):
        if (root / loader).exists():
            return [*options, "-L", str(root.absolute())]
    raise LaunchError(
        f"Cannot record {program.name}: its loader, /{loader}, is not in {sysroot or 'any usual place'}. "
        "Give the folder that holds it with --sysroot, or link with -static.",
        126,
    )


def start_guest(
    qemu: Qemu,
    plugin: str,
    command: Sequence[str],
    launch: Launch,
    *,
    own: Sequence[str],
    options: Sequence[str],
) -> "subprocess.Popen[bytes]":
    """`own` are QEMU's options, and `options` the plugin's."""
    if not (library := find_native(f"librunshape_qemu_{plugin}.so")):
        raise RunshapeError("The plugin for QEMU was not built. Install Runshape again.")
    program = find_program(command[0], launch.directory, launch.environment)
    settings = [f"file={library}", f"words={len(command)}", *(f"option={each}" for each in options)]
    words = [str(qemu.path), *own, "-plugin", ",".join(each.replace(",", ",,") for each in settings)]
    environment = {os.fsdecode(name): os.fsdecode(value) for name, value in launch.environment.items()}
    for name in [
        name for name in environment if name.startswith(_ACT_ON_QEMU) and "," not in environment[name]
    ]:
        words += ["-E", f"{name}={environment.pop(name)}"]
    words += ["-0", command[0], "--", command[0] if "/" in command[0] else str(program), *command[1:]]
    return replace(launch, environment=environment).start(qemu.path, words)

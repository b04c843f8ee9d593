"""Tries each part of the installation."""

import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from runshape.base.errors import RunshapeError
from runshape.base.extras import require_dependencies, require_extra
from runshape.base.native import kernels
from runshape.engines.qemu.emulator import GUESTS, find_qemu
from runshape.engines.record import record
from runshape.engines.sample import sample


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    required: bool
    """Whether `runshape run` needs it."""
    detail: str
    """What was found, or what to install."""


def run_checks() -> list[Check]:
    return [
        _check("C kernels", _kernels, required=True),
        _check("recorder", _recorder, required=True),
        *(_check(f"QEMU for {guest}", partial(_qemu, guest), required=False) for guest in GUESTS),
        _check("sampler", _sampler, required=False),
        _check("inference", _inference, required=False),
        _check("loops", _loops, required=False),
        _check("Fortran", _fortran, required=False),
        _check("cluster", _cluster, required=False),
        _check("Python packages", _packages, required=True),
    ]


def _check(name: str, probe: Callable[[], str], *, required: bool) -> Check:
    try:
        return Check(name, True, required, probe())
    except (RunshapeError, OSError) as error:
        return Check(name, False, required, str(error))


def _kernels() -> str:
    kernels()
    return "they load"


def _packages() -> str:
    require_dependencies()
    return "none is missing or too old"


def _recorder() -> str:
    notes: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        info = record(["/bin/sh", "-c", ":"], folder, stdin=subprocess.DEVNULL, notify=notes.append)
    if not info.complete:
        raise RunshapeError(info.warnings[0])
    return ". ".join((f"{info.recorder}; a trial recorded {info.instructions:,} instructions", *notes))


def _qemu(guest: str) -> str:
    qemu = find_qemu(guest)
    return f"{qemu.path}, version {qemu.version}, loads plugins"


def _sampler() -> str:
    with tempfile.TemporaryDirectory() as folder:
        info = sample(["/bin/sh", "-c", ":"], f"{folder}/samples", stdin=subprocess.DEVNULL)
    return f"it samples {info.event}"


def _loops() -> str:
    from runshape.loops.clang.driver import find_clang

    require_extra("loops")
    clang = find_clang()
    return f"llvmlite and islpy are there, and clang {clang.version} is {clang.path}"


def _fortran() -> str:
    from runshape.loops.fortran.flang import find_flang

    flang = find_flang()
    return f"flang {flang.version} is {flang.path}"


def _inference() -> str:
    from runshape.binary.debug_info.libdw import library

    library()
    return "libdw loads"


def _cluster() -> str:
    require_extra("cluster")
    return "Dask and dask-jobqueue are there"

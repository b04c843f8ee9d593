"""Finds the programs and libraries that were built from native/."""

import ctypes
import functools
from importlib import resources
from pathlib import Path

from runshape.base.errors import RunshapeError


def find_native(name: str) -> Path | None:
    """The installed file of this name, or None if the build left it out."""
    entry = resources.files("runshape") / "_native" / name
    return Path(str(entry)) if entry.is_file() else None


@functools.cache
def kernels() -> ctypes.CDLL:
    """The library built from native/kernels. Its callers declare the functions that they use."""
    path = find_native("librunshape_kernels.so")
    if path is None:
        raise RunshapeError("Runshape's C kernels are not built. Run `pip install .` in its source folder.")
    return ctypes.CDLL(str(path))

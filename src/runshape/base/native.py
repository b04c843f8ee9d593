"""Finds the programs and libraries that were built from native/."""

import ctypes
import functools
import sys
from pathlib import Path

from runshape.base.errors import RunshapeError


def find_native(name: str) -> Path | None:
    """The installed file of this name, or None if the build left it out."""
    # An editable install has two folders. importlib.resources would search the same, but is slow to import.
    candidates = (Path(folder, "_native", name) for folder in sys.modules["runshape"].__path__)
    return next((path for path in candidates if path.is_file()), None)


@functools.cache
def kernels() -> ctypes.CDLL:
    """The library built from native/kernels. Its callers declare the functions that they use."""
    path = find_native("librunshape_kernels.so")
    if path is None:
        raise RunshapeError("Runshape's C kernels are not built. Run `pip install .` in its source folder.")
    return ctypes.CDLL(str(path))

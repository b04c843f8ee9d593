"""The optional parts, as pyproject.toml names them."""

from importlib import util

from runshape.base.errors import RunshapeError

_EXTRAS = {
    "pgo": ("Inference", ("ortools",)),
    "loops": ("Analysing loops", ("llvmlite", "islpy", "yaml")),
    "cluster": ("A cluster", ("distributed", "dask_jobqueue", "cryptography")),
}


def require_extra(extra: str, *only: str) -> None:
    """Checks for all its packages, or `only` some, without importing any."""
    purpose, packages = _EXTRAS[extra]
    for package in only or packages:
        if util.find_spec(package) is None:
            raise RunshapeError(f"{purpose} needs {package}. Run: pip install 'runshape[{extra}]'")

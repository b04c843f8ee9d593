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
    for package in only or _EXTRAS[extra][1]:
        if util.find_spec(package) is None:
            raise missing_extra(extra, package)


def missing_extra(extra: str, package: str) -> RunshapeError:
    return RunshapeError(f"{_EXTRAS[extra][0]} needs {package}. Run: pip install 'runshape[{extra}]'")

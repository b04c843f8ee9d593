"""The optional parts, as pyproject.toml names them, and the oldest release of each package that works."""

import re
from importlib import util

from runshape.base.errors import RunshapeError

REQUIRED = {
    "capstone": ("capstone", "5.0.1"),
    "click": ("click", "8.2"),
    "jinja2": ("jinja2", "3.1"),
    "numpy": ("numpy", "1.26"),
    "plotly": ("plotly", "5.24.1"),
    "pywt": ("PyWavelets", "1.6"),
    "rich": ("rich", "13.7"),
    "scipy": ("scipy", "1.11.4"),
    "zstandard": ("zstandard", "0.22"),
}
"""By the name that is imported: the name that is installed, and its lower bound."""
EXTRAS = {
    "pgo": {},
    "loops": {"llvmlite": ("llvmlite", "0.48"), "islpy": ("islpy", "2024.2"), "yaml": ("PyYAML", "6.0.1")},
    "cluster": {
        "distributed": ("distributed", "2024.8"),
        "dask_jobqueue": ("dask-jobqueue", "0.9"),
        "cryptography": ("cryptography", "42"),
    },
}
_PURPOSES = {"loops": "Analysing loops", "cluster": "A cluster"}


def require_extra(extra: str, *only: str) -> None:
    """Checks for all its packages, or `only` some, without importing any."""
    for package in only or EXTRAS[extra]:
        if util.find_spec(package) is None:
            raise missing_extra(extra, package)
        if need := _unmet_bound(*EXTRAS[extra][package]):
            raise missing_extra(extra, need)


def missing_extra(extra: str, package: str) -> RunshapeError:
    return RunshapeError(f"{_PURPOSES[extra]} needs {package}. Run: pip install 'runshape[{extra}]'")


def require_dependencies() -> None:
    """Those of every installation. A later `pip install` of something else may have replaced one."""
    for package, (name, bound) in REQUIRED.items():
        if need := _unmet_bound(name, bound) if util.find_spec(package) else name:
            raise RunshapeError(f"Runshape needs {need}. Run: pip install '{name}>={bound}'")


def _unmet_bound(name: str, bound: str) -> str | None:
    from importlib import metadata

    try:
        installed = metadata.version(name)
    except metadata.PackageNotFoundError:
        return None  # It was built in place, and does not say.
    if _release(installed) and _release(installed) < _release(bound):
        return f"{name} {bound} or newer, and {installed} is installed"
    return None


def _release(version: str | None) -> list[int]:
    """The leading numbers, so that a release candidate counts as its release."""
    found = re.match(r"\d+(\.\d+)*", version or "")
    return [int(part) for part in found[0].split(".")] if found else []

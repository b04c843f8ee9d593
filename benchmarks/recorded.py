"""Recordings of the workloads, kept so that several benchmarks can share them."""

import argparse
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import workloads

import runshape


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("programs", nargs="*", help="default: all")
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path(tempfile.gettempdir(), "runshape-recordings"),
        help="where recordings are kept; empty it after changing the recorder",
    )
    parser.add_argument("--jobs", type=int, default=2)


def recordings(cache: Path, programs: Sequence[str] = (), *, jobs: int = 2) -> dict[str, Path]:
    """Each program's recording with memory detail."""
    inputs, folder = cache / "inputs", cache / "default"
    inputs.mkdir(parents=True, exist_ok=True)
    folder.mkdir(exist_ok=True)
    if not (inputs / "done").exists():
        workloads.prepare(inputs)
        (inputs / "done").touch()
    commands = workloads.commands()

    def record(name: str) -> Path:
        path = folder / name
        if not path.exists():
            partial = path.with_suffix(".partial")
            info = runshape.record(
                commands[name],
                partial,
                force=True,
                one_core=jobs > 1,
                cwd=inputs,
                env=workloads.ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
            )
            if info.exit_status or not info.complete:
                raise SystemExit(f"Recording {name} failed.")
            partial.rename(path)
        return path

    names = list(programs or commands)
    with ThreadPoolExecutor(jobs) as pool:
        return dict(zip(names, pool.map(record, names), strict=True))

"""Chooses regions of a threaded program in one run, and measures them in another.

The truth is the second run's model. That run has far shorter slices, in which the markers are found by their
counts. Without a command, it takes xz, zstd and sort.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from measure import describe_machine
from workloads import prepare

import runshape
from runshape.base.progress import no_progress
from runshape.phases.sources.recorded import RecordedSource, open_recorded

POINTS, SEEDS, FINER = 20, 3, 8
METRICS = ("cpi", "l1d_misses", "ll_misses")
THREADED = {
    "xz": ["xz", "-6", "-T4", "--block-size=200k", "-c", "text.txt"],
    "zstd": ["zstd", "-17", "-T4", "-B512k", "-c", "text.txt"],
    "sort": ["sort", "--parallel=4", "-S200M", "-f", *["text.txt"] * 4],
}


def positions_of(markers: list, source: RecordedSource) -> np.ndarray:
    """In the process's work. Within a slice, executions are taken to come evenly."""
    executions = source.counts.executions(0, [(each.module, each.address) for each in markers])
    edges, positions = np.append(0, source.lengths.cumsum()), []
    for marker, counts in zip(markers, executions.T, strict=True):
        after = min(int(np.searchsorted(counts, marker.count)), len(counts) - 1)
        around = slice(after - 1, after + 1)
        positions.append(np.interp(marker.count - 0.5, counts[around], edges[around]))
    return np.array(positions)


def errors(phases: runshape.Phases, other: RecordedSource) -> list[float]:
    """Of each metric, from the regions' weighted rates as in `estimate`; then of the regions' lengths."""
    edges, rates = np.append(0, other.lengths.cumsum()), other.timing().rates
    spans = positions_of([edge for each in phases.points for edge in (each.begin, each.end)], other).reshape(
        -1, 2
    )
    weights, lengths = np.array([(each.weight, each.length) for each in phases.points]).T
    found = []
    for name in METRICS:
        running = np.append(0, (rates[name] * other.lengths).cumsum())
        measured = (np.diff(np.interp(spans, edges, running)) / np.diff(spans))[:, 0]
        found.append(abs(weights @ measured / other.timing().mean(name) - 1))
    return [*found, weights @ abs(np.diff(spans)[:, 0] / lengths - 1)]


def one_thread_errors(recording: Path, other: RecordedSource, seed: int) -> list[float]:
    """The baseline: the busiest thread's points, in the first run itself, stand for all the work."""
    phases = runshape.find_phases(recording, points=POINTS, seed=seed)
    rates = open_recorded(recording, stream=None, interval=None, progress=no_progress).timing().rates
    found = (sum(each.weight * rates[name][each.interval] for each in phases.points) for name in METRICS)
    return [abs(rate / other.timing().mean(name) - 1) for name, rate in zip(METRICS, found, strict=True)]


def compare(name: str, command: list[str], folder: Path, interval: int) -> np.ndarray:
    first, second = folder / "first", folder / "second"
    for path, length in ((first, interval), (second, interval // FINER)):
        runshape.record(command, path, interval=length, cwd=folder, force=True, stdout=subprocess.DEVNULL)
    other = open_recorded(second, stream="all", interval=None, progress=no_progress)
    chosen = [runshape.find_phases(first, stream="all", points=POINTS, seed=seed) for seed in range(SEEDS)]
    found = np.mean(
        [errors(each, other) + one_thread_errors(first, other, each.seed) for each in chosen], axis=0
    )
    print(f"{name:<10}{chosen[0].intervals:7,}", *(f"{each:9.2%}" for each in found), flush=True)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--interval", type=int, default=8_000_000)
    parser.add_argument("command", nargs="*", help="One process, by its absolute path.")
    arguments = parser.parse_args()
    print(describe_machine())
    print(
        "Program    Slices    Cycles       L1D  Last level    Length   and the first three from the "
        "busiest thread"
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prepare(folder)
        programs = {Path(arguments.command[0]).name: arguments.command} if arguments.command else THREADED
        found = [compare(name, command, folder, arguments.interval) for name, command in programs.items()]
    print(f"{'Mean':<17}", *(f"{each:9.2%}" for each in np.mean(found, axis=0)))


if __name__ == "__main__":
    main()

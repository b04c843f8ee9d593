"""The warm-up that `export` works out, against the misses of real traces in caches that start empty.

Exits with 1 if the warm-ups leave a mean bias of 2% or more.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import workloads

import runshape
from runshape.base.progress import no_progress
from runshape.phases.result import Point
from runshape.runs.recording.counts import StreamCounts
from runshape.runs.recording.folder import Recording, Stream
from runshape.runs.recording.markers import boundaries_at
from runshape.simulation.warming.need import TOLERATED_BIAS, WarmupModel, interval_edges

SIZES = (512 << 10, 2 << 20, 8 << 20)
POINTS = 25
PROGRAMS = ("perl", "gawk", "sqlite3", "xz")
SCALE, INTERVAL = 0.02, 250_000


def cold_misses(stream: Stream, trace: Path, folder: Path) -> np.ndarray:
    """By size, interval, and the interval at which the cache is empty: the misses beyond a warm cache's."""
    edges = interval_edges(stream)
    count = len(edges) - 1
    repeats = [each.repeats for each in boundaries_at(StreamCounts(stream), range(count + 1))]
    np.savetxt(folder / "edges", (edges + repeats)[1:], "%d")
    with subprocess.Popen(["xz", "-dc", trace], stdout=subprocess.PIPE) as unpacking:
        command = [folder / "last_uses", folder / "edges", str(count), *map(str, SIZES)]
        output = subprocess.check_output(command, stdin=unpacking.stdout)
    hits = np.frombuffer(output, np.uint64).reshape(len(SIZES), count, count + 1)[:, :, :count].astype(float)
    return hits.cumsum(axis=2) - hits


def measure(path: Path, trace: Path, folder: Path) -> list[float]:
    """Prints a row for each size, and returns the bias that the modelled warm-ups leave at each."""
    recording = Recording(path)
    stream = recording.stream(None)
    edges, true = interval_edges(stream), cold_misses(stream, trace, folder)
    chosen = np.linspace(5, len(edges) - 3, POINTS).astype(int)
    points = [Point(each, 0, 1 / POINTS, edges[each], edges[each + 1] - edges[each]) for each in chosen]
    left = []
    for size, extra in zip(SIZES, true[:, chosen], strict=True):
        model = WarmupModel(stream, recording.info.machine, points, size, no_progress)
        biases = extra * model.miss_cycles / model.cycles[:, None]
        starts = np.minimum(np.searchsorted(edges, edges[chosen] - model.needs()), chosen - 1)
        latest = np.minimum((biases <= TOLERATED_BIAS).sum(axis=1) - 1, chosen - 1)
        left.append(model.bias(extra[range(POINTS), starts]))
        short = model.bias(extra[range(POINTS), chosen - 1])
        foreseen = model.bias(model.cold_misses(edges[chosen] - edges[chosen - 1]))
        print(
            f"{Path(recording.info.command[0]).name:8} {edges[-1] / 1e6:3.0f}M {size >> 10:5} KiB  "
            f"one interval: {short:6.1%} (modelled {foreseen:6.1%})  "
            f"default: {left[-1]:5.2%}, at worst {biases[range(POINTS), starts].max():5.1%}  "
            f"intervals: {np.mean(chosen - starts):4.0f}, at least {np.mean(chosen - latest):4.0f}"
        )
    return left


def traced(command: list[str], folder: Path) -> tuple[Path, Path]:
    """A recording, and a trace of its whole run."""
    recording, silent = folder / "recording", subprocess.DEVNULL
    settings = {"cwd": folder, "env": workloads.ENVIRONMENT, "stdin": silent, "stdout": silent}
    runshape.record(command, recording, interval=INTERVAL, force=True, **settings)
    whole = runshape.cut(recording, folder / "whole", format="champsim", start=0, force=True)
    return recording, folder / "whole" / whole.regions[0].file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=PROGRAMS)
    programs = parser.parse_args().programs
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = Path(__file__).with_name("last_uses.c")
        subprocess.run(["gcc", "-O2", source, "-o", folder / "last_uses"], check=True)
        commands = workloads.prepare(folder, SCALE)
        left = [bias for each in programs for bias in measure(*traced(commands[each], folder), folder)]
    print(f"The default leaves a mean bias of {np.mean(left):.2%}, and at most {max(left):.2%}.")
    sys.exit(bool(np.mean(left) >= TOLERATED_BIAS))


if __name__ == "__main__":
    main()

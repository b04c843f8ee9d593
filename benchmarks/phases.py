"""Times `runshape phases` and `runshape simpoint` on a generated BBV file, each against numpy with
scikit-learn over the same k values.

Exits with 1 if a target is missed. The tenfold file needs 2 GB in the temporary folder.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import sklearn_baseline
from measure import Command, describe_machine, measure, measure_in_turns
from synthetic_bbv import write_synthetic_bbv

from runshape.phases.clustering.grouping import cluster
from runshape.phases.clustering.mixtures import fold_mixtures
from runshape.phases.clustering.projection import project
from runshape.phases.sources.bbv import BbvReader

MAX_POINTS = 30


def phases_command(path: Path) -> Command:
    return [sys.executable, "-m", "runshape", "phases", path, "--max-points", str(MAX_POINTS), "--json"]


def check(name: str, value: float, low: float = 0, high: float = np.inf) -> bool:
    met = low <= value <= high
    target = f"at least {low:g}" if low else f"at most {high:g}"
    print(f"{name:44} {value:8.3f}   {target}: {'met' if met else 'MISSED'}")
    return met


def run(folder: Path, options: argparse.Namespace) -> bool:
    path, tenfold = folder / "run.bb", folder / "tenfold.bb"
    write_synthetic_bbv(path, options.intervals, options.seed)
    projection = project(BbvReader(path).batches(), seed=0)
    vectors, lengths = projection.vectors, projection.instructions
    found = cluster(vectors, lengths, clusters=None, max_clusters=MAX_POINTS, seed=0)
    print(describe_machine())
    print(f"{options.intervals:,} intervals, {path.stat().st_size / 1e6:.0f} MB; k tried: {found.tried}")

    drop_in = [sys.executable, "-m", "runshape", "simpoint", "-loadFVFile", path, "-maxK", str(MAX_POINTS)]
    its_ks = [str(each["k"]) for each in json.loads(measure([*drop_in, "--json"]).stdout)["runs"]]
    commands = {
        "runshape": phases_command(path),
        "scikit-learn": [sys.executable, sklearn_baseline.__file__, path, *map(str, found.tried)],
        "runshape simpoint": [*drop_in, "-saveSimpoints", folder / "points"],
        "scikit-learn, its k": [sys.executable, sklearn_baseline.__file__, path, *its_ks],
    }
    if options.simpoint:
        outputs = ["-saveSimpoints", folder / "points", "-saveSimpointWeights", folder / "weights"]
        commands["SimPoint"] = [options.simpoint, "-loadFVFile", path, "-maxK", str(MAX_POINTS), *outputs]
    if not options.no_growth:
        write_synthetic_bbv(tenfold, 10 * options.intervals, options.seed)
        commands["runshape, tenfold"] = phases_command(tenfold)
    results = measure_in_turns(commands, options.repeats)
    for name, result in results.items():
        times = f"{result.wall_seconds:7.2f} s wall {result.cpu_seconds:7.2f} s CPU"
        print(f"{name:20} {times} {result.peak_bytes / 1e6:6.0f} MB")

    ours = results["runshape"]
    labels = np.array(json.loads(ours.stdout)["labels"])
    if not np.array_equal(labels, fold_mixtures(vectors, lengths, found)):
        sys.exit("The command clustered differently from this script, so the k values may not be its own.")
    # Errors are comparable only in one projection, so scikit-learn is given ours for this figure.
    our_error, their_error = (
        sklearn_baseline.squared_error(vectors, lengths, some)
        for some in (found.labels, sklearn_baseline.fit(vectors, lengths, found.count))
    )
    met = [
        check("speed over scikit-learn's", results["scikit-learn"].wall_seconds / ours.wall_seconds, low=3.5),
        check(f"squared error over scikit-learn's, k = {found.count}", our_error / their_error, high=1.05),
        check("peak memory, MB", ours.peak_bytes / 1e6, high=300),
        check(
            "simpoint's speed over scikit-learn's",
            results["scikit-learn, its k"].wall_seconds / results["runshape simpoint"].wall_seconds,
            low=1,
        ),
    ]
    if large := results.get("runshape, tenfold"):
        met.append(check("growth of time", large.wall_seconds / ours.wall_seconds, high=12))
        met.append(check("growth of memory", large.peak_bytes / ours.peak_bytes, high=12))
    if simpoint := results.get("SimPoint"):
        print(f"{'speed over SimPoint':44} {simpoint.wall_seconds / ours.wall_seconds:8.3f}")
    return all(met)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--intervals", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0, help="of the generated file")
    parser.add_argument("--simpoint", metavar="BINARY", help="time this SimPoint 3.2 too")
    parser.add_argument("--no-growth", action="store_true", help="leave out the tenfold file")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="runshape-benchmark-") as folder:
        sys.exit(0 if run(Path(folder), options) else 1)


if __name__ == "__main__":
    main()

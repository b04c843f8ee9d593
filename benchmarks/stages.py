"""How well stages match those that a program was built of, on random schedules of six kernels."""

import argparse
import random
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from sklearn.metrics import adjusted_rand_score

import runshape

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from known_stages import Staged, stage_labels

BUILDS = {"functions": ["-O2"], "loops of main": ["-O2", "-DINLINED"]}


def scores(staged: Staged, letters: str, detail: str) -> dict[str, float]:
    phases = runshape.find_phases(staged.recorded(letters, detail=detail).folder)
    groupings = {
        "stages": stage_labels(phases),
        "phases": phases.labels,
        "hottest function": [phases.phases[each].functions[0].name for each in phases.labels],
    }
    truth = staged.truth(letters, phases.intervals)
    return {name: adjusted_rand_score(truth, labels) for name, labels in groupings.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    for build, flags in BUILDS.items():
        found = defaultdict(list)
        with tempfile.TemporaryDirectory(prefix="runshape-benchmark-") as folder:
            staged = Staged(Path(folder), *flags)
            for run in range(options.runs):
                letters = "".join(
                    chance.sample("aAbcdef", 3) + chance.choices("aAbcdef", k=chance.randint(0, 6))
                )
                for name, score in scores(staged, letters, ("memory", "code")[run % 2]).items():
                    found[name].append((score, letters))
        for name, each in found.items():
            mean, (worst, letters) = statistics.mean(score for score, _ in each), min(each)
            print(f"{build:14} {name:17} mean {mean:.3f}, at worst {worst:.3f} ({letters})")


if __name__ == "__main__":
    main()

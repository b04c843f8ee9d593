"""How well the phases of samples agree with those of an exact recording of the same command.

Samples know time and recordings know instructions, so the two must be aligned. Neither way looks at a label:

- `at even speed` has the slice at 30% of the CPU time meet 30% of the instructions.
- `agreement` lets the speed vary, by dynamic time warping of the functions' shares in both runs.

Agreement is the adjusted Rand index (Hubert and Arabie, 1985): 1 for the same grouping, 0 for a random one.
Phases come in long runs, which agree by luck more than random labels do, so `chance` is the mean index of all
rotations of the sampled labels in time. `ceiling` is that of the recording's own labels, cut into the slices.
"""

import argparse
import subprocess
import time
from pathlib import Path

import numpy as np
import recorded
import workloads
from sklearn.metrics import adjusted_rand_score

import runshape
from runshape.base.progress import no_progress
from runshape.phases.pipeline import Settings
from runshape.phases.sources.recorded import open_recorded
from runshape.sampled_phases.api import sampled_phases_of
from runshape.sampled_phases.slice_vectors import SliceVectors
from runshape.sampled_phases.source import SampledRun

STEPS = 600
"""Both runs are laid on a grid of this many equal parts."""
STEP_PENALTY = 0.1
"""For a change of speed, against a distance of up to 2 between two parts."""


def samples_of(name: str, cache: Path, frequency: int) -> Path:
    path = cache / f"{name}-{frequency}.samples"
    if not path.exists():
        info = runshape.sample(
            workloads.commands()[name],
            path,
            frequency=frequency,
            cwd=cache / "inputs",
            env=workloads.ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        )
        if info.exit_status or not info.complete:
            path.unlink()
            raise SystemExit(f"Sampling {name} failed.")
    return path


def on_grid(sizes) -> np.ndarray:
    """The slice or interval at the middle of each part."""
    return np.searchsorted(np.cumsum(sizes) / np.sum(sizes), (np.arange(STEPS) + 0.5) / STEPS)


def function_shares(run: SampledRun, sizes, recording: Path) -> tuple[np.ndarray, np.ndarray]:
    """A row per slice, and a row per interval, with a column per function."""
    source = open_recorded(recording, stream=None, interval=None, progress=no_progress)
    numbers: dict[tuple[str, int | None], int] = {}
    sampled, exact = (
        np.array([numbers.setdefault((each.module.name, each.address), len(numbers)) for each in functions])
        for functions in (run.code.functions, source.counts.blocks.functions)
    )
    slices = np.zeros((len(sizes), len(numbers)))
    np.add.at(slices, (np.repeat(np.arange(len(sizes)), sizes), sampled[run.code.function[run.code.site]]), 1)
    intervals, done = np.zeros((len(source.lengths), len(numbers))), 0
    for batch in source.blocks():
        rows = done + np.repeat(np.arange(len(batch)), np.diff(batch.offsets))
        np.add.at(intervals, (rows, exact[source.counts.blocks.function[batch.columns]]), batch.values)
        done += len(batch)
    return slices / slices.sum(axis=1, keepdims=True), intervals / intervals.sum(axis=1, keepdims=True)


def warped(distances: np.ndarray) -> np.ndarray:
    """For each part of the time, its part of the instructions: in order, at 1/3 to 3 times the mean speed."""
    moves = [(1, 1), (1, 2), (2, 1), (1, 3), (3, 1)]
    cost, came = np.full((STEPS + 1, STEPS + 1), np.inf), np.zeros((STEPS + 1, STEPS + 1), int)
    cost[0, 0] = 0
    for row in range(1, STEPS + 1):
        options = np.full((len(moves), STEPS + 1), np.inf)
        for move, (down, across) in enumerate(moves):
            if row >= down:
                cells = [
                    distances[row - 1 - i, across - 1 - j : STEPS - j] for i, j in np.ndindex(down, across)
                ]
                paid = (down + across) * np.mean(cells, axis=0) + STEP_PENALTY * abs(down - across)
                options[move, across:] = cost[row - down, :-across] + paid
        cost[row], came[row] = options.min(axis=0), options.argmin(axis=0)
    match, row, column = np.zeros(STEPS, int), STEPS, STEPS
    while row:
        down, across = moves[came[row, column]]
        match[row - down : row] = column - 1 - across // 2
        row, column = row - down, column - across
    return match


def score(name: str, recording: Path, samples: Path) -> dict[str, float]:
    exact = runshape.find_phases(recording, structure="blocks")
    started = time.process_time()
    phases = runshape.find_sampled_phases(samples)
    seconds = time.process_time() - started
    run = SampledRun(samples, None, None, no_progress)
    run.vectors = SliceVectors(run.samples, run.code, infer=False)
    slices, intervals = on_grid(phases.samples_per_slice), on_grid(exact.lengths)
    ours, theirs = function_shares(run, phases.samples_per_slice, recording)
    distances = np.array([np.abs(theirs - row).sum(axis=1) for row in ours])
    truth = np.array(exact.labels)[intervals]
    aligned = truth[warped(distances[np.ix_(slices, intervals)])]

    def agreement(found: runshape.SampledPhases) -> float:
        return adjusted_rand_score(aligned, np.array(found.labels)[slices])

    labels = np.array(phases.labels)[slices]
    commonest = {each: np.bincount(aligned[slices == each]).argmax() for each in np.unique(slices)}
    return {
        "samples": phases.samples,
        "slices": phases.intervals,
        "exact k": len(exact.phases),
        "sampled k": len(phases.phases),
        "agreement": agreement(phases),
        "chance": np.mean([adjusted_rand_score(aligned, np.roll(labels, by)) for by in range(0, STEPS, 5)]),
        "ceiling": adjusted_rand_score(aligned, [commonest[each] for each in slices]),
        "at even speed": adjusted_rand_score(truth, labels),
        "without inference": agreement(sampled_phases_of(run, None, Settings(), no_progress)),
        "CPU s": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    recorded.add_arguments(parser)
    parser.add_argument("--frequency", type=int, default=20_000, help="high, as each runs for about a second")
    arguments = parser.parse_args()
    rows = []
    for name, recording in recorded.recordings(
        arguments.cache, arguments.programs, jobs=arguments.jobs
    ).items():
        rows.append(row := score(name, recording, samples_of(name, arguments.cache, arguments.frequency)))
        if len(rows) == 1:
            print("| Program | " + " | ".join(row) + " |\n|---" + "|---" * len(row) + "|")
        cells = (f"{value:,}" if isinstance(value, int) else f"{value:.2f}" for value in row.values())
        print(f"| {name} | " + " | ".join(cells) + " |", flush=True)
    means = (
        "" if isinstance(rows[0][key], int) else f"{np.mean([row[key] for row in rows]):.2f}"
        for key in rows[0]
    )
    print("| Mean | " + " | ".join(means) + " |")


if __name__ == "__main__":
    main()

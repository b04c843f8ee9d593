"""The error of simulation points in ChampSim, against simulating the whole program, on two designs.

Points are cut with the default warm-up and simulated apart, as a user would. For many more seeds, and for the
error bars, each point's cycles are also read in place from the whole run. Exits with 1 if a target is missed.
"""

import argparse
import hashlib
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import whole_runs
from phases import check
from whole_runs import Truth

import runshape
from runshape.base.progress import no_progress
from runshape.io.csv_output import write_csv
from runshape.phases.api import with_markers
from runshape.phases.result import Point
from runshape.phases.simpoint.api import Outputs, run_simpoint
from runshape.phases.simpoint.driver import Settings
from runshape.phases.simpoint.vectors import Inputs
from runshape.phases.sources.recorded import open_recorded

POINTS, SAMPLE = 20, 40
METHODS = ("simpoint", "code", "memory")


def choose(method: str, folder: Path, seed: int, *, error_bars: bool = False) -> runshape.Phases:
    settings = {"points": SAMPLE if error_bars else POINTS, "error_bars": error_bars, "seed": seed}
    structure = None if method == "memory" else "blocks"
    found = runshape.find_phases(folder / "recording", structure=structure, **settings)
    return simpoints_in(found, folder, seed) if method == "simpoint" else found


def simpoints_in(phases: runshape.Phases, folder: Path, seed: int) -> runshape.Phases:
    """SimPoint's points and weights in place of ours, to be cut and estimated in the same way."""
    bbv, points, weights = (folder / f"run.{suffix}" for suffix in ("bb", "simpoints", "weights"))
    if not bbv.exists():
        runshape.export(folder / "recording", bbv, format="bbv")
    run_simpoint(
        Inputs(bbv=str(bbv), projection_seed=Inputs.projection_seed + seed),
        Settings(kmeans_seed=Settings.kmeans_seed + 1000 * seed, ks=(POINTS,)),
        Outputs(save_points=str(points), save_weights=str(weights)),
    )
    rows, shares = np.loadtxt(points, int)[:, 0].tolist(), np.loadtxt(weights)[:, 0]
    chosen = tuple(
        Point(row, phases.labels[row], share, sum(phases.lengths[:row]), phases.lengths[row])
        for row, share in zip(rows, (shares / shares.sum()).tolist(), strict=True)
    )
    source = open_recorded(folder / "recording", stream=None, interval=None, progress=no_progress)
    return with_markers(replace(phases, points=chosen, checks=()), source, no_progress)


def apart(phases: runshape.Phases, folder: Path, designs: list[Path], jobs: int) -> runshape.Estimate:
    own = folder / hashlib.sha256(repr(phases.points).encode()).hexdigest()[:12]
    if not (own / "regions").exists():
        own.mkdir(exist_ok=True)
        runshape.cut(phases, own / "regions", format="champsim", recording=folder / "recording")
    first, second = (
        runshape.simulate(own / "regions", own / each.name, champsim=each, jobs=jobs) for each in designs
    )
    return runshape.estimate(own / "regions", first, versus=second)


def in_place(phases: runshape.Phases, folder: Path, truths: list[Truth]) -> runshape.Estimate:
    tables = [folder / f"in-place-{number}.csv" for number in range(len(truths))]
    for table, truth in zip(tables, truths, strict=True):
        rows = [
            (each.interval, int(truth.instructions[each.interval]), round(truth.cycles[each.interval]))
            for each in phases.points
        ]
        write_csv(table, ["interval", "instructions", "cycles"], rows)
    return runshape.estimate(phases, tables[0], versus=tables[1], any_length=True)


def figures_of(found: runshape.Estimate) -> list:
    return [found.metrics["cpi"], found.versus["cpi"], found.metrics["speedup"]]


def estimates_of(found: runshape.Estimate) -> np.ndarray:
    return np.array([figure.estimate for figure in figures_of(found)])


def measure(folder: Path, designs: list[Path], options: argparse.Namespace) -> dict[str, np.ndarray]:
    """By what was measured, a row per trial, in per cent: of each design's CPI, and of the speed-up."""
    truths = [whole_runs.simulate_whole(folder, design) for design in designs]
    true = np.array([truths[0].cpi, truths[1].cpi, truths[0].cpi / truths[1].cpi])
    trials = defaultdict(list)

    def try_bounds(name: str, found: runshape.Estimate) -> None:
        figures = figures_of(found)
        trials[f"{name}, held"].append(
            [each.low <= value <= each.high for each, value in zip(figures, true, strict=True)]
        )
        trials[f"{name}, half-width"].append([each.high / each.estimate - 1 for each in figures])

    for method in METHODS:
        for seed in range(options.seeds):
            phases = choose(method, folder, seed)
            placed = estimates_of(in_place(phases, folder, truths))
            trials[f"{method}, in place"].append(abs(placed / true - 1))
            if method != "code" and seed < options.seeds_apart:
                alone = estimates_of(apart(phases, folder, designs, options.jobs))
                trials[f"{method}, apart"].append(abs(alone / true - 1))
                trials[f"{method}, warm-up bias"].append(abs(alone / placed - 1))
    for method in METHODS[1:]:
        for seed in range(options.samples):
            phases = choose(method, folder, seed, error_bars=True)
            try_bounds(f"{method} bounds, in place", in_place(phases, folder, truths))
            if method == "memory" and seed < options.samples_apart:
                try_bounds(f"{method} bounds, apart", apart(phases, folder, designs, options.jobs))
    return {name: 100 * np.array(rows) for name, rows in trials.items()}


def summarise(programs: dict[str, dict[str, np.ndarray]]) -> bool:
    names = list(next(iter(programs.values())))
    pooled = {name: np.concatenate([each[name] for each in programs.values()]) for name in names}
    columns = [*programs, "CPI", "worst", "speed-up", "trials"]
    print(f"{'Means, in per cent':36}" + "".join(f"{column:>9}" for column in columns))
    for name, rows in pooled.items():
        each = [own[name][:, :2].mean() for own in programs.values()]
        figures = [*each, rows[:, :2].mean(), rows[:, :2].max(), rows[:, 2].mean()]
        print(f"{name:36}" + "".join(f"{figure:9.2f}" for figure in figures) + f"{len(rows):9}")
    cpi = {name: rows[:, :2].mean() for name, rows in pooled.items()}
    met = [
        check("code alone over SimPoint", cpi["code, in place"] / cpi["simpoint, in place"], high=1),
        check("bounds that hold the CPI, %", cpi["memory bounds, in place, held"], low=92),
    ]
    if "memory, apart" in pooled:
        met += [
            check("mean CPI error, %", cpi["memory, apart"], high=2),
            check("worst CPI error, %", pooled["memory, apart"][:, :2].max(), high=5),
            check("mean speed-up error, %", pooled["memory, apart"][:, 2].mean(), high=1.5),
            check("CPI error over SimPoint's", cpi["memory, apart"] / cpi["simpoint, apart"], high=1 / 3),
            check("warm-up bias, %", cpi["memory, warm-up bias"], high=2),
        ]
    return all(met)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=whole_runs.__doc__)
    parser.add_argument("designs", nargs=2, type=Path, help="two builds of ChampSim, of different names")
    parser.add_argument("programs", nargs="*", default=list(whole_runs.REPORTED))
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "runshape-champsim"))
    parser.add_argument("--seeds", type=int, default=10, help="for the errors in place")
    parser.add_argument("--seeds-apart", type=int, default=1, help="how many of them to simulate apart")
    parser.add_argument("--samples", type=int, default=30, help="for the error bars in place")
    parser.add_argument("--samples-apart", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    designs, programs = [design.resolve() for design in options.designs], {}
    for name in options.programs:
        whole_runs.record(name, options.cache / name)
        programs[name] = measure(options.cache / name, designs, options)
    sys.exit(0 if summarise(programs) else 1)


if __name__ == "__main__":
    main()

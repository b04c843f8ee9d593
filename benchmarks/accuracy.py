"""The CPI error of points, and the coverage of error bars, on cache designs that the choice never saw.

Points are chosen from a recording on the default machine. The truth is the modelled CPI of further
recordings, on the designs below. Exits with 1 if a target is missed.
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import recorded
from phases import check

import runshape
from runshape.base.progress import no_progress
from runshape.io.csv_output import write_csv
from runshape.phases.api import open_source
from runshape.phases.simpoint.api import Outputs, run_simpoint
from runshape.phases.simpoint.driver import Settings
from runshape.phases.simpoint.vectors import Inputs

# No cache here has a size or an associativity of the miss curve, and neither predictor is the default one.
DESIGNS = (
    """name = "small"
base_cpi = 0.6
l1i = {size_kib = 24, ways = 3, miss_cycles = 12}
l1d = {size_kib = 24, ways = 6, miss_cycles = 12}
ll = {size_kib = 384, ways = 12, miss_cycles = 120}
branches = {counters = 4096, history_bits = 8, targets = 512, miss_cycles = 10}
""",
    """name = "large"
base_cpi = 0.25
l1i = {size_kib = 48, ways = 6, miss_cycles = 12}
l1d = {size_kib = 48, ways = 12, miss_cycles = 12}
l2 = {size_kib = 1280, ways = 10, miss_cycles = 40}
ll = {size_kib = 6144, ways = 12, miss_cycles = 200}
branches = {counters = 65536, history_bits = 14, targets = 8192, miss_cycles = 17}
""",
)
POINTS, SAMPLE = 20, 40


def repeats_exactly(recordings: list[Path]) -> bool:
    """To a thousandth of an interval. A program that reads the clock may not."""
    found = [runshape.info(recording) for recording in recordings]
    totals = [info.instructions for info in found]
    return len({info.intervals for info in found}) == 1 and np.ptp(totals) <= found[0].interval_length / 1000


def write_truth(recording: Path, table: Path) -> float:
    """Write each interval's result, as a simulator would give it, and return the whole run's CPI."""
    timing = open_source(recording, stream=None, interval=None, progress=no_progress).timing()
    own = timing.instructions
    cycles = np.rint(timing.rates["cpi"] * own).astype(np.int64)
    write_csv(table, ["interval", "instructions", "cycles"], zip(range(len(own)), own, cycles, strict=True))
    return cycles.sum() / own.sum()


def simpoint(bbv: Path, seed: int, settings: dict) -> dict:
    """Run it with other seeds than its own, and give the arguments with which `estimate` reads its files."""
    points, weights = bbv.with_suffix(".simpoints"), bbv.with_suffix(".weights")
    run_simpoint(
        Inputs(bbv=str(bbv), projection_seed=Inputs.projection_seed + seed),
        Settings(kmeans_seed=Settings.kmeans_seed + 1000 * seed, **settings),
        Outputs(save_points=str(points), save_weights=str(weights)),
    )
    return {"points": points, "weights": weights}


def measure(recording: Path, designs: list[Path], folder: Path, options: argparse.Namespace) -> dict:
    """By method, a row per trial: its error and points, or whether its bounds held and their half-width."""
    bbv, tables = folder / "run.bb", [folder / f"{number}.csv" for number in range(len(designs))]
    runshape.export(recording, bbv, format="bbv")
    bbv.with_suffix(".pc").unlink()
    truths = [write_truth(design, table) for design, table in zip(designs, tables, strict=True)]
    methods = {
        "simpoint": lambda seed: simpoint(bbv, seed, {"ks": (POINTS,)}),
        "code": lambda seed: {"points": runshape.find_phases(bbv, points=POINTS, seed=seed)},
        "memory": lambda seed: {"points": runshape.find_phases(recording, points=POINTS, seed=seed)},
        "simpoint, own k": lambda seed: simpoint(bbv, seed, {"max_k": 30}),
        "code, own k": lambda seed: {"points": runshape.find_phases(bbv, seed=seed)},
        "memory, own k": lambda seed: {"points": runshape.find_phases(recording, seed=seed)},
    }
    trials = defaultdict(list)
    for name, choose in methods.items():
        for seed in range(options.seeds):
            found = runshape.estimate(**choose(seed), results=tables[0], versus=tables[1], any_length=True)
            for figures, truth in zip((found.metrics, found.versus), truths, strict=True):
                trials[name].append((100 * abs(figures["cpi"].estimate / truth - 1), found.points))
    for name, source in ("memory", recording), ("code", bbv):
        for seed in range(options.samples):
            phases = runshape.find_phases(source, points=SAMPLE, error_bars=True, seed=seed)
            found = runshape.estimate(phases, tables[0], versus=tables[1])
            for kind, figure, truth in (
                ("CPI", found.metrics["cpi"], truths[0]),
                ("CPI", found.versus["cpi"], truths[1]),
                ("speed-up", found.metrics["speedup"], truths[0] / truths[1]),
            ):
                half_width = 100 * (figure.high - figure.estimate) / figure.estimate
                trials[name, kind].append((100 * (figure.low <= truth <= figure.high), half_width))
    return {name: np.array(rows) for name, rows in trials.items()}


def summarise(programs: list[dict]) -> bool:
    pooled = {name: np.concatenate([each[name] for each in programs]) for name in programs[0]}
    for name, (first, second) in ((name, rows.T) for name, rows in pooled.items()):
        if isinstance(name, str):
            figures = f"mean error {first.mean():.2f}%, worst {first.max():.2f}%, {second.mean():.1f} points"
        else:
            figures = f"held {first.mean():.1f}%, median half-width {np.median(second):.2f}%"
        title = name if isinstance(name, str) else f"bounds: {', '.join(name)}"
        print(f"{title:26} {figures}; {len(first)} trials")
    ours, code, theirs = (pooled[name][:, 0] for name in ("memory", "code", "simpoint"))
    held, widths = pooled["memory", "CPI"].T
    return all(
        [
            check("mean error, %", ours.mean(), high=0.8),
            check("worst error, %", ours.max(), high=4),
            check("mean error over simpoint's", ours.mean() / theirs.mean(), high=0.2),
            check("the same with code alone", code.mean() / theirs.mean(), high=1),
            check("bounds that hold the truth, %", held.mean(), low=92),
            check("median half-width, %", np.median(widths), high=3),
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    recorded.add_arguments(parser)
    parser.add_argument("--seeds", type=int, default=10, help="per program, for the errors")
    parser.add_argument("--samples", type=int, default=30, help="per program, for the error bars")
    options = parser.parse_args()
    default, *designs = (
        recorded.recordings(options.cache, options.programs, machine=machine, jobs=options.jobs)
        for machine in ("", *DESIGNS)
    )
    print(f"Mean error with {POINTS} points, and the bounds from {SAMPLE}, in per cent:")
    print(f"{'':10}{'simpoint':>10}{'code':>10}{'memory':>10}{'held':>10}{'half-width':>12}")
    programs = []
    for name, recording in default.items():
        if not repeats_exactly([recording, *(each[name] for each in designs)]):
            print(f"{name:10} left out: its recordings ran different instructions")
            continue
        with tempfile.TemporaryDirectory(prefix="runshape-benchmark-") as folder:
            found = measure(recording, [each[name] for each in designs], Path(folder), options)
        errors = "".join(f"{found[method][:, 0].mean():10.2f}" for method in ("simpoint", "code", "memory"))
        held, widths = found["memory", "CPI"].T
        print(f"{name:10}{errors}{held.mean():10.0f}{np.median(widths):12.2f}", flush=True)
        programs.append(found)
    sys.exit(0 if programs and summarise(programs) else 1)


if __name__ == "__main__":
    main()

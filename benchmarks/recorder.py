"""The native engine's speed, whole process, beside the program alone and Valgrind's tools.

Exits with 1 if a target is missed.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import workloads
from measure import describe_machine, measure
from phases import check

import runshape
from runshape.base.progress import no_progress
from runshape.phases.sources.recorded import open_recorded

SCALES = {"xz": 1, "perl": 1, "sqlite3": 1.6, "python3": 1.2, "cc1": 2, "zstd": 1}
"""At which each runs for over a second."""
GAP_SCALE = 0.08
RECORD = [sys.executable, "-m", "runshape", "record", "--force"]
# Debian's `valgrind` is a script that adds to the program's environment.
VALGRIND = shutil.which("valgrind.bin") or "valgrind"
CACHES = ["--cache-sim=yes", "--branch-sim=yes", "--I1=32768,8,64", "--D1=32768,8,64", "--LL=2097152,16,64"]
PEERS = {
    "code": [VALGRIND, "--tool=exp-bbv", "--interval-size=10000000", "--bb-out-file=peer.bb"],
    "memory": [VALGRIND, "--tool=cachegrind", *CACHES, "--cachegrind-out-file=peer.cg"],
}
TURNS = {
    "code": ["alone", "native", "alone", "native", "peer", "alone", "native"],
    "memory": ["alone", "peer", "native"],
}
"""The short runs vary most, so they come several times."""
MISSES = ("l1i_misses", "l1d_misses", "ll_misses")
THREADS = """
#include <stdlib.h>
static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
int main(void) {
    #pragma omp parallel for
    for (unsigned part = 0; part < 32; part++) {
        int count = 1 << 20, *numbers = malloc(count * sizeof *numbers);
        unsigned state = part;
        for (int i = 0; i < count; i++) numbers[i] = rand_r(&state) >> 1;
        qsort(numbers, count, sizeof *numbers, compare);
        free(numbers);
    }
}
"""


def recording(engine: str, detail: str) -> list[str]:
    return [*RECORD, "-o", engine, f"--engine={engine}", f"--detail={detail}", "--"]


def gap(program: str, detail: str, folder: Path) -> float:
    """Between the engines, on a smaller input: of the instructions, or the largest among the three caches."""
    command = workloads.prepare(folder, GAP_SCALE)[program]
    folders = folder / "native", folder / "valgrind"
    for each in folders:
        measure([*recording(each.name, detail), *command], cwd=folder, env=workloads.ENVIRONMENT)
    if detail == "code":
        ours, theirs = (runshape.info(each).instructions for each in folders)
        return abs(ours / theirs - 1)
    ours, theirs = (
        open_recorded(each, stream=None, interval=None, progress=no_progress).totals for each in folders
    )
    return max(abs(ours[name].sum() / theirs[name].sum() - 1) for name in MISSES)


def compare(detail: str, programs: list[str], repeats: int, folder: Path) -> list[bool]:
    tools = {"alone": [], "peer": PEERS[detail], "native": recording("native", detail)}
    print("| Program | Instructions | Alone | Over alone | Peer over it | Gap |")
    rows, gaps = [], []
    for name in programs:
        command = workloads.prepare(folder, SCALES.get(name, 1))[name]
        seconds = defaultdict(list)
        for tool in TURNS[detail] * repeats:
            done = measure([*tools[tool], *command], cwd=folder, env=workloads.ENVIRONMENT)
            seconds[tool].append(done.cpu_seconds)
        alone, peer, native = (statistics.median(seconds[tool]) for tool in tools)
        rows.append((native / alone, peer / native))
        size = runshape.info(folder / "native").instructions
        gaps.append(100 * gap(name, detail, folder))
        ratios = " | ".join(f"{each:.2f}" for each in rows[-1])
        print(f"| {name} | {size / 1e9:.2f}G | {alone:.1f} s | {ratios} | {gaps[-1]:.2g}% |", flush=True)
    means = [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]
    print(f"| Geometric mean | | | {' | '.join(f'{each:.2f}' for each in means)} | |")
    if detail == "memory":
        return [
            check("cachegrind over ours", means[1], low=1.5),
            check("gap in misses, %", max(gaps), high=2),
        ]
    return [
        check("ours over the program alone", means[0], high=2.5),
        check("exp-bbv over ours", means[1], low=10),
        check("gap in instructions, %", max(gaps), high=0.1),
    ]


def threads(repeats: int, folder: Path) -> list[bool]:
    (folder / "sort.c").write_text(THREADS)
    subprocess.run(["gcc", "-O2", "-fopenmp", "sort.c", "-o", "sort"], cwd=folder, check=True)

    def gain(prefix: list[str]) -> float:
        one, two = (
            statistics.median(
                measure([*prefix, "./sort"], cwd=folder, env={"OMP_NUM_THREADS": count}).wall_seconds
                for _ in range(3 * repeats)
            )
            for count in "12"
        )
        return one / two

    print(f"Two threads over one, without Runshape: {gain([]):.2f}")
    return [check("with code detail", gain(recording("native", "code")), low=1.7)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=[*PEERS, "threads"])
    parser.add_argument("programs", nargs="*", default=list(SCALES))
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    print(f"{describe_machine()}. Ratios of median times.\n")
    with tempfile.TemporaryDirectory() as name:
        if options.part == "threads":
            met = threads(options.repeats, Path(name))
        else:
            met = compare(options.part, options.programs, options.repeats, Path(name))
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()

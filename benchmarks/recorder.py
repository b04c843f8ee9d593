"""The recorder's speed, whole process, beside Valgrind's own tools.

Usage: python benchmarks/recorder.py code|memory [--repeats N] [PROGRAM...]
"""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import workloads
from measure import describe_machine, measure

from runshape.base.native import find_native
from runshape.base.progress import no_progress
from runshape.phases.sources.recorded import open_recorded

PROGRAMS = ["xz", "perl", "sqlite3", "python3", "cc1"]
RECORD = [sys.executable, "-m", "runshape", "record", "--force", "-o"]
# Debian's `valgrind` is a script that adds to the program's environment.
VALGRIND = shutil.which("valgrind.bin") or "valgrind"
CACHEGRIND = [
    "--cache-sim=yes",
    "--branch-sim=yes",
    "--I1=32768,8,64",
    "--D1=32768,8,64",
    "--LL=2097152,16,64",
]
TOOLS = {
    "native": [],
    "none": [VALGRIND, "--tool=none"],
    "exp-bbv": [VALGRIND, "--tool=exp-bbv", "--interval-size=10000000", "--bb-out-file=peer.bb"],
    "code": [*RECORD, "code", "--detail=code", "--"],
    "cachegrind": [VALGRIND, "--tool=cachegrind", *CACHEGRIND, "--cachegrind-out-file=peer.cg"],
    "memory": [*RECORD, "memory", "--detail=memory", "--"],
    "one core": [*RECORD, "memory", "--detail=memory", "--one-core", "--"],
}
RATIOS = {
    "code": [("exp-bbv", "code"), ("exp-bbv", "none"), ("code", "native")],
    "memory": [("cachegrind", "memory"), ("cachegrind", "one core")],
}
MISSES = {"l1i_misses": ["I1mr"], "l1d_misses": ["D1mr", "D1mw"], "ll_misses": ["ILmr", "DLmr", "DLmw"]}


def describe(recording: Path) -> dict:
    return json.loads(measure([sys.executable, "-m", "runshape", "info", "--json", recording]).stdout)


def total_gap(folder: Path) -> float:
    theirs = int((folder / "peer.bb").read_text().partition("Total instructions:")[2].split()[0])
    return abs(describe(folder / "code")["instructions"] / theirs - 1)


def miss_gap(folder: Path) -> float:
    """The largest of the three caches' differences from cachegrind."""
    lines = dict(
        line.split(":", 1) for line in (folder / "peer.cg").open() if line.startswith(("events:", "summary:"))
    )
    theirs = dict(zip(lines["events"].split(), map(int, lines["summary"].split()), strict=True))
    ours = open_recorded(folder / "memory", stream=None, interval=None, progress=no_progress).totals
    return max(abs(ours[name].sum() / sum(map(theirs.get, events)) - 1) for name, events in MISSES.items())


def matching_environment(folder: Path) -> dict[str, str]:
    """Valgrind puts its folder into the environment, whose size moves the heap and changes the counts."""
    ours = find_native("runshape-launcher").parent
    link = Path(f"{folder}/v".ljust(len(str(ours)), "v"))
    link.symlink_to(Path(shutil.which("valgrind")).parents[1] / "libexec/valgrind")
    return {**workloads.ENVIRONMENT, "VALGRIND_LIB": str(link)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("detail", choices=RATIOS)
    parser.add_argument("programs", nargs="*", default=PROGRAMS)
    parser.add_argument("--repeats", type=int, default=3)
    settings = parser.parse_args()
    print(f"{describe_machine()}. Ratios of wall time, from the fastest of {settings.repeats} turns.\n")
    compared = RATIOS[settings.detail]
    gap_name, gap = ("total off", total_gap) if settings.detail == "code" else ("misses off", miss_gap)
    headers = ["program", "instructions", gap_name, *(f"{slow} / {fast}" for slow, fast in compared)]
    print("|", " | ".join(headers), "|\n" + "|---" * len(headers) + "|")

    rows = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        commands = workloads.prepare(folder)
        environment = matching_environment(folder)
        for name in settings.programs:
            seconds = {tool: float("inf") for pair in compared for tool in pair}
            for _ in range(settings.repeats):
                for tool in seconds:
                    run = measure([*TOOLS[tool], *commands[name]], cwd=folder, env=environment)
                    seconds[tool] = min(seconds[tool], run.wall_seconds)
            instructions = describe(folder / settings.detail)["instructions"]
            rows.append([seconds[slow] / seconds[fast] for slow, fast in compared])
            ratios = " | ".join(f"{ratio:.2f}" for ratio in rows[-1])
            print(f"| {name} | {instructions / 1e9:.2f}G | {gap(folder):.4%} | {ratios} |", flush=True)
    means = " | ".join(f"{statistics.geometric_mean(column):.2f}" for column in zip(*rows, strict=True))
    print(f"| geometric mean | | | {means} |")


if __name__ == "__main__":
    main()

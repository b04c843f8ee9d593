"""How many checkpoints of real programs end in the recorded state, natively and under QEMU.

python benchmarks/checkpoints.py [--cpu baseline|valgrind] [--points 12] [NAME...]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import measure
from workloads import ENVIRONMENT, commands, prepare

import runshape

QEMU = {"baseline": ["qemu-x86_64", "-cpu", "qemu64"], "valgrind": ["qemu-x86_64"]}
SCALE, LINEAR_PROGRAM_SCALE, INTERVAL = 0.04, 0.2, "2M"
TOLERANCE = 0.02
"""gawk reads its own memory map, which has other lines in the second run."""


def cut_points(command: list[str], folder: Path, cpu: str, points: int) -> runshape.Regions:
    record = [sys.executable, "-m", "runshape", "record", "-o", "recording", "--interval", INTERVAL]
    measure([*record, "--detail", "code", "--cpu", cpu, "--", *command], cwd=folder, env=ENVIRONMENT)
    phases = runshape.find_phases(folder / "recording", points=points)
    return runshape.cut(phases, folder / "regions", format="elf", tolerance=TOLERANCE)


def successes(regions: runshape.Regions, runner: list[str]) -> int:
    files = [Path(regions.folder, each.file) for each in regions.regions]
    return sum(subprocess.run([*runner, file]).returncode == 0 for file in files)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--cpu", choices=QEMU, default="baseline")
    parser.add_argument("--points", type=int, default=12)
    options = parser.parse_args()

    print("| Program | Regions | Natively | Under QEMU | Largest file | Added, mean | Added, most |")
    print("|---|---|---|---|---|---|---|")
    totals = [0, 0, 0]
    for name in options.names or commands():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            command = prepare(folder, LINEAR_PROGRAM_SCALE if name == "glpsol" else SCALE)[name]
            regions = cut_points(command, folder, options.cpu, options.points)
            counts = len(regions.regions), successes(regions, []), successes(regions, QEMU[options.cpu])
        largest = max(each.size_bytes for each in regions.regions)
        mean = sum(each.weight * each.added / each.length for each in regions.regions)
        most = max(each.added / each.length for each in regions.regions)
        cells = name, *counts, f"{largest / 1e6:.1f} MB", f"{mean:.2%}", f"{most:.2%}"
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
        totals = [total + count for total, count in zip(totals, counts, strict=True)]
    print(f"| All | {' | '.join(map(str, totals))} | | | |")
    sys.exit(min(totals) < totals[0])


if __name__ == "__main__":
    main()

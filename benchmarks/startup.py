"""Times `runshape simpoint` on files so small that starting is all its work, against Python importing numpy.

It is timed with bytecode, as pip installs it, and without, as an editable install may be.
Exits with 1 if the target is missed.
"""

import argparse
import compileall
import random
import shutil
import sys
import tempfile
from pathlib import Path

from measure import describe_machine, measure_in_turns

import runshape

TARGET_SECONDS = 0.25
ROWS = (6, 27)


def write_rows(path: Path, rows: int) -> None:
    generator = random.Random(rows)
    with path.open("w") as file:
        for row in range(rows):
            ids = generator.sample(range(1 + row % 3 * 1000, 2000 + row % 3 * 1000), 500)
            print("T" + " ".join(f":{each}:{generator.randint(1, 10**5)}" for each in ids), file=file)


def copy_package(folder: Path, *, bytecode: bool) -> list[str]:
    """The words that start this copy of Runshape, whichever way the original is installed."""
    for part in runshape.__path__:
        shutil.copytree(
            part, folder / "runshape", dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    if bytecode:
        compileall.compile_dir(folder, quiet=1)
    libraries = [str(folder), *sys.path[1:]]
    return [
        sys.executable,
        "-B",
        "-S",
        "-c",
        f"import sys; sys.path[:] = {libraries}; import runshape.__main__",
    ]


def run(folder: Path, repeats: int) -> bool:
    commands = {"numpy": [sys.executable, "-c", "import numpy"]}
    outputs = ["-saveSimpoints", str(folder / "points"), "-saveSimpointWeights", str(folder / "weights")]
    for name, bytecode in (("with bytecode", True), ("without bytecode", False)):
        start = copy_package(folder / name, bytecode=bytecode)
        for rows in ROWS:
            write_rows(path := folder / f"{rows}.bb", rows)
            flags = ["-loadFVFile", str(path), "-maxK", "30", *outputs]
            commands[f"{rows} rows, {name}"] = [*start, "simpoint", *flags]
    results = measure_in_turns(commands, repeats)
    peer = results.pop("numpy")
    print(describe_machine())
    print(f"{'importing numpy':28} {peer.wall_seconds:6.3f} s wall {peer.cpu_seconds:6.3f} s CPU")
    for name, result in results.items():
        times = f"{result.wall_seconds:6.3f} s wall {result.cpu_seconds:6.3f} s CPU"
        verdict = "met" if result.wall_seconds < TARGET_SECONDS else "MISSED"
        ratio = result.wall_seconds / peer.wall_seconds
        print(f"{name:28} {times}  {ratio:4.2f} times numpy's   under {TARGET_SECONDS} s: {verdict}")
    return all(result.wall_seconds < TARGET_SECONDS for result in results.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=11)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="runshape-benchmark-") as folder:
        sys.exit(0 if run(Path(folder), options.repeats) else 1)


if __name__ == "__main__":
    main()

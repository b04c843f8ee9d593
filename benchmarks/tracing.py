"""The cost of a traced build, beside the same program from `clang -O2`.

python benchmarks/tracing.py [SOURCE...] [--flags='FLAGS'] [--run='ARGS'] [--longer='ARGS']

`--longer` is a longer run on as much data, which should take no more memory.
"""

import argparse
import os
import shlex
import sys
import tempfile
from pathlib import Path

from measure import describe_machine, measure, measure_in_turns

from runshape.loops.clang.driver import find_clang
from runshape.loops.clang.flags import CXX_SUFFIXES

PLATE = Path(__file__).parent.parent / "examples/plate.c"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", nargs="*", default=[str(PLATE)])
    parser.add_argument("--flags", type=shlex.split, default=[])
    parser.add_argument("--run", type=shlex.split, default=["1000", "20"])
    parser.add_argument("--longer", type=shlex.split, default=["1000", "80"])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    is_cxx = any(each.endswith(CXX_SUFFIXES) for each in options.sources)
    compilers = {
        "plain": [find_clang().path, *["--driver-mode=g++"] * is_cxx],
        "traced": [sys.executable, "-m", "runshape", "c++" if is_cxx else "cc"],
    }
    print(describe_machine())
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RUNSHAPE_TRACE"] = f"{folder}/traces"
        builds = {
            name: measure(
                [*compiler, "-O2", *options.sources, *options.flags, "-lm", "-o", f"{folder}/{name}"]
            )
            for name, compiler in compilers.items()
        }
        runs = measure_in_turns(
            {name: [f"{folder}/{name}", *options.run] for name in compilers}, options.repeats
        )
        longer = measure([f"{folder}/traced", *options.longer])
        sizes = [each.stat().st_size for each in Path(folder, "traces").iterdir()]

    for title, measured in (("Build", builds), ("Run", runs)):
        plain, traced = measured["plain"].cpu_seconds, measured["traced"].cpu_seconds
        print(f"{title}: {plain:.2f} s of CPU time, and {traced:.2f} s traced: {traced / plain:.1f} times")
    peaks = (f"{each.peak_bytes / 1e6:.0f} MB" for each in (runs["plain"], runs["traced"], longer))
    print("Memory: {}, and {} traced; {} in the longer run".format(*peaks))
    print(f"Traces: {min(sizes) / 1e3:,.0f} to {max(sizes) / 1e3:,.0f} kB")
    plain_lines, traced_lines = (
        set(runs[name].stdout.decode(errors="replace").splitlines()) for name in compilers
    )
    print("Output:", *sorted(plain_lines ^ traced_lines) or ["the same"], sep="\n  ")


if __name__ == "__main__":
    main()

"""The time and memory of `runshape loops` on your sources, against `clang -O2` compiling them.

python benchmarks/loops.py [--repeats N] SOURCE... [-- COMPILER FLAGS]
"""

import argparse
import json
import sys
import tempfile
from collections import Counter

from measure import describe_machine, measure_in_turns

from runshape.loops.clang.driver import find_clang


def main() -> None:
    end = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    flags = sys.argv[end + 1 :]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args(sys.argv[1:end])
    clang = find_clang()
    with tempfile.NamedTemporaryFile(suffix=".o") as output:
        # One file after another on both sides, so that CPU times compare.
        compile_each = 'out=$1 count=$2; shift 2; files=("${@:1:count}"); shift "$count"; '
        compile_each += 'for file in "${files[@]}"; do "$@" -c "$file" -o "$out" || exit; done'
        peer = ["bash", "-c", compile_each, "-", output.name, str(len(options.sources)), *options.sources]
        commands = {
            "clang -O2": [*peer, clang.path, "-O2", "-w", *flags],
            "runshape loops": [
                sys.executable,
                "-m",
                "runshape",
                "loops",
                "--json",
                "-j1",
                *options.sources,
                "--",
                *flags,
            ],
        }
        results = measure_in_turns(commands, options.repeats)
    print(f"{describe_machine()}, clang {clang.version}")
    for name, each in results.items():
        times = f"{each.wall_seconds:7.1f} s {each.cpu_seconds:7.1f} CPU s"
        print(f"{name:15} {times} {each.peak_bytes / 1e6:6.0f} MB")
    theirs, own = results.values()
    wall_ratio, cpu_ratio = own.wall_seconds / theirs.wall_seconds, own.cpu_seconds / theirs.cpu_seconds
    print(f"ratio: {wall_ratio:.2f} in time, {cpu_ratio:.2f} in CPU time")
    print(dict(Counter(loop["parallel"]["verdict"] for loop in json.loads(own.stdout)["loops"])))


if __name__ == "__main__":
    main()

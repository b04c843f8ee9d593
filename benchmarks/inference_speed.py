"""Times `runshape infer` on large random graphs against LLVM's `opt`, each as a whole process."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from measure import describe_machine, measure_in_turns
from random_graphs import SHAPES, opt_command, random_graph


def infer_command(graph: dict, path: Path) -> list[str]:
    path.write_text(json.dumps({"functions": [graph]}))
    return [sys.executable, "-m", "runshape", "infer", str(path), "-o", f"{path}.out"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opt", default="opt-19")
    parser.add_argument("--blocks", type=int, default=10_000)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print(describe_machine())
    print("Shape       CPU s: ours    opt  opt / ours  (wall)")
    for shape in arguments.shapes:
        with tempfile.TemporaryDirectory() as name:
            folder, graph = Path(name), random_graph(arguments.blocks, 7, shape)
            commands = {
                "ours": infer_command(graph, folder / "a"),
                "opt": opt_command([graph], folder, arguments.opt),
            }
            ours, opt = measure_in_turns(commands, arguments.repeats).values()
        ratios = f"{opt.cpu_seconds / ours.cpu_seconds:11.1f} {opt.wall_seconds / ours.wall_seconds:7.1f}"
        print(f"{shape:<16}{ours.cpu_seconds:7.2f}{opt.cpu_seconds:7.2f} {ratios}", flush=True)


if __name__ == "__main__":
    main()

"""Checks that inference takes about ten times as long on ten times the blocks, for each shape and method.

Only inference is timed, in CPU time: starting Python and reading JSON would hide its growth.
"""

import argparse
import sys
import time

from measure import describe_machine
from random_graphs import REGULAR_SHAPES, SHAPES, WEIGHTS, random_graph, regular_graph

from runshape.inference.costs import METHODS
from runshape.inference.graphs_json import GivenGraphs, graphs_from
from runshape.inference.methods.dispatch import infer_counts
from runshape.inference.methods.network import Network

MOST_LADDER_GROWTH = 15


def graphs_of(shape: str, weights: str, size: int, seeds: int) -> list[GivenGraphs]:
    functions = (
        random_graph(size, seed, shape) if shape in SHAPES else regular_graph(size, seed, shape, weights)
        for seed in range(1, seeds + 1)
    )
    return [graphs_from({"functions": [function]}, shape) for function in functions]


def cpu_seconds(graphs: list[GivenGraphs], method: str, repeats: int) -> float:
    """The mean over the graphs of the best of some runs."""

    def once(given: GivenGraphs) -> float:
        start = time.thread_time()
        infer_counts(Network(given.graphs), given.weights, method)
        return time.thread_time() - start

    return sum(min(once(given) for _ in range(repeats)) for given in graphs) / len(graphs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blocks", type=int, default=2000, help="Of the smaller graphs.")
    parser.add_argument("--shapes", nargs="+", choices=[*REGULAR_SHAPES, *SHAPES, "all"], default=["ladder"])
    parser.add_argument("--weights", choices=WEIGHTS, default="even", help="Of the regular shapes.")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS[:-1])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print(describe_machine())
    print(f"CPU seconds for {10 * arguments.blocks:,} blocks, and their growth from {arguments.blocks:,}")
    print(" " * 12 + "".join(f"{method:>14}" for method in arguments.methods))
    too_steep = []
    cpu_seconds(graphs_of("ladder", "even", 10, 1), "static", 1)  # Imports scipy.
    for shape in [*REGULAR_SHAPES, *SHAPES] if "all" in arguments.shapes else arguments.shapes:
        sizes = (arguments.blocks, 10 * arguments.blocks)
        both = [graphs_of(shape, arguments.weights, size, arguments.seeds) for size in sizes]
        print(f"{shape:<12}", end="")
        for method in arguments.methods:
            small, large = (cpu_seconds(graphs, method, arguments.repeats) for graphs in both)
            print(f"{large:9.2f}{large / small:5.1f}", end="", flush=True)
            if shape == "ladder" and large > MOST_LADDER_GROWTH * small:
                too_steep.append(method)
        print()
    if too_steep:
        sys.exit(f"On the ladder, {' and '.join(too_steep)} grew more than {MOST_LADDER_GROWTH} times.")


if __name__ == "__main__":
    main()

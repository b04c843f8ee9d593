"""The comparisons of both papers, on every workload: structures, then complexity classes."""

import argparse
import statistics
from collections.abc import Iterable, Sequence
from operator import truediv

import recorded

import runshape
from runshape.base.wording import bytes_text, count_text
from runshape.phases.structures.parts import STRUCTURES

OTHERS = (
    "blocks:bits",
    "loops:bits",
    "procedures:bits",
    "working-set:bits",
    "blocks+local-stride",
    "blocks+reuse",
)
POINTS = 10
CLASSES = 4


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print("|", " | ".join(headers), "|\n" + "|---" * len(headers) + "|")
    for row in rows:
        print("|", " | ".join(row), "|")
    print()


def mean_percent(shares: Iterable[float]) -> str:
    return f"{statistics.mean(shares):.1%}"


def compare_structures(paths: dict) -> None:
    runs = [
        runshape.compare_structures(path, points=POINTS, structures=(*STRUCTURES, *OTHERS))
        for path in paths.values()
    ]
    intervals = [run.intervals for run in runs]
    print_table(
        ["Structure", "Dimensions", "Bytes per interval", "CoV of CPI", "Mean error", "Worst error"],
        (
            (
                scores[0].name,
                f"{statistics.median(each.dimensions for each in scores):,.0f}",
                f"{statistics.median(map(truediv, (each.bytes for each in scores), intervals)):,.0f}",
                mean_percent(each.cov for each in scores),
                mean_percent(each.error for each in scores),
                f"{max(each.error for each in scores):.1%}",
            )
            for scores in zip(*((*run.structures, run.random) for run in runs), strict=True)
        ),
    )


def compare_classes(paths: dict) -> None:
    runs = {name: runshape.find_complexity(path, classes=CLASSES) for name, path in paths.items()}
    scored = list(next(iter(runs.values())).comparison[0].cov)
    print_table(
        ["Clustered on", *scored],
        (
            (methods[0].method, *(mean_percent(each.cov[name] for each in methods) for name in scored))
            for methods in zip(*(run.comparison for run in runs.values()), strict=True)
        ),
    )
    infos = {name: runshape.info(path) for name, path in paths.items()}
    print_table(
        ["Program", "Intervals", "Size per billion instructions", "Periods of its classes"],
        (
            (
                name,
                str(infos[name].intervals),
                bytes_text(infos[name].size_bytes / infos[name].instructions * 1e9),
                ", ".join(count_text(period) for period in sorted(each.period for each in run.classes)),
            )
            for name, run in runs.items()
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    recorded.add_arguments(parser)
    options = parser.parse_args()
    paths = recorded.recordings(options.cache, options.programs, jobs=options.jobs)
    compare_structures(paths)
    compare_classes(paths)


if __name__ == "__main__":
    main()

"""How many of the loops that a program's authors run with OpenMP get a pragma once theirs are removed.

python benchmarks/authors_loops.py SUITE PROGRAM... [--shared FILE]... [--run] [-- COMPILER FLAGS]

Each PROGRAM is a folder of SUITE that holds one program's sources, and `--shared` names those that all use.
With `--run`, each is also built and traced without arguments. The flags apply in a copy of the suite.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import runshape

SOURCES, HEADERS = (".c", ".cc", ".cpp"), (".h", ".hh", ".hpp")
PRAGMA = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+omp\b(?:.*\\\n)*.*", re.MULTILINE)
SHARES_A_LOOP = re.compile(r"omp\s+(?:parallel\s+)?for\b")
LOOP = re.compile(r"^[ \t]*for\b", re.MULTILINE)


def remove_pragmas(suite: Path) -> set[tuple[str, int]]:
    """The file and line of each loop that had one. Every line keeps its number."""
    marked = set()
    for path in (each for each in suite.rglob("*") if each.suffix in SOURCES + HEADERS):
        text = path.read_text("latin-1")
        for pragma in PRAGMA.finditer(text):
            if SHARES_A_LOOP.search(pragma[0]) and (loop := LOOP.search(text, pragma.end())):
                marked.add((str(path), text.count("\n", 0, loop.start()) + 1))
        path.write_text(PRAGMA.sub(lambda found: "\n" * found[0].count("\n"), text), "latin-1")
    return marked


def count(sources: list[Path], marked: set[tuple[str, int]], flags: list[str], *, run: bool) -> Counter[str]:
    found = runshape.find_loops(sources, flags=flags, run=[] if run else None, jobs=1)
    if found.failures:
        sys.exit(f"{found.failures[0].file}: {found.failures[0].message}")
    counts: Counter[str] = Counter()
    for loop in sorted(found.loops, key=lambda each: each.id):
        counts["loops"] += 1
        counts["gave up"] += any(each.kind == "too-hard" for each in loop.parallel.obstacles)
        if (loop.file, loop.line) in marked:
            counts["authors"] += 1
            counts[loop.parallel.verdict] += bool(loop.parallel.pragma)
            if not loop.parallel.pragma:
                reason = loop.parallel.rewrite or loop.parallel.blockers[0]
                print(f"    {Path(loop.file).name}:{loop.line} {loop.parallel.verdict}: {reason:.150}")
    return counts


def show(name: str, counts: Counter[str]) -> None:
    found = counts["proven"] + counts["observed"]
    print(
        f"{name}: {found} of the authors' {counts['authors']} loops "
        f"({found / max(counts['authors'], 1):.1%}), "
        f"{counts['observed']} of them observed; gave up on {counts['gave up']} of {counts['loops']} "
        f"({counts['gave up'] / max(counts['loops'], 1):.1%})",
        flush=True,
    )


def main() -> None:
    end = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("programs", nargs="+")
    parser.add_argument("--shared", action="append", default=[])
    parser.add_argument("--run", action="store_true")
    options = parser.parse_args(sys.argv[1:end])
    total: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        suite = Path(shutil.copytree(options.suite, Path(folder).resolve() / "suite"))
        marked = remove_pragmas(suite)
        os.chdir(suite)
        for program in options.programs:
            sources = sorted(each for each in (suite / program).iterdir() if each.suffix in SOURCES)
            sources += [suite / each for each in options.shared]
            counts = count(sources, marked, sys.argv[end + 1 :], run=options.run)
            show(program, counts)
            total += counts
    show("All", total)


if __name__ == "__main__":
    main()

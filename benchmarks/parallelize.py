"""Takes the directives out of an OpenMP program, and times `parallelize`'s patch beside its authors' own.

Each folder holds the sources of one program, which runs with ARGS. All three builds are by $CC, $CXX or $FC.
"""

import argparse
import contextlib
import dataclasses
import json
import math
import re
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from measure import describe_machine

import runshape
from runshape.base.progress import no_progress
from runshape.loops.apply.builds import Builder
from runshape.loops.apply.trials import Trials
from runshape.loops.project_files import gather_inputs

DIRECTIVE = re.compile(rb"(?im)^[ \t]*(?:#[ \t]*pragma[ \t]+omp(?:.*\\\r?\n)*|[!c]\$omp).*\n")
SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".f", ".f90", ".F90")


def built(sources: list[str], flags: list[str], folder: Path) -> Path:
    folder.mkdir()
    return Builder(gather_inputs(sources, None, flags).sources, flags, [], folder).build({})


def compare(original: Path, scratch: Path, options: argparse.Namespace) -> tuple[float, float]:
    """The speed-ups of the authors and of the patch."""
    flags, run = shlex.split(options.flags), shlex.split(options.run)
    tuning_run = run if options.tuning_run is None else shlex.split(options.tuning_run)
    trace_run = None if options.trace_run is None else shlex.split(options.trace_run)
    with contextlib.chdir(shutil.copytree(original, scratch / "sources")):
        sources = sorted(each.name for each in Path().iterdir() if each.suffix in SOURCE_SUFFIXES)
        authors = built(sources, flags, scratch / "authors")
        for file in filter(Path.is_file, Path().iterdir()):
            file.write_bytes(DIRECTIVE.sub(b"", file.read_bytes()))
        start = time.perf_counter()
        output = options.keep / f"{original.name}.patch"
        patch = runshape.parallelize(
            sources, output, run=tuning_run, trace_run=trace_run, flags=flags, threads=options.threads
        )
        seconds = time.perf_counter() - start
        output.with_suffix(".json").write_text(json.dumps(dataclasses.asdict(patch), indent=1))
        flags += patch.flags.split()
        serial = built(sources, flags, scratch / "serial")
        subprocess.run(["patch", "--quiet", "-p1", "-i", output], check=True)
        programs = [serial, authors, built(sources, flags, scratch / "patched")]
        runs = Trials(run, options.threads, scratch).in_turns(programs, options.turns, no_progress)
    alone, theirs, ours = (statistics.median(turn.seconds for turn in each) for each in runs)
    verifies = all(each.status == 0 and re.search(options.verified, each.output) for each in runs[2])
    print(
        f"{original.name:8} authors {alone / theirs:.2f}, patch {alone / ours:.2f} "
        f"with {sum(each.kept for each in patch.loops)} loops, in {seconds:.0f} s; "
        + ("it verifies" if verifies else "IT DOES NOT VERIFY"),
        flush=True,
    )
    return alone / theirs, alone / ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--keep", type=lambda name: Path(name).resolve(), required=True, help="For patches.")
    parser.add_argument("--verified", required=True, metavar="REGEX", help="What a right run prints.")
    parser.add_argument("--run", default="", metavar="ARGS")
    parser.add_argument("--tuning-run", metavar="ARGS", help="For `parallelize`, in place of --run.")
    parser.add_argument("--trace-run", metavar="ARGS")
    parser.add_argument("--flags", default="")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--turns", type=int, default=5)
    options = parser.parse_args()
    options.keep.mkdir(exist_ok=True)
    print(describe_machine())
    results = []
    for folder in options.folders:
        with tempfile.TemporaryDirectory() as scratch:
            results.append(compare(folder.resolve(), Path(scratch), options))
    theirs, ours = (math.prod(each) ** (1 / len(results)) for each in zip(*results, strict=True))
    print(f"Geometric means: authors {theirs:.2f}, patch {ours:.2f}, which is {ours / theirs:.0%}")


if __name__ == "__main__":
    main()

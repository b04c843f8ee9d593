"""The verdicts of generated loops against brute force, and their pragmas on four threads with GCC and clang.

python benchmarks/loop_verdicts.py [--loops N] [--seed N] [--fault NAME]
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

from random_nests.checks import Outcome, check
from random_nests.faults import FAULTS

from runshape.loops.result.loops import VERDICTS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--loops", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fault", choices=FAULTS, help="plant a fault that makes this wrong")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, FAULTS[options.fault]() if options.fault else nullcontext():
        outcome = check(options.seed, options.loops, Path(folder), progress=Progress().show)
    print(f"{outcome.static.total():,} loops from seed {options.seed}, in {sum(os.times()[:4]):.0f} CPU s")
    for title, counts in (("From the source", outcome.static), ("With a trace", outcome.traced)):
        print(f"{title}: {', '.join(f'{counts[each]:,} {each}' for each in VERDICTS)}")
    print(f"Pragmas: {', '.join(f'{count:,} {name}' for name, count in outcome.pragmas.most_common())}")
    print(f"Wrong: {dict(Counter(kind for kind, _ in outcome.wrong)) or 'none'}")
    sys.exit(bool(outcome.wrong))


class Progress:
    """Prints each wrong verdict as it is found."""

    _shown = 0

    def show(self, outcome: Outcome) -> None:
        for _, text in outcome.wrong[self._shown :]:
            print(text, end="\n\n", flush=True)
        self._shown = len(outcome.wrong)
        print(f"{outcome.static.total():,} loops, {self._shown} wrong", file=sys.stderr)


if __name__ == "__main__":
    main()

"""Rebuilds programs/counted.cpp from its profile, and reads the counts that GCC ends up with."""

import re
from collections import Counter, defaultdict

from pgo_support import run
from support import TESTS

COUNTED = TESTS / "programs/counted.cpp"
STORED = TESTS / "data/gcc"
BARE = ("-DBARE", "-nostdlib", "-static", "-fno-exceptions", "-fno-stack-protector", "-Wl,--build-id")
"""For x86-64, without libraries, so that the program and its recording are small enough to store."""


def true_counts():
    """Of each call of mark(N), by N. Worked out apart from the program."""
    rounds = range(100_000)
    hashes = [i * 2654435761 % 2**32 for i in rounds]
    counts = Counter({1: sum(i % 64 == 0 for i in rounds), 4: len(rounds)})
    for mark, values, period, rest in [
        *[(2, rounds, 100, 1), (5, hashes, 1000, 0), (7, hashes, 10, 0), (9, rounds, 50, 0)],
        *[(11, rounds, 20, 0), (13, rounds, 5, 0), (15, rounds[::4], 100, 0), (17, rounds, 40, 0)],
        *[(19, [*range(1000)] * 100, 8, 0), (21, hashes, 1000, 1), (23, hashes, 3, 1)],
    ]:
        counts[mark] = sum(value % period == rest for value in values)
        counts[mark + 1] = len(values) - counts[mark]
    return counts


def version_of(compiler):
    return int(run(compiler, "-dumpversion").stdout.partition(".")[0])


def blocks_in_gcc(compiler, profile, source, *flags):
    """Each block's count and text, just after GCC has read the profile. A count that it guessed is 0."""
    dump = profile.with_suffix(".dump")
    reading = (f"-fauto-profile={profile}", f"-fdump-ipa-afdo-blocks-details={dump}")
    assert (
        run(compiler, "-O2", "-g", *flags, *reading, "-S", source, "-o", dump.with_suffix(".s")).stderr == ""
    )
    blocks = re.findall(r"(?ms)^;; +basic block \d+, ([^\n]*)\n(.*?)^;; +succ", dump.read_text())
    counts = (re.search(r"count (\d+) \(auto FDO", heading) for heading, _ in blocks)
    return [(int(count[1]) if count else 0, text) for count, (_, text) in zip(counts, blocks, strict=True)]


def wrong_counts(compiler, profile, *flags, by_line=False):
    """By mark, GCC's count and the true one. `by_line` leaves out the marks that share a line."""
    found, truth = defaultdict(int), true_counts()
    for count, text in blocks_in_gcc(compiler, profile, COUNTED, *flags):
        for mark in re.findall(r"\bmark \((\d+)\)", text):
            found[int(mark)] = max(found[int(mark)], count)  # Unwinding has a copy of each destructor.
    scale = found[4] / truth[4] if version_of(compiler) >= 16 else 1
    ours = {mark: round(found[mark] / scale) for mark in truth if not (by_line and mark in (2, 3))}
    return {mark: (count, truth[mark]) for mark, count in ours.items() if abs(count - truth[mark]) > 1}

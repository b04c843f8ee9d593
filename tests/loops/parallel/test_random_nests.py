"""A small share of benchmarks/loop_verdicts.py: generated loops, against brute force and real threads."""

import re

from random_nests.checks import Case, Outcome, check, check_file
from random_nests.faults import FAULTS
from random_nests.generator import Generator
from random_nests.programs import Builder


def test_no_verdict_or_pragma_is_wrong(tmp_path):
    outcome = check(seed=1, loops=100, folder=tmp_path)
    assert not outcome.wrong, "\n\n".join(text for _, text in outcome.wrong)
    assert min(outcome.traced[each] for each in ("proven", "observed", "no")) >= 4
    assert min(outcome.pragmas[each] for each in ("run", "private", "lastprivate", "reduction")) >= 2


def first_case(pattern):
    """Of a plain loop over `n` with one statement."""
    texts = ((seed, "".join(Generator(seed).nest().text(0)[2:-1])) for seed in range(100_000))
    whole = re.compile(rf"for \(int i = \(.\); i < \(n\); i\+\+\) {{{pattern}[^;]*;}}")
    return Case(next(seed for seed, text in texts if whole.fullmatch(text)))


def test_planted_faults_are_found(tmp_path):
    cases = [first_case(each) for each in (r"g = \(g ", r"library_put\(&[st],", r"bins\[")]
    outcome = Outcome()
    with FAULTS["proven"](), FAULTS["observed"](), FAULTS["no"]():
        check_file(cases, Builder(tmp_path, ["gcc"]), outcome)
    assert [kind for kind, _ in outcome.wrong] == ["proven", "observed", "no"]

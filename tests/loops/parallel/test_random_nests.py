"""A small share of what benchmarks/loop_verdicts.py checks: generated loops, against brute force and threads."""

from random_nests.checks import check
from random_nests.faults import FAULTS


def test_no_verdict_or_pragma_is_wrong(tmp_path):
    outcome = check(seed=1, loops=100, folder=tmp_path)
    assert not outcome.wrong, "\n\n".join(text for _, text in outcome.wrong)
    assert min(outcome.traced[each] for each in ("proven", "observed", "no")) >= 4
    assert min(outcome.pragmas[each] for each in ("run", "private", "lastprivate", "reduction")) >= 2


def test_planted_faults_are_found(tmp_path):
    with FAULTS["proven"](), FAULTS["observed"](), FAULTS["no"]():
        outcome = check(seed=1, loops=30, folder=tmp_path)
    assert {"proven", "observed", "no"} <= {kind for kind, _ in outcome.wrong}

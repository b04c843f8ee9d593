"""A small share of benchmarks/loop_verdicts.py: generated loops, against brute force and real threads."""

from random_nests.checks import Case, Outcome, check, check_file
from random_nests.faults import FAULTS
from random_nests.programs import Builder
from random_nests.syntax import Effect, Loop, Nest, Place, Statement


def test_no_verdict_or_pragma_is_wrong(tmp_path):
    outcome = check(seed=1, loops=100, folder=tmp_path)
    assert not outcome.wrong, "\n\n".join(text for _, text in outcome.wrong)
    assert min(outcome.traced[each] for each in ("proven", "observed", "no")) >= 4
    assert min(outcome.pragmas[each] for each in ("run", "private", "lastprivate", "reduction")) >= 2


def case_of(name, text, variable, kinds):
    """A loop of one statement, which does `kinds` to one variable."""
    statement = Statement(text, tuple(Effect(kind, Place(variable, variable)) for kind in kinds))
    return Case(0, Nest(name, [Loop("i", "int", "0", "<", "4", 1, [statement])], ["s"]))


def test_planted_faults_are_found(tmp_path):
    cases = [
        case_of("first", "g = 1 + i, g = (g + i) * 3;", "g", ["write", "read", "write"]),
        case_of("second", "if (i > 9) g = 0; g = (g + i) * 3;", "g", ["read", "write"]),
        case_of("third", "library_put(&s, i);", "s", ["write"]),
        case_of("fourth", "p[i / 8 + n] += i;", "p", ["+"]),
    ]
    outcome = Outcome()
    with FAULTS["proven"](), FAULTS["observed"](), FAULTS["no"]():
        check_file(cases, Builder(tmp_path, ["gcc"]), outcome)
    found = [(kind, text.split("(")[0].split()[1]) for kind, text in outcome.wrong]
    assert found == [("proven", "second"), ("observed", "third"), ("no", "fourth")]


def test_the_search_finds_a_dependence_in_a_run_that_is_too_long_to_finish():
    place = Place("p[j % 40]", "p", "j % 40")
    inner = Loop("j", "int", "0", "<", "50", 1, [Statement("p[j % 40] = j;", (Effect("write", place),))])
    case = Case(0, Nest("long", [Loop("i", "int", "0", "<", "1000", 1, [inner])], []))
    assert not case.traced
    assert case.wrong_no(inner) is None


def test_no_needs_a_run_without_wrapping_and_a_stride_that_is_not_zero(tmp_path):
    """An unsigned bound that was negative before, a counter that goes below 0, and a stride that is 0."""
    outcome = Outcome()
    check_file([Case(seed) for seed in (48000494, 48001592, 48002847)], Builder(tmp_path, ["gcc"]), outcome)
    assert (outcome.wrong, outcome.traced["no"], outcome.traced.total()) == ([], 0, 9)

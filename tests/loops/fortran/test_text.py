"""Reading `do` loops from the source's text."""

import pytest

from runshape.loops.fortran.do_loops import read_do_loops
from runshape.loops.fortran.sources import form_of, is_fixed_form, is_fortran


def loops_of(text, name="a.f90", flags=()):
    return read_do_loops(text.split("\n"), form_of(name, flags))


def test_the_suffix_and_the_last_flag_give_the_form():
    assert is_fortran("a.F90") and is_fortran("b.for") and not is_fortran("a.c")
    assert is_fixed_form("a.F", []) and not is_fixed_form("a.f90", [])
    assert not is_fixed_form("a.f", ["-ffixed-form", "-ffree-form"])


def test_strings_comments_and_continuations_hide_no_loop_and_make_none():
    text = "print *, 'do i = 1, 2; &\n&! end do'\ndo i = f(1, 2), & ! do\n\n n\ndone = g(1, 2)\nend do; x = 1"
    (loop,) = loops_of(text)
    assert (loop.statement.line, loop.end_line, loop.counter, loop.bounds) == (3, 7, "i", "f(1,2),n")


def test_fixed_form_has_tabs_no_blanks_and_72_columns():
    long = f"      DO 5 K = 1.5{' ' * 60},2"
    text = f"C     DO 9 I = 1, 2\n\tDO10I=1,\n\t1 N\n{long}\n10\tCONTINUE\n    5 CONTINUE"
    assert [(each.statement.line, each.end_line) for each in loops_of(text, "a.f")] == [(2, 5)]
    assert len(loops_of(text, "a.f", ["-ffixed-line-length-none"])) == 2


@pytest.mark.parametrize(
    ("text", "change"),
    [
        ("x = 1; do i = 1, 2\nend do", "line of its own"),
        ("7 do i = 1, 2\nend do", "label 7"),
        ("do i = i, 2\nend do", "own bounds"),
        ("do concurrent (j = 1:2)\ndo i = 1, 2\nend do\nend do", "do concurrent"),
        ("!$omp parallel\nx = 1\ndo i = 1, 2\nend do\n!$omp end parallel", "region"),
        ("!$omp do &\n!$omp& private(x)\ndo i = 1, 2\nend do", "region"),
        ("do i = 1, 2\n!$ x = 1\nend do", "line 2"),
        ("!$omp parallel\n!$omp end parallel\n!$omp parallel do\ndo i = 1, 2\nend do", None),
    ],
)
def test_what_keeps_a_directive_from_standing_before_a_loop(text, change):
    changes = loops_of(text)[-1].changes
    assert change in changes[0] if change else not changes

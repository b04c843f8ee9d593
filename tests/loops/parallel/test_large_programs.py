"""Loops with long bodies, and loops that call into other files."""

import subprocess

import pytest

import runshape
from runshape.loops.memory import dependences

PRAGMA = "#pragma omp parallel for"
LIBRARY = """static double state;
double next(double *seed) { *seed = *seed * 3 + 1; return *seed / 7; }
void fill(double *to, double seed) { for (int i = 0; i < 8; i++) to[i] = next(&seed); }
double drift(double step) { return state = state / 2 + step; }
void copy(double *to, const double *from) { *to = *from; }
"""
MAIN = """#include <stdio.h>
double next(double *), drift(double); void fill(double *, double), copy(double *, const double *);
void move(double *to, double *from) { for (int i = 0; i < 9; i++) copy(to + i, from + i); }
double scratch[8], out[99]; int main(void) { double seed; void (*volatile hidden)(double *, double *) = move;
    for (int i = 0; i < 99; i++) { seed = i; fill(scratch, next(&seed)); out[i] = scratch[i & 7] + seed; }
    for (int i = 0; i < 99; i++) out[i] += drift(i);
    hidden(out + 1, out);
    for (int i = 0; i < 99; i++) printf("%g\\n", out[i]);
}
"""


@pytest.fixture
def sources(tmp_path):
    (tmp_path / "main.c").write_text(MAIN)
    (tmp_path / "library.c").write_text(LIBRARY)
    return [tmp_path / "main.c", tmp_path / "library.c"]


def verdicts_of(sources, **settings):
    found = runshape.find_loops(sources, **settings)
    assert not found.failures
    return {each.line: each.parallel for each in found.loops if each.file.endswith("main.c")}


def test_calls_are_followed_into_other_files(sources, tmp_path):
    verdicts = verdicts_of(sources)
    assert [verdicts[line].verdict for line in (3, 5, 6)] == ["proven", "proven", "no"]
    assert "the program is linked with the functions of library.c" in verdicts[5].assumes

    lines, outputs = MAIN.split("\n"), set()
    sources[0].write_text("\n".join([*lines[:4], verdicts[5].pragma, *lines[4:]]))
    for flags in ([], ["-fopenmp"]):
        subprocess.run(["gcc", *flags, *sources, "-o", tmp_path / "program"], check=True)
        outputs.add(subprocess.check_output([tmp_path / "program"], env={"OMP_NUM_THREADS": "4"}))
    assert len(outputs) == 1


def test_a_trace_keeps_a_clause_and_breaks_an_assumption_in_another_file(sources):
    verdicts = verdicts_of(sources, run=[])
    assert [verdicts[line].verdict for line in (3, 5, 6)] == ["no", "proven", "no"]


def test_a_function_that_two_files_define_is_not_followed(sources, tmp_path):
    (tmp_path / "other.c").write_text("double total; double next(double *seed) { return total += *seed; }")
    verdicts = verdicts_of([*sources, tmp_path / "other.c"])
    assert (verdicts[5].verdict, verdicts[6].verdict) == ("unknown", "no")


def test_a_long_body_is_judged_by_its_slices(analysed):
    body = " ".join(
        f"a[i][j][{k % 25}] -= a[i - 1][j][{k * 7 % 25}] * a[i][j][{k * 3 % 25}];" for k in range(200)
    )
    loops = analysed(
        f"""double a[50][50][25]; void f(int n) {{
        for (int j = 0; j < n; j++)
        for (int i = 1; i < n; i++) {{ {body} }} }}"""
    )
    assert (loops[2].parallel.pragma, loops[3].parallel.verdict) == (PRAGMA, "no")


def test_dependences_that_are_not_listed_still_count(analysed, monkeypatch):
    monkeypatch.setattr(dependences, "MAX_CARRIED", 1)
    loops = analysed(
        """int a[99], b[99], s[2]; void f(void) {
        for (int i = 0; i < 90; i++) { s[0] += a[i]; b[i] = s[0]; }
        for (int i = 1; i < 90; i++) { b[i] = a[i + 1]; b[i] += a[i - 1]; a[i] = i; } }"""
    )
    assert all("proven" not in (each.parallel.verdict, each.parallel.simd) for each in loops.values())

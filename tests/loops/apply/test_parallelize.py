"""Programs are really traced, patched, built and run. Only the clock is replaced, as tests are not timed."""

import random
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import cli

import runshape
from runshape.loops.apply.outputs import Expected
from runshape.loops.apply.saved import load_patch
from runshape.loops.apply.trials import Trials

PROGRAM = r"""#include <stdio.h>
#include <stdlib.h>
#define N 300
static double a[N][N], b[N][N], few[3][N * 40], small[4];
int main(int argc, char **argv) {
	int i, j;  /* caf\xe9 */
	double sum = 0;
	for (i = 0; i < N; i++) /* fill */
		for (j = 0; j < N; j++) a[i][j] = i * 0.5 + j / 3.0;
	for (i = 1; i < N; i++) { /* shift */
		for (j = 0; j < N; j++) b[i][j] = a[i - 1][j] / 7 + a[i][j];
	}
	for (int turn = 0; turn < 500; turn++) /* turns */
		for (i = 0; i < 4; i++) small[i] = small[i] / 2 + turn; /* tiny */
	for (i = 0; i < 3; i++) /* few */
		for (j = 0; j < N * 40; j++) few[i][j] = (i + j) / 3.0 / (j + 1) / (i + 2);
	if (argc) for (i = 0; i < N; i++) for (j = 0; j < N; j++) sum += b[i][j] / 3; /* sum */
	printf("%.4e %.3f %.3f\n", sum, small[3], few[2][77]);
}""".replace(r"\xe9", "\xe9")

SCATTER = """#include <stdio.h>
#include <stdlib.h>
#define N 200000
static int place[N], cell[N];
int main(int argc, char **argv) {
    int size = atoi(argv[1]);
    for (int i = 1; i < N; i++) place[i] = (place[i - 1] + 1) % size;
    for (int i = 0; i < N; i++) cell[place[i]] = i / 3; /* scatter */
    printf("%d\\n", cell[N - 1]);
}
"""


@pytest.fixture(autouse=True)
def clock(monkeypatch, tmp_path):
    """Parallel builds take `clock["parallel"]` seconds, and serial ones 1. So does each loop in them.

    After the last of four parallel loops, the serial code loses `clock["loss"]`.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")
    times, run, loop_seconds = {"parallel": 0.5, "loss": 0}, Trials.run, Trials.loop_seconds

    def seconds(program):
        return times["parallel"] if b"GOMP_parallel" in program.read_bytes() else 1.0

    def timed_loops(self, program, loops, schedule):
        assert (loop_seconds(self, program, loops, schedule) > 0).all()
        following = np.ones(loops)
        following[-1] += times["loss"] if loops == 4 and seconds(program) != 1 else 0
        return np.array([np.full(loops, seconds(program)), following])

    monkeypatch.setattr(
        Trials, "run", lambda self, *a, **k: run(self, *a, **k)._replace(seconds=seconds(a[0]))
    )
    monkeypatch.setattr(Trials, "loop_seconds", timed_loops)
    return times


def patch_of(name, text, run=(), **settings):
    Path(name).write_bytes(text.encode("latin-1"))
    patch = runshape.parallelize(name, "out.patch", run=run, threads=2, turns=6, **settings)
    assert Path(name).read_bytes() == text.encode("latin-1")
    return patch


def loop_at(patch, text, remark):
    line = text[: text.index(remark)].count("\n") + 1
    return next(each for each in patch.loops if each.line == line)


def output_of(compiler, name):
    subprocess.run([compiler, "-O2", "-fopenmp", name, "-o", "app"], check=True)
    return subprocess.run(["./app"], check=True, capture_output=True).stdout


def applied(name):
    subprocess.run(["patch", "--binary", "-p1", "-i", "out.patch"], check=True)
    return Path(name).read_bytes().decode("latin-1")


def test_the_patch_applies_and_keeps_the_output_and_the_formatting():
    newline = "\r\n"
    text = PROGRAM.replace("\n", newline)
    patch = patch_of("my prog.c", text, save="result.json")
    assert load_patch("result.json") == patch
    kept = [loop_at(patch, text, f"/* {each} */") for each in ("fill", "shift", "few", "sum")]
    assert [each for each in patch.loops if each.kept] == kept
    assert "collapse(2)" in kept[2].pragma
    assert "reduction(+:sum)" in kept[3].pragma.replace(" ", "")
    assert "not parallel" in loop_at(patch, text, "/* turns */").reason
    assert "instructions" in loop_at(patch, text, "/* tiny */").reason
    assert all(each.reason for each in patch.loops)
    assert (patch.speedup, patch.tolerance) == (pytest.approx(2), 1e-6)
    assert patch.races == "none, by ThreadSanitizer in the whole run"

    before, edited = output_of("gcc", "my prog.c"), applied("my prog.c")
    assert output_of("gcc", "my prog.c") == before
    assert (edited.count("omp parallel" + newline), edited.count("omp for")) == (1, 2)
    assert edited.count("\n") == edited.count(newline)
    assert [each for each in text.splitlines() if each not in edited.splitlines()] == [text.splitlines()[16]]


def test_what_does_not_pay_is_dropped(clock):
    clock["parallel"] = 1.2
    patch = patch_of("prog.c", PROGRAM)
    assert (patch.speedup, Path("out.patch").read_bytes()) == (1, b"")
    assert "did not pay" in loop_at(patch, PROGRAM, "/* fill */").reason


def test_a_loop_that_slows_the_code_after_it_is_dropped(clock):
    clock["loss"] = 2.05
    patch = patch_of("prog.c", PROGRAM)
    assert sum(each.kept for each in patch.loops) == 3
    reason = loop_at(patch, PROGRAM, "/* sum */").reason
    assert reason == "it saved 500 ms, but the serial code after it lost 2 s"


def test_an_observed_loop_is_marked():
    patch = patch_of("prog.c", SCATTER, ["200000"])
    assert loop_at(patch, SCATTER, "/* scatter */").verdict == "observed"
    assert "/* Observed, not proven" in applied("prog.c")


def test_the_trace_takes_the_path_for_threads_and_a_header_may_be_conditional():
    text = SCATTER.replace("atoi(argv[1])", "omp_get_max_threads() > 1 ? N : 9").replace(
        "    for (int i = 0; i < N; i++) cell[place[i]] = i / 3; /* scatter */",
        "#if _OPENMP\nfor (int i = 0; i < N; i++) { /* up */\n#else\nfor (int i = N; i--;) {\n#endif\n"
        "cell[place[i]] = i / 3; }",
    )
    text = "#include <omp.h>\n" + text
    assert loop_at(patch_of("prog.c", text, flags=["-fopenmp"]), text, "/* up */").kept


def test_code_for_directives_that_are_not_there_stays_off():
    text = "#ifdef _OPENMP\n#error needs its own directives\n#endif\n" + SCATTER
    patch = patch_of("prog.c", text, ["200000"])
    assert loop_at(patch, text, "/* scatter */").kept
    assert patch.flags == "-fopenmp -U_OPENMP"


def test_a_race_that_the_traced_run_and_the_output_hide_is_found():
    patch = patch_of("prog.c", SCATTER, ["1000"], trace_run=["200000"])
    assert "ThreadSanitizer finds a race" in loop_at(patch, SCATTER, "/* scatter */").reason
    assert not any(each.kept for each in patch.loops)


def test_a_loop_that_changes_the_output_is_dropped():
    text = SCATTER.replace("cell[place[i]] = i / 3;", "sum += 1.0f / (i + 3);")
    text = text.replace("int size", "float sum = 0; int size").replace('%d\\n", cell[N - 1]', '%.9f\\n", sum')
    reason = loop_at(patch_of("prog.c", text, ["9"]), text, "/* scatter */").reason
    assert reason.startswith("with its directive, line 1 of the output became")
    assert loop_at(patch_of("prog.c", text, ["9"], tolerance=0.01), text, "/* scatter */").kept


def test_fortran():
    text = """program main
  implicit none
  integer, parameter :: n = 400
  real(8), save :: a(n, n), b(n, n)
  real(8) :: total
  integer :: i, j
  do j = 1, n ! fill
    do i = 1, n
      a(i, j) = i / 3d0 + j
    end do
  end do
  total = 0
  do j = 2, n ! sum
    do i = 1, n
      b(i, j) = a(i, j - 1) / 7
      total = total + b(i, j)
    end do
  end do
  print '(es12.4)', total
end program
"""
    patch = patch_of("prog.f90", text)
    assert [each for each in patch.loops if each.kept] == [
        loop_at(patch, text, each) for each in ("! fill", "! sum")
    ]
    before = output_of("gfortran", "prog.f90")
    assert applied("prog.f90").count("!$omp parallel do") == 2
    assert output_of("gfortran", "prog.f90") == before


def test_the_patch_never_replaces_a_source():
    Path("prog.c").write_text(SCATTER)
    assert "prog.c" in cli("parallelize", "prog.c", "--run=9", "-o", "prog.c", status=1).stderr
    assert Path("prog.c").read_text() == SCATTER


def test_a_number_may_move_within_the_tolerance_only_after_a_reduction():
    draw = random.Random(0)
    for _ in range(200):
        value = draw.choice([-1, 1]) * 10 ** draw.uniform(-2, 9)
        expected = Expected([f"sum {value:.12e} n 7\ntook {each} s" for each in (1.5, 1.7)], 1e-6)
        near, far = (f"sum {value * (1 + each):.12e} n 7\ntook 0.9 s" for each in (1e-8, 1e-4))
        assert expected.mismatch(near, is_reordered=True) is None
        assert expected.mismatch(near, is_reordered=False)
        assert expected.mismatch(far, is_reordered=True)
        assert expected.mismatch(near.replace("n 7", "n 8"), is_reordered=True)

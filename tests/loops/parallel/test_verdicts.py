"""Loops whose right verdicts are written beside them."""

import re
import subprocess
from functools import cache

import pytest
from pasting import COMPILERS, output_with_pragmas, with_pragmas
from support import TESTS

import runshape
from runshape.loops.memory import solver

DATA = TESTS / "data/loops"
EXPECTATION = re.compile(r"// (proven|unknown|no)(?:; (.*?))?(?:; (.*))?$")
PRAGMA = "#pragma omp parallel for"


@cache
def loops_of(name):
    found = runshape.find_loops(DATA / name)
    assert not found.failures, found.failures[0].message
    return found.loops


@pytest.mark.parametrize("name", ["verdicts.c", "verdicts.cpp", "pasted.c", "large.c"])
def test_each_verdict_pragma_and_assumption_is_as_commented(name):
    source = (DATA / name).read_text()
    loops = {loop.line: loop for loop in sorted(loops_of(name), key=lambda loop: loop.id, reverse=True)}
    wrong, checked = [], set()
    for number, line in enumerate(source.splitlines(), 1):
        if found := EXPECTATION.search(line):
            verdict, clauses, assumes = found.groups("")
            parallel = loops[number].parallel
            pragma = f"{PRAGMA} {clauses}".strip() if verdict == "proven" and clauses != "-" else None
            kinds = {each.kind for each in parallel.assumptions} if verdict == "proven" else set()
            if (parallel.verdict, parallel.pragma, kinds) != (verdict, pragma, set(assumes.split())):
                wrong.append(f"{line}: {parallel}")
            assert bool(parallel.blockers) == (parallel.verdict != "proven")
            assert bool(parallel.pragma) + bool(parallel.rewrite) == (parallel.verdict == "proven")
            checked.add(number)
    assert not wrong, "\n".join(wrong)
    assert checked == set(loops)


@pytest.mark.parametrize("name", ["verdicts.c", "verdicts.cpp", "large.c"])
def test_gcc_compiles_the_pragmas_too(name, tmp_path):
    subprocess.run(
        ["gcc", "-w", "-fopenmp", "-c", with_pragmas(DATA / name, loops_of(name), tmp_path)],
        cwd=tmp_path,
        check=True,
    )


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_pragmas_keep_the_output(compiler, tmp_path):
    source = DATA / "pasted.c"
    serial = output_with_pragmas(source, [], compiler, tmp_path)
    assert serial.count("\n") > 10
    assert output_with_pragmas(source, loops_of("pasted.c"), compiler, tmp_path) == serial


def test_a_rewrite_leaves_out_the_clause_that_it_replaces(analysed):
    loops = analysed(
        """int a[100], b[100], g; static int peek(void) { return g; } void f(int m) {
        int t[2], *p = t, u[2] = {1, 2}, *q = u, k = 0;
        for (int i = 0; i < 100; i++) { t[0] = i; t[1] = a[i]; b[i] = p[0] + p[1]; }
        for (int i = 0; i < 100; i++) { u[0] = i; b[i] = q[0] + q[1]; }
        for (int i = 0; i < 100; i++) { g = a[i]; b[i] = peek(); }
        for (int i = 0; i < 100; i++) { b[i] = k; k += m; } }"""
    )
    advice = [loops[line].parallel.rewrite.split("; then: ") for line in (3, 4, 5, 6)]
    assert [pragma for _, pragma in advice] == [PRAGMA] * 4
    assert advice[0][0].startswith("declare `t` and `p` inside the loop") and "values" not in advice[0][0]
    assert advice[1][0].startswith("declare `u` and `q` inside the loop, with the values that `u` has before")
    assert "let all that uses it there use that one, and copy `g` out" in advice[2][0]


def test_a_blocker_names_the_container_behind_an_iterator():
    lines = (DATA / "verdicts.cpp").read_text().split("\n")
    (loop,) = (each for each in loops_of("verdicts.cpp") if "bits[i] = true" in lines[each.line - 1])
    assert {each.variable for each in loop.dependences} == {"bits"}
    assert loop.parallel.blockers[0].startswith("`bits` is written")


def kinds_and_distances(loop):
    return {(each.kind, each.variable, each.distance) for each in loop.dependences}


def test_loops_that_other_tools_get_wrong(analysed):
    loops = analysed((DATA / "cases.cpp").read_text(), suffix=".cpp")
    assert {line: loop.parallel.verdict for line, loop in loops.items()} == {
        **dict.fromkeys([7, 8, 12, 15], "no"),
        **dict.fromkeys([9, 10, 11, 13, 16, 17, 18, 19], "proven"),
    }
    assert kinds_and_distances(loops[7]) == {("WAR", "a", 1)} and loops[7].parallel.simd == "proven"
    assert kinds_and_distances(loops[12]) == {("WAW", "B", None)}
    assert "RAW" in {each.kind for each in loops[15].dependences}
    assert {line: loop.parallel.pragma for line, loop in loops.items() if loop.parallel.pragma} == {
        9: f"{PRAGMA} reduction(+:g)",
        10: f"{PRAGMA} lastprivate(z)",
        16: f"{PRAGMA} lastprivate(last)",
        **dict.fromkeys([13, 17, 18], PRAGMA),
    }
    # A clause on M[0][3] would hide the rest of M from the loop, and a call can take no pragma.
    for line, variable in ((11, "M[0][3]"), (19, "s")):
        (clause,) = loops[line].parallel.clauses
        assert (clause.kind, clause.operator, clause.variable) == ("reduction", "+", variable)
        assert f"reduction(+:{variable})" in loops[line].parallel.rewrite
    assert loops[19].via == "std::for_each"


def test_run_time_rows_and_the_seidel_stencil(analysed):
    loops = analysed((DATA / "cases.c").read_text())
    assert {line for line, loop in loops.items() if loop.parallel.verdict != "no"} == {4}
    assert loops[4].parallel.verdict == "proven"
    assert kinds_and_distances(loops[3]) == {("WAR", "b", 1)}
    assert (loops[14].features["strided-accesses"], loops[14].features["loop-data-tile"]) == (10, 72)
    directions = {each for dependence in loops[12].dependences for each in dependence.directions}
    assert directions == {f"<{i}{j}" for i in "<=>" for j in "<=>"}
    assert {(each.kind, each.source_line, each.sink_line) for each in loops[13].dependences} == {
        ("RAW", 18, 15),
        ("WAR", 17, 18),
    }


def test_simd_is_judged_apart_from_threads(analysed):
    loops = analysed(
        """int a[99], b[99], c[99]; void f(void) {
        for (int i = 1; i < 90; i++) { a[i] = c[i]; b[i] = a[i - 1]; }
        for (int i = 1; i < 90; i++) { b[i] = a[i - 1]; a[i] = c[i]; }
        for (int i = 4; i < 90; i++) a[i] = a[i - 4];
        for (int i = 0; i < 90; i++) a[c[i]] = i; }"""
    )
    assert [(loops[line].parallel.simd, loops[line].parallel.simd_max_lanes) for line in (2, 3, 4, 5)] == [
        ("proven", None),
        ("no", None),
        ("proven", 4),
        ("unknown", None),
    ]


def test_a_hard_loop_is_unknown_and_the_next_is_still_judged(analysed, monkeypatch):
    monkeypatch.setattr(solver, "MAX_OPERATIONS", 20_000)
    hard = " ".join(f"a[(i * {k} + j) % {k + 7}] = a[(i + j * {k}) / {k}];" for k in range(3, 30))
    wide = "a[i] += 1;" * 6000
    loops = analysed(
        f"""int a[999]; void f(int n) {{
        for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {{ {hard} }}
        for (int i = 0; i < n; i++) {{ {wide} }}
        for (int i = 0; i < n; i++) a[i] = 0; }}"""
    )
    assert [loops[line].parallel.verdict for line in (2, 3, 4)] == ["unknown", "unknown", "proven"]
    assert "too long" in loops[2].parallel.blockers[0] and "instructions" in loops[3].parallel.blockers[0]

"""The loops of cases/ say in their comments what is expected. gfortran and flang judge the directives."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import runshape
from runshape.loops.fortran.flang import find_flang
from runshape.loops.project_files import gather_inputs

CASES = Path(__file__).with_name("cases")
IN_ORDER = ["state.f90", "kernels.F90", "main.f90", "old.f"]
EXPECTED = re.compile(r"! (proven|observed|rewrite|no): ?(.*)")
FLAGS = ["-DSKIP_FIRST"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With the .mod files that a build by gfortran leaves, which flang cannot read."""
    folder = tmp_path_factory.mktemp("fortran") / "my cases"
    shutil.copytree(CASES, folder)
    subprocess.run(["gfortran", "-w", *FLAGS, *IN_ORDER, "-o", "serial"], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def loops(folder):
    before = set(folder.iterdir())
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        found = runshape.find_loops(IN_ORDER[::-1], flags=[*FLAGS, "-I.", "-Wall"], run=[], jobs=1)
    assert not found.failures and not found.warnings
    assert set(folder.iterdir()) == before
    return {(Path(each.file).name, each.line): each for each in found.loops}


def expectations():
    for name in IN_ORDER:
        for number, line in enumerate((CASES / name).read_text().splitlines(), 1):
            if found := EXPECTED.search(line):
                yield name, number, found[1], found[2]


def at(loops, name, text):
    lines = (CASES / name).read_text().splitlines()
    return loops[name, next(number for number, line in enumerate(lines, 1) if text in line)]


def test_the_loops_are_those_of_the_source_and_none_for_array_syntax(loops):
    assert set(loops) == {(name, line) for name, line, _, _ in expectations()}


@pytest.mark.parametrize(("name", "line", "verdict", "detail"), list(expectations()))
def test_a_loop_gets_its_verdict(loops, name, line, verdict, detail):
    parallel = loops[name, line].parallel
    if verdict == "no":
        assert parallel.verdict == "no" and detail in parallel.blockers[0]
    elif verdict == "rewrite":
        assert parallel.pragma is None and detail in parallel.rewrite
    else:
        assert (parallel.verdict, parallel.pragma) == (verdict, f"!$omp parallel do {detail}".strip())


def test_procedures_ends_and_counts(loops):
    shared, named = at(loops, "old.f", "DO 10 I"), at(loops, "kernels.F90", "rows: do")
    assert (shared.function, shared.end_line - shared.line, shared.iterations) == ("old", 1, 1600)
    assert (named.function, named.end_line - named.line, named.iterations) == ("scalars", 4, 20)
    assert at(loops, "kernels.F90", "do while").iterations == 40
    assert at(loops, "main.f90", "do j").function == "cases"
    assert at(loops, "kernels.F90", "do k = 1, n").time_share > 0.3
    assert at(loops, "kernels.F90", "do i = 2, n - 1").features["vectorizable"]


def test_only_pointers_are_assumed_not_to_overlap(loops, analysed):
    assert not any(each.kind == "no-overlap" for loop in loops.values() for each in loop.parallel.assumptions)
    source = "subroutine f(p, q, r)\nreal, pointer :: p(:), q(:)\nreal r(9)\n"
    source += "do i = 1, 9\np(i) = q(i) + r(i)\nenddo\nend"
    assert "`p` does not overlap `q`" in analysed(source, suffix=".f90")[4].parallel.assumes


@pytest.mark.parametrize(
    ("compiler", "level"), [("gfortran", "outer"), ("gfortran", "inner"), ("flang", "outer")]
)
def test_the_directives_keep_the_result_on_four_threads(folder, loops, tmp_path, compiler, level):
    ready = [each for each in loops.values() if each.parallel.pragma]

    def holds(outer, inner):
        return outer.file == inner.file and outer.line < inner.line <= outer.end_line

    chosen = [
        one
        for one in ready
        if not any(holds(each, one) if level == "outer" else holds(one, each) for each in ready)
    ]
    assert len(chosen) > 20
    for name in IN_ORDER:
        lines = (CASES / name).read_text().splitlines()
        for loop in (each for each in chosen if Path(each.file).name == name):
            lines[loop.line - 1] = f"{loop.parallel.pragma}\n{lines[loop.line - 1]}"
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    program = "gfortran" if compiler == "gfortran" else find_flang().path
    built = subprocess.run([program, "-w", "-fopenmp", *FLAGS, *IN_ORDER], cwd=tmp_path, capture_output=True)
    assert built.returncode == 0, built.stderr.decode()
    threads = {**os.environ, "OMP_NUM_THREADS": "4", "OMP_WAIT_POLICY": "passive"}
    parallel = subprocess.run([tmp_path / "a.out"], env=threads, capture_output=True, check=True, timeout=120)
    assert parallel.stdout.split() == subprocess.check_output([folder / "serial"]).split()


def test_sources_come_in_an_order_that_compiles():
    sources = gather_inputs([CASES / name for name in IN_ORDER[::-1]], None, []).sources
    assert [Path(each.source).name for each in sources] == ["state.f90", "old.f", "kernels.F90", "main.f90"]


def test_one_file_of_a_build_finds_the_modules_of_the_others(tmp_path):
    (tmp_path / "sizes.f90").write_text(
        "module sizes\nreal :: kept(9)\n!$omp threadprivate(kept)\nend module\n"
    )
    loops = ["do i = 1, 9", "a(i) = 0", "end do", "do i = 1, 9", "kept(i) = 0", "end do"]
    (tmp_path / "free.f").write_text(
        "\n".join(["subroutine f(a)", "use sizes", "real a(9)", *loops, "end\n"])
    )
    commands = {"free.f": "-ffree-form -Jmod -finit-real=nan", "sizes.f90": "-Jmod"}
    entries = [
        {"directory": str(tmp_path), "file": name, "command": f"gfortran {flags} -c {name}"}
        for name, flags in commands.items()
    ]
    (tmp_path / "compile_commands.json").write_text(json.dumps(entries))
    found = runshape.find_loops(tmp_path / "free.f", build=tmp_path)
    assert {each.line: each.parallel.verdict for each in found.loops} == {4: "proven", 7: "unknown"}
    assert "-finit-real=nan" in found.warnings[0]
    (failure,) = runshape.find_loops(tmp_path / "free.f", flags=["-ffree-form"]).failures
    assert "uses the module `sizes`" in failure.message


def test_a_common_block_that_files_divide_differently_is_not_taken_apart(tmp_path):
    (tmp_path / "a.f90").write_text(
        "subroutine a\ncommon /c/ x(20)\ndo i = 1, 9\nx(11 + i) = g(i)\nend do\nend\n"
    )
    (tmp_path / "g.f90").write_text("function g(i)\ncommon /c/ u(10), v(10)\ng = v(i)\nend\n")
    (loop,) = runshape.find_loops([tmp_path / "a.f90", tmp_path / "g.f90"]).loops
    assert loop.parallel.verdict != "proven"


def test_a_missing_flang_gives_the_command_that_installs_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(runshape.RunshapeError, match=r"^[^\n]*apt install flang-19[^\n]*$"):
        runshape.find_loops(CASES / "old.f")

"""`runshape loops` on a project, on IR, and on what it must refuse."""

import csv
import gzip
import json
import subprocess

import pytest
from browser import chromium, visit
from support import TESTS, cli, cli_json, refusal

import runshape
from runshape.loops.clang.driver import find_clang

HEAT = TESTS.parent / "examples/heat.c"
SCALE = "void scale(int n, double *a) {\n  for (int i = 1; i < n; i++)\n    a[i] *= 2;\n}\n"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """With a compile_commands.json for GCC, a shared header, a file that is broken, and Fortran."""
    folder = tmp_path_factory.mktemp("my project")
    for name in ("build", "include", "vendor"):
        (folder / name).mkdir()
    files = {
        "include/sum.h": "template <class T> T sum(T *a) {\n T s = 0;\n"
        " for (int i = 0; i < N; i++) s += a[i];\n return s; }",
        "vendor/zero.h": "inline void zero(int *a) { for (int i = 0; i < 9; i++) a[i] = 0; }",
        "one.cpp": '#include "sum.h"\n#include <zero.h>\nint one(int *a) { zero(a); return sum(a); }',
        "two.cpp": '#include "sum.h"\ndouble two(double *a) { return sum(a); }',
        "scale.c": "\ufeff// é\r\n" + SCALE.replace("\n", "\r\n"),
        "broken.c": "int f(void) { return missing; }",
        "old.f90": "end",
        "build/flags.rsp": "-I../include -isystem ../vendor",
    }
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    entries = [
        {
            "directory": str(folder / "build"),
            "file": f"../{name}",
            "command": f"ccache gcc -DN=8 @flags.rsp -fipa-pta -Werror -MD -O0 -o {name}.o -c ../{name}",
        }
        for name in files
        if "/" not in name
    ]
    (folder / "build/compile_commands.json").write_text(json.dumps(entries))
    return folder


def test_a_project_is_analysed_although_one_file_is_broken(project):
    done = cli("loops", "-p", "build", "--json", "-o", "out/loops.csv", cwd=project, status=1)
    assert "broken.c:1:22: error: use of undeclared identifier 'missing'" in done.stderr
    assert "-fipa-pta" in done.stderr
    document = json.loads(done.stdout)
    assert [each["file"] for each in document["failures"]] == [str(project / "broken.c")]
    loops = {loop["function"]: loop for loop in document["loops"]}
    assert {name: (loop["line"], loop["copies"]) for name, loop in loops.items()} == {
        "sum": (3, 2),
        "scale": (3, 1),
    }
    assert loops["sum"]["file"] == str(project / "include/sum.h")
    assert loops["sum"]["parallel"]["pragma"] == "#pragma omp parallel for reduction(+:s)"
    assert "floating-point" in loops["sum"]["parallel"]["assumes"][0]
    assert loops["scale"]["parallel"]["pragma"] and loops["scale"]["parallel"]["blockers"] == []
    assert loops["scale"]["features"]["vectorizable"]
    with (project / "out/loops.csv").open() as file:
        rows = {row["function"]: row for row in csv.DictReader(file)}
    assert (rows["sum"]["trip-count"], rows["scale"]["verdict"]) == ("8", "proven")
    assert {each.name for each in (project / "build").iterdir()} == {"compile_commands.json", "flags.rsp"}


def test_sources_choose_among_a_builds_files_and_system_headers_can_be_shown(project):
    found = runshape.find_loops(project / "one.cpp", build=project / "build", system_headers=True)
    assert {loop.function for loop in found.loops} == {"sum", "zero"}


def test_the_table_flags_details_and_groups(tmp_path):
    table = cli("loops", HEAT, "-o", tmp_path / "heat.json", "--", "-DUNUSED").stdout
    assert "6 loops in 1 file. Parallel: 4 proven, 2 no." in table
    assert "#pragma omp parallel for private(mean) reduction(max:change)" in table
    saved = tmp_path / "heat.json"
    flags = [
        "--be-true",
        "innermost",
        "--be-false",
        "reductions",
        "--where",
        "calls<1",
        "--where",
        "loads>=1",
        "--order-by",
        "line:asc",
    ]
    assert [each["parallel"]["verdict"] for each in cli_json("loops", saved, *flags)["loops"]] == ["no"]
    assert "`to` does not overlap `from`" in cli("loops", saved, "--details", "--preset", "threads").stdout
    assert "Group" in cli("loops", saved, "--groups").stdout
    assert runshape.load_loops(saved) == runshape.find_loops(HEAT, jobs=1)


@pytest.mark.parametrize(("source", "compiler"), [(HEAT, "gcc"), (TESTS / "data/loops/cases.cpp", "g++")])
def test_programs_print_the_same_with_their_pragmas(tmp_path, source, compiler):
    lines = source.read_text().split("\n")
    for loop in runshape.find_loops(source, query={"be-true": ["has-pragma"]}).loops:
        lines[loop.line - 1] = f"{loop.parallel.pragma}\n{lines[loop.line - 1]}"
    (tmp_path / source.name).write_text("\n".join(lines))
    outputs = []
    for flags in ([], ["-fopenmp"]):
        subprocess.run([compiler, *flags, source.name, "-lm"], cwd=tmp_path, check=True)
        outputs.append(
            subprocess.check_output(
                tmp_path / "a.out", env={"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"}
            )
        )
    assert outputs[0] == outputs[1]


@pytest.mark.parametrize(
    ("name", "flags", "line", "has_pragma"),
    [("a.ll", "-S -g -O0", 2, True), ("a.bc", "-c -g -O1", 2, False), ("a.ll.gz", "-S -O0", 0, False)],
)
def test_ir_is_analysed(tmp_path, name, flags, line, has_pragma):
    (tmp_path / "a.c").write_text(SCALE)
    ir = subprocess.check_output(
        [find_clang().path, *flags.split(), "-emit-llvm", "a.c", "-o", "-"], cwd=tmp_path
    )
    (tmp_path / name).write_bytes(gzip.compress(ir.replace(b"\n", b"\r\n")) if name.endswith(".gz") else ir)
    found = runshape.find_loops(tmp_path / name)
    (loop,) = found.loops
    assert (loop.line, loop.parallel.verdict, bool(loop.parallel.pragma)) == (line, "proven", has_pragma)
    assert any("-g" in each for each in found.warnings) == (line == 0)


def test_refusals(tmp_path):
    files = {
        "a.f90": b"end",
        "bad.ll": b"\ndefine (",
        "cut.bc": b"BC\xc0\xde\x35",
        "a.c": SCALE.encode(),
        "x.txt": b"x",
    }
    for name, data in {**files, "q.json": b"{\n,}"}.items():
        (tmp_path / name).write_bytes(data)
    for arguments, words in [
        (["bad.ll", "-o", "out.json"], "line 2"),
        (["cut.bc"], "cut.bc was not analysed"),
        (["x.txt"], "Cannot tell"),
        (["-p", "."], "CMAKE_EXPORT_COMPILE_COMMANDS"),
        (["a.c", "--query", "q.json"], "q.json, line 2"),
        (["a.c", "--where", "dept>1"], "Did you mean depth"),
    ]:
        assert words in refusal("loops", *arguments, cwd=tmp_path)
    assert not (tmp_path / "out.json").exists()


def test_the_report_sorts_filters_and_annotates(tmp_path):
    source = tmp_path / "<b>heat.c"
    source.write_text(HEAT.read_text().replace("bin - 1];", "bin - 1]; // </script><img src=x>"))
    runshape.save_loops(runshape.find_loops(source), tmp_path / "loops.json")
    source.unlink()
    cli("report", tmp_path / "loops.json", "-o", tmp_path / "loops.html")
    with chromium() as browser, visit(browser, tmp_path / "loops.html") as seen:
        page, rows = seen.page, seen.page.locator("#loop-table tbody tr:visible")
        assert rows.count() == 6 and "reduction(max:change)" in page.inner_text(".source .pragma")
        assert "does not overlap" in page.inner_text(".facts")
        page.click("th:has-text('Work') button")
        work = [
            float(each.get_attribute("data-value")) for each in page.locator("tbody td:nth-child(8)").all()
        ]
        assert work == sorted(work, reverse=True) and len(set(work)) > 3
        page.fill("input[type=search]", "histogram 1 iteration later no")
        rows.last.click()
        assert "</script><img src=x>" in page.inner_text(".source")
        assert "1 iteration later (RAW)" in page.inner_text(".facts")
        assert "bin - 1" in page.inner_text(".source .blocked")

"""What the tracer cannot see blocks `observed`, and what a clause may remove is no reason for `no`."""

import os
import re
import shlex
import subprocess
import sys

import pytest
from pasting import COMPILERS, output_with_pragmas
from support import TESTS

import runshape

DATA = TESTS / "data/tracing"
SOURCE = DATA / "hidden.c"
EXPECTED = [
    (number, found[1], found[2] or "")
    for number, line in enumerate(SOURCE.read_text().split("\n"), 1)
    if (found := re.search(r"// (observed|unknown|no)(?:: (.*))?$", line))
]
MPI_PROGRAM = """#include <mpi.h>
double parts[8], totals[8];
int places[8] = {1, 0, 3, 2, 5, 4, 7, 6};
int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    for (int k = 0; k < 8; k++) parts[places[k]] = k;
    for (int k = 0; k < 8; k++) MPI_Allreduce(&parts[k], &totals[k], 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return MPI_Finalize();
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """Its loops by line, and what it printed."""
    folder = tmp_path_factory.mktemp("hidden")
    subprocess.run(["gcc", "-c", DATA / "hidden_library.c", "-o", folder / "library.o"], check=True)
    inputs = [SOURCE, DATA / "hidden_callees.c", folder / "library.o"]
    runshape.compile_traced([*map(str, inputs), "-o", str(folder / "program")])
    output = subprocess.check_output(["./program"], cwd=folder, text=True)
    return {
        each.line: each for each in runshape.find_loops(SOURCE, trace=folder / "runshape-trace").loops
    }, output


@pytest.mark.parametrize(("line", "verdict", "words"), EXPECTED)
def test_verdict(program, line, verdict, words):
    parallel = program[0][line].parallel
    assert parallel.verdict == verdict, parallel
    assert words in "\n".join([*parallel.blockers, *parallel.assumes, parallel.pragma or ""])
    assert bool(parallel.pragma) == (verdict == "observed")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_pragmas_keep_the_output(program, compiler, tmp_path):
    loops, output = program
    others = [DATA / "hidden_callees.c", DATA / "hidden_library.c"]
    assert output_with_pragmas(SOURCE, loops.values(), compiler, tmp_path, *others) == output


def test_a_trace_that_noted_nothing_of_calls_makes_no_loop_with_one_observed():
    loops = runshape.find_loops(DATA / "calls.c", trace=DATA / "calls-v1.trace").loops
    found = {each.line: each.parallel for each in loops}
    assert {line: each.verdict for line, each in found.items()} == {
        12: "unknown",
        13: "unknown",
        14: "no",
        15: "observed",
    }
    assert "older build" in found[12].blockers[0]
    assert "`strlen`" in found[13].blockers[0]


def test_cpp_libraries(analysed):
    loops = analysed(
        """#include <sstream>
        int places[4] = {1, 0, 3, 2}, sizes[4], most;
        template <class T> const T &larger(const T &x, const T &y) { return x < y ? y : x; }
        int main() {
        for (int i = 0; i < 4; i++) { std::ostringstream text; text << i; sizes[i] = text.tellp(); }
        for (int i = 0; i < 4; i++) most = larger(most, places[i] + i);
        for (int i = 0; i < 4; i++) { int *cell = new int(i); sizes[places[i]] = *cell; delete cell; }
        }""",
        suffix=".cpp",
        run=[],
    )
    assert [loops[line].parallel.verdict for line in (5, 6, 7)] == ["unknown", "unknown", "observed"]


def test_a_collective_of_mpi_is_not_parallel(tmp_path):
    """Two ranks of this machine, which talk through shared memory alone."""
    (tmp_path / "ranks.c").write_text(MPI_PROGRAM)
    settings = {**os.environ, "OMPI_CC": shlex.join([sys.executable, "-m", "runshape", "cc"])}
    subprocess.run(["mpicc.openmpi", "ranks.c", "-o", "ranks"], cwd=tmp_path, env=settings, check=True)
    local = {
        "pml": "ob1",
        "btl": "self,vader",
        "osc": "sm",
        "mpi_yield_when_idle": "1",
        "oob_tcp_if_include": "lo",
    }
    settings |= {f"OMPI_MCA_{name}": value for name, value in local.items()} | {"HWLOC_COMPONENTS": "-gl"}
    command = [
        "mpirun.openmpi",
        "--allow-run-as-root",
        "--oversubscribe",
        "--bind-to",
        "none",
        "-n",
        "2",
        "./ranks",
    ]
    subprocess.run(command, cwd=tmp_path, env=settings, check=True, timeout=120)
    flags = subprocess.check_output(["mpicc.openmpi", "--showme:compile"], text=True).split()
    found = runshape.find_loops(tmp_path / "ranks.c", flags=flags, trace=tmp_path / "runshape-trace")
    verdicts = {each.line: each.parallel for each in found.loops}
    assert (found.run.processes, verdicts[6].verdict, verdicts[7].verdict) == (2, "observed", "unknown")
    assert "`MPI_Allreduce`, whose effects the tracer cannot see" in verdicts[7].blockers[0]


def test_scratch_space_in_a_cpp_object_is_no_reason_for_no(analysed):
    loops = analysed(
        """#include <vector>
        double out[9];
        struct Worker { double one[2], other[2]; void work() { std::vector<double> own(2);
        for (int i = 0; i < 9; i++) one[i & 1] = i, other[0] = 2, out[i] = one[i & 1] * other[0];
        for (int i = 0; i < 9; i++) own[i & 1] = i, out[i] = own[i & 1];
        for (int i = 0; i < 9; i++) own[i & 1] = i, out[i] = own[0];
        } };
        int main() { Worker().work(); }""",
        suffix=".cpp",
        run=[],
    )
    assert [loops[line].parallel.verdict for line in (4, 5, 6)] == ["unknown", "unknown", "no"]
    assert "a private `own` may remove that" in loops[5].parallel.blockers[0]

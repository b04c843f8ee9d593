"""`runshape cc` under the build systems that people use."""

import os
import shlex
import subprocess

import pytest
from support import RUNSHAPE, cli, cli_json

import runshape
from runshape.base.errors import RunshapeError
from runshape.loops.clang.command_line import CompilerCommand
from runshape.loops.tracing.trace_file import read_traces

LIBRARY = '#include "scale.h"\nvoid scale(double *a, int n) { for (int i = 0; i < n; i++) a[i] *= FACTOR; }\n'
MAIN = """#include <stdio.h>
#include "scale.h"
int main(void) {
    double a[4] = {1, 2, 3, 4};
    for (int round = 0; round < 3; round++) scale(a, 4);
    printf("%s %g\\n", __FILE__, a[3]);
}
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "scale.h").write_text("#define FACTOR 2\nvoid scale(double *a, int n);\n")
    (tmp_path / "scale.c").write_text(LIBRARY)
    (tmp_path / "main.c").write_text(MAIN)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def output_of(*command, **settings):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **settings).stdout


def test_make_with_gcc_flags_and_dependency_files(project):
    (project / "Makefile").write_text(
        "CFLAGS = -O3 -g -Wall -Werror -MMD -flto -fno-tree-loop-distribute-patterns\n"
        "main: main.o scale.o\n\t$(CC) $(CFLAGS) $^ -o $@\n"
    )
    output_of("make", f"CC={shlex.join(RUNSHAPE)} cc")
    assert output_of("./main") == "main.c 32\n"
    assert (project / "scale.d").read_text().split() == ["scale.o:", "scale.c", "scale.h"]
    loops = runshape.find_loops(["main.c", "scale.c"], trace="runshape-trace").loops
    assert {each.function: (each.iterations, each.parallel.verdict) for each in loops} == {
        "main": (3, "proven"),  # It is followed into scale.c, and is a reduction with `*`.
        "scale": (12, "proven"),
    }


def test_cmake_with_a_shared_library(project):
    (project / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(demo C)\nset(CMAKE_EXPORT_COMPILE_COMMANDS ON)\n"
        "add_library(scale SHARED scale.c)\nadd_executable(main main.c)\ntarget_link_libraries(main scale)\n"
    )
    assert "identification is Clang" in output_of(
        "cmake", "-B", "build", env={**os.environ, "CC": f"{shlex.join(RUNSHAPE)} cc"}
    )
    output_of("cmake", "--build", "build")
    output_of("build/main")
    loops = {
        each["function"]: each
        for each in cli_json("loops", "-p", "build", "--trace", "runshape-trace")["loops"]
    }
    assert loops["main"]["time_share"] > loops["scale"]["time_share"] > 0.5
    alone = cli_json("loops", "-p", "build", "main.c", "--trace", "runshape-trace")["loops"]
    assert "scale.c:2" in alone[0]["parallel"]["blockers"][0]


def test_a_plugin_shares_the_programs_stack_of_loops(project):
    found = 'dlsym(dlopen("./plugin.so", RTLD_NOW), "scale")'
    loading = f"#include <dlfcn.h>\n#define scale ((void (*)(double *, int)){found})"
    (project / "main.c").write_text(MAIN.replace('#include "scale.h"', loading))
    runshape.compile_traced(["-shared", "-fPIC", "scale.c", "-o", "plugin.so"])
    runshape.compile_traced(["main.c"])
    output_of("./a.out")
    trace = read_traces(["runshape-trace"])
    outer = next(record for site, record in trace.loops.items() if site.id.function == "main")
    assert (trace.processes, [each.id.function for each in outer.inner_cpu_cycles]) == (1, ["scale"])


def test_a_static_program_with_an_untraced_object(project):
    output_of("gcc", "-c", "scale.c")
    (project / "flags").write_text("'main.c' scale.o\n-static")
    runshape.compile_traced(["@flags", "-omain"])
    assert output_of("./main") == "main.c 32\n"
    (loop,) = runshape.find_loops("main.c", trace="runshape-trace").loops
    assert (loop.iterations, loop.parallel.verdict) == (3, "unknown")
    assert "`scale`, whose effects the tracer cannot see" in loop.parallel.blockers[0]


def test_questions_and_errors_are_the_compilers(project):
    assert "clang version" in cli("c++", "--version").stdout
    assert "a[i] *= 2" in cli("cc", "-E", "scale.c").stdout
    assert "RUNSHAPE_TRACE" in cli("cc", "--help").stdout
    (project / "bad.c").write_text("int main(void) { return missing; }")
    assert "bad.c:1:25: error" in cli("cc", "-c", "bad.c", status=1).stderr
    assert not (project / "bad.o").exists()
    with pytest.raises(RunshapeError, match="undefined reference to `scale'"):
        runshape.compile_traced(["main.c"])


def test_a_folder_that_cannot_be_written_leaves_the_program_alone(project):
    runshape.compile_traced(["main.c", "scale.c"])
    done = subprocess.run(
        ["./a.out"], env={"RUNSHAPE_TRACE": "main.c/traces"}, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, "main.c 32\n")
    assert "Set RUNSHAPE_TRACE" in done.stderr


def test_values_of_flags_are_not_inputs():
    command = CompilerCommand(
        ["-include", "a.c", "-x", "c", "b.txt", "-xnone", "c.o", "d.cc", "-MF", "e.c", "-o", "f.c"]
    )
    assert [(each.words[0], each.is_source) for each in command.inputs] == [
        ("b.txt", True),
        ("c.o", False),
        ("d.cc", True),
    ]
    assert command.output == "f.c"


def test_coroutines_and_code_for_other_processors_still_run(project):
    (project / "a.cpp").write_text("""
#include <coroutine>
struct Task {
    struct promise_type {
        Task get_return_object() { return {}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() {}
    };
};
int start() { return 100; }
int total = start();
Task add(int amount) { total += amount; co_return; }
#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
int twice(int x) { return 2 * x; }
int main() { for (int i = 0; i < 4; i++) add(twice(i)); return total != 112; }
""")
    loops = runshape.find_loops("a.cpp", flags=["-std=c++20"], run=[])
    assert not any("exited" in each or "ended" in each for each in loops.warnings)
    assert loops.loops[0].iterations == 4

"""Every way in which a program comes by its code, threads and processes."""

import shutil
import subprocess

import pytest
from recordings import assert_flow_is_conserved, block_counts, function_instructions, record, totals
from support import IS_X86, build, symbol_addresses

import runshape

pytestmark = pytest.mark.usefixtures("engine")

# `tick` is one block, so its count is the number of calls.
PRELUDE = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
static volatile long sink;
__attribute__((noipa)) void tick(void) { sink++; }
__attribute__((noipa)) void *spin(void *times) { for (long i = 0; i < (long)times; i++) tick(); return 0; }
#define SPIN(times) spin((void *)(long)(times))
"""


def run(folder, source, *flags, **settings):
    """The recording, and each stream's calls of `tick`."""
    program = build(folder, PRELUDE + source, "-pthread", *flags)
    recording = record(folder, program, **{"interval": 100_000, **settings})
    assert (recording.info.exit_status, recording.info.warnings) == (0, ())
    assert_flow_is_conserved(recording)
    tick = symbol_addresses(program)["tick"]
    streams = range(len(recording.streams))
    return recording, [block_counts(totals(recording, index), "program")[tick] for index in streams]


@pytest.mark.parametrize("flag", ["-static", "-no-pie", "-pie", "-static-pie"])
def test_addresses_are_those_of_the_linker(tmp_path, flag):
    assert run(tmp_path, "int main() { SPIN(12345); }", flag)[1] == [12345]


def test_a_stripped_program_has_functions_named_by_address(tmp_path):
    program = build(tmp_path, PRELUDE + "int main() { SPIN(500000); }")
    address = symbol_addresses(program)
    subprocess.run(["strip", program], check=True)
    hottest = function_instructions(totals(record(tmp_path, program))).most_common(2)
    assert {name for name, _ in hottest} == {f"program+{address[name]:#x}" for name in ("tick", "spin")}


def test_libraries_that_share_an_address_stay_apart(tmp_path):
    for name in ("one", "two"):
        build(tmp_path, "volatile int x; void work(void) { x++; }", "-shared", "-fPIC", name=f"{name}.so")
    source = """
    void *use(const char *path, int times) {
        void *library = dlopen(path, RTLD_NOW), (*work)(void) = dlsym(library, "work");
        while (times--) work();
        dlclose(library);
        return work;
    }
    int main() {
        void *first = use("./one.so", 30), *second = use("./two.so", 700);
        return first != second || first != use("./one.so", 5);
    }
    """
    counts = totals(run(tmp_path, source, cwd=tmp_path)[0])
    work = symbol_addresses(tmp_path / "one.so")["work"]
    assert [block_counts(counts, name)[work] for name in ("one.so", "two.so")] == [35, 700]


def test_generated_code_that_is_rewritten_in_place(tmp_path):
    nop, ret = (r"\x90", r"\xc3") if IS_X86 else (r"\x1f\x20\x03\xd5", r"\xc0\x03\x5f\xd6")
    source = f"""
    int main() {{
        char *page = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (int nops = 1; nops <= 3; nops++) {{
            *page = 0;
            for (int i = 0; i < nops; i++) strcat(page, "{nop}");
            strcat(page, "{ret}");
            __builtin___clear_cache(page, page + 64);
            for (int i = 0; i < 100 * nops; i++) ((void (*)(void))page)();
        }}
    }}"""
    counts = totals(run(tmp_path, source)[0])
    assert function_instructions(counts)["[generated code]"] == 100 * 2 + 200 * 3 + 300 * 4


def test_signals_from_a_timer(tmp_path):
    source = """
    static volatile int caught;
    void handle(int signal) { if (caught < 20) { caught++; tick(); } }
    int main() {
        signal(SIGALRM, handle);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, 0);
        while (caught < 10) sink++;
        while (caught < 20) pause();
    }"""
    assert run(tmp_path, source)[1] == [20]


def test_each_thread_is_a_stream_though_their_slots_are_reused(tmp_path):
    source = """
    int main() {
        pthread_t a, b;
        pthread_create(&a, 0, spin, (void *)400000);
        pthread_create(&b, 0, spin, (void *)900000);
        SPIN(200000);
        pthread_join(a, 0), pthread_join(b, 0);
        pthread_create(&a, 0, spin, (void *)7);
        pthread_join(a, 0);
    }"""
    recording, ticks = run(tmp_path, source)
    assert (ticks[0], sorted(ticks[1:3]), ticks[3]) == (200_000, [400_000, 900_000], 7)
    phases = runshape.find_phases(recording.folder)
    assert phases.stream == ticks.index(900_000)
    assert "--stream all" in phases.warnings[0]
    assert (
        runshape.find_phases(recording.folder, stream=0).instructions
        == recording.info.streams[0].instructions
    )


def test_a_thread_that_is_still_running_at_exit(tmp_path):
    source = (
        "int main() { pthread_t t; pthread_create(&t, 0, spin, (void *)(1L << 60)); while (sink < 999); }"
    )
    assert run(tmp_path, source)[1][1] >= 999


def test_fork_and_exec(tmp_path):
    source = """
    int main(int argc, char **argv) {
        if (argc > 1) return SPIN(5) != 0;
        SPIN(1000);
        if (!fork()) {
            SPIN(70);
            execl("/no/such/program", "missing", NULL);
            SPIN(30000);
            execl(argv[0], argv[0], "again", NULL);
        }
        wait(0);
        SPIN(1);
    }"""
    recording, ticks = run(tmp_path, source)
    assert ticks == [1001, 30070, 5]
    parent, child, replaced = recording.info.streams
    assert parent.pid != child.pid == replaced.pid
    assert replaced.command[1:] == ("again",)


def test_the_program_may_close_every_descriptor_and_change_folder(tmp_path, monkeypatch):
    source = """
    int main() {
        for (int fd = 0; fd < 5000; fd++) close(fd);
        close_range(0, ~0u, 0);
        if (chdir("/")) return 1;
        if (!fork()) return SPIN(9) != 0;
        wait(0), SPIN(100000);
    }"""
    monkeypatch.chdir(tmp_path)
    program = build(tmp_path, PRELUDE + source)
    info = runshape.record([program], "relative")
    assert (info.exit_status, info.complete, len(info.streams)) == (0, True, 2)


def test_a_script_with_a_pipeline_and_a_program_that_it_deletes(tmp_path):
    build(tmp_path, PRELUDE + "int main() { SPIN(3000000); }", name="worker")
    script = tmp_path / "wrapper"
    script.write_text("#!/bin/sh\necho | ./worker | cat\nrm worker\n")
    script.chmod(0o755)
    record(tmp_path, script, cwd=tmp_path, interval=1_000_000)
    moved = shutil.move(tmp_path / "recording", tmp_path / "elsewhere")
    phases = runshape.find_phases(moved)
    assert set(phases.phases[-1].name.split(" + ")) == {"tick", "spin"}
    assert phases.warnings == ()


def test_cpp_names_are_demangled_and_can_start_a_region(tmp_path):
    source = """
    #include <vector>
    namespace geometry { __attribute__((noipa)) long area(const std::vector<int> &sides, long times) {
        volatile long sum = 0;
        while (times--) sum += sides[0];
        return sum;
    } }
    int main() { return geometry::area({0}, 1000000); }"""
    program = build(tmp_path, source, suffix=".cpp")
    recording = record(tmp_path, program, interval=100_000, from_function="geometry::area", length=2_000_000)
    [phase] = runshape.find_phases(recording.folder).phases
    assert phase.name == "geometry::area"
    assert phase.functions[0].name.startswith("geometry::area(std::vector<int")


@pytest.mark.parametrize("detail", ["code", "memory"])
def test_recording_changes_no_result(tmp_path, detail):
    """Long arithmetic carries flags from block to block, and the recorder trims VEX's writes to them."""
    script = "use bigint; my $n = 1; $n = ($n * 12345678901234567 + $_) % 10**90 ^ $n >> 3 for 1..9; print $n"
    command = ["sh", "-c", f"perl -e '{script}'; factor 1234567890123456789012345; seq 9999 | sha256sum"]
    with (tmp_path / "output").open("wb") as output:
        record(tmp_path, *command, detail=detail, stdout=output)
    assert (tmp_path / "output").read_bytes() == subprocess.check_output(command)

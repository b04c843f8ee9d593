"""`sample --bursts` sees all of a program, and the program does not see it."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from suites import started, until
from support import RUNSHAPE, TESTS, build, cli, cli_json, refusal

import runshape
from runshape.binary.elf import ElfFile
from runshape.binary.program import Program
from runshape.inputs import Input

PROGRAMS = TESTS / "programs/transparency"
SPIN = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>
static long used_ms(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}
#define SPINNER(name) __attribute__((noipa)) void *name(void *unused) { \
    for (long end = used_ms() + 150; used_ms() < end;) for (volatile int i = 0; i < 300000; i++) {} \
    return unused; }
"""


def sampled(folder, *command, **settings):
    """What the program printed, and its samples."""
    with (folder / "output").open("wb") as output:
        runshape.sample(command, folder / "s", burst_frequency=5000, stdout=output, cwd=folder, **settings)
    return (folder / "output").read_bytes(), Input(folder / "s").samples()


def assert_is_unchanged(folder, *command, **settings):
    plain = subprocess.run(command, capture_output=True, cwd=folder, close_fds=False, **settings)
    output, samples = sampled(folder, *command, **settings)
    status = 128 - plain.returncode if plain.returncode < 0 else plain.returncode
    assert plain.stdout and (output, samples.info.exit_status) == (plain.stdout, status)
    return samples.info


def status_of(pid, field):
    return Path(f"/proc/{pid}/status").read_text().split(f"\n{field}:")[1].split()[0]


def traced_functions(samples, binary):
    """By bursts alone: a timer sample would give a block a weight too."""
    runs = samples.bursts.runs()
    program = Program(ElfFile(binary))
    is_ours = np.array([module.path == str(binary) for module in runs.modules])[runs.module]
    pieces = program.functions_at(program.elf.code_addresses(runs.first[is_ours]))
    return {program.symbols.name(piece) for piece in pieces.tolist()}


@pytest.mark.parametrize("name", ["signals.c", "processes.c", "changing_code.c", "unwinding.cpp"])
def test_what_a_translator_could_get_wrong(tmp_path, name):
    assert_is_unchanged(tmp_path, build(tmp_path, PROGRAMS / name, "-pthread", "-w"))


def test_go_with_its_signals_and_a_child(tmp_path):
    environment = {**os.environ, "GOCACHE": str(tmp_path / "cache")}
    command = ["go", "build", "-o", tmp_path / "program", PROGRAMS / "preempted.go"]
    subprocess.run(command, env=environment, check=True)
    assert assert_is_unchanged(tmp_path, "./program").bursts


def test_a_compiler_with_its_children(tmp_path):
    assert assert_is_unchanged(tmp_path, "gcc", "-O2", "-S", "-o-", TESTS / "programs/interpreter.c").bursts


def test_descriptors_handlers_timers_and_children_are_the_programs_own(tmp_path):
    script = """import os, signal
sum(i * i for i in range(2_000_000))
print(os.listdir("/proc/self/fd"), [signal.getitimer(each) for each in range(3)], sorted(os.environ))
print([line for line in open("/proc/self/status") if line.startswith(("SigCgt", "SigBlk", "Threads"))])
try: os.wait()
except ChildProcessError: print("no child")"""
    info = assert_is_unchanged(tmp_path, sys.executable, "-S", "-c", script, env={"PATH": os.defpath})
    assert info.bursts


def test_threads_children_and_libraries_are_traced(tmp_path):
    library = build(tmp_path, SPIN + "SPINNER(in_library)", "-shared", "-fPIC", name="library.so")
    source = """SPINNER(in_thread) SPINNER(in_child) SPINNER(after_exec)
    int main(int argc, char **argv) {
        if (argc > 1) return after_exec(0) != 0;
        pthread_t thread; pthread_create(&thread, 0, in_thread, 0); pthread_join(thread, 0);
        if (!fork()) { in_child(0); execl(argv[0], argv[0], "again", NULL); }
        wait(0);
        ((void *(*)(void *))dlsym(dlopen("./library.so", RTLD_NOW), "in_library"))(0);
    }"""
    program = build(tmp_path, SPIN + source, "-pthread")
    samples = sampled(tmp_path, program)[1]
    assert {"in_thread", "in_child", "after_exec"} <= traced_functions(samples, program)
    assert "in_library" in traced_functions(samples, library)


def test_a_library_in_the_place_of_another_runs_its_own_code(tmp_path):
    for step in (1, 3):
        loop = f"for (int i = 0; i < 20000000; i++) n += {step};"
        text = f"long count(void) {{ volatile long n = 0; {loop} return n; }}"
        build(tmp_path, text, "-shared", "-fPIC", name=f"{step}.so")
    source = """int main() { for (int i = 0; i < 6; i++) {
        void *library = dlopen(i % 2 ? "./3.so" : "./1.so", RTLD_NOW);
        printf("%ld ", ((long (*)(void))dlsym(library, "count"))()); dlclose(library); } }"""
    assert assert_is_unchanged(tmp_path, build(tmp_path, SPIN + source)).bursts > 20


def test_signals_and_faults_in_mid_burst_name_the_programs_own_code(tmp_path):
    source = """extern char __executable_start[], etext[];
    static volatile long ticks, faults, strays; static sigjmp_buf back;
    static void handle(int number, siginfo_t *info, void *context) {
        char *at = (char *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP]; Dl_info file;
        strays += (at < __executable_start || at > etext) && !dladdr(at, &file);
        if (number == SIGSEGV) { faults++; siglongjmp(back, 1); }
        ticks++;
    }
    int main() {
        struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO};
        sigfillset(&action.sa_mask); sigaction(SIGSEGV, &action, 0); sigaction(SIGALRM, &action, 0);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 700}, {0, 700}}, 0);
        volatile unsigned long sum = 0;
        while (faults < 3000) if (!sigsetjmp(back, 1)) {
            for (int i = 0; i < 30000; i++) sum = sum * 3 + i;
            *(volatile int *)0 = 0;
        }
        printf("%lu %ld %d", sum, strays, ticks > 0);
    }"""
    assert assert_is_unchanged(tmp_path, build(tmp_path, SPIN + source)).bursts > 50


@pytest.mark.parametrize("is_ticking", [False, True])
def test_the_program_outlives_its_tracer(tmp_path, is_ticking):
    """A tick is SIGSTOP. One that comes while the tracer is frozen is on its way when that is killed."""
    source = """SPINNER(spin) int main() { spin(0); printf("%d\\n", getpid()); fflush(0);
        getchar(); spin(0); puts("done"); }"""
    command = [*RUNSHAPE, "sample", "--bursts", "-o", tmp_path / "s", "--", build(tmp_path, SPIN + source)]
    with started(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        pid = int(process.stdout.readline())
        until(lambda: Path(f"/proc/{pid}/syscall").read_text().startswith("0 "))
        tracer = int(status_of(pid, "TracerPid"))
        assert tracer > 1
        if is_ticking:
            os.kill(tracer, signal.SIGSTOP)
            until(lambda: status_of(tracer, "State") == "T")
            os.kill(pid, signal.SIGSTOP)
            until(lambda: status_of(pid, "State") == "t")
        os.kill(tracer, signal.SIGKILL)
        assert process.communicate("\n", timeout=60)[0] == "done\n"
    assert runshape.info(tmp_path / "s").bursts


def test_generated_code_gets_none(tmp_path):
    source = r"""#include <string.h>
    #include <sys/mman.h>
    int main() { char *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memcpy(code, "\xb9\xff\xff\xff\x3f\xff\xc9\x75\xfc\xc3", 10); ((void (*)(void))code)(); }"""
    runshape.sample([build(tmp_path, source)], tmp_path / "s", frequency=2000, bursts=True)
    runs = Input(tmp_path / "s").samples().bursts
    assert runs is None or runs.runs().module.all()


def test_a_running_process_is_refused(tmp_path):
    message = refusal("sample", "--bursts", "--pid", os.getpid(), "-o", tmp_path / "s", status=125)
    assert "running process" in message and not (tmp_path / "s").exists()


def test_the_command_tells_of_bursts(tmp_path):
    program = build(tmp_path, SPIN + "SPINNER(spin) int main() { spin(0); return 3; }")
    assert "bursts in 1 thread" in cli("sample", "--bursts", "-o", tmp_path / "s", program, status=3).stderr
    assert cli_json("info", tmp_path / "s")["bursts"] > 0

"""Programs print the same and end in the same way as without Runshape."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest
from recordings import assert_flow_is_conserved, function_instructions, record, source_of, totals
from support import TESTS, assemble, build, cli, refusal

import runshape

PROGRAMS = TESTS / "programs/transparency"
HAS_AVX512 = "avx512f" in Path("/proc/cpuinfo").read_text()


def assert_is_unchanged(folder, *command, **settings):
    """Returns the recording."""
    plain = subprocess.run(command, capture_output=True, cwd=folder, env=settings.get("env"))
    with (folder / "output").open("wb") as output:
        recording = record(folder, *command, engine="native", stdout=output, cwd=folder, **settings)
    status = 128 - plain.returncode if plain.returncode < 0 else plain.returncode
    assert ((folder / "output").read_bytes(), recording.info.exit_status) == (plain.stdout, status)
    assert plain.stdout and recording.info.warnings == ()
    return recording


@pytest.mark.parametrize("detail", ["code", "memory"])
@pytest.mark.parametrize("name", ["signals.c", "processes.c", "changing_code.c", "unwinding.cpp"])
def test_what_a_translator_could_get_wrong(tmp_path, name, detail):
    program = build(tmp_path, PROGRAMS / name, "-pthread", "-w")
    assert_flow_is_conserved(assert_is_unchanged(tmp_path, program, detail=detail, interval=100_000))


def test_openmp_threads_count_exactly(tmp_path):
    source = """#include <stdio.h>
    __attribute__((noipa)) long tick(long i) { return i % 7; }
    int main() {
        long sum = 0;
        #pragma omp parallel for reduction(+: sum) num_threads(4)
        for (long i = 0; i < 12000000; i++) sum += tick(i);
        printf("%ld", sum);
    }"""
    recording = assert_is_unchanged(tmp_path, build(tmp_path, source, "-fopenmp"))
    assert_flow_is_conserved(recording)
    ticks = {function_instructions(totals(recording, stream))["tick"] for stream in range(4)}
    assert len(ticks) == 1 and ticks.pop() % 3_000_000 == 0


def test_threads_lose_no_slice_to_a_child_that_shares_their_memory(tmp_path):
    source = """#include <pthread.h>
    #include <stdio.h>
    #include <sys/wait.h>
    #include <unistd.h>
    volatile long sink;
    void *work(void *turns) { for (long i = 0; i < (long)turns; i++) sink += i; return 0; }
    int main() {
        for (int i = 0; i < 30; i++) {
            pthread_t thread;
            pthread_create(&thread, 0, work, (void *)9000);
            pthread_join(thread, 0);
            work((void *)9000);
            if (!vfork()) _exit(0);
            wait(0);
        }
        puts("done");
    }"""
    recording = assert_is_unchanged(tmp_path, build(tmp_path, source, "-pthread"), interval=100_000)
    assert_flow_is_conserved(recording)
    assert runshape.find_phases(recording.folder, stream="all").coverage > 0.99


def test_go_with_its_signals_and_a_child(tmp_path):
    environment = {**os.environ, "GOCACHE": str(tmp_path / "cache")}
    subprocess.run(
        ["go", "build", "-o", tmp_path / "program", PROGRAMS / "preempted.go"], env=environment, check=True
    )
    assert_flow_is_conserved(assert_is_unchanged(tmp_path, "./program"))


def test_a_compiler_with_its_children(tmp_path):
    recording = assert_is_unchanged(tmp_path, "gcc", "-O1", "-S", "-o-", TESTS / "programs/wander.c")
    assert recording.stream().info.command[0].endswith("cc1")


def test_python_with_threads_signals_and_subprocesses(tmp_path):
    script = """import signal, subprocess, threading
signal.signal(signal.SIGALRM, lambda *_: print("alarm")); signal.setitimer(0, 0.2); signal.pause()
worker = threading.Thread(target=lambda: print(subprocess.run(["sh", "-c", "kill $$"]))); worker.start()"""
    assert_is_unchanged(tmp_path, sys.executable, "-S", "-c", script)


def test_the_environment_is_the_programs_alone(tmp_path):
    library = build(
        tmp_path,
        '#include <stdio.h>\n__attribute__((constructor)) void f() { puts("here"); fflush(0); }',
        "-shared",
        "-fPIC",
    )
    environment = {
        "PATH": os.defpath,
        "LD_PRELOAD": str(library),
        "RUNSHAPE_PASS_X": "1",
        "MALLOC_ARENA_MAX": "1",
    }
    assert_is_unchanged(tmp_path, "env", "LD_BIND_NOW=1", "env", env=environment)


def test_scripts_get_their_interpreters(tmp_path):
    for name, text in {"inner": "#! /bin/echo one  word \n", "outer": "#!./inner\n"}.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    assert_is_unchanged(tmp_path, "./outer", "last")


@pytest.mark.parametrize(
    "body",
    [
        "return sbrk(64 << 20) == (void *)-1;",
        "return mmap(0, 1L << 40, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED;",
        "pthread_t t; for (int i = 0; i < 600; i++) if (pthread_create(&t, 0, (void *)pause, 0)) return 1;",
        "for (long i = 0; i < 60000; i++) mmap((char *)(1L << 33) + 8192 * i, 1, 0, 0x32, -1, 0);",
        "static volatile char large[1600000000]; return large[1599999999];",
    ],
)
def test_limits_of_valgrind_that_it_does_not_have(tmp_path, body):
    headers = "".join(f"#include <{name}.h>\n" for name in ("pthread", "stdio", "sys/mman", "unistd"))
    program = build(tmp_path, f'{headers} int main() {{ puts("ran"); {body} }}', "-pthread", "-fpie", "-pie")
    assert assert_is_unchanged(tmp_path, program).info.exit_status == 0


def test_a_gather_accesses_each_lane_that_it_takes(tmp_path):
    listing = """lea buffer(%rip), %rsi; vmovdqu places(%rip), %ymm1; vpcmpeqd %ymm0, %ymm0, %ymm0
        vpsrldq $4, %ymm0, %ymm0; vpgatherdd %ymm0, (%rsi,%ymm1,4), %ymm2
        .data; places: .long 0, 16, 32, 48, 64, 65, 66, 112; .text"""
    found = source_of(record(tmp_path, assemble(tmp_path, x86_64=listing, arm64=""), detail="memory")).totals
    assert (found["accesses"].sum(), found["l1d_misses"].sum()) == (1 + 6, 1 + 4)


def test_avx512_runs_where_the_processor_has_it(tmp_path):
    """Its registers last through a system call. Elsewhere it is as illegal as without Runshape."""
    listing = """mov $5, %eax; vpbroadcastd %eax, %zmm20; kmovw %eax, %k1; mov $39, %eax; syscall
        lea buffer(%rip), %rsi; vpgatherdd (%rsi,%zmm20,4), %zmm1{%k1}
        vextracti32x4 $3, %zmm20, %xmm0; vmovd %xmm0, %edi; mov $60, %eax; syscall"""
    recording = record(tmp_path, assemble(tmp_path, x86_64=listing, arm64=""), detail="memory")
    found = (
        recording.info.exit_status,
        recording.info.instructions,
        source_of(recording).totals["accesses"].sum(),
    )
    assert found == ((5, 11, 2) if HAS_AVX512 else (132, 1, 0))


def test_the_processor_that_is_shown(tmp_path):
    source = 'int main() { return !!__builtin_cpu_supports("avx2") + !!__builtin_cpu_supports("avx512f"); }'
    program = build(tmp_path, source)
    shown = [
        record(tmp_path, program, name=cpu, cpu=cpu).info.exit_status
        for cpu in ("baseline", "valgrind", "host")
    ]
    assert shown == [0, 1, 1 + HAS_AVX512]
    assert "Leave out" in refusal(
        "record", "-o", tmp_path / "x", "--cpu=host", "--engine=valgrind", "true", status=125
    )


@pytest.mark.parametrize(
    ("listing", "named"),
    [
        ("mov %gs:8, %rax", "uses the gs register, at 0x40"),
        ("mov $158, %eax; mov $0x1001, %edi; syscall", "uses the gs register"),
        ("mov $20, %eax; int $0x80", "a 32-bit system call"),
        ("lretq", "a far jump, call or return"),
        ("pushf; orl $0x100, (%rsp); popf; nop; nop", "trap flag"),
        ("mov $56, %eax; mov $0x111, %edi; xor %esi, %esi; syscall", "clone with the flags 0x111"),
        ("mov $11, %eax; mov $0x60000000, %edi; mov $4096, %esi; syscall", "which the recorder uses"),
    ],
)
def test_what_it_cannot_run_is_stopped_by_name(tmp_path, listing, named):
    program = assemble(tmp_path, x86_64=listing, arm64="")
    message = refusal("record", "-o", tmp_path / "out", "--", program, status=125)
    assert named in message and "--engine valgrind" in message
    assert not runshape.info(tmp_path / "out").complete


def test_auto_says_why_it_takes_valgrind(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (1900 << 20, 1900 << 20))

    arguments = ("record", "-o", tmp_path / "out", "--detail=code")
    assert "`ulimit -d`" in refusal(*arguments, "--engine=native", "true", status=125, preexec_fn=limit)
    said = cli(*arguments, "true", preexec_fn=limit).stderr
    assert "`ulimit -d`" in said and "with the valgrind engine" in said

"""Checkpoints end in the recorded state, natively and under QEMU, or say that they do not."""

import json
import stat
import struct
from pathlib import Path

import pytest
from checkpoints import (
    ON_OTHER_MACHINES,
    assert_ends_as_recorded,
    checkpoints,
    is_refused,
    path_of,
    recorded,
    run,
)
from support import IS_X86, build, cli, cli_json, refusal

SCRIPT = r"""
open my $file, '<', 'input.txt'; my %seen;
while (<$file>) { $seen{$_} += sqrt(length) + sin($.) for split }
printf "%s %.3f\n", $_, $seen{$_} for sort keys %seen;
"""

# All that it gets from outside goes into `sum`, which is compared at the end.
ASKS = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
unsigned long sum, block[3000];
static void add(unsigned long value) { sum = sum * 31 + value; }
int main(void) {
    int file = open("input.txt", O_RDONLY);
    for (int round = 0; round < 3; round++) {
        struct timespec now;
        add(read(file, (char *)block + round, 9000));
        getrandom(block + 2000, 64, 0), clock_gettime(CLOCK_REALTIME, &now), add(now.tv_nsec), add(getpid());
        for (int i = 0; i < 3000; i++) add(block[i]);
        long *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 4096 * round);
        add(pages[600]), pages[600] = round, madvise(pages, 8192, MADV_DONTNEED), add(pages[600]);
        munmap(pages, 8192);
        long *heap = sbrk(8192);
        add(heap[700]), heap[700] = 1, sbrk(-8192);
    }
    add(((double (*)(double))dlsym(dlopen("libm.so.6", RTLD_LAZY), "exp"))(sum % 20));
    int status;
    if (!fork()) _exit(7);
    wait(&status), add(status);
    fclose(fopen("ran", "w"));
    printf("%lu\n", sum);
}
"""
FOLDS = r"""
unsigned long table[512], folded[512];
int main(void) {
    for (int i = 0; i < 512; i++) table[i] = 0x1122334455660000 + i;
    for (int round = 0; round < 400; round++)
        for (int i = 0; i < 512; i++) ((volatile long *)folded)[i] += ((volatile long *)table)[i];
}
"""
# A processor would give other thirds than Valgrind, and other control words.
ROUNDS = r"""
#include <fenv.h>
volatile long double third = 1;
volatile double root = 2;
volatile long sum, controls[2];
int main(void) {
    for (int i = 1; i < 300; i++) {
        third = third / 3 + i, root = root / 3 + i, sum += (long)(third * 1e14);
#ifdef __x86_64__
        unsigned short x87;
        __asm__ volatile("fnstcw %0" : "=m"(x87));
        controls[0] += x87, controls[1] += __builtin_ia32_stmxcsr();
#endif
        fesetround(i % 2 ? FE_TONEAREST : fegetround());
    }
}
"""
# A second thread calls a library that lies over 4 GiB away, while the first waits.
FAR = r"""
#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
volatile double sum;
static void *work(void *none) {
    for (long size = 1L << 32; size > 8192; size /= 4)
        for (int i = 0; i < 4; i++) mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    double (*sine)(double) = dlsym(dlopen("libm.so.6", RTLD_NOW), "sin");
    for (int i = 0; i < 6000; i++) sum += sine(i);
    return (void *)(long)((unsigned long)sine >> 32);
}
int main(void) {
    pthread_t thread;
    void *is_far;
    pthread_create(&thread, NULL, work, NULL), pthread_join(thread, &is_far);
    return !is_far;
}
"""
CANNOT = r"""
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
volatile long sink;
static void *work(void *none) { for (int i = 0; i < 30000; i++) sink += i; return none; }
static void on_signal(int number) { sink++; }
int main(int argc, char **argv) {
    pthread_t thread;
    work(NULL);
    if (!strcmp(argv[1], "thread")) pthread_create(&thread, NULL, work, NULL), pthread_join(thread, NULL);
    if (!strcmp(argv[1], "handler")) signal(SIGUSR1, on_signal), raise(SIGUSR1);
    if (!strcmp(argv[1], "abort")) abort();
#ifdef __x86_64__
    if (!strcmp(argv[1], "code")) {
        char *code = mmap(NULL, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memcpy(code, "\xb8\1\0\0\0\xc3", 6), sink += ((int (*)(void))code)();
    }
    if (!strcmp(argv[1], "x87")) {
        static volatile long double huge = 1e300;
        sink = huge * huge / huge / huge < 2;
    }
#endif
    for (int i = 0; i < 3; i++) work(NULL);
}
"""


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("input.txt").write_text("".join(f"w{i * i % 211} x{i % 17} the {i}\n" for i in range(1200)))


@pytest.fixture(scope="module")
def cannot(tmp_path_factory):
    return build(tmp_path_factory.mktemp("cannot"), CANNOT, "-pthread", "-static")


def test_a_real_program_is_cut_timed_and_estimated_without_its_input():
    cpu = "baseline" if IS_X86 else "valgrind"
    options = "--interval", "400k", "--points", "4", "--cpu", cpu
    cli("run", "-o", "out", *options, "--", "perl", "-e", SCRIPT)
    command = "cut", "out", "--format", "elf", "-o", "regions"
    if not IS_X86:
        assert ON_OTHER_MACHINES in refusal(*command)
        return
    assert "its input and its environment" in cli(*command).stdout
    Path("input.txt").unlink()
    regions = json.loads(Path("regions/regions.json").read_text())["regions"]
    assert len(regions) == 4
    for each in regions:
        file = Path("regions", each["file"])
        assert stat.S_IMODE(file.stat().st_mode) == 0o700
        assert run("qemu-x86_64", "-cpu", "qemu64", file).returncode == 0
        assert json.loads(run(file, "--measure").stdout)["nanoseconds"] > 0
    cli("simulate", "regions", "--native", "--repeats", "2", "-o", "results")
    metrics = cli_json("estimate", "regions", "results")["metrics"]
    assert any("second" in name and figure["estimate"] > 0 for name, figure in metrics.items())


@pytest.mark.parametrize("cpu", ["valgrind", "baseline"] if IS_X86 else ["valgrind"])
def test_a_whole_run_is_replayed_from_the_loader_to_the_exit(tmp_path, cpu):
    recorded(build(tmp_path, ASKS, "-w", "-Wl,-z,lazy"), cpu=cpu)
    for region in checkpoints(start=0):
        for name in ("input.txt", "ran", "program"):
            Path(name).unlink()
        assert_ends_as_recorded(region, "qemu64" if cpu == "baseline" else "max")
        assert not Path("ran").exists()


def test_floating_point_is_made_as_under_valgrind_where_that_matters(tmp_path):
    recorded(build(tmp_path, ROUNDS, "-static", "-lm"))
    for region in checkpoints(start=0):
        assert_ends_as_recorded(region)


def test_a_later_thread_is_cut_while_the_others_wait_and_code_may_lie_anywhere(tmp_path):
    is_far = recorded(build(tmp_path, FAR, "-pthread")).exit_status == 0
    for region in checkpoints(start=300_000, length=100_000, warmup=50_000):
        assert is_far
        assert_ends_as_recorded(region)


def test_a_damaged_checkpoint_fails_and_says_how(tmp_path):
    recorded(build(tmp_path, FOLDS, "-static"))
    for region in checkpoints(start=300_000, length=100_000, warmup=10_000):
        whole = path_of(region).read_bytes()
        # Two, far apart, since the few lines that are stored to around the stop are not compared.
        one, other = (struct.pack("Q", 0x1122334455660000 + index) for index in (7, 263))
        # These places follow from native/checkpoint/description.h.
        first_xmm15 = 4096 + 48 + 160 + 15 * 16
        first_resume = 4096 + 48 + 3 * 512 + 8 * (2 * 18 + 7 + 2 * 5 + 3)
        assert one in whole and other in whole
        damages = {
            "other memory": whole.replace(one, b"\6" + one[1:]).replace(other, b"\6" + other[1:]),
            "other registers": whole[:first_xmm15] + b"damage" + whole[first_xmm15 + 6 :],
            "left the recorded path": whole[:first_resume] + bytes(8) + whole[first_resume + 8 :],
        }
        for said, damaged in damages.items():
            path_of(region).write_bytes(damaged)
            for runner in ([], ["qemu-x86_64"]):
                done = run(*runner, path_of(region), "--measure")
                assert (done.returncode, done.stdout) == (3, "")
                assert said in done.stderr
        failed = cli("simulate", "regions", "--native", "--repeats", "1", "-o", "results", status=1)
        assert "not in the recorded state" in failed.stdout + failed.stderr
        assert run(path_of(region), "--help").returncode == 2


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("thread", "another thread runs"),
        ("handler", "handles SIGUSR1"),
        ("abort", "a signal kills"),
        ("code", "writes or changes code"),
        ("x87", "when it was tried. It uses x87"),
    ],
)
def test_what_cannot_be_cut_is_refused_by_name_and_the_rest_of_that_run_is_not(cannot, case, cause):
    recorded(cannot, case)
    assert is_refused(cause, start=100_000)
    for region in checkpoints(start=50_000, length=20_000, warmup=1000):
        assert_ends_as_recorded(region)

"""A run that meets a limit of Valgrind is told which, and what to do."""

import re

import pytest
from recordings import record
from support import IS_X86, assemble, build, cli, refusal

import runshape

HEADERS = "#define _GNU_SOURCE\n" + "".join(
    f"#include <{name}.h>\n" for name in ("pthread", "stdlib", "sys/mman", "unistd")
)


@pytest.fixture(autouse=True)
def _under_valgrind(monkeypatch):
    monkeypatch.setenv("RUNSHAPE_VALGRIND_OPTIONS", "--quiet")


def follow(advice, monkeypatch):
    monkeypatch.setenv(*re.search(r"(RUNSHAPE_VALGRIND_OPTIONS)=(\S+\d)", advice).groups())


def test_threads(tmp_path, monkeypatch):
    source = """void *rest(void *none) { pause(); return 0; }
    int main() { pthread_t t; for (int i = 0; i < 600; i++) if (pthread_create(&t, 0, rest, 0)) return 1; }"""
    program = build(tmp_path, HEADERS + source, "-static", "-pthread")
    message = refusal("record", "-o", tmp_path / "out", "--detail=code", "--", program, status=125)
    assert "more than 499 threads" in message
    info = runshape.info(tmp_path / "out")
    assert (info.complete, info.warnings[0] in message) == (False, True)
    follow(message, monkeypatch)
    info = record(tmp_path, program).info
    assert (info.exit_status, info.warnings) == (0, ())


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("return reserve(70000L << 20) == MAP_FAILED;", "73.4 GB of memory: Valgrind limits its address"),
        ("for (int i = 0; i < 20; i++) if (reserve(8L << 30) == MAP_FAILED) return 1;", "128 GiB"),
        ("return mremap(reserve(4096), 4096, 1L << 40, MREMAP_MAYMOVE) == MAP_FAILED;", "128 GiB"),
        ("return sbrk(20L << 30) == (void *)-1;", "brk"),
        ("return syscall(9999) < 0;", "system call 9999"),
        ("for (int i = 0; i < 999; i++) if (!malloc(30000)) return 2; return 1;", None),
        ("return reserve(1L << 60) == MAP_FAILED && reserve(60000L << 20) != MAP_FAILED;", None),
    ],
)
def test_what_is_refused_by_valgrind_alone(tmp_path, body, named):
    source = "void *reserve(long n) { return mmap(0, n, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }"
    info = record(
        tmp_path, build(tmp_path, f"{HEADERS}{source} int main() {{ {body} }}", "-static", "-O0")
    ).info
    assert info.exit_status == 1
    assert [named in warning for warning in info.warnings] == ([True] if named else [])


def test_mappings(tmp_path):
    body = "for (int i = 0; i < 60000; i++) mmap(at + 8192L * i, 4096, 0, flags, -1, 0);"
    start = "char *at = (char *)(1L << 33); int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;"
    program = build(tmp_path, f"{HEADERS}int main() {{ {start} {body} }}", "-static")
    assert "memory mappings" in refusal("record", "-o", tmp_path / "out", "--", program, status=125)


def test_stack(tmp_path, monkeypatch):
    source = """int down(int n) { volatile char frame[1000] = {0}; return n ? down(n - 1) + frame[0] : 0; }
    int main() { return down(4000); }"""
    program = build(tmp_path, source, "-static", "-O0")
    monkeypatch.setenv("RUNSHAPE_VALGRIND_OPTIONS", "--main-stacksize=2097152")
    done = cli("record", "-o", tmp_path / "out", "--detail=code", "--", program, status=139)
    assert "stack of 2,048 KiB" in done.stderr
    follow(done.stderr, monkeypatch)
    assert record(tmp_path, program).info.exit_status == 0


def test_static_data(tmp_path):
    program = build(tmp_path, "char large[1600000000]; int main(int n, char **v) { return large[n]; }")
    assert "static data take 1.6 GB" in refusal("record", "-o", tmp_path / "out", "--", program, status=126)


def test_an_instruction_that_valgrind_lacks_is_named_with_its_fix(tmp_path):
    program = assemble(
        tmp_path, x86_64="nop; vpaddd %zmm0, %zmm1, %zmm2", arm64=".arch armv8-a+sve\nnop; ptrue p0.b"
    )
    message = refusal("record", "-o", tmp_path / "out", "--", program, status=125)
    assert ("AVX-512" if IS_X86 else "SVE") in message
    assert ("-march=x86-64-v3" if IS_X86 else "-march=armv8-a") in message
    assert " at 0x40" in message
    assert not runshape.info(tmp_path / "out").complete

"""RISC-V and Arm programs under QEMU."""

import lzma
import os
import subprocess
from itertools import groupby

import numpy as np
import pytest
from recordings import assert_flow_is_conserved, function_instructions, record, source_of, totals, vector_of
from support import TESTS, build, cli, refusal

import runshape
from runshape.runs.code import EdgeKind
from runshape.simulation.champsim.trace import RECORD

# 1,000 turns of a load, a call, a return, a store and a branch.
LOOPS = {
    "riscv64": """li s0, 1000; lla s1, buffer
        again: ld a0, 0(s1); jal ra, leaf; sd a0, 8(s1); addi s1, s1, 64; addi s0, s0, -1; bnez s0, again
        li a7, 93; li a0, 7; ecall
        .globl leaf; leaf: addi a0, a0, 1; ret""",
    "aarch64": """mov x19, #1000; adrp x20, buffer; add x20, x20, :lo12:buffer
        again: ldr x0, [x20]; bl leaf; str x0, [x20, #8]; add x20, x20, #64; subs x19, x19, #1; b.ne again
        mov x8, #93; mov x0, #7; svc #0
        .globl leaf; leaf: add x0, x0, #1; ret""",
}
STAGES = """#include <stdio.h>
static unsigned data[1 << 16];
#define STAGE(name, step) __attribute__((noipa)) void name(int rounds) { \\
    while (rounds--) for (unsigned i = 1; i < 1 << 16; i++) step; }
STAGE(fill, data[i] = data[i - 1] * 1103515245 + i)
STAGE(scatter, data[data[i] >> 16] ^= i)
STAGE(divide, if (data[i] & 1) data[i] /= i)
int main(void) { fill(20); scatter(20); divide(20); printf("%u\\n", data[9]); }"""
UNRULY = """#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
static volatile int ticks;
static void tick(int number) { ticks++; }
int main(void) {
    signal(SIGALRM, tick); setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, 0);
    while (ticks < 20) {}
    setitimer(ITIMER_REAL, &(struct itimerval){0}, 0);
    for (int fd = 3; fd < 1024; fd++) close(fd);
    close_range(3, ~0U, 0); execl("/missing", "missing", NULL);
    if (!fork()) return puts("child") < 0;
    wait(NULL); return 3;
}"""


@pytest.fixture(params=["riscv64", "aarch64"])
def guest(request):
    return request.param


def cross(folder, guest, source, *flags, suffix=".c"):
    (path := folder / f"{guest}{suffix}").write_text(source)
    subprocess.run([f"{guest}-linux-gnu-gcc", "-O1", path, *flags, "-o", folder / guest], check=True)
    return folder / guest


def assembled(folder, guest, listing, *flags):
    source = f".globl _start\n_start:\n{listing}\n.bss\n.balign 4096\nbuffer: .skip 1 << 20\n"
    return cross(folder, guest, source, "-static", "-nostdlib", "-Wl,--no-relax", *flags, suffix=".s")


def test_counts_edges_and_accesses_are_exact(tmp_path, guest):
    recording = record(
        tmp_path, assembled(tmp_path, guest, LOOPS[guest]), detail="memory", engine="qemu", interval=1000
    )
    info, counts, source = recording.info, totals(recording), source_of(recording)
    assert (info.architecture, info.engine, info.complete, info.exit_status) == (guest, "qemu", True, 7)
    assert function_instructions(counts) == {"_start": 6006, "leaf": 2000}
    kinds = [EdgeKind.CALL, EdgeKind.RETURN, EdgeKind.TAKEN, EdgeKind.NOT_TAKEN, EdgeKind.SYSCALL]
    assert [counts.edge_counts[counts.edge_kind == each].sum() for each in kinds] == [1000, 1000, 999, 1, 1]
    assert (source.totals["accesses"].sum(), source.totals["l1d_misses"].sum()) == (2000, 1000)
    assert vector_of(source, "local-stride")["64"] == 1998
    assert vector_of(source, "loops") == {"_start": 999}
    assert vector_of(source, "register-defs")["x10" if guest == "riscv64" else "x0"] in (2001, 2002)
    assert_flow_is_conserved(recording)


def test_compressed_and_vector_instructions(tmp_path):
    listing = """lla a1, buffer; li a0, 4; vsetvli t0, a0, e32, m1, ta, ma; vle32.v v1, (a1)
        vmacc.vx v2, a0, v1; vse32.v v2, (a1); li a7, 93; li a0, 0; ecall"""
    source = source_of(
        record(tmp_path, assembled(tmp_path, "riscv64", listing, "-march=rv64gcv"), detail="memory")
    )
    assert vector_of(source, "opcodes") == {
        **dict.fromkeys(["auipc", "vsetvli", "vle32", "vmacc", "vse32", "ecall"], 1),
        **{"addi": 2, "c.li": 2},
    }
    assert vector_of(source, "register-uses")["v2"] == 2 and source.totals["accesses"].sum() == 8


def test_three_architectures_have_the_same_stages(tmp_path):
    programs = [build(tmp_path, STAGES), *(cross(tmp_path, each, STAGES) for each in ("riscv64", "aarch64"))]
    for program in programs:
        recording = record(tmp_path, program, name=f"{program.name}.recording", interval=500_000)
        phases = runshape.find_phases(recording.folder)
        hottest = [phases.phases[label].functions[0].name for label in phases.labels]
        assert [name for name, _ in groupby(hottest)] == ["fill", "scatter", "divide"]


def test_signals_children_and_closed_descriptors(tmp_path, guest):
    recording = record(
        tmp_path, cross(tmp_path, guest, UNRULY), engine="qemu", detail="memory", interval=100_000
    )
    assert (recording.info.exit_status, recording.info.warnings, len(recording.processes)) == (3, (), 2)
    assert_flow_is_conserved(recording)


def test_threads_make_a_whole_program(tmp_path, guest):
    program = cross(tmp_path, guest, (TESTS / "programs/shared_work.c").read_text(), "-fopenmp")
    environment = {**os.environ, "OMP_NUM_THREADS": "4"}
    recording = record(tmp_path, program, engine="qemu", env=environment, detail="memory", interval=500_000)
    assert_flow_is_conserved(recording)
    phases = runshape.find_phases(recording.folder, stream="all")
    assert len(recording.streams) == 4 and phases.phases[phases.labels[3]].name == "serial"
    assert phases.instructions == pytest.approx(recording.info.instructions, rel=0.2)


def test_from_a_function(tmp_path, guest):
    recording = record(tmp_path, cross(tmp_path, guest, STAGES), engine="qemu", from_function="divide")
    ran = function_instructions(totals(recording))
    assert "divide" in ran and "scatter" not in ran


def test_run_then_cut(tmp_path, guest):
    program = cross(tmp_path, guest, STAGES)
    cli("run", "-o", tmp_path / "out", "--engine=qemu", "--interval=500k", "--points=3", program)
    regions = runshape.cut(tmp_path / "out", tmp_path / "cut", format="champsim", warmup=10_000).regions
    assert [each.difference for each in regions] == [0] * 3 and all(each.replay for each in regions[1:])


def test_a_trace_has_each_kind_of_branch_as_champsim_tells_them(tmp_path, guest):
    recording = record(tmp_path, assembled(tmp_path, guest, LOOPS[guest]), engine="qemu", interval=1000)
    regions = runshape.cut(
        recording.folder, tmp_path / "cut", format="champsim", start=3, length=800, warmup=0
    )
    turns = np.frombuffer(lzma.decompress((tmp_path / "cut" / regions.regions[0].file).read_bytes()), RECORD)
    turns = turns[:800].reshape(100, 8)
    assert set(np.diff(turns["loads"][:, 0, 0])) == {64}
    assert set(turns["stores"][:, 4, 0] - turns["loads"][:, 0, 0]) == {8}
    assert turns["taken"][0].tolist() == [0, 1, 0, 1, 0, 0, 0, 1]
    call, back, branch = ((set(each["sources"]), set(each["destinations"])) for each in turns[0, [1, 3, 7]])
    assert call == ({26, 6, 0}, {26, 6}) and back[1] == {26, 6} and 26 not in back[0] and branch[1] == {26, 0}


def test_a_missing_loader_and_the_wrong_engine_are_named(tmp_path):
    program = cross(tmp_path, "riscv64", STAGES)
    arguments = ("record", "-o", tmp_path / "out")
    assert "--sysroot" in refusal(*arguments, "--sysroot", tmp_path, program, status=126)
    assert "for riscv64" in refusal(*arguments, "--engine=valgrind", program, status=126)
    cli(*arguments, "--sysroot=/usr/riscv64-linux-gnu", "--detail=code", program)
    assert "RISC-V" in refusal("infer", tmp_path / "out", "--json")

"""A small good file of every kind that Runshape reads. The tests of limits spoil them."""

import json
import shutil
import struct
import subprocess

import numpy as np
from pgo_support import compiled
from support import TESTS, build

import runshape
from runshape.binary.elf import ElfFile
from runshape.phases.simpoint.matrix_files import Matrix, binary_matrix, text_matrix
from runshape.runs.recording.manifest import RunEnd
from runshape.runs.samples.address_spaces import Forked, Mapped
from runshape.runs.samples.chunks import (
    Named,
    Notes,
    SamplingStart,
    encode_batch,
    encode_end,
    encode_start,
)
from runshape.runs.samples.samples_file import SAMPLE_ROW

_BASE = 0x5500_0000_0000
_PROGRAM = """
volatile int sink;
static void release(int *held) { sink += *held; }
static inline int square(int x) { return x * x + sink; }
static void step(int i) {
    switch (i % 7) {
    case 0: sink += 3; break;
    case 1: sink ^= i; break;
    case 2: sink = square(i); break;
    case 3: sink -= square(sink); break;
    case 4: sink *= 5; break;
    case 5: sink >>= 1; break;
    }
}
void (*volatile call)(int) = step;
int main(void) {
    __attribute__((cleanup(release))) int held = 1;
    for (int i = 0; i < 99; i++)
        call(i);
}
"""
_COPIES = {
    "recording": "data/recording-v1-memory",
    "counts": "data/recording-v1",
    "phases.json": "data/phases-v1-sample.json",
    "regions.json": "data/regions-v1/regions.json",
    "interval-0.champsimtrace.xz": "data/regions-v1/interval-0.champsimtrace.xz",
    "results.json": "data/results-v1/results.json",
    "interval-0": "data/results-v1/interval-0",
    "estimate.json": "data/estimate-v1.json",
    "patch.json": "data/patch-v1.json",
    "built.json": "data/pgo-v1.json",
    "graphs.json": "data/graphs.json",
    "model.json": "../src/runshape/loops/learning/model.json",
    "machine.toml": "../src/runshape/runs/default_machine.toml",
    "tiny.trace": "data/tracing/tiny-v1.trace",
    "tiny.c": "data/tracing/tiny.c",
}
_CHAMPSIM = {
    "cores": [{"instructions": 100, "cycles": 250, "mispredict": {"BRANCH_CONDITIONAL": 3}}],
    "LLC": {"LOAD": {"hit": [5], "miss": [2]}},
}
_TEXTS = {
    "run.bb": "".join(f"T:{1 + i % 3}:{60 + i} :4:{40 - i} \n" for i in range(15)) + "# Thread 1\n",
    "run.pc": "".join(f"F:{i}:40{i}000:function_{i}\n" for i in range(1, 5)),
    "metrics.csv": "interval,instructions,cycles,misses\n"
    + "".join(f"{i},100,{150 + 40 * (i % 3)},{i}\n" for i in range(14))
    + "14,7,9,1\n",
    "results.csv": "interval;cpi;miss rate\n" + "".join(f"{i};1,{i};{i}%\n" for i in range(15)),
    "series.csv": "time,ipc\n" + "".join(f"{i},{1 + i * i % 7 / 4}\n" for i in range(32)),
    "stat.txt": "".join(
        f"{i + 1}.000100000,{900 + i * i % 7 * scale},,{event},1000,100.00,,\n"
        for i in range(16)
        for event, scale in (("cycles", 50), ("instructions", 9))
    ),
    "stat.json": "".join(
        f'{{"interval" : {i + 1}.0001, "counter-value" : "{900 + i * i % 7}.0", "event" : "cycles"}}\n'
        for i in range(16)
    ),
    "scores.csv": "workload,points,results,reference\na,phases.json,results.csv,2.5\n",
    "points": "3 0\n",
    "weights": "1.0 0\n",
    "gem5.txt": "---------- Begin Simulation Statistics ----------\nsimTicks 9000 # (Tick)\nsimInsts 100\n"
    "cpu.numCycles 250 # (Cycle)\ncpu.committedInsts 100 # (Count)\nl2.overallMisses::total 5\n"
    "l2.overallAccesses::total 9\n---------- End Simulation Statistics ----------\n",
    "champsim.txt": "Region of Interest Statistics\nCPU 0 cumulative IPC: 0.4 instructions: 100 cycles: 250\n"
    "CPU 0 Branch Prediction Accuracy: 97% MPKI: 3.5\nLLC TOTAL ACCESS: 7 HIT: 5 MISS: 2\nDRAM Statistics\n",
    "champsim.json": json.dumps([{"roi": _CHAMPSIM}]),
    "vector-weights": "0.5\n" * 15,
    "labels": "0\n1\n1\n" * 5,
    "labels.csv": "file,line,unroll,pipelining,speedup\ntiny.c,5,1,yes,1.5\ntiny.c,5,8,no,30\n",
    "query.json": '{"be-true": ["innermost"], "where": [{"loop-exit": 1}, {"mem-alloc": 0}], '
    '"order-by": [{"memory-deps": false}], "limit": 10}',
    "compile_commands.json": '[{"directory": ".", "file": "tiny.c", "command": "cc -DA=\'1 2\' -c tiny.c"}, '
    '{"directory": ".", "file": "tiny.c", "arguments": ["ccache", "cc", "-I", ".", "@flags", "tiny.c"]}]',
    "flags": "-O2 -DNAME='a b'\n",
    "accelerator.toml": "unroll = 4\nclock_ns = 2.5\npipelining = true\n[delay_ns]\nload = 2\n",
    "suite.toml": '[defaults]\ninterval = "1M"\ndetail = "code"\n[[workload]]\nname = "a"\n'
    'command = ["./program", "1"]\ncwd = "."\ntimeout = 60\npoints = 2\nenv = { A = "1" }\n',
    "remarks.yaml": "--- !Analysis\nDebugLoc: { File: 'a.c', Line: 5, Column: 5 }\nArgs:\n"
    '  - String: \'loop not vectorized: \'\n  - String: "cannot \\"see\\""\n...\n'
    "--- !Missed\nDebugLoc: { File: a.c, Line: 5, Column: 5 }\nArgs:\n  - String: loop not vectorized\n",
}


def make_good_files(folder):
    for name, source in _COPIES.items():
        (shutil.copytree if (TESTS / source).is_dir() else shutil.copy)(TESTS / source, folder / name)
    for name, text in _TEXTS.items():
        (folder / name).write_text(text)
    for name, rows in (("vectors", 15), ("centres", 2), ("projection", 4)):
        matrix = Matrix(np.random.default_rng(rows).random((rows, 2)).round(2))
        (folder / f"{name}.txt").write_bytes(text_matrix(matrix))
        (folder / f"{name}.bin").write_bytes(binary_matrix(matrix))
    compiled(folder / "tiny.ll", "clang", "-g", "-S", "-emit-llvm", folder / "tiny.c")
    traced = runshape.find_loops(folder / "tiny.c", trace=folder / "tiny.trace")
    runshape.save_loops(traced, folder / "loops.json")
    program = build(folder, _PROGRAM, "-O2", "-g", "-fexceptions", "-pie", "-fPIE", "-Wl,--build-id")
    runshape.record([program], folder / "truth", detail="code", stdout=subprocess.DEVNULL)
    next(folder.glob("truth/*.process")).rename(folder / "truth/1-0.process")
    _write_samples(folder, ElfFile(program))
    return folder


def _write_samples(folder, elf):
    """The same made-up samples in three formats: real ones would differ from run to run."""
    functions = subprocess.check_output(["nm", "-S", elf.path], text=True).splitlines()
    starts = [int(line.split()[0], 16) for line in functions if line.endswith((" main", " step"))]
    rows = np.array([(_BASE + starts[i // 220], 7, 7, 10**9 + i * 10**7) for i in range(440)], SAMPLE_ROW)
    mapped = Mapped(1, 7, _BASE, 1 << 16, 0, str(elf.path), elf.build_id)
    start = SamplingStart(("program",), "2025-01-01T00:00:00+00:00", elf.architecture, "cpu-clock", 100)
    notes = Notes((mapped,), (Forked(2, 8, 7),), (Named(7, "program"),))
    batches = encode_batch(notes, rows[:20].tobytes()) + encode_batch(Notes(), rows[20:].tobytes())
    (folder / "samples").write_bytes(encode_start(start) + batches + encode_end(RunEnd(0, None)))

    lines = [
        f"program 7/7 0.1: PERF_RECORD_MMAP2 7/7: [{_BASE:#x}(0x10000) @ 0 08:01 5 0]: r-xp {elf.path}",
        "program 7/7 0.2: PERF_RECORD_FORK(8:8):(7:7)",
        "program 7/7 0.3: PERF_RECORD_LOST lost 2",
        *(f"program 7/7 {ns / 1e9:.6f}: 1 cpu-clock: {at:x} f+0x0 ({elf.path})" for at, *_, ns in rows[::2]),
    ]
    (folder / "script.txt").write_text("\n".join(lines) + "\n")

    path = bytes(elf.path).ljust(len(bytes(elf.path)) // 8 * 8 + 8, b"\0")
    bodies = [(1, struct.pack("<iiQQQ", 7, 7, _BASE, 1 << 16, 0) + path + struct.pack("<iiq", 7, 7, 1))]
    bodies += [(9, row.tobytes()) for row in rows[::3]]
    records = b"".join(struct.pack("<IHH", kind, 2, 8 + len(body)) + body for kind, body in bodies)
    attributes = struct.pack("<IIQQQQQ", 1, 64, 0, 100, 0b111, 0, 1 << 10 | 1 << 18).ljust(80, b"\0")
    header = struct.pack("<8s6Q", b"PERFILE2", 104, 80, 104, 80, 184, len(records)).ljust(104, b"\0")
    (folder / "perf.data").write_bytes(header + attributes + records)

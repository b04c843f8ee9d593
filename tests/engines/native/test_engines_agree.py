"""The native engine beside the Valgrind engine, which is its oracle."""

import os
import random
from collections import Counter

import numpy as np
import pytest
from recordings import all_rows, assert_flow_is_conserved, block_counts, edges, record, source_of, totals
from support import TESTS, assemble, build, cli_json

import runshape

ENVIRONMENT = {"PATH": os.defpath, "PERL_HASH_SEED": "0"}
MISSES = ("l1i_misses", "l1d_misses", "ll_misses", "mispredictions")
# Two phases, long enough for hot code to be translated again in each.
PERL = """$seen{$_ * 7919 % 10007} += length for 1 .. 60000; $text = join " ", sort keys %seen;
$text =~ s/(\\d)(\\d)/$2$1/g for 1 .. 3; print length $text"""


def both(folder, *command, **settings):
    return [
        record(folder, *command, name=engine, engine=engine, env=ENVIRONMENT, **settings)
        for engine in ("native", "valgrind")
    ]


def edge_counts(counts):
    found = Counter()
    for source, kind, _, target, count in edges(counts):
        found[int(counts.blocks.address[source]) if source >= 0 else None, kind, target] += count
    return found


def intervals(recording):
    parts = recording.stream().thread.intervals
    return [(each.instructions, each.repeats, each.marker_address, each.marker_offset) for each in parts]


@pytest.mark.parametrize(("interval", "cpu"), [(997, "valgrind"), (50_000, "baseline")])
def test_every_block_edge_and_marker_of_a_static_program(tmp_path, interval, cpu):
    native, valgrind = both(
        tmp_path, build(tmp_path, TESTS / "programs/branches.c", "-O2", "-static"), interval=interval, cpu=cpu
    )
    assert (native.info.engine, valgrind.info.engine) == ("native", "valgrind")
    assert block_counts(totals(native)) == block_counts(totals(valgrind))
    assert edge_counts(totals(native)) == edge_counts(totals(valgrind))
    assert intervals(native) == intervals(valgrind)


def test_a_real_program_with_memory_detail(tmp_path):
    native, valgrind = both(tmp_path, "perl", "-e", PERL, detail="memory")
    assert native.info.instructions == pytest.approx(valgrind.info.instructions, rel=1e-5)
    assert native.info.instructions > 90_000_000
    assert_flow_is_conserved(native)
    ours, theirs = (source_of(each).totals for each in (native, valgrind))
    for name in ("accesses", *MISSES):
        assert ours[name].sum() == pytest.approx(theirs[name].sum(), rel=0.02), name


def test_counts_of_a_real_program_repeat_and_do_not_depend_on_the_detail(tmp_path):
    source = TESTS.parent / "examples/pipeline.c"
    program = build(tmp_path, source, "-O2")
    code, again, memory = (
        record(tmp_path, program, "1", name=name, detail=detail, engine="native", env={})
        for name, detail in (("a", "code"), ("b", "code"), ("c", "memory"))
    )
    assert intervals(code) == intervals(again) == intervals(memory)
    assert np.array_equal(all_rows(source_of(code), "opcodes"), all_rows(source_of(again), "opcodes"))
    assert edge_counts(totals(code)) == edge_counts(totals(memory))


CONDITIONS = ("o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g")
REGISTERS = ("rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "r8", "r9", "r10", "r11", "r12", "r13")


def random_program(seed):
    """Blocks that pass flags and registers on through every kind of branch. The path depends on them all."""
    rng, count, lines = random.Random(seed), 60, []

    def instruction():
        a, b = rng.sample(REGISTERS, 2)
        return rng.choice(
            [
                f"add %{a}, %{b}",
                f"adc ${rng.getrandbits(30)}, %{b}",
                f"sbb %{a}, %{b}",
                f"inc %{a}",
                f"lea {rng.getrandbits(20)}(%{a},%{b},4), %{b}",
                f"cmov{rng.choice(CONDITIONS)} %{a}, %{b}",
                f"bswap %{a}",
                f"push %{a}; pop %{b}",
                f"add %{a}, buffer+{8 * rng.randrange(99)}(%rip)",
                f"mov buffer+{8 * rng.randrange(99)}(%rip), %{a}",
                "cmc",
            ]
        )

    for block in range(count):
        lines.append(f"b{block}: " + "; ".join(instruction() for _ in range(rng.randrange(9))))
        later = [f"b{min(block + rng.randint(1, 3), count)}" for _ in range(2)]
        condition = rng.choice(CONDITIONS)
        lines.append(
            rng.choice(
                [
                    f"j{condition} {later[0]}",
                    f"j{condition} {later[0]}",
                    f"call f{rng.randrange(4)}",
                    f"lea {later[0]}(%rip), %r14; jmp 1f; 2: .quad {later[1]}; "
                    f"1: cmov{condition} 2b(%rip), %r14; jmp *%r14",
                    f"lea f{rng.randrange(4)}(%rip), %r14; call *%r14",
                    "jrcxz 1f; not %rcx; 1:",
                ]
            )
        )
    functions = (f"f{number}: {instruction()}; ret" for number in range(4))
    start = "; ".join(f"mov ${rng.getrandbits(60)}, %{name}" for name in REGISTERS)
    return "\n".join(
        [start, "mov $3000, %r15d; cmp %rax, %rbx; jmp b0", *functions, *lines, f"b{count}: dec %r15; jnz b0"]
    )


@pytest.mark.parametrize("seed", range(6))
def test_random_code_takes_the_same_path(tmp_path, seed):
    program = assemble(tmp_path, x86_64=random_program(seed), arm64="")
    native, valgrind = both(tmp_path, program, detail=["code", "memory"][seed % 2], interval=20_000)
    # Valgrind ends no block at a `jrcxz` that is never taken.
    assert block_counts(totals(native)).items() >= block_counts(totals(valgrind)).items()
    assert native.info.instructions == valgrind.info.instructions
    assert len(block_counts(totals(native))) > 30


def test_cut_gives_a_second_run_the_luck_of_the_first(tmp_path):
    listing = """rdrand %rbx; rdseed %ecx; rdtsc; add %rax, %rbx; add %rcx, %rbx; mov $20000, %ecx
        1: imul $1103515245, %rbx; add $12345, %rbx; bt $40, %rbx; jc 2f; nop; 2: loop 1b"""
    recording = record(tmp_path, assemble(tmp_path, x86_64=listing, arm64=""), engine="native")
    regions = runshape.cut(recording.folder, tmp_path / "regions", format="champsim", start=0, tolerance=0)
    assert regions.regions[0].instructions == recording.info.instructions


def test_info_names_the_engine(tmp_path):
    assert cli_json("record", "-o", tmp_path / "out", "--", "true")["engine"] == "native"
    assert cli_json("info", TESTS / "data/recording-v1")["engine"] == "valgrind"

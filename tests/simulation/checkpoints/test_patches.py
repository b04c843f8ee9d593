"""What a checkpoint executes, as Valgrind's lackey sees it, and code that is hard to patch."""

import random
import re
from pathlib import Path

import pytest
from checkpoints import assert_ends_as_recorded, checkpoints, path_of, recorded, run
from support import IS_X86, assemble, symbol_addresses

RUNTIME = range(0x30000, 0x40000)
PROGRAM = 0x400000
GEM5_OPERATIONS = {0x01: "quiesce", 0x21: "exit", 0x23: "sum", 0x40: "reset", 0x41: "dump"}
ARM64 = "movz x0, #4, lsl 16; 1: subs x0, x0, #1; b.ne 1b"

# It stores to 300 lines, loads 300 others, and then spins in loops that touch nothing.
FILLS = """
    lea buffer + 64 * 300(%rip), %rsi; mov $300, %ecx
1:  sub $64, %rsi; mov %ecx, (%rsi); .rept 1100; add (%rsi), %ebx; .endr; dec %ecx; jnz 1b
    lea buffer + 0x100000(%rip), %rsi; mov $300, %ecx
1:  add (%rsi), %ebx; add $64, %rsi; dec %ecx; jnz 1b
    mov $400, %edx
2:  mov $100, %ecx
1:  add %ecx, %ebx; dec %ecx; jnz 1b
    mov $39, %eax; syscall; dec %edx; jnz 2b
"""
ANSWERS = """
    mov $50, %ebp
1:  rdtsc; add %rax, %r8; add %rdx, %r8
    rdtscp; add %rax, %r8; add %rcx, %r8
    mov $1, %eax; cpuid; add %rbx, %r8; add %rcx, %r8; add %rdx, %r8
    bt $30, %ecx; jnc 2f
    rdrand %r9; adc %r9, %r8; rdrand %eax; adc %rax, %r8; rdrand %r10w; adc %r10, %r8
    xor %ecx, %ecx; xgetbv; add %rax, %r8
2:  dec %ebp; jnz 1b
"""
SAVES = """
    mov $50, %ebp
1:  lea buffer(%rip), %rdi; mov $-1, %rax; mov $64, %ecx; rep stosq
    cvtsi2sd %ebp, %xmm0; sqrtsd %xmm0, %xmm0
    fxsave buffer(%rip); lea buffer + 1024(%rip), %r9; fxsave64 (%r9)
    fxrstor buffer(%rip); mov $0xee, %eax; xor %edx, %edx; xsave 1024(%r9); xrstor 1024(%r9)
    movq $0, 1536(%r9)
    dec %ebp; jnz 1b
"""
# Each system call is followed by what cannot simply be overwritten.
CRAMPED = """
    mov $50, %ebp
1:  mov $39, %eax; test $1, %ebp; jz 2f; syscall
2:  add %rax, %r8
    mov $39, %eax; syscall; call 3f
    mov $39, %eax; syscall; add %rax, buffer(%rip)
    mov $39, %eax; stc; syscall; jc 4f; ud2
4:  mov $39, %eax; syscall; rdtsc; add %rax, %r8
    dec %ebp; jnz 1b; jmp 5f
3:  mov $39, %eax; syscall; ret
    .skip 40
5:
"""


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def trace_of(region):
    """Pairs of a kind (I, L, S or M) and an address, or the name of an operation of gem5's.

    Those are made to do nothing, so the checkpoint takes this for gem5. A `rep` instruction stands once.
    """
    data, names = bytearray(path_of(region).read_bytes()), {}
    for found in re.finditer(rb"\x0f\x04([\x01\x21\x23\x40\x41])\0", bytes(data[: 5 * 4096])):
        names[found.start() + RUNTIME.start - 2 * 4096] = GEM5_OPERATIONS[found[1][0]]
        data[found.start() : found.end()] = b"\x0f\x1f\x40\0"
    path_of(region).write_bytes(data)
    done = run("valgrind", "-q", "--tool=lackey", "--trace-mem=yes", "--vex-guest-chase=no", path_of(region))
    assert done.returncode == 0, done.stderr[-500:]
    trace, last = [], None
    for kind, text in re.findall(r"^ ?([ILSM]) +(\w+),", done.stderr, re.MULTILINE):
        if kind != "I" or text != last:
            trace.append((kind, names.get(int(text, 16), int(text, 16))))
        last = text if kind == "I" else last
    return trace


def as_in_gem5(region):
    return [address for kind, address in trace_of(region) if kind == "I"]


def test_gem5_is_told_the_region_that_the_listing_describes(tmp_path):
    recorded(assemble(tmp_path, x86_64=FILLS, arm64=ARM64))
    for region in checkpoints(start=380_000, length=40_000, warmup=10_000):
        steps = as_in_gem5(region)
        assert [each for each in steps if isinstance(each, str)] == [
            "sum",
            "reset",
            "dump",
            "reset",
            "exit",
            "quiesce",
        ]
        start, end = steps.index("reset"), steps.index("dump")
        inside = [each for each in steps[start + 1 : end] if each not in RUNTIME]
        assert abs(region.length - 40_000) < 400
        assert len(inside) - region.length == pytest.approx(region.added, rel=0.1)
        assert end - start - len(inside) < 100
        assert 0 < start - region.warmup < 1000
        first_own = next(i for i, each in enumerate(steps[1:], 1) if each != "sum" and each not in RUNTIME)
        assert 0 < first_own - region.replay < 1000
        assert abs(sum(each != "sum" and each >= PROGRAM for each in steps[:start]) - 10_000) < 700


def test_recent_lines_are_touched_oldest_first_and_dirty_ones_are_stored(tmp_path):
    program = assemble(tmp_path, x86_64=FILLS, arm64=ARM64)
    recorded(program)
    buffer = symbol_addresses(program)["buffer"]
    stored = [buffer + 64 * line for line in reversed(range(300))]
    loaded = [buffer + 0x100000 + 64 * line for line in range(300)]
    for cache_lines, kept in ((1000, 300), (300, 100)):
        for region in checkpoints(start=380_000, length=1000, warmup=1000, cache_bytes=64 * cache_lines):
            touches = [
                each for each in trace_of(region) if each[0] != "I" and each[1] - buffer in range(0x110000)
            ]
            touches = touches[next(i for i, (kind, _) in enumerate(touches) if kind == "L") :]
            dirtied = [address for kind, address in touches if kind == "S"]
            assert {address for kind, address in touches[-300:] if kind == "L"} >= set(loaded[5:])
            assert set(stored[-kept + 30 :]) <= set(dirtied) <= set(stored[-kept - 60 :])
            # The log's clock ticks every 2,048 accesses, so neighbours may change places.
            assert all(abs(stored.index(each) - 300 + len(dirtied) - i) < 4 for i, each in enumerate(dirtied))


@pytest.mark.parametrize("listing", [ANSWERS, SAVES, CRAMPED], ids=["answers", "saves", "cramped"])
def test_answers_are_replayed_wherever_they_are_asked(tmp_path, listing):
    recorded(assemble(tmp_path, x86_64=listing, arm64=ARM64))
    for region in checkpoints(start=0):
        assert_ends_as_recorded(region)
        assert region.added > 1000


@pytest.mark.parametrize(
    "body",
    [
        "add %rcx, %rbx; rol %rbx",
        "adc %rcx, %rbx; adc %rbx, %rdx",
        "test $2, %cl; jz 2f; add %rcx, buffer(%rip); 2:",
    ],
    ids=["plain", "live flags", "two ways"],
)
def test_a_tight_loop_is_not_counted_in_each_iteration(tmp_path, body):
    recorded(assemble(tmp_path, x86_64=f"mov $50000, %ecx; 1: {body}; dec %ecx; jnz 1b", arm64=ARM64))
    for region in checkpoints(start=50_000, length=50_000, warmup=1000):
        assert_ends_as_recorded(region)
        steps = as_in_gem5(region)
        inside = steps.index("dump") - steps.index("reset")
        assert abs(region.length - 50_000) < 100
        assert region.added < 0.125 * region.length
        assert inside - region.length == pytest.approx(region.added, abs=120)
        assert "Patches add" in Path("regions/regions.json").read_text()


def random_loops(rng):
    """Short instructions and branches, which carry flags from one to the next."""
    simple = [
        "push %rbx; pop %rdx",
        "adc %edx, %ebx",
        "rol %ebx",
        "cmc",
        "inc %edx",
        "xchg %eax, %ebx",
        "setc %al",
    ]
    simple += [
        "add %ebx, buffer(%rip)",
        "cmpl $9, buffer(%rip)",
        "imul $77, %ebx",
        "call 9b",
        "rdtsc",
        "bt %edx, %ebx; sbb %eax, %eax",
    ]
    lines = ["mov $12345, %ebx; jmp 1f; 9: lea 7(%rbx, %rdx), %ebx; ret; .skip 20; 1:"]
    for _ in range(12):
        body = [
            f"jc 2f; {each}; 2:" if rng.random() < 0.3 else each
            for each in rng.sample(simple, rng.randint(1, 4))
        ]
        inner = f"mov ${rng.choice([3, 40, 900])}, %ecx; 1: {'; '.join(body)}; dec %ecx; jnz 1b"
        lines.append(f"mov $4, %ebp; 3: {inner}; dec %ebp; jnz 3b; jmp 1f; .skip 12; 1:")
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(3))
def test_random_loops_can_be_cut_anywhere(tmp_path, seed):
    recorded(assemble(tmp_path, x86_64=random_loops(random.Random(seed)), arm64=ARM64), interval=2500)
    regions = checkpoints(warmup=500)
    assert len(regions) > 3 or not IS_X86
    for region in regions:
        assert_ends_as_recorded(region)

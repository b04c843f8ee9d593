"""Programs whose addresses are known in advance, against models written plainly in Python."""

import os
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import pytest
from recordings import all_rows, assert_flow_is_conserved, record, source_of, vector_of
from support import IS_X86, TESTS, assemble, build, symbol_addresses

from runshape.base.progress import no_progress
from runshape.complexity.recorded_series import merge_samples, recorded_series
from runshape.runs.recording.memory import EVENTS, StreamMemory

pytestmark = pytest.mark.usefixtures("engine")

ACCESSES = 20_000


def scattered(folder, mask):
    """A program that loads 8 bytes from pseudo-random places, aligned or not; and those addresses."""
    program = assemble(
        folder,
        x86_64=f"""lea buffer(%rip), %rsi; mov ${ACCESSES}, %ecx; mov $1, %ebx
            again: imul $1103515245, %ebx; add $1234, %ebx; mov %ebx, %edx; shr $8, %edx; and ${mask}, %edx
            add (%rsi,%rdx), %r8; dec %ecx; jnz again""",
        arm64=f"""adrp x3, buffer; mov x1, #{ACCESSES}; mov w2, #1; mov w4, #0x4e6d; movk w4, #0x41c6, lsl 16
            again: mul w2, w2, w4; add w2, w2, #1234; lsr w5, w2, #8; and w5, w5, #{mask}
            ldr x6, [x3, x5]; subs x1, x1, #1; b.ne again""",
    )
    buffer, state, addresses = symbol_addresses(program)["buffer"], 1, []
    for _ in range(ACCESSES):
        state = (state * 1103515245 + 1234) % 2**32
        addresses.append(buffer + (state >> 8 & mask))
    return program, addresses


def missing(addresses, size_kib, ways, line_bytes=64):
    """The addresses of the 8-byte accesses that miss in an LRU cache."""
    sets, count, missed = defaultdict(list), size_kib * 1024 // ways // line_bytes, []
    for address in addresses:
        is_miss = False
        for line in range(address // line_bytes, (address + 7) // line_bytes + 1):
            held = sets[line % count]
            is_miss |= line not in held
            held[:] = [line, *(other for other in held if other != line)][:ways]
        missed += [address] * is_miss
    return missed


def events(metrics):
    return {name: round(rates @ metrics.instructions) for name, rates in metrics.rates.items()}


@pytest.mark.parametrize("mask", [0xFFFF, 0x7FFFF])
def test_the_miss_curve_is_that_of_lru_caches(tmp_path, mask):
    program, addresses = scattered(tmp_path, mask)
    source = source_of(record(tmp_path, program, detail="memory", interval=30_000))
    found = events(source.miss_curve())
    for ways in (2, 4, 8, 16, 32):
        assert found[f"l1d_{4 * ways}k"] == len(missing(addresses, 4 * ways, ways))
        assert 1 <= found[f"l1i_{4 * ways}k"] <= 2
    fed = missing(addresses, 32, 8)
    for name, size_kib, ways in [("256k", 256, 4), ("512k", 512, 8), ("2m", 2048, 32), ("4m", 4096, 4)]:
        # The code's one or two lines pass through too.
        assert 1 <= found[f"ll_{name}"] - len(missing(fed, size_kib, ways)) <= 5
    assert vector_of(source, "reuse") == {name: found[name] for name in found if name != "mispredictions"}


@pytest.mark.parametrize(
    ("line_bytes", "l1d", "l2", "ll"),
    [(64, (48, 12), (96, 6), (240, 20)), (32, (1, 1), None, (64, 1)), (128, (2, 16), (32, 4), (128, 64))],
)
def test_a_machine_of_the_users(tmp_path, line_bytes, l1d, l2, ll):
    levels = {name: shape for name, shape in {"l1d": l1d, "l2": l2, "ll": ll}.items() if shape}
    tables = (
        f"[{name}]\nsize_kib = {size}\nways = {ways}\nmiss_cycles = 7\n"
        for name, (size, ways) in levels.items()
    )
    (tmp_path / "mine.toml").write_text(f"base_cpi = 1\nline_bytes = {line_bytes}\n{''.join(tables)}")
    program, addresses = scattered(tmp_path, 0x3FFFF)
    recording = record(tmp_path, program, detail="memory", machine=tmp_path / "mine.toml")
    found = events(source_of(recording).timing())
    for name, shape in levels.items():
        addresses = missing(addresses, *shape, line_bytes)
        assert found[f"{name}_misses"] == pytest.approx(len(addresses), abs=0 if name == "l1d" else 8)
    stalls = 7 * sum(found[f"{name}_misses"] for name in levels) + 10 * found["l1i_misses"]
    assert found["cpi"] == recording.info.instructions + stalls + 14 * found["mispredictions"]
    assert recording.info.machine.name == "mine"


def test_the_last_levels_misses_by_how_a_core_waits_for_them(tmp_path):
    program, addresses = scattered(tmp_path, 0x3FFF8)
    found = events(source_of(record(tmp_path, program, detail="memory", interval=30_000)).behaviour())
    # All of the buffer fits in the last level, so only the first touch of a line misses there.
    firsts = {address // 64: position for position, address in reversed(list(enumerate(addresses)))}
    leading, window_end, irregular, latest = 0, 0, 0, {}
    for line, position in sorted(firsts.items(), key=lambda pair: pair[1]):
        if position >= window_end:
            leading, window_end = leading + 1, position + 64
        irregular += abs(line - latest.get(line // 64, 0)) > 2
        latest[line // 64] = line
    kinds = ("load_misses", "leading_misses", "irregular_misses", "new_pages")
    assert [found[f"ll_{kind}"] for kind in kinds] == [len(firsts), leading, irregular, len(latest)]
    assert (found["accesses"], found["repeats"]) == (ACCESSES, 0)


def test_a_core_does_not_wait_for_stores(tmp_path):
    program = assemble(
        tmp_path,
        x86_64="lea buffer(%rip), %rdi; mov $8192, %ecx; rep stosq",
        arm64="adrp x3, buffer; mov x1, #8192; again: str x1, [x3], #8; subs x1, x1, #1; b.ne again",
    )
    found = events(source_of(record(tmp_path, program, detail="memory")).behaviour())
    assert (found["ll_load_misses"], found["ll_leading_misses"], found["ll_new_pages"]) == (0, 0, 16)
    assert found["repeats"] == (8192 if IS_X86 else 0)


def test_strides_and_the_working_set_of_scattered_accesses(tmp_path):
    program, addresses = scattered(tmp_path, 0xFFFFFF >> 7)
    source = source_of(record(tmp_path, program, detail="memory", interval=50_000))
    distances = (abs(after - before) for before, after in pairwise(addresses))
    expected = Counter(f"{d}" if d < 128 else f"{1 << d.bit_length() - 1}+" for d in distances)
    expected["16777216+"] += 1
    assert vector_of(source, "local-stride") == vector_of(source, "global-stride") == expected
    assert sorted(vector_of(source, "local-stride-pc").values()) == sorted(expected.values())
    by_first_touch = Counter(address >> 16 for address in addresses)
    assert vector_of(source, "working-set") == dict(enumerate(by_first_touch.values()))


def test_every_kind_of_access_counts_once(tmp_path):
    program = assemble(
        tmp_path,
        # 1,000,000 repeats overflow the log unless the block checks for room.
        x86_64="""lea buffer(%rip), %rdi; mov %rdi, %rsi; mov $1000000, %ecx; rep stosb
            addl $1, (%rsi); lock incl (%rsi); lock cmpxchg %ecx, (%rsi); xchg %ecx, (%rsi)
            vpcmpeqd %xmm0, %xmm0, %xmm0; vpsrldq $4, %xmm0, %xmm0
            vmaskmovps (%rsi), %xmm0, %xmm1; vmaskmovps %xmm1, %xmm0, (%rsi); fldt (%rsi)""",
        arm64="adrp x3, buffer; ldp x4, x5, [x3]; stp x4, x5, [x3]; ldxr x4, [x3]; clrex",
    )
    source = source_of(record(tmp_path, program, detail="memory"))
    # A masked access counts for each of its three lanes.
    assert source.totals["accesses"].sum() == (1_000_000 + 4 + 3 + 3 + 1 if IS_X86 else 5)


@pytest.mark.parametrize(("bit", "least", "most"), [(0, 0, 0.002), (30, 0.45, 0.55)])
def test_a_pattern_is_learnt_and_chance_is_not(tmp_path, bit, least, most):
    program = assemble(
        tmp_path,
        x86_64=f"""mov $50000, %ecx; mov $1, %ebx
            again: imul $1103515245, %ebx; add $1235, %ebx; test $1 << {bit}, %ebx; jz over; nop
            over: dec %ecx; jnz again""",
        arm64=f"""mov x1, #50000; mov w2, #1; mov w4, #0x4e6d; movk w4, #0x41c6, lsl 16
            again: mul w2, w2, w4; add w2, w2, #1235; tbz w2, #{bit}, over; nop
            over: subs x1, x1, #1; b.ne again""",
    )
    found = events(source_of(record(tmp_path, program, detail="memory")).timing())
    assert least < found["mispredictions"] / 50_000 < most


def test_an_indirect_jump_that_alternates_without_history_always_misses(tmp_path):
    (tmp_path / "m.toml").write_text("[branches]\nhistory_bits = 0")
    program = assemble(
        tmp_path,
        x86_64="""mov $5000, %ecx; lea one(%rip), %rax; lea two(%rip), %rbx; jmp again
            again: xchg %rax, %rbx; jmp *%rax
            one: nop
            two: dec %ecx; jnz again""",
        arm64="""mov x1, #5000; adr x2, one; adr x3, two; b again
            again: mov x4, x2; mov x2, x3; mov x3, x4; br x2
            one: nop
            two: subs x1, x1, #1; b.ne again""",
    )
    source = source_of(record(tmp_path, program, detail="memory", machine=tmp_path / "m.toml"))
    # The loop's branch misses twice as it warms up, and once at the end.
    assert events(source.timing())["mispredictions"] == 5000 + 3


@pytest.fixture(scope="module")
def busy_program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("busy"), TESTS / "programs/branches.c", "-O2", "-static")


def test_memory_detail_changes_no_count(tmp_path, busy_program):
    settings = {"interval": 5000, "env": {}}
    code = source_of(record(tmp_path, busy_program, name="a", **settings))
    memory = source_of(record(tmp_path, busy_program, name="b", detail="memory", **settings))
    assert np.array_equal(code.lengths, memory.lengths)
    assert vector_of(code, "opcodes") == vector_of(memory, "opcodes")


@pytest.mark.parametrize("factor", [1, 3, 300])
@pytest.mark.parametrize("region", [{}, {"skip": 12_345, "length": 400_500}])
def test_samples_and_vectors_add_up_to_their_intervals(tmp_path, busy_program, factor, region):
    recording = record(tmp_path, busy_program, detail="memory", interval=1000, **region)
    source = source_of(recording, interval=1000 * factor)
    for structure in ("local-stride", "global-stride-pc", "working-set"):
        assert np.array_equal(all_rows(source, structure).sum(axis=1), source.totals["accesses"])
    cpi = np.concatenate([batch["cpi"] for batch in recorded_series(source, ["cpi"])])
    assert cpi.shape == (len(source.lengths), 1024)
    # Samples differ in length by a block, so their plain mean is not quite the interval's.
    assert np.median(cpi.mean(axis=1) / source.timing().rates["cpi"]) == pytest.approx(1, abs=0.05)
    samples = StreamMemory(recording.stream(), no_progress).samples(1000, slice(None))
    sums = np.concatenate(list(merge_samples(samples, factor)), axis=1).sum(axis=2)
    assert np.array_equal(sums[2:], [source.totals[name] for name in EVENTS])


def test_a_sample_holds_what_happened_in_its_part_of_the_interval(tmp_path):
    program = assemble(
        tmp_path,
        x86_64="""mov $128000, %ecx
            calm: nop; nop; dec %ecx; jnz calm
            lea buffer(%rip), %rsi; mov $128000, %ecx
            stream: add (%rsi), %rax; add $64, %rsi; dec %ecx; jnz stream""",
        arm64="""mov x1, #64000; lsl x1, x1, #1
            calm: nop; nop; subs x1, x1, #1; b.ne calm
            adrp x3, buffer; mov x1, #64000; lsl x1, x1, #1
            stream: ldr x4, [x3]; add x3, x3, #64; subs x1, x1, #1; b.ne stream""",
    )
    source = source_of(record(tmp_path, program, detail="memory", interval=1_024_000))
    series = next(recorded_series(source, ["l1d_misses", "cpi", "code"]))
    assert not series["l1d_misses"][0, :512].any()
    assert np.all(series["l1d_misses"][0, 513:] == 0.25)
    assert series["cpi"][0, [300, 800]] == pytest.approx([0.4, 0.4 + 160 / 4])
    assert len({*series["code"][0, 1:511], *series["code"][0, 514:]}) == 2


THREADS = r"""
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
volatile char data[1 << 22];
void *walk(void *stride) {
    for (long i = 0; i < 400000; i++) data[i * (long)stride % sizeof data] = 1;
    return 0;
}
void on_signal(int number) { data[0] = number; }
int main(void) {
    pthread_t one, two;
    signal(SIGUSR1, on_signal);
    pthread_create(&one, 0, walk, (void *)3);
    pthread_create(&two, 0, walk, (void *)5);
    raise(SIGUSR1);
    pthread_join(one, 0), pthread_join(two, 0);
    if (fork()) return wait(0) < 0;
    walk((void *)7);
    execl("/", "/", (char *)0);
    walk((void *)7);
}
"""


def test_each_thread_and_process_has_its_own_counts(tmp_path):
    program = build(tmp_path, THREADS, "-pthread")
    recording = record(tmp_path, program, detail="memory", interval=300_000, env={"PATH": os.defpath})
    assert_flow_is_conserved(recording)
    commonest = []
    for stream in range(4):
        source = source_of(recording, stream=stream)
        assert np.array_equal(all_rows(source, "working-set").sum(axis=1), source.totals["accesses"])
        assert sum(len(batch["ipc"]) for batch in recorded_series(source, ["ipc"])) == len(source.lengths)
        commonest.append(Counter(vector_of(source, "global-stride")).most_common(1)[0])
    assert sorted(commonest[1:]) == [
        ("3", pytest.approx(400_000, abs=30)),
        ("5", pytest.approx(400_000, abs=30)),
        ("7", pytest.approx(800_000, abs=30)),
    ]


LONG = r"""
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
unsigned char data[1 << 22];
int main(void) {
    unsigned state = 1;
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 3000000; i++) {
            state = state * 1103515245 + 12345;
            if (state >> 31) ((volatile char *)data)[state >> 10] ^= i;
        }
        memset(data, round, sizeof data);
        if (!round && fork()) return wait(0) < 0;
    }
    return 0;
}
"""


def test_a_second_core_changes_no_count(tmp_path):
    program = build(tmp_path, LONG, "-static")
    two, one = (
        record(
            tmp_path,
            program,
            name=f"{one_core}",
            detail="memory",
            interval=3_000_000,
            env={},
            one_core=one_core,
        )
        for one_core in (False, True)
    )
    assert two.info.complete and two.info.exit_status == 0
    for stream in (0, 1):
        left, right = source_of(two, stream), source_of(one, stream)
        for structure in ("local-stride-pc", "global-stride-pc", "working-set", "reuse"):
            assert np.array_equal(all_rows(left, structure), all_rows(right, structure))
        left_cpi, right_cpi = (next(recorded_series(source, ["cpi"]))["cpi"] for source in (left, right))
        assert np.array_equal(left_cpi, right_cpi)

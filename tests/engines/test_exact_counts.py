"""Small assembly programs whose counts were worked out in advance."""

import pytest
from recordings import assert_flow_is_conserved, block_counts, record, totals
from support import IS_X86, assemble, symbol_addresses

pytestmark = pytest.mark.usefixtures("engine")

EXIT = 3

# Installs `handler` for a signal, with SA_SIGINFO and SA_RESTORER, in 6 instructions.
X86_CATCH = """
    mov $13, %eax; mov ${signal}, %edi; lea action(%rip), %rsi; xor %edx, %edx; mov $8, %r10d; syscall
    .data
action: .quad handler, 0x04000004, restorer, 0
    .text 1
handler: addq ${size}, 168(%rdx); ret
restorer: mov $15, %eax; syscall
    .text 0
"""
ARM_CATCH = """
    mov x8, #134; mov x0, #{signal}; adr x1, action; mov x2, #0; mov x3, #8; svc #0
    .data
action: .quad handler, 0x04000004, restorer, 0
    .text 1
handler: ldr x0, [x2, #440]; add x0, x0, #4; str x0, [x2, #440]; ret
restorer: mov x8, #139; svc #0
    .text 0
"""
HANDLER = 4 if IS_X86 else 6


def instructions(folder, *, interval=1000, status=0, **listings):
    recording = record(folder, assemble(folder, **listings), interval=interval)
    assert recording.info.exit_status == status
    assert recording.info.complete
    assert_flow_is_conserved(recording)
    return recording.info.instructions


LOOP = {
    "x86_64": "mov $50000, %ecx\nagain: nop; dec %ecx; jnz again",
    "arm64": "mov x1, #50000\nagain: nop; subs x1, x1, #1; b.ne again",
}


@pytest.mark.parametrize("interval", [7, 1000, 10**7])
def test_a_loop(tmp_path, interval):
    assert instructions(tmp_path, interval=interval, **LOOP) == 1 + 3 * 50_000 + EXIT


def test_the_excess_of_an_interval_carries_over(tmp_path):
    recording = record(tmp_path, assemble(tmp_path, **LOOP), interval=1001)
    start = 0
    for index, part in enumerate(recording.stream().thread.intervals):
        assert 0 <= start - index * 1001 < 3
        start += part.instructions


def test_two_branches_to_one_target(tmp_path):
    listings = {
        "x86_64": """mov $40000, %ecx
            first: test $1, %ecx; jz join
            second: test $2, %ecx; jz join
            both: nop
            join: dec %ecx; jnz first""",
        "arm64": """mov x1, #40000
            first: tst x1, #1; b.eq join
            second: tst x1, #2; b.eq join
            both: nop
            join: subs x1, x1, #1; b.ne first""",
    }
    program = assemble(tmp_path, **listings)
    recording = record(tmp_path, program)
    assert recording.info.instructions == 1 + 4 * 40_000 + 2 * 20_000 + 10_000 + EXIT
    counts, address = block_counts(totals(recording)), symbol_addresses(program)
    assert [counts[address[name]] for name in ("first", "second", "both", "join")] == [
        40000,
        20000,
        10000,
        40000,
    ]


def test_a_block_longer_than_vex_translates_at_once(tmp_path):
    listing = ".rept 500\nnop\n.endr"
    assert instructions(tmp_path, x86_64=listing, arm64=listing) == 500 + EXIT


def test_an_atomic_instruction_counts_once(tmp_path):
    count = instructions(
        tmp_path,
        x86_64="lea buffer(%rip), %rdi; mov $100, %ecx\n1: lock incl (%rdi); xchg %eax, (%rdi); nop; loop 1b",
        arm64="adr x0, buffer; mov x1, #100\n1: ldxr x2, [x0]; stxr w3, x2, [x0]; subs x1, x1, #1; b.ne 1b",
    )
    assert count == 2 + 4 * 100 + EXIT


def test_a_fatal_fault_in_mid_block(tmp_path):
    count = instructions(
        tmp_path,
        status=139,
        x86_64="xor %eax, %eax; nop; nop; mov %eax, (%rax); nop; nop",
        arm64="mov x0, #0; nop; nop; str x0, [x0]; nop; nop",
    )
    assert count == 3


def test_resuming_after_a_fault_in_mid_block(tmp_path):
    count = instructions(
        tmp_path,
        x86_64=X86_CATCH.format(signal=11, size=2)
        + "mov $500, %ebx\n1: xor %eax, %eax; dec %ebx; mov %eax, (%rax); nop; test %ebx, %ebx; jnz 1b",
        arm64=ARM_CATCH.format(signal=11)
        + "mov x9, #500\n1: mov x0, #0; sub x9, x9, #1; str x0, [x0]; nop; cmp x9, #0; b.ne 1b",
    )
    assert count == 6 + 1 + 500 * (5 + HANDLER) + EXIT


def test_a_deliberate_trap_is_the_programs_own_failure(tmp_path):
    assert instructions(tmp_path, status=132, x86_64="nop; nop; ud2", arm64="nop; nop; udf #0") == 2


if IS_X86:

    def test_rep_counts_once_and_its_repeats_are_kept(tmp_path):
        listing = """mov $30, %ebx
            1: lea buffer(%rip), %rdi; mov $1000, %ecx; rep stosb
            xor %ecx, %ecx; rep stosq
            lea buffer(%rip), %rsi; mov %rsi, %rdi; mov $10, %ecx; repe cmpsb
            dec %ebx; jnz 1b"""
        recording = record(tmp_path, assemble(tmp_path, x86_64=listing, arm64=""), interval=10)
        assert recording.info.instructions == 1 + 30 * 11 + EXIT
        assert sum(part.repeats for part in recording.stream().thread.intervals) == 30 * 1010
        assert_flow_is_conserved(recording)

    def test_rep_ret_is_no_string_instruction(tmp_path):
        assert instructions(tmp_path, x86_64="call 1f; jmp 2f\n1: rep ret\n2:", arm64="") == 3 + EXIT

    @pytest.mark.parametrize(
        ("listing", "status", "expected"),
        [
            ("mov (%rsp), %rcx; dec %rcx; nop; xor %edx, %edx; div %rcx; push %rax; push %rdx", 136, 4),
            ("lea buffer+1(%rip), %rdi; nop; nop; movaps %xmm0, (%rdi); nop", 139, 3),
            (
                "lea buffer(%rip), %rdi; mov $-1, %rcx; add $0xffff00, %rdi; std; xor %edi, %edi; rep stosb",
                139,
                5,
            ),
        ],
        ids=["divide by zero", "misaligned", "inside rep"],
    )
    def test_other_faults(tmp_path, listing, status, expected):
        assert instructions(tmp_path, status=status, x86_64=listing, arm64="") == expected

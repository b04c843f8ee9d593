import pytest
from recordings import block_counts, record, totals
from support import assemble, cli, refusal, symbol_addresses

import runshape

pytestmark = pytest.mark.usefixtures("engine")


@pytest.fixture
def program(tmp_path):
    """20,002 instructions, then `work`, which has 30,002."""
    return assemble(
        tmp_path,
        x86_64="""mov $10000, %ecx\n1: dec %ecx; jnz 1b; call work; jmp 3f
            .globl work\nwork: mov $10000, %ecx\nbody: nop; dec %ecx; jnz body; ret\n3:""",
        arm64="""mov x1, #10000\n1: subs x1, x1, #1; b.ne 1b; bl work; b 3f
            .globl work\nwork: mov x1, #10000\nbody: nop; subs x1, x1, #1; b.ne body; ret\n3:""",
    )


def test_skip_and_length(tmp_path, program):
    [stream] = record(tmp_path, program, interval=1000, skip=5001, length=2500).info.streams
    assert (stream.skipped_instructions, stream.instructions, stream.intervals) == (5001, 2500, 3)


def test_from_a_functions_first_call(tmp_path, program):
    recording = record(tmp_path, program, interval=1000, from_function="work")
    [stream] = recording.info.streams
    assert (stream.skipped_instructions, stream.instructions) == (20_002, 30_002 + 4)
    assert block_counts(totals(recording))[symbol_addresses(program)["body"]] == 10_000


def test_skip_counts_from_the_function(tmp_path, program):
    [stream] = record(tmp_path, program, from_function="work", skip=3001, length=600).info.streams
    assert (stream.skipped_instructions, stream.instructions) == (23_003, 600)


def test_starts_count_from_the_start_of_the_thread(tmp_path, program):
    recording = record(tmp_path, program, interval=1000, skip=5001, length=12_000)
    [point] = runshape.find_phases(recording.folder).points
    assert point.start == 5001 + 1000 * point.interval
    assert "skip 5,001" in cli("export", recording.folder, "--format=simpoint", "-o", tmp_path / "p").stderr


@pytest.mark.parametrize(("flag", "cause"), [("--from-function=wrok", "named wrok"), ("--skip=1M", "50,008")])
def test_a_region_that_never_begins_says_so(tmp_path, program, flag, cause):
    assert cause in refusal("run", "-o", tmp_path / "out", flag, "--", program, status=125)

"""Each structure on programs whose behaviour is known in advance, and the comparison of structures."""

import csv
from collections import Counter

import numpy as np
import pytest
from recordings import record, source_of, vector_of
from support import IS_X86, assemble, build, cli, cli_json, refusal, symbol_addresses

import runshape
from runshape.phases.structures.comparison import weighted_cov
from runshape.phases.structures.parts import STRUCTURES, Part

KNOWN = {
    "x86_64": """.type _start, @function
        lea buffer(%rip), %rsi; lea 0x800000(%rsi), %rsp; mov $1000, %ecx
        again: add (%rsi), %rbx; add $8, %rsi; call outer
        back: dec %ecx; branch: jnz again
        jmp done; .size _start, . - _start
        .type outer, @function; outer: jmp inner; .size outer, . - outer
        .type inner, @function; inner: ret; .size inner, . - inner
        done:""",
    "arm64": """.type _start, @function
        adrp x3, buffer; add x4, x3, #0x800000; mov x1, #1000
        again: ldr x5, [x3], #8; str x5, [x4]; bl outer
        back: subs x1, x1, #1; branch: b.ne again
        b done; .size _start, . - _start
        .type outer, @function; outer: b inner; .size outer, . - outer
        .type inner, @function; inner: ldr x6, [x4]; ret; .size inner, . - inner
        done:""",
}


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    folder = tmp_path_factory.mktemp("known")
    program = assemble(folder, **KNOWN)
    return source_of(record(folder, program, detail="memory")), symbol_addresses(program)


def test_blocks_loops_and_procedures(known):
    source, symbols = known
    inner = 1000 if IS_X86 else 2000
    assert vector_of(source, "blocks") == {
        "_start": 4 + 5 * 1000,
        "outer": 1000,
        "inner": inner,
        "[program]": 3,
    }
    loops = Part("loops").read(source)
    assert (loops.addresses, loops.names) == ([symbols["branch"]], ["_start"])
    assert vector_of(source, "loops") == {"_start": 999}
    assert vector_of(source, "procedures") == {"outer": 1000, "inner": 1000}


def test_opcodes_and_registers(known):
    source, _ = known
    if IS_X86:
        opcodes = {"lea": 2, "mov": 2, "add": 2000, "call": 1000, "dec": 1000, "jne": 1000, "jmp": 1001}
        opcodes |= {"ret": 1000, "xor": 1, "syscall": 1}
        uses = {"rsi": 2001, "rbx": 1000, "rsp": 2000, "rcx": 1000, "rflags": 1000, "rdi": 1, "rax": 1}
        definitions = {"rsi": 1001, "rsp": 2001, "rcx": 1002, "rbx": 1000, "rflags": 3001}
        definitions |= {"rax": 2, "rdi": 1, "r11": 1}
    else:
        opcodes = {"adrp": 1, "add": 1, "mov": 3, "ldr": 2000, "str": 1000, "bl": 1000, "subs": 1000}
        opcodes |= {"b.ne": 1000, "b": 1001, "ret": 1000, "svc": 1}
        uses = {"x3": 1001, "x4": 2000, "x5": 1000, "x1": 1000, "nzcv": 1000, "x30": 1000}
        definitions = {"x3": 1001, "x4": 1, "x1": 1001, "x5": 1000, "x30": 1000, "nzcv": 1000, "x6": 1000}
        definitions |= {"x8": 1, "x0": 1}
    assert vector_of(source, "opcodes") == opcodes
    assert vector_of(source, "register-uses") == uses
    assert vector_of(source, "register-defs") == definitions


def test_strides_and_the_working_set(known):
    source, symbols = known
    # Each round walks the buffer, stores just under 8 MiB further on, and loads that again.
    assert vector_of(source, "local-stride") == {"8": 999, "0": 1998, "16777216+": 3}
    far = {"4194304+": 1999} if IS_X86 else {"4194304+": 1998, "8388608+": 1}
    assert vector_of(source, "global-stride") == {"0": 1000, "16777216+": 1, **far}
    assert sorted(vector_of(source, "local-stride-pc").values()) == [1, 1, 1, 999, 999, 999]
    by_instruction = [1, 999, 1000, 1000] if IS_X86 else [1, 1, 999, 999, 1000]
    assert sorted(vector_of(source, "global-stride-pc").values()) == by_instruction
    walked = Counter((symbols["buffer"] + 8 * step) >> 16 for step in range(1000))
    assert sorted(vector_of(source, "working-set").values()) == [*sorted(walked.values()), 2000]


def rows_of(path):
    pairs = ([pair.split(":")[1:] for pair in line[1:].split()] for line in path.read_text().splitlines())
    return [{int(id_): int(count) for id_, count in row} for row in pairs]


def test_bit_vectors_and_joins_are_exported(known, tmp_path):
    source, _ = known
    cli("export", source.name, "--format=bbv", "--structure=procedures:bits", "-o", tmp_path / "v.bb")
    assert rows_of(tmp_path / "v.bb") == [{1: 1, 2: 1}]
    assert [line.split(":")[3] for line in (tmp_path / "v.pc").read_text().split()] == ["outer", "inner"]
    runshape.export(source.name, tmp_path / "v.bb", format="bbv", structure="loops+procedures")
    half = source.lengths[0] / 2
    assert rows_of(tmp_path / "v.bb") == [pytest.approx({1: half, 2: half / 2, 4: half / 2}, abs=0.5)]
    assert (tmp_path / "v.pc").read_text() == ""


NEAR_THEN_FAR = """
char data[1 << 25];
__attribute__((noinline)) long walk(long stride) {
    long sum = 0;
    for (long i = 0, at = 0; i < 2000000; i++, at = (at + stride) % sizeof data)
        sum += ((volatile char *)data)[at];
    return sum;
}
int main(void) { return walk(8) + walk(4160); }
"""


@pytest.fixture(scope="module")
def near_then_far(tmp_path_factory):
    folder = tmp_path_factory.mktemp("strides")
    program = build(folder, NEAR_THEN_FAR, "-static")
    record(folder, program, name="code", interval=500_000, from_function="walk")
    return record(folder, program, detail="memory", interval=500_000, from_function="walk").folder


def test_one_loop_is_one_phase_by_blocks_and_two_by_strides(near_then_far):
    assert set(cli_json("phases", near_then_far, "--structure", "blocks")["labels"]) == {0}
    for structure in ("local-stride", "global-stride-pc", "blocks+local-stride"):
        phases = runshape.find_phases(near_then_far, structure=structure)
        half = phases.intervals // 2
        assert phases.structure == structure
        assert len(phases.phases) == 2
        # The last interval holds little but the exit.
        assert (set(phases.labels[: half - 1]), set(phases.labels[half + 1 : -1])) == ({0}, {1})


def test_the_comparison_sees_what_code_cannot(near_then_far):
    compared = cli_json("structures", near_then_far, "--points", 3)
    scores = {each["name"]: each for each in compared["structures"]}
    assert (tuple(scores), compared["cpi_origin"]) == (tuple(STRUCTURES), "modelled")
    assert (
        scores["local-stride"]["cov"] < 0.02 < 0.4 < min(scores["blocks"]["cov"], compared["random"]["cov"])
    )
    assert scores["local-stride"]["error"] < 0.02 < compared["random"]["error"]
    assert scores["reuse"]["dimensions"] == 18
    assert "modelled CPI" in cli("structures", near_then_far, "--structure", "loops:bits+reuse").stdout


def test_a_code_recording_is_scored_by_the_users_figures(near_then_far, tmp_path):
    code = near_then_far.parent / "code"
    assert "--metrics" in refusal("structures", code)
    for arguments in (["phases"], ["export", "--format=bbv", "-o", tmp_path / "v"], ["structures"]):
        assert "--detail memory" in refusal(*arguments, code, "--structure", "blocks+working-set")
    assert "--detail memory" in refusal("complexity", code)
    assert "Did you mean local-stride?" in refusal("phases", code, "--structure", "local-strides")

    intervals = runshape.info(code).intervals
    (tmp_path / "own.csv").write_text("interval,ipc\n" + "".join(f"{row},2.5\n" for row in range(intervals)))
    compared = runshape.compare_structures(code, metrics=tmp_path / "own.csv")
    assert (compared.cpi, compared.cpi_origin) == (pytest.approx(0.4), "given")
    assert tuple(each.name for each in compared.structures) == (
        "blocks",
        "loops",
        "procedures",
        "opcodes",
        "register-uses",
        "register-defs",
    )
    assert max(each.cov + each.error for each in compared.structures) < 1e-9


def test_the_table_of_intervals(near_then_far, tmp_path):
    cli("export", near_then_far, "--format=csv", "--structure=local-stride", "-o", tmp_path / "all.csv")
    with (tmp_path / "all.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert sum(int(row["instructions"]) for row in rows) == runshape.info(near_then_far).instructions
    assert sum(float(row["weight"]) for row in rows) == pytest.approx(1)
    near, far = rows[5], rows[-5]
    assert near["local-stride:8"] == near["accesses"]
    assert int(near["modelled_l1d_misses"]) == pytest.approx(int(near["accesses"]) / 8, abs=1)
    assert far["modelled_l1d_misses"] == far["modelled_l1d_128k_misses"] == far["accesses"]
    assert float(far["modelled_cpi"]) > 5 * float(near["modelled_cpi"])
    assert float(near["modelled_ipc_xcor_1024"]) == 1


def test_cov_weights_each_phase_and_each_interval():
    values, labels = np.array([1.0, 3, 5, 5]), np.array([0, 0, 2, 2])
    assert weighted_cov(values, labels, np.array([1, 1, 1, 1])) == pytest.approx(0.5 * 1 / 2)
    assert weighted_cov(values, labels, np.array([3, 1, 2, 2])) == pytest.approx(0.5 * 0.75**0.5 / 1.5)

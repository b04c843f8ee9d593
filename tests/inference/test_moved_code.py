"""Code that is not where its file was mapped, and the cause that is named when no samples can be placed."""

import os
import subprocess
import sys

import pytest
from pgo_support import all_code, compiled, run
from support import TESTS, refusal

import runshape
from runshape.inputs import Input

SOURCE, ROUNDS = TESTS / "programs/moved_code.c", 40_000_000
PERF = ("perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-F", "10000")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("moved") / "server", "gcc", "-O2", "-pie", "-fPIE", SOURCE)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_is_of_work(path, **settings):
    profile = runshape.infer(path, method="raw", **settings)
    assert profile.functions[0].name == "work"
    assert sum(block.samples for block in profile.functions[0].blocks) > 0.8 * profile.samples
    return profile


@pytest.mark.parametrize("how", ["anonymous", "mremap", "memfd", "unlinked"])
def test_moved_code_is_profiled(program, tmp_path, how):
    runshape.sample([str(program), how, str(ROUNDS)], "samples", frequency=10_000)
    run(*PERF, "-g", "-o", "perf.data", program, how, ROUNDS)
    (tmp_path / "text").write_text(run("perf", "script", "--show-mmap-events", "-i", "perf.data").stdout)
    for path in ("samples", "perf.data", "text"):
        assert any("assumed" in each for each in assert_is_of_work(path).warnings) == (how != "mremap")


def test_text_without_mappings_cannot_tell_moved_code(program, tmp_path):
    (tmp_path / "text").write_text("p 7 2.0: 1 cycles: 55d000001000 [unknown] (/tmp/perf-7.map)\n" * 200)
    assert "--show-mmap-events" in refusal("infer", "text", "--binary", program, "--json")


def test_code_that_was_moved_before_sampling_began(program):
    """perf's workload is the gate that lets the server go on, and ends when the server does."""
    command = [program, "anonymous", str(ROUNDS), "wait"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        gate = [*PERF, "-o", "perf.data", "-p", str(server.pid), "--", "sh", "-c", "echo; cat"]
        subprocess.run(gate, stdin=server.stdout, stdout=server.stdin, check=False)
    assert_is_of_work("perf.data", binary=program)


def test_a_program_that_is_run_from_a_memfd(program):
    start = "import os, sys; os.write(file := os.memfd_create('x'), open(sys.argv[1], 'rb').read())"
    command = [sys.executable, "-IS", "-c", f"{start}; os.execve(file, sys.argv[1:], {{}})"]
    run(*PERF, "-o", "perf.data", *command, program, "stay", ROUNDS)
    profile = runshape.infer("perf.data", binary=program, method="raw")
    assert profile.functions[0].name == "work"


def test_generated_code_is_named_as_the_cause(program):
    runshape.sample([str(program), "generated", str(ROUNDS)], "samples", frequency=10_000)
    for flags in ((), ("--binary", program)):
        message = refusal("infer", "samples", "--json", *flags)
        assert "are in generated code" in message and "for longer" not in message


def text_of(tmp_path, mappings, addresses):
    lines = [
        f"p 7 1.0: PERF_RECORD_MMAP2 7/7: [{start:#x}({size:#x}) @ 0 00:00 1 0]: r-xp {path}"
        for start, size, path in mappings
    ]
    lines += (f"p 7 2.0: 1 cycles: {address:x}" for address in addresses)
    (tmp_path / "text").write_text("\n".join(lines))
    return tmp_path / "text"


BASE, HUGE = 0x5500_0010_0000, 1 << 21


@pytest.mark.parametrize(
    ("file", "start", "size", "later", "is_copy"),
    [
        ("/srv/app", BASE + HUGE // 2, HUGE, "/anon_hugepage (deleted)", True),
        ("/srv/app", BASE - HUGE // 2, 3 * HUGE, "/dev/hugepages/libhugetlbfs.tmp.a1 (deleted)", True),
        ("/srv/app", BASE + HUGE // 2, HUGE, "/mnt/huge2m/text", True),
        ("/srv/app", BASE + HUGE // 2, 8192, "[anon:text]", True),
        ("/srv/libx.so.1", BASE + HUGE // 2, HUGE, "//anon", True),
        ("/srv/libx.so.1", BASE, 2 * HUGE, "//anon", True),
        ("/srv/libx.so.1", BASE + HUGE // 2, 8192, "//anon", False),
        ("/srv/app", BASE, 2 * HUGE, "/srv/other", False),
    ],
)
def test_what_takes_the_place_of_a_file(tmp_path, file, start, size, later, is_copy):
    address = BASE + HUGE // 2 + 16
    samples = Input(text_of(tmp_path, [(BASE, 2 * HUGE, file), (start, size, later)], [address])).samples()
    assert (samples.modules[samples.module[0]].path == file) == is_copy == samples.is_moved[0]
    assert not is_copy or samples.offset[0] == address - BASE


def test_the_rest_of_a_program_that_was_moved_in_part_before_sampling(tmp_path):
    mappings = [(BASE, HUGE // 2, "/srv/app"), (BASE + HUGE // 2, HUGE, "//anon")]
    samples = Input(text_of(tmp_path, mappings, [BASE + HUGE])).samples()
    assert (samples.modules[samples.module[0]].path, samples.offset[0]) == ("/srv/app", HUGE)


def test_an_exec_leaves_nothing_to_take_the_place_of(tmp_path):
    path = text_of(tmp_path, [(BASE, HUGE, "/srv/app"), (BASE, HUGE, "//anon")], [BASE])
    first, rest = path.read_text().split("\n", 1)
    path.write_text(f"{first}\np 7 1.0: PERF_RECORD_COMM exec: java:7/7\n{rest}")
    assert Input(path).samples().module.tolist() == [0]


def test_other_instructions_in_a_programs_place_are_left_out(program, tmp_path):
    found, code = all_code(program)
    offsets = found.elf.code_offsets(code.instructions.address[code.instructions.size_bytes > 1]) + BASE
    path = text_of(tmp_path, [(BASE, HUGE, program), (BASE, HUGE, "//anon")], [*offsets + 1] * 5)
    assert "holds other instructions" in refusal("infer", path, "--json")


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        (0xFFFF_FFFF_8100_0000, "are in the kernel."),
        (BASE + HUGE, "are in /usr/lib/libm.so.6. Name that file with --binary"),
        (BASE + 2 * HUGE, "vDSO"),
        (BASE + 9 * HUGE, "no known mapping"),
    ],
)
def test_the_place_of_most_samples_is_named(program, tmp_path, address, cause):
    names = (os.fspath(program), "/usr/lib/libm.so.6", "[vdso]")
    path = text_of(tmp_path, [(BASE + n * HUGE, HUGE, name) for n, name in enumerate(names)], [address] * 500)
    message = refusal("infer", path, "--binary", program, "--json")
    assert "0 of 500" in message and cause in message and "for longer" not in message

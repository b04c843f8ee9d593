"""perf.data and `perf script` text from the real perf. Branch stacks need hardware, and are made up.

perf samples live here, but two readings of one file are compared, so where the samples fell does not matter.
"""

import gzip
import random
from collections import Counter

import numpy as np
import pytest
from pgo_support import INTERPRETER, ROUNDS, all_code, calls_of, compiled, run
from support import cli_json, refusal

import runshape
from runshape.binary.machine_code import Kind
from runshape.inputs import Input
from runshape.runs.samples.perf_data import read_through_perf


def perf_record(path, program, *flags):
    """Of two processes, which load the PIE at different bases."""
    twice = f"'{program}' {ROUNDS // 4}; '{program}' {ROUNDS // 4}"
    run(
        "perf",
        "record",
        "-N",
        "--no-bpf-event",
        "-e",
        "cpu-clock:u",
        "-F",
        8000,
        *flags,
        "-o",
        path,
        "--",
        "sh",
        "-c",
        twice,
    )
    return path


def block_samples(path, **settings):
    profile = runshape.infer(path, method="raw", **settings)
    return +Counter({block.address: block.samples for f in profile.functions for block in f.blocks})


@pytest.fixture(scope="module", params=[[], ["-g"]], ids=["flat", "call graphs"])
def perf_data(request, interpreter, tmp_path_factory):
    return perf_record(tmp_path_factory.mktemp("perf") / "perf.data", interpreter, *request.param)


def test_samples_by_function_are_those_of_perf_report(perf_data, interpreter):
    report = run(
        "perf", "report", "-i", perf_data, "--stdio", "-n", "-g", "none", "--no-children", "--sort=dso,sym"
    )
    rows = (line.split() for line in report.stdout.splitlines() if " program " in line and line[0] != "#")
    theirs = {row[4]: int(row[1]) for row in rows if row[4] in ("work", "by_switch", "by_goto", "checked")}
    ours = {
        f["name"]: sum(b["samples"] for b in f["blocks"]) for f in cli_json("infer", perf_data)["functions"]
    }
    assert theirs.keys() == {"work", "by_switch", "by_goto", "checked"} & (+Counter(ours)).keys() != set()
    assert theirs.items() <= ours.items()


def test_reading_directly_gives_what_perf_prints(perf_data):
    def rows(samples):
        modules = [samples.modules[each] for each in samples.module]
        return sorted(
            zip(samples.time_ns, samples.pid, samples.thread, samples.offset, map(str, modules), strict=True)
        )

    direct = Input(perf_data).samples()
    assert direct.info.frequency_hz == 8000
    assert rows(direct) == rows(read_through_perf(perf_data, "perf.data"))


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--header --show-mmap-events --show-task-events",
        "--show-mmap-events -G -F pid,ip",
        "--show-mmap-events -F comm,pid,tid,time,ip,sym,dso",
        "--show-mmap-events -G -F ip",
    ],
)
def test_text_with_any_fields_gives_the_same(perf_data, tmp_path, flags):
    (tmp_path / "text").write_text(run("perf", "script", "-i", perf_data, *flags.split()).stdout)
    assert block_samples(tmp_path / "text") == block_samples(perf_data)


def test_text_however_it_was_saved(perf_data, tmp_path):
    text = run("perf", "script", "-i", perf_data, "--show-mmap-events").stdout
    forms = (
        text.replace("\n", "\r\n").encode("utf-16"),
        gzip.compress(text.encode("utf-8-sig")),
        gzip.compress(perf_data.read_bytes()),
    )
    for data in forms:
        (tmp_path / "text").write_bytes(data)
        assert block_samples(tmp_path / "text") == block_samples(perf_data)
    (tmp_path / "text").write_text(text + "Warning: something odd\n" * 50)
    assert [each for each in runshape.infer(tmp_path / "text").warnings if "skipped" in each] != []


def test_several_events_go_through_perf(interpreter, tmp_path):
    profile = runshape.infer(
        perf_record(tmp_path / "perf.data", interpreter, "-e", "page-faults/period=20/u")
    )
    assert "Only cpu-clock" in profile.warnings[0]
    assert profile.placed_samples > 0.8 * profile.samples


def test_text_about_another_build_is_told_by_its_addresses(tmp_path):
    program = compiled(tmp_path / "program", "gcc", "-O2", INTERPRETER)
    text = run(
        "perf", "script", "--show-mmap-events", "-i", perf_record(tmp_path / "perf.data", program)
    ).stdout
    (tmp_path / "text").write_text(text)
    assert "by_goto" in calls_of(runshape.infer(tmp_path / "text"))
    compiled(program, "gcc", "-O0", INTERPRETER)
    assert "has changed since it ran" in refusal("infer", tmp_path / "perf.data", "--json")
    if all_code(program)[0].elf.architecture == "x86_64":  # On arm64 any address is an instruction's.
        assert "has changed since it ran" in refusal("infer", tmp_path / "text", "--json")


def branch_stacks(program, stacks):
    """A random walk through `by_switch`, as perf would print it, and how often it passed each block."""
    elf, code = (found := all_code(program))[0].elf, found[1]
    graphs, base, rng = code.graphs, 0x55D0_0000_0000, random.Random(3)
    segment, entry = elf.code_segments[0], graphs.entries[code.names.index("by_switch")]
    start = base + segment.address - segment.offset
    lines = [f"program 7 1.0: PERF_RECORD_MMAP2 7/7: [{start:#x}(0x100000) @ 0 00:00 1 0]: r-xp {program}"]
    address, passed = code.instructions.address + base, Counter()
    for _ in range(stacks):
        block, branches = entry, [(base, address[code.instruction_offsets[entry]])]
        while True:
            passed[int(code.block_address[block])] += 1
            last = code.last_instruction[block]
            options = graphs.target[(graphs.source == block) & ~graphs.is_unlikely]
            if not len(options):
                break
            following = options[min(rng.randrange(len(options)), rng.randrange(len(options)))]
            if following != block + 1 or code.instructions.kind[last] > Kind.BRANCH:
                branches.append((address[last], address[code.instruction_offsets[following]]))
            block = following
        branches.append((address[last], base))
        stack = " ".join(f"{source:#x}/{target:#x}/P/-/-/3/COND/-" for source, target in reversed(branches))
        lines.append(f"program 7 2.0: 1 cycles:u: {address[last]:x} by_switch+0x1 ({program}) {stack}")
    return lines, passed, address[code.block == entry]


def test_branch_stacks_give_counts_and_impossible_ranges_are_left_out(interpreter, tmp_path):
    lines, passed, entry = branch_stacks(interpreter, 400)
    for start, end in [
        (entry[1], entry[0]),
        (entry[0], entry[0] + (1 << 40)),
        (entry[0], entry[0] + 300),
    ] * 20:
        lines.append(f"program 7 3.0: 1 cycles:u: {entry[0]:x} {end:#x}/0x1/P/-/-/0 0x1/{start:#x}/M/-/-/0")
    (tmp_path / "text").write_text("\n".join(lines))
    profile = runshape.infer(tmp_path / "text")
    assert (profile.evidence, profile.method, len(profile.warnings)) == ("branch stacks", "profi", 1)
    assert "60 ranges" in profile.warnings[0]
    (function,) = profile.functions
    assert +Counter({block.address: block.count for block in function.blocks}) == passed
    assert all(edge.count == edge.weight for edge in function.edges)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"name,count\nfoo,3\n", "line 1"),
        (b"PERFILE2" + bytes(50), "perf cannot read"),
        (gzip.compress(bytes(1 << 26), 1), "data of an unknown kind"),
        (b"a 1 1.0: 1 cycles: 55d000001000\n" * 200, "--show-mmap-events"),
    ],
    ids=["empty", "table", "cut", "bomb", "no mappings"],
)
def test_other_files_get_their_cause(tmp_path, data, cause):
    (tmp_path / "input").write_bytes(data)
    assert cause in refusal("infer", tmp_path / "input", "--json")


def test_mangled_input_never_crashes(perf_data, tmp_path):
    text = run("perf", "script", "-i", perf_data, "--show-mmap-events", "--show-task-events").stdout.encode()
    rng, read = np.random.default_rng(2), 0
    for original, alphabet, attempts in (
        (text[:6000], b"0f9 x/:()[]\n\t-", 60),
        (perf_data.read_bytes(), b"\0\1\xff", 6),
    ):
        for _ in range(attempts):
            data = np.frombuffer(original, np.uint8).copy()
            data[rng.integers(8, 6000, 12)] = rng.choice(list(alphabet), 12)
            (tmp_path / "input").write_bytes(data.tobytes())
            try:
                read += len(Input(tmp_path / "input").samples()) > 0
            except runshape.RunshapeError as error:
                assert "input" in str(error)
    assert read > 30

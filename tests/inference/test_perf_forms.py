"""The ways in which perf records and prints. What needs hardware is made from a real file, or made up."""

import re
import struct
from collections import Counter

import numpy as np
import pytest
from pgo_support import INTERPRETER, ROUNDS, all_code, compiled, run
from support import cli_json, refusal

import runshape
from runshape.binary.machine_code import Kind
from runshape.engines.perf.events import hybrid_pmus
from runshape.inputs import Input
from runshape.runs.samples.perf_data import read_through_perf
from runshape.runs.samples.perf_events import chosen_events, suits_profiles

RECORD = ("perf", "record", "-N", "--no-bpf-event", "-F", "8000")
CLOCK = ("-e", "cpu-clock:u")


def places(path, program, binary=None):
    """The samples at each offset in the program."""
    samples = Input(path).samples(binary)
    ours = [number for number, each in enumerate(samples.modules) if each.path == str(program)]
    return Counter(samples.offset[np.isin(samples.module, ours)].tolist())


def printed(data, path, *flags):
    path.write_text(run("perf", "script", "-i", data, *flags).stdout)
    return path


@pytest.mark.parametrize(
    "flags",
    [
        "-e cpu-clock:u --threads",
        "-e cpu-clock:u --no-timestamp --per-thread",
        "-e cpu-clock:u --no-timestamp",
        "-e cpu-clock:u -z",
        "-e cpu-clock:u --call-graph dwarf,512 --buildid-mmap",
        "-e {cpu-clock:u,task-clock:u}:S",
        "-e cpu-clock:u -o -",
    ],
)
def test_each_way_to_record(interpreter, tmp_path, flags):
    data = tmp_path / "perf.data"
    output = "2>/dev/null >" if "-o -" in flags else "-o"
    quoted = " ".join(f"'{each}'" for each in (*RECORD, *flags.split()))
    run("sh", "-c", f"{quoted} {output} '{data}' -- '{interpreter}' {ROUNDS // 2}")
    lines = run("perf", "script", "-i", data, "-G", "-F", "event,ip,dso").stdout.splitlines()
    profile = cli_json("infer", data, "--method", "raw")
    event = Input(data).samples().info.event.partition(":")[0]
    assert profile["samples"] == sum(event in line for line in lines)
    assert profile["placed_samples"] > 0.8 * profile["samples"]


@pytest.fixture(scope="module")
def three_processes(interpreter, tmp_path_factory):
    """Each loads the PIE at another base."""
    data = tmp_path_factory.mktemp("perf") / "perf.data"
    command = f"'{interpreter}' {ROUNDS // 6}"
    extras = ("-d", "--sample-cpu", "-k", "mono", "-g")
    run(*RECORD, *CLOCK, *extras, "-o", data, "--", "sh", "-c", f"{command} & {command} & {command}; wait")
    return data


@pytest.mark.parametrize(
    "flags",
    [
        "-G -F ip,sym,symoff,dso",
        "-G -F comm,ip,sym,symoff,dso",
        "-G -F period,ip,sym,symoff,dso",
        "-G -F event,ip,sym,symoff,dso",
        "-G -F time,ip,sym,symoff,dso",
        "-G -F +misc,+tod,+addr,+insn,+srcline",
        "-G --show-mmap-events -F comm,time,ip",
        "-G --show-mmap-events -F pid,cpu,addr,ip",
        "-G --show-mmap-events -F comm,tid,period,ip,sym",
        "-F ip,sym,dso",
        "-F comm,ip,sym,symoff,dso",
        "-F +addr,+srcline",
    ],
)
def test_each_set_of_fields(three_processes, interpreter, tmp_path, flags):
    text = printed(three_processes, tmp_path / "text", *flags.split())
    direct, info = places(three_processes, interpreter), Input(text).samples().info
    found = places(text, interpreter)
    # Without mappings, a process whose only samples are in stubs cannot be placed.
    assert found <= direct and found.total() > 0.98 * direct.total()
    assert (info.samples, info.warnings) == (len(Input(three_processes).samples()), ())
    assert len(info.streams) <= 4


def test_symbols_alone_place_the_binary_that_is_given(three_processes, interpreter, tmp_path):
    text = printed(three_processes, tmp_path / "text", "-G", "-F", "ip,sym,symoff")
    found, direct = places(text, interpreter, interpreter), places(three_processes, interpreter)
    assert found <= direct and found.total() > 0.9 * direct.total()
    assert "--binary" in refusal("infer", text, "--json")
    assert "-F +ip" in refusal("infer", printed(three_processes, text, "-F", "comm,pid,time"), "--json")


@pytest.mark.parametrize("fields", ["+pid", "ip,sym,symoff,dso"])
def test_text_that_an_editor_or_a_transfer_changed(three_processes, interpreter, tmp_path, fields):
    text = printed(three_processes, tmp_path / "text", "-F", fields).read_text()
    wanted = places(tmp_path / "text", interpreter)
    changed = [text.expandtabs(8), text.expandtabs(2), re.sub(r"(\d)\.(\d{6}:)", r"\1,\2", text)]
    if fields == "+pid":
        changed += [text.replace("\n", "\r\r\n"), re.sub(" +", " ", text)]
    for each in changed:
        (tmp_path / "text").write_bytes(each.encode())
        assert places(tmp_path / "text", interpreter) == wanted


def test_cpp_clones_and_inlined_frames_without_mappings(tmp_path):
    source = tmp_path / "a.cpp"
    source.write_text(
        "namespace n { volatile unsigned sink; static inline void step(unsigned x) { sink += x * sink; }\n"
        "template <class T> __attribute__((noinline)) static void spin(T n, int unused) {\n"
        "  for (T i = 0; i < n; i++) step(i); } }\n"
        "int main() { n::spin(40000000L, 1); }"
    )
    program, data = compiled(tmp_path / "a", "g++", "-O2", "-g", source), tmp_path / "perf.data"
    run(*RECORD, *CLOCK, "--call-graph", "dwarf,512", "-o", data, program)
    direct = places(data, program)
    for flags in (["-G"], [], ["--show-mmap-events"]):
        found = places(printed(data, tmp_path / "text", *flags), program, program)
        assert found <= direct and found.total() > 0.9 * direct.total()


def test_programs_at_one_address_are_not_confused(tmp_path):
    mapping = "PERF_RECORD_MMAP2 {0}/{0}: [0x400000(0x9000) @ 0 00:00 1 0]: r-xp /bin/p{0}\n"
    (tmp_path / "text").write_text(mapping.format(1) + mapping.format(2) + f"{0x401000:17x}\n" * 200)
    assert "several processes" in refusal("infer", tmp_path / "text", "--json")


def test_a_binary_that_was_replaced_while_perf_ran(tmp_path):
    program, data = compiled(tmp_path / "program", "gcc", "-O2", INTERPRETER), tmp_path / "perf.data"
    other = compiled(tmp_path / "other", "gcc", "-O0", INTERPRETER)
    run(*RECORD, *CLOCK, "-o", data, "--", "sh", "-c", f"'{program}' {ROUNDS}; mv '{other}' '{program}'")
    if all_code(program)[0].elf.architecture == "x86_64":  # On arm64 any address is an instruction's.
        assert "has changed since it ran" in refusal("infer", data, "--json")


@pytest.fixture(scope="module")
def plain(interpreter, tmp_path_factory):
    data = tmp_path_factory.mktemp("perf") / "perf.data"
    run(*RECORD, *CLOCK, "-B", "-o", data, interpreter, ROUNDS // 2)
    return data


def with_branch_stacks(data, branch_kinds, stack):
    """As if recorded with this branch_sample_type. It loses the tables that follow its records."""
    data = bytearray(data)
    item_bytes, items_at, items_bytes, at, length = struct.unpack_from("<5Q", data, 16)
    for item in range(items_at, items_at + items_bytes, item_bytes):
        data[item + 25] |= 8
        struct.pack_into("<Q", data, item + 72, branch_kinds)
    start, records = at, []
    while at < start + length:
        kind, flags, size = struct.unpack_from("<IHH", data, at)
        body = data[at + 8 : at + size]
        if kind == 9:
            address = int.from_bytes(body[:8], "little")
            body += struct.pack("<Q", stack) + struct.pack("<3Q", address, address, 0) * stack
        records.append(struct.pack("<IHH", kind, flags, 8 + len(body)) + body)
        at += size
    struct.pack_into("<Q", data, 48, sum(map(len, records)))
    data[72:104] = bytes(32)
    return data[:start] + b"".join(records)


@pytest.mark.parametrize("branch_kinds", [1 << 11, 1 << 4, 1 << 10], ids=["lbr", "any_call", "cond"])
def test_stacks_that_are_no_history_are_passed_over(plain, interpreter, tmp_path, branch_kinds):
    (data := tmp_path / "perf.data").write_bytes(with_branch_stacks(plain.read_bytes(), 1 | branch_kinds, 3))
    assert places(data, interpreter) == places(plain, interpreter)
    assert runshape.infer(data, method="raw").evidence == "timer samples"
    assert read_through_perf(data, "perf.data").branches is None


def test_a_history_is_still_read(plain, tmp_path):
    (tmp_path / "perf.data").write_bytes(with_branch_stacks(plain.read_bytes(), 1 | 1 << 3, 3))
    assert Input(tmp_path / "perf.data").samples().branches is not None


def test_text_with_stacks_of_calls(interpreter, tmp_path):
    (program, code), base = all_code(interpreter), 0x5500_0000_0000
    calls = code.instructions[code.instructions.kind == Kind.CALL]
    calls = calls[code.instructions.index.find(calls.target) >= 0]
    source, target = (program.elf.code_offsets(each) + base for each in (calls.address, calls.target))
    stack = " ".join(f"{a:#x}/{b:#x}/-/-/-/0" for a, b in zip(source[:8], target[:8], strict=True))
    mapping = f"p 7 1.0: PERF_RECORD_MMAP2 7/7: [{base:#x}(0x100000) @ 0 00:00 1 0]: r-xp {interpreter}\n"
    (tmp_path / "text").write_text(mapping + f"p 7 2.0: 1 cycles:u: {target[0]:x} {stack}\n" * 200)
    profile = runshape.infer(tmp_path / "text")
    assert (profile.evidence, profile.placed_samples) == ("timer samples", 200)
    assert "stacks of calls" in profile.warnings[0]
    (tmp_path / "text").write_text(mapping + f"p 7 2.0: {stack}\n" * 200)
    assert "-F +ip" in refusal("infer", tmp_path / "text", "--json")


@pytest.mark.parametrize(
    "names",
    [("cpu_core/cycles/", "cpu_atom/cycles/"), ("cpu_core/cycles:Pu/", "cpu_atom/cycles:Pu/")],
)
def test_both_kinds_of_core_count_in_text(plain, interpreter, tmp_path, names):
    lines = printed(plain, tmp_path / "text").read_text().splitlines(keepends=True)
    renamed = (line.replace("cpu-clock:u", names[n % 3 == 0]) for n, line in enumerate(lines))
    (tmp_path / "text").write_text("".join(renamed))
    profile = runshape.infer(tmp_path / "text", method="raw")
    assert profile.samples == len(lines) and not any(
        "event" in each or "neither" in each for each in profile.warnings
    )


def test_both_kinds_of_core_count_in_perf_data(interpreter, tmp_path):
    data = tmp_path / "perf.data"
    run(*RECORD, *CLOCK, "-e", "task-clock:u", "-o", data, interpreter, ROUNDS // 4)
    both = len(run("perf", "script", "-i", data, "-F", "ip").stdout.splitlines())
    changed = bytearray(data.read_bytes())
    item_bytes, items_at = struct.unpack_from("<2Q", changed, 16)
    for place, pmu in enumerate((4, 10)):
        struct.pack_into("<I", changed, items_at + place * item_bytes, 0)
        struct.pack_into("<Q", changed, items_at + place * item_bytes + 8, pmu << 32)
    data.write_bytes(changed)
    info = Input(data).samples().info
    assert (info.event, info.samples, info.warnings) == ("cycles", both, ())


def test_the_choice_of_event():
    assert chosen_events({"page-faults": 9000, "cycles:u": 500}) == ["cycles:u"]
    assert chosen_events({"page-faults": 9000, "cycles:u": 5}) == ["page-faults"]
    big, little = "armv8_cortex_a76/cycles/u", "armv8_cortex_a55/cycles/u"
    assert chosen_events({big: 300, little: 300, "cpu-clock": 500}) == [little, big]
    assert not any(map(suits_profiles, ("stalled-cycles-frontend", "branch-instructions", "cache-misses")))


def test_each_cpu_of_a_hybrid_processor_gets_its_own_counters(tmp_path):
    assert hybrid_pmus(tmp_path) == {}
    for name, cpus, pmu in (("cpu_core", "0-1", 4), ("cpu_atom", "2,4-5", 10)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "cpus").write_text(f"{cpus}\n")
        (tmp_path / name / "type").write_text(f"{pmu}\n")
    assert hybrid_pmus(tmp_path) == {0: 4, 1: 4, 2: 10, 4: 10, 5: 10}

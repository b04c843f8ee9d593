"""Real clang, GCC and BOLT take the profiles, the counts arrive, and programs still print the same."""

import re
import shlex
import shutil
from collections import Counter

import numpy as np
import pytest
from drawn_samples import drawn
from pgo_support import (
    INTERPRETER,
    PROFILING,
    THROWS,
    all_code,
    calls_of,
    compiled,
    llvm_tool,
    run,
)
from recordings import record
from support import cli, cli_json, refusal

import runshape
from runshape.inference.writers.llvm import llvm_discriminators


def advice(*arguments):
    """What `infer` says to use next."""
    last = cli("infer", *arguments).stderr.splitlines()[-1]
    return shlex.split(re.fullmatch(r"Next: (?:run|.* command:) (.*)", last)[1])


def entry_counts(ir):
    notes = dict(re.findall(r'(?m)^(!\d+) = !\{!"function_entry_count", i64 (-?\d+)', ir))
    return {
        name: int(notes[note]) for name, note in re.findall(r"(?m)^define .*@([\w.]+)\(.*!prof (!\d+)", ir)
    }


def line_counts(text):
    """Of a profile in LLVM's text format, by the path of names and locations that leads to each line."""
    counts, path = {}, []
    for line in text.splitlines():
        place, _, rest = line.strip().partition(":")
        path[len(line) - len(line.lstrip()) :] = [place]
        if line.startswith(" ") and (count := rest.split()[0]).isdigit():
            counts[tuple(path)] = int(count)
        elif line.startswith(" "):
            path[-1] += rest.partition(":")[0]
    return counts


def test_clang_rebuilds_from_timer_samples(interpreter, tmp_path):
    flags = advice(interpreter.parent / "samples", "--format", "llvm", "-o", tmp_path / "my profile")
    built = run(llvm_tool("clang"), *PROFILING, *flags, "-Werror", INTERPRETER, "-o", tmp_path / "rebuilt")
    assert built.stderr == ""
    assert run(tmp_path / "rebuilt", 50).stdout == run(interpreter, 50).stdout
    ir = compiled(tmp_path / "a.ll", "clang", *PROFILING, *flags, "-S", "-emit-llvm", INTERPRETER).read_text()
    counts = entry_counts(ir)
    assert min(counts["by_switch"], counts["by_goto"], counts["checked"]) > 100 * max(counts["give_up"], 1)
    assert re.search(r"(?m)^ \d+(\.\d+)?: \d+ by_goto:\d+$", (tmp_path / "my profile").read_text())


def test_exact_counts_reach_clang_with_their_indirect_call_targets(interpreter, tmp_path):
    record(tmp_path, interpreter, "14")
    profile = runshape.infer(tmp_path / "recording", tmp_path / "exact.prof")
    assert (profile.method, profile.format, calls_of(profile)["rare"]) == ("profi", "llvm", 1000)
    text = (tmp_path / "exact.prof").read_text()
    assert re.search(r"(?m)^ 6(\.\d+)?: 14000 checked:14000$", text)
    assert re.search(r"(?m)^by_switch:\d+:14000$", text)
    flags = (*PROFILING, *shlex.split(profile.next_step), "-S", "-emit-llvm")
    ir = compiled(tmp_path / "a.ll", "clang", *flags, INTERPRETER).read_text()
    assert entry_counts(ir)["by_switch"] == pytest.approx(14000, abs=2)
    assert re.search(r'"VP", i32 0, i64 14000|icmp eq ptr %\d+, @checked', ir)


@pytest.mark.parametrize("source", [INTERPRETER, THROWS], ids=["C", "C++"])
def test_line_counts_are_those_of_llvm_profgen(tmp_path, source):
    program = compiled(
        tmp_path / "program", "clang++" if source == THROWS else "clang", *PROFILING, "-no-pie", source
    )
    record(tmp_path, program, "60")
    profile = runshape.infer(tmp_path / "recording", tmp_path / "ours.prof", method="raw")
    code = all_code(program)[1]
    last = dict(
        zip(
            code.block_address.tolist(),
            code.instructions.address[code.last_instruction].tolist(),
            strict=True,
        )
    )
    ranges = [
        f"{b.address:x}-{last[b.address]:x}:{b.count}" for f in profile.functions for b in f.blocks if b.count
    ]
    (tmp_path / "ranges").write_text("\n".join([str(len(ranges)), *ranges, "0\n"]))
    inputs = (f"--binary={program}", f"--unsymbolized-profile={tmp_path / 'ranges'}", "--use-offset=0")
    run(llvm_tool("llvm-profgen"), *inputs, "--format=text", f"--output={tmp_path / 'theirs.prof'}")
    ours, theirs = (line_counts((tmp_path / name).read_text()) for name in ("ours.prof", "theirs.prof"))
    # What is left over is line 0, which llvm-profgen writes as an offset that wraps round.
    assert ours.items() <= theirs.items()
    assert all(float(path[-1]) > 65000 for path in theirs.keys() - ours.keys())
    assert len(ours) > 12


def test_inlined_template_methods_and_lines_above_their_function(tmp_path):
    program = compiled(tmp_path / "program", "clang++", *PROFILING, THROWS)
    record(tmp_path, program, "10")
    profile = runshape.infer(tmp_path / "recording", tmp_path / "a.prof")
    counts = line_counts((tmp_path / "a.prof").read_text())
    assert counts["work", str(65536 - 10)] == 10_000
    assert ("work", str(65536 - 100)) not in counts
    assert {count for path, count in counts.items() if "_ZN5MixerIjE4nextEv" in path[1]} == {10_000}
    flags = (*PROFILING, *shlex.split(profile.next_step), "-Rpass=sample-profile-inline")
    assert (
        "_ZN5MixerIjE4nextEv" in run(llvm_tool("clang++"), *flags, THROWS, "-o", tmp_path / "rebuilt").stderr
    )
    assert run(tmp_path / "rebuilt", 120).stdout == run(program, 120).stdout


def test_discriminators_are_unpacked():
    def packed(*components):
        value = shift = 0
        for each in components:
            code = (
                1 if not each else each << 1 if each < 32 else ((each & 0xFE0) << 1 | 0x20 | each & 0x1F) << 1
            )
            value, shift = value | code << shift, shift + (1 if not each else 7 if each < 32 else 14)
        return value

    pairs = [(base, factor) for base in (0, 1, 31, 32, 4095) for factor in (0, 2, 31, 64)]
    bases, factors = llvm_discriminators(np.array([packed(base, factor, 3) for base, factor in pairs]))
    assert list(zip(bases, factors, strict=True)) == [(base, factor or 1) for base, factor in pairs]


def test_thinlto_names_lose_their_suffix(tmp_path):
    (tmp_path / "a.c").write_text(
        "volatile int v;\n__attribute__((noinline)) static void hidden(void) {\n v++; }\n"
        "void shown(void) { hidden(); }"
    )
    (tmp_path / "b.c").write_text(
        "void shown(void);\nint main(void) {\n for (int i = 0; i < 5000; i++)\n shown(); }"
    )
    flags = (*PROFILING, "-flto=thin", "-fuse-ld=lld", tmp_path / "a.c", tmp_path / "b.c")
    program = compiled(tmp_path / "program", "clang", *flags)
    assert "hidden.llvm." in run("nm", program).stdout
    record(tmp_path, program)
    runshape.infer(tmp_path / "recording", tmp_path / "a.prof")
    text = (tmp_path / "a.prof").read_text()
    assert re.search(r"(?m)^hidden:\d+:5000$", text)
    assert " hidden:5000" in text
    assert ".llvm." not in text


def test_gcc_rebuilds_from_timer_samples(tmp_path):
    program = compiled(tmp_path / "program", "gcc", "-O2", "-g", INTERPRETER)
    flags = advice(drawn(program), "--format", "gcc", "-o", tmp_path / "a.afdo")
    dump = tmp_path / "dump"
    built = run(
        "gcc",
        "-O2",
        "-g",
        *flags,
        f"-fdump-ipa-afdo-blocks-details={dump}",
        INTERPRETER,
        "-o",
        tmp_path / "rebuilt",
    )
    assert built.stderr == ""
    assert run(tmp_path / "rebuilt", 50).stdout == run(program, 50).stdout
    hottest = Counter()
    for name, body in re.findall(r"(?ms)^\w[^\n]* (\w+) \([^\n]*\)\n\{\n(.*?)^\}", dump.read_text()):
        hottest[name] = max(map(int, re.findall(r"count:? (\d+) \(auto FDO[,)]", body)), default=0)
    assert min(hottest["by_switch"], hottest["checked"]) > 100 * max(hottest["give_up"], 1)
    assert "seems to be built by GCC" in cli("infer", tmp_path / "samples", "-o", tmp_path / "a.prof").stderr


def bolted(program, profile, tmp_path):
    command = shlex.split(profile.next_step)
    command[0], command[3] = llvm_tool("llvm-bolt"), tmp_path / "bolted"
    printed = run(*command, "-print-cfg", "-print-only=by_switch,rare.*,work").stdout
    assert "invalid (possibly stale)" not in printed
    assert run(tmp_path / "bolted", 60).stdout == run(program, 60).stdout
    found = re.findall(r'(?s)Binary Function "(\w+).*?Exec Count  : (\d+).*?Profile Acc : ([\d.]+)%', printed)
    assert {accuracy for _, _, accuracy in found} == {"100.0"}
    return {name: int(count) for name, count, _ in found}, printed


def test_bolt_rewrites_with_inferred_edges(interpreter, tmp_path):
    profile = runshape.infer(interpreter.parent / "samples", tmp_path / "a.fdata")
    counts, printed = bolted(interpreter, profile, tmp_path)
    assert counts["by_switch"] >= calls_of(profile)["by_switch"] > 0
    (switch,) = (function for function in profile.functions if function.name == "by_switch")
    assert all(f"count: {edge.count})" in printed for edge in switch.edges if edge.count)


def test_bolt_takes_exact_counts_static_functions_and_cold_parts(tmp_path):
    program = compiled(tmp_path / "program", "gcc", "-O2", "-Wl,--emit-relocs", INTERPRETER)
    record(tmp_path, program, "14")
    counts, _ = bolted(program, runshape.infer(tmp_path / "recording", tmp_path / "a.fdata"), tmp_path)
    assert counts == {"by_switch": 14000, "rare": 1000, "work": 1}


def test_bolt_keeps_functions_whose_calls_may_throw_and_counts_their_landing_pads(tmp_path):
    (tmp_path / "a.cpp").write_text(
        "volatile unsigned v; struct Guard { ~Guard() { v = v + 1; } };\n"
        "__attribute__((noinline)) unsigned step(unsigned x) { if (x % 100 == 7) throw 1; return x * 3; }\n"
        'extern "C" __attribute__((noinline)) void work(unsigned n) { Guard guard;\n'
        "for (unsigned i = 0; i < n; i++) try { if (step(i) % 64 == 0) v = i; } catch (int) { v = 0; } }\n"
        "int main(int c, char **) { work(3700 + v); }"
    )
    program = compiled(tmp_path / "program", "clang++", "-O2", "-Wl,--emit-relocs", tmp_path / "a.cpp")
    record(tmp_path, program)
    counts, printed = bolted(program, runshape.infer(tmp_path / "recording", tmp_path / "a.fdata"), tmp_path)
    assert counts == {"work": 1}
    assert "Exec Count : 3700" in printed
    assert re.search(r"Landing Pad\n +Exec Count : 37\n", printed)


def test_truth_scores_every_method(interpreter, tmp_path):
    record(tmp_path, interpreter, "200")
    printed = cli_json("infer", interpreter.parent / "samples", "--truth", tmp_path / "recording")
    scores = {each["method"]: each["block_overlap"] for each in printed["accuracy"]}
    assert set(scores) == {"likelihood", "profi", "mcf", "propagate", "static", "raw"}
    assert 0.5 < scores["likelihood"] < 1

    exact = {b.address: b.weight for f in runshape.infer(tmp_path / "recording").functions for b in f.blocks}
    inferred = {b["address"]: b["count"] for f in printed["functions"] for b in f["blocks"]}
    shares = (min(n / sum(inferred.values()), exact[at] / sum(exact.values())) for at, n in inferred.items())
    assert scores["likelihood"] == pytest.approx(sum(shares))
    table = cli("infer", tmp_path / "recording", "--truth", tmp_path / "recording").stdout
    assert re.search(r"(?m)^profi +1\.000 +1\.000$", table)


def test_a_shared_library_is_profiled_where_the_time_goes(tmp_path):
    library = compiled(
        tmp_path / "libwork.so", "gcc", "-O2", "-g", "-shared", "-fPIC", "-Dmain=start", INTERPRETER
    )
    (tmp_path / "main.c").write_text("int start(int, char **); int main(int c, char **v) { start(c, v); }")
    program = compiled(tmp_path / "program", "gcc", tmp_path / "main.c", library)
    profile = runshape.infer(drawn(program))
    assert profile.binary == str(library)
    assert profile.placed_samples + sum(each.samples for each in profile.unplaced) == profile.samples
    assert {"by_switch", "work"} <= set(calls_of(profile))
    assert "did not run" in refusal("infer", tmp_path / "samples", "--binary", shutil.which("gcc"), "--json")

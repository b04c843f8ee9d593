"""Other ways to build a program, and other languages: the counts arrive, or a message names the cause."""

import os
import re
import shlex
from collections import Counter

import pytest
from pgo_support import PROFILING, compiled, run
from recordings import record
from support import cli, refusal

import runshape

ONE_LINE = """volatile unsigned v;
__attribute__((noinline)) unsigned rare(unsigned x) { return x * 7 + v; }
__attribute__((noinline)) unsigned often(unsigned x) { return x * 3 + v; }
int main(void) {
    for (unsigned i = 0, n = 10000 + v; i < n; i++)
        v += i % 100 == 0 ? rare(i) : often(i);
}
"""
STEP = "__attribute__((noinline)) {kind} void {name}(int i) {{\n{gap}if (i % {period} == 0)\nv = 1;\n}}\n"


def built(folder, *flags, **sources):
    for name, text in sources.items():
        (folder / f"{name}.c").write_text(text)
    program = compiled(folder / "program", "clang", *flags, *(folder / f"{name}.c" for name in sources))
    return record(folder, program).folder


def branch_weights(ir):
    return [tuple(map(int, pair)) for pair in re.findall(r'"branch_weights", i32 (\d+), i32 (\d+)\}', ir)]


def has_odds(weights, rare, often, off_by=2):
    return any(sorted(pair) == pytest.approx([rare, often], abs=off_by) for pair in weights)


@pytest.mark.parametrize(
    "flags",
    [
        "-mllvm -enable-fs-discriminator=true -mllvm -improved-fs-discriminator=true",
        "-g -gsplit-dwarf -gz -static",
    ],
)
def test_clang_tells_the_arms_of_one_line_apart(tmp_path, flags):
    flags = (*PROFILING, *flags.split())
    profile = runshape.infer(built(tmp_path, *flags, a=ONE_LINE), tmp_path / "a.prof")
    rebuild = (*flags, *shlex.split(profile.next_step), "-S", "-emit-llvm", tmp_path / "a.c")
    assert has_odds(branch_weights(compiled(tmp_path / "a.ll", "clang", *rebuild).read_text()), 100, 9900)


def test_probes_are_refused_and_a_lack_of_discriminators_is_told(tmp_path):
    recording = built(tmp_path, "-O2", "-g", "-fpseudo-probe-for-profiling", a=ONE_LINE)
    assert "built with -fpseudo-probe-for-profiling" in refusal("infer", recording, "-o", tmp_path / "a.prof")
    (plain := tmp_path / "plain").mkdir()
    recording = built(plain, "-O2", "-g", a=ONE_LINE)
    (warning,) = runshape.infer(recording, tmp_path / "a.prof").warnings
    assert "no discriminators" in warning and "-fdebug-info-for-profiling" in warning
    assert "built by clang, not Go" in refusal("infer", recording, "-o", tmp_path / "default.pgo")


def test_static_functions_of_one_name_are_not_added_up(tmp_path):
    def source(period, rest):
        return (
            "extern volatile int v;\n" + STEP.format(kind="static", name="step", gap="", period=period) + rest
        )

    main = "volatile int v; void other(int);\nint main(void) { for (int i = 0; i < 4000; i++) {\n"
    sources = {
        "a": source(10, main + "step(i); step(i + 10); other(i); } }"),
        "b": source(2, "void other(int i) { step(i); }"),
    }
    (warning,) = runshape.infer(built(tmp_path, *PROFILING, **sources), tmp_path / "a.prof").warnings
    assert "step at b.c:2" in warning and "-funique-internal-linkage-names" in warning
    assert re.search(r"(?m)^step:\d+:8000\n 1: 8000\n 2: 800$", (tmp_path / "a.prof").read_text())

    (unique := tmp_path / "unique").mkdir()
    recording = built(unique, *PROFILING, "-funique-internal-linkage-names", **sources)
    assert runshape.infer(recording, tmp_path / "a.prof").warnings == ()
    assert set(re.findall(r"__uniq.*\n 1: \d+\n 2: (\d+)", (tmp_path / "a.prof").read_text())) == {
        "800",
        "2000",
    }


def test_folded_functions_keep_the_lines_of_one_and_are_told(tmp_path):
    twins = "".join(
        STEP.format(kind="", name=name, gap=gap, period=4) for name, gap in [("a", ""), ("b", "\n")]
    )
    main = "int main(void) { for (int i = 0; i < 4000; i++) { a(i); b(i); } }"
    flags = (*PROFILING, "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all")
    profile = runshape.infer(
        built(tmp_path, *flags, a=f"volatile int v;\n{twins}{main}"), tmp_path / "a.prof"
    )
    assert re.search(r"such as a and b, .* link without --icf", *profile.warnings)
    assert re.search(r"(?m)^a:\d+:8000\n 1: 8000\n 2: 2000$", (tmp_path / "a.prof").read_text())


def test_objects_of_two_compilers_each_get_their_counts(tmp_path):
    (tmp_path / "b.c").write_text(
        "extern volatile int v;\n" + STEP.format(kind="", name="b", gap="", period=4)
    )
    gccs = compiled(tmp_path / "b.o", "gcc", "-O2", "-g", "-c", tmp_path / "b.c")
    main = "volatile int v; void b(int);\nint main(void) {\nfor (int i = 0; i < 4000; i++)\nb(i);\n}"
    recording = built(tmp_path, *PROFILING, gccs, a=main)
    (warning,) = runshape.infer(recording, tmp_path / "a.prof").warnings
    assert re.match(r"The code of \d+\.\d% of the samples seems to be built by GCC", warning)
    assert re.search(r"(?m)^b:\d+:4000\n( 0: \d+\n)? 1: 4000\n 2: 1000$", (tmp_path / "a.prof").read_text())
    assert "seems to be built by clang" in runshape.infer(recording, tmp_path / "a.afdo").warnings[0]


def test_rustc_gets_counts_from_line_tables(tmp_path):
    (tmp_path / "a.rs").write_text(
        "static mut V: u32 = 0;\n#[inline(never)]\nfn step(\n    i: u32,\n) {\n"
        "    if i % 100 == 0 {\n        unsafe { std::ptr::write_volatile(std::ptr::addr_of_mut!(V), i) };\n"
        "        std::thread::yield_now();\n    }\n}\n"
        "fn main() {\n    for i in 0..100_000 {\n        step(i);\n    }\n}\n"
    )
    nightly = {"env": {**os.environ, "RUSTC_BOOTSTRAP": "1"}, "cwd": tmp_path}
    is_old = int(run("rustc", "-V").stdout.split(".")[1]) < 71  # Level 1 was line tables then.
    rustc = ("rustc", "-O", f"-Cdebuginfo={1 if is_old else 'line-tables-only'}", "a.rs")
    run(*rustc, **nightly)
    printed = cli("infer", record(tmp_path, tmp_path / "a").folder, "-o", tmp_path / "a.prof").stderr
    flags = shlex.split(printed.partition("nightly rustc command:")[2])
    run(*rustc, *flags, "--emit=llvm-ir", **nightly)
    # The function returns in two places, so its last line lacks the 1,000 of the rarer one.
    assert has_odds(branch_weights((tmp_path / "a.ll").read_text()), 1000, 99000, off_by=1000)


def test_go_gets_each_calls_share_of_the_time(tmp_path):
    """Go 1.20 and later are asked what they inline, too. To see that, put one first on the PATH."""
    mixing = "".join(f"\tx = x*{n} ^ x>>{n}\n" for n in range(3, 23, 2))
    (tmp_path / "a.go").write_text(
        f"package main\n\nfunc mix(x int) int {{\n{mixing}\treturn x\n}}\n\n"
        "func main() {\n\tx := 1\n\tfor i := 0; i < 400000; i++ {\n\t\tx = mix(x + i)\n"
        "\t\tif i%4 == 0 {\n\t\t\tx = mix(x)\n\t\t}\n\t}\n\tprintln(x)\n}\n"
    )
    run("go", "build", "-o", "program", "a.go", cwd=tmp_path)
    recording = record(tmp_path, tmp_path / "program").folder
    profile = runshape.infer(recording, tmp_path / "default.pgo")
    assert (profile.format, profile.next_step) == ("go", f"-pgo={tmp_path}/default.pgo")

    raw = run("go", "tool", "pprof", "-raw", tmp_path / "default.pgo").stdout
    assert "samples/count" in raw
    frames = re.findall(r"(?m)^ +(\d+): 0x0 (?:M=1 )?(\S+) \S*?:(\d+)(?::0)? s=(\d+)", raw)
    places = {id_: (name, int(line) - int(start)) for id_, name, line, start in frames}
    weights = Counter()
    for amount, callee, caller in re.findall(r"(?m)^ +(\d+): (\d+) (\d+) $", raw):
        if places.get(callee, "?")[0] == "main.mix":
            weights[places[caller]] += int(amount)
    (mix,) = (function for function in profile.functions if function.name == "main.mix")
    spent = sum(block.count * block.instructions for block in mix.blocks)
    assert weights == {("main.main", 3): spent * 4 // 5, ("main.main", 5): spent // 5}

    if int(run("go", "env", "GOVERSION").stdout.split(".")[1]) >= 20:
        compile_ = ("go", "tool", "compile", "-p=main", "-m", "-o=a.o")
        assert "inlining call to mix" not in run(*compile_, "a.go", cwd=tmp_path).stdout
        assert (
            "inlining call to mix" in run(*compile_, "-pgoprofile=default.pgo", "a.go", cwd=tmp_path).stdout
        )

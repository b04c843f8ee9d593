"""`runshape pgo`, with real build systems. No test asserts a gain, which would be a timed test."""

import json
import re
import shutil

import pytest
from pgo_support import llvm_tool, run
from support import IS_X86, TESTS, cli, cli_json, refusal

import runshape
from runshape.pgo import training

CLANG = llvm_tool("clang")
RUST = """fn step(x: u64, i: u64) -> u64 { if i % 50 == 0 { x / 7 + 3 } else { x.wrapping_mul(5) + 1 } }
fn main() {
    let mut x = std::env::args().count() as u64;
    for i in 0..30_000_000 { x = step(x, i) & 0xffff_ffff; }
    println!("{}", x);
}"""
GO = """package main
type Step interface{ Next(uint) uint }
type Often struct{}
type Rarely struct{}
func (Often) Next(x uint) uint { return x*5 + 1 }
func (Rarely) Next(x uint) uint { return x/7 + 3 }
var steps = []Step{Rarely{}, Often{}}
func main() {
    x := uint(1)
    for i := uint(0); i < 30000000; i++ {
        x = steps[(i%50+49)/50].Next(x)
    }
    println(x)
}"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_WANTED_BURSTS", 300)
    monkeypatch.setattr(training, "_WANTED_SAMPLES", 1000)
    monkeypatch.chdir(tmp_path)
    shutil.copy(TESTS / "programs/skewed.c", "app.c")
    return tmp_path


def built(build, binary="app", *arguments, output="out", **settings):
    result = runshape.build_with_pgo(
        [f"./{binary}", *arguments], output, build=build, binary=binary, turns=6, **settings
    )
    assert result.low <= result.speedup <= result.high and len(result.seconds) == 6
    assert result.evidence == ("bursts" if IS_X86 else "timer samples")
    assert result.profile.rpartition("/")[2] in result.flags
    assert run("cmp", binary, result.binary) and run(result.binary).stdout == run(result.plain_binary).stdout
    return result


def test_make_with_gcc_from_the_command_line(project):
    build = 'make app CC=gcc CFLAGS="-O2 {flags}"'
    options = ("--build", build, "--binary=app", "-o", "out", "--turns=6", "--test=./app 1000")
    printed = cli_json("pgo", *options, "--", "./app", "400000000")
    assert printed == json.loads((project / "out/pgo.json").read_text())
    assert (printed["compiler"], printed["timed_command"]) == ("GCC", ["./app", "1000"])
    assert printed["compared"] == ["its exit status", "its output"]
    run("gcc", "-O2", *(project / "out/flags.txt").read_text().split(), "app.c", "-o", "again")
    code = [
        run("objdump", "-d", each).stdout.partition("Disassembly")[2] for each in ("again", printed["binary"])
    ]
    assert code[0] == code[1]


def test_cmake_finds_clang_and_bolt_follows(project):
    (project / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.13)\nproject(a C)\nadd_executable(app app.c)"
    )
    (project / "compiler").symlink_to(CLANG)
    configure = f'cmake -B build -DCMAKE_C_COMPILER={project}/compiler -DCMAKE_C_FLAGS="-O2 {{flags}}"'
    result = built(f"{configure} && cmake --build build", "build/app", bolt=True, output="my results")
    assert result.compiler == "clang" and "bolt.fdata" in result.bolt_command
    assert ".note.bolt_info" in run("readelf", "-SW", result.binary).stdout
    assert re.search(r"times as fast, with 95% bounds", result.summary().parts[0])


def test_cargo(project):
    (project / "Cargo.toml").write_text('[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"')
    (project / "src").mkdir()
    (project / "src/main.rs").write_text(RUST)
    result = built('RUSTFLAGS="{flags}" cargo build --offline --release', "target/release/app")
    assert (result.compiler, result.variables) == ("rustc", {"RUSTC_BOOTSTRAP": "1"})


def test_go_builds_or_is_too_old(project, monkeypatch):
    monkeypatch.setenv("GOCACHE", str(project / "cache"))
    (project / "app.go").write_text(GO)
    build = "go build {flags} -o app app.go"
    if int(re.search(r"go1\.(\d+)", run("go", "version").stdout)[1]) >= 20:
        assert "-pgo=" in run("go", "version", "-m", built(build).binary).stdout
    else:
        with pytest.raises(runshape.RunshapeError, match=r"from version 1\.20"):
            built(build)


def test_a_build_whose_output_changes_is_not_left_in_place(project):
    build = (
        'case "{flags}" in *profile=*) D=-Dprintf=fault;; esac; gcc -O2 -w {flags} $D app.c fault.c -o app'
    )
    (project / "fault.c").write_text(
        'int puts(const char *); int fault(const char *f, ...) { return puts("?"); }'
    )
    with pytest.raises(runshape.RunshapeError, match="its output changes"):
        built(build)
    assert run("cmp", "app", "out/plain/app") and not (project / "out/pgo.json").exists()


def test_output_that_always_varies_is_said_not_to_be_compared(project):
    command = ["sh", "-c", "./app > result; date +%N"]
    build = "gcc -O2 {flags} app.c -o app"
    result = runshape.build_with_pgo(command, "out", build=build, binary="app", compare=["result"], turns=6)
    assert result.compared == ("its exit status", str(project / "result"))
    assert "Its output differs between runs of the plain build, so it was not compared." in result.warnings


def test_flags_that_do_not_reach_the_compiler_are_noticed(project):
    with pytest.raises(runshape.RunshapeError, match="same with the profile as without"):
        built("gcc -O2 -g app.c -o app # {flags}")


@pytest.mark.parametrize(
    ("build", "command", "cause"),
    [
        ("gcc app.c -o app", "./app", "has no {flags}"),
        ("gcc {flags} missing.c -o app", "./app", "missing.c"),
        ("gcc {flags} app.c -o other", "./app", "--binary"),
        ("gcc {flags} app.c -o app", "false", "ends with status 1"),
    ],
)
def test_mistakes_are_named(project, build, command, cause):
    said = cli("pgo", "--build", build, "--binary=app", "-o", "out", "--", command, status=1).stderr
    assert cause in said


def test_a_folder_of_the_users_is_left_alone(project):
    assert "holds something else" in refusal(
        "pgo", "--build={flags}", "--binary=app", "-o", ".", "--", "./app"
    )
    assert [each.name for each in project.iterdir()] == ["app.c"]
